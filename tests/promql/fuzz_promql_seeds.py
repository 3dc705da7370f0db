"""Writes the first inputs of fuzz_promql: fuzz_promql_seeds.py DIR."""

import sys
from pathlib import Path
from random import Random

from generators import Queries

# The forms that the random queries lack.
SPELLINGS = [
    "SUM(a:b{c=~`\\d`,} offset -(1h30m / 2) @ 1e1) WITHOUT (on,) # d",
    "rate({'a\\x41\\u00e9\\101'}[max_of(step(), 1_0.5) * 2 ^ -1 % range():min_of(0x1f, 017)] offset 1y2w3d4ms)",
    "-+.5 < bool -a anchored * on () group_left fill(0) limitk(1, b)",
]

if __name__ == "__main__":
    queries = Queries(Random(0), 0, 0, 0)
    for number, seed in enumerate(SPELLINGS + [queries.query(True).text for _ in range(200)]):
        Path(sys.argv[1], f"seed-{number}").write_text(seed, encoding="utf-8")
