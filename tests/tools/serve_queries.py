"""query, hist, series and labels give the same over HTTP, through a URL and from the folder, also when refused.

usage: serve_queries.py TSDB_CLI
"""

import os
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from asking import DB, FORM, ROUTE, STREAMED, cli, database_fill, hints_of, mock, on_terminal, path_of, route_and_form
from importing import run
from serving import Server, main

SHAPES = [
    "query",
    "query --metric load --limit 7 --epoch ms",
    "query --limit 0",
    "query --latest --tz Asia/Kolkata",
    "query --tag 'k*' --tag '100% a&b=c+d' --from 2023-10-29T01:00:00+00:00 --to @1698600000",
    "query --agg count,sum,min,max",
    "query --agg mean,stddev,p99.9,rate --by dc,metric --match 'host=~\"web.*\"'",
    "query --agg sum --by none --every 1d --tz Europe/Berlin --closed right",
    "query --metric load --tag 'k*' --agg count,mean --every 20m --fill null",
    "query --tag 'kuche%\x1b' --metric laod",
    "query --match 'dc=\"c\"'",
    "query --agg count --by hots",
    "query --from @5 --to @5",
    "query --metric heat --value '>=1,<8' --agg integral --every 2h --offset 1h --fill zero --fill-limit 2h --wide",
    "gaps --longer-than 1s --limit 9",
    "hist --metric load --bins 5 --range 10:40",
    "hist --metric load --metric heat --bins 3,4 --range auto --range 0:9 --every 2h",
    "hist --metric load --range 0:1 --match 'dc=\"c\"'",
    "labels",
    "labels dc --metric heat",
    "labels __name__ --match 'dc=\"c\"'",
    "series",
    "series --metric heat --epoch s --match 'dc!=\"a\"'",
    "series --match 'dc=\"c\"'",
]

CHARTS = ["query --metric load", "query --latest", "hist --metric load", "hist --metric load --metric heat"]

setUpModule = database_fill


class Agreement(unittest.TestCase):
    def agrees(self, server, shape):
        code, printed, hints = local = cli(DB, shape)
        self.assertEqual(code, 0, hints)
        self.assertTrue(cli(server.url, shape) == local)
        for answer in server.request("GET", path_of(shape)), server.request("POST", *route_and_form(shape), FORM):
            self.assertEqual((answer.status, hints_of(answer)), (200, hints))
            self.assertTrue(answer.body == printed)
        return answer

    def test_each_shape_in_each_format(self):
        types = {"": "text/csv", "table": "text/plain", "json": "application/x-ndjson"}
        with Server(db=DB) as server:
            for shape in SHAPES:
                for name, kind in types.items():
                    with self.subTest(shape, format=name):
                        answer = self.agrees(server, f"{shape} --format {name}" if name else shape)
                        self.assertEqual(answer.headers.get_content_type(), kind)

    def test_streamed_results_keep_their_hints(self):
        with Server(db=DB) as server:
            formats, hints = ["table", "json", "csv"], ["", "label 'hots'", "below"]
            for shape, name, hint in zip(STREAMED, formats, hints, strict=True):
                with self.subTest(shape):
                    answer = self.agrees(server, f"{shape} --format {name}")
                    self.assertEqual(answer.headers["Transfer-Encoding"], "chunked")
                    self.assertIn(hint, hints_of(answer))

    def test_a_label_that_only_late_rows_have_gets_no_hint(self):
        self.assertEqual(cli(DB, "query --agg count --by dc --every 1s --fill zero")[::2], (0, ""))

    def test_charts(self):
        with Server(db=DB) as server, tempfile.TemporaryDirectory() as folder:
            near, far = Path(folder, "near.svg"), Path(folder, "far.svg")
            for shape in CHARTS:
                with self.subTest(shape):
                    self.agrees(server, shape + " --plot")
                    self.assertEqual(cli(server.url, f"{shape} --plot={far}"), cli(DB, f"{shape} --plot={near}"))
                    self.assertEqual(far.read_bytes(), near.read_bytes())
                    self.assertEqual(server.request("GET", path_of(shape) + "&plot=svg").body, near.read_bytes())

    def test_on_a_terminal(self):
        with Server(db=DB) as server:
            for shape in ["series", "hist --metric load --tag k* --tag x"] + [chart + " --plot" for chart in CHARTS]:
                with self.subTest(shape):
                    shown = on_terminal(DB, shape)
                    self.assertEqual(on_terminal(server.url, shape), shown)
                    self.assertEqual(b"\x1b[0;38;5;" in shown, "--plot" in shape)

    def test_many_at_once_beside_writes(self):
        shapes = SHAPES + STREAMED[2:]
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(run("backup", DB, folder).returncode, 0)
            shapes = [shape if "--to" in shape else shape + " --to 2024-01-01" for shape in shapes]
            with Server("--max-queries", 64, db=Path(folder)) as server, ThreadPoolExecutor(12) as pool:

                def ask(shape):
                    self.assertEqual(server.request("POST", "/write", "air,tag=x t=1").status, 204)
                    answer = server.request("GET", path_of(shape))
                    return answer.status, answer.body, hints_of(answer)

                # The hints name the nearest of the stored names, which the writes add to.
                ask(shapes[0])
                expected = [(200, *cli(folder, shape)[1:]) for shape in shapes]
                self.assertTrue(list(pool.map(ask, shapes * 3)) == expected * 3)


