"""Starts `tracefold view` for a test, and asks it questions.

    with Viewing(trace, "--inline") as view:
        view.address                       # The page's, for a browser.
        view.ask("flame", tid=5)           # The answer's JSON. Write `from` as from_.
        view.ask("call", status=400)       # An error's JSON.
"""
import http.client
import json
import signal
import subprocess
import tempfile
import time
from urllib.parse import urlencode, urlsplit

from support import TRACEFOLD

PATIENCE = 120


class Viewing:
    """Once it has ended, `errors` is what the command wrote to standard error. `options` are those of Popen."""

    def __init__(self, *arguments, opens_browser=False, **options):
        self.errors = None
        self.log = tempfile.TemporaryFile("w+", errors="replace")
        command = [TRACEFOLD, "view", *([] if opens_browser else ["--no-open"]), *map(str, arguments)]
        self.process = subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=self.log, **options)
        self.address = self.process.stdout.readline().strip()
        if not self.address:
            raise AssertionError(f"{command} exited with {self.end()}:\n{self.errors}")
        self.port, self.root = urlsplit(self.address).port, urlsplit(self.address).path

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        status = self.end()
        if status and not kind:
            raise AssertionError(f"tracefold view exited with {status}:\n{self.errors}")

    def end(self, how=signal.SIGTERM):
        """Returns the exit status."""
        if self.errors is None:
            self.process.send_signal(how)
            try:
                self.process.wait(PATIENCE)
            finally:
                self.process.kill()
                self.process.stdout.close()
                with self.log:
                    self.log.seek(0)
                    self.errors = self.log.read()
        return self.process.returncode

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def request(self, path, method="GET", **options):
        """The response to any request, with its bytes in `body`. The path is the whole one."""
        connection = self.connect()
        try:
            connection.request(method, path, **options)
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def path_of(self, question, **parameters):
        query = urlencode({name.rstrip("_"): value for name, value in parameters.items()})
        return f"{self.root}api/{question}{'?' if query else ''}{query}"

    def ask(self, question, status=200, **parameters):
        response = self.request(self.path_of(question, **parameters))
        if response.status != status:
            raise AssertionError(f"{question} {parameters} gave {response.status}, not {status}: {response.body[:500]}")
        return json.loads(response.body)

    def wait_until_idle(self):
        """Until the viewer is prepared, and no query runs."""
        deadline = time.monotonic() + PATIENCE
        while work := self.ask("progress")["work"]:
            if time.monotonic() > deadline:
                raise AssertionError(f"still at work: {work}")
            time.sleep(0.01)
