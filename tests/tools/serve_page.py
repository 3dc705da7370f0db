"""What the server does for its web page, without a browser: serve_page.py TSDB_CLI [TEST]..."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from serving import Server, main

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "tools/server/page"
OWN = {"Tsdb-Page": "1", "Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-origin"}
LABELS = "/api/v1/tsdb/labels"


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Server("--allow-host", "db.example", "--device", "cpu"))

    def test_the_files_are_served_whole_and_need_no_token(self):
        with tempfile.NamedTemporaryFile("w") as token:
            print("s3cret", file=token, flush=True)
            with Server("--token-file", token.name) as server:
                for path, name in ("/", "index.html"), ("/page/main.js", "main.js"), ("/page/style.css", "style.css"):
                    answer = server.request("GET", path, headers={"Sec-Fetch-Site": "cross-site"})
                    self.assertEqual(answer.body, (PAGE / name).read_bytes())
                    [policy] = answer.headers.get_all("Content-Security-Policy")
                    self.assertRegex(policy, "^default-src 'none'; script-src 'self';.* frame-ancestors 'none'")
                    self.assertNotIn("unsafe", policy)
                for path in "/page/deno.json", "/page/../../README.md", "/page/main.js/":
                    self.assertEqual(server.request("GET", path).status, 404)
                for path in LABELS, "/api/v1/tsdb/usage":
                    self.assertEqual(server.request("GET", path, headers=OWN).status, 401)

    def test_only_the_servers_own_page_may_read_and_none_may_write(self):
        for status, changes in [
            (200, {}),
            (200, {"Sec-Fetch-Site": None}),  # over plain HTTP
            (200, {"Origin": "https://db.example"}),  # behind a proxy
            (403, {"Tsdb-Page": None}),
            (403, {"Tsdb-Page": None, "Sec-Fetch-Site": None}),
            (403, {"Sec-Fetch-Site": "same-site"}),
            (403, {"Sec-Fetch-Site": "cross-site"}),
            (403, {"Host": "page.example", "Origin": None}),  # by DNS rebinding
            (403, {"Origin": "http://page.example"}),  # likewise, of a proxy's address
            (200, {"X-Forwarded-Host": "db.example:8443, [::1]:80,10.0.0.1"}),
            (200, {"Forwarded": "host=grafana.example"}),  # which Grafana passes on
            (403, {"X-Forwarded-Host": "page.example", "Origin": "null"}),
            (403, {"X-Forwarded-Host": "db.example:80, page.example", "Origin": None}),  # added to the page's own
            (403, {"X-Forwarded-Host": "db.example", "x-forwarded-host": "page.example", "Origin": None}),
        ]:
            headers = {name: value for name, value in (OWN | changes).items() if value}
            self.assertEqual(self.server.request("GET", LABELS, headers=headers).status, status, changes)
        for path in "/write", "/api/v1/tsdb/backup":
            self.assertEqual(self.server.request("POST", path, "m v=1", OWN).status, 403)
        asking = {"Origin": "http://127.0.0.1:1", "Access-Control-Request-Headers": "tsdb-page"}
        for path in "/", LABELS:
            self.assertIsNone(
                self.server.request("OPTIONS", path, headers=asking).headers["Access-Control-Allow-Origin"]
            )

    def test_usage_ranks_by_series_and_by_points(self):
        self.assertEqual(self.server.request("GET", "/api/v1/tsdb/usage").body, b"")
        # The metrics with the most series have the fewest points.
        series = [(f"m{m}_v", {"host": f"h{h}", "dc": 'ab"'[h % 3]}, 1) for m in range(30) for h in range(m + 2)]
        series += [(f"long{m}_v", {"host": "h0", "dc": "a"}, 100 + m) for m in range(30)]
        lines = [f"{m[:-2]},host={s['host']},dc={s['dc']} v={t} {t}" for m, s, count in series for t in range(count)]
        self.assertEqual(self.server.request("POST", "/write", "\n".join(lines)).status, 204)

        counts, points = Counter(), Counter()
        for metric, labels, count in series:
            keys = [("total", ""), ("metric", metric), *(("label", name) for name in labels)]
            for key in keys + [("value", *pair) for pair in labels.items()]:
                counts[key] += 1
                points[key] += count
        answer = self.server.request("GET", "/api/v1/tsdb/usage")
        rows = [json.loads(line) for line in answer.body.splitlines()]
        found = {tuple(row[name] for name in ("kind", "name", "value") if name in row): row for row in rows}
        stats = json.loads(subprocess.check_output([sys.argv[1], "stats", self.server.db, "--format", "json"]))

        for key, row in found.items():
            self.assertEqual((row["series"], row["points"]), (counts[key], points[key]), key)
            self.assertAlmostEqual(row["estimated_bytes"], stats["chunk_bytes"] * points[key] / len(lines), delta=1)
        leaders = [f"{name}{m}_v" for name in ("m", "long") for m in range(29, 9, -1)]
        self.assertEqual([row["name"] for row in rows if row["kind"] == "metric"], leaders)
        self.assertEqual((found["label", "host"]["values"], found["label", "dc"]["values"]), (31, 3))
        self.assertEqual(len(found), 1 + 40 + 2 + 34)

    def test_an_answer_gives_its_time_and_device_even_if_it_streams(self):
        for path in "usage", "query?agg=sum", "promql?query=time()&from=@0&to=@20000&step=1s":
            timing = self.server.request("GET", "/api/v1/tsdb/" + path).headers["Server-Timing"]
            self.assertGreater(float(re.fullmatch(r'query;dur=([\d.]+);desc="CPU"', timing)[1]), 0)

    def test_completion_knows_the_functions_that_give_results(self):
        known = re.findall(r'\{"(\w+)", FUNCTION_(?!OF_NATIVE)', (ROOT / "query/promql/syntax/types.c").read_text())
        offered = re.search("FUNCTIONS = `(.*?)`", (PAGE / "promql.js").read_text(), re.DOTALL)[1]
        self.assertEqual(offered.split(), sorted(known))


if __name__ == "__main__":
    main()
