"""A dashboard's expressions get Prometheus's own answers: serve_dashboard.py TSDB_CLI PROGRAMS_DIR EXPRESSIONS.

Debian's Prometheus scrapes its node_exporter and writes to tsdb, all on loopback, for over a minute. That Prometheus is
of version 2, whose windows include their start, and whose rate differs where a series begins within a window. So no
sample lies on a window's edge, and every window is full.
"""

import json
import math
import sys
import time
import urllib.parse
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from importing import SKIPPED
from serve_clients import PROGRAMS, Program, Prometheus, stored
from serving import Server, wait_until

WINDOW_SECONDS, STEPS = 60, 10
# Version 3 compensates its sums, and rounds a rate in another order. An expression such as 1 - x magnifies that.
TOLERANCE = 1e-9
# The dashboard has panels for the first three, which are off by default. The last would ask the machine's systemd.
COLLECTORS = ["--collector.interrupts", "--collector.processes", "--collector.tcpstat", "--no-collector.systemd"]


def by_labels(result):
    return {json.dumps(one["metric"], sort_keys=True): one.get("values") or [one["value"]] for one in result}


def compare(server, prometheus, route, **parameters):
    """Gives a word for how well they agree."""
    answer = server.request("GET", f"/api/v1/{route}?{urllib.parse.urlencode(parameters)}")
    assert answer.status == 200, (parameters, answer.body)
    results = json.loads(answer.body)["data"]["result"], prometheus.ask(route, **parameters)
    ours, theirs = (
        by_labels([{"metric": {}, "value": one}] if one and not isinstance(one[0], dict) else one) for one in results
    )
    if ours == theirs:
        return "identical" if ours else "empty in both"
    if ours.keys() == theirs.keys() and all(
        len(ours[labels]) == len(theirs[labels])
        and all(
            a[0] == b[0] and (a == b or math.isclose(float(a[1]), float(b[1]), rel_tol=TOLERANCE))
            for a, b in zip(ours[labels], theirs[labels], strict=True)
        )
        for labels in ours
    ):
        print(f"Equal but for rounding: {parameters}")
        return "equal but for rounding"
    print(f"{parameters}\n  tsdb:       {str(ours)[:1000]}\n  Prometheus: {str(theirs)[:1000]}")
    return "different"


def main():
    listing = Path(sys.argv[3])
    if not listing.exists() or not all(
        (PROGRAMS / name).exists() for name in ("prometheus", "prometheus-node-exporter")
    ):
        print(f"Skipped: this needs {listing}, and the programs that tools/test.sh --slow gets with apt-get")
        return SKIPPED
    expressions = [line for line in listing.read_text().splitlines() if line and line[0] != "#"]
    with ExitStack() as stack:
        server = stack.enter_context(Server())
        options = ["--web.listen-address=127.0.0.1:0", *COLLECTORS]
        exporter = Program(stack, server.folder / "exporter", {}, "prometheus-node-exporter", *options)
        target = {"targets": [f"127.0.0.1:{exporter.port()}"], "labels": {"instance": "localhost:9100"}}
        queue = {"max_shards": 1, "batch_send_deadline": "100ms"}
        config = {
            "scrape_configs": [{"job_name": "node", "scrape_interval": "1s", "static_configs": [target]}],
            "remote_write": [{"url": f"{server.url}/api/v1/write", "queue_config": queue}],
        }
        prometheus = Prometheus(stack, server.folder / "prometheus", config)
        wait_until(lambda: time.sleep(0.2) or stored(server, "node", "up"))
        time.sleep(WINDOW_SECONDS + STEPS + 5)

        # One queue keeps the order of scrapes, so all but the latest are whole.
        scrapes = [at for at, _ in stored(server, "node", "up")]
        taken = {at % 1000 for at in scrapes}
        end = next(at for at in range(scrapes[-2] - 500, 0, -1) if at % 1000 not in taken) / 1000
        assert end - STEPS - WINDOW_SECONDS > scrapes[0] / 1000, "the writes lag behind"
        agrees = bool(expressions)
        for route, times in ("query", {"time": end}), ("query_range", {"start": end - STEPS, "end": end, "step": 1}):
            counts = Counter(compare(server, prometheus, route, query=text, **times) for text in expressions)
            print(f"{route}: {len(expressions)} expressions; " + ", ".join(f"{n} {word}" for word, n in counts.items()))
            agrees &= not counts["different"] and counts["empty in both"] < len(expressions) / 2
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
