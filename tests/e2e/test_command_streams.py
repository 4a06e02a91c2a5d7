"""What a timed command reads, where its output goes, how it may end, and what it leaves behind."""

import json
import subprocess

import pytest

from support.histories import changes, levels, post_history
from support.programs import BUILD
from support.workloads import FEW, lines_in, only_result, write

COUNT = ("sh", "-c", "wc -l >> counts")


def counts(folder):
    found = lines_in(folder / "counts")
    (folder / "counts").unlink()
    return found


def test_every_call_reads_the_whole_input(tailmark, tmp_path):
    path = write(tmp_path / "lines.txt", "a\nb\nc\n")
    for flags in ("--input", path), ("--input", "-"), ("--input", "/dev/stdin", "--concurrency", 1):
        assert only_result(tailmark, "run", *FEW, *flags, *COUNT, input="a\nb\nc\n")["conditions"]["command_input"]
        assert counts(tmp_path) == ["3"] * 4
    tailmark("ab", *FEW, "--input", "-", *["sh -c 'wc -l >> counts'"] * 2, input="a\n", status=None)
    assert set(counts(tmp_path)) == {"1"}
    tailmark("suite", *FEW, write(tmp_path / "suite.ini", """
        [count]
        prepare = seq 7 > {scratch}/numbers
        input = {scratch}/numbers
        command = sh -c 'wc -l >> counts'
    """))
    assert counts(tmp_path) == ["7"] * 4
    assert "cannot read the input 'gone'" in tailmark("run", "--input", "gone", "true", status=2).stderr
    assert "Is a directory" in tailmark("run", "--input", ".", "true", status=2).stderr


def test_a_redirected_input_is_never_dropped_in_silence(tailmark, tmp_path):
    def shell(line):
        return subprocess.run(["sh", "-c", line.replace("RUN", f"{BUILD}/tailmark run --warmup 0 --repeats 2 -- "
                                                               "sh -c 'wc -l >> counts'")],
                              cwd=tmp_path, env=tailmark.env, capture_output=True, text=True, check=True).stderr

    write(tmp_path / "lines.txt", "a\nb\n")
    assert "every call reads the file" in shell("RUN < lines.txt") and counts(tmp_path) == ["2"] * 2
    assert "--input -" in shell("cat lines.txt | RUN") and counts(tmp_path) == ["0"] * 2
    assert "--input -" in shell("while read line; do RUN; done < lines.txt") and counts(tmp_path) == ["0"] * 4
    assert shell("RUN < /dev/null") == ""


@pytest.mark.parametrize("flags, script, mode", [
    ((), "[ -p /dev/stdout ] && head -c 3000000 /dev/zero", "pipe"), ((), "true", "none"),
    (("--concurrency", 2), "head -c 300000 /dev/zero", "pipe"), (("--validator", "grep -q a"), "echo a", "file"),
    (("--discard-output",), "[ /dev/stdout -ef /dev/null ]", "discarded"),
])
def test_output_has_a_reader_and_its_mode_is_recorded(tailmark, flags, script, mode):
    assert only_result(tailmark, "run", *FEW, *flags, "sh", "-c", script)["conditions"]["command_output"] == mode


def test_the_switch_to_a_reader_is_a_marker_and_no_regression(server):
    def verdict(**conditions):
        result = {"benchmark": "decode", "unit": "ns", "samples": [30e6] * 9, "conditions": conditions}
        return server.request("POST", "check", [{"testbed": "ci", "results": [result]}], status=200).json["verdict"]

    post_history(server, [[level] * 9 for level in levels((12, 1.2e6))])
    assert verdict(command_output="pipe") == verdict(command_input=True) == "no_baseline"
    assert verdict(command_output="none") == verdict(command_output="file") == "regressed"
    piped = {"conditions": {"command_output": "pipe"}}
    post_history(server, [piped | {"samples": [level] * 9} for level in levels((12, 30e6))], first=12)
    assert not changes(server) and verdict(command_output="pipe") == "pass"
    [series] = server.get("series")["series"]
    [marker] = server.get(f"series/{series['id']}/markers")["markers"]
    assert marker["text"] == "The command's output now goes to a pipe"


def test_two_files_of_unlike_modes_prove_nothing(tailmark, tmp_path):
    paths = [write(tmp_path / f"{mode}.json", json.dumps({"results": [
        {"benchmark": "grep", "samples_ms": [time] * 9, "conditions": {"command_output": mode}}]}))
        for mode, time in (("discarded", 1), ("pipe", 30))]
    assert "input or output" in tailmark("compare", *paths).stdout


def test_work_left_in_the_background_is_doubted(tailmark):
    for script in "sleep 60 &", "setsid -f sleep 60 >&- 2>&-":
        assert "(left_running)" in tailmark("run", *FEW, "sh", "-c", script).stdout
    assert "(left_running)" not in tailmark("run", *FEW, "--setup", "sleep 60 &", "sh", "-c", "true & wait").stdout
    stop = "[ -e pid ] || exit 0; kill $(cat pid); while kill -0 $(cat pid); do :; done"
    tailmark("run", *FEW, "--timeout", 20, "--setup", stop, "sh", "-c", "sleep 60 & echo $! > pid")


def test_an_expected_exit_status(tailmark, tmp_path):
    tailmark("run", *FEW, "--exit-status", "0, 1", "false")
    assert "exited with status 0" in tailmark("run", *FEW, "--exit-status", 1, "true", status=2).stderr
    assert "the setup exited" in tailmark("run", "--exit-status", 1, "--setup", "false", "false", status=2).stderr
    assert "0 to 255" in tailmark("run", "--exit-status", 256, "true", status=2).stderr
    tailmark("suite", *FEW, write(tmp_path / "suite.ini", "[none]\ncommand = grep a /dev/null\nexit_status = 1\n"))
