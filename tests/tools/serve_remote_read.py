"""Remote read at its edges, and the limits that it shares with writing: serve_remote_read.py TSDB_CLI [TEST]..."""

import random
import re

from remote_protocol import (
    EQ,
    EVERYTHING,
    HEADERS,
    HIGHEST,
    LAST_MILLISECOND,
    LOWEST,
    NEQ,
    NRE,
    RE,
    STALE,
    STREAMED,
    STREAMED_TYPE,
    Case,
    bits,
    compress,
    compress_repeats,
    field,
    named,
    query,
    series,
)
from serving import main, wait_until


class Reading(Case):
    def test_bounds_are_inclusive_whatever_their_size(self):
        times = [-LAST_MILLISECOND, -2, -1, 0, 1, 2, LAST_MILLISECOND]
        self.store(series(named("m"), *((at, 1) for at in times)))
        self.insert("{}", "m", "-9223372036.854775808")
        self.insert("{}", "m", "9223372036.854775807")
        times.insert(0, -LAST_MILLISECOND - 1)
        edges = [LOWEST, -LAST_MILLISECOND - 2, *times, LAST_MILLISECOND + 1, HIGHEST]
        bounds = [(first, last) for first in edges for last in edges]
        results = self.results(*(query(EVERYTHING, first=first, last=last) for first, last in bounds))
        for (first, last), result in zip(bounds, results, strict=True):
            found = [at for _, samples in result for at, _ in samples]
            self.assertEqual(found, [at for at in times if first <= at <= last], (first, last))

    def test_the_last_point_of_a_millisecond_wins(self):
        times = range(-100_000_000, 100_000_000, 1000)
        lines = "".join(f"m v={at} {at}\n" for at in times)
        self.assertEqual(self.server.request("POST", "/write?db=d", lines).status, 204)
        expected = list({at // 10**6: bits(at) for at in times}.items())
        self.assertEqual(self.read(EVERYTHING), [(named("m_v", db="d"), expected)])
        self.assertEqual(self.read(EVERYTHING, first=-1, last=-1), [(named("m_v", db="d"), [(-1, bits(-1000))])])

    def test_random_matchers_agree_with_a_plain_filter(self):
        chance = random.Random(1)
        values = ["a", "ab", "b", "a\nb", "a\n", "a*", "a.b", 'q"\\', "é", "a|b", "(", "$"]
        patterns = ["", ".*", ".+", "a", "a.*", "a|b", "a|", "a.b", "a$", ".", "(?i)A.?", r"a\*", r'q"\\', "[^a]+"]
        shown = {"Zone": "Zone", "host": "host", "pod_name": "pod_name", "rack-id": "rack_id", "tag": "tag"}
        sets = {}
        for _ in range(300):
            stored = {name: chance.choice(values) for name in shown if chance.random() < 0.5}
            metric = chance.choice(["a", "ab", "b", "a.b"])
            labels = {shown[name]: value for name, value in stored.items()} | named(metric.replace(".", "_"))
            sets[tuple(sorted(labels.items()))] = series(stored | named(metric), (1, 1))
        self.store(*sets.values())

        def random_matcher():
            kind, name = chance.randrange(4), chance.choice([*shown.values(), "__name__", "rack-id", "no_such", ""])
            return kind, name, chance.choice([*values, "", "a_b", "\0"] if kind < RE else patterns)

        def passes(labels, kind, name, value):
            text = dict(labels).get(name, "")
            fits = text == value if kind < RE else bool(re.fullmatch(value, text, re.DOTALL))
            return fits == (kind in (EQ, RE))

        cases = [[random_matcher() for _ in range(chance.randrange(4))] for _ in range(300)]
        for matchers, result in zip(cases, self.results(*(query(*case) for case in cases)), strict=True):
            expected = [dict(one) for one in sorted(sets) if all(passes(one, *matcher) for matcher in matchers)]
            self.assertEqual([labels for labels, _ in result], expected, matchers)

    def test_names_that_prometheus_2_refuses_are_respelled(self):
        self.insert("pond 1", "2m Temp, °F")
        self.insert('{__name__="x","a-b"="1","a.b"="2",a_b="3","c:d"="4"}', "job:sum")
        first = named("_2m_Temp___F", tag="pond 1")
        second = named("job:sum", a_b="3", a_b_3="1", a_b_4="2", c_d="4", __name___2="x")
        self.assertEqual(self.labels(EVERYTHING), [first, second])
        self.assertEqual(self.labels((EQ, "__name__", "_2m_Temp___F"), (EQ, "tag", "pond 1")), [first])
        self.assertEqual(self.labels((EQ, "a_b_4", "2")), [second])

    def test_a_named_metric_is_found_by_each_spelling(self):
        alike = [f"many{chr(0x100 + i)}ways" for i in range(70)]
        stored = ["a_b", "a.b", "a°b", "aXb", "a..b", "2x", "_2x", "°2x", "12x", "c?d", "c.d", "e*", "e\\*", *alike]
        self.store(*(series(named(name, was=name), (1, 1)) for name in stored))
        for shown, agent, expected in [
            ("a_b", "", ["a_b", "a.b", "a°b"]),
            ("_2x", "", ["2x", "_2x", "°2x"]),
            ("c_d", "", ["c?d", "c.d"]),
            ("many_ways", "", alike),
            ("a.b", "", []),
            ("a_b", "Prometheus/3.0.0", ["a_b"]),
            ("e*", "Prometheus/3.0.0", ["e*"]),
            ("e\\*", "Prometheus/3.0.0", ["e\\*"]),
        ]:
            found = self.results(query((EQ, "__name__", shown)), **{"User-Agent": agent})[0]
            self.assertCountEqual([labels["was"] for labels, _ in found], expected, shown)

    def test_regular_expressions_match_as_in_prometheus(self):
        pod = named("up", pod="checkout-service-7d9f8b6c5d-x2k4p")
        self.store(series(pod, (1, 1)), series(named("up", pod="a" * 60 + "!"), (1, 1)))
        names = "|".join(f"checkout.service-{number}d9f8b6c5d-x2k4p" for number in range(1000))
        for pattern in r"[\w-.]+", "([a-z0-9]+-?)+", names:
            self.assertEqual(self.labels((RE, "pod", pattern), (RE, "__name__", r"[\w-.]+")), [pod])

    def test_an_answer_that_nobody_takes_holds_no_place_and_only_its_own_bytes(self):
        noise = random.Random(1)
        self.store(series(named("m"), *((at, noise.getrandbits(62)) for at in range(20000))))
        connection = self.server.connect()
        self.addCleanup(connection.close)
        connection.request("POST", "/api/v1/read", compress(query(EVERYTHING) * 100), HEADERS)
        length, metrics = connection.getresponse().length, self.server.metrics()
        self.assertEqual(metrics["tsdb_queries"], 0)
        self.assertLess(metrics["tsdb_held_bytes"], 1.1 * length)

    def test_chunks_hold_every_change_of_interval_and_of_value(self):
        chance, sent = random.Random(1), []
        limits = [sign * 2**power + step for power in (13, 16, 19) for sign in (1, -1) for step in (-1, 0, 1)]
        for count in 1, 2, 3, 119, 120, 121, 240, 1000:
            at, interval, value, samples = -(10**9), 10**7, 0, []
            for _ in range(count):
                interval = max(1, interval + chance.choice([0, 1, -1, 10**7, *limits]))
                change = chance.getrandbits(chance.randrange(65)) << chance.randrange(64)
                value = chance.choice([value, STALE, value ^ change % 2**64, value ^ 2**63 + 1])
                samples.append((at := at + interval, value))
            sent.append((named("m", count=f"{count:04}"), samples))
        self.store(*(series(labels, *samples) for labels, samples in sent))
        self.assertEqual(self.read(EVERYTHING), sent)

    def test_a_stream_is_of_one_snapshot_and_holds_no_samples(self):
        noise = random.Random(1)
        samples = [(at, noise.getrandbits(62)) for at in range(20000)]
        self.store(series(named("m"), *samples))
        size = len(self.post("/api/v1/read", query(EVERYTHING) + STREAMED).body)
        connections = [self.server.connect() for _ in range(2)]
        for connection in connections:
            self.addCleanup(connection.close)
            connection.request("POST", "/api/v1/read", compress(query(EVERYTHING) * 100 + STREAMED), HEADERS)
        patient, _ = (connection.getresponse() for connection in connections)
        metrics = self.server.metrics()
        self.assertEqual(metrics["tsdb_queries"], 2)
        self.assertLess(metrics["tsdb_held_bytes"], 10 * size)
        self.store(series(named("later"), (1, 1)))
        self.assertEqual(len(patient.read()), 100 * size)
        connections[1].close()
        wait_until(lambda: self.server.metrics()["tsdb_queries"] == 0)

    def test_prometheus_3_gets_names_as_they_are_and_never_as_globs(self):
        sets = [{"__name__": "a*", "k.8": "1"}, named("a.b"), named("a_b")]
        self.store(*(series(labels, (1, 1)) for labels in sets))
        queries = [query(EVERYTHING), query((EQ, "__name__", "a*")), query((EQ, "k.8", "1"))]
        results = self.results(*queries, query((EQ, "__name__", "a?b")), **{"User-Agent": "Prometheus/3.1.0"})
        self.assertEqual([[labels for labels, _ in result] for result in results], [sets, sets[:1], sets[:1], []])

    def test_series_that_would_look_alike_stay_apart(self):
        for value, (tag, metric) in enumerate([("x", "a_b"), ("x", "a.b"), ('{tag="x"}', "a_b"), ("y", "a.b")]):
            self.insert(tag, metric, value=value)
        expected = [
            (named("a_b", tag="x"), [(1000, bits(0))]),
            (named("a_b", tag="x", tsdb_series="a.b x"), [(1000, bits(1))]),
            (named("a_b", tag="x", tsdb_series='a_b {tag="x"}'), [(1000, bits(2))]),
            (named("a_b", tag="y"), [(1000, bits(3))]),
        ]
        self.assertEqual(self.read((EQ, "__name__", "a_b")), expected)
        self.assertEqual(self.read((EQ, "tsdb_series", "a.b x")), [(named("a_b", tag="x"), expected[1][1])])
        self.assertEqual(self.read((EQ, "tsdb_series", "")), expected[:1])

    def test_bad_queries_are_refused_with_the_cause(self):
        self.store(series(named("a" * 60 + "bc", host="a" * 60 + "bc"), (1, 1)))
        cases = [
            (query((RE, "host", "(")), "for host is invalid"),
            (query((NRE, "__name__", b"\xff")), "for __name__ is invalid"),
            (query((RE, "host", "(a{1000}){1000}")), "for host is invalid"),
            (query((4, "a", "b")), "unknown type 4"),
            (query(*[EVERYTHING] * 65), "64 matchers"),
            (query(EVERYTHING) + field(2, b"\x02"), "SAMPLES"),
        ]
        for message, words in cases:
            self.assert_refused(self.post("/api/v1/read", message), 400, words)
        self.assertEqual(len(self.read(*[(NEQ, "host", "x")] * 64)), 1)
        for forms, kind in (b"\x02\x00\x01", HEADERS["Content-Type"]), (b"\x01\x00", STREAMED_TYPE):
            self.assertEqual(
                self.post("/api/v1/read", query(EVERYTHING) + field(2, forms)).headers["Content-Type"], kind
            )
        self.assertEqual(self.results(), [])

    def test_an_answer_that_is_too_large_is_refused(self):
        self.store(*(series(named("m" * 16000, i=str(i)), (1, 1)) for i in range(100)))
        self.assert_refused(self.post("/api/v1/read", query((NEQ, "i", "")) * 200), 413, "select fewer series")
        self.assertEqual(len(self.read(EVERYTHING)), 100)


class Limits(Case):
    options = ("--max-body", 1024, "--query-timeout", "1ns")

    def test_the_decompressed_size_is_limited(self):
        unit = field(3, b"")
        self.assertEqual(self.server.request("POST", "/api/v1/write", compress_repeats(unit, 63), HEADERS).status, 204)
        for path in ("/api/v1/write", "/api/v1/read"):
            self.assert_refused(self.server.request("POST", path, compress_repeats(unit, 64), HEADERS), 413, "4096")

    def test_a_query_whose_time_is_up_is_refused(self):
        self.store(series(named("m"), (1, 1)))
        for form in b"", STREAMED:
            self.assert_refused(self.post("/api/v1/read", query(EVERYTHING) + form), 503, "--query-timeout")


if __name__ == "__main__":
    main()
