"""Our Snappy streams must decode with cramjam, which is written apart from libsnappy, and its streams with ours.

usage: snappy_agreement.py TSDB_CLI LIBTSDB CORPUS_DIR cpu|gpu
"""

import ctypes
import gzip
import os
import random
import sys
import tempfile
import unittest
from pathlib import Path

from importing import SKIPPED, imported, run

try:
    import cramjam
except ImportError:
    print("skipped: python3 cannot import cramjam")
    sys.exit(SKIPPED)

LIBRARY, CORPUS, DEVICE = ctypes.CDLL(sys.argv[2]), Path(os.environ.get("TSDB_CORPUS", sys.argv[3])), sys.argv[4]
WHOLE = 3
ROWS = "tag,metric,time,value\n" + "".join(f"roof,wind,{1700000000 + i},{i % 977 / 8}\n" for i in range(400000))


class Options(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("device", ctypes.c_int), ("threads", ctypes.c_uint))


class Stream(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_size_t) for name in ("size", "in", "in_bytes", "out", "room", "flags", "a", "b"))


def ours(call, data, room):
    snappy, source, out = ctypes.c_void_p(), ctypes.create_string_buffer(data), ctypes.create_string_buffer(room + 1)
    options = Options(ctypes.sizeof(Options), 2 if DEVICE == "gpu" else 1)
    stream = Stream(ctypes.sizeof(Stream), ctypes.addressof(source), len(data), ctypes.addressof(out), room, WHOLE)
    assert LIBRARY.tsdb_snappy_open(ctypes.byref(options), ctypes.byref(snappy)) == 0
    assert (call(snappy, ctypes.byref(stream)), stream.in_bytes) == (0, 0)
    LIBRARY.tsdb_snappy_close(snappy)
    return out.raw[: room - stream.room]


class Agreement(unittest.TestCase):
    def check(self, data):
        packed = ours(LIBRARY.tsdb_snappy_compress, data, 2 * len(data) + 100)
        self.assertTrue(bytes(cramjam.snappy.decompress(packed)) == data)
        self.assertTrue(ours(LIBRARY.tsdb_snappy_decompress, bytes(cramjam.snappy.compress(data)), len(data)) == data)

    def test_made_inputs(self):
        # The zeros are more than one job takes.
        for data in b"", bytes(70_000_000), random.Random(1).randbytes(3_000_001), ROWS.encode():
            with self.subTest(size=len(data)):
                self.check(data)

    @unittest.skipUnless(CORPUS.is_dir(), "there is no corpus")
    def test_corpus_as_text(self):
        for file in CORPUS.glob("*.csv.gz"):
            with self.subTest(file.name):
                self.check(gzip.decompress(file.read_bytes()))

    def test_export_and_import(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "in").mkdir()
            (folder / "in" / "a.csv.sz").write_bytes(bytes(cramjam.snappy.compress(ROWS.encode())))
            for command in ("import", folder / "db", folder / "in"), ("export", folder / "db", folder / "b.csv.sz"):
                result = run(*command, "--device", DEVICE, "--timing")
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertIn(f"snappy    {DEVICE}:", result.stderr.decode())

            packed, text = (folder / "b.csv.sz").read_bytes(), run("query", folder / "db").stdout
            self.assertEqual(text.count(b"\n"), ROWS.count("\n"))
            self.assertTrue(bytes(cramjam.snappy.decompress(packed)) == text)
            self.assertEqual(run("import", folder / "copy", "-", "--device", DEVICE, input=packed).returncode, 0)
            self.assertTrue(run("query", folder / "copy").stdout == text)

            middle = len(packed) // 2
            flipped = packed[:middle] + bytes([packed[middle] ^ 1]) + packed[middle + 1 :]
            for bad in flipped, packed[:middle], packed[:-9]:
                outcome = imported(bad, "--device", DEVICE, name="bad.csv.sz")
                self.assertEqual((outcome.code, outcome.points), (1, []))
                self.assertRegex(outcome.messages, r"Snappy data is (damaged|truncated).* byte \d+")


if __name__ == "__main__":
    if DEVICE == "gpu" and LIBRARY.tsdb_gpu_name(ctypes.byref(ctypes.c_char_p())) != 0:
        print("there is no usable GPU")
        sys.exit(1 if os.environ.get("TSDB_REQUIRE_GPU") == "1" else SKIPPED)
    unittest.main(argv=sys.argv[:1])
