"""Prometheus's HTTP API: its parameters, JSON and status codes: serve_promql.py TSDB_CLI [TEST]..."""

import contextlib
import http.client
import json
import socket
import subprocess
import sys
import tempfile
import urllib.parse

from remote_protocol import EQ, EVERYTHING, STALE, Case, bits, histogram, named, query, series
from serving import PATIENCE, Server, main, wait_until

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
TRUNCATED = ["results truncated due to limit"]
# Far more work than anyone will wait for, in little memory.
ENDLESS = {"query": "quantile_over_time(0.5, vector(time())[1d:1s])", "start": 0, "end": 11000, "step": 1}


def path_of(route, **parameters):
    parameters = {name.replace("match", "match[]"): value for name, value in parameters.items()}
    return f"/api/v1/{route}?{urllib.parse.urlencode(parameters, doseq=True)}"


class ApiCase(Case):
    def get(self, route, **parameters):
        return self.server.request("GET", path_of(route, **parameters))

    def whole(self, route, **parameters):
        """It insists that a form gets the same answer."""
        answer = self.get(route, **parameters)
        self.assertEqual((answer.status, answer.headers["Content-Type"]), (200, "application/json"), answer.body)
        self.assertEqual(self.server.request("POST", *path_of(route, **parameters).split("?"), FORM).body, answer.body)
        self.assertEqual((whole := json.loads(answer.body))["status"], "success")
        return whole

    def data(self, route, **parameters):
        whole = self.whole(route, **parameters)
        self.assertEqual(list(whole), ["status", "data"])
        return whole["data"]

    def at(self, time, expression, **parameters):
        return self.data("query", query=expression, time=time, **parameters)["result"]

    def assert_error(self, answer, status, kind, words):
        self.assert_refused(answer, status, words)
        self.assertEqual([json.loads(answer.body)[name] for name in ("status", "errorType")], ["error", kind])


