"""OTLP, with OpenTelemetry's own messages and its Python exporter: serve_otlp.py TSDB_CLI [TEST]..."""

import gzip
import importlib.util
import json
import os
import sys
import time
import unittest
from urllib.parse import urlencode

from importing import SKIPPED, run
from remote_protocol import field, fields
from serving import Server, main

if not all(map(importlib.util.find_spec, ["opentelemetry", "opentelemetry.proto"])):
    print("Skipped: python3 has no opentelemetry-exporter-otlp-proto-http, which tools/test.sh gets with pip")
    sys.exit(SKIPPED)

from google.protobuf import json_format
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as service

TIME = 1700000000123456789
JSON, PACKED = {"Content-Type": "application/json"}, {"Content-Type": "application/x-protobuf"}
STALE = "nan(0x7ff0000000000002)"
DELTA, CUMULATIVE = 1, 2


def value(of):
    if isinstance(of, list):
        return {"arrayValue": {"values": [value(one) for one in of]}}
    if isinstance(of, dict):
        return {"kvlistValue": {"values": attributes(of)}}
    names = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue", bytes: "bytesValue"}
    return {} if of is None else {names[type(of)]: of.decode() if isinstance(of, bytes) else of}


def attributes(pairs):
    return [{"key": key, "value": value(of)} for key, of in pairs.items()]


def point(pairs=None, at=TIME, **members):
    return {"attributes": attributes(pairs or {}), "timeUnixNano": str(at), **members}


def metric(name, kind, *points, unit="", **members):
    temporality = {} if kind in ("gauge", "summary") else {"aggregationTemporality": CUMULATIVE}
    return {"name": name, "unit": unit, kind: {"dataPoints": points, **temporality, **members}}


def gauge(name, pairs=None, number=1, **more):
    return metric(name, "gauge", point(pairs, asInt=number), **more)


def resource(*metrics, pairs=None, scope=None):
    scoped = {"scope": scope or {}, "metrics": metrics}
    return {"resource": {"attributes": attributes(pairs or {})}, "scopeMetrics": [scoped]}


def ask(server, route, **parameters):
    answer = server.request("GET", f"/api/v1/tsdb/{route}?{urlencode(parameters | {'format': 'json'})}")
    return [json.loads(line, parse_float=str, parse_int=str) for line in answer.body.splitlines()]


