"""Runs Pcodec for tsdb-bench.

Standard input is a file of three columns of 64-bit words, one after another: sorted series, times and values. Each
series' times and values are compressed apart and checked. The argument is the repeats. The output is doubles: the bytes
of all times and of all values, and the median seconds to encode everything and to decode the values.
"""

import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any

PCODEC_ABSENT = 3

try:
    import numpy as np
    from pcodec import ChunkConfig, standalone
except ImportError:
    sys.exit(PCODEC_ABSENT)


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    return statistics.median_high(timeit.repeat(call, repeat=repeats, number=1))


def encode(runs: list[Any]) -> list[bytes]:
    config = ChunkConfig()
    return [standalone.simple_compress(run, config) for run in runs]


def decode(coded: list[bytes]) -> list[Any]:
    return [standalone.simple_decompress(one) for one in coded]


def main(repeats: int) -> None:
    series, times, values = np.fromfile("/dev/stdin", dtype=np.int64).reshape(3, -1)
    starts = np.flatnonzero(np.diff(series)) + 1
    time_runs, value_runs = np.split(times, starts), np.split(values.view(np.float64), starts)
    all_runs: list[Any] = [*time_runs, *value_runs]
    coded_times, coded_values = encode(time_runs), encode(value_runs)

    for original, copy in zip(all_runs, decode(coded_times + coded_values), strict=True):
        if copy is None or original.tobytes() != copy.tobytes():
            sys.exit("Pcodec did not give back what it was given")
    encoding = median_seconds(lambda: encode(all_runs), repeats)
    decoding = median_seconds(lambda: decode(coded_values), repeats)
    figures = [sum(map(len, coded_times)), sum(map(len, coded_values)), encoding, decoding]
    sys.stdout.buffer.write(np.array(figures, dtype=np.float64).tobytes())


if __name__ == "__main__":
    main(int(sys.argv[1]))
