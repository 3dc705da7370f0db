"""The log, /metrics, tokens, and stats and backup through the server: serve_operations.py TSDB_CLI [TEST]..."""

import http.server
import os
import signal
import socket
import tempfile
import threading
import time
import unittest
from pathlib import Path

from importing import points_of, run
from serving import Server, main, wait_until


def bearer(token):
    return {"Authorization": "Bearer " + token}


class Watching(unittest.TestCase):
    def test_each_kind_of_refusal_is_logged_once_and_as_text(self):
        with Server() as server:
            for _ in range(3):
                server.request("POST", "/write?p=secret", "m \x1b[2J\u202e")
                server.request("POST", "/write?precision=x%0Aforged")
                server.request("POST", "/api/v2/write?precision=x")
                server.request("GET", "/nowhere")
                with socket.create_connection(("127.0.0.1", server.port)) as client:
                    client.sendall(b"POST /write HTTP/1.1\r\nHost: a\r\nContent-Length: x\r\n\r\n")
                    self.assertIn(b" 400 ", client.recv(100))
            lines = server.log.read_text().splitlines()[2:]
        starts = [
            r"400 to 127.0.0.1 for /write: unable to parse 'm \x1b[2J\u202e'",
            r"400 to 127.0.0.1 for /write: invalid precision 'x\nforged'",
            "400 to 127.0.0.1 for /api/v2/write: invalid precision",
            "404 to 127.0.0.1 for no route: there is no route '/nowhere'",
            "HTTP: ",
        ]
        self.assertEqual([line[10 : 10 + len(start)] for line, start in zip(lines, starts, strict=False)], starts)
        self.assertEqual(len(set(lines)), len(lines), lines)
        self.assertNotIn("secret", str(lines))

    def test_metrics_tell_sizes_series_latency_and_the_process(self):
        with Server("--device", "cpu") as server:
            self.assertEqual(server.request("POST", "/write", "m,a=1 x=1,y=2\nm,a=2 x=1\nold v=1 1").status, 204)
            latency = 'tsdb_http_request_duration_seconds_%s{route="write"%s}'
            wait_until(lambda: (now := server.metrics())[latency % ("count", "")] and "tsdb_active_series" in now)
            found = server.metrics()
            expected = {"tsdb_active_series": 3, "tsdb_tags": 3, "tsdb_metrics": 3, 'tsdb_gpu_available{name=""}': 0}
            expected |= {"tsdb_file_bytes": (server.db / "data.mdb").stat().st_size}
            expected |= {latency % ("bucket", ',le="60"'): 1, latency % ("bucket", ',le="+Inf"'): 1}
            self.assertEqual({name: found[name] for name in expected}, expected)
            self.assertGreater(found[latency % ("sum", "")], 0)
            self.assertLess(found["process_resident_memory_anon_bytes"], found["process_resident_memory_bytes"])
            self.assertGreater(found["process_cpu_seconds_total"] * found["process_threads"], 0)
            self.assertTrue(3 < found["process_open_fds"] < found["process_max_fds"])
            self.assertLessEqual(found["process_start_time_seconds"], time.time())


class Tokens(unittest.TestCase):
    def test_a_reader_cannot_write_and_sighup_reads_the_files_again(self):
        def rights(token):
            asked = [("GET", "/api/v1/labels"), ("POST", "/write"), ("POST", "/api/v1/tsdb/backup?x")]
            return [server.request(*one, headers=bearer(token)).status for one in asked]

        def reload(words):
            before = server.log.read_text().count(words)
            server.process.send_signal(signal.SIGHUP)
            wait_until(lambda: server.log.read_text().count(words) > before)

        writer, reader, nobody = [200, 204, 400], [200, 403, 403], [401] * 3
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        writers, readers = folder / "writers", folder / "readers"
        writers.write_text("old\n")
        readers.write_text("look")
        with Server("--token-file", writers, "--read-token-file", readers) as server:
            self.assertEqual([rights(token) for token in ("old", "look", "new")], [writer, reader, nobody])
            writers.write_text(" new \r\n\nnext\n")
            reload("read again")
            tokens = "old", "new", "next", "ne", "look"
            self.assertEqual([rights(token) for token in tokens], [nobody, writer, writer, nobody, reader])
            self.assertEqual(run("stats", server.url, "--token-file", writers).returncode, 0)
            for bad in "", "two words", "other\nlook":
                writers.write_text(bad)
                reload("earlier tokens stay")
                self.assertEqual([rights(token) for token in ("new", "look", "")], [writer, reader, nobody])
        with Server("--read-token-file", readers) as server:
            self.assertEqual([rights(token) for token in ("look", "")], [reader, nobody])

    def test_sighup_ends_a_server_without_tokens(self):
        with Server(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as server:
            self.assertEqual(server.stop(signal.SIGHUP), 0)


class Keeping(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "tmp").mkdir()
        self.server = self.enterContext(Server(env=os.environ | {"TMPDIR": str(self.folder / "tmp")}))
        self.server.request("POST", "/write", "".join(f"m,a={i % 7} v={i / 7} {i}\n" for i in range(1000)))

    def test_stats_and_backup_give_what_they_do_for_the_folder(self):
        server, copy = self.server, self.folder / "copy"
        self.assertEqual(*(run("stats", where, "--format", "json").stdout for where in (server.url, server.db)))
        self.assertEqual(server.request("GET", "/api/v1/tsdb/stats?metric=m").status, 400)
        result = run("backup", server.url, copy)
        self.assertEqual((result.returncode, points_of(copy)), (0, server.points()), result.stderr)
        self.assertEqual((copy / "data.mdb").stat().st_mode & 0o077, 0)
        self.assertIn(b"not an empty directory", run("backup", server.url, copy).stderr)

        answer = server.request("POST", f"/api/v1/tsdb/backup?path={self.folder}/chosen")
        self.assertEqual((answer.status, sorted(os.listdir(self.folder))), (400, ["copy", "tmp"]))
        (self.folder / "tmp").rmdir()  # which shows that it is empty
        answer = server.request("POST", "/api/v1/tsdb/backup")
        self.assertEqual((answer.status, "cannot write in" in answer.error), (500, True))

    def test_stats_ends_at_the_time_limit(self):
        with Server("--query-timeout", "1ns", db=self.server.db) as hurried:
            answer = hurried.request("GET", "/api/v1/tsdb/stats")
            self.assertEqual((answer.status, b"--query-timeout" in answer.body), (503, True))

    def test_a_copy_that_is_cut_or_damaged_is_not_kept(self):
        whole = self.server.request("POST", "/api/v1/tsdb/backup").body
        bodies = [whole[:-1], whole[:8192] + bytes(len(whole) - 8192)]

        class Sender(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                head = f"HTTP/1.1 200 OK\r\nTsdb-Time-Limit: 1\r\nContent-Length: {len(whole)}\r\n\r\n"
                self.wfile.write(head.encode() + bodies.pop(0))

        with http.server.HTTPServer(("127.0.0.1", 0), Sender) as mock:
            for words in b"breaks off", b"fails its check":
                threading.Thread(target=mock.handle_request, daemon=True).start()
                result = run("backup", f"http://127.0.0.1:{mock.server_port}", self.folder / "copy")
                self.assertEqual((result.returncode, words in result.stderr), (1, True), result.stderr)
                self.assertFalse((self.folder / "copy").exists())


if __name__ == "__main__":
    main()
