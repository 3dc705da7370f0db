"""Draws random queries of a corpus, each as options of tsdb-cli and as SQL that gives the same rows in DuckDB."""

import random
import re
from dataclasses import dataclass, field, replace
from typing import Any

SECOND = 10**9
HOUR = 3600 * SECOND
DAY = 24 * HOUR
MOST_ROWS = 20_000  # roughly, in a result; more would only slow the comparison
MOST_WIDE_GROUPS = 40  # likewise
TRIMS = [-0.125, 0, 0.125]  # of a histogram's range, at each end

FIXED = {"250ms": SECOND // 4, "1s": SECOND, "45s": 45 * SECOND, "10m": 600 * SECOND, "1h": HOUR, "7h": 7 * HOUR}
# The interval in SQL, and about how many days it has.
CALENDAR = {
    "1d": ("1 day", 1),
    "3d": ("3 days", 3),
    "1w": ("1 week", 7),
    "2w": ("2 weeks", 14),
    "1mo": ("1 month", 30),
    "5mo": ("5 months", 150),
    "1y": ("1 year", 365),
}
# None of these repeats a midnight, of which DuckDB would take the second.
ZONES = ["UTC", "Europe/Berlin", "Europe/Dublin", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kathmandu"]
# Months and seconds. None starts a day where the clocks of ZONES change.
OFFSETS = {"20s": (0, 20), "-25m": (0, -1500)}
DAY_OFFSETS = {"6h": (0, 21600), "-4h30m": (0, -16200), "12d9h": (0, 1069200)}
MONTH_OFFSETS = {"9mo": (9, 0), "-1mo6h": (-1, -21600)}
# The buckets that each cycle folds, and its function in SQL.
CYCLES = {"hour": ("1h", "hour"), "weekday": ("1d", "isodow"), "month": ("1mo", "month")}

# Each aggregate in SQL, and how far tsdb's may lie from it.
ROUNDING = "1e-12 * max(abs(value))"
SINE, COSINE = (f"favg({function}(radians(value % 360)))" for function in ("sin", "cos"))
LENGTH = f"sqrt({SINE} ** 2 + {COSINE} ** 2)"
AGGREGATES = {
    "count": ("count(value)", "0"),
    "sum": ("fsum(value)", "1e-12 * sum(abs(value))"),
    "mean": ("favg(value)", "1e-12 * avg(abs(value))"),
    "min": ("min(value)", "0"),
    "max": ("max(value)", "0"),
    "stddev": ("stddev_samp(value)", f"1e-9 * stddev_samp(value) + {ROUNDING}"),
    "first": ("min(value) FILTER (time = first_time)", "0"),
    "last": ("max(value) FILTER (time = last_time)", "0"),
    "median": ("median(value)", ROUNDING),
    "increase": ("fsum(step)", f"1e-12 * sum(abs(step)) + {ROUNDING}"),
    "rate": (
        "fsum(step / seconds * CASE WHEN steady THEN 1 ELSE live / shared END)",
        f"1e-12 * sum(abs(step / seconds)) + {ROUNDING} * max(1 / seconds)",
    ),
    "delta": ("fsum(change)", f"1e-12 * sum(abs(change)) + {ROUNDING}"),
    "integral": ("fsum(area)", "1e-10 * sum(magnitude)"),
    "circular_mean": (
        f"CASE WHEN {LENGTH} > 1e-9 THEN (round(degrees(atan2({SINE}, {COSINE})), 9) + 360) % 360 END",
        f"2e-9 + 1e-12 / {LENGTH}",
    ),
} | {f"p{p}": (f"quantile_cont(value, {p}::DOUBLE / 100)", ROUNDING) for p in (0, 10, 95, 99.9, 100)}


@dataclass(frozen=True)
class Series:
    source: str
    tag: str
    metric: str
    first: int
    last: int
    values: list[float]  # some of its own, ascending


@dataclass
class Selection:
    """The same points, as options and as conditions."""

    options: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    bounds: dict[str, int] = field(default_factory=lambda: {"--from": -(2**63), "--to": 2**63})

    def add(self, option: str, texts: list[str], condition: str) -> None:
        self.options += [word for text in texts for word in (option, text)]
        self.conditions.append(condition)

    def add_names(self, kind: str, names: list[str]) -> None:
        self.add(f"--{kind}", names, f"{kind} IN ({', '.join(map(quoted, names))})")

    def sql(self, source: str = "points") -> str:
        return f"SELECT * FROM {source} WHERE {' AND '.join(self.conditions)}"

    def series_sql(self) -> str:
        """The selected series, at all times."""
        return Selection(conditions=[text for text in self.conditions if not text.startswith("time ")]).sql()


@dataclass(frozen=True)
class Query:
    """The SQL gives the command's columns, and then a tolerance for each of the last `inexact` of them."""

    command: str
    options: list[str]
    sql: str
    inexact: int = 0


@dataclass(frozen=True)
class Buckets:
    """The options, and in SQL a point's bucket, the clocks' reading at its start less any offset, and its keys."""

    every: str = ""
    options: list[str] = field(default_factory=list)
    start: str = "0"
    end: str = "0"
    reading: str = ""
    keys: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """The options that give the rows of the temporary table `result`, and the names of its columns."""

    options: list[str]
    keys: list[str]
    row_keys: list[str]
    names: list[str]

    def query(self) -> Query:
        return Query("query", self.options, "FROM result ORDER BY ALL", len(self.names))


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def some(rng: random.Random, items: list[str], most: int) -> list[str]:
    distinct = sorted(set(items))
    return rng.sample(distinct, rng.randint(1, min(most, len(distinct))))


def select_times(rng: random.Random, anchor: Series, selection: Selection) -> None:
    bounds = sorted(rng.randint(anchor.first, anchor.last) for _ in range(2))
    unit = rng.choice([1, SECOND, 3600 * SECOND])  # Round bounds fall on points.
    for option, operator, bound in ("--from", ">=", bounds[0]), ("--to", "<", bounds[1]):
        if rng.random() < 0.4:
            time = bound - bound % unit
            text = f"@{'-' * (time < 0)}{abs(time) // SECOND}.{abs(time) % SECOND:09}"
            selection.add(option, [text], f"time {operator} {time}")
            selection.bounds[option] = time


def select_values(rng: random.Random, anchor: Series, selection: Selection) -> None:
    lo, hi = sorted(rng.choices(anchor.values, k=2))
    between = [(rng.choice([">", ">="]), lo), (rng.choice(["<", "<="]), hi)]
    comparisons = rng.choice([between, between[:1], between[1:], [("=", lo)], [("!=", lo)], [*between, ("!=", lo)]])
    if rng.random() < 0.35:
        condition = " AND ".join(f"value {operator} '{value!r}'::DOUBLE" for operator, value in comparisons)
        selection.add("--value", [",".join(f"{operator}{value!r}" for operator, value in comparisons)], condition)


def select_series(rng: random.Random, family: list[Series]) -> Selection:
    selection = Selection()
    anchor = rng.choice(family)
    prefix = re.split(r"[^A-Za-z0-9]", anchor.tag)[0][: rng.randint(2, 6)]
    way = rng.choice(["names", "names", "glob", "match", "metrics"])
    if way == "names":
        selection.add_names("tag", some(rng, [series.tag for series in family], 4))
    elif way == "glob":
        selection.add("--tag", [f"{prefix}*"], f"tag GLOB '{prefix}*'")
    elif way == "match":
        selection.add("--match", [f'tag=~"{prefix}.*"'], f"regexp_full_match(tag, '{prefix}.*')")
    if way == "metrics" or rng.random() < 0.7:
        selection.add_names("metric", some(rng, [series.metric for series in family], 4))
    select_times(rng, anchor, selection)
    select_values(rng, anchor, selection)
    return selection


def buckets_of(rng: random.Random, every: str, offsets: dict[str, tuple[int, int]]) -> Buckets:
    # Lord Howe's changes shift the hours.
    zone = rng.choice([zone for zone in ZONES if every != "1h" or "Lord_Howe" not in zone])
    closed, offset = rng.choice(["left", "right"]), rng.choice([*offsets, *[None] * len(offsets)])
    months, seconds = offsets[offset] if offset else (0, 0)
    options = ["--tz", zone, "--closed", closed, *([f"--offset={offset}"] if offset else [])]
    time, shift = "time - 1" if closed == "right" else "time", f"to_seconds({seconds})"
    instant = f"to_timestamp(round_down({time}, {SECOND}) // {SECOND})"
    reading = f"(timezone('{zone}', {instant}) - {shift})"

    def start_reading(start: str) -> str:
        return f"(timezone('{zone}', to_timestamp(({start}) // {SECOND})) - {shift})"

    if every in FIXED:
        # In ZONES, no change of the clocks but Kathmandu's of 1986 shifts those of FIXED that divide a day.
        lead = f"(epoch_ns({reading}) - epoch_ns({instant}))" if DAY % FIXED[every] == 0 else f"({-seconds * SECOND})"
        start = f"round_down({time} + {lead}, {FIXED[every]}) - {lead}"
        return Buckets(every, options, start, f"{start} + {FIXED[every]}", start_reading(start))
    origin, length = "1970-01-05" if every.endswith("w") else "1970-01-01", f"INTERVAL '{CALENDAR[every][0]}'"
    midnight = f"time_bucket({length}, {reading}, TIMESTAMP '{origin}' + to_months({months}))"
    start, end = (f"epoch_ns(timezone('{zone}', {day} + {shift}))" for day in (midnight, f"{midnight} + {length}"))
    return Buckets(every, options, start, end, start_reading(start))


def choose_buckets(rng: random.Random, shortest: float) -> Buckets:
    lengths = [name for name, width in FIXED.items() if width >= shortest]
    lengths += [name for name, (_, days) in CALENDAR.items() if days * DAY >= shortest]
    # Mostly the shorter ones, which have more edges to get wrong.
    every = rng.choice(lengths[: rng.choice([2, 4, len(lengths)])] or ["1y"])
    offsets = OFFSETS if every in FIXED else DAY_OFFSETS | (MONTH_OFFSETS if every.endswith(("mo", "y")) else {})
    buckets = buckets_of(rng, every, offsets)
    return replace(buckets, options=["--every", every, *buckets.options], keys={"bucket": buckets.start})


def choose_cycle(rng: random.Random) -> Buckets:
    names = some(rng, list(CYCLES), 3)
    every = next(every for name, (every, _) in CYCLES.items() if name in names)
    offsets = OFFSETS if every == "1h" else {name: DAY_OFFSETS[name] for name in list(DAY_OFFSETS)[:2]}
    buckets = buckets_of(rng, every, offsets)
    keys = {name: f"{CYCLES[name][1]}({buckets.reading})" for name in names}
    return replace(buckets, options=["--cycle", ",".join(names), *buckets.options], keys=keys)


def aggregate_sql(selection: Selection, buckets: Buckets, keys: list[str], names: list[str]) -> str:
    """Its columns are the keys, those of the buckets, the aggregates, and their tolerances as NAME_error."""
    first, end = f"{selection.bounds['--from']}::HUGEINT", f"{selection.bounds['--to']}::HUGEINT"
    lo, hi, right = first, f"{end} - 1", int("right" in buckets.options)
    if buckets.every:
        lo, hi = f"greatest({lo}, {buckets.start} + {right})", f"least({hi}, {buckets.end} + {right} - 1)"
    cycles = {name: sql for name, sql in buckets.keys.items() if name in CYCLES}
    formulas = AGGREGATES | ({"rate": (f"fsum(step) / sum(pause) * {SECOND}", AGGREGATES["rate"][1])} if cycles else {})
    group = ", ".join([*keys, *buckets.keys]) or "bucket"
    columns = [*keys, *buckets.keys, *(f'{formulas[name][0]} AS "{name}"' for name in names)]
    columns += [f'{formulas[name][1]} AS "{name}_error"' for name in names]
    return f"""
        WITH pairs AS (
            SELECT *, time - lag(time) OVER series AS pause, lag(value) OVER series AS earlier,
                   lead(time) OVER series - time AS wait, lead(value) OVER series AS later
            FROM ({selection.series_sql()}) WINDOW series AS (PARTITION BY tag, metric ORDER BY time)),
        steps AS (
            SELECT *, {buckets.start} AS bucket, {buckets.end} AS edge,
                   {"".join(f"{sql} AS {name}, " for name, sql in cycles.items())}
                   CASE WHEN value >= 0 AND value < earlier AND (earlier - value) * 8 >= earlier THEN value
                        ELSE value - earlier END AS step,
                   CASE WHEN pause IS NULL THEN time ELSE {lo} END AS live_from,
                   CASE WHEN wait IS NULL THEN time ELSE {hi} END AS live_until
            FROM ({selection.sql("pairs")})),
        reaches AS (
            SELECT *, CASE WHEN lag(bucket) OVER series = bucket THEN value - earlier ELSE 0 END AS change,
                   CASE WHEN pause IS NULL THEN 0 WHEN lag(bucket) OVER series = bucket THEN pause
                        ELSE time - coalesce(lag(edge) OVER series, {first}) END AS back,
                   CASE WHEN wait IS NULL OR lead(bucket) OVER series = bucket THEN 0
                        WHEN time + wait < {end} THEN edge - time ELSE {end} - time END AS ahead
            FROM steps WINDOW series AS (PARTITION BY tag, metric ORDER BY time)),
        counters AS (
            SELECT *, sum(pause) OVER own / {SECOND} AS seconds, sum(pause) OVER own // count(pause) OVER own AS usual,
                   time = max(time) OVER own AND pause IS NOT NULL AS stands_for_series,
                   arg_min(live_from, time) OVER own AS begins, arg_max(live_until, time) OVER own AS ends,
                   trapezoid(value, earlier, back, pause) + trapezoid(value, later, ahead, wait) AS area,
                   trapezoid(abs(value), abs(earlier), back, pause) + trapezoid(abs(value), abs(later), ahead, wait)
                       AS magnitude
            FROM reaches WINDOW own AS (PARTITION BY tag, metric, bucket)),
        groups AS (
            SELECT *, ends - begins + 1 AS live, min(time) OVER whole AS first_time, max(time) OVER whole AS last_time,
                   min(begins) FILTER (stands_for_series) OVER whole AS group_begins,
                   max(ends) FILTER (stands_for_series) OVER whole AS group_ends
            FROM counters WINDOW whole AS (PARTITION BY {group})),
        spans AS (
            SELECT *, least(sum(live) FILTER (stands_for_series) OVER whole, group_ends - group_begins + 1) AS shared,
                   bool_and(begins - group_begins < usual AND group_ends - ends <= usual + usual // 10)
                       FILTER (stands_for_series) OVER whole AS steady
            FROM groups WINDOW whole AS (PARTITION BY {group}))
        SELECT {", ".join(columns)} FROM spans GROUP BY {group} ORDER BY {group}"""


def filled(rng: random.Random, table: Table, selection: Selection, buckets: Buckets, db: Any) -> Query:
    """Adds a fill with a limit to buckets of one width, unless that makes too many rows."""
    width, longest = FIXED[buckets.every], rng.choice([1, 2, 5, 100])
    fill = rng.choice(["zero", "previous", "linear"][: 2 if "circular_mean" in table.names else 3])
    lo, hi = (
        f"(SELECT {buckets.start} FROM (SELECT {selection.bounds[option] - back}::BIGINT AS time))"
        if option in selection.options
        else f"{own}(bucket)"
        for option, back, own in (("--from", 0, "min"), ("--to", 1, "max"))
    )
    keys = "".join(f"{key}, " for key in table.keys)
    extents = f"SELECT {keys}{lo} AS lo, {hi} AS hi FROM result GROUP BY {keys}'all'::VARCHAR"
    count = db.execute(f"SELECT sum((hi - lo) // {width}) FROM ({extents})").fetchone()[0]
    if (count or 0) > MOST_ROWS:
        return table.query()

    def join(side: str, operator: str) -> str:
        same = "".join(f"grid.{key} = {side}.{key} AND " for key in table.keys)
        return f"ASOF LEFT JOIN result AS {side} ON {same}grid.bucket {operator} {side}.bucket"

    def column(name: str) -> str:
        line = f'a."{name}" + (b."{name}" - a."{name}") * ((grid.bucket - a.bucket) / (b.bucket - a.bucket))'
        closing = {"zero": "0", "previous": f'a."{name}"', "linear": line}[fill]
        gap = f"coalesce(b.bucket, hi + {width}) - coalesce(a.bucket + {width}, lo)"
        empty = "ELSE 0" if name == "count" else f"WHEN {gap} <= {longest * width} THEN {closing}"
        return f'CASE WHEN a.bucket = grid.bucket THEN a."{name}" {empty} END'

    def error(name: str) -> str:
        rounding = f'1e-15 * greatest(abs(a."{name}"), abs(b."{name}")) * (a.bucket < grid.bucket)::INT'
        return f'greatest(a."{name}_error", b."{name}_error") + {rounding}'

    columns = [
        *(f"grid.{key}" for key in table.keys),
        "grid.bucket",
        *map(column, table.names),
        *map(error, table.names),
    ]
    sql = f"""
        SELECT {", ".join(columns)}
        FROM (SELECT *, unnest(generate_series(lo, hi, {width})) AS bucket FROM ({extents})) AS grid
        {join("a", ">=")} {join("b", "<=")} ORDER BY ALL"""
    return Query(
        "query", [*table.options, "--fill", fill, "--fill-limit", f"{longest * width}ns"], sql, len(table.names)
    )


def widened(table: Table, limit: int, db: Any) -> Query:
    """Turns the groups into columns, unless they are too many."""
    groups = db.execute(f"SELECT DISTINCT {', '.join([*table.keys, 'true'])} FROM result ORDER BY ALL").fetchall()
    if len(groups) > MOST_WIDE_GROUPS:
        return table.query()
    wheres = [
        " AND ".join(["true", *(f"{key} = {quoted(text)}" for key, text in zip(table.keys, group, strict=False))])
        for group in groups
    ]
    columns = [
        f'coalesce(any_value("{name}{suffix}") FILTER ({where}), {0 if name == "count" else "NULL"})'
        for suffix in ("", "_error")
        for where in wheres
        for name in table.names
    ]
    rows = ", ".join(table.row_keys)
    sql = f"SELECT {', '.join([rows, *columns])} FROM result GROUP BY {rows} ORDER BY {rows} LIMIT {limit}"
    return Query("query", [*table.options, "--wide", "--limit", str(limit)], sql, len(columns) // 2)


def aggregate_query(rng: random.Random, family: list[Series], db: Any) -> Query:
    selection = select_series(rng, family)
    names = some(rng, list(AGGREGATES), 7)
    by = rng.choice(["tag,metric", "metric,tag", "tag", "metric", "none"])
    keys = [] if by == "none" else by.split(",")
    buckets, way = Buckets(), rng.choice(["whole", "cycle", "every", "every", "every"])
    if way == "cycle":
        buckets, names = choose_cycle(rng), [name for name in names if name != "rate" or len(keys) == 2] or ["count"]
    elif way == "every":
        spans = f"SELECT max(time) - min(time) AS span FROM ({selection.sql()}) GROUP BY tag, metric"
        buckets = choose_buckets(
            rng, db.execute(f"SELECT coalesce(sum(span), 0) FROM ({spans})").fetchone()[0] / MOST_ROWS
        )
    db.execute(f"CREATE TEMP TABLE result AS {aggregate_sql(selection, buckets, keys, names)}")
    options = [*selection.options, "--agg", ",".join(names), "--by", by, *buckets.options]
    table = Table(options, keys, list(buckets.keys), names)
    if way != "whole" and rng.random() < 0.25:
        return widened(table, MOST_ROWS // 10, db)
    if way == "every" and buckets.every in FIXED and rng.random() < 0.5:
        return filled(rng, table, selection, buckets, db)
    return table.query()


def points_query(rng: random.Random, family: list[Series], db: Any) -> Query:
    selection = select_series(rng, family)
    limit = rng.choice([1, 10, 1500, MOST_ROWS])
    options, sql = [*selection.options, "--limit", str(limit)], selection.sql()
    way = rng.choice(["all", "latest", "wide"])
    if way == "wide":
        db.execute(f"CREATE TEMP VIEW result AS SELECT *, 0 AS value_error FROM ({sql})")
        query = widened(Table(selection.options, ["tag", "metric"], ["time"], ["value"]), min(limit, 1500), db)
        if "--wide" in query.options:
            return query
    if way == "latest":
        options.append("--latest")
        sql = f"SELECT tag, metric, max(time) AS latest, arg_max(value, time) FROM ({sql}) GROUP BY tag, metric"
    return Query("query", options, f"{sql} ORDER BY 1, 2, 3 LIMIT {limit}")


def gaps_query(rng: random.Random, family: list[Series], db: Any) -> Query:
    selection = select_series(rng, family)
    earlier = "lag(time) OVER (PARTITION BY tag, metric ORDER BY time)"
    pairs = f"SELECT tag, metric, {earlier} AS earlier, time, time - earlier AS pause FROM ({selection.sql()})"
    usual = db.execute(f"SELECT coalesce(quantile_disc(pause, {rng.choice([0.5, 0.99])}), 1) FROM ({pairs})").fetchone()
    longest = max(usual[0] - rng.choice([0, 1]), 1)
    sql = f"""SELECT tag, metric, earlier, time, pause / {SECOND}, 1e-15 * pause / {SECOND} FROM ({pairs})
              WHERE pause > {longest} ORDER BY 1, 2, 3 LIMIT {MOST_ROWS}"""
    return Query("gaps", [*selection.options, "--longer-than", f"{longest}ns", "--limit", str(MOST_ROWS)], sql, 1)


def histogram_query(rng: random.Random, family: list[Series], db: Any) -> Query:
    """Of one metric, or a joint one."""
    anchor = rng.choice(family)
    metrics = some(rng, [series.metric for series in family if series.tag == anchor.tag], rng.choice([2, 3, 8]))
    selection = Selection()
    selection.add_names("metric", metrics)
    if rng.random() < 0.5:
        selection.add_names("tag", [anchor.tag])
    select_times(rng, anchor, selection)
    select_values(rng, anchor, selection)

    extremes = f"SELECT metric, min(value), max(value) FROM ({selection.sql()}) GROUP BY metric"
    found = {metric: (lo, hi) for metric, lo, hi in db.execute(extremes).fetchall()}
    ranges = [found.get(metric, (0.0, 0.0)) for metric in metrics]
    bins = [rng.choice([2, 7, 20, 200]) for _ in metrics]
    options = [*selection.options, "--bins", ",".join(map(str, bins))]
    if rng.random() < 0.5 or any(lo == hi for lo, hi in ranges):
        ranges = [(lo, hi if lo < hi else lo + 1 + abs(lo)) for lo, hi in ranges]
        ranges = [(lo + (hi - lo) * rng.choice(TRIMS), hi - (hi - lo) * rng.choice(TRIMS)) for lo, hi in ranges]
        options += [word for lo, hi in ranges for word in ("--range", f"{lo!r}:{hi!r}")]

    tables = []
    for axis, (metric, count, (lo, hi)) in enumerate(zip(metrics, bins, ranges, strict=True)):
        edges = [f"'{edge!r}'::DOUBLE" for edge in [*(lo + (hi - lo) * i / count for i in range(count)), hi]]
        rows = ", ".join(f"({edges[i]}, {edges[i + 1]})" for i in range(count))
        inside = f"{selection.sql()} AND metric = {quoted(metric)} AND value <= {edges[-1]}"
        tables.append(f"bins{axis}(lo{axis}, hi{axis}) AS (VALUES {rows})")
        tables.append(f"axis{axis} AS (SELECT * FROM ({inside}) ASOF JOIN bins{axis} ON value >= lo{axis})")
    columns = ", ".join(f"lo{axis}, hi{axis}" for axis in range(len(metrics)))
    joins = "".join(f" JOIN axis{axis} USING (tag, time)" for axis in range(1, len(metrics)))
    source = f"axis0{joins}" if joins else "bins0 LEFT JOIN axis0 USING (lo0, hi0)"
    sql = f"WITH {', '.join(tables)} SELECT {columns}, count(time) FROM {source} GROUP BY {columns} ORDER BY {columns}"
    return Query("hist", options, sql)


def draw_query(rng: random.Random, corpus: list[Series], db: Any) -> Query:
    """The query's SQL may read temporary tables, so it must run on the same cursor."""
    source = rng.choice(sorted({series.source for series in corpus}))
    make = rng.choices([aggregate_query, histogram_query, points_query, gaps_query], [14, 3, 2, 1])[0]
    return make(rng, [series for series in corpus if series.source == source], db)


def load_corpus(files: list[str], db: Any) -> list[Series]:
    """Creates the tables and macros that the queries use."""
    db.execute("CREATE MACRO round_down(x, width) AS x - (x % width + width) % width")
    # The area over `reach` nanoseconds from a point, under the line to another that is `distance` away.
    db.execute(
        f"""CREATE MACRO trapezoid(own, other, reach, distance) AS CASE WHEN reach = 0 THEN 0
            ELSE (own * (2 - reach / distance) + other * (reach / distance)) / 2 * reach / {SECOND} END"""
    )
    db.execute(
        """CREATE TABLE sources AS SELECT * FROM read_csv(?, header = true, filename = true,
           columns = {tag: 'VARCHAR', metric: 'VARCHAR', time: 'BIGINT', value: 'DOUBLE'})""",
        [files],
    )
    db.execute("CREATE VIEW points AS SELECT tag, metric, time, value FROM sources")
    listing = """SELECT filename, tag, metric, min(time), max(time), quantile_disc(value, [0.02, 0.3, 0.6, 0.98])
                 FROM sources GROUP BY ALL ORDER BY ALL"""
    return [Series(*row) for row in db.execute(listing).fetchall()]
