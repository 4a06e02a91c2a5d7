"""Reports in every format, the job summary, and comments on stand-ins for GitHub and GitLab."""

import json
import re
from xml.etree import ElementTree

import pytest

from support.forge import Forge
from support.standin import StandIn

HOSTILE = "@all #1 <img src=x> `a` \\| [x](y)\n::error::x ##[error] \x1b[2J\u202e ]]>"


@pytest.fixture
def compare(tailmark, tmp_path):
    """Compares two files whose benchmarks have moved by the given factors."""
    def run(factors, *flags, status=1, env=None):
        for file, head in (("base.json", False), ("head.json", True)):
            results = [{"benchmark": name, "samples_ms": [ms * (factor if head else 1) for ms in (1, 1.01, 1.02)]}
                       for name, factor in factors.items()]
            (tmp_path / file).write_text(json.dumps({"metadata": {HOSTILE: head}, "results": results}))
        return tailmark("compare", "base.json", "head.json", *flags, status=status, env=env)
    return run


def test_worst_first_with_unchanged_rows_folded(compare):
    factors = {f"same{i}": 1 for i in range(6)} | {"better": 0.5, "worse": 2, "worst": 3}
    text = compare(factors).stdout
    assert text.startswith("Judged 9 of 9 benchmarks: 2 regressed, 1 improved, 6 unchanged.\n")
    assert text.index("worst") < text.index("worse") < text.index("better") and "same" not in text
    assert re.search(r"1\.01 ms +3\.03 ms +\+200\.0% +\+\S+ to \+", text)
    assert text.count("Only a few rounds") == 1 and "p99" not in text
    shown, folded = compare(factors, "--report", "markdown").stdout.split("<details>")
    assert "`worst`" in shown and "same" not in shown and folded.count("`same") == 6


def test_names_stay_text(compare, tmp_path):
    files = [f"--report-file={form}={form}" for form in ("json", "markdown", "junit")]
    text = compare({HOSTILE: 2, "::stop-commands::x": 1}, *files).stdout
    assert not re.search(r"[\x1b\u202e]|##\[|^\s*::", text, re.M)
    assert json.loads((tmp_path / "json").read_text())["results"][0]["benchmark"] == HOSTILE

    markdown = (tmp_path / "markdown").read_text()
    [row] = [line for line in markdown.splitlines() if "**regressed**" in line]
    assert len(re.findall(r"(?<!\\)\|", row)) == 9 and "\\\\|" not in row
    outside_code = re.sub(r"`` @all.* ``", "", markdown)
    assert not re.search(r"@all|#1|<img|(?<!\\)\[x", outside_code)

    suite = ElementTree.parse(tmp_path / "junit").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert suite[0].get("name").startswith("@all #1 <img src=x>") and "+100.0%" in suite[0][0].get("message")


def test_a_failed_benchmark_is_an_error(tailmark):
    results = [{"benchmark": "a", "error": "crashed"}, {"benchmark": "b", "samples_ms": [1] * 400}]
    done = tailmark("check", "--budget", "2ms", "--report", "junit", "-", input=json.dumps({"results": results}),
                    status=2)
    assert ElementTree.fromstring(done.stdout).find(".//error").get("message") == "crashed"


def test_the_job_summary_is_appended_within_its_limit(compare, tmp_path):
    summary, earlier = tmp_path / "summary", "x" * (2**20 - 5000)
    summary.write_text(earlier)
    compare({f"case{i}": 2 + i for i in range(200)}, env={"GITHUB_STEP_SUMMARY": str(summary)})
    added = summary.read_text().removeprefix(earlier)
    assert summary.stat().st_size <= 2**20 and "`case199`" in added and "left out" in added


@pytest.mark.parametrize("github", [True, False])
def test_one_comment_is_updated_in_place(compare, github):
    forge = Forge(github)
    for _ in range(230):
        forge.add("looks good", own=False)
    with StandIn(forge) as stand_in:
        env = forge.env(stand_in.url) | {"TAILMARK_TOKEN": "not-for-the-forge"}
        compare({f"case{i}": 2 for i in range(1500)}, "--comment", env=env)
        own = forge.comments[230]
        assert "1500 regressed" in own["body"] and ("left out" in own["body"]) == github

        copy = forge.comments[0]["body"] = own["body"]
        compare({"a": 1}, "--comment", env=env, status=0)
        assert len(forge.comments) == 231 and "1 unchanged" in own["body"] and forge.comments[0]["body"] == copy
        compare({"a": 1}, "--comment-id", "arm", env=env, status=0)
        assert len(forge.comments) == 232
    assert "not-for-the-forge" not in repr(stand_in.requests)


def test_a_refused_comment_leaves_the_verdict_alone(compare):
    refusal = (403, {"message": "Resource not accessible by integration"})
    with StandIn(lambda request: refusal if request.method == "POST" else (200, [])) as stand_in:
        done = compare({"a": 1}, "--comment", env=Forge(True).env(stand_in.url), status=0)
    assert "Resource not accessible" in done.stderr and "pull-requests: write" in done.stderr


def test_a_busy_machine_explains_a_moderate_change_between_two_files(tailmark, tmp_path):
    def verdict(factor, other_load):
        for name, level, load in (("base.json", 1, 0), ("head.json", factor, other_load)):
            result = {"benchmark": "b", "samples_ms": [level * (1 + i * 7 % 10 / 1000) for i in range(50)],
                      "conditions": {"other_load": load, "cpu_ratio": 1 - load}}
            (tmp_path / name).write_text(json.dumps({"results": [result]}))
        return json.loads(tailmark("compare", "--json", "base.json", "head.json", status=None).stdout)["verdict"]

    assert [verdict(1.25, 0), verdict(1.25, 0.7), verdict(2, 0.7)] == ["regressed", "inconclusive", "regressed"]
