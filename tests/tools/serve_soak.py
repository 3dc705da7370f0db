"""A server takes writes with churn, late and repeated points, and panels for TSDB_SOAK_SECONDS, under retention with
rollups. It is killed every few seconds of the first and the last quarter. It must lose nothing, count nothing twice,
and keep its file and memory flat.

usage: serve_soak.py TSDB_CLI
"""

import collections
import csv
import http.client
import os
import random
import signal
import tempfile
import threading
import time
import unittest
from pathlib import Path
from urllib.parse import urlencode

from serve_churn import GROWTH_ALLOWED, cli, heap_bytes
from serving import Server, main

SECONDS = int(os.environ.get("TSDB_SOAK_SECONDS", "0"))
SECOND = 10**9
RAW, BUCKET, ROLLED = 30, 5, 120  # in seconds
HOSTS, PODS, POD_SECONDS, LATE_HOSTS = 200, 200, 20, 5
SCRAPE_SECONDS = 0.25
PANELS = [
    "sum by (node) (rate(app_requests[20s]))",
    "topk(5, app_load)",
    "avg(app_load:5s:mean or avg_over_time(app_load[5s]))",
]


class Soak(unittest.TestCase):
    def scrape(self, server, at):
        """Gives the times of the points of app_load, and whether the write was acknowledged."""
        pod = at * PODS // (POD_SECONDS * SECOND)
        points = [(f"host=h{host},node=n{host % 10}", at) for host in range(HOSTS)]
        points += [(f"node=n{n % 10},pod=api-{n * 2654435761 % 2**32:08x}", at) for n in range(pod, pod + PODS)]
        # A late point falls between two scrapes, since one within the jitter of a scrape would be the same reading.
        earlier = self.random.choice(self.scrapes) if self.scrapes else at
        points += [(tags, earlier + self.random.randrange(10**6, 10**8)) for tags, _ in points[:LATE_HOSTS]]
        lines = [
            f"app,{tags} load={self.random.randrange(1000) / 10},requests={when // SECOND}i,up=1 {when}\n"
            for tags, when in points
        ]
        lines += [f"scrape,host=h0 done=1 {when}\n" for when in (earlier, at)]
        try:
            answer = server.request("POST", "/write", "".join(lines))
            self.assertEqual(answer.status, 204, answer.body)
        except (OSError, http.client.HTTPException):
            return [when for _, when in points], False
        return [when for _, when in points], True

    def count(self, at, times):
        self.scrapes.append(at)
        self.done[at // (BUCKET * SECOND) * BUCKET] += 1
        self.written.update(when // (BUCKET * SECOND) * BUCKET for when in times)

    def audit(self, server):
        """Each bucket's points are stored or counted in its rollup, once."""
        found = collections.Counter()
        select = ["--metric", "app_load", "--metric", f"app_load:{BUCKET}s:count", "--every", f"{BUCKET}s"]
        table = cli("query", server.db, *select, "--by", "metric", "--agg", "count,sum", "--epoch", "s")
        for row in csv.DictReader(table.splitlines()):
            found[int(row["time"])] += int(row["count" if row["metric"] == "app_load" else "sum"])
        oldest = time.time() - ROLLED + BUCKET
        self.written = collections.Counter({start: n for start, n in self.written.items() if start > oldest})
        self.assertEqual({start: n for start, n in found.items() if start > oldest}, self.written)
        table = cli("query", server.db, "--metric", f"scrape_done:{BUCKET}s:count", "--epoch", "s")
        for row in csv.DictReader(table.splitlines()):
            self.assertEqual(int(row["value"]), self.done[int(row["time"])])
        self.totals["audits"] += 1

    def panels_ask(self, server):
        for panel in PANELS:
            query = {"query": panel, "start": time.time() - ROLLED, "end": time.time(), "step": BUCKET}
            try:
                self.assertEqual(server.request("GET", "/api/v1/query_range?" + urlencode(query)).status, 200)
            except (OSError, http.client.HTTPException):
                return
            self.totals["panels"] += 1

    def serve(self, db, until, kills):
        """Runs one server up to a time, or until its kill. Gives the most heap that it had in each quarter."""
        heaps = collections.Counter()
        with Server(db=db) as server:
            killer = threading.Timer(self.random.uniform(1, 15), server.process.kill)
            if kills:
                killer.start()
            while time.time() < until:
                at = time.time_ns()
                times, acknowledged = self.scrape(server, at)
                if not acknowledged:
                    self.assertEqual(server.process.wait(), -signal.SIGKILL)
                    self.totals["kills"] += 1
                    marks = cli("query", db, "--metric", "scrape_done", "--from", f"@{at // SECOND}", "--epoch", "ns")
                    if f",{at}," in marks:
                        self.count(at, times)
                    break
                self.count(at, times)
                self.totals["scrapes"] += 1
                if self.totals["scrapes"] % 20 == 0:
                    self.panels_ask(server)
                    self.audit(server)
                if not kills:
                    quarter = int(4 * (time.time() - self.start) / SECONDS)
                    heaps[quarter] = max(heaps[quarter], heap_bytes(server))
                time.sleep(max(0, at / SECOND + SCRAPE_SECONDS - time.time()))
            killer.cancel()
            self.audit(server)
        return heaps

    @unittest.skipUnless(SECONDS >= 8 * ROLLED, "TSDB_SOAK_SECONDS is too short for the file to level off")
    def test_nothing_is_lost_and_nothing_grows(self):
        self.random, self.start = random.Random(1), time.time()
        self.written, self.totals = collections.Counter(), collections.Counter()
        self.done, self.scrapes = collections.Counter(), collections.deque(maxlen=int(2 * RAW / SCRAPE_SECONDS))
        with tempfile.TemporaryDirectory() as folder:
            db, files = Path(folder, "db"), []
            cli("retain", db, f"{RAW}s", "--rollup", f"{BUCKET}s:{ROLLED}s")
            for end, kills in (1 / 4, True), (3 / 4, False), (1, True):
                while time.time() < self.start + end * SECONDS:
                    seen = self.serve(db, self.start + end * SECONDS, kills)
                if not kills:
                    heaps = [seen[1], seen[2]]
                files.append(Path(db, "data.mdb").stat().st_size)
                print(f"{time.time() - self.start:.0f} s: a file of {files[-1]} bytes, {dict(self.totals)}", flush=True)
            cli("check", db)
        print(f"The heap had up to {heaps[0]} bytes in the second quarter, and {heaps[1]} in the third.")
        self.assertGreater(self.totals["kills"], 0)
        self.assertLessEqual(files[-1], GROWTH_ALLOWED * files[0])
        self.assertLessEqual(heaps[1], GROWTH_ALLOWED * heaps[0])


if __name__ == "__main__":
    main()
