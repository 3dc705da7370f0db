"""One table, saved in seeded random ways, must always give the same database.

usage: import_respellings.py TSDB_CLI
"""

import csv
import gzip
import io
import os
import random
import sys
import unittest
from datetime import datetime, timedelta, timezone

from importing import imported

ROUNDS = 150 * int(os.environ.get("TSDB_TEST_PERCENT", "100")) // 100
START = datetime(2021, 6, 12, 21, tzinfo=timezone.utc)

# The names of the time's columns, and their patterns.
SPELLINGS = [
    (["time"], ["%Y-%m-%dT%H:%M:%SZ"]),
    (["Timestamp"], ["%Y/%m/%d %H:%M"]),
    (["date"], ["%d/%m/%Y %H:%M:%S"]),
    (["Date Time"], ["%m/%d/%Y %I:%M:%S %p"]),
    (["Datum", "Zeit"], ["%d.%m.%Y", "%H:%M:%S"]),
    (["date", "time"], ["%d-%b-%Y", "%H:%M"]),
    (["when"], ["%B %d, %Y %H:%M"]),
    (["year", "month", "day", "hour", "minute"], ["%Y", "%m", "%d", "%H", "%M"]),
    (["ts"], ["%Y%m%d%H%M%S"]),
    (["epoch"], [None]),
]
TITLES = ["Cellar log", "Exported 2021-06-14 08:00", "Logger 7, firmware 1.2", "Interval: 30 min"]


def make_points(rng, rooms):
    return [
        (room, START + timedelta(minutes=30 * step), [rng.randrange(-999, 9999) / 100 for _ in range(2)])
        for step in range(12)
        for room in rooms
    ]


def save(rng, points, has_rooms, is_long):
    delimiter = rng.choice(",;\t|")
    mark, case = rng.choice(".,"), rng.choice([str, str.upper, str.lower])
    time_names, patterns = rng.choice(SPELLINGS)
    header = [*map(case, time_names)] + [case("room")] * has_rooms
    table = [header + ([case("metric"), case("value")] if is_long else ["t °C", "rh"])]
    for room, time, values in points:
        start = [case(time.strftime(p)) if p else str(int(time.timestamp())) for p in patterns] + [room] * has_rooms
        cells = [str(value).replace(".", mark) for value in values]
        table += [[*start, *pair] for pair in zip(["t °C", "rh"], cells, strict=True)] if is_long else [start + cells]

    padding = [""] * rng.choice([0, len(table[0]) - 1])
    for _ in range(rng.choice([0, 0, 3])):
        table.insert(rng.randrange(len(table) + 1), [""] * rng.choice([0, len(padding) + 1]))
    table[:0] = [[title, *padding] for title in rng.sample(TITLES, rng.choice([0, 0, 1, 3]))]

    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n", "\r"])).writerows(
        table
    )
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1"]))
    return text.getvalue(), rng.choice([bytes, gzip.compress])(data)


class Respellings(unittest.TestCase):
    def test_every_way_of_saving_gives_the_same_points(self):
        for seed in range(ROUNDS):
            rng = random.Random(seed)
            rooms = rng.choice([["log"], ["Küche", "living room"]])
            points = make_points(rng, rooms)
            text, data = save(rng, points, len(rooms) > 1, rng.random() < 0.3)
            expected = sorted(
                (room, metric, time.strftime("%Y-%m-%dT%H:%M:%SZ"), value)
                for room, time, values in points
                for metric, value in zip(["t °C", "rh"], values, strict=True)
            )
            with self.subTest(seed=seed):
                outcome = imported(data)
                found = [(tag, metric, time, float(value)) for tag, metric, time, value in outcome.points]
                self.assertTrue(found == expected, f"{outcome.messages}{text[:400]!r}\n{found[:2]}")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