class Queries(ApiCase):
    def test_vmalert_finds_the_alerts_that_were_active(self):
        self.store(
            series(named("ALERTS_FOR_STATE", alertname="a[1]", host="active"), (1000_000, bits(7))),
            series(named("ALERTS_FOR_STATE", alertname="a[1]", host="over"), (1000_000, bits(8)), (1001_000, STALE)),
        )
        asked = 'default_rollup(ALERTS_FOR_STATE{alertname="a[1]"}[3600s])'
        found = [(one["metric"]["host"], one["value"][1]) for one in self.at(4000, asked)]
        self.assertEqual((found, self.at(5000, asked)), ([("active", "7")], []))
        for other in asked + "+1", asked.replace("3600s", "1h:"), "default_rollup(m[1h])":
            self.assert_error(self.get("query", query=other), 400, "bad_data", "no function default_rollup")

    def test_each_type_of_result_byte_for_byte(self):
        self.store(
            series(named("m", Zone='"é\n', a="1"), (1000, bits(1)), (2500, bits(0.5))),
            series(named("m"), (2050, bits(-2)), (3000, STALE)),
        )
        first, second = r'{"metric":{"Zone":"\"é\n","__name__":"m","a":"1"}', '{"metric":{"__name__":"m"}'
        for parameters, kind, result in [
            ({"query": "1+1", "time": 4}, "scalar", '[4,"2"]'),
            ({"query": r'"a\"\n{"', "time": -0.001}, "string", r'[-0.001,"a\"\n{"]'),
            ({"query": '""', "time": 0}, "string", '[0,""]'),
            (
                {"query": "m", "time": 2.5},
                "vector",
                f'[{first},"value":[2.500,"0.5"]}},{second},"value":[2.500,"-2"]}}]',
            ),
            ({"query": "sum(m)", "time": 3}, "vector", '[{"metric":{},"value":[3,"0.5"]}]'),
            ({"query": "absent_one", "time": 3}, "vector", "[]"),
            (
                {"query": "m[1m]", "time": 3},
                "matrix",
                f'[{first},"values":[[1,"1"],[2.500,"0.5"]]}},{second},"values":[[2.050,"-2"]]}}]',
            ),
            (
                {"query": "m", "start": 0.5, "end": 3.6, "step": 1},
                "matrix",
                f'[{first},"values":[[1.500,"1"],[2.500,"0.5"],[3.500,"0.5"]]}},{second},"values":[[2.500,"-2"]]}}]',
            ),
            ({"query": "7", "start": 1, "end": 1, "step": 9}, "matrix", '[{"metric":{},"values":[[1,"7"]]}]'),
        ]:
            answer = self.get("query" if "time" in parameters else "query_range", **parameters, unknown="x")
            expected = f'{{"status":"success","data":{{"resultType":"{kind}","result":{result}}}}}'
            self.assertEqual(answer.body.decode(), expected)

    def test_values_are_spelled_as_go_spells_them(self):
        texts = ["0", "-0", "0.1", "0.000001", "9.999999999999997e-07", "5e-324", "0.30000000000000004", "1e+21"]
        texts += ["9007199254740992", "9007199254740994", "-123456789012345680000", "100000000000000000", "-1.5e+300"]
        texts += ["999999999999999900000", "NaN", "+Inf", "-Inf"]
        self.store(series(named("m"), *((1000 * at, bits(float(text))) for at, text in enumerate(texts))))
        self.assertEqual([text for _, text in self.at(60, "m[2m]")[0]["values"]], texts)

    def test_the_spellings_of_times_and_steps(self):
        for text, seconds in [
            ("1700000000.1234", 1700000000.123),
            ("1.7e9", 1700000000),
            ("-1.5", -1.5),
            ("2023-11-14T22:13:20Z", 1700000000),
            ("2023-11-14T23:13:20.999999999+01:00", 1700000000.999),
        ]:
            self.assertEqual(self.at(text, "1"), [seconds, "1"])
        for text, seconds in [("0.25", 0.25), ("15", 15), ("100ms", 0.1), ("1h30m", 5400), ("1y", 365 * 86400)]:
            result = self.data("query_range", query="1", start=0, end=seconds, step=text)["result"]
            self.assertEqual(result[0]["values"], [[0, "1"], [seconds, "1"]])

    def test_a_query_without_a_time_sees_what_was_just_written(self):
        self.assertEqual(self.server.request("POST", "/write?db=d", "air t=3").status, 204)
        self.assertEqual(json.loads(self.get("query", query="air_t").body)["data"]["result"][0]["value"][1], "3")

    def test_errors_have_the_status_and_the_type_of_prometheus(self):
        self.store(*(series(named("m", a=a), (0, 0)) for a in "12"))
        steps = {"query": "1", "start": 0, "end": 11000, "step": 1}
        self.assertEqual(len(self.data("query_range", **steps)["result"][0]["values"]), 11001)
        for route, parameters, words in [
            ("query", {}, '"query" is missing'),
            ("query", {"query": "1 +\n  )"}, "2:3: "),
            ("query", {"query": "1", "time": "now"}, "'now' is not a time"),
            ("query", {"query": "1", "time": "nan"}, "not a time"),
            ("query", {"query": "1", "time": "1e10"}, "out of range"),
            ("query", {"query": "1", "time": "2023-02-30T00:00:00Z"}, "not on the calendar"),
            ("query", {"query": "1", "timeout": "soon"}, '"timeout"'),
            ("query", {"query": "1", "lookback_delta": "5 m"}, '"lookback_delta"'),
            ("query", {"query": "1", "limit": "-1"}, '"limit"'),
            ("query_range", steps | {"end": 11001}, "11000 steps"),
            ("query_range", steps | {"end": -1}, "before the start"),
            ("query_range", steps | {"step": 0}, '"step"'),
            ("query_range", steps | {"step": -1}, '"step"'),
            ("query_range", steps | {"step": "300y"}, '"step"'),
            ("query_range", steps | {"start": ""}, '"start" is missing'),
            ("query_range", steps | {"query": "m[5m]"}, "instant vector"),
            ("series", {}, '"match[]" is missing'),
            ("series", {"match": ["m", "sum(m)"]}, "1:"),
            ("labels", {"match": '{a=~"("}'}, "1:"),
            ("labels", {"start": 2, "end": 1}, "before the start"),
            ("label/%FF/values", {}, "not UTF-8"),
        ]:
            self.assert_error(self.get(route, **parameters), 400, "bad_data", words)
        self.assert_error(self.get("query", query="m + on () m", time=0), 422, "execution", "")
        self.assert_error(self.get("label//values"), 404, "not_found", "no route")
        self.assert_error(self.server.request("POST", "/api/v1/labels", "{}"), 415, "bad_data", "no form")

    def test_a_limit_cuts_the_series_and_warns(self):
        self.store(*(series(named("m", a=a), (0, 0)) for a in "123"))
        for route, times in ("query", {"time": 0}), ("query_range", {"start": 0, "end": 9, "step": 1}):
            everything = self.data(route, query="m", **times)["result"]
            for limit in 0, 3:
                self.assertEqual(self.data(route, query="m", limit=limit, **times)["result"], everything)
            cut = self.whole(route, query="m", limit=2, **times)
            self.assertEqual((cut["data"]["result"], cut["warnings"]), (everything[:2], TRUNCATED))

    def test_a_long_answer_streams_or_with_http_1_0_comes_whole(self):
        self.store(*(series(named("m", a=str(a)), (1000 * a, bits(a / 7)), (200_000, STALE)) for a in range(10)))
        path = path_of("query_range", query="m", start=0, end=220, step=0.02)
        answer = self.server.request("GET", path)
        self.assertEqual(answer.headers["Transfer-Encoding"], "chunked")
        for a, one in zip(range(10), json.loads(answer.body)["data"]["result"], strict=True):
            self.assertEqual(one["metric"], named("m", a=str(a)))
            found = [(at, float(text)) for at, text in one["values"]]
            self.assertEqual(found, [(step / 50, a / 7) for step in range(50 * a, 10000)])
        with socket.create_connection(("127.0.0.1", self.server.port), PATIENCE) as old, old.makefile("rb") as reader:
            old.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
            self.assertEqual(reader.read().partition(b"\r\n\r\n")[2], answer.body)
        cut = json.loads(self.server.request("GET", path + "&limit=7").body)
        self.assertEqual(cut["data"]["result"], json.loads(answer.body)["data"]["result"][:7])
        self.assertEqual(cut["warnings"], TRUNCATED)

    def test_every_series_has_the_names_that_remote_read_gives_prometheus_3(self):
        stored = [("pond 1", "2m Temp, °F"), ('{"room-id"="7"}', "air.co2"), ("{}", "up"), ("{half", "up")]
        stored += [('{__name__="x",a="1"}', "up"), ("x", "twin"), ('{tag="x"}', "twin"), ('{tag="y"}', "twin")]
        for value, (tag, metric) in enumerate(stored):
            self.insert(tag, metric, value=value)
        remote = self.results(query(EVERYTHING), **{"User-Agent": "Prometheus/3.0.0"})[0]
        found = [(one["metric"], [(1000, bits(float(one["value"][1])))]) for one in self.at(1, '{__name__=~".+"}')]
        self.assertEqual((found, len(found)), (remote, len(stored)))
        self.assertEqual(self.at(1, '{"2m Temp, °F", tag="pond 1"}')[0]["value"], [1, "0"])
        self.assertEqual(
            self.at(1, 'sum by ("room-id") ({"air.co2"})'), [{"metric": {"room-id": "7"}, "value": [1, "1"]}]
        )


