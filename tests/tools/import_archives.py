"""Compressed files and archives: their members as inputs, damage, and the limits on unpacking.

import_archives.py TSDB_CLI
"""

import bz2
import gzip
import io
import lzma
import os
import struct
import sys
import tarfile
import tempfile
import unittest
import zipfile
import zlib
from pathlib import Path

from importing import Outcome, imported, points_of, run

Members = dict[str, bytes]
MEBIBYTE = 1 << 20


def table(value: int) -> bytes:
    return b"time,t\n2024-03-15T10:00:00Z,%d\n" % value


def zipped(members: Members, method: int = zipfile.ZIP_DEFLATED) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(members: Members, style: int = tarfile.PAX_FORMAT) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=style) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def values(outcome: Outcome) -> dict[str, str]:
    return {tag: value for tag, _, _, value in outcome.points}


class Case(unittest.TestCase):
    def refuses(self, data: bytes, words: str, name: str = "logs.zip") -> None:
        outcome = imported(data, name=name)
        self.assertEqual((outcome.code, outcome.points), (1, []), outcome.messages)
        self.assertIn(words, outcome.messages)


class Streams(Case):
    def test_concatenated_streams_are_one_text(self) -> None:
        for ending, compress in ("xz", lzma.compress), ("bz2", bz2.compress):
            data = compress(table(1)) + compress(b"") + compress(b"2024-03-15T10:01:00Z,2\n")
            for piped in False, True:
                outcome = imported(data, name=f"a.csv.{ending}", piped=piped)
                tag = "stdin" if piped else "a"
                self.assertEqual([(p[0], p[3]) for p in outcome.points], [(tag, "1"), (tag, "2")], outcome.messages)

    def test_cut_or_damaged_stream_stores_nothing(self) -> None:
        for name, data in ("xz", lzma.compress(table(1))), ("bzip2", bz2.compress(table(1))):
            self.refuses(data[:-3], f"the {name} data is truncated", "a.csv")
            self.refuses(data + data[:20], f"the {name} data is truncated", "a.csv")
            self.refuses(data[:-12] + bytes(12), f"the {name} data is damaged", "a.csv")

    def test_huge_dictionary_is_refused(self) -> None:
        data = bytearray(lzma.compress(table(1)))
        data[16] = 37  # 1.5 GiB, in the first block's header
        data[20:24] = struct.pack("<I", zlib.crc32(data[12:20]))
        self.refuses(bytes(data), "dictionary of more than 128 MiB", "a.csv.xz")


