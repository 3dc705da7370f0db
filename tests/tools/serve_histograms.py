"""Native histograms, written and read back as classic ones: serve_histograms.py TSDB_CLI [TEST]..."""

import collections
import math
import random

from importing import run
from remote_protocol import (
    EQ,
    EVERYTHING,
    HEADERS,
    HIGHEST,
    NEQ,
    RE,
    STALE,
    Case,
    bits,
    compress,
    field,
    histogram,
    named,
    query,
    series,
    zigzag,
)
from serving import Server, main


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


if __name__ == "__main__":
    main()
