"""tailmark run: one command."""

import json
import os
import signal
import subprocess

import pytest

from support.programs import BUILD
from support.workloads import (FEW, MIB, SOURCES, compile_c, document, has_ended, lines_in, only_result, wait_until,
                               write)

COUNTING = ("--", "sh", "-c", "echo $PPID >> calls")


@pytest.fixture(scope="module")
def touch(tmp_path_factory):
    return compile_c(SOURCES / "touch.c", tmp_path_factory.mktemp("touch") / "touch", "-static")


def test_makes_exactly_the_default_calls(tailmark, tmp_path):
    run = document(tailmark, "run", "--name", "count", "--frames", 15, "--meta", "a=b", *COUNTING)
    [result] = run["results"]
    assert len(lines_in(tmp_path / "calls")) == 220
    assert (result["benchmark"], result["unit"], result["warmup"], result["frames"]) == ("count", "ns", 20, 15)
    assert len(result["samples"]) == 200
    assert {"cpu", "arch", "cores", "memory", "kernel", "host"} <= set(run["machine"])
    assert run["metadata"] == {"a": "b"}
    assert os.path.exists(run["environment"]["libraries"]["libc"]["path"])
    assert result["metadata"]["observed"]["threads"] == "unverified"


def test_samples_hold_the_command_and_not_its_setup(tailmark):
    samples = only_result(tailmark, "run", "--warmup", 0, "--repeats", 2, "--setup", "sleep 0.2", "sleep", "0.01")
    assert 10e6 <= min(samples["samples"]) < 200e6


def test_the_commands_output_never_reaches_the_document(tailmark):
    for flags in ([], ["--show-output"]):
        done = tailmark("run", *FEW, *flags, "--output", "-", "--name", "x", "--", "echo", "noise")
        assert len(json.loads(done.stdout)["results"]) == 1
        assert ("noise" in done.stderr) == bool(flags)
        assert "\r" not in done.stderr


@pytest.mark.parametrize("separator", [["--"], []])
def test_the_command_keeps_all_its_words(tailmark, separator):
    tailmark("run", *FEW, "--validator", "grep -x 'a --repeats -- b'", *separator, "echo", "a", "--repeats", "--", "b")


def test_posts_and_saves(tailmark, server, tmp_path):
    done = tailmark("run", *FEW, "--project", "p", "--output", "run.json", "true",
                    env=server.cli_env())
    assert f"{server.url}/projects/p/" in done.stdout + done.stderr
    assert len(json.loads((tmp_path / "run.json").read_text())["results"][0]["samples"]) == 3


def test_output_through_a_link_keeps_the_link(tailmark, tmp_path):
    (tmp_path / "link").symlink_to("real.json")
    tailmark("run", *FEW, "--output", "link", "true")
    assert (tmp_path / "link").is_symlink() and json.loads((tmp_path / "real.json").read_text())["results"]


@pytest.mark.parametrize("command, words", [
    (["sh", "-c", "echo early >&2; test -e seen || exec touch seen; printf 'bad\\033[2J\\377' >&2; exit 3"],
     ["status 3", "early\nbad [2J"]),
    (["sh", "-c", "kill -SEGV $$"], ["signal 11"]),
    (["no-such-program"], ["no-such-program", "not found"]),
    (["/etc/passwd"], ["Permission denied"]),
])
def test_a_failure_stops_the_run_and_says_why(tailmark, tmp_path, command, words):
    done = tailmark("run", "--name", "x", "--output", "run.json", "--", *command, status=2)
    assert all(word in done.stderr for word in words), done.stderr
    assert done.stderr.count("early") <= 1
    assert not (tmp_path / "run.json").exists() and not done.stdout


def test_the_validator_reads_the_last_output(tailmark):
    tailmark("run", *FEW, "--validator", 'test "$(cat)" = four', "echo", "four")
    assert "validation failed" in tailmark("run", *FEW, "--validator", "grep five", "echo", "four", status=2).stderr


