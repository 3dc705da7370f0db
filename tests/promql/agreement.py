"""Compares the library's PromQL with the oracle, on random data and random queries.

    agreement.py LIBRARY cpu|gpu

Each query goes to one database, to the same with the least memory, and to three shards. TSDB_TEST_PERCENT scales the
number of databases, and TSDB_TEST_SEED is the seed of the first.
"""

import math
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import oracle
from generators import MILLISECOND, SPAN, Queries, random_history
from library import OPEN_NO_UPKEEP, UNANSWERABLE, Library, LibraryError
from oracle import SECOND

DATABASES, QUERIES = 4, 200
LEAST_MEMORY = 65536
SCALAR, VECTOR, MATRIX = 0, 2, 3
# The data crosses the end of a leap year's February, the epoch, or neither.
ORIGINS = (1_709_249_400 * SECOND, -1_800 * SECOND, 1_700_000_010 * SECOND)
# More than the error of any one operation, and far less than the tolerance of the comparison.
ROUNDING = 1e-14
EXIT_SKIPPED = 77


def load(library, random, origin, has_units, whole, shards):
    """Plays a history on the databases, and gives the series that it leaves."""
    points, names, homes = {}, {}, {}
    for change in random_history(random, origin, has_units):
        if isinstance(change, tuple):
            labels, start, end = change
            for db in whole, *shards:
                library.delete(db, library.names(labels), start, end)
            points[labels] = {time: value for time, value in points[labels].items() if not start <= time < end}
            continue
        for labels, time, value in change:
            if labels not in points:
                points[labels], names[labels], homes[labels] = {}, library.names(labels), random.choice(shards)
            points[labels][time] = value
        for db in whole, *shards:
            library.commit(db, [(names[labels], *point) for labels, *point in change if db in (whole, homes[labels])])
    return {labels: (times := sorted(found), [found[time] for time in times]) for labels, found in points.items()}


