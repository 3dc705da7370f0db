"""What the command makes of a URL where no sound server answers: serve_strangers.py TSDB_CLI [TEST]..."""

import os
import socket
import tempfile
import unittest

from asking import cli, mock, on_terminal
from serving import main


def canned(body, status="200 OK", headers="Tsdb-Time-Limit: 9\r\n"):
    return f"HTTP/1.1 {status}\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body


class OtherServers(unittest.TestCase):
    def test_what_is_no_whole_result_is_a_failure(self):
        marked = b"HTTP/1.1 200 OK\r\nTsdb-Time-Limit: 9\r\n"
        for answer, words in [
            (b"", "no answer from"),
            (canned(b"<html>", headers=""), "not as tsdb-cli serve does"),
            (canned(b"", headers=""), "not as tsdb-cli serve does"),
            (canned(b"<html>" * 20000, "502 Bad Gateway", ""), "answers 502\n"),
            (canned(b'{"error":"no \\u001b[2J"}', "400 Bad Request", ""), "answers 400: no \\x1b[2J\n"),
            (canned(b"a,b\n1,2\n")[:-3], "breaks off after 5 bytes"),
            (marked + b"Transfer-Encoding: chunked\r\n\r\n4\r\na,b\n\r\n", "breaks off after 4 bytes"),
            (marked + b"\r\na,b\n", "does not mark"),
        ]:
            with self.subTest(words), mock(answer) as (url, _):
                code, printed, message = cli(url, "query")
                self.assertEqual((code, b"<html>" in printed), (1, False))
                self.assertIn(words, message)

    def test_a_port_that_does_not_listen(self):
        with socket.socket() as held:
            held.bind(("127.0.0.1", 0))
            code, _, message = cli(f"http://127.0.0.1:{held.getsockname()[1]}", "series")
            self.assertEqual(code, 1)
            self.assertRegex(message, "no answer from .*connect")

    def test_a_broken_chart_leaves_no_file(self):
        with mock(canned(b"<svg></svg>")[:-3]) as (url, _), tempfile.TemporaryDirectory() as folder:
            self.assertEqual((cli(url, "query --plot=a.svg", cwd=folder)[0], os.listdir(folder)), (1, []))

    def test_the_token_goes_to_no_proxy_and_follows_no_redirect(self):
        with (
            mock(canned(b"")) as (elsewhere, strays),
            mock(canned(b"", "307 Temporary Redirect", f"Location: {elsewhere}/\r\n")) as (url, requests),
        ):
            settings = {**os.environ, "TSDB_TOKEN": "t", "http_proxy": elsewhere, "no_proxy": "", "NO_PROXY": ""}
            for name in "127.0.0.1", "localhost":
                code, _, message = cli(url.replace("127.0.0.1", name) + "/below/", "series", env=settings)
                self.assertEqual((code, "never followed" in message), (1, True))
            sent = [(line, headers["Authorization"]) for line, headers in requests]
            self.assertEqual((sent, strays), ([(b"POST /below/api/v1/tsdb/series HTTP/1.1\r\n", "Bearer t")] * 2, []))

    def test_a_servers_text_cannot_command_the_terminal(self):
        body = b"a\x1b]0;title\x07\xc2\x9b2J\r\xff\n\x1b[0;38;5;33mb\x1b[0;8m"
        with mock(canned(body, headers="Tsdb-Time-Limit: 9\r\nTsdb-Note: hint%1B[2J%0A\r\n")) as (url, _):
            start = b"hint\\x1b[2J\\n\r\na\\x1b]0;title\\x07\\u009b2J\\r\\xff\r\n"
            for shape in "query", "query --format csv", "query --format json":
                self.assertEqual(on_terminal(url, shape), start + b"\\x1b[0;38;5;33mb\\x1b[0;8m")
            self.assertEqual(on_terminal(url, "query --plot"), start + b"\x1b[0;38;5;33mb\\x1b[0;8m\x1b[0;0m")

    def test_timing(self):
        with mock(canned(b"a\n")) as (url, _):
            code, printed, message = cli(url, "query --timing")
            phases = [line.split()[0] for line in message.splitlines()]
            self.assertEqual((code, printed, phases), (0, b"a\n", ["device", "connect", "wait", "receive", "total"]))


if __name__ == "__main__":
    main()
