"""The main job outside the checkout, in a minimal Debian 12 that has only make and git. `make test-packages` runs it.

The root is made by debootstrap from this machine's mirror, or copied from the folder that CLEAN_ROOT names.
The clone is of the checkout's last commit.
"""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from support.first_run import first_run
from support.jobs import Machine, Pipeline, recipe
from support.postgres import free_port
from support.programs import PLAIN_BUILD, ROOT

SUITE = "bookworm"
CERTIFICATES = "usr/local/share/ca-certificates"
INSTALL = "apt-get install -y -qq --no-install-recommends"
CLONE = "git clone -q file:///srv/tailmark.git ~/tailmark && cd ~/tailmark"

MAIN_JOB = """
tailmark-server --db /var/lib/tailmark/tailmark.db --listen 127.0.0.1:0 >/tmp/out & trap 'kill $!; wait $!' EXIT
for _ in $(seq 300); do grep -q listening /tmp/out && break; sleep 0.1; done
export TAILMARK_SERVER=$(sed -n 's/.*listening on //p' /tmp/out) TAILMARK_PROJECT=demo
export TAILMARK_TOKEN_FILE=/var/lib/tailmark/tailmark.db.admin-token
tailmark run --name listing --repeats 120 -- ls /usr >&2
tailmark history listing --csv
"""


