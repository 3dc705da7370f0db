"""A saved profile reads its own file as the guesses did, and reads other files of that logger without guessing.

usage: import_profiles.py TSDB_CLI
"""

import sys
import tempfile
import unittest
from pathlib import Path

from import_layouts import READINGS, spelled
from importing import imported


class Profiles(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name, "logger.profile")

    def save(self, text, *options):
        outcome = imported(text, "--dry-run", "--save-profile", self.path, *options)
        self.assertEqual((outcome.code, outcome.points), (0, []), outcome.messages)
        return self.path.read_text()

    def read(self, text, *options):
        outcome = imported(text, "--profile", self.path, *options)
        self.assertEqual(outcome.code, 0, outcome.messages)
        return outcome.points

    def test_each_layout_reads_the_same_by_its_profile(self):
        for name, (text, _) in READINGS.items():
            if name not in {"annotated_tables", "commented_headers_differ"}:
                with self.subTest(name):
                    expected = imported(spelled(text), "--save-profile", self.path).points
                    self.assertEqual(self.read(spelled(text)), expected, self.path.read_text())

    def test_a_file_that_is_ambiguous_alone_follows_the_profile(self):
        self.save("Logger\nDatum\tx\tt\n25/03/2024\ta\t1,5\n25/03/2024\tb\t2,5\n", "--tz", "Europe/Berlin")
        points = self.read("Logger\nwith a longer\tpreamble\nDatum\tx\tt\n04/03/2024\tb\t1,234\n")
        self.assertEqual(points, [("b", "t", "2024-03-03T23:00:00Z", "1.234")])

    def test_parts_of_the_time_keep_their_meaning(self):
        self.save("year,doy,time,t\n2024,75,930,1\n2024,75,1000,2\n")
        self.assertEqual(self.read("year,doy,time,t\n2024,75,15,1\n")[0][2], "2024-03-15T00:15:00Z")

    def test_the_zone_in_a_header_stays_each_file_s_own(self):
        self.save('"Time, GMT-08:00",t\n2024-01-15 10:00,1\n')
        self.assertEqual(self.read('"Time, GMT-07:00",t\n2024-07-15 10:00,1\n')[0][2], "2024-07-15T17:00:00Z")

    def test_another_logger_s_file_is_refused(self):
        self.save("time,t\n2024-01-15 10:00,1\n")
        self.assertIn("'time', which is no column", imported("ts,t\n1700000000,1\n", "--profile", self.path).messages)

    def test_edits_apply_however_they_are_saved_and_options_beat_them(self):
        text = "time,t,h\n2024-01-15 10:00,1,2\n"
        edited = self.save(text).replace("# columns = time,t,h", "columns=time,air,-").replace("# tag = ", "tag = ")
        for encoding in "utf-8-sig", "utf-16":
            self.path.write_bytes(edited.replace("\n", "\r\n").encode(encoding))
            self.assertEqual(self.read(text), [("cellar", "air", "2024-01-15T10:00:00Z", "1")])
        self.assertEqual(self.read(text, "--tag", "attic")[0][0], "attic")

    def test_a_wrong_line_is_named(self):
        for line, words in (
            ("colour = red", "'colour'"),
            ("decimal = x", "--decimal"),
            ("rejects = bad.csv", "'rejects'"),
        ):
            self.path.write_text(f"# mine\n{line}\n")
            outcome = imported("time,t\n1700000000,1\n", "--profile", self.path)
            self.assertEqual(outcome.code, 2)
            self.assertRegex(outcome.messages, f"line 2: {words}")

    def test_no_other_file_is_replaced(self):
        self.path.write_text("time,t\n1700000000,1\n")
        outcome = imported("time,t\n1700000000,1\n", "--dry-run", "--save-profile", self.path)
        self.assertEqual((outcome.code, self.path.read_text()), (1, "time,t\n1700000000,1\n"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