class Requests(unittest.TestCase):
    """One server gets each request as JSON, and the other as Protocol Buffers. Tests differ in their metrics."""

    @classmethod
    def setUpClass(cls):
        cls.servers = [cls.enterClassContext(Server()) for _ in range(2)]

    def send(self, *resources):
        """Gives the status, the count of rejected points and the message."""
        text = json.dumps({"resourceMetrics": resources})
        packed = json_format.Parse(text, service.ExportMetricsServiceRequest()).SerializeToString()
        one = self.servers[0].request("POST", "/v1/metrics", text, JSON)
        zipped = PACKED | {"Content-Encoding": "gzip"}
        other = self.servers[1].request("POST", "/api/v1/otlp/v1/metrics", gzip.compress(packed), zipped)
        types = [answer.headers["Content-Type"] for answer in (one, other)]
        self.assertEqual((one.status, types), (other.status, [*JSON.values(), *PACKED.values()]), one.body)
        if one.status != 200:
            self.assertEqual(json.loads(one.body), {"message": fields(other.body, 2)[0].decode()})
            return one.status, None, json.loads(one.body)["message"]
        response = service.ExportMetricsServiceResponse.FromString(other.body)
        self.assertEqual(json_format.Parse(one.body, service.ExportMetricsServiceResponse()), response)
        self.assertEqual(response.HasField("partial_success"), bool(response.partial_success.error_message))
        return 200, response.partial_success.rejected_data_points, response.partial_success.error_message

    def store(self, *resources):
        self.assertEqual(self.send(*resources), (200, 0, ""))

    def rows(self, glob, **more):
        one, other = (ask(server, "query", metric=glob, epoch="ns", **more) for server in self.servers)
        self.assertEqual(one, other)
        return one

    def stored(self, glob, **more):
        """The last value of each series."""
        return {row["metric"] + row["tag"].replace("{}", ""): row["value"] for row in self.rows(glob, **more)}

    def test_metrics_are_named_as_in_prometheus(self):
        names = [
            ("n.http..sent", "By", True, "n_http_sent_bytes_total"),
            ("n.total.seconds", "s", True, "n_seconds_total"),
            ("n.requests", "{request}", True, "n_requests_total"),
            ("n.queue", "1", False, "n_queue"),
            ("n.ratio.used", "1", None, "n_used_ratio"),
            ("n.speed", "m/s", None, "n_speed_meters_per_second"),
            ("n.rate", "{packet}/m", None, "n_rate_per_minute"),
            ("n:é_odd", " foo-bar ", None, "n:_odd_foo_bar"),
            ("2n", "%", None, "_2n_percent"),
        ]
        one = point(asInt=1)
        self.store(
            resource(
                *(
                    gauge(name, unit=unit) if grows is None else metric(name, "sum", one, unit=unit, isMonotonic=grows)
                    for name, unit, grows, _ in names
                )
            )
        )
        self.assertEqual({*self.stored("n[_:]*"), *self.stored("_2*")}, {row[-1] for row in names})

    def test_values_and_times_are_exact(self):
        sent = [
            {"asInt": str(-(2**63))},
            {"asInt": 2**53 + 1},
            {"asDouble": 0.1},
            {"asDouble": "-Infinity"},
            {"flags": 1},
        ]
        self.store(resource(metric("exact", "gauge", *(point(at=TIME + i, **one) for i, one in enumerate(sent)))))
        texts = [str(-(2**63)), str(2**53 + 1), "0.1", "-inf", STALE]
        found = [(row["time"], row["value"]) for row in self.rows("exact")]
        self.assertEqual(found, [(str(TIME + i), text) for i, text in enumerate(texts)])

    def test_attributes_of_every_type_become_labels(self):
        pairs = {"a.b": "x", "a_b": "y", "1": True, "_é": -5, "_d": 0.25, "bytes": b"AP8+/w==", "none": None}
        self.store(resource(gauge("typed", pairs | {"list": ['q"', 1, {"z": None, "k": b"AA=="}]})))
        listed = r"[\"q\\\"\",1,{\"k\":\"AA==\",\"z\":null}]"
        tag = f'{{__="-5",a_b="x;y",bytes="AP8+/w==",key_1="true",key_d="0.25",list="{listed}"}}'
        self.assertEqual(self.stored("typed"), {"typed" + tag: "1"})

    def test_a_resource_gives_job_instance_and_target_info(self):
        pairs = {"service.namespace": "shop", "service.name": "cart", "service.instance.id": "7", "host.name": "h"}
        seconds = [0, 100, 200, 210, 10**6]
        points = [point(at=TIME + at * 10**9, asInt=1) for at in reversed(seconds)]
        self.store(resource(metric("placed", "gauge", *points), pairs=pairs))
        self.assertEqual(self.stored("placed"), {'placed{instance="7",job="shop/cart"}': "1"})
        found = [(row["tag"], int(row["time"])) for row in self.rows("target_info", match='instance="7"')]
        tag = '{host_name="h",instance="7",job="shop/cart"}'
        self.assertEqual(found, [(tag, TIME + at * 10**9) for at in (0, 200, 10**6)])

    def test_series_that_were_sent_apart_stay_apart(self):
        scope = {"name": "lib", "version": "2", "attributes": attributes({"k": "v"})}
        for _ in range(2):  # the second time from the cache
            self.store(
                resource(gauge("apart", number=1), pairs={"service.name": "s", "host": "a"}),
                resource(gauge("apart", number=2), pairs={"service.name": "s", "host": "b"}),
                resource(gauge("apart", {"host": "c"}, 3), gauge("apart", {"host": "d"}, 4), pairs={"host": "d"}),
                resource(gauge("apart", {"job": "own", "__name__": "n"}, 5), pairs={"service.name": "s"}),
                resource(gauge("apart", number=6), scope=scope),
                resource(gauge("apart", number=7)),
            )
            tags = [
                '{host="a",job="s"}',
                '{host="b",job="s"}',
                '{exported_host="d",host="c"}',
                '{host="d"}',
                '{exported___name__="n",exported_job="own",job="s"}',
                '{otel_scope_k="v",otel_scope_name="lib",otel_scope_version="2"}',
                "",
            ]
            self.assertEqual(self.stored("apart"), {"apart" + tag: str(i) for i, tag in enumerate(tags, 1)})

    def test_a_point_that_would_replace_another_is_rejected(self):
        def exponential(name, offset):
            return metric(
                name, "exponentialHistogram", point(count=1, positive={"offset": offset, "bucketCounts": [1]})
            )

        for first, later in [
            (gauge("alike.name"), gauge("alike_name", number=2)),
            (gauge("alike.key", {"a.b": "x"}), gauge("alike.key", {"a_b": "x"}, 2)),
            (gauge("alike.empty"), gauge("alike.empty", {"a": ""}, 2)),
            (gauge("alike.h.max"), metric("alike.h", "histogram", point(count=2, max=2))),
            (exponential("twin.e", 0), exponential("twin_e", 1)),
        ]:
            status, rejected, message = self.send(resource(first, later))
            self.assertEqual((status, rejected, "same name and labels" in message), (200, 1, True), message)
        names = ["alike_name", 'alike_key{a_b="x"}', "alike_empty", "alike_h_max"]
        self.assertEqual(self.stored("alike*"), dict.fromkeys(names, "1"))
        self.assertEqual(list(self.stored("twin_e_bucket").values()), ["0", "1"])
        self.store(resource(metric("open", "histogram", point(explicitBounds=["Infinity"], bucketCounts=[0, 0]))))

    def test_a_histogram_is_a_classic_one_with_its_extremes(self):
        members = {"count": 2**60, "sum": 9.5, "min": 0.25, "max": 7, "bucketCounts": [1, 2, 2**60 - 3]}
        self.store(resource(metric("h", "histogram", point(explicitBounds=[0.5, 1e4], **members), unit="s")))
        expected = {"count": str(2**60), "sum": "9.5", "min": "0.25", "max": "7", 'bucket{le="+Inf"}': str(2**60)}
        expected |= {'bucket{le="0.5"}': "1", 'bucket{le="10000"}': "3"}
        self.assertEqual(self.stored("h_*"), {"h_seconds_" + name: text for name, text in expected.items()})
        self.store(resource(metric("h", "histogram", point(at=TIME + 1, explicitBounds=[0.5, 1e4], flags=1), unit="s")))
        self.assertEqual(self.stored("h_*"), {"h_seconds_" + name: STALE for name in expected})

    def test_a_summary_has_its_quantiles(self):
        quantiles = [{"value": 1}, {"quantile": 0.99, "value": 4}]
        self.store(resource(metric("s", "summary", point({"quantile": "q"}, count=3, sum=6, quantileValues=quantiles))))
        own = 'exported_quantile="q"'
        expected = {f"s_count{{{own}}}": "3", f"s_sum{{{own}}}": "6"}
        expected |= {f's{{{own},quantile="0"}}': "1", f's{{{own},quantile="0.99"}}': "4"}
        self.assertEqual(self.stored("s") | self.stored("s_*"), expected)

    def test_an_exponential_histogram_is_a_native_one(self):
        sides = {"positive": {"offset": -1, "bucketCounts": [1, 0, 2]}, "negative": {"offset": 2, "bucketCounts": [3]}}
        self.store(resource(metric("e", "exponentialHistogram", point(count=10, sum=-1, zeroCount=4, max=3, **sides))))
        counts = {"-8...-4": "3", "0...0": "4", "0.5...1": "1", "2...4": "2"}
        expected = {f'e_bucket{{tsdb_bucket="{span}"}}': count for span, count in counts.items()}
        expected |= {"e_count": "10", "e_sum": "-1", "e_max": "3"}
        self.assertEqual(self.stored("e_*"), expected)
        self.store(resource(metric("e", "exponentialHistogram", point(at=TIME + 1, flags=1))))
        self.assertEqual(self.stored("e_*"), dict.fromkeys([*expected, "e_min"], STALE))

    def test_a_fine_scale_is_lowered_to_prometheuss_finest(self):
        positive = {"offset": -3, "bucketCounts": [1, 2, 4, 8, 16]}
        self.store(resource(metric("f", "exponentialHistogram", point(count=31, scale=9, positive=positive))))
        found = {row["tag"].split('"')[1]: row["value"] for row in self.rows("f_bucket")}
        spans = [f"{2 ** (i / 256)}...{2 ** ((i + 1) / 256)}".replace("1.0...", "1...") for i in (-2, -1, 0)]
        self.assertEqual(found, {"0...0": "0", spans[0]: "1", spans[1].removesuffix(".0"): "6", spans[2]: "24"})

    def test_what_cannot_be_stored_is_rejected_and_the_rest_kept(self):
        one = point(asInt=1)
        for words, bad in [
            ("not cumulative", metric("bad", "sum", one, aggregationTemporality=DELTA)),
            ("not cumulative", metric("bad", "histogram", point(), aggregationTemporality=DELTA)),
            ("not cumulative", metric("bad", "exponentialHistogram", point(), aggregationTemporality=0)),
            ("without a time", metric("bad", "gauge", point(at=0, asInt=1))),
            ("2261", metric("bad", "gauge", point(at=2**63, asInt=1))),
            ("without a value", metric("bad", "gauge", point())),
            ("no ASCII", gauge("é.")),
            ("too long", gauge("bad" * 6000)),
            ("an empty key in its attributes", gauge("bad", {"": "x"})),
            ("a NUL byte in its attributes", gauge("bad", {"a": "\0"})),
            ("too many bytes in its attributes", gauge("bad", {"a": "x" * 17000})),
            ("do not match", metric("bad", "histogram", point(explicitBounds=[1], bucketCounts=[1]))),
            ("do not ascend", metric("bad", "histogram", point(explicitBounds=[1, 1], bucketCounts=[1, 1, 1]))),
            ("64 bits", metric("bad", "histogram", point(explicitBounds=[1, 2], bucketCounts=[2**63] * 3))),
            ("unknown schema", metric("bad", "exponentialHistogram", point(scale=-11))),
        ]:
            status, rejected, message = self.send(resource(bad, gauge("good")))
            self.assertEqual((status, rejected, words in message), (200, 1, True), message)
        self.assertEqual((self.stored("bad*"), self.stored("good")), ({}, {"good": "1"}))
        self.assertRegex(self.servers[0].log.read_text(), r"200 to 127.0.0.1 for /v1/metrics: \d+ data points are rej")
        self.assertGreaterEqual(self.servers[0].metrics()["tsdb_rejected_data_points_total"], 15)

    def test_a_request_of_which_nothing_is_stored_fails(self):
        status, _, message = self.send(resource(metric("bad", "sum", point(asInt=1), aggregationTemporality=DELTA)))
        self.assertEqual((status, "TEMPORALITY_PREFERENCE" in message), (400, True))
        self.store()

    def test_exemplars_get_a_warning(self):
        status, rejected, message = self.send(resource(metric("x", "gauge", point(asInt=1, exemplars=[{"asInt": 2}]))))
        self.assertEqual((status, rejected, "exemplars" in message, self.stored("x")), (200, 0, True, {"x": "1"}))

    def test_an_old_histogram_counts_as_one_data_point(self):
        for server in self.servers:
            for name in "old", "old_count", "old_bucket":
                self.assertEqual(run("retain", server.db, "1d", "--metric", name).returncode, 0)
        old = point(asInt=1), point(at=time.time_ns(), asInt=2)
        buckets = point(count=2, explicitBounds=[1], bucketCounts=[1, 1])
        status, rejected, message = self.send(
            resource(metric("old", "gauge", *old), metric("old", "histogram", buckets))
        )
        self.assertEqual((status, rejected, "retention" in message, self.stored("old*")), (200, 2, True, {"old": "2"}))

    def test_json_is_read_leniently_but_never_wrongly(self):
        def post(points, frame="%s"):
            one = '{"name":"j","new":[{}],"unit":null,"gauge":{"data_points":[' + points + "]}}"
            body = frame % ('{"resourceMetrics":[{"scopeMetrics":[{"metrics":[' + one + "]}]}]}")
            return self.servers[0].request(
                "POST", "/v1/metrics", body, {"Content-Type": "Application/JSON; charset=utf-8"}
            )

        for bad in '"asInt":1.5', f'"asInt":"{2**63}"', '"asInt":{}', '"asDouble":"x"', '"flags":-1', '"attributes":{}':
            answer = post('{"timeUnixNano":1,' + bad + "}")
            self.assertEqual((answer.status, b"wrong type" in answer.body), (400, True), bad)
        good = '{"timeUnixNano":1.7e18,"asDouble":"2.5"}'
        for frame in "%s{}", "[%s]", "%.70s":
            self.assertEqual(post(good, frame).status, 400, frame)
        self.assertEqual(ask(self.servers[0], "query", metric="j"), [])
        earlier = "".join(good.replace("1.7e18", str(at)) + "," for at in range(1, 3000))
        self.assertEqual(post(earlier + good).body, b"{}\n")
        found = ask(self.servers[0], "query", metric="j", epoch="s", latest="true")
        self.assertEqual([(row["time"], row["value"]) for row in found], [("1700000000", "2.5")])

    def test_malformed_requests_get_a_status_message(self):
        deep = field(1, "x")
        for _ in range(3000):
            deep = field(5, field(1, deep))
        nested = field(1, field(1, field(1, field(1, "k") + field(2, deep))))
        for body, more, status, words in [
            (b"\x0a\x05", {}, 400, b"malformed"),
            (nested, {}, 400, b"nested deeper"),
            (b"", {"Content-Encoding": "zstd"}, 415, b"gzip"),
            (b"", {"Origin": "http://127.0.0.1"}, 403, b"web pages"),
        ]:
            answer = self.servers[1].request("POST", "/v1/metrics", body, PACKED | more)
            self.assertEqual((answer.status, words in fields(answer.body, 2)[0]), (status, True), answer.body)
        self.assertEqual(self.servers[1].request("POST", "/v1/metrics", "{}").status, 415)


