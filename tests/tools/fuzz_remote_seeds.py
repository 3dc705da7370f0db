"""Writes the first inputs of fuzz_remote: fuzz_remote_seeds.py DIR."""

import json
import struct
import sys
from pathlib import Path

from remote_protocol import (
    EQ,
    EVERYTHING,
    NEQ,
    NRE,
    RE,
    STALE,
    STREAMED,
    double,
    field,
    histogram,
    later_request,
    named,
    query,
    series,
)

SEEDS = [
    b"w" + series(named("up", job="a", dc='"é\n'), (1, STALE), (-1, 0)) * 2 + field(3, b""),
    b"w" + series(named("a.b", tag="{}"), (2**62, 1), more=field(3, b"") + field(4, b"")),
    b"w" + series(named("h"), (3, STALE), more=histogram(1, {-1: 2, 4: 1}, {0: 1}) + histogram(2, {4: 1}, floats=True)),
    b"w" + series(named("h", a="*"), more=histogram(1, {1: 2}, schema=-53, bounds=[1, 2]) + histogram(2, total=STALE)),
    b"r" + query(EVERYTHING, (NEQ, "tag", "y"), first=-5, last=5) + field(2, b"\x01\x00"),
    b"r" + query((EQ, "__name__", "a_b"), (EQ, "a_b", "3")) + query((RE, "tsdb_series", "a.*"), (NRE, "c_d", "|x")),
    b"r" + query(EVERYTHING) + query((EQ, "tag", "x"), first=0) + STREAMED,
]
SEEDS += [b"2" + later_request(seed[1:]) for seed in SEEDS if seed[:1] == b"w"]


def pair(number, key, value):
    return field(number, field(1, key) + field(2, value))


TIME = double(3, 1e-300)
RESOURCE = field(1, pair(1, "service.name", field(1, "s")) + pair(1, "job", field(5, field(1, field(7, "bytes")))))
BOUNDS = field(6, struct.pack("<2Q", 1, 2)) + double(7, 0.5)
for number, point in [
    (5, double(4, 1) + pair(7, "_é", field(6, pair(1, "k", field(3, 5))))),
    (7, double(6, 1) + field(5, b"") + field(8, 1)),
    (9, double(5, 1) + BOUNDS + pair(9, "le", double(4, 1))),
    (10, field(6, 20) + field(8, field(1, 3) + field(2, b"\x01\x00\x02")) + field(9, field(2, b"\x01"))),
    (11, field(6, double(1, 0.5) + double(2, 1))),
]:
    data = field(number, field(1, TIME + point) * 2 + field(2, 2) + field(3, 1))
    scope = field(1, field(1, "lib") + pair(3, "name", field(2, 1))) + field(
        2, field(1, "a.b") + field(3, "By/s") + data
    )
    SEEDS.append(b"o" + field(1, RESOURCE + field(2, scope)))

PAIRS = [{"key": "k", "value": {"arrayValue": {"values": [{"intValue": "-1"}, {"boolValue": True}]}}}]
POINT = {
    "timeUnixNano": "1",
    "attributes": PAIRS,
    "asInt": 2,
    "sum": "NaN",
    "scale": -1,
    "positive": {"bucketCounts": [1]},
}
for kind in "sum", "histogram", "exponentialHistogram":
    metrics = [{"name": "m", kind: {"aggregationTemporality": 2, "dataPoints": [POINT]}}]
    request = {"resourceMetrics": [{"resource": {"attributes": PAIRS}, "scopeMetrics": [{"metrics": metrics}]}]}
    SEEDS.append(b"j" + json.dumps(request).encode())

if __name__ == "__main__":
    for number, seed in enumerate(SEEDS):
        Path(sys.argv[1], f"seed-{number}").write_bytes(seed)
