"""Prometheus's HTTP API with real clients, all on loopback: serve_api_clients.py TSDB_CLI PROGRAMS_DIR.

They are Debian's promtool and vmalert, and prometheus-api-client from PyPI. A streamed remote read is compared with
that of Prometheus itself.
"""

import datetime
import http.server
import importlib.util
import json
import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack, closing

from importing import SKIPPED
from remote_protocol import EVERYTHING, HEADERS, STALE, STREAMED, bits, compress, frames, named, query, series
from serve_clients import PROGRAMS, Program, Prometheus, export
from serving import PATIENCE, Server, wait_until

# Prometheus begins a new chunk at each multiple of two hours, as this is.
START = 1700006400
JOBS = [named("jobs_total", queue=queue) for queue in ("fast", "slow")]


class Notifier(http.server.BaseHTTPRequestHandler):
    """Stands in for Alertmanager."""

    alerts = ()

    def do_POST(self):
        Notifier.alerts += tuple(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def post(program, path, message):
    with closing(program.connect()) as connection:
        connection.request("POST", path, compress(message), HEADERS)
        body = (response := connection.getresponse()).read()
    assert response.status in (200, 204), body
    return body


def check_promtool(server):
    def promtool(command, *arguments):
        line = [PROGRAMS / "promtool", "query", "--format=json", command, server.url, *map(str, arguments)]
        return json.loads(subprocess.run(line, env={}, check=True, stdout=subprocess.PIPE, timeout=PATIENCE).stdout)

    found = promtool("instant", "sum(irate(jobs_total[1m]))", "--time", START + 120)
    assert found == [{"metric": {}, "value": [START + 120, "2.5"]}], found
    times = "--start", START, "--end", START + 60
    found = promtool("range", 'jobs_total{queue="fast"}', *times, "--step", "30s")
    assert found == [{"metric": JOBS[0], "values": [[START + at, str(2 * at)] for at in (0, 30, 60)]}], found
    found = promtool("series", "--match", "jobs_total", *times)
    assert found == JOBS, found
    found = promtool("labels", "queue", *times)
    assert found == ["fast", "slow"], found


def check_python_client(server):
    from prometheus_api_client import PrometheusApiClientException, PrometheusConnect

    client = PrometheusConnect(server.url)
    first, last = (datetime.datetime.fromtimestamp(START + at, datetime.UTC) for at in (0, 30))
    assert client.check_prometheus_connection()
    assert (client.all_metrics(), client.get_label_names()) == (["jobs_total"], ["__name__", "queue"])
    found = client.custom_query_range("max(jobs_total)", first, last, "15s")
    assert found == [{"metric": {}, "values": [[START, "0"], [START + 15, "30"], [START + 30, "60"]]}], found
    found = client.get_metric_range_data("jobs_total", {"queue": "slow"}, first, last)
    assert found == [{"metric": JOBS[1], "values": [[START + 15, "7.5"], [START + 30, "15"]]}], found
    try:
        client.custom_query("sum(")
    except PrometheusApiClientException as error:
        assert "1:5: " in str(error), error
    else:
        raise AssertionError("a malformed query was answered")


def start_vmalert(stack, server):
    rules = [
        {"record": "room:heat:mean", "expr": "avg by (room) (heat)"},
        {"alert": "Hot", "expr": "room:heat:mean > 30", "annotations": {"summary": "{{ $labels.room }}: {{ $value }}"}},
    ]
    now = time.time_ns() // 10**6 - 2000
    readings = [("attic", "1", 40), ("attic", "2", 45), ("cellar", "1", 11)]
    points = [series(named("heat", room=room, probe=probe), (now, bits(value))) for room, probe, value in readings]
    post(server, "/api/v1/write", b"".join(points))
    options = ["-rule=config.yml", "-httpListenAddr=127.0.0.1:0", "-evaluationInterval=500ms"]
    options += [f"-datasource.url={server.url}", f"-remoteWrite.url={server.url}", "-remoteWrite.flushInterval=100ms"]
    options += [f"-notifier.url=http://127.0.0.1:{export(stack, Notifier).server_port}"]
    Program(stack, server.folder / "vmalert", {"groups": [{"name": "house", "rules": rules}]}, "vmalert", *options)


def check_vmalert(server):
    """The alert depends on the recording rule's series, so it fires only if that was written back and read again."""

    def now(expression):
        result = json.loads(server.request("GET", f"/api/v1/query?query={expression}").body)["data"]["result"]
        return [(one["metric"]["room"], one["value"][1]) for one in result]

    alerts = wait_until(lambda: Notifier.alerts)
    assert {(one["labels"]["alertname"], one["annotations"]["summary"]) for one in alerts} == {("Hot", "attic: 42.5")}
    found = now("room:heat:mean")
    assert found == [("attic", "42.5"), ("cellar", "11")], found
    assert wait_until(lambda: now("ALERTS")) == [("attic", "1")]


def check_streamed_read(server, prometheus):
    """Each series is short enough for one chunk of Prometheus's, which must then be the same bytes."""
    chance, message = random.Random(1), b""
    limits = [2**power + step for power in (13, 16, 19) for step in (-1, 0, 1)]
    for number, change in enumerate([0, 1, *limits] * 4):
        at, value, samples = 1000 * START, 0, []
        for index in range(chance.randrange(1, 20)):
            value = chance.choice([value, STALE, bits(chance.randrange(1000) / 8), chance.getrandbits(64)])
            samples.append((at := at + 1000 + change * (index % 3 == 0), value))
        message += series(named("coded", **{chance.choice(["Zone", "zone"]): str(number)}), *samples)
    answers = []
    for program in server, prometheus:
        post(program, "/api/v1/write", message)
        stream = post(program, "/api/v1/read", query(EVERYTHING, first=0, last=2000 * START) * 2 + STREAMED)
        # Prometheus may end a chunk with a spare zero byte.
        answers.append(
            [(*head, [(data.rstrip(b"\0"), own) for data, own in chunks]) for *head, chunks in frames(stream)]
        )
    assert answers[0] == answers[1] and len(answers[0]) == 88, answers


def main():
    if not all((PROGRAMS / name).exists() for name in ("prometheus", "promtool", "vmalert")):
        print(f"Skipped: {PROGRAMS} lacks the clients, which tools/test.sh gets with apt-get")
        return SKIPPED
    if not importlib.util.find_spec("prometheus_api_client"):
        print("Skipped: python3 has no prometheus-api-client, which tools/test.sh gets with pip")
        return SKIPPED
    os.environ["no_proxy"] = "127.0.0.1"
    with ExitStack() as stack:
        server, alerted, reread = (stack.enter_context(Server()) for _ in range(3))
        prometheus = Prometheus(stack, server.folder / "prometheus", {}, "--web.enable-remote-write-receiver")
        start_vmalert(stack, alerted)
        for labels, pace in zip(JOBS, (2, 0.5), strict=True):
            samples = [(1000 * (START + at), bits(pace * at)) for at in range(0, 135, 15)]
            post(server, "/api/v1/write", series(labels, *samples))
        check_promtool(server)
        check_python_client(server)
        check_streamed_read(reread, prometheus)
        check_vmalert(alerted)
    return 0


if __name__ == "__main__":
    sys.exit(main())