class Refusals(unittest.TestCase):
    def test_wrong_usage_has_the_commands_own_message(self):
        with Server(db=DB) as server:
            for shape in [
                "query --by tag",
                "query --agg avg",
                "query --agg sum --latest",
                "query --limit many",
                "query --from yesterday",
                "query --from @9 --to @5",
                "query --match 'a=~\"(\"'",
                "query --epoch 'ü\"\\\x1b'",
                "query --format xml",
                "query --agg sum --agg min",
                "query --plot --format json",
                "hist",
                "hist --metric load --bins 0",
                "series --tz Mars/Olympus",
            ]:
                with self.subTest(shape):
                    code, printed, message = local = cli(DB, shape)
                    self.assertEqual((code, printed), (2, b""))
                    self.assertEqual(cli(server.url, shape), local)
                    answer = server.request("GET", path_of(shape))
                    self.assertEqual((answer.status, f"tsdb-cli: {answer.error}\n"), (400, message))

    def test_nothing_reaches_a_file_or_the_process(self):
        with Server(db=DB) as server:
            chart, zone = server.folder / "chart.svg", server.folder / "zone"
            zone.write_bytes(Path("/usr/share/zoneinfo/Europe/Berlin").read_bytes())
            unknown = "device=cpu token-file=x help version timing threads=1 rejects=x listen=:1 --tag=a".split()
            for asked, words in [
                *((f"query?{parameter}", "has no parameter") for parameter in unknown),
                ("query?metrik=load", "did you mean metric?"),
                ("series?agg=sum", "series has no parameter 'agg'"),
                ("series?plot", "has no parameter"),
                ("query?tag", "needs a value"),
                ("query?latest=maybe", "true or false"),
                ("query?plot&width=wide", "whole number"),
                (f"query?plot={chart}", "writes no file"),
                *((f"query?tz={way}{zone}", "unknown time zone") for way in ("", "../../..", "Europe/../../../..")),
                (f"query?tz={zone}-missing", "unknown time zone"),
            ]:
                with self.subTest(asked):
                    answer = server.request("GET", ROUTE + asked)
                    self.assertEqual(answer.status, 400)
                    self.assertIn(words, answer.error)
            self.assertFalse(chart.exists())

    def test_a_body_that_is_no_form_is_not_passed_over(self):
        with Server(db=DB) as server:
            for body, headers in ('{"metric":"load"}', {"Content-Type": "application/json"}), ("metric=load", {}):
                answer = server.request("POST", ROUTE + "query", body, headers)
                self.assertEqual(answer.status, 415)
                self.assertIn(FORM["Content-Type"], answer.error)
            self.assertEqual(server.request("POST", ROUTE + "series?metric=load").status, 200)

    def test_a_flag_takes_true_and_false(self):
        with Server(db=DB) as server:
            for value, shape in ("true", "query --latest"), ("false", "query"):
                self.assertEqual(server.request("GET", f"{ROUTE}query?latest={value}").body, cli(DB, shape)[1])

    def test_hints_are_bounded_and_spare_the_counts(self):
        with Server(db=DB) as server:
            tags = "".join(f" --tag {'é' * 2000}{number}" for number in range(20))
            answer = server.request("POST", *route_and_form("hist --metric load" + tags), FORM)
            self.assertLess(len(str(answer.headers)), 4096)
            self.assertRegex(hints_of(answer), r"é\.\.\.\n.*18 more hints left out\n0 below, 0 above, 0 NaN\n$")

    def test_urls_that_are_refused_create_nothing(self):
        with mock(b"") as (url, requests), tempfile.TemporaryDirectory() as folder:
            others = ["insert t m now 1", "import -", "export a.csv", "delete --all", "retain 1d", "compact"]
            for where, shape, words in [
                *((url, shape, shape.split()[0] + " needs a database directory") for shape in others),
                *((url, name, name + " needs a database directory") for name in ("check", "serve")),
                (url, "backup copy --salvage", "--salvage needs"),
                (DB, f"backup {url}", "cannot go to a URL"),
                (DB, "query --token-file x", "is for a server"),
                (url, "query --device cpu", "the server chooses"),
                (url, "query --plot=chart.png", "only SVG"),
                (url + "/?db=x", "query", "has a ?"),
                (url.replace("//", "//me:secret@"), "query", "password"),
                (url.replace("http", "ftp"), "query", "http:// or https://"),
                ("http://", "query", "malformed"),
            ]:
                with self.subTest(shape, where=where):
                    code, printed, message = cli(where, shape, cwd=folder, input=b"")
                    self.assertEqual((code, printed), (2, b""))
                    self.assertIn(words, message)
                    self.assertNotIn("secret", message)
            self.assertEqual((os.listdir(folder), requests), ([], []))

    def test_tokens(self):
        with tempfile.NamedTemporaryFile("w") as file:
            print("s3cret", file=file, flush=True)
            with Server("--token-file", file.name, db=DB) as server:
                local = cli(DB, "series")
                self.assertEqual(server.request("GET", ROUTE + "series").status, 401)
                for token, option in ("s3cret", ""), ("wrong", f" --token-file {file.name}"):
                    self.assertEqual(cli(server.url, "series" + option, env={**os.environ, "TSDB_TOKEN": token}), local)
                for token, wanted in ("", 1), ("wrong", 1), ("s3cret\r\nOrigin: x", 2):
                    code, _, message = cli(server.url, "series", env={**os.environ, "TSDB_TOKEN": token})
                    self.assertEqual((code, "TSDB_TOKEN" in message), (wanted, True))


if __name__ == "__main__":
    main()
