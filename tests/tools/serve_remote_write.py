"""Remote write at its edges: serve_remote_write.py TSDB_CLI [TEST]..."""

import time

from importing import run
from remote_protocol import (
    EVERYTHING,
    HEADERS,
    HIGHEST,
    LAST_MILLISECOND,
    LOWEST,
    STALE,
    Case,
    bits,
    compress,
    compress_repeats,
    field,
    histogram,
    later_request,
    named,
    series,
    varint,
)
from serving import main


class Writing(Case):
    def test_the_name_is_the_metric_and_the_other_labels_are_the_tag(self):
        self.store(
            series([("job", 'a"\\\n'), ("__name__", "up"), ("empty", ""), ("dc", "é")], (1500, bits(1.5))),
            series(named("bare"), (0, 0)),
            series(named("temp", tag="pond"), (-1, bits(-2.0))),
        )
        self.assertEqual(self.post("/api/v1/prom/write", series(named("bare"), (1000, bits(3.0)))).status, 204)
        expected = [
            ("pond", "temp", "1969-12-31T23:59:59.999Z", "-2"),
            ('{dc="é",job="a\\"\\\\\\n"}', "up", "1970-01-01T00:00:01.5Z", "1.5"),
            ("{}", "bare", "1970-01-01T00:00:00Z", "0"),
            ("{}", "bare", "1970-01-01T00:00:01Z", "3"),
        ]
        self.assertEqual(self.server.points(), expected)

    def test_every_value_comes_back_bit_for_bit(self):
        values = [STALE, 0x7FF8000000000001, 0xFFF0000000000001, 2**64 - 1, 0, bits(-0.0), bits(float("inf")), 1]
        self.store(series(named("m"), *enumerate(values)))
        self.assertEqual(self.read(EVERYTHING), [(named("m"), list(enumerate(values)))])

    def test_a_replay_changes_nothing_and_remembered_labels_stay_apart(self):
        sets = [named("m", a="bc"), named("m", ab="c"), named("m", a="b", c="d"), named("n", a="bc")]
        for _ in range(3):
            self.store(*(series(labels, (5, i)) for i, labels in enumerate(sets)))
        self.assertCountEqual(self.read(EVERYTHING), [(labels, [(5, i)]) for i, labels in enumerate(sets)])

    def test_what_is_no_sample_is_skipped_and_counted(self):
        self.store()
        self.store(field(3, field(2, "family")), field(3, b""))
        self.store(
            series(named("m"), (1, 1), more=field(3, field(3, 7)) + field(99, "unknown")),
            series(named("exemplary"), more=field(3, b"") * 2),
        )
        self.assertEqual(self.server.metrics()["tsdb_skipped_fields_total"], 5)
        self.assertEqual(self.labels(EVERYTHING), [named("m")])

    def test_the_first_invalid_series_is_named_and_the_valid_are_kept(self):
        cases = [
            ({}, "(unnamed) lacks the label __name__"),
            (named("", a="b"), "(unnamed) lacks the label __name__"),
            ([("__name__", "m"), ("__name__", "m")], "(m) repeats the label __name__"),
            ([("a", "1"), ("__name__", "m"), ("a", "")], "(m) repeats the label a"),
            ({"__name__": "m", "": "x"}, "(m) has a label with an empty name"),
            (named(b"m\xff"), "has bytes that are not UTF-8 in its name"),
            (named("m", a=b"\xc0\x80"), "(m) has bytes that are not UTF-8 in its labels"),
            (named("m", a="x\0y"), "(m) has a NUL byte in its labels"),
            (named("m" * 16385), "...) has too many bytes in its name"),
            (named("m", a="x" * 16379), "(m) has too many bytes in its labels"),
        ]
        for i, (labels, words) in enumerate(cases):
            with self.subTest(words):
                good = [series(named("good"), (2 * i + j, 1)) for j in range(2)]
                answer = self.write(good[0], series(labels, (1, 1)), series({"x": "y"}, (1, 1)), good[1])
                self.assert_refused(answer, 400, words)
                self.assertRegex(answer.error, "series 2 .*invalid series: 2 of 4")
        self.assertEqual(self.read(EVERYTHING), [(named("good"), [(i, 1) for i in range(2 * len(cases))])])
        self.store(series(named("m" * 16384, a="x" * 16378), (1, 1)))

    def test_a_time_out_of_range_costs_only_its_sample(self):
        edges = [(-LAST_MILLISECOND, 1), (LAST_MILLISECOND, 2)]
        strays = [(at, 3) for at in (LAST_MILLISECOND + 1, -LAST_MILLISECOND - 1, LOWEST, HIGHEST)]
        self.assert_refused(self.write(series(named("m"), *strays, *edges)), 400, f"time {LAST_MILLISECOND + 1}")
        self.assertEqual(self.read(EVERYTHING), [(named("m"), edges)])

    def test_samples_too_old_for_the_retention_are_reported(self):
        now = int(time.time() * 1000)
        self.assertEqual(run("retain", self.server.db, "7d").returncode, 0)
        self.assert_refused(self.write(series(named("m"), (1, 1), (2, 1), (now, 2))), 400, "retention: 2")
        self.assertEqual(self.read(EVERYTHING), [(named("m"), [(now, 2)])])

    def test_version_2_stores_the_same_and_counts_what_it_wrote(self):
        def write(message):
            kind = "application/x-protobuf;proto=io.prometheus.write.v2.Request"
            answer = self.post("/api/v1/write", message, **{"Content-Type": kind})
            names = (f"X-Prometheus-Remote-Write-{what}-Written" for what in ("Samples", "Histograms", "Exemplars"))
            return answer.status, *(int(answer.headers[name]) for name in names)

        now = int(time.time() * 1000)
        sent = [series(named("m", a="é"), (1, bits(1)), (now, STALE)), series(named("n", a="m"), (now, bits(2)))]
        sent += [series(named("h"), more=histogram(1, {1: 2}) + histogram(now, {1: 3, 2: 1}))]
        self.assertEqual(write(later_request(*sent)), (204, 3, 2, 0))
        stored = self.server.points()
        self.store(*sent)
        self.assertEqual((self.server.points(), len(stored)), (stored, 13))

        exemplary = series(named("n"), (now, 1), more=field(3, b""))
        self.assertEqual(write(later_request(exemplary)), (400, 1, 0, 0))
        self.store(exemplary)
        for references in b"\x01", b"\x01\x63":
            unknown = field(5, field(1, references) + field(2, field(2, now)))
            self.assertEqual(write(later_request(sent[1]) + unknown), (400, 1, 0, 0))
        symbol = field(4, "x" * 30000)
        self.assertEqual(write(symbol + field(5, field(1, bytes(4)))), (400, 0, 0, 0))
        self.assertEqual(write(symbol + field(5, field(1, bytes(2))) * 10000), (413, 0, 0, 0))
        self.assertEqual(run("retain", self.server.db, "7d").returncode, 0)
        self.assertEqual(write(later_request(*sent)), (400, 2, 1, 0))

    def test_text_is_imported_with_extra_labels_and_a_default_time(self):
        def post(text, parameters=""):
            return self.server.request("POST", "/api/v1/import/prometheus?" + parameters, text)

        text = '# TYPE m gauge\nm{a="1"} 1 1700000000001\nm{a="1"} NaN 1700000000.5\n{"x.y"} 2\n# EOF\n'
        for job in "a", "b=c":
            self.assertEqual(post(text, f"timestamp=5&extra_label=job={job}").status, 204)
        rows = [('{a="1",job="%s"}', "m", "2023-11-14T22:13:20.001Z", "1")]
        rows += [
            ('{a="1",job="%s"}', "m", "2023-11-14T22:13:20.5Z", "nan"),
            ('{job="%s"}', "x.y", "1970-01-01T00:00:00.005Z", "2"),
        ]
        self.assertCountEqual(self.server.points(), [(tag % job, *rest) for job in ("a", "b=c") for tag, *rest in rows])

        self.assert_refused(post("good 1\nbad{ 1\nbad x"), 400, "on line 2")
        self.assert_refused(post('good{a="1"} 1 # {id="7"} 1'), 400, "exemplars")
        self.assert_refused(post('bad{a="1"} 1', "extra_label=a=2"), 400, "twice")
        for parameters in "extra_label=a", "extra_label=__name__=a", "timestamp=soon":
            self.assert_refused(post("bad 1", parameters), 400, parameters.split("=")[0])
        self.assertEqual([point[1] for point in self.server.points() if point[1] in ("good", "bad")], ["good"] * 2)

    def test_other_versions_and_encodings_get_415(self):
        message, kind = series(named("m"), (1, 1)), "application/x-protobuf;proto="
        for encoding in ("zstd", "identity"):
            self.assert_refused(self.post("/api/v1/write", message, **{"Content-Encoding": encoding}), 415, "snappy")
        answer = self.post("/api/v1/write", message, **{"Content-Type": kind + "io.prometheus.write.v2.Request"})
        self.assert_refused(answer, 415, "is of remote write 1.0")
        self.assert_refused(self.write(later_request(message)), 415, "is of remote write 2.0")
        self.assert_refused(self.post("/api/v1/write", message, **{"Content-Type": kind + "v3"}), 415, "not known")
        self.assertEqual(self.read(EVERYTHING), [])
        answer = self.post("/api/v1/write", message, **{"Content-Type": kind + "prometheus.WriteRequest"})
        self.assertEqual(answer.status, 204)
        self.assertEqual(self.server.request("POST", "/api/v1/write", compress(message)).status, 204)

    def test_a_malformed_body_stores_nothing(self):
        good = series(named("m"), (1, 1))
        for path in ("/api/v1/write", "/api/v1/read"):
            for body in (b"", good, compress(good)[:-1], b"\x04\x01\x00", b"\xff\x06\0\0sNaPpY", varint(10**8)):
                self.assert_refused(self.server.request("POST", path, body, HEADERS), 400, "Snappy")
            self.assert_refused(self.post(path, good[:-1]), 400, "malformed")
        for bad in (field(1, 7), field(1, b"\x0a\x05"), field(1, field(1, b"\x0a\x05") + field(2, b""))):
            self.assert_refused(self.write(good, bad), 400, "malformed")
        self.assertEqual(self.read(EVERYTHING), [])

    def test_a_small_body_cannot_take_unbounded_memory(self):
        self.assert_refused(self.server.request("POST", "/api/v1/write", varint(2**32 - 1), HEADERS), 413, "limit")
        answer = self.server.request("POST", "/api/v1/write", compress_repeats(field(1, b""), 300_000), HEADERS)
        self.assert_refused(answer, 413, "memory; send fewer")
        self.store(series(named("m"), (1, 1)))


if __name__ == "__main__":
    main()