class Exporter(unittest.TestCase):
    def test_the_sdks_instruments_arrive_and_answer_promql(self):
        from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
        from opentelemetry.sdk.metrics import MeterProvider, export, view
        from opentelemetry.sdk.resources import Resource

        os.environ["no_proxy"] = "127.0.0.1"
        with Server() as server:
            provider = MeterProvider(
                [export.PeriodicExportingMetricReader(OTLPMetricExporter(server.url + "/v1/metrics"), float("inf"))],
                Resource({"service.name": "shop", "service.instance.id": "a", "host.name": "h"}),
                views=[view.View(instrument_name="size", aggregation=view.ExponentialBucketHistogramAggregation())],
            )
            meter = provider.get_meter("till")
            sales, waits = meter.create_counter("sales"), meter.create_histogram("wait", "ms")
            sizes = meter.create_histogram("size", "By")
            for numbers in range(1, 51), range(51, 101):
                for number in numbers:
                    sales.add(1, {"is.even": number % 2 == 0})
                    waits.record(number)
                    sizes.record(number)
                meter.create_gauge("heat", "Cel").set(21.5)
                self.assertTrue(provider.force_flush())
            provider.shutdown()

            def answer(expression):
                (row,) = ask(server, "promql", query=expression, at=f"@{int(time.time()) + 1}")
                return float(row["value"])

            self.assertEqual(answer('sales_total{is_even="true",job="shop",otel_scope_name="till"}'), 50)
            self.assertEqual(answer('heat_celsius * on (job, instance) target_info{host_name="h"}'), 21.5)
            self.assertEqual(answer("histogram_quantile(0.6, wait_milliseconds_bucket)"), 60)
            self.assertEqual((answer("size_bytes_sum"), answer("sum(size_bytes_bucket)")), (5050, 100))
            self.assertAlmostEqual(answer("histogram_quantile(0.6, size_bytes_bucket)"), 60, delta=2)
            self.assertNotIn(" to 127.0.0.1", server.log.read_text())

            # A failure that the other protocols answer with 500 would make an exporter drop its points.
            server.db.rename(server.folder / "moved")
            body = json.dumps({"resourceMetrics": [resource(gauge("late"))]})
            statuses = [
                server.request("POST", *one).status for one in [("/write", "m v=1"), ("/v1/metrics", body, JSON)]
            ]
            self.assertEqual(statuses, [500, 503])


if __name__ == "__main__":
    main()
