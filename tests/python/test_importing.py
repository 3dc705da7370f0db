"""Python imports files as tsdb-cli does, and gets the report as data."""

import datetime
import gzip
import os
import pickle
import re
import signal
import threading
import unittest

from scratch import NOON, SECOND, ScratchCase, rows

import tsdb

LOG = "time,level,remark\n2024-03-01 13:00,1.5,dry\n2024-03-01 13:01,-99,wet\n2024-03-01 13:02,2.5,dry\nlater,3,wet\n"


class Importing(ScratchCase):
    def file(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def test_keywords_are_options_and_the_report_is_data(self):
        path, rejects = self.file("well.csv", LOG), self.folder / "bad.csv"
        report = self.db.import_files(
            path, tz="Europe/Berlin", na=[-99, "gone"], rejects=rejects, keep_nan=False, tag=None
        )
        (file,) = report.files
        self.assertEqual(
            (report.ok, report.points, file.path, file.status, file.message), (True, 2, str(path), "ok", "")
        )
        self.assertEqual((file.points, file.missing, file.text, file.rejected, file.replaced), (2, 1, 3, 1, 0))
        self.assertIn("wide CSV", file.description[0])
        self.assertIn("line 5", file.warnings[0])
        self.assertIn("later,3,wet", rejects.read_text())
        self.assertEqual(
            rows(self.db.query()), [("well", "level", NOON, 1.5), ("well", "level", NOON + 120 * SECOND, 2.5)]
        )
        printed = self.cli("import", path, "--tz", "Europe/Berlin", "--na", "-99", "--na", "gone", "--skip-bad").stderr
        self.assertEqual(f"{report}\n", printed)

    def test_lists_times_and_archives(self):
        path = self.folder / "two.csv.gz"
        path.write_bytes(gzip.compress(b"time,a,b,v\n1709294400,x,y,1\n"))
        self.db.import_files(str(path), tag_column=["a", "b"])
        scrape = self.file("scrape.prom", "# TYPE up gauge\nup 1\n")
        self.db.import_files(scrape, at=datetime.datetime(2024, 3, 1, 12, tzinfo=datetime.UTC))
        self.assertEqual(rows(self.db.query()), [('{a="x",b="y"}', "v", NOON, 1), ("{}", "up", NOON, 1)])

    def test_a_profile_keeps_the_options_for_values_and_times(self):
        path = self.file("lab.csv", "time,what,v\n0,lead,<0.5\n60,lead,7\n120,lead,-9999\n")
        profile, origin = self.folder / "lab.profile", datetime.datetime(2024, 3, 1, 12, tzinfo=datetime.UTC)
        options = {"metric_column": "what", "censored": "half", "na": ["v=7"], "keep_sentinels": True}
        self.db.import_files(path, dry_run=True, save_profile=profile, time_origin=origin, time_unit="s", **options)
        self.db.import_files(path, profile=profile)
        self.assertEqual(
            rows(self.db.query()), [("lab", "lead", NOON, 0.25), ("lab", "lead", NOON + 120 * SECOND, -9999)]
        )

    def test_a_refused_file_raises_with_the_whole_report(self):
        self.file("north/data.csv", "time,v\n1709294400,1\n")
        south = self.file("south/data.csv", "time,v\n1709294400,2\n")
        self.file("south/torn\x1b.csv", "time,v\n1709294400,2\nlater,1\n1709294401,2\n")
        with self.assertRaisesRegex(tsdb.RefusedError, r"(?s)would replace.*torn\\x1b") as caught:
            self.db.import_files(self.folder)
        report = pickle.loads(pickle.dumps(caught.exception)).report
        self.assertEqual(
            [(file.status, file.points) for file in report.files], [("ok", 1), ("clash", 0), ("refused", 0)]
        )
        self.assertIn("1 would become 2 (line 2)", report.files[1].message)
        self.assertEqual(rows(self.db.query()), [("data", "v", NOON, 1)])
        self.assertFalse(self.db.import_files(south, check=False).ok)
        self.assertEqual(self.db.import_files(south, overwrite=True).files[0].replaced, 1)
        self.assertEqual(rows(self.db.query()), [("data", "v", NOON, 2)])

    def test_a_dry_run_lists_series_and_only_reads(self):
        path = self.file("well.csv", "time,v\n1709294400,1\n1709294401,2\n")
        (file,) = self.db.import_files(path, dry_run=True).files
        self.assertEqual(file.series, (tsdb.ImportedSeries("well", "v", 2, NOON, NOON + SECOND),))
        self.assertIn("'v'", file.columns[1])
        self.assertEqual(self.db.query().num_rows, 0)
        self.db.append("well", "v", NOON, 7)
        self.db.commit()
        with tsdb.open(self.path, read_only=True) as reader:
            self.assertEqual(reader.import_files(path, dry_run=True, check=False).files[0].status, "clash")
            self.assertRaises(tsdb.ReadOnlyError, reader.import_files, path)

    def test_wrong_calls_are_refused_before_anything_is_read(self):
        path = self.file("well.csv", "time,v\n1709294400,1\n")
        for error, message, paths, options in [
            (TypeError, "unknown option 'taag'", [path], {"taag": "a"}),
            (TypeError, "True or False", [path], {"overwrite": "no"}),
            (TypeError, "tag cannot be list", [path], {"tag": ["a", "b"]}),
            (TypeError, "PathLike", [[path]], {}),
            (ValueError, "null", [path], {"tag": "a\0b"}),
            (tsdb.InvalidError, "choose dmy", [path], {"date_order": "ydm"}),
            (tsdb.InvalidError, "at least one", [], {}),
            (tsdb.InvalidError, "a file of the database", [self.path / "data.mdb"], {}),
            (tsdb.Error, "cannot read", [path, self.folder / "absent.csv"], {}),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                self.db.import_files(*paths, **options)
        self.assertEqual(self.db.query().num_rows, 0)

    def test_each_option_of_the_command_is_a_keyword(self):
        names = set(re.findall(r"(?m)^  --([\w-]+)", self.cli("import", "--help").stdout))
        names -= {"format", "epoch", "device", "timing", "help", "version"}
        self.assertIn("tag-column", names)
        self.db.import_files(self.file("empty.csv", ""), **{name.replace("-", "_"): None for name in names})

    def test_other_threads_run_and_ctrl_c_keeps_the_finished_files(self):
        first, pipe, ended = self.file("first.csv", "time,v\n1709294400,1\n"), self.folder / "pipe", threading.Event()

        def feed():
            """The import opens the pipe only after it has stored the first file."""
            with pipe.open("w") as writer:
                print("time,v\n1709294400,2", file=writer, flush=True)
                os.kill(os.getpid(), signal.SIGINT)
                ended.wait()

        os.mkfifo(pipe)
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        self.addCleanup(ended.set)
        threading.Thread(target=feed, daemon=True).start()
        self.assertRaises(KeyboardInterrupt, self.db.import_files, first, pipe)
        self.assertEqual(rows(self.db.query()), [("first", "v", NOON, 1)])


if __name__ == "__main__":
    unittest.main()
