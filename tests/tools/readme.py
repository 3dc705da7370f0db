"""The README's examples do what it shows.

usage: readme.py TSDB_CLI
"""

import os
import pty
import re
import subprocess
import sys
import tempfile
import termios
import unittest
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.DOTALL | re.MULTILINE)


def shown_on_a_terminal(command, folder):
    """Without colours, and without progress lines that were written over."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    path = f"{Path(sys.argv[1]).resolve().parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "NO_COLOR": "1", "TERM": "dumb"}
    shown = b""
    with subprocess.Popen(command, shell=True, cwd=folder, env=environment, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return process.returncode, "\n".join(line.rpartition("\r")[2] for line in shown.decode().split("\r\n"))


class Readme(unittest.TestCase):
    def test_the_shell_session_prints_what_it_shows(self):
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", blocks("console")[0], re.MULTILINE)
        self.assertGreaterEqual(len(steps), 4)
        with tempfile.TemporaryDirectory() as folder:
            for command, output in steps:
                if command.startswith("cat "):
                    Path(folder, command.removeprefix("cat ")).write_text(output)
                else:
                    self.assertEqual(shown_on_a_terminal(command, folder), (0, output), command)

    def test_the_program_is_the_one_that_the_library_and_install_tests_run(self):
        self.assertEqual(blocks("c"), [(ROOT / "tests/engine/first_program.c").read_text()])

    def test_every_page_is_listed_and_every_link_leads_to_a_file(self):
        links = set(re.findall(r"\]\(([^)#]+)", README))
        self.assertEqual({link for link in links if not (ROOT / link).is_file()}, set())
        self.assertLessEqual({f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}, links)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
