"""Drives `make run`, or its script, as a person at a terminal does."""

import contextlib
import json
import os
import re
import signal
import subprocess
from dataclasses import dataclass
from urllib.request import ProxyHandler, Request, build_opener


@dataclass
class FirstRun:
    text: str

    @property
    def url(self):
        return re.search(r"running at (http://127\.0\.0\.1:\d+)", self.text)[1]

    def offered(self, words):
        """The one indented line to paste that holds these words."""
        [line] = [line.strip() for line in self.text.splitlines() if line.startswith("  ") and words in line]
        return line

    def get(self, path, token_file):
        request = Request(f"{self.url}/api/v1/projects/examples/{path}",
                          headers={"Authorization": f"Bearer {token_file.read_text().strip()}"})
        with build_opener(ProxyHandler({})).open(request, timeout=30) as reply:
            return json.load(reply)


@contextlib.contextmanager
def first_run(command, **popen):
    """Waits for the closing words, and presses Ctrl-C afterwards."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, start_new_session=True, **popen) as process:
        try:
            text = ""
            while "Ctrl-C stops" not in text:
                line = process.stdout.readline()
                assert line, text[-6000:]
                text += line
            yield FirstRun(text)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGINT)
            process.communicate(timeout=60)
