"""The server with Debian's Prometheus, vmagent and influx, all on loopback: serve_clients.py TSDB_CLI PROGRAMS_DIR.

Each step waits for what the one before has stored, and queries are for stored times, so slowness fails nothing.
"""

import csv
import http.client
import http.server
import json
import math
import re
import subprocess
import sys
import threading
import time
import urllib.parse
from contextlib import ExitStack
from pathlib import Path

from importing import SKIPPED, run
from remote_protocol import buckets, double, field, varint, zigzag
from serving import PATIENCE, Server, wait_until

PROGRAMS = Path(sys.argv[2]).resolve()
STALE_MARKER = "nan(0x7ff0000000000002)"
SCRAPES = 6  # before the series goes, and again after


class Exporter(http.server.BaseHTTPRequestHandler):
    """A counter of uneven steps, and the series `doomed` until `phase` is 2."""

    phase, scrapes = 1, 0

    def do_GET(self):
        Exporter.scrapes += 1
        phase = Exporter.phase
        text = f'# TYPE jobs_total counter\njobs_total{{queue="é \\"q\\""}} {Exporter.scrapes**2 / 7}\nphase {phase}\n'
        self.send_response(200)
        self.end_headers()
        self.wfile.write((text + ("doomed 42\n" if phase == 1 else "")).encode())

    def log_message(self, *_):
        pass


class HistogramExporter(Exporter):
    """A native histogram until `phase` is 2. Only the scrape format of Protocol Buffers can hold one."""

    def do_GET(self):
        totals = field(1, 25) + double(2, 12.5) + field(5, zigzag(2)) + double(6, 0.001) + field(7, 3)
        sample = totals + buckets(9, {2: 1, 3: 2}) + buckets(12, {-3: 4, -2: 1, 5: 8, 9: 6})
        family = field(1, "latency") + field(3, 4) + field(4, field(7, sample))
        self.send_response(200)
        kind = "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited"
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(varint(len(family)) + family if Exporter.phase == 1 else b"")


class Program:
    """Runs until the stack closes, and shows its log after a failure. Its environment names no proxy."""

    def __init__(self, stack, folder, config, name, *options):
        folder.mkdir()
        (folder / "config.yml").write_text(json.dumps(config))
        self.log = folder / "log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen([PROGRAMS / name, *options], cwd=folder, env={}, stdout=log, stderr=log)
        stack.push(self.end)

    def port(self):
        return int(wait_until(lambda: re.search(r'"Listening on" address=127.0.0.1:(\d+)\n', self.log.read_text()))[1])

    def end(self, failure, *_):
        self.process.kill()
        self.process.wait()
        if failure:
            print(f"---- {self.log}\n{self.log.read_text()}", file=sys.stderr)


