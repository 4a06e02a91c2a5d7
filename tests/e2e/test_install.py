"""`make install` and the script behind `make run`. tests/packages tries them on a clean system."""

import re
import shutil
import socket
import subprocess

import pytest

from support.first_run import first_run
from support.programs import BUILD, ROOT, clean_env
from support.workloads import SOURCES, compile_c

pytestmark = [pytest.mark.once, pytest.mark.plain_build]

PROGRAM = """#include <tailmark.h>
static void call(void *context) {}
int main(void) { TailmarkLatency *latency; return tailmark_time_callable(call, 0, 1, 2, 10, &latency); }
"""


def run(folder, *command, status=0, **env):
    done = subprocess.run(list(map(str, command)), cwd=folder, env=clean_env(folder, **env), capture_output=True,
                          text=True, timeout=300)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def make(folder, *arguments):
    return run(folder, "make", "-C", ROOT, *arguments).stdout


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def check_manual(prefix):
    commands = re.findall(r"^  (\w+) +[A-Z]", run(prefix, "bin/tailmark", "--help").stdout, re.MULTILINE)
    assert {"run", "post", "check"} <= set(commands)
    for words in [["tailmark"], ["tailmark-server"], *(["tailmark", command] for command in commands)]:
        page = run(prefix, "groff", "-ww", "-man", "-Tascii", "-P-cbou", f"share/man/man1/{'-'.join(words)}.1")
        told = run(prefix, f"bin/{words[0]}", *words[1:], "--help").stdout
        assert not page.stderr and "EXAMPLES" in page.stdout
        assert set(re.findall(r"--[a-z-]+(?:=\S+)?", told)) <= set(re.findall(r"--[a-z-]+(?:=\S+)?", page.stdout))


def check_completion(prefix):
    def bash(*words):
        script = f'. share/bash-completion/completions/$0; COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _{words[0]}'
        return run(prefix, "bash", "-c", script + '; echo "${COMPREPLY[@]}"', *words).stdout.split()

    assert bash("tailmark", "his") == ["history"]
    assert bash("tailmark", "run", "--rep") == ["--repeats"]
    assert bash("tailmark", "run", "--", "ls", "--rep") == []
    assert bash("tailmark", "token", "cr") == ["create"]
    assert bash("tailmark-server", "--db", "x", "--lis") == ["--listen"]
    run(prefix, "zsh", "-n", "share/zsh/site-functions/_tailmark")
    script = "source share/fish/vendor_completions.d/tailmark.fish; complete -C 'tailmark run --repe'"
    assert run(prefix, "fish", "--no-config", "-c", script, HOME=prefix.parent).stdout.startswith("--repeats\tCalls")


def test_an_installation_works_and_can_be_removed(tmp_path):
    prefix = tmp_path / "my tools"
    make(tmp_path, "install", f"PREFIX={prefix}")
    installed = files(prefix)
    assert "Chart.js" in (prefix / "share/doc/tailmark-server/chart.js.LICENSE.txt").read_text()
    assert '"samples"' in run(tmp_path, prefix / "bin/tailmark", "run", "--repeats=3", "-o", "-", "--", "true").stdout
    (tmp_path / "bench.c").write_text(PROGRAM)
    run(tmp_path, "sh", "-c", 'eval "cc bench.c $(pkg-config --cflags --libs tailmark)" && ./a.out',
        PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    check_manual(prefix)
    check_completion(prefix)

    make(tmp_path, "install-runner", "PREFIX=/opt/x", f"DESTDIR={tmp_path}/stage")
    assert files(tmp_path / "stage/opt/x") == {name for name in installed if "tailmark-server" not in name}
    assert "prefix=/opt/x\n" in (tmp_path / "stage/opt/x/lib/pkgconfig/tailmark.pc").read_text()

    (prefix / "bin/other").touch()
    make(tmp_path, "uninstall", f"PREFIX={prefix}")
    assert files(prefix) == {"bin/other"}


def test_the_runner_is_built_without_node_or_the_server(tmp_path):
    plan = make(tmp_path, "--dry-run", "install-runner", f"BUILD={tmp_path}/build")
    assert re.findall(r"^\.ci/needs (.*)", plan, re.MULTILINE) == ["runner"]
    assert not re.search(r"npm|microhttpd|sqlite|server/", plan)


def test_one_command_installs_all_that_a_goal_lacks(tmp_path):
    """The user is nobody special, and the system has no package and no npm."""
    for name in ("sh", "sed", "tr", "grep", "flock", "find", "cat", "nproc", "mkdir", "touch"):
        (tmp_path / name).symlink_to(shutil.which(name))
    for name, body in {"dpkg-query": "exit 1", "id": "echo 1000"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    told = run(tmp_path, shutil.which("make"), "-C", ROOT, "run", f"BUILD={tmp_path}/build", PATH=tmp_path, status=2)
    [command] = re.findall(r"^  su -c '(.*)'$", told.stderr, re.MULTILINE)
    assert {"gcc", "libmicrohttpd-dev", "npm"} <= set(command.split()) and "chromium" not in command


def test_the_first_run_measures_and_the_second_keeps_the_data(tmp_path):
    data = tmp_path / "my data"
    token = data / "tailmark.db.admin-token"
    script = [ROOT / "server/run.sh", BUILD, data]
    with first_run([*script, "127.0.0.1:0"], cwd=tmp_path, env=clean_env(tmp_path, RUNS=1)) as first:
        doubts = [row["doubts"] for row in first.get("overview", token)["rows"]]
        assert len(doubts) >= 3 and any("few_samples" in each for each in doubts)
        traced = first.get(f"results/{first.offered('/results/').split('/')[-1]}/profile?calls=tail", token)
        assert "which function makes the tail" in first.text
        assert "evict_oldest" in [each["function"] for each in traced["functions"] if each["change"] > 0]
        assert first.offered("/signin#").split("#")[1] not in (data / "server.log").read_text()
        run(tmp_path, "sh", "-c", first.offered(" run --server").replace("-- ls -l /usr/bin", "--name mine -- true"))
        assert "mine" in run(tmp_path, "sh", "-c", first.offered("curl")).stdout

    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        forbidding = [compile_c(SOURCES / "forbid.c", tmp_path / "forbid"), "ptrace"]
        with first_run([*forbidding, *script, address], cwd=tmp_path, env=clean_env(tmp_path, RUNS=1)) as second:
            assert second.url != f"http://{address}" and len(second.get("runs", token)["runs"]) == 5
            assert "ptrace_scope" in second.text and "but no function" in second.text
    assert (data / "server.log").read_text().count("stopping") == 2
