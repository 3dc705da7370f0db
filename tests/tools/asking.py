"""A small database, and the ways to ask it for a result: from its folder, through a URL and over HTTP."""

import atexit
import contextlib
import csv
import http.client
import io
import os
import pty
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from urllib.parse import unquote, urlencode

from importing import run
from serving import PATIENCE

ROUTE = "/api/v1/tsdb/"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
START = 1698537600
ODD_TAGS = ["=1+1", 'a,"b"', "red\x1b[31m", "two\nlines", "küche 温度", "100% a&b=c+d"]

FOLDER = tempfile.TemporaryDirectory()
atexit.register(FOLDER.cleanup)
DB = Path(FOLDER.name, "db")

# Each is too long to go in one piece, and the last two have hints that follow them.
STREAMED = [
    "query --metric load --agg count,mean --every 30s --fill null",
    "query --metric load --agg count --by hots --every 1s --fill zero",
    "hist --metric load --bins 100000 --range 10:40",
]


def database_fill():
    text = io.StringIO()
    rows = csv.writer(text)
    labelled = [f'{{dc="{"ab"[number % 2]}",host="web{number}"}}' for number in range(6)]
    for number, tag in enumerate(labelled + ODD_TAGS):
        for hour in range(30):
            rows.writerow([tag, "load", START + 3600 * hour, (number * 31 + hour * 17) % 50 / 0.9])
            rows.writerow([tag, "heat", START + 3600 * hour, {3: "nan", 4: "-inf"}.get(hour, hour % 11)])
    result = run("insert", DB, "-", input=text.getvalue().encode())
    assert result.returncode == 0, result.stderr


def cli(where, shape, **more):
    command, *options = shlex.split(shape)
    result = run(command, where, *options, timeout=PATIENCE, **more)
    return result.returncode, result.stdout, result.stderr.decode()


def on_terminal(where, shape):
    """Gives what a terminal receives from both streams."""
    command, *options = shlex.split(shape)
    ours, theirs = pty.openpty()
    shown = b""
    settings = {**os.environ, "TERM": "xterm", "COLUMNS": "97", "NO_COLOR": ""}
    with subprocess.Popen([sys.argv[1], command, where, *options], stdout=theirs, stderr=theirs, env=settings):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 65536):
                shown += piece
    os.close(ours)
    return shown.rpartition(b"\r\x1b[K")[2]


def route_and_form(shape):
    command, *words = shlex.split(shape)
    parts = [urlencode({"name": words.pop(0)})] if words and not words[0].startswith("--") else []
    while words:
        name = words.pop(0).removeprefix("--")
        parts.append(name if name in ("latest", "wide", "plot") else urlencode({name: words.pop(0)}))
    return ROUTE + command, "&".join(parts)


def path_of(shape):
    return "?".join(route_and_form(shape))


def hints_of(answer):
    values = answer.headers.get_all("Tsdb-Note", []) + answer.headers.get_all("Tsdb-Closing-Note", [])
    return "".join(unquote(value) + "\n" for value in values)


@contextlib.contextmanager
def mock(answer):
    """Listens on loopback, and gives its URL and the requests that it has had. Each gets the same bytes."""
    requests = []

    def serve():
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as client, client.makefile("rb") as stream:
                    line, headers = stream.readline(), http.client.parse_headers(stream)
                    stream.read(int(headers["Content-Length"]))
                    requests.append((line, headers))
                    client.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", requests
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()
