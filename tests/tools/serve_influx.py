"""Influx writes, and the server's guards and limits.

usage: serve_influx.py TSDB_CLI
"""

import base64
import gzip
import itertools
import json
import resource
import socket
import tempfile
import time
import unittest
from pathlib import Path
from urllib.parse import urlencode

from importing import imported, run
from serving import Server, main, wait_until

LINE = "air,room=a t=1.5 1700000000000000000\n"
POINT = ('{room="a"}', "air_t", "2023-11-14T22:13:20Z", "1.5")
GZIP = {"Content-Encoding": "gzip"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


class Writes(unittest.TestCase):
    def test_telegrafs_conversation(self):
        lines = 'system,host=h uptime_format="1 day,\n2:03",load=0.5,users=2i,up=t 1700000000000000000\n'
        with Server() as server:
            answer = server.request("POST", "/query", "q=CREATE+DATABASE+%22telegraf%22", FORM)
            self.assertEqual((answer.status, json.loads(answer.body)), (200, {"results": [{"statement_id": 0}]}))
            for path in "/write?db=telegraf", "/api/v2/write?org=&bucket=telegraf":
                packed = gzip.compress(lines.encode()) + gzip.compress(LINE.encode())
                chunks = (packed[at : at + 7] for at in range(0, len(packed), 7))
                self.assertEqual(server.request("POST", path, chunks, GZIP).status, 204)
            self.assertEqual(server.points(), imported("# CONTEXT-DATABASE:telegraf\n" + lines + LINE).points)
            self.assertEqual(len(server.points()), 4)
            metrics = server.metrics()
            self.assertEqual((metrics["tsdb_points_total"], metrics["tsdb_skipped_fields_total"]), (8, 2))

    def test_version_3_guesses_precision_and_lists_bad_lines(self):
        def post(parameters, lines):
            answer = server.request("POST", "/api/v3/write_lp?db=d&org=default&" + parameters, lines)
            return answer.status, json.loads(answer.body or "null")

        with Server() as server:
            self.assertEqual(json.loads(server.request("GET", "/ready").body)["status"], "ready")
            lines = "".join(f"m f{i}=1 {1700000000 * 1000**i}\n" for i in range(4))
            self.assertEqual(post("no_sync=true", lines + "m far=1 4999999999\nm near=1 5000000000"), (204, None))
            self.assertEqual(post("precision=millisecond", "m given=1 1000"), (204, None))
            status, body = post("accept_partial=false", "m lost=1\nbad")
            self.assertEqual((status, body["error"]), (400, "parsing failed for write_lp endpoint"))
            self.assertEqual((body["data"]["line_number"], body["data"]["original_line"]), (2, "bad"))
            status, body = post("", "bad\nm kept=1 1\n" + "m v=x\n" * 200)
            self.assertEqual((status, body["error"]), (400, "partial write of line protocol occurred"))
            self.assertEqual([one["line_number"] for one in body["data"]], [1, *range(3, 102)])
            self.assertEqual(body["bad_lines"], 201)
            self.assertEqual([post(bad, "m lost=1")[0] for bad in ("precision=h", "accept_partial=no")], [400, 400])
            times = {f"m_f{i}": "2023-11-14T22:13:20Z" for i in range(4)}
            times |= {"m_far": "2128-06-11T08:53:19Z", "m_near": "1970-02-27T20:53:20Z"}
            times |= dict.fromkeys(["m_given", "m_kept"], "1970-01-01T00:00:01Z")
            self.assertEqual({metric: at for tag, metric, at, _ in server.points() if tag == '{db="d"}'}, times)

    def test_integers_come_back_digit_for_digit(self):
        texts = ["18446744073709551615", "-9223372036854775807", "9.007199254740994e+15"]
        with Server() as server:
            body = "".join(f"m f={text}{'ui '[i].strip()} {i}\n" for i, text in enumerate(texts))
            self.assertEqual(server.request("POST", "/write", body).status, 204)
            self.assertEqual(
                server.request("POST", "/api/v2/write", "m f=18446744073709551616u 8\nm f=1 9").status, 422
            )
            answer = server.request("GET", "/api/v1/tsdb/query?format=csv")
            self.assertEqual([line.rpartition(",")[2] for line in answer.body.decode().split()[1:]], [*texts, "1"])

    def test_an_acknowledged_nan_is_stored(self):
        with Server() as server:
            self.assertEqual(server.request("POST", "/write", "m f=NaN 1\nm f=-Inf 2\n").status, 204)
            self.assertEqual([point[3] for point in server.points()], ["nan", "-inf"])

    def test_ping_health_and_wrong_requests(self):
        with Server() as server:
            for method in "GET", "HEAD":
                answer = server.request(method, "/ping")
                self.assertEqual((answer.status, answer.headers["X-Influxdb-Version"][:2]), (204, "1."))
            self.assertEqual(json.loads(server.request("GET", "/health").body)["status"], "pass")
            for status, words, *request in [
                (404, "/nowhere", "GET", "/nowhere"),
                (405, "POST", "GET", "/write"),
                (400, "CREATE DATABASE", "GET", "/query?q=DROP+DATABASE+x"),
                (400, "NUL", "POST", "/write?precision=s%00", LINE),
                (400, "precision", "POST", "/write?precision=d", LINE),
                (400, "precision", "POST", "/api/v2/write?precision=h", LINE),
                (400, "out of range", "POST", "/write?precision=h", "m f=1 9000000000"),
                (415, "br", "POST", "/write", LINE, {"Content-Encoding": "br"}),
                (400, "gzip", "POST", "/write", LINE, GZIP),
                (400, "truncated", "POST", "/write", gzip.compress(LINE.encode())[:-3], GZIP),
                (400, "at most 255 bytes", "POST", "/write?db=" + "d" * 256, LINE),
                (400, "must be UTF-8", "POST", "/api/v2/write?bucket=b&org=%E9", LINE),
            ]:
                with self.subTest(request[1], words=words):
                    answer = server.request(*request)
                    self.assertEqual(answer.status, status)
                    self.assertIn(words, answer.error)
            self.assertEqual(server.request("POST", "/write", "").status, 204)
            self.assertEqual(server.points(), [])

    def test_each_precision_and_the_servers_time(self):
        stamps = {"h": 472222, "m": 28333320, "s": 1699999200, "ms": 1699999200000, "u": 1699999200 * 10**6}
        stamps |= {"us": stamps["u"], "n": stamps["u"] * 1000, "ns": stamps["u"] * 1000}
        with Server() as server:
            for unit, stamp in stamps.items():
                self.assertEqual(server.request("POST", f"/write?precision={unit}", f"m {unit}=1 {stamp}").status, 204)
            self.assertEqual([point[2] for point in server.points()], ["2023-11-14T22:00:00Z"] * len(stamps))

            before = time.time()
            server.request("POST", "/write?precision=m", "now f=1")
            stored = int(run("query", server.db, "--metric", "now_f", "--epoch", "s").stdout.split(b",")[-2])
            self.assertTrue(stored % 60 == 0 and before - 60 < stored <= time.time())

    def test_a_bad_line_spares_the_others_in_v1_only(self):
        with Server() as server:
            answer = server.request("POST", "/api/v2/write", LINE + "air t=oops\n")
            self.assertEqual((answer.status, json.loads(answer.body)["code"], server.points()), (400, "invalid", []))
            answer = server.request("POST", "/write", "\x1b<b>\n" + LINE)
            self.assertEqual((answer.status, server.points()), (400, [POINT]))
            self.assertRegex(answer.error, "^partial write: unable to parse '\x1b<b>' on line 1.*dropped=1")
            self.assertNotIn(b"\x1b", answer.body)

    def test_no_number_of_bad_lines_costs_the_good_ones_in_v1(self):
        with Server() as server:
            answer = server.request("POST", "/write?precision=h", "x\n" * 20000 + "m f=1 9000000000\nm f=2 1\n")
            self.assertEqual((answer.status, answer.error[-13:]), (400, "dropped=20001"))
            self.assertEqual(server.points(), [("{}", "m_f", "1970-01-01T01:00:00Z", "2")])

    def test_a_line_that_only_passes_a_limit_costs_only_itself(self):
        long = b"x" * 16385
        lines = [b"m,t=caf\xe9 f=1", b"m,t=" + long + b" f=1", b"m\xe9 f=1", b"m " + long + b"=1", b"m,t=a\0b f=1"]
        lines += [b"m f=1e-999", b'm f=1,s="' + b"x" * (8 << 20) + b'"', b"\n".join([b"m,t=\xe9 f=1"] * 20000)]
        for path, status in ("/write", 400), ("/api/v2/write", 422):
            with Server() as server:
                for number, line in enumerate(lines):
                    answer = server.request("POST", path, b"good a=1 %d\n%b\ngood b=1 %d\n" % (number, line, number))
                    self.assertEqual(answer.status, status)
                    self.assertRegex(answer.error, f"^partial write: .* line 2: .*dropped={len(line.splitlines())}$")
                self.assertEqual([point[1] for point in server.points()], ["good_a"] * 8 + ["good_b"] * 8)

    def test_a_malformed_line_after_one_that_passes_a_limit_still_refuses_v2(self):
        with Server() as server:
            answer = server.request("POST", "/api/v2/write", b"m,t=\xe9 f=1\ngood f=1\noops\n")
            self.assertEqual((answer.status, "'oops' on line 3" in answer.error, server.points()), (400, True, []))

    def test_each_field_of_strings_is_logged_once(self):
        with Server() as server:
            for path in "/write?db=a", "/write?db=b", "/api/v2/write":
                body = 'system,h=a up="x",n=1\nsystem,h=b up="y"\nother up="z",\x1b="z"\n'
                self.assertEqual(server.request("POST", path, body).status, 204)
            logged = [line.split("'")[1:4:2] for line in server.log.read_text().splitlines() if "skipping" in line]
            self.assertEqual(logged, [["up", "system"], ["up", "other"], ["\\x1b", "other"]])

    def test_create_database_succeeds_only_if_all_that_it_asks_holds(self):
        def outcome(statement):
            answer = server.request("POST", "/query", urlencode({"q": statement}), FORM)
            return len(json.loads(answer.body)["results"]) if answer.status == 200 else answer.error

        with Server() as server:
            self.assertEqual(outcome('create database "a\\"; b";\nCREATE DATABASE c;'), 2)
            self.assertEqual(
                outcome("CREATE DATABASE x WITH DURATION 0s REPLICATION 1 SHARD DURATION 1h NAME autogen"), 1
            )
            for statement, words in [
                ("CREATE DATABASE x WITH DURATION 1d", "'1d' is not INF"),
                ("CREATE DATABASE y; CREATE DATABASE x with duration 1h30m", "tsdb-cli retain"),
                ("CREATE DATABASE x WITH REPLICATION 3", "one copy"),
                ("CREATE DATABASE x WITH NAME week", "always autogen"),
                ("CREATE DATABASE x; DROP DATABASE y", "only CREATE DATABASE"),
                ("CREATE DATABASE x WITH NAME autogen DURATION 1d", "only CREATE DATABASE"),
                ('CREATE DATABASE "x', "only CREATE DATABASE"),
                ("CREATE DATABASE", "only CREATE DATABASE"),
                ("", "only CREATE DATABASE"),
            ]:
                self.assertIn(words, outcome(statement))
            self.assertEqual(run("retain", server.db, "1d").returncode, 0)
            self.assertEqual(outcome("CREATE DATABASE x WITH DURATION 24h"), 1)
            self.assertIn("'INF' is not 1d", outcome("CREATE DATABASE x WITH DURATION INF"))

    def test_points_beyond_the_retention_are_reported(self):
        with Server() as server:
            self.assertEqual(run("retain", server.db, "7d").returncode, 0)
            for path, status in ("/write", 400), ("/api/v2/write", 422):
                answer = server.request("POST", path, LINE + "air,room=a t=2\n")
                self.assertEqual((answer.status, answer.error[-26:]), (status, "retention policy dropped=1"))
            self.assertEqual([point[3] for point in server.points()], ["2", "2"])


class Names(unittest.TestCase):
    def test_the_database_policy_and_org_are_labels(self):
        for path, tag in [
            ("/write?db=prod", '{db="prod",host="a"}'),
            ("/write?db=prod&rp=", '{db="prod",host="a"}'),
            ("/write?db=prod&rp=autogen", '{db="prod",host="a"}'),
            ("/write?db=prod&rp=week", '{_rp="week",db="prod",host="a"}'),
            ("/api/v2/write?bucket=prod", '{db="prod",host="a"}'),
            ("/api/v2/write?bucket=p%22+d&org=o", '{_org="o",db="p\\" d",host="a"}'),
            ("/api/v2/write?bucket=prod&orgID=0a", '{_org="0a",db="prod",host="a"}'),
        ]:
            with self.subTest(path), Server() as server:
                self.assertEqual(server.request("POST", path, "cpu,host=a v=1 5").status, 204)
                self.assertEqual([point[:2] for point in server.points()], [(tag, "cpu_v")])

    def test_no_two_series_of_influxdb_become_one_and_an_export_keeps_them(self):
        heads = [("a", "b_c_d"), ("a_b", "c_d"), ("a_b_c", "d"), ("tsdb_metric", "a_b_c_d"), ("a_b", "c_time")]
        tags = [
            "",
            ",db=a",
            ",exported_db=a",
            ",db=a,exported_db=a",
            ",_rp=a",
            ",_org=a",
            ",_measurement=a_b",
            ",tag=a",
        ]
        values = itertools.count()
        with Server() as server, Server() as copy:
            for names in itertools.product(["", "a", "a/a"], ["", "a"], ["", "a"]):
                path = "/write?" + urlencode(dict(zip(["db", "rp", "org"], names, strict=True)))
                body = "".join(f"{name}{tag} {field}={next(values)} 5\n" for name, field in heads for tag in tags)
                self.assertEqual(server.request("POST", path, body).status, 204)
            points = server.points()
            self.assertEqual(sorted(int(point[3]) for point in points), list(range(next(values))))

            file = server.folder / "points.lp"
            self.assertEqual(run("export", server.db, file).returncode, 0)
            self.assertEqual(imported(file.read_bytes()).points, points)
            self.assertEqual((copy.request("POST", "/write", file.read_bytes()).status, copy.points()), (204, points))

    def test_an_export_is_read_by_its_comment_or_refused(self):
        with Server() as server, Server() as copy:
            run("insert", server.db, "-", input=b'pond,temp,@1700000000,1\n"{db=""a""}",m_v,@1700000000,2\n')
            texts = {}
            for unit in "s", "ms":
                self.assertEqual(run("export", server.db, server.folder / "p.lp", "--epoch", unit).returncode, 0)
                texts[unit] = (server.folder / "p.lp").read_text()
            for body in texts["s"] + texts["ms"], LINE + texts["s"]:
                answer = copy.request("POST", "/write", body)
                self.assertEqual((answer.status, "another export" in answer.error, copy.points()), (400, True, []))
            answer = copy.request("POST", "/api/v2/write?bucket=b", texts["s"])
            self.assertEqual((answer.status, "its own database" in answer.error, copy.points()), (400, True, []))
            for path in "/write", "/write?precision=h", "/api/v2/write?precision=ns":
                self.assertEqual(copy.request("POST", path, texts["s"] * 2).status, 204)
                self.assertEqual(copy.points(), server.points())

            # The comment holds for its own request only.
            self.assertEqual(copy.request("POST", "/write", "tsdb_metric,tag=pond temp=3 0").status, 204)
            self.assertIn(("tsdb_metric_temp", "1970-01-01T00:00:00Z"), [point[1:3] for point in copy.points()])

    def test_a_dump_names_its_database_unless_the_request_does(self):
        dump = "# DDL\nCREATE DATABASE a WITH NAME autogen\n# DML\n# CONTEXT-DATABASE:a\nm v=1 1\n"
        with Server() as server:
            statuses = [server.request("POST", path, dump).status for path in ("/write", "/write?db=b")]
            self.assertEqual((statuses, [point[0] for point in server.points()]), ([204] * 2, ['{db="a"}', '{db="b"}']))
            self.assertEqual(server.request("POST", "/write", dump + "# CONTEXT-DATABASE:c\nm v=2 1\n").status, 400)


class Guards(unittest.TestCase):
    def test_pages_and_rebound_names_are_refused(self):
        with Server("--allow-host", "db.example") as server:
            for headers in [
                {"Origin": "http://page.example"},
                {"Origin": "null"},
                {"Sec-Fetch-Site": "cross-site"},
                {"Host": "page.example:8086"},
                {"Host": "127.0.0.1.page.example"},
            ]:
                for method, path, body in (
                    ("POST", "/write", LINE),
                    ("GET", "/metrics", None),
                    ("OPTIONS", "/write", None),
                ):
                    answer = server.request(method, path, body, headers)
                    self.assertEqual((answer.status, answer.headers["Access-Control-Allow-Origin"]), (403, None))
            self.assertEqual(server.points(), [])
            for headers in (
                {"Host": "localhost:1"},
                {"Host": "[::1]:1"},
                {"Host": "DB.example"},
                {"Sec-Fetch-Site": "none"},
            ):
                self.assertEqual(server.request("GET", "/metrics", headers=headers).status, 200)

    def test_the_token_is_asked_for_in_each_clients_way(self):
        with tempfile.NamedTemporaryFile("w") as file:
            print("s3cret", file=file, flush=True)
            with Server("--token-file", file.name) as server:
                for secret, status in ("s3cre", 401), ("s3crets3cret", 401), ("", 401), ("s3cret", 204):
                    basic = base64.b64encode(f"user:{secret}".encode()).decode()
                    for value in f"Bearer {secret}", f"Token {secret}", f"Token user:{secret}", f"Basic {basic}":
                        self.assertEqual(
                            server.request("POST", "/write", LINE, {"Authorization": value}).status, status
                        )
                    self.assertEqual(server.request("POST", f"/write?u=user&p={secret}", LINE).status, status)
                    self.assertEqual(server.points(), [POINT] * (status == 204))
                statuses = [server.request("GET", path).status for path in ("/metrics", "/nowhere", "/ping", "/health")]
                self.assertEqual(statuses, [401, 401, 204, 200])

    def test_unsafe_or_wrong_options_start_nothing(self):
        with Server() as server:
            db, empty = server.folder / "other", server.folder / "empty"
            empty.write_text("\n")
            for code, words, *options in [
                (2, "--token-file", "--listen", "0.0.0.0:0"),
                (2, "--no-auth", "--listen", ":0"),
                (2, "contradicts", "--no-auth", "--token-file", empty),
                (1, "one word", "--token-file", empty),
                (2, "port", "--listen", "127.0.0.1:70000"),
                (2, "--max-body", "--max-body", "0"),
                (2, "--query-timeout", "--query-timeout", "soon"),
                (1, "in use", "--listen", f"127.0.0.1:{server.port}"),
            ]:
                result = run("serve", db, *options, timeout=60)
                self.assertEqual((result.returncode, words in result.stderr.decode()), (code, True), result.stderr)
            self.assertFalse(Path(db).exists())


class Limits(unittest.TestCase):
    def test_large_bodies_are_refused_however_they_come(self):
        with Server("--max-body", 10000) as server:
            large = (LINE * 400).encode()
            for body, headers in (large, {}), (iter([large]), {}), (gzip.compress(large * 50), GZIP):
                answer = server.request("POST", "/write", body, headers)
                self.assertEqual((answer.status, "--max-body" in answer.error), (413, True))
            self.assertEqual(server.request("POST", "/write", None, {"Content-Length": str(10**15)}).status, 413)
            self.assertEqual(server.points(), [])
            self.assertEqual(server.request("POST", "/write", gzip.compress(large), GZIP).status, 204)

    def test_names_that_multiply_are_refused(self):
        with Server() as server:
            line = "m" * 16000 + " " + ",".join(f"f{i}=1" for i in range(20000))
            self.assertEqual(server.request("POST", "/write", line).status, 413)
            self.assertEqual((server.request("POST", "/write", LINE).status, server.points()), (204, [POINT]))

    def test_a_connection_beyond_the_limit_is_told(self):
        with Server("--max-connections", 1) as server:
            held = server.connect()
            held.request("GET", "/ping")
            self.assertEqual(held.getresponse().status, 204)
            answer = server.request("POST", "/write", LINE)
            self.assertEqual((answer.status, answer.headers["Retry-After"]), (503, "1"))
            held.close()
            wait_until(lambda: server.request("POST", "/write", LINE).status == 204)

    def test_a_low_soft_limit_on_open_files_does_not_lower_that_on_connections(self):
        def lower():
            resource.setrlimit(resource.RLIMIT_NOFILE, (32, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

        with Server(preexec_fn=lower) as server:
            for connection in [server.connect() for _ in range(64)]:
                self.addCleanup(connection.close)
                connection.request("POST", "/write", LINE)
                self.assertEqual(connection.getresponse().status, 204)

    def test_a_body_that_is_cut_off_stores_nothing_and_holds_no_memory(self):
        with Server() as server:
            with socket.create_connection(("127.0.0.1", server.port)) as client:
                client.sendall(f"POST /write HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\n{LINE}".encode())
                wait_until(lambda: server.metrics()["tsdb_held_bytes"] > 0)
            wait_until(lambda: server.metrics()["tsdb_held_bytes"] == 0)
            self.assertEqual(server.points(), [])


if __name__ == "__main__":
    main()
