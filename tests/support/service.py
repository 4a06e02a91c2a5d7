"""A loopback service, and the steps by which docs/load.md tests one with k6."""

import contextlib
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import manual
from support.workloads import write


@contextlib.contextmanager
def service():
    """Answers with its `status`, on a free loopback port."""
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.send_response(self.server.status())
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as started:
        started.status = lambda: 200
        threading.Thread(target=started.serve_forever, args=(0.01,)).start()
        try:
            yield started
        finally:
            started.shutdown()


def run_the_k6_script(k6, folder, env):
    """Runs the page's script against a service, with no report of usage. Gives the command that judges its log."""
    load, check = manual.commands("docs/load.md")[-2:]
    with service() as started:
        started.socket.listen(512)
        write(folder / "load.js", manual.blocks("docs/load.md", "js")[0].replace("8000", str(started.server_port)))
        subprocess.run([k6, *load.split()[1:]], cwd=folder, env=env | {"K6_NO_USAGE_REPORT": "true"}, check=True,
                       stdin=subprocess.DEVNULL, capture_output=True, timeout=100)
    return check