def host(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


class Root:
    def __init__(self, folder):
        self.folder = folder

    def command(self, script, user="root"):
        """Whatever the script starts ends with it."""
        return [
            shutil.which("unshare"), "--pid", "--kill-child", "--mount-proc", f"--root={self.folder}", "--wd=/",
            "setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups",
            "env", "-i", "PATH=/usr/local/bin:/usr/bin:/usr/sbin", f"HOME=/home/{user}",
            "DEBIAN_FRONTEND=noninteractive", "NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt",
            *(f"{name}={value}" for name, value in os.environ.items() if re.match("(?i)\\w+_proxy$|npm_config_", name)),
            "sh", "-ec", f"{script}\nexit",
        ]

    def run(self, script, user="root", status=0):
        done = subprocess.run(self.command(script, user), stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == status, (done.stdout + done.stderr)[-6000:]
        return done

    def has(self, package):
        return package in self.run("dpkg-query -W -f '${Package}\\n'").stdout.split()


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    assert os.geteuid() == 0, "making a clean root needs root"
    if "CLEAN_ROOT" in os.environ:
        return Path(os.environ["CLEAN_ROOT"])
    folder = tmp_path_factory.mktemp("base")
    mirrors = host("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", f"Codename: {SUITE}").split()
    host("debootstrap", "--variant=minbase", "--include=make,git", SUITE, folder, *mirrors[:1])
    return folder


@pytest.fixture
def root(base, tmp_path):
    """A fresh copy that reaches the network as this machine does, has the user `user`, and runs no service."""
    folder = tmp_path / "root"
    host("cp", "-a", base, folder)
    settings = re.findall(r"^Acquire::(?:https?::Proxy|Check-).*\n", host("apt-config", "dump"), re.MULTILINE)
    (folder / "etc/apt/apt.conf.d/90host").write_text("".join(settings))
    if Path("/", CERTIFICATES).is_dir():
        shutil.copytree(Path("/", CERTIFICATES), folder / CERTIFICATES, dirs_exist_ok=True)
    (folder / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    (folder / "usr/sbin/policy-rc.d").chmod(0o755)
    host("git", "clone", "-q", "--bare", "--no-hardlinks", ROOT, folder / "srv/tailmark.git")
    made = Root(folder)
    made.run("mkdir /home/root; useradd -m user; git config --system safe.directory '*'")
    made.run("! command -v update-ca-certificates || update-ca-certificates")
    yield made
    shutil.rmtree(folder)


def test_the_packages(root):
    for package in (PLAIN_BUILD / "deb").glob("*.deb"):
        shutil.copy(package, root.folder / "srv")
    root.run(f"apt-get purge -y -qq --autoremove git make; apt-get update -qq; {INSTALL} /srv/tailmark_*.deb")
    assert not root.has("libmicrohttpd12")
    assert '"samples"' in root.run("tailmark run --output - -- true", "user").stdout

    root.run(f"{INSTALL} /srv/tailmark-server_*.deb")
    assert len(root.run(MAIN_JOB, "tailmark").stdout.splitlines()) == 2
    assert "Permission denied" in root.run("ls /var/lib/tailmark", "user", status=2).stderr

    root.run(f"{INSTALL} systemd")
    assert root.run("systemctl is-enabled tailmark-server").stdout == "enabled\n"
    assert not root.run("systemd-analyze verify --man=no tailmark-server.service 2>&1").stdout
    review = root.run("systemd-analyze security --offline=yes --threshold=20 tailmark-server.service").stdout
    print(review.splitlines()[-1])

    root.run("dpkg --purge tailmark tailmark-server; test ! -e /usr/libexec/tailmark; dpkg -i /srv/*.deb")
    assert len(root.run(MAIN_JOB, "tailmark").stdout.splitlines()) == 3


def test_the_runner_alone_from_a_clone(root):
    root.run(f"{CLONE} && make runner && make install-runner && rm -rf ~/tailmark")
    assert not any(map(root.has, ("nodejs", "libmicrohttpd-dev", "libsqlite3-dev", "libpq-dev")))
    assert '"samples"' in root.run("tailmark run --output - -- true", "user").stdout


def test_the_servers_runner_needs_only_libc_and_curl(root, server):
    root.run(f"apt-get purge -y -qq --autoremove git make libexpat1; apt-get update -qq; {INSTALL} curl")
    assert not any(map(root.has, ("gcc", "libglib2.0-0", "libcjson1", "libcsv3", "libexpat1")))
    settings = "export " + " ".join(f"{name}={value}" for name, value in server.cli_env().items())
    [line] = re.findall(r"script=.*", recipe("merge_group"))
    started = time.monotonic()
    root.run(f"{settings}\n{line}", "user")
    print(f"\nInstalling took {time.monotonic() - started:.2f} s at a load of {os.getloadavg()[0]:.1f} (goal: 5 s).")
    root.run(f"{settings}\n~/.local/bin/tailmark run --name listing --repeats 20 -- ls /usr", "user")
    assert len(server.history("listing")) == 1


class RootMachine(Machine):
    def __init__(self, root):
        self.root, self.home, self.outside = root, Path("/home/user"), root.folder / "home/user"

    def command(self, script):
        return self.root.command(script, "user")


@pytest.mark.parametrize("words", ["merge_group", "rules:"])
def test_a_recipe_from_install_to_a_failed_pull_request(root, server, tmp_path, words):
    root.run(f"git config --system --unset safe.directory; apt-get update -qq; {INSTALL} curl")
    project = Pipeline(recipe(words), server, RootMachine(root), tmp_path / "upstream")
    project.fill_main(pushes=5)  # a sixth would be judged, on a machine that may be busy
    project.fail_the_pull_request()
    assert "dubious ownership" in root.run("cd ~/app; git status", "user", status=128).stderr
    if project.is_github:
        project.fail_a_forks_pull_request()


def test_the_container(root, tmp_path):
    root.run("apt-get purge -y -qq --autoremove git make")
    buildah = ["buildah", f"--root={tmp_path}/images", f"--runroot={tmp_path}/run", "--storage-driver=vfs"]
    empty = host(*buildah, "from", "scratch").strip()
    host(*buildah, "add", empty, root.folder, "/")
    host(*buildah, "config", "--env=NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt", empty)
    host(*buildah, "commit", "--rm", empty, "base")
    host(*buildah, "build", "--isolation=chroot", "--pull-never", "--build-arg=BASE=localhost/base",
         "--tag=tailmark", ROOT)

    container = host(*buildah, "from", "--pull-never", "localhost/tailmark").strip()
    entry = json.loads(host(*buildah, "inspect", container))["OCIv1"]["config"]["Entrypoint"]
    data = tmp_path / "data"
    host("install", "-d", "-o900", "-g900", data)
    run = [*buildah, "run", "--isolation=chroot", f"--volume={data}:/var/lib/tailmark", container, "--"]
    address = f"127.0.0.1:{free_port()}"  # the container has this machine's network
    with subprocess.Popen([*run, *entry, "--listen", address], stdout=subprocess.PIPE, text=True,
                          start_new_session=True) as started:
        try:
            assert "listening on" in started.stdout.readline()
            told = host(*run, "tailmark", "run", f"--server={address}", "--repeats=3", "--", "true")
            assert "p50" in told and "/signin#" in host(*run, "tailmark", "login", f"--server={address}")
            assert b"sha256=" in build_opener(ProxyHandler({})).open(f"http://{address}/install.sh").read()
        finally:
            os.killpg(started.pid, signal.SIGTERM)
    assert (data / "tailmark.db").stat().st_uid == 900


def test_make_run_from_a_clone(root):
    told = root.run(f"{CLONE}\nmake run", "user", status=2).stderr
    [command] = re.findall(r"^  su -c '(.*)'$", told, re.MULTILINE)

    root.run(CLONE)
    token = root.folder / "home/root/tailmark/data/tailmark.db.admin-token"
    make_run = "cd ~/tailmark\nmake run LISTEN=127.0.0.1:0"
    started, spent = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with first_run(root.command(make_run)) as first:
        seconds, load = time.monotonic() - started, os.getloadavg()[0]
        runs = len(first.get("runs", token)["runs"])
        assert runs > 1 and all(row["p50"] > 0 for row in first.get("overview", token)["rows"])
        # What root has installed is what the user was told to install.
        assert command.endswith(re.search(r"^Installing:(.*)", first.text, re.MULTILINE)[1])
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - spent
    print(f"\nThe first make run took {seconds:.0f} s ({spent:.0f} s of CPU) at a load of {load:.1f} (goal: 180 s).")
    with first_run(root.command(make_run)) as second:
        assert len(second.get("runs", token)["runs"]) == 2 * runs and "  cc " not in second.text
    with first_run(root.command(make_run, "user")) as unprivileged:
        assert "Installing" not in unprivileged.text