class Archives(Case):
    def test_archive_is_read_like_a_folder(self) -> None:
        members = {
            "north/küche.csv": table(1),
            "./" + "deep/" * 30 + "b.csv.gz": gzip.compress(table(2)),
            "../inner.zip": zipped({"c.log": table(3), "more.tar": tarred({"d.csv": table(4)})}),
            "empty.csv": b"",
            "README.txt": b"Readings of 2024",
            "about.txt": b"These are the readings from the house by the river.\n",
            "__MACOSX/north/x.csv": table(8),
            "north/._a.csv": b"\0\5\26\7",
            ".git/y.csv": table(9),
            "plan.png": b"\x89PNG",
        }
        archives = {
            "logs.zip": zipped(members),
            "stored.zip": zipped(members, zipfile.ZIP_STORED),
            "logs.zip.gz": gzip.compress(zipped(members, zipfile.ZIP_BZIP2)),
            "logs.tar": tarred(members, tarfile.GNU_FORMAT),
            "logs.tgz": gzip.compress(tarred(members)),
            "logs.tar.xz": lzma.compress(tarred(members)),
            "named.csv": bz2.compress(tarred(members)),
        }
        for name, data in archives.items():
            for piped in [False, True] if name in ("logs.zip", "logs.tgz") else [False]:
                with self.subTest(name=name, piped=piped):
                    outcome = imported(data, name=name, piped=piped)
                    self.assertEqual(outcome.code, 0, outcome.messages)
                    self.assertEqual(values(outcome), {"küche": "1", "b": "2", "c": "3", "d": "4"})
                    self.assertIn(f"{'stdin' if piped else name}/about.txt: passing over a", outcome.messages)
                    self.assertIn("2 files not named as data: README.txt, plan.png", outcome.messages)

    def test_folder_stands_for_its_archives_and_leaves_no_file(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            folder, db, scratch = Path(name, "logs"), Path(name, "db"), Path(name, "scratch")
            folder.mkdir()
            scratch.mkdir()
            (folder / "a.zip").write_bytes(zipped({"north/a.csv": table(1)}))
            (folder / "b.tar.gz").write_bytes(gzip.compress(tarred({"south/a.csv": table(2)})))
            (folder / "photos.zip").write_bytes(zipped({"a.jpg": b"\xff"}))
            options = "--tag-from-filename", r"/(\w+)/a\.csv"
            result = run("import", db, folder, *options, env=os.environ | {"TMPDIR": str(scratch)})
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertEqual([(p[0], p[3]) for p in points_of(db)], [("north", "1"), ("south", "2")])
            self.assertEqual(list(scratch.iterdir()), [])

    def test_member_is_read_again_for_a_late_key(self) -> None:
        rows = b"".join(
            b"%d,%s,1\n" % (1710496800 + i % 70000, b"east" if i < 70000 else b"west") for i in range(70001)
        )
        data = gzip.compress(tarred({"a.csv": b"time,where,t\n" + rows}), 1)
        result = run("import", "unused", "-", "--dry-run", "--format", "csv", input=data)
        self.assertIn(b"stdin/a.csv,west,t,1,", result.stdout, result.stderr)

    def test_names_from_windows_are_decoded(self) -> None:
        data = zipped({"kXche.csv": table(1)}).replace(b"kXche", "küche".encode("cp850"))
        self.assertEqual(values(imported(data, name="logs.zip")), {"küche": "1"})

    def test_bad_member_leaves_the_others(self) -> None:
        data = zipped({"a.csv": table(1), "b.csv": table(2)}, zipfile.ZIP_STORED)
        encrypted = bytearray(data)
        encrypted[6] |= 1
        encrypted[data.index(b"PK\1\2") + 8] |= 1
        cases = {
            "it is encrypted": bytes(encrypted),
            "damaged": data.replace(b"Z,1", b"Z,7"),
            "line 3": zipped({"a.csv": table(1) + b"2024-03-15T10:01:00Z,1,2,3\n", "b.csv": table(2)}),
            "the gzip data is truncated": tarred({"a.csv": gzip.compress(table(1))[:-1], "b.csv": table(2)}),
        }
        for words, archive in cases.items():
            outcome = imported(archive, name="logs.zip")
            self.assertEqual((outcome.code, values(outcome)), (1, {"b": "2"}), outcome.messages)
            self.assertRegex(outcome.messages, f"logs.zip/a.csv: .*{words}")

    def test_damaged_archive_stores_nothing(self) -> None:
        members = {"a.csv": table(1), "b.csv": table(2)}
        self.refuses(zipped(members)[:-30], "zip archive is truncated")
        for length in 1024, 1100, 1550:
            self.refuses(tarred(members)[:length], "tar archive is truncated")
        self.refuses(gzip.compress(tarred(members), 0).replace(b"Z,1", b"Z,7"), "gzip data is damaged")
        self.refuses(zipped({"a.jpg": b"1"}), "holds no")


class Limits(Case):
    def test_endless_data_is_refused(self) -> None:
        self.refuses(bz2.compress(table(1)) + bz2.compress(bytes(MEBIBYTE)) * 10000, "4000 to 1", "a.csv.bz2")
        self.refuses(zipped({"a.csv": table(1), "b.csv.gz": gzip.compress(b"\n" * MEBIBYTE) * 1000}), "4000 to 1")

    def test_deep_nesting_is_refused(self) -> None:
        data = zipped({"a.csv": table(1)})
        for _ in range(3):
            data = zipped({"inner.zip": data})
        self.assertEqual(values(imported(data, name="logs.zip")), {"a": "1"})
        self.refuses(zipped({"inner.zip": data}), "limit of 4 levels")

    def test_too_many_members_are_refused(self) -> None:
        members = gzip.compress(tarfile.TarInfo("a.bin").tobuf() * 1000) * 101
        self.refuses(members + gzip.compress(bytes(1024)), "limit of 100000 members", "logs.tgz")
        self.refuses(tarred({"a" * 1024 + ".csv": table(1)}), "limit of 1024 bytes", "logs.tar")

    def test_overlapping_members_are_refused(self) -> None:
        inner = zipped({"b.csv": table(2)}, zipfile.ZIP_STORED)
        data = bytearray(zipped({"a.csv": b"#" + inner, "b.csv": table(2)}, zipfile.ZIP_STORED))
        struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 42, data.index(inner))
        self.refuses(bytes(data), "its members overlap")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