class NativeHistograms(ApiCase):
    def test_quantiles_and_fractions_are_those_of_what_remote_read_gives(self):
        """Each histogram is stored again, as the classic one that remote read makes of it."""
        shapes = {
            "gaps": [{"positive": {-3: 4, -2: 1, 5: 8, 9: 6}, "schema": 2}],
            "signed": [{"positive": {1: 5}, "negative": {0: 2, 3: 1}, "zero": (0.001, 3)}],
            "zeros": [{"positive": {2: 5}, "zero": (0.0, 9)}],
            "custom": [{"positive": {0: 2, 2: 5, 3: 1}, "schema": -53, "bounds": [0.5, 1, 4]}],
            "schemas": [{"positive": {1: 3, 3: 2}}, {"positive": {1: 1, 4: 2, 6: 4, 9: 1}, "schema": 2}],
            "empty": [{}],
        }
        for name, hosts in shapes.items():
            self.store(*(series(named(name, host=str(i)), more=histogram(0, **one)) for i, one in enumerate(hosts)))
            classic = self.read((EQ, "__name__", f"{name}_bucket"))
            self.store(*(series(labels | named("classic", of=name), *samples) for labels, samples in classic))
            for call in [
                *(f"histogram_quantile({share}" for share in (0.01, 0.2, 0.37, 0.5, 0.9, 0.97, 1)),
                *(f"histogram_fraction({low}, {high}" for low, high in [("-Inf", 1), (0.2, 1.3), (3, "Inf")]),
            ]:
                sources = f'classic{{of="{name}"}}', f"{name}_bucket", f'classic{{of="{name}"}} or {name}_bucket'
                found = [self.at(0, f"{call}, sum by (le) ({source}))") for source in sources]
                self.assertEqual((found[1:], len(found[0])), (found[:1] * 2, 1), (name, call))
        # A classic histogram cannot tell zeros from negative numbers.
        self.assertEqual(float(self.at(0, "histogram_fraction(-1, 1, zeros_bucket)")[0]["value"][1]), 9 / 14)
        extremes = [self.at(0, f"histogram_quantile({share}, signed_bucket)") for share in (0, 1)]
        self.assertEqual(extremes, [[{"metric": {"host": "0"}, "value": [0, text]}] for text in ("-8", "2")])

    def test_the_quantile_of_a_rate_is_of_the_window(self):
        samples = (histogram(15000 * i, {0: 1000, 3: 10 * i, 4: 30 * i}) for i in range(9))
        self.store(series(named("latency"), more=b"".join(samples)))
        found = self.at(120, "histogram_quantile(0.625, sum by (le) (rate(latency_bucket[1m])))")
        self.assertAlmostEqual(float(found[0]["value"][1]), 12)


