"""Remote write and remote read at their edges, with messages built here: serve_prometheus.py TSDB_CLI [TEST]..."""

import collections
import itertools
import math
import random
import re
import struct
import time
import unittest

from importing import run
from serving import Server, main

STALE = 0x7FF0000000000002
EQ, NEQ, RE, NRE = range(4)
LOWEST, HIGHEST = -(2**63), 2**63 - 1
LAST_MILLISECOND = HIGHEST // 10**6
HEADERS = {"Content-Encoding": "snappy", "Content-Type": "application/x-protobuf"}
EVERYTHING = (RE, "__name__", ".+")


def varint(number):
    number, digits = number % 2**64, bytearray()
    while number >= 128:
        digits.append(number % 128 + 128)
        number //= 128
    return bytes([*digits, number])


def take_varint(data, at):
    number = shift = 0
    while data[at] >= 128:
        number, shift, at = number + (data[at] - 128 << shift), shift + 7, at + 1
    return number + (data[at] << shift), at + 1


def field(number, content):
    """As proto3 does, it leaves out a zero."""
    if isinstance(content, int):
        return varint(8 * number) + varint(content) if content else b""
    content = content.encode() if isinstance(content, str) else content
    return varint(8 * number + 2) + varint(len(content)) + content


def fields(data, wanted):
    at, found = 0, []
    while at < len(data):
        key, at = take_varint(data, at)
        if key % 8 == 1:
            content, at = int.from_bytes(data[at : at + 8], "little"), at + 8
        else:
            content, at = take_varint(data, at)
            if key % 8 == 2:
                content, at = data[at : at + content], at + content
        found += [content] if key // 8 == wanted else []
    assert at == len(data)
    return found


def compress(data):
    return varint(len(data)) + (b"\xfc" + struct.pack("<I", len(data) - 1) + data if data else b"")


def compress_repeats(unit, count):
    """The unit and then so many copies of 64 bytes, which its length divides."""
    literal = bytes([len(unit) - 1 << 2]) + unit
    return varint(len(unit) + 64 * count) + literal + (b"\xfe" + struct.pack("<H", len(unit))) * count


