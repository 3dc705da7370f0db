"""Lists labels and metrics, measures the file, and lets removed names go."""

import unittest

from scratch import ScratchCase, rows

import tsdb


class Listing(ScratchCase):
    def test_labels_values_metrics_and_stats(self):
        db = self.db
        db.append(['{dc="a",host="web"}', '{host="db"}', "plain"], ["cpu", "mem", "cpu"], [1, 2, 3], [1.0, 2.0, 3.0])
        db.commit()
        self.assertEqual(db.labels(), ["dc", "host", "tag"])
        self.assertEqual(db.labels("host"), ["db", "web"])
        self.assertEqual(db.labels("host", metric="cpu", to=2), ["web"])
        self.assertEqual(db.labels("rack"), [])
        self.assertEqual(db.metrics(match='host!="db"'), ["cpu"])
        self.assertRaises(tsdb.InvalidError, db.labels, "")
        stats = db.stats()
        self.assertEqual((stats.points, stats.tags, stats.metrics), (3, 3, 2))
        self.assertEqual(stats.chunk_bytes + sum(stats[-4:]), stats.file_bytes)

    def test_names_that_were_removed_come_back(self):
        db = self.db
        for first in range(0, 4000, 1000):
            tags = [f"{pod:05}" for pod in range(first, first + 2000)]
            db.append(tags, "m", 1, [float(tag) for tag in tags])
            db.commit()
            self.assertEqual([(row[0], row[3]) for row in rows(db.query())], [(tag, float(tag)) for tag in tags])
            self.cli("delete", "--all")
            self.assertEqual(db.stats().tags, 0)


if __name__ == "__main__":
    unittest.main()
