"""Renames series."""

import unittest

from scratch import ScratchCase, rows

import tsdb


class Renaming(ScratchCase):
    def setUp(self):
        super().setUp()
        self.db.append(['{dc="a",host="h"}', "plain", "plain"], "m", [1, 1, 2], [1, 2, 3])
        self.db.commit()

    def test_a_dry_run_gives_the_same_table_and_changes_nothing(self):
        options = {"metric": "m", "to": 2, "to_metric": "n", "set_label": {"dc": None, "db": "x"}}
        listed = [
            ('{dc="a",host="h"}', "m", '{db="x",host="h"}', "n", 1),
            ("plain", "m", '{db="x",tag="plain"}', "n", 1),
        ]
        self.assertCountEqual(rows(self.db.rename(**options, dry_run=True)), listed)
        self.assertEqual(self.db.query(metric="n").num_rows, 0)
        self.assertCountEqual(rows(self.db.rename(**options)), listed)
        self.assertEqual(
            rows(self.db.query()),
            [("plain", "m", 2, 3), ('{db="x",host="h"}', "n", 1, 1), ('{db="x",tag="plain"}', "n", 1, 2)],
        )
        self.assertEqual(self.db.rename(**options).num_rows, 0)

    def test_a_clash_needs_overwrite(self):
        with self.assertRaisesRegex(tsdb.ClashError, "'m' of 'plain' .*: 2 would become 1"):
            self.db.rename(tag="*", to_tag="plain")
        self.db.rename(tag="*", to_tag="plain", overwrite=True)
        self.assertEqual(rows(self.db.query()), [("plain", "m", 1, 1), ("plain", "m", 2, 3)])

    def test_wrong_calls_are_refused(self):
        for words, options in ("needs a selection", {"to_tag": "t", "tz": "UTC"}), ("needs a new tag", {"tag": "*"}):
            with self.assertRaisesRegex(tsdb.InvalidError, words):
                self.db.rename(**options)
        with self.assertRaises(TypeError):
            self.db.rename(tag="*", set_label={"a": 1})


if __name__ == "__main__":
    unittest.main()