def test_a_time_out_ends_the_whole_group(tailmark, tmp_path):
    done = tailmark("run", "--timeout", "500ms", "--", "sh", "-c", "sleep 60 & echo $! > pid; wait", status=2)
    assert "timed out after 500 ms" in done.stderr
    wait_until(lambda: has_ended(lines_in(tmp_path / "pid")[0]))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_runner(tailmark, tmp_path, number):
    runner = subprocess.Popen([BUILD / "tailmark", "run", "--", "sh", "-c", "sleep 60 & echo $! > p; mv p pid; wait"],
                              cwd=tmp_path, env=tailmark.env, stderr=subprocess.DEVNULL,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until((tmp_path / "pid").exists)
    runner.send_signal(number)
    assert runner.wait(20) == (2 if number == signal.SIGINT else -9)
    wait_until(lambda: has_ended(lines_in(tmp_path / "pid")[0]))


@pytest.mark.parametrize("flags, word", [
    (["--repeats", "0"], "--repeats"), (["--warmup", "-1"], "--warmup"), (["--frames", "0"], "--frames"),
    (["--frames", "1.5"], "--frames"), (["--timeout", "soon"], "--timeout"), (["--budget", "33"], "not a budget"),
    (["--budget", "1MiB"], "--memory"), (["--pin", "1000"], "CPU 1000"), (["--name", " "], "--name"),
    (["--pin", "1000", "--pin", "0"], "CPU 1000"),
    (["--output", "no/such/file"], "--output"), (["--fps", "30", "--may-miss", "0.05"], "5%"),
])
def test_bad_flags_are_refused_before_any_call(tailmark, tmp_path, flags, word):
    assert word in tailmark("run", *flags, *COUNTING, status=2).stderr
    assert not (tmp_path / "calls").exists()


def test_the_environment_loses_tokens_and_keeps_thread_settings(tailmark, tmp_path):
    secrets = dict.fromkeys(["TAILMARK_TOKEN", "TAILMARK_ADMIN_TOKEN", "GITHUB_TOKEN", "CI_JOB_TOKEN"], "hunter2")
    dump = ("--", "sh", "-c", "env > env; ls /proc/self/fd > files")
    del tailmark.env["TAILMARK_NO_PROFILE"]
    tailmark("run", *FEW, *dump, env=secrets | {"OMP_NUM_THREADS": "7"})
    seen = (tmp_path / "env").read_text()
    assert "hunter2" not in seen and "TAILMARK" not in seen and "MKL_NUM_THREADS" not in seen
    assert "OMP_NUM_THREADS=7" in seen
    assert lines_in(tmp_path / "files") == ["0", "1", "2", "3"]  # the last is the listing's own
    assert only_result(tailmark, "run", *FEW, "--threads", 2, *dump)["params"] == {"threads": 2}
    assert "MKL_NUM_THREADS=2" in lines_in(tmp_path / "env")


def test_pinning(tailmark, tmp_path):
    cpu = max(os.sched_getaffinity(0))
    tailmark("run", *FEW, "--pin", cpu, "--", "sh", "-c", "grep Cpus_allowed_list /proc/self/status > cpus")
    assert (tmp_path / "cpus").read_text().split()[1] == str(cpu)


def test_processes_share_the_samples_and_each_warms_up(tailmark, tmp_path):
    assert len(only_result(tailmark, "run", "--processes", 3, "--warmup", 2, "--repeats", 7, *COUNTING)["samples"]) == 7
    calls = lines_in(tmp_path / "calls")
    assert (len(calls), len(set(calls))) == (13, 3)


def test_few_rounds_hide_the_tail(tailmark):
    shown = tailmark("run", *FEW, "true").stdout
    assert "range" in shown and "p99" not in shown and shown.count("rounds") == 1
    assert "few_samples" in tailmark("run", "--repeats", 30, "true").stdout


def test_a_budget_is_sampled_until_decided(tailmark, touch):
    done = tailmark("run", "--fps", 3, "--frames", 15, "--output", "-", touch)
    assert len(json.loads(done.stdout)["results"][0]["samples"]) == 368
    assert "Budget met" in done.stderr and "deadline is 5.00 s" in done.stderr and "fps at p99" in done.stderr
    assert "Budget missed" in tailmark("run", "--budget", "p95:1us", touch, status=1).stdout
    assert "at least 368" in tailmark("run", "--budget", "5s", *FEW, touch).stdout
    assert only_result(tailmark, "run", "--fps", 1, "--may-miss", "5%", touch)["budget"] == {"percentile": 95, "fps": 1}


def test_automatic_repeats_end_with_the_time(tailmark):
    result = only_result(tailmark, "run", "--repeats", "auto", "--warmup", "auto", "--max-time", 0.3, "sleep", 0.02)
    assert 5 <= len(result["samples"]) <= 15 and 1 <= result["warmup"] <= 8


def test_peak_rss_is_the_commands_own(tailmark, touch):
    empty = only_result(tailmark, "run", "--memory", touch)
    assert (empty["metric"], empty["unit"], len(empty["samples"])) == ("peak_rss", "bytes", 5)
    assert 0 < max(empty["samples"]) < 2 * MIB
    assert all(32 * MIB <= peak <= 34 * MIB for peak in only_result(tailmark, "run", "--memory", touch, 32)["samples"])
    tailmark("run", "--memory", "--budget", "4MiB", touch, 8, status=1)


@pytest.mark.once
@pytest.mark.parametrize("flags, cause", [
    (["-fsanitize=address"], "AddressSanitizer"), (["-fsanitize=undefined"], "UndefinedBehaviorSanitizer"),
    (["--coverage"], "coverage"), (["--coverage", "-s"], "coverage"),
])
def test_instrumented_programs_are_refused(tailmark, tmp_path, flags, cause):
    program = compile_c(SOURCES / "touch.c", tmp_path / "program", *flags)
    assert f"under {cause}" in tailmark("run", *FEW, program, status=2).stderr


@pytest.mark.parametrize("command, cause", [
    (["valgrind", "true"], "valgrind"), (["env", "A=1", "strace", "true"], "strace"),
    (["sh", "-c", "gdb -batch -ex run true"], "gdb"), (["python3", "-m", "cProfile", "x.py"], "profiling"),
])
def test_tools_in_the_command_are_refused(tailmark, command, cause):
    said = tailmark("run", "--name", "x", "--", *command, status=2).stderr
    assert "refusing" in said and cause in said


@pytest.mark.plain_build
def test_a_traced_runner_refuses_unless_overridden(tailmark):
    def traced(*flags):
        return subprocess.run(["strace", "-f", "-o", os.devnull, BUILD / "tailmark", "run", *map(str, FEW), *flags,
                               "true"], env=tailmark.env, cwd=tailmark.folder, capture_output=True, text=True)

    refused = traced()
    assert refused.returncode == 2 and "debugger or tracer" in refused.stderr
    [result] = json.loads(traced("--allow-instrumented", "--output", "-").stdout)["results"]
    assert result["conditions"]["overridden"]


@pytest.mark.plain_build
@pytest.mark.once
def test_an_installed_runner_finds_its_parts(tailmark, tmp_path):
    subprocess.run(["make", "-s", "-o", "runner", "install-runner", f"DESTDIR={tmp_path}", "PREFIX=/a b"],
                   cwd=BUILD.parent, check=True, capture_output=True)
    (tmp_path / "link").symlink_to(tmp_path / "a b/bin/tailmark")
    write(tmp_path / "s.py", "import tailmark\ns = tailmark.Suite()\ns.case('c')(lambda: (int, lambda x: x == 0))")
    for arguments in (["run", "true"], ["suite", "s.py"]):
        subprocess.run([tmp_path / "link", *arguments], cwd=tmp_path, env=tailmark.env, check=True, capture_output=True)
