"""Random histories of a database, and random well-typed queries about them."""

import itertools
from math import inf, nan

import oracle
from oracle import NAME, SECOND, Aggregate, Binary, Call, Literal, Selector, Subquery, labelled

MILLISECOND = SECOND // 1000
SPAN = 3600 * SECOND
METRICS = ("requests_total", "temperature", "odd", "build", "air.co2", "latency_bucket")
LABELS = {"job": ("api", "db"), "instance": ("a", "b", "ç"), "version": ("1", "2"), "tag": ("cellar", "roof")}
LABELS |= {"room-id": ("7",), "le": ("1", "+Inf"), "__unit__": ("celsius",)}
BOUNDS = ("-1", "0", "25e-2", "1", "1.0", "8", "+Inf", "wide")


def scraped(random, start, interval, values):
    """Gives (time, value) pairs with jitter, and with gaps that a stale marker may open."""
    jitter = random.choice((0, 0, 20 * MILLISECOND, 1))
    points, time = [], start + random.choice((0, 0, random.randrange(SPAN // SECOND // 2) * SECOND))
    while time < start + SPAN:
        moment = time + jitter * random.randrange(-9, 10)
        if random.random() < interval / SPAN * 3:
            points += [(moment, None)] * random.randrange(2)
            time += random.choice((1, 5, 30)) * interval
        else:
            points.append((moment, next(values)))
        time += interval
    return points


def counter(random, value=0.0):
    while True:
        value = random.randrange(5) / 2 if random.random() < 0.04 else value + random.choice((0, 1, 2.5, 40))
        yield value


def drawn(draw):
    return (draw() for _ in itertools.count())


def random_series(random, start, has_units):
    """Gives {labels: points}."""
    series = {}

    def add(metric, labels, interval, values):
        series[labelled({NAME: metric, **labels})] = scraped(random, start, interval * SECOND, values)

    odd = (nan, nan, inf, -inf, 0.0, -0.0, 1.0, 1.0, -2.0, 0.5, 3.0, 7.0, 7.0, 100.0)
    for job, instance in random.sample(list(itertools.product(LABELS["job"], LABELS["instance"])), 5):
        target, interval = {"job": job, "instance": instance}, random.choice((15, 15, 30, 60))
        add("requests_total", target, interval, counter(random, random.choice((0.0, 1e6))))
        unit = {"__unit__": random.choice(("", "celsius")) * has_units}
        add("temperature", target | unit, interval, drawn(lambda: round(random.gauss(5, 10), 2)))
        add("odd", target, interval, drawn(lambda: random.choice(odd)))
        # One version follows the other, so the two have the same other labels but never a value at the same time.
        change = start + random.randrange(4, 56) * 60 * SECOND
        for version, first, last in ("1", start, change), ("2", change, start + SPAN):
            points = [(time, 1.0) for time in range(first, last, 60 * SECOND)] + [(last, None)]
            series[labelled({NAME: "build", "version": version, **target})] = points
    add("air.co2", {"tag": "cellar"}, 2, drawn(lambda: random.uniform(400, 900)))
    add("air.co2", {"tag": "roof"}, 400, drawn(lambda: float(random.randrange(400, 410))))
    add("air.co2", {"room-id": "7", "job": "api"}, 10, counter(random))
    # So many that a group is folded in parts. Each lives for a few minutes.
    for number in range(300):
        first = start + random.randrange(200) * 15 * SECOND
        points = [(first + i * 45 * SECOND, float(random.randrange(1000))) for i in range(random.randrange(1, 9))]
        series[labelled({NAME: "pods", "job": "api", "instance": f"p{number}"})] = points
    for job in LABELS["job"]:
        for rank, bound in enumerate(BOUNDS):
            if random.random() < (0.9 if bound == "+Inf" else 0.7):
                steps = drawn(lambda rank=rank: float(rank + random.randrange(3)))
                add("latency_bucket", {"job": job, "le": bound}, 60, itertools.accumulate(steps))
    return series


def random_history(random, start, has_units):
    """Yields lists of (labels, time, value) to commit, and (labels, from, to) tuples to delete."""
    series = random_series(random, start, has_units)
    records = [(labels, time, value) for labels, points in series.items() for time, value in points]
    random.shuffle(records)
    late, records = records[:150], sorted(records[150:], key=lambda record: record[1])
    scrapes = start + random.randrange(10, 50) * 60 * SECOND
    cuts = [start - SPAN, scrapes - 500 * SECOND, *range(scrapes, scrapes + 90 * SECOND, 15 * SECOND), start + 2 * SPAN]
    for first, end in itertools.pairwise(cuts):
        yield [record for record in records if first <= record[1] < end]
    for batch in late[:100], late[100:]:
        first = start + random.randrange(3600) * SECOND
        yield random.choice(records)[0], first, first + random.choice((60, 600, 6000)) * SECOND
        yield batch + [
            (labels, time, random.choice((None, 3.0, 50.0))) for labels, time, _ in random.sample(records, 20)
        ]


class Queries:
    """Makes expressions for a request from `start` to `end`, over data that begins at `origin`."""

    def __init__(self, random, origin, start, end, has_units=False):
        self.has_units = has_units
        self.random, self.pick, self.origin, self.start, self.end = random, random.choice, origin, start, end

    def chance(self, share):
        return self.random.random() < share

    def names(self, most=2):
        return tuple(
            self.pick([*LABELS, NAME, "job", "job", "instance", "instance"])
            for _ in range(self.random.randint(0, most))
        )

    def matchers(self, metric):
        metric = metric or self.pick((*METRICS * 2, *METRICS[:3] * 2, "pods"))
        matchers = [(NAME, "=", metric) if self.chance(0.92) else (NAME, "=~", f"{metric}|{self.pick(METRICS)}")]
        while self.chance(0.25):
            name = self.pick([*LABELS, "job", "job", "instance"])
            sign, value = self.pick(("=", "!=", "=~", "!~")), self.pick((*LABELS[name], ""))
            matchers.append((name, sign, self.pick(("a.*", ".", "db|b|", ".+", "[^a]*")) if "~" in sign else value))
        return matchers

    def modifiers(self):
        offset = self.pick((15_000, 60_000, 600_000, 7_001, -30_000, -1)) * MILLISECOND if self.chance(0.2) else 0
        time = self.origin + self.random.randrange(240) * 15 * SECOND
        fixed = self.pick((("start()", self.start), ("end()", self.end), (str(time // SECOND), time)))
        return offset, fixed if self.chance(0.1) else None

    def scalar(self, depth, *usual):
        if depth <= 0 or self.chance(0.7):
            return Literal(
                float(self.pick(usual if usual and self.chance(0.9) else (0, 1, 2, -1, 0.5, 7, 30, nan, inf)))
            )
        if self.chance(0.4):
            return Call("scalar", Aggregate(self.pick(("count", "max")), (), False, self.vector(depth - 1)))
        if self.chance(0.5):
            sign = self.pick([*oracle.ARITHMETIC, *oracle.COMPARISONS])
            return Binary(sign, self.scalar(depth - 1), self.scalar(depth - 1), sign in oracle.COMPARISONS)
        cycle = Binary("%", Binary("/", Call("time"), Literal(64.0)), Literal(self.pick((1.0, 4.0))))
        return self.pick(
            (cycle, cycle, Call("time"), Call("pi"), Call("-", cycle), Call("scalar", self.vector(depth - 1)))
        )

    def matrix(self, depth, metric=None):
        span = self.pick((1_000, 15_000, 30_000, 60_000, 61_500, 120_000, 300_000, 300_000, 900_000)) * MILLISECOND
        if depth <= 0 or self.chance(0.6):
            return Selector(self.matchers(metric), span, *self.modifiers())
        step = self.pick((0, 60, 15, 47, 200) if span < 300 * SECOND else (0, 60, 47, 200)) * SECOND
        return Subquery(self.vector(depth - 1, metric), span, step, *self.modifiers())

    def vector(self, depth, metric=None):
        if depth <= 0:
            return Selector(self.matchers(metric), 0, *self.modifiers())
        makers = (self.of_window,) * 5 + (self.aggregate, self.matched) * 3 + (self.of_values, self.other) * 2
        return self.pick((*makers, self.with_scalar, self.of_buckets, self.vector))(depth - 1, metric)

    def of_window(self, depth, metric):
        name = self.pick([*oracle.OF_ANY_WINDOW, *oracle.OF_TWO_SAMPLES, "absent_over_time", "rate", "increase"])
        before = [self.scalar(depth, 0, 0.25, 0.5, 0.9, 1)] if name == "quantile_over_time" else []
        after = [self.scalar(depth, 0, 600)] if name == "predict_linear" else []
        return Call(name, *before, self.matrix(depth, metric), *after)

    def of_values(self, depth, metric):
        name = self.pick([*oracle.OF_VALUES, "-", "-", "round", "clamp"])
        if name in oracle.CALENDAR:
            dates = Binary("*", self.vector(0, "temperature"), Literal(1e7))
            return Call(name, *self.pick(([], [dates], [Call("timestamp", self.vector(depth, metric))])))
        count = {"round": self.pick((0, 1)), "clamp": 2, "clamp_min": 1, "clamp_max": 1}.get(name, 0)
        return Call(name, self.vector(depth, metric), *(self.scalar(depth) for _ in range(count)))

    def aggregate(self, depth, metric):
        name = self.pick([*oracle.REDUCTIONS, "sum", "group", "quantile", "topk", "bottomk", "count_values"])
        parameter = {
            "quantile": [self.scalar(depth, 0, 0.3, 0.5, 1)],
            "count_values": [Literal(self.pick(("value", "job", "le", NAME)))],
        }.get(name, [self.scalar(depth, 1, 2, 3.5)] if name.endswith("k") else [])
        return Aggregate(name, self.names(), self.chance(0.4), *parameter, self.vector(depth, metric))

    def with_scalar(self, depth, metric):
        sign = self.pick([*oracle.ARITHMETIC, *oracle.COMPARISONS])
        sides = self.random.sample([self.vector(depth, metric), self.scalar(depth)], 2)
        return Binary(sign, *sides, sign in oracle.COMPARISONS and self.chance(0.4))

    def matched(self, depth, metric):
        sign = self.pick([*oracle.ARITHMETIC, *oracle.COMPARISONS, *("and", "or", "unless") * 2])
        is_bool, is_set = sign in oracle.COMPARISONS and self.chance(0.4), sign in ("and", "or", "unless")
        # Metrics of the same targets have series that match.
        many, one = (self.vector(depth, metric or self.pick((*METRICS[:4], None))) for _ in range(2))
        usual = ((), True), (("job", "instance"), False), (("version",), True)
        names, inverted = self.pick((*usual, (self.names(), self.chance(0.5))))
        # Whether a unit that one side has dropped still counts for `ignoring` depends on a flag of Prometheus.
        names += ("__unit__",) * (inverted and self.has_units)
        if is_set or self.chance(0.5):
            return Binary(sign, many, one, is_bool, names, inverted)
        if self.chance(0.4):
            names, inverted = ("job",), False
            one = Aggregate(*self.pick((("max", names, False), ("topk", names, False, Literal(1.0)))), one)
        included = tuple(
            name for name in (*self.names(1), *self.pick(((), ("version",)))) if inverted or name not in names
        )
        side = self.pick(("left", "right"))
        return Binary(sign, *((many, one) if side == "left" else (one, many)), is_bool, names, inverted, side, included)

    def of_buckets(self, depth, metric):
        rates = Call("rate", Selector(self.matchers("latency_bucket"), 300 * SECOND))
        buckets = self.pick(
            (
                rates,
                Aggregate("sum", ("le",), False, rates),
                self.vector(0, "latency_bucket"),
                self.vector(depth, "latency_bucket"),
            )
        )
        if self.chance(0.6):
            return Call("histogram_quantile", self.scalar(depth, 0, 0.1, 0.5, 0.9, 1), buckets)
        return Call(
            "histogram_fraction",
            self.scalar(depth, -inf, -2, -0.5, 0, 0.1),
            self.scalar(depth, 0.25, 3, 20, inf),
            buckets,
        )

    def other(self, depth, metric):
        name = self.pick(("timestamp", "absent", "sort", "sort_desc", "vector", "label_replace", "label_join"))
        if name == "vector":
            return Call(name, self.scalar(depth + 1))
        target, texts = self.pick(("new", "new", "job", "instance", "tag", NAME)), ()
        if name == "label_replace":
            replacement = self.pick(("$1", "${1}x$2", "$1x", "$first-$$-$0", "", "same"))
            texts = (
                target,
                replacement,
                self.pick([*LABELS, NAME, "job"]),
                self.pick(("(.*)", "(?P<first>.)(.+)?", "a|(db)", "")),
            )
        elif name == "label_join":
            texts = target, self.pick(("", "-", '"')), *self.names(3)
        return Call(name, self.vector(depth, metric), *map(Literal, texts))

    def query(self, is_instant):
        depth = self.pick((1, 1, 2, 2, 3, 4))
        if self.chance(0.1):
            return self.matrix(depth) if is_instant else Binary("+", self.scalar(depth), self.scalar(depth))
        return self.vector(depth)