def decompress(block):
    (size, at), out = take_varint(block, 0), bytearray()
    while at < len(block):
        kind, rest, at = block[at] % 4, block[at] // 4, at + 1
        width = max(rest - 59, 0) if kind == 0 else 1 << kind - 1
        number, at = int.from_bytes(block[at : at + width], "little"), at + width
        if kind == 0:
            length = (number if width else rest) + 1
            out += block[at : at + length]
            at += length
        else:
            length, offset = (rest % 8 + 4, rest // 8 * 256 + number) if kind == 1 else (rest + 1, number)
            start = len(out) - offset
            out += (out[start : start + length] * (length // offset + 1))[:length]
    assert len(out) == size
    return bytes(out)


def bits(value):
    return struct.unpack("<Q", struct.pack("<d", value))[0]


def series(labels, *samples, more=b""):
    """A sample is a time and the bits of a value."""
    pairs = labels.items() if isinstance(labels, dict) else labels
    parts = [field(1, field(1, name) + field(2, value)) for name, value in pairs]
    parts += [field(2, (b"\x09" + struct.pack("<Q", value) if value else b"") + field(2, at)) for at, value in samples]
    return field(1, b"".join(parts) + more)


def zigzag(number):
    return 2 * number if number >= 0 else -2 * number - 1


def double(number, value):
    return varint(8 * number + 1) + (struct.pack("<Q", value) if value == STALE else struct.pack("<d", value))


def buckets(first_field, counts, floats=False):
    """The spans of a dict from index to count, and then in the next two fields its deltas or its counts."""
    indexes, spans, end = sorted(counts), b"", 0
    for _, pairs in itertools.groupby(enumerate(indexes), lambda pair: pair[1] - pair[0]):
        run_of = [index for _, index in pairs]
        spans += field(first_field, field(1, zigzag(run_of[0] - end)) + field(2, len(run_of)))
        end = run_of[-1] + 1
    values = [counts[index] for index in indexes]
    if floats:
        return spans + field(first_field + 2, struct.pack(f"<{len(values)}d", *values))
    return spans + field(first_field + 1, b"".join(varint(zigzag(b - a)) for a, b in itertools.pairwise([0, *values])))


def histogram(at, positive=None, negative=None, *, schema=0, zero=(0.0, 0), total=0.0, floats=False, bounds=()):
    """For the `more` of a series. `zero` is the zero bucket's threshold and count."""
    positive, negative = positive or {}, negative or {}
    count = sum(positive.values()) + sum(negative.values()) + zero[1]
    parts = [double(2, count) + double(7, zero[1]) if floats else field(1, count) + field(6, zero[1])]
    parts += [double(3, total), field(4, zigzag(schema)), double(5, zero[0]), field(15, at)]
    parts += [buckets(8, negative, floats), buckets(11, positive, floats)]
    return field(4, b"".join(parts) + field(16, struct.pack(f"<{len(bounds)}d", *bounds)))


def named(name, **labels):
    return {"__name__": name, **labels}


def query(*matchers, first=LOWEST, last=HIGHEST):
    parts = (field(3, field(1, kind) + field(2, name) + field(3, value)) for kind, name, value in matchers)
    return field(1, field(1, first) + field(2, last) + b"".join(parts))


class Case(unittest.TestCase):
    options = ()

    def setUp(self):
        self.server = Server(*self.options)
        self.addCleanup(self.server.__exit__)

    def post(self, path, message, **headers):
        return self.server.request("POST", path, compress(message), HEADERS | headers)

    def write(self, *parts):
        return self.post("/api/v1/write", b"".join(parts))

    def store(self, *parts):
        answer = self.write(*parts)
        self.assertEqual(answer.status, 204, answer.body)

    def insert(self, tag, metric, seconds="1", value=1):
        self.assertEqual(run("insert", self.server.db, tag, metric, f"@{seconds}", value).returncode, 0)

    def results(self, *queries, **headers):
        """For each query, its series as labels and samples. It insists on the orders that Prometheus relies on."""
        answer, results = self.post("/api/v1/read", b"".join(queries), **headers), []
        self.assertEqual(answer.status, 200, answer.body)
        self.assertEqual({name: answer.headers[name] for name in HEADERS}, HEADERS)
        for result in fields(decompress(answer.body), 1):
            found, previous = [], []
            for one in fields(result, 1):
                labels = [(fields(label, 1)[0].decode(), fields(label, 2)[0].decode()) for label in fields(one, 1)]
                samples = [((fields(s, 2)[0] - LOWEST) % 2**64 + LOWEST, fields(s, 1)[0]) for s in fields(one, 2)]
                self.assertEqual(labels, sorted(dict(labels).items()))
                self.assertEqual(samples, sorted(dict(samples).items()))
                self.assertLess(previous, labels)
                found.append((dict(labels), samples))
                previous = labels
            results.append(found)
        self.assertEqual(len(results), len(queries))
        return results

    def read(self, *matchers, **bounds):
        return self.results(query(*matchers, **bounds))[0]

    def labels(self, *matchers):
        return [labels for labels, _ in self.read(*matchers)]

    def assert_refused(self, answer, status, words):
        self.assertEqual(answer.status, status, answer.body)
        self.assertIn(words, answer.error)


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

    def test_other_versions_and_encodings_get_415(self):
        message, kind = series(named("m"), (1, 1)), "application/x-protobuf;proto="
        for encoding in ("zstd", "identity"):
            self.assert_refused(self.post("/api/v1/write", message, **{"Content-Encoding": encoding}), 415, "snappy")
        answer = self.post("/api/v1/write", message, **{"Content-Type": kind + "io.prometheus.write.v2.Request"})
        self.assert_refused(answer, 415, "1.0")
        self.assert_refused(self.write(field(4, ""), field(5, b"")), 415, "1.0")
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


class Histograms(Case):
    def stored(self, name):
        """The samples of each bound, and of the count and the sum."""
        found = self.read((RE, "__name__", f"{name}_(count|sum|bucket)"))
        return {labels.get("le", labels["__name__"].removeprefix(name)): samples for labels, samples in found}

    def assert_holds(self, name, expected):
        self.assertEqual(self.stored(name), {key: [(5, bits(value))] for key, value in expected.items()})

    def test_integer_and_float_buckets_become_cumulative(self):
        expected = {"-4": 0, "-2": 1, "-1": 3, "-0.25": 3, "0.25": 7, "0.5": 12, "1": 12, "2": 15, "8": 15, "16": 16}
        expected |= {"+Inf": 16, "_count": 16, "_sum": -1.5}
        for name, floats in ("whole", False), ("float", True):
            one = histogram(5, {-1: 5, 1: 3, 4: 1}, {1: 2, 2: 1}, zero=(0.25, 4), total=-1.5, floats=floats)
            self.store(series(named(name, job="a", zone="z"), more=one))
            self.assert_holds(name, expected)
        self.assertIn(named("whole_bucket", job="a", le="+Inf", zone="z"), self.labels(EVERYTHING))

    def test_custom_buckets_give_every_bound(self):
        one = histogram(5, {1: 0.5, 4: 2}, schema=-53, bounds=[-1, 0.1, 2.5, 10], floats=True)
        self.store(series(named("h", tag="plain"), more=one))
        self.assert_holds("h", {"-1": 0, "0.1": 0.5, "2.5": 0.5, "10": 0.5, "+Inf": 2.5, "_count": 2.5, "_sum": 0})

    def test_the_outermost_buckets(self):
        self.store(series(named("h"), more=histogram(5, {-2000: 1, 1024: 2, 1025: 4}, {1025: 8})))
        greatest = "1.7976931348623157e+308"
        expected = {"-" + greatest: 8, "0": 9, "8.98846567431158e+307": 9, greatest: 11, "+Inf": 15}
        self.assert_holds("h", expected | {"_count": 15, "_sum": 0})

    def test_each_bucket_counts_the_observations_up_to_its_bound_in_every_schema(self):
        chance = random.Random(1)
        for schema in range(-4, 9):
            values = [chance.choice([-1, 1]) * chance.lognormvariate(0, 6) for _ in range(100)]
            sides, zero = ({}, {}), sum(abs(value) <= 0.001 for value in values)
            for value in (value for value in values if abs(value) > 0.001):
                index = math.ceil(math.log2(abs(value)) * 2**schema)
                sides[value < 0][index] = sides[value < 0].get(index, 0) + 1
            name = f"h{schema + 4}"
            self.store(series(named(name), more=histogram(5, *sides, schema=schema, zero=(0.001, zero))))
            bounds = [key for key in self.stored(name) if key[0] != "_"]
            self.assertGreater(len(bounds), len(sides[0]) + len(sides[1]))
            expected = {bound: sum(value <= float(bound) for value in values) for bound in bounds}
            self.assert_holds(name, expected | {"_count": 100, "_sum": 0})

    def test_a_bucket_ends_when_its_histogram_does_or_loses_it(self):
        odd = {"job": '[a]"\\\n\t', "z.z": "é"}
        labels, other = named("h*", **odd), named("h*", **odd, pod="p")
        samples = [histogram(10, {1: 1, 2: 2}), histogram(20, {1: 1}), histogram(30, total=STALE)]
        parts = [series(labels, more=sample) for sample in samples]
        ending = [(10, bits(3)), (20, bits(1)), (30, STALE)]
        expected = {"_count": ending, "+Inf": ending, "4": ending}
        expected |= {"2": [(10, bits(1)), *ending[1:]]}
        expected |= {key: [(10, 0), (20, 0), (30, STALE)] for key in ("_sum", "0", "1")}

        def each(*requests):
            for request in requests:
                self.store(request)

        def each_after_a_restart():
            for part in parts:
                with Server(db=self.server.db) as fresh:
                    self.assertEqual(fresh.request("POST", "/api/v1/write", compress(part), HEADERS).status, 204)

        for way, send in {
            "apart": lambda: each(*parts),
            "together and replayed": lambda: each(b"".join(parts), b"".join(parts)),
            "ended by a sample": lambda: each(*parts[:2], series(labels, (30, STALE))),
            "restarted": each_after_a_restart,
        }.items():
            with self.subTest(way):
                self.setUp()
                self.store(series(other, more=histogram(1, {7: 1})))
                send()
                found = self.results(query(EVERYTHING, first=2), **{"User-Agent": "Prometheus/3.0.0"})[0]
                self.assertEqual({one.get("le", one["__name__"][2:]): points for one, points in found}, expected)
                lost = self.read((EQ, "tsdb_bucket", "2...4"))
                self.assertEqual([points for _, points in lost], [[(10, bits(2)), (20, STALE)]])

    def test_histograms_with_other_buckets_or_schemas_share_exact_bounds(self):
        chance, seen = random.Random(2), {}
        for pod, (centre, schemas) in enumerate([(-3, (2, 2, 2)), (0, (3, 3, 1)), (3, (2, 2, 2))]):
            values = []
            for at, schema in enumerate(schemas, 1):
                values += [chance.lognormvariate(centre, 1) for _ in range(20)]
                counts = collections.Counter(math.ceil(math.log2(value) * 2**schema) for value in values)
                self.store(series(named("h", pod=str(pod)), more=histogram(at, counts, schema=schema)))
                seen[str(pod), at] = list(values)
        found = self.read((EQ, "__name__", "h_bucket"))
        bounds = {labels["le"] for labels, _ in found}
        self.assertGreater(len(bounds), 25)
        self.assertEqual(len(found), 3 * len(bounds))
        for labels, samples in found:
            exact = [(at, bits(sum(v <= float(labels["le"]) for v in seen[labels["pod"], at]))) for at in (1, 2, 3)]
            self.assertEqual(samples, exact)
        for matcher, wanted in ((EQ, "le", "1"), {"1"}), ((NEQ, "le", "1"), bounds - {"1"}), ((NEQ, "le", ""), bounds):
            chosen = self.read((EQ, "__name__", "h_bucket"), matcher)
            self.assertEqual(chosen, [one for one in found if one[0]["le"] in wanted])

    def test_stored_buckets_add_up_by_their_ranges(self):
        for pod, first, second in ("a", {1: 1}, {1: 3, 3: 5}), ("b", {3: 2}, {2: 1, 3: 4}):
            self.store(series(named("h", pod=pod), more=histogram(1, first) + histogram(2, second)))
        result = run("query", self.server.db, "--metric", "h_bucket", "--by", "tsdb_bucket", "--agg", "increase")
        self.assertEqual(result.stdout.decode().split()[1:], ["0...0,0", "1...2,2", "2...4,1", "4...8,7"])

    def test_observations_of_nan_count_at_infinity(self):
        self.store(series(named("h"), more=field(4, field(1, 5) + field(6, 2) + field(15, 5))))
        self.assert_holds("h", {"0": 2, "+Inf": 5, "_count": 5, "_sum": 0})

    def test_a_classic_histogram_goes_on_as_a_native_one(self):
        self.store(series(named("h_bucket", le="2"), (-1, bits(1)), (5, STALE), (7, bits(9))))
        self.store(series(named("h"), more=histogram(5, {1: 3}) + histogram(6, {1: 4})))
        self.assertEqual(self.stored("h")["2"], [(-1, bits(1)), (5, bits(3)), (6, bits(4)), (7, bits(9))])

    def test_an_invalid_histogram_costs_only_itself(self):
        span = field(11, field(2, 1))
        for words, labels, more in [
            ("unknown schema", {}, histogram(1, {1: 1}, schema=99)),
            ("do not match", {}, field(4, field(11, field(2, 2**32 - 1)) + field(12, b"\x02"))),
            ("overlap", {}, field(4, span + field(11, field(1, zigzag(-1)) + field(2, 1)) + field(12, b"\x02\x02"))),
            ("count is negative", {}, field(4, span + field(12, b"\x01"))),
            ("zero bucket", {}, histogram(1, zero=(math.nan, 0))),
            ("beyond its custom bounds", {}, histogram(1, {2: 1}, schema=-53, bounds=[1])),
            ("do not ascend", {}, histogram(1, schema=-53, bounds=[2, 1])),
            ("a label le", {"le": "1"}, histogram(1)),
            ("a label tsdb_bucket", {"tsdb_bucket": "1"}, histogram(1)),
            ("no room", {"a": "x" * 16370}, histogram(1)),
            ("has the time", {}, histogram(HIGHEST)),
        ]:
            with self.subTest(words):
                answer = self.write(series(named("bad", **labels), more=more), series(named("good"), (1, 1)))
                self.assert_refused(answer, 400, words)
                self.assertEqual(self.labels(EVERYTHING), [named("good")])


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
            (query(EVERYTHING) + field(2, b"\x01"), "SAMPLES"),
        ]
        for message, words in cases:
            self.assert_refused(self.post("/api/v1/read", message), 400, words)
        self.assertEqual(len(self.results(query(*[(NEQ, "host", "x")] * 64) + field(2, b"\x01\x00"))[0]), 1)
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
        self.assert_refused(self.post("/api/v1/read", query(EVERYTHING)), 503, "--query-timeout")


if __name__ == "__main__":
    main()