class Listings(ApiCase):
    def setUp(self):
        super().setUp()
        self.sets = [
            named("bare"),
            named("m", a="1", b="x"),
            named("m", a="2"),
            named("n.o", **{"a": "1", "c_é/": "y"}),
        ]
        self.store(*(series(labels, (1000 * at, 0)) for at, labels in enumerate(self.sets)))

    def test_selectors_are_joined_within_inclusive_times(self):
        for selectors, times, chosen in [
            (['{__name__!=""}'], {}, [0, 1, 2, 3]),
            (["m", '{a="1"}', "absent"], {}, [1, 2, 3]),
            (['{"n.o"}', 'm{b=""}'], {}, [2, 3]),
            (["bare"], {}, [0]),
            (["absent"], {}, []),
            ([], {"start": 1, "end": "1970-01-01T00:00:02Z"}, [1, 2]),
            ([], {"start": 1.001, "end": 1.999}, []),
            ([], {"start": "-292273086-05-16T16:47:06Z", "end": "292277025-08-18T07:12:54.999999999Z"}, [0, 1, 2, 3]),
            ([], {"start": "0001-01-01T00:00:00Z", "end": 1e15}, [0, 1, 2, 3]),
            ([], {"start": "9999-01-01T00:00:00Z"}, []),
        ]:
            sets = [self.sets[i] for i in chosen]
            self.assertEqual(self.data("series", match=selectors or '{__name__=~".+"}', **times), sets)
            self.assertEqual(self.data("labels", match=selectors, **times), sorted({n for one in sets for n in one}))
            for name in "__name__", "a", "absent":
                expected = sorted({one[name] for one in sets if name in one})
                self.assertEqual(self.data(f"label/{name}/values", match=selectors, **times), expected)

    def test_a_name_may_be_escaped(self):
        self.store(series(named("m", U__z_="kept"), (0, 0)))
        for name, expected in ("U__c___e9__2f_", ["y"]), ("c_%C3%A9%2F", ["y"]), ("U__z_", ["kept"]), ("U___d800_", []):
            self.assertEqual(self.data(f"label/{name}/values"), expected)

    def test_a_limit_cuts_a_list_and_warns(self):
        for route in "series", "labels", "label/__name__/values", "label/a/values":
            everything = self.data(route, match='{__name__!=""}', limit=0)
            self.assertEqual(self.data(route, match='{__name__!=""}', limit=len(everything)), everything)
            cut = self.whole(route, match='{__name__!=""}', limit=1)
            self.assertEqual((len(cut["data"]), cut["warnings"]), (1, TRUNCATED))
            self.assertIn(cut["data"][0], everything if route == "series" else everything[:1])

    def test_what_clients_probe(self):
        for route, expected in [
            ("metadata?limit=1&", {}),
            ("rules", {"groups": []}),
            ("alerts", {"alerts": []}),
            ("targets", {"activeTargets": [], "droppedTargets": []}),
            ("query_exemplars?query=test&start=1700000000000&end=1700001800000&", []),
        ]:
            self.assertEqual(json.loads(self.get(route).body), {"status": "success", "data": expected})
        build = json.loads(self.get("status/buildinfo").body)["data"]
        self.assertEqual((build["version"][:2], "features" in build), ("3.", False))
        for path in "/", "/-/ready", "/-/healthy":
            self.assertEqual(self.server.request("GET", path).status, 200)


