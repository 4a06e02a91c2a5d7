"""A real tailmark-server on a free loopback port, and a small HTTP client that holds it to the API's documents."""

import http.client
import json
import os
import re
import subprocess
import time
from dataclasses import dataclass
from urllib.parse import urlencode

from support.contract import check_exchange
from support.programs import BUILD, clean_env

ADMIN = "admin-token-for-tests"


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    def __init__(self, folder, db, *flags, env=None, **popen):
        self.folder, self.db, self.flags, self.popen = folder, db, flags, popen
        self.env = clean_env(folder, TAILMARK_ADMIN_TOKEN=ADMIN) | (env or {})
        self.log_path = folder / f"server-{id(self)}.log"
        self.port = 0
        self.succeeded = set()  # routes of the OpenAPI document
        self.start()

    def start(self):
        """Starts the server; after a stop, on the same port."""
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [BUILD / "tailmark-server", "--db", self.db, "--listen", f"127.0.0.1:{self.port}", *self.flags],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self.env, cwd=self.folder, **self.popen,
            )
        deadline = time.monotonic() + 30
        while not (found := re.search(r"listening on (https?://127\.0\.0\.1:(\d+))\S*\n", self.log)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.003)
        self.url, self.port = found[1], int(found[2])

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(30) == 0, self.log[-6000:]

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def cli_env(self, project="demo", token=ADMIN):
        return {"TAILMARK_SERVER": self.url, "TAILMARK_PROJECT": project, "TAILMARK_TOKEN": token}

    def request(self, method, path, body=None, /, *, token=ADMIN, headers=None, status=None, **query):
        """A path with no leading slash is below the project `demo`. A body that is not bytes is sent as JSON."""
        if not path.startswith("/"):
            path = f"/api/v1/projects/demo/{path}".rstrip("/")
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        sent = {"Content-Type": "application/json"} if body is not None else {}
        sent |= {"Authorization": f"Bearer {token}"} if token else {}
        sent |= headers or {}
        path += "?" + urlencode(query) if query else ""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, sent)
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        finally:
            connection.close()
        assert status is None or reply.status == status, (reply.status, reply.body[:2000])
        if "PYTEST_CURRENT_TEST" in os.environ:  # benchmarks time the server, not the checks
            self.check(method, path, sent, body, reply)
        return reply

    def check(self, method, path, headers, body, reply):
        route = check_exchange(method, path, headers, body, reply)
        if reply.status < 300:
            self.succeeded.add(route)

    def get(self, path, /, **options):
        return self.request("GET", path, status=200, **options).json

    def post_run(self, run, project="demo", **options):
        return self.request("POST", f"/api/v1/projects/{project}/runs", run, status=201, **options).json

    def history(self, benchmark, **query):
        """The points of the one series of this benchmark."""
        [series] = self.get("series", benchmark=benchmark)["series"]
        return self.get(f"series/{series['id']}/history", **query)["points"]
