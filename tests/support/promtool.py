"""Prometheus' own checker. Installing Debian's package would start a service, so only this program is unpacked."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from support.programs import PLAIN_BUILD


def program():
    unpacked = PLAIN_BUILD / "promtool"
    if found := shutil.which("promtool") or shutil.which(unpacked):
        return found
    with tempfile.TemporaryDirectory(dir=PLAIN_BUILD) as folder:
        has_own_package = subprocess.run(["apt-cache", "show", "promtool"], capture_output=True).stdout
        subprocess.run(["apt-get", "download", "promtool" if has_own_package else "prometheus"], cwd=folder, check=True)
        subprocess.run("dpkg-deb --fsys-tarfile *.deb | tar -x ./usr/bin/promtool", shell=True, cwd=folder, check=True)
        return Path(folder, "usr/bin/promtool").replace(unpacked)


def check_metrics(text):
    done = subprocess.run([program(), "check", "metrics"], input=text, capture_output=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")
