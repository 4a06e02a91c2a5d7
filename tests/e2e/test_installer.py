"""/install.sh, and the runner that it installs. tests/packages tries them on a system with only libc and curl."""

import io
import re
import ssl
import subprocess
import tarfile

import pytest

from support.programs import clean_env
from support import manual
from support.standin import StandIn
from support.timed_history import create
from support.workloads import write

pytestmark = [pytest.mark.once, pytest.mark.plain_build]


@pytest.fixture
def script(server):
    return server.request("GET", "/install.sh", token=None, status=200).body.decode()


def sh(folder, script, status=0, **env):
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=clean_env(folder, **env), text=True, timeout=120,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == status, done.stdout
    return done.stdout


def test_it_installs_a_whole_runner(server, script, tmp_path):
    told = sh(tmp_path, script, TAILMARK_SERVER=f"127.0.0.1:{server.port}/", PREFIX="my tools")
    prefix = tmp_path / "my tools"
    assert f'PATH="{prefix}/bin:$PATH"' in told and not list(prefix.glob(".*"))
    linked = re.findall(r"^\t(\S+) => (.*) \(", sh(prefix, "ldd bin/tailmark libexec/*/tailmark-*"), re.MULTILINE)
    outside = {name for name, path in linked if not path.startswith(str(prefix))}
    assert outside == {"libc.so.6", "libm.so.6", "libz.so.1"}
    notices = prefix / "share/doc/tailmark"
    assert "Dave Gamble" in (notices / "notices/libcjson1").read_text() and (notices / "notices/LGPL-2.1").exists()
    assert len(re.findall(r"^  lib\S+: \S+ \S+$", (notices / "NOTICE.txt").read_text(), re.MULTILINE)) >= 6

    moved = prefix.rename(tmp_path / "moved")
    write(tmp_path / "bench.c", '#include <tailmark.h>\nint main(void) { return !&tailmark_time_callable; }\n')
    sh(tmp_path, "cc bench.c $(pkg-config --cflags --libs tailmark)", PKG_CONFIG_PATH=moved / "lib/pkgconfig")
    catch2 = "<Catch2TestRun><BenchmarkResults name='a' samples='9' iterations='1'><mean value='5'/></BenchmarkResults>"
    write(tmp_path / "results.xml", catch2 + "</Catch2TestRun>")
    sh(tmp_path, "moved/bin/tailmark run --repeats 3 -- true; moved/bin/tailmark post results.xml", **server.cli_env())
    assert len(server.get("runs")["runs"]) == 2


def test_what_init_writes_for_a_c_suite_builds_with_the_installed_library(server, script, tmp_path):
    sh(tmp_path, script, TAILMARK_SERVER=server.url, PREFIX="tools")
    [source] = manual.blocks("docs/suites.md", "c")
    repository, _ = create(tmp_path / "app", [{"bench.c": source}] * 2)
    told = sh(repository.path, "PATH=../tools/bin:$PATH; tailmark init; "
                               "tailmark check --case 'fill*' --max-time 1ms --accept '*' --no-profile")
    assert "Judged 2 of 2" in told


def test_the_archive_names_the_glibc_that_it_needs(server, script, tmp_path):
    with tarfile.open(fileobj=io.BytesIO(server.request("GET", "/runner.tar.gz", token=None).body)) as archive:
        assert all(member.uid == 0 and not member.mode & 0o022 for member in archive)
        archive.extractall(tmp_path)
    asked = re.findall(r"\(GLIBC_2\.(\d+)", sh(tmp_path, "objdump -T bin/* $(find . -name '*.so*')"))
    assert f"\nglibc=2.{max(map(int, asked))}\n" in script
    assert "arc4random" not in sh(tmp_path, "objdump -T bin/tailmark"), "glibc 2.35 lacks it"


def test_the_files_are_the_same_for_everyone_and_cannot_be_replaced(server, script):
    headers = dict.fromkeys(("Host", "X-Forwarded-Host", "X-Forwarded-Proto", "User-Agent"), "$(other)")
    for path in ("/install.sh", "//install.sh"):
        assert subprocess.check_output(
            ["curl", "-sf", *(f"-H{name}: {value}" for name, value in headers.items()), server.url + path],
            text=True) == script
    for method in ("PUT", "POST", "PATCH", "DELETE"):
        for path in ("/install.sh", "/runner.tar.gz"):
            server.request(method, path, b"x", status=405)


def test_a_refusal_names_its_cause_and_keeps_the_old_runner(server, script, tmp_path):
    old = write(tmp_path / ".local/bin/tailmark", "old")
    # This curl reaches nothing, and says that it was asked.
    write(tmp_path / "fake/curl", "#!/bin/sh\necho curl was run; exit 7\n").chmod(0o755)
    offline = {"PATH": f"{tmp_path}/fake:/usr/bin:/bin"}
    for address, cause in [
        ("", "set TAILMARK_SERVER"), ("http://tailmark.invalid", "https://"), ("ftp://tailmark.invalid", "https://"),
        ("http://127.0.0.1.invalid", "https://"), ("http://localhost.invalid/localhost", "https://"),
        ("http://127.0.0.1:1@tailmark.invalid", "must look like"), ("http://a.invalid\nlocalhost", "must look like"),
    ]:
        told = sh(tmp_path, script, 1, TAILMARK_SERVER=address, **offline)
        assert cause in told and "curl was run" not in told, address

    assert "cannot download" in sh(tmp_path, script, 1, TAILMARK_SERVER=f"{server.url}/nowhere")
    with StandIn(lambda request: (200, b"something else")) as other:
        assert "checksum" in sh(tmp_path, script, 1, TAILMARK_SERVER=other.url)
    with StandIn(lambda request: (302, b"", {"Location": f"{server.url}/runner.tar.gz"})) as redirect:
        assert "cannot download" in sh(tmp_path, script, 1, TAILMARK_SERVER=redirect.url)
    assert "PREFIX" in sh(tmp_path, script, 1, TAILMARK_SERVER=server.url, PREFIX=old)
    write(tmp_path / "fake/uname", "#!/bin/sh\necho Linux sparc64\n").chmod(0o755)
    assert re.search("not Linux sparc64.*make install-runner", sh(tmp_path, script, 1, **offline))
    assert sh(tmp_path, script[:script.rindex("\nmain")], TAILMARK_SERVER=server.url) == ""
    assert [path.name for path in (tmp_path / ".local").rglob("*")] == ["bin", "tailmark"] and old.read_text() == "old"


def test_https_is_verified(server, script, tmp_path):
    sh(tmp_path, "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
       "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out chain.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "chain.pem", tmp_path / "key.pem")
    with StandIn(lambda request: (200, server.request("GET", request.path).body), tls) as secure:
        assert "certificate" in sh(tmp_path, script, 1, TAILMARK_SERVER=secure.url)
        sh(tmp_path, script, TAILMARK_SERVER=secure.url, TAILMARK_CA_FILE="chain.pem")
    assert sh(tmp_path, ".local/bin/tailmark --version").startswith("tailmark ")
