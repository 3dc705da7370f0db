"""Queries that outlast the time limit, and clients that stall or leave: serve_interruptions.py TSDB_CLI [TEST]..."""

import contextlib
import http.client
import os
import shutil
import socket
import subprocess
import sys
import time
import unittest
from pathlib import Path

from asking import DB, ROUTE, STREAMED, cli, database_fill, path_of
from serving import PATIENCE, Server, main, preloading, wait_until

# More rows than anyone will wait for.
ENDLESS = "query --agg count --every 1ms --fill zero"

setUpModule = database_fill


def started(server, shape):
    """Gives a connection and its response, of which only the headers are read."""
    connection = server.connect()
    connection.request("GET", path_of(shape))
    return connection, connection.getresponse()


def threads_of(server):
    return set(os.listdir(f"/proc/{server.process.pid}/task"))


class Interruptions(unittest.TestCase):
    def test_the_time_limit_before_the_first_byte(self):
        with Server("--query-timeout", "50ms", db=DB) as server:
            answer = server.request("GET", path_of(ENDLESS + " --plot"))
            self.assertEqual((answer.status, "--query-timeout" in answer.error), (503, True))
            self.assertEqual(cli(server.url, ENDLESS + " --plot"), (1, b"", f"tsdb-cli: {answer.error}\n"))

    def test_the_time_limit_breaks_a_stream_and_ends_a_query_that_nobody_reads(self):
        with Server("--query-timeout", "2s", db=DB) as server:
            connection = server.connect()
            connection.request("GET", "/ping")
            connection.getresponse().read()
            idle = threads_of(server)
            connection.request("GET", path_of(ENDLESS))
            response = connection.getresponse()
            self.assertEqual(response.status, 200)
            command = [sys.argv[1], "query", server.url, *ENDLESS.split()[1:]]
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as client:
                client.stdout.peek(1)
                # Of the threads that came since, only the one of the second connection stays.
                wait_until(lambda: len(threads_of(server) - idle) <= 1)
                self.assertRaises(http.client.IncompleteRead, response.read)
                message = client.communicate()[1].decode()
            self.assertEqual(client.returncode, 1)
            self.assertRegex(message, r"breaks off after \d+ bytes .* limit of 2 s")
            connection.close()

    def test_a_client_that_stalls_has_its_place_only_until_the_time_limit(self):
        with Server("--max-queries", 1, "--query-timeout", "2s", db=DB) as server:
            connection, response = started(server, ENDLESS)
            self.assertEqual(response.status, 200)
            wait_until(lambda: server.request("GET", ROUTE + "series").status == 200)
            self.assertRaises(http.client.IncompleteRead, response.read)
            connection.close()

    def test_a_client_that_leaves_frees_its_place(self):
        with Server("--max-queries", 1, "--query-timeout", "1h", db=DB) as server:

            def is_free():
                return server.request("GET", ROUTE + "series").status == 200

            connection, response = started(server, ENDLESS)
            self.assertFalse(is_free())
            self.assertRegex(cli(server.url, "series")[2], "503: .*--max-queries")
            response.close()
            connection.close()
            wait_until(is_free)

            # A chart sends nothing until it is whole.
            with contextlib.closing(server.connect()) as connection:
                wait_until(lambda: server.metrics()["tsdb_queries"] == 0)
                connection.request("GET", path_of(ENDLESS + " --plot"))
                wait_until(lambda: server.metrics()["tsdb_queries"] == 1)
            wait_until(is_free)

            for options in [], ["--plot"]:
                wait_until(lambda: server.metrics()["tsdb_queries"] == 0)
                command = [sys.argv[1], "query", server.url, *ENDLESS.split()[1:], *options]
                with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as client:
                    wait_until(lambda: server.metrics()["tsdb_queries"] == 1)
                    client.stdout.close()
                    self.assertEqual((client.stderr.read(), client.wait()), (b"", 1))
            wait_until(lambda: server.metrics()["tsdb_queries"] == 0)
            self.assertEqual(server.request("HEAD", path_of(ENDLESS)).status, 200)
            wait_until(is_free)

    def test_a_client_that_has_finished_sending_gets_its_answer(self):
        with Server("--query-timeout", "2s", db=DB) as server:

            def answer_to(shape):
                with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as client:
                    client.sendall(f"GET {path_of(shape)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                    client.shutdown(socket.SHUT_WR)
                    with http.client.HTTPResponse(client) as response:
                        response.begin()
                        return response.status, response.read()

            for shape in "series", "query --agg count", STREAMED[2]:
                self.assertTrue(answer_to(shape) == (200, cli(DB, shape)[1]), shape)
            # This one lasts until the server has asked whether the client is still there.
            self.assertIn(b"--query-timeout", answer_to(ENDLESS + " --plot")[1])

    @unittest.skipUnless(shutil.which("faketime"), "needs faketime")
    def test_a_stream_outlasts_a_pause_that_would_close_an_idle_connection(self):
        library = subprocess.check_output(["faketime", "-m", "now", "printenv", "LD_PRELOAD"], text=True).strip()
        with Server("--query-timeout", "10h", db=DB, env=preloading(library, FAKETIME="+0 x100")) as server:
            connection, response = started(server, ENDLESS)
            with contextlib.closing(server.connect()) as idle:
                time.sleep(0.5)
                idle.request("GET", ROUTE + "series")
                idle.getresponse().read()
                self.assertEqual(idle.sock.recv(1), b"")
            time.sleep(1)
            self.assertEqual(len(response.read(32 << 20)), 32 << 20)
            response.close()
            connection.close()

    def test_http_1_0_gets_only_results_that_are_known_to_be_whole(self):
        with Server("--max-queries", 1, db=DB) as server:

            def status_of(shape):
                with socket.create_connection(("127.0.0.1", server.port)) as client:
                    client.sendall(f"GET {path_of(shape)} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
                    with client.makefile("rb") as answer:
                        return int(answer.read(1 << 20).split()[1])

            self.assertEqual(status_of(ENDLESS), 505)
            wait_until(lambda: status_of("series") == 200)

    def test_memory_does_not_grow_with_the_result(self):
        with Server(db=DB) as server:

            def megabytes_after(count):
                for _ in range(count):
                    self.assertEqual(len(response.read(1 << 20)), 1 << 20)
                return int(Path(f"/proc/{server.process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) >> 10

            connection, response = started(server, ENDLESS)
            early = megabytes_after(20)
            self.assertLess(megabytes_after(100) - early, 25)
            response.close()
            connection.close()


if __name__ == "__main__":
    main()
