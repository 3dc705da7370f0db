"""Runs Pcodec for tsdb-bench.

The file holds three columns of 64-bit words, one after another: sorted series, times and values. Each series' times
and values are compressed apart and checked. Prints the bytes of all times and of all values, and the seconds to encode
everything and to decode the values.
"""

import sys
import time

PCODEC_ABSENT = 3

try:
    import numpy as np
    from pcodec import ChunkConfig, standalone
except ImportError:
    sys.exit(PCODEC_ABSENT)


def main(path: str) -> None:
    series, times, values = np.fromfile(path, dtype=np.int64).reshape(3, -1)
    starts = np.flatnonzero(np.diff(series)) + 1
    time_runs, value_runs = np.split(times, starts), np.split(values.view(np.float64), starts)
    config = ChunkConfig()

    started = time.perf_counter()
    coded_times = [standalone.simple_compress(run, config) for run in time_runs]
    coded_values = [standalone.simple_compress(run, config) for run in value_runs]
    encoded = time.perf_counter()
    decoded_values = [standalone.simple_decompress(coded) for coded in coded_values]
    decoded = time.perf_counter()

    decoded_times = [standalone.simple_decompress(coded) for coded in coded_times]
    for original, copy in zip([*time_runs, *value_runs], [*decoded_times, *decoded_values], strict=True):
        if copy is None or original.tobytes() != copy.tobytes():
            sys.exit("Pcodec did not give back what it was given")
    print(sum(map(len, coded_times)), sum(map(len, coded_values)), encoded - started, decoded - encoded)


if __name__ == "__main__":
    main(sys.argv[1])
