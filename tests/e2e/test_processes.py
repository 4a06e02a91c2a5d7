"""Nothing that the runner started outlives it, however it was started and however the runner ends."""

import json
import os
import signal
import subprocess

import pytest

from support.programs import BUILD
from support.repository import Repository
from support.standin import StandIn
from support.workloads import FEW, has_ended, lines_in, python_suite, wait_until, write

ESCAPES = 4


@pytest.fixture
def escape(tmp_path):
    """A script that leaves processes outside its group and session, and then runs its arguments."""
    write(tmp_path / "stay", f"trap '' TERM HUP INT; echo $$ >> {tmp_path}/pids; exec sleep 60\n")
    script = write(tmp_path / "escape", f"""\
        #!/bin/sh
        cd {tmp_path}; : > pids
        {{ timeout 60 sh stay & setsid sh stay & (setsid sh -c 'sh stay &' &); sh stay & }} > /dev/null 2>&1
        until [ $(wc -l < pids) = {ESCAPES} ]; do sleep 0.01; done
        cat pids >> escaped
        exec "$@"
        """)
    script.chmod(0o755)
    yield script
    for pid in survivors(tmp_path):
        os.kill(int(pid), signal.SIGKILL)


def survivors(folder):
    return [pid for pid in lines_in(folder / "escaped") if not has_ended(pid)]


@pytest.fixture
def suspicious():
    """A server that always asks for a repeat."""
    with StandIn(lambda request: (200, {"verdict": "inconclusive", "repeat": ["b"], "results": []})) as stand_in:
        yield stand_in


@pytest.fixture(params=["command", "setup", "validator", "function", "build", "git", "rerun"])
def hanging(request, tailmark, tmp_path, escape):
    """The arguments of a runner that starts the escaping processes in one of its ways, and then hangs."""
    hang = f"{escape} sleep 60"
    if request.param == "function":
        return ["suite", python_suite(tmp_path / "s.py", f"""
            import os
            @suite.case()
            def hang():
                return Work(lambda: os.system("{hang}"), validate=bool)
            """)]
    if request.param == "rerun":
        write(tmp_path / "b.json", json.dumps({"results": [{"benchmark": "b", "samples_ms": [1]}]}))
        return ["check", "--server", request.getfixturevalue("suspicious").url, "b.json", "--rerun", f"{hang} #"]
    if request.param == "git":
        write(tmp_path / "bin/git", f'#!/bin/sh\ncase "$1" in read-tree|checkout|reset) {hang};; esac\n'
              'exec /usr/bin/git "$@"\n').chmod(0o755)
        tailmark.env["PATH"] = f"{tmp_path}/bin:{tailmark.env['PATH']}"
    if request.param in ("build", "git"):
        tailmark.folder = Repository.create(tmp_path / "app", commits=2).path
        tailmark.env["TMPDIR"] = str(tmp_path)
        return ["bisect", "HEAD~", "HEAD", "--build", hang, "--", "true"]
    if request.param == "command":
        return ["run", "--", escape, "sleep", "60"]
    return ["run", "--repeats", "1", f"--{request.param}", hang, "--", "true"]


def end_by(tailmark, tmp_path, arguments, number, send):
    runner = subprocess.Popen([BUILD / "tailmark", *arguments], cwd=tailmark.folder, env=tailmark.env,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True,
                              preexec_fn=lambda: number == signal.SIGKILL or signal.signal(number, signal.SIG_DFL))
    wait_until(lambda: (tmp_path / "escaped").exists() and len(survivors(tmp_path)) == ESCAPES)
    send(runner.pid, number)
    return runner.wait(20)


@pytest.mark.parametrize("number, send", [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill),
                                          (signal.SIGHUP, os.kill)])
def test_an_interrupted_runner_ends_last(tailmark, tmp_path, hanging, number, send):
    assert end_by(tailmark, tmp_path, hanging, number, send) == 2
    assert not survivors(tmp_path)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_killed_runner_is_cleaned_up_after(tailmark, tmp_path, hanging, send):
    end_by(tailmark, tmp_path, hanging, signal.SIGKILL, send)
    wait_until(lambda: not survivors(tmp_path))


@pytest.mark.parametrize("hanging", ["command", "rerun"], indirect=True)
def test_a_time_out_ends_everything(tailmark, tmp_path, hanging):
    assert "timed out after 2" in tailmark(hanging[0], "--timeout", "2s", *hanging[1:], status=2).stderr
    assert not survivors(tmp_path)


@pytest.mark.parametrize("script", ["exec > >(sleep 0.2; cat); cat $1",
                                    "head -c 20 $1 > /dev/stdout; tail -c +21 $1 > /dev/stdout"])
def test_output_is_read_to_its_end(tailmark, tmp_path, suspicious, script):
    results = write(tmp_path / "b.json", json.dumps({"results": [{"benchmark": "b", "samples_ms": [1]}]}))
    command = f"bash {write(tmp_path / 'print', script)} {results} #"
    tailmark("check", "--server", suspicious.url, results, "--rerun", command)
    assert len(suspicious.requests) == 2
    tailmark("ab", "--base", "HEAD", "--harness", command, "--repeats", "1",
             cwd=Repository.create(tmp_path / "app").path)


def test_a_builds_last_words_come_through_a_filter(tailmark, tmp_path):
    script = write(tmp_path / "build", "exec 2> >(sleep 0.2; cat); echo the-cause >&2; exit 1")
    assert "the-cause" in tailmark("ab", "--base", "HEAD", "--build", f"bash {script}", "--", "true",
                                   cwd=Repository.create(tmp_path / "app").path, status=2).stderr


def test_success_ends_everything_but_strangers(tailmark, tmp_path, escape):
    """The shell's own job is a child of the runner, which did not start it."""
    subprocess.run(["sh", "-c", 'sleep 60 & echo $! > stranger; exec "$@"', "sh", BUILD / "tailmark", "run", "--warmup",
                    "0", "--repeats", "2", "--", escape, "true"], cwd=tmp_path, env=tailmark.env, check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    [stranger] = lines_in(tmp_path / "stranger")
    assert not has_ended(stranger)
    os.kill(int(stranger), signal.SIGKILL)
    assert not survivors(tmp_path)


def test_a_prepared_server_lives_as_long_as_its_case(tailmark, tmp_path, escape):
    write(tmp_path / "s.ini", f"""
        [served]
        prepare = {escape} true
        command = sh -c 'kill -0 $(cat pids)'
        cleanup = pid=$(head -1 pids); kill -9 $pid && while kill -0 $pid; do sleep 0.01; done
        """)
    tailmark("suite", *FEW, "--timeout", "20s", "s.ini")
    assert not survivors(tmp_path)
