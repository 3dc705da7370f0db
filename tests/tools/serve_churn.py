"""Short-lived series leave nothing behind in a server. With TSDB_CHURN_SERIES, so many pass through it, and its file
and its memory must stay flat.

usage: serve_churn.py TSDB_CLI
"""

import json
import os
import subprocess
import sys
import time
import unittest
from pathlib import Path

from serving import Server, main, wait_until

SERIES = int(os.environ.get("TSDB_CHURN_SERIES", "0"))
ROUND = 50_000
LATER = 4_000_000_000 * 10**9
GROWTH_ALLOWED = 1.25


def cli(*words):
    return subprocess.run([sys.argv[1], *map(str, words)], check=True, capture_output=True, text=True).stdout


def stored_tags(server):
    return json.loads(cli("stats", server.db, "--format", "json"))["tags"]


def pods_write(server, pods, at):
    """Tells whether they were stored, which on a busy machine they may be too old for."""
    lines = "".join(f"cpu,node=n{pod % 100},pod=api-{pod * 2654435761 % 2**32:08x} value={pod} {at}\n" for pod in pods)
    answer = server.request("POST", "/write", lines)
    assert answer.status == 204 or b"beyond retention" in answer.body, answer.body
    return answer.status == 204


def heap_bytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) * 1024


class Churn(unittest.TestCase):
    def test_series_that_return_get_their_own_names(self):
        with Server() as server:
            for round_ in range(4):
                pods_write(server, range(round_ * 1500, round_ * 1500 + 3000), LATER)
                pods_write(server, range(10), LATER)
                rows = [row.rsplit(",", 3) for row in cli("query", server.url).splitlines()[1:]]
                self.assertEqual(len(rows), 3000 + 10 * (round_ > 0))
                for tag, _, _, value in rows:
                    self.assertIn(f"api-{int(value) * 2654435761 % 2**32:08x}", tag)
                cli("delete", server.db, "--all")
                wait_until(lambda: stored_tags(server) == 0)
            cli("check", server.db)

    if SERIES:

        def test_file_and_memory_stay_flat(self):
            """A round waits for earlier ones to go, so that the number of live series does not depend on the pace."""
            files, heaps = [], []
            with Server() as server:
                cli("retain", server.db, "1s")
                for quarter in range(4):
                    heaps.append(0)
                    for first in range(SERIES * quarter // 4, SERIES * (quarter + 1) // 4, ROUND):
                        lead = 10**9
                        while not pods_write(server, range(first, first + ROUND), time.time_ns() + lead):
                            lead *= 2
                        self.assertEqual(server.request("GET", "/api/v1/tsdb/series?match=node='n7'").status, 200)
                        heaps[-1] = max(heaps[-1], heap_bytes(server))
                        wait_until(lambda: stored_tags(server) <= 2 * ROUND or time.sleep(0.2))
                    files.append(Path(server.db, "data.mdb").stat().st_size)
                    print(f"{first + ROUND} series: file {files[-1] / 1e6:.1f} MB, memory {heaps[-1] / 1e6:.1f} MB")
            self.assertLessEqual(files[-1], GROWTH_ALLOWED * files[1])
            self.assertLessEqual(heaps[-1], GROWTH_ALLOWED * heaps[1])


if __name__ == "__main__":
    main()
