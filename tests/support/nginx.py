"""Debian's nginx on a loopback port, with a configuration from the manual."""

import contextlib
import shutil
import socket
import subprocess

from support.postgres import unprivileged, unprivileged_folder, wait_until


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def nginx(site, port, files=()):
    """Runs `site`, the inside of an `http` block that listens on `port`. `files` are copied next to it."""
    folder = unprivileged_folder()
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; pid pid; error_log stderr crit; events {{}} http {{ access_log off; {paths} {site} }}")
    for file in files:
        shutil.copy(file, folder)
    for file in folder.iterdir():
        file.chmod(0o644)
    command = [*unprivileged("TERM"), "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "log"]
    process = subprocess.Popen(command)
    try:
        wait_until(lambda: process.poll() is not None or is_listening(port))
        assert process.poll() is None, "nginx did not start"
        yield
    finally:
        process.terminate()
        process.wait(30)
        shutil.rmtree(folder)