class Prometheus(Program):
    def __init__(self, stack, folder, config, *options):
        options += ("--config.file=config.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0")
        super().__init__(stack, folder, config, "prometheus", "--enable-feature=native-histograms", *options)

    def connect(self):
        wait_until(lambda: "Server is ready" in self.log.read_text())
        return http.client.HTTPConnection("127.0.0.1", self.port(), timeout=PATIENCE)

    def ask(self, path, **parameters):
        connection = self.connect()
        connection.request("GET", f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        answer = json.load(connection.getresponse())
        connection.close()
        # A remote read that fails is only a warning.
        assert answer["status"] == "success" and "warnings" not in answer, answer
        return answer["data"]["result"]

    def at(self, milliseconds, expression):
        return self.ask("query", query=expression, time=milliseconds / 1000)


def export(stack, handler):
    exporter = stack.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
    threading.Thread(target=exporter.serve_forever, daemon=True).start()
    stack.callback(exporter.shutdown)
    return exporter


def scraping(job, port):
    targets = [{"targets": [f"127.0.0.1:{port}"]}]
    return {"scrape_configs": [{"job_name": job, "scrape_interval": "500ms", "static_configs": targets}]}


def stored(server, job, metric):
    result = run("query", server.db, "--metric", metric, "--match", f'job="{job}"', "--epoch", "ms", text=True)
    assert result.returncode == 0, result.stderr
    return [(int(row["time"]), row["value"]) for row in csv.DictReader(result.stdout.splitlines())]


def await_phase(server, phase):
    def arrived(job):
        time.sleep(0.1)
        return sum(value == str(phase) for _, value in stored(server, job, "phase")) >= SCRAPES

    wait_until(lambda: arrived("prometheus") and arrived("vmagent"))


def check_influx(server, reader):
    """A name that Prometheus 2 refuses is readable, and fails no query for others."""
    for line in (
        'weather,site=roof temp=21.5,note="dry" 1700000000000',
        "air.quality,room-id=7 co2=612i 1700000000000",
    ):
        command = [PROGRAMS / "influx", "-host", "127.0.0.1", "-port", str(server.port), "-database", "d"]
        command += ["-precision", "ms", "-execute", f"INSERT {line}"]
        subprocess.run(command, env={"HOME": server.folder}, check=True, timeout=PATIENCE)
    air = ({"__name__": "air_quality_co2", "db": "d", "room_id": "7"}, "612")
    weather = ({"__name__": "weather_temp", "db": "d", "site": "roof"}, "21.5")
    for selector, expected in [('{__name__=~".+"}', [air, weather]), ('air_quality_co2{room_id="7"}', [air])]:
        found = [(one["metric"], one["value"][1]) for one in reader.at(1700000000000, selector)]
        assert found == expected, found


def check_promql(server, scraper, reader):
    times = [at for at, _ in stored(server, "prometheus", "phase")]
    # One queue keeps the order of scrapes, so all but the latest are whole.
    first, last = times[0], times[-2]
    span = f"{last - first}ms"
    for expression in (f'rate(jobs_total{{job="prometheus"}}[{span}])', f'{{job="prometheus"}}[{span}]'):
        answers = [sorted(one.at(last, expression), key=str) for one in (scraper, reader)]
        assert answers[0] == answers[1] and answers[0], answers
    assert float(reader.at(last, f'rate(jobs_total{{job="prometheus"}}[{span}])')[0]["value"][1]) > 0

    steps = {"query": 'doomed{job="prometheus"}', "start": first / 1000, "end": last / 1000, "step": 0.1}
    answers = [one.ask("query_range", **steps) for one in (scraper, reader)]
    assert answers[0] == answers[1] and answers[0], answers

    # With no marker, or with any other NaN, the series would be seen for five more minutes.
    (_, value), (gone, marker) = stored(server, "prometheus", "doomed")[-2:]
    assert (value, marker) == ("42", STALE_MARKER), (value, marker)
    for one in (scraper, reader):
        assert [series["value"][1] for series in one.at(gone - 2, 'doomed{job="prometheus"}')] == ["42"]
        assert one.at(gone + 2, 'doomed{job="prometheus"}') == []


def check_histogram(server, scraper, reader):
    """Prometheus 2 interpolates within a native bucket as it does within a classic one."""
    wait_until(lambda: stored(server, "native", "latency_count")[-1][1] == STALE_MARKER)
    (at, _), (gone, _) = stored(server, "native", "latency_count")[-2:]
    pairs = [(f"histogram_{part}(latency)", f"latency_{part}") for part in ("count", "sum")]
    for share in 0.02, 0.1, 0.2, 0.3, 0.42, 0.5, 0.99:
        pairs.append((f"histogram_quantile({share}, latency)", f"histogram_quantile({share}, latency_bucket)"))
    for native, classic in pairs:
        values = [float(one.at(at, text)[0]["value"][1]) for one, text in ((scraper, native), (reader, classic))]
        assert math.isclose(*values, abs_tol=1e-12), (native, values)
    assert reader.at(gone + 2, '{__name__=~"latency.*"}') == []


def check_vmagent(server, reader):
    last = stored(server, "vmagent", "phase")[-1][0]
    assert [one["metric"]["queue"] for one in reader.at(last, 'last_over_time(jobs_total{job="vmagent"}[5m])')] == [
        'é "q"'
    ]
    assert "42" in [value for _, value in stored(server, "vmagent", "doomed")]


def main():
    if not all((PROGRAMS / name).exists() for name in ("prometheus", "vmagent", "influx")):
        print(f"Skipped: {PROGRAMS} lacks the clients, which tools/test.sh gets with apt-get")
        return SKIPPED
    with ExitStack() as stack:
        server = stack.enter_context(Server())
        exporter, native = (export(stack, handler) for handler in (Exporter, HistogramExporter))

        writing = {
            "url": f"{server.url}/api/v1/write",
            "queue_config": {"max_shards": 1, "batch_send_deadline": "100ms"},
            "send_native_histograms": True,
        }
        reading = {"url": f"{server.url}/api/v1/read", "read_recent": True}
        config = scraping("prometheus", exporter.server_port) | {"remote_write": [writing]}
        config["scrape_configs"] += scraping("native", native.server_port)["scrape_configs"]
        scraper = Prometheus(stack, server.folder / "scraper", config)
        reader = Prometheus(stack, server.folder / "reader", {"remote_read": [reading]})
        options = ["-promscrape.config=config.yml", "-httpListenAddr=127.0.0.1:0", f"-remoteWrite.url={writing['url']}"]
        Program(stack, server.folder / "vmagent", scraping("vmagent", exporter.server_port), "vmagent", *options)

        check_influx(server, reader)
        await_phase(server, 1)
        wait_until(lambda: stored(server, "native", "latency_count"))
        Exporter.phase = 2
        await_phase(server, 2)
        check_promql(server, scraper, reader)
        check_histogram(server, scraper, reader)
        check_vmagent(server, reader)
        assert server.metrics()['tsdb_http_requests_total{code="4xx",route="write"}'] == 0
    return 0


if __name__ == "__main__":
    sys.exit(main())