def random_request(random, origin):
    start = (
        origin
        + random.randrange(-8, SPAN // (15 * SECOND)) * 15 * SECOND
        + random.choice((0, 0, 1, 7_300)) * MILLISECOND
    )
    step = random.choice((0, 0, 0, 500, 15_000, 15_000, 60_000, 60_000, 77_777, 400_000)) * MILLISECOND
    end = (
        start
        + step * random.choice((0, 1, 3, 5, 8, 12, 20, 70))
        + step // 2 * random.randrange(2) // MILLISECOND * MILLISECOND
    )
    lookback, subquery_step = (random.choice((0, 0, 0, 30, 1_000)) * SECOND for _ in range(2))
    return {"start": start, "end": end, "step": step, "lookback": lookback, "subquery_step": subquery_step}


def difference(found, wanted):
    """Describes the first one between two answers, of which None stands for an error."""
    if found is None or wanted is None:
        return "" if found is wanted else f"an error was {'expected' if wanted is None else 'not expected'}"
    for labels in sorted(found.keys() | wanted.keys()):
        ours, theirs = found.get(labels, []), wanted.get(labels, [])
        if [time for time, _ in ours] != [time for time, _ in theirs]:
            return f"{labels} has {ours}, not {theirs}"
        for (time, a), (_, b) in zip(ours, theirs, strict=True):
            if not (math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or (math.isnan(a) and math.isnan(b))):
                return f"{labels} has {a} at {time}, not {b}"
    return ""


def is_in_order(found, expression, is_instant):
    name = getattr(expression, "name", "")
    if is_instant and name in ("sort", "sort_desc"):
        keys = [(1, 0) if math.isnan(v) else (0, v if name == "sort" else -v) for ((_, v),) in found.values()]
        return keys == sorted(keys)
    return list(found) == sorted(found) or (
        is_instant and any(w in expression.text for w in ("sort", "topk", "bottomk"))
    )


class Question:
    def __init__(self, series, request, expression):
        self.settings = series, request["lookback"] or 300 * SECOND, request["subquery_step"] or 60 * SECOND
        self.times = range(request["start"], request["end"] + 1, request["step"] or 1)
        self.expression = expression

    def answer(self, *blur, evaluate=oracle.evaluate):
        try:
            return evaluate(oracle.Context(*self.settings, *blur), self.expression, self.times) or {}
        except oracle.UnanswerableError:
            return None

    def may_fail(self):
        return self.answer(evaluate=oracle.evaluate_between_windows) is None

    def is_unstable(self, wanted):
        """Tells whether the oracle's own answer changes if it rounds differently, or breaks ties differently."""
        random = Random(0)

        def shaken(value, scale):
            if scale > 1e150:  # Whether a square or a sum overflows depends on the method.
                return random.random()
            if value == 0 and random.random() < 0.5:
                return -value
            return value + random.uniform(-ROUNDING, ROUNDING) * (abs(value) + scale) if math.isfinite(value) else value

        def shortened(value, scale):
            return 0.0 if abs(value) < ROUNDING * scale else float(f"{value:.13g}")

        return any(difference(self.answer(blur), wanted) for blur in [shortened] + [shaken] * 12)


def compare(library, askers, series, request, expression):
    """Gives a word for the outcome, and raises an AssertionError if the library is wrong."""
    question, is_instant = Question(series, request, expression), request["step"] == 0
    wanted = question.answer()
    wanted_type = (
        MATRIX if not is_instant or getattr(expression, "span", 0) else SCALAR if expression.is_scalar else VECTOR
    )
    for asker, dbs in askers.items():
        found, message = None, ""
        try:
            found_type, found = library.promql(dbs, text=expression.text.encode(), **request)
            assert found_type == wanted_type, f"{asker}: the type is {found_type}"
            assert is_in_order(found, expression, is_instant), f"{asker}: the order is {found}"
        except LibraryError as error:
            status, message = error.args
            assert status == UNANSWERABLE, f"{asker}: status {status}: {message}"
        if fault := difference(found, wanted):
            assert (found is None and question.may_fail()) or question.is_unstable(
                wanted
            ), f"{asker}: {fault} {message}"
            return "undecided"
    return "errors" if wanted is None else "answers" if wanted else "empty"


def run(library, device, seed, folder):
    random, origin, outcomes = Random(seed), ORIGINS[seed % len(ORIGINS)], Counter()
    flags, has_units = OPEN_NO_UPKEEP * (seed % 2), seed % 4 in (1, 2)
    whole, *shards = (library.open(folder / str(i), device, flags=flags) for i in range(4))
    series = load(library, random, origin, has_units, whole, shards)
    tight = library.open(folder / "0", device, memory_bytes=LEAST_MEMORY)
    askers = {"one database": [whole], "the least memory": [tight], "three shards": shards}
    for _ in range(QUERIES):
        request = random_request(random, origin)
        expression = Queries(random, origin, request["start"], request["end"], has_units).query(request["step"] == 0)
        try:
            outcomes[compare(library, askers, series, request, expression)] += 1
        except NotImplementedError:
            outcomes["undecided"] += 1
        except AssertionError as error:
            print(f"seed {seed}: {expression.text}\n  {request}\n  {str(error)[:1000]}")
            outcomes["wrong"] += 1
    for db in whole, tight, *shards:
        library.call("close", db)
    return outcomes


def main(path, device):
    library, outcomes = Library(path), Counter()
    try:
        if device == "gpu":
            library.require_gpu()
    except LibraryError as error:
        print(error.args[1])
        return 1 if os.environ.get("TSDB_REQUIRE_GPU") == "1" else EXIT_SKIPPED
    for index in range(math.ceil(DATABASES * int(os.environ.get("TSDB_TEST_PERCENT", "100")) / 100)):
        with tempfile.TemporaryDirectory() as folder:
            outcomes += run(library, device, int(os.environ.get("TSDB_TEST_SEED", "0")) + index, Path(folder))
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    # The comparison means little unless most queries have an answer, and few are left undecided.
    asked = sum(outcomes.values())
    return int(outcomes["wrong"] > 0 or outcomes["answers"] < 0.45 * asked or outcomes["undecided"] > 0.05 * asked)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