class Settings(ApiCase):
    options = ("--lookback", "1h", "--max-queries", 1, "--device", "cpu")

    def test_the_lookback_is_the_servers_unless_the_query_has_one(self):
        self.insert("pond", "level", 0)
        for time, own, count in (3599, "", 1), (3600, "", 0), (3599, "0", 1), (3600, "2h", 1), (60, "60", 0):
            self.assertEqual(len(self.at(time, "level", lookback_delta=own)), count)
        for options, count in ([], 1), (["--lookback", "5m"], 0):
            command = [sys.argv[1], "promql", self.server.url, "level", "--at", "@3599", *options]
            self.assertEqual(subprocess.run(command, check=True, capture_output=True).stdout.count(b"pond"), count)

    def test_a_query_ends_with_its_time_or_its_client(self):
        self.assert_error(self.get("query_range", **ENDLESS, timeout="50ms"), 503, "timeout", "came with it")
        with Server("--query-timeout", "50ms", "--device", "cpu") as server:
            answer = server.request("GET", path_of("query_range", **ENDLESS, timeout="1h"))
            self.assert_error(answer, 503, "timeout", "--query-timeout")
        with contextlib.closing(self.server.connect()) as connection:
            connection.request("GET", path_of("query_range", **ENDLESS))
            wait_until(lambda: self.server.metrics()["tsdb_queries"] == 1)
            self.assert_error(self.get("labels"), 503, "unavailable", "--max-queries")
        wait_until(lambda: self.server.metrics()["tsdb_queries"] == 0)

    def test_a_client_that_stalls_loses_its_place_and_its_answer(self):
        with Server("--query-timeout", "500ms") as server, contextlib.closing(server.connect()) as connection:
            self.assertEqual(server.request("POST", "/write?db=d", "m v=0.1 0").status, 204)
            connection.request("GET", path_of("query", query="m_v[15m:1ms]", time=900, lookback_delta="1h"))
            response = connection.getresponse()
            wait_until(lambda: server.metrics()["tsdb_queries"] == 0)
            with contextlib.suppress(http.client.IncompleteRead, ConnectionError):
                # On a slow machine, the time is up before the answer begins.
                self.assertEqual((response.status, b"timeout" in response.read()), (503, True))

    def test_the_token_and_the_origin_are_checked(self):
        routes = ["query", "query_range", "series", "labels", "label/a/values", "metadata", "status/buildinfo"]
        with tempfile.NamedTemporaryFile("w") as token:
            print("0123456789abcdef0123", file=token, flush=True)
            with Server("--token-file", token.name) as server:
                for path in map(path_of, routes):
                    self.assert_error(server.request("GET", path), 401, "bad_data", "token")
                self.assertEqual(server.request("GET", "/-/ready").status, 200)
                bearer = {"Authorization": "Bearer 0123456789abcdef0123"}
                self.assertEqual(server.request("GET", path_of("query", query="1"), headers=bearer).status, 200)

        grafana = {"Sec-Fetch-Site": "same-origin", "X-Forwarded-For": "127.0.0.1"}
        self.assertEqual(self.server.request("GET", path_of("labels"), headers=grafana).status, 200)
        self.assertEqual(self.server.request("POST", "/write?db=d", "m v=1", grafana).status, 403)
        for headers in [
            {"Sec-Fetch-Site": "same-origin"},
            grafana | {"Sec-Fetch-Site": "same-site"},
            grafana | {"Origin": "http://page.example"},
            grafana | {"Host": "page.example"},
        ]:
            self.assertEqual(self.server.request("GET", path_of("labels"), headers=headers).status, 403)


if __name__ == "__main__":
    main()
