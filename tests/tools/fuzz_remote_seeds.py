"""Writes the first inputs of fuzz_remote: fuzz_remote_seeds.py DIR."""

import sys
from pathlib import Path

from remote_protocol import EQ, EVERYTHING, NEQ, NRE, RE, STALE, STREAMED, field, histogram, named, query, series

SEEDS = [
    b"w" + series(named("up", job="a", dc='"é\n'), (1, STALE), (-1, 0)) * 2 + field(3, b""),
    b"w" + series(named("a.b", tag="{}"), (2**62, 1), more=field(3, b"") + field(4, b"")),
    b"w" + series(named("h"), (3, STALE), more=histogram(1, {-1: 2, 4: 1}, {0: 1}) + histogram(2, {4: 1}, floats=True)),
    b"w" + series(named("h", a="*"), more=histogram(1, {1: 2}, schema=-53, bounds=[1, 2]) + histogram(2, total=STALE)),
    b"r" + query(EVERYTHING, (NEQ, "tag", "y"), first=-5, last=5) + field(2, b"\x01\x00"),
    b"r" + query((EQ, "__name__", "a_b"), (EQ, "a_b", "3")) + query((RE, "tsdb_series", "a.*"), (NRE, "c_d", "|x")),
    b"r" + query(EVERYTHING) + query((EQ, "tag", "x"), first=0) + STREAMED,
]

if __name__ == "__main__":
    for number, seed in enumerate(SEEDS):
        Path(sys.argv[1], f"seed-{number}").write_bytes(seed)
