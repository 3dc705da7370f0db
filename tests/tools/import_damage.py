"""Clean tables are damaged in one place, in seeded random ways. Each must then give the clean points or be refused, and
with --skip-bad may lose only the damaged row.

usage: import_damage.py TSDB_CLI
"""

import os
import random
import re
import sys
import tempfile
import unittest
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

from importing import points_of, run

ROUNDS = 600 * int(os.environ.get("TSDB_TEST_PERCENT", "100")) // 100
START = datetime(2024, 5, 21, 9)
TIMES = [
    (["time"], ["%Y-%m-%d %H:%M:%S"]),
    (["Date", "Time"], ["%d/%m/%Y", "%H:%M"]),
    (["when"], ["%d.%m.%Y %H:%M"]),
    (["timestamp"], ["%s"]),
]
MESSAGES = [
    "Restarted, time synced",
    "battery low",
    "ERROR 17",
    "SD card: 512 MB free",
    "Time set",
    "Sensor,timeout,retry",
]


def clean_table(rng):
    """Returns the rows, with the header first, and the delimiter."""
    delimiter = rng.choice(",;\t")
    time_names, patterns = rng.choice(TIMES)
    rooms = rng.choice([[None], [None], ["hall", "attic"]])
    metrics = rng.sample(["temp", "rh", "wind", "rain", "co2"], rng.randint(1, 4))
    places = [rng.randint(0, 2) for _ in metrics]
    has_notes, room_is_first, time_is_last = rng.random() < 0.3, rng.random() < 0.5, rng.random() < 0.15

    def arranged(time, room, values, note):
        start = [*room, *time] if room_is_first else [*time, *room]
        return [*room, *values, *note, *time] if time_is_last else start + values + note

    rows = [arranged(time_names, ["room"] * bool(rooms[0]), metrics, ["note"] * has_notes)]
    for step in range(rng.choice([4, 9, 30])):
        for room in rooms:
            time = [(START + timedelta(minutes=10 * step)).strftime(pattern) for pattern in patterns]
            values = [f"{rng.uniform(10, 80):.{count}f}" for count in places]
            note = ["wiped" if len(rows) % 4 == 2 else ""] * has_notes
            rows.append(arranged(time, [room] * bool(room), values, note))
    return rows, delimiter


def damaged(rng, rows, delimiter):
    """Returns the lines, and a word for the damage."""
    lines = [delimiter.join(row) for row in rows]
    at = rng.choice([0, 0, 1, len(rows) - 1, rng.randrange(len(rows))])
    cells, cell = list(rows[at]), rng.randrange(len(rows[at]))
    kind = rng.choice(["separator", "no separator", "no cell", "quote", "message", "other delimiter"])
    if kind == "message":
        lines.insert(at + 1, rng.choice(MESSAGES))
        return lines, kind
    if kind == "separator":
        cells.insert(cell, "")
    elif kind == "no separator":
        cells[max(cell - 1, 0) : max(cell - 1, 0) + 2] = ["".join(cells[max(cell - 1, 0) : max(cell - 1, 0) + 2])]
    elif kind == "no cell":
        del cells[cell]
    elif kind == "quote":
        cells[cell] = '"' + cells[cell]
    lines[at] = (" " if kind == "other delimiter" else delimiter).join(cells)
    return lines, f"{kind} in line {at + 1}"


def imported_by_name(folder, *options):
    db = folder.with_name(f"{folder.name}-{len(options)}-db")
    run("import", db, folder, "--tag-from-filename", r"(t\d+)\.csv", *options)
    points = defaultdict(set)
    for point in points_of(db):
        points[re.search(r"t\d+", point[0])[0]].add(point)
    return points


class Damage(unittest.TestCase):
    def test_no_damage_is_stored_as_a_reading(self):
        with tempfile.TemporaryDirectory() as root:
            cases = {}
            for name in "clean", "damaged":
                Path(root, name).mkdir()
            for seed in range(ROUNDS):
                rng = random.Random(seed)
                rows, delimiter = clean_table(rng)
                lines, kind = damaged(rng, rows, delimiter)
                title = rng.choice(["", "", "Logger 7\n\n"])
                cases[f"t{seed}"] = kind, title + "\n".join(lines) + "\n"
                Path(root, "clean", f"t{seed}.csv").write_text("".join(delimiter.join(row) + "\n" for row in rows))
                Path(root, "damaged", f"t{seed}.csv").write_text(cases[f"t{seed}"][1])
            clean = imported_by_name(Path(root, "clean"))
            strict = imported_by_name(Path(root, "damaged"))
            lenient = imported_by_name(Path(root, "damaged"), "--skip-bad")

        self.assertEqual(len(clean), ROUNDS)
        self.assertGreater(len(lenient), ROUNDS // 2)
        for name, (kind, text) in cases.items():
            with self.subTest(name):
                lost_rows = {(tag, time) for tag, _, time, _ in clean[name] - lenient[name]}
                is_right = strict[name] in (set(), clean[name]) and lenient[name] <= clean[name]
                self.assertTrue(is_right and (len(lost_rows) <= 1 or not lenient[name]), f"{kind}: {text!r}")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
