"""An accepted regression on its way from a pull request to main, in the one-deep clones that CI services make."""

import itertools
import json

import pytest

from support.access import make_token
from support.forge import Forge
from support.repository import Repository
from support.standin import StandIn

ACCEPT = "Tailmark-Accept: dec*"


def run_of(level, **fields):
    results = [{"benchmark": name, "samples_ms": [ms] * 9} for name, ms in (("decode", level), ("encode", 1))]
    return {"machine": {"cpu": "Z80"}, "testbed": "ci", "results": results} | fields


class Project:
    """Main has six measured commits at level 1."""

    def __init__(self, tailmark, server, folder):
        self.tailmark, self.server, self.folder = tailmark, server, folder
        self.upstream = Repository.create(folder / "upstream", commits=0)
        self.numbers = itertools.count()
        self.upstream.add_commits("main", 6)
        self.tree = self.upstream.git("rev-parse", "main^{tree}")
        line = self.upstream.line("main")
        self.base = line[0]
        for i in reversed(range(6)):
            server.post_run(run_of(1, git={"commit": line[i], "branch": "main", "ancestors": line[i + 1:]}))

    def commit(self, message, *parents):
        made = self.upstream.git("commit-tree", self.tree, "-m", message, *(f"-p{parent}" for parent in parents))
        self.upstream.git("update-ref", f"refs/made/{made}", made)
        return made

    def check(self, commit, level, *flags, ref="refs/heads/main", event=None, **env):
        """Gives the report's outcome, and keeps its notes."""
        clone = self.upstream.shallow_clone(self.folder / f"clone{next(self.numbers)}", commit)
        (clone.path / "event.json").write_text(json.dumps(event or {}))
        job = {"GITHUB_ACTIONS": "true", "GITHUB_REF": ref, "GITHUB_SHA": commit, "GITHUB_EVENT_PATH": "event.json"}
        done = self.tailmark("check", "--json", *flags, "-", input=json.dumps(run_of(level)), cwd=clone.path,
                             env=self.server.cli_env() | env | job, status=None)
        report = json.loads(done.stdout)
        self.notes = report["notes"]
        assert done.returncode == report["failed"], done.stderr
        return report["outcome"]

    def pull(self, commit, body, *flags, number=7, **env):
        pull = {"number": number, "body": body, "head": {"ref": f"topic{number}"}, "base": {"ref": "main"}}
        return self.check(commit, 3, *flags, ref=f"refs/pull/{number}/merge", event={"pull_request": pull}, **env)


@pytest.fixture
def project(tailmark, server, tmp_path):
    return Project(tailmark, server, tmp_path)


def test_through_the_queue_to_main_and_no_further(project, server):
    head = project.commit("Slower", project.base)
    merge = project.commit("Merge", project.base, head)
    landed = project.commit("No number here", project.base)
    queue = {"ref": f"refs/heads/gh-readonly-queue/main/pr-7-{project.base}"}
    assert project.pull(merge, ACCEPT, TAILMARK_TOKEN=make_token(server, "read")["token"]) == "accepted"
    assert project.check(landed, 3, **queue) == "regressed", "only a post records it"

    assert project.pull(merge, ACCEPT, "--post") == server.get("compare", head="topic7")["outcome"] == "accepted"
    assert project.check(landed, 3, "--post", **queue) == "accepted"
    assert "Pull request 7 accepts 'dec*'." in project.notes
    assert project.check(landed, 3, "--post") == "accepted"
    later = project.commit("Later", landed)
    assert [project.check(later, level) for level in (3, 9)] == ["pass", "regressed"]


@pytest.mark.sqlite_only
def test_a_description_counts_as_its_readers_see_it(project):
    head = project.commit("Slower", project.base)
    for body in (f"- {ACCEPT}", "**Tailmark-Accept:** dec*", f"* **{ACCEPT}**", f"`{ACCEPT}` <!-- ours -->"):
        assert project.pull(head, body) == "accepted" and "No benchmark" not in str(project.notes), body
    for body in (f"<!-- For example:\r\n{ACCEPT}\r\n-->", f"- [ ] {ACCEPT}", "**Tailmark-Accept:**", f"> {ACCEPT}"):
        assert project.pull(head, body) == "regressed", body


def changes(server):
    return [(change["state"], round(change["ratio"])) for change in server.get("changes")["changes"]]


@pytest.mark.parametrize("message", ["Slower (#7)", f"Slower\n\n{ACCEPT}"])
def test_it_is_no_open_change_on_main_and_raises_no_alert(project, server, message):
    project.pull(project.commit("Slower", project.base), ACCEPT, "--post")
    commit = project.commit(message, project.base)
    assert project.check(commit, 3, "--post") == "accepted" == server.get("verdict", head=f"commit:{commit}")["outcome"]
    assert changes(server) == [("accepted", 3)]
    line = [commit, *project.upstream.line("main")]
    for i, level in enumerate([3, 3, 3, 3, 3, 9]):
        assert changes(server) == [("accepted", 3)] and not server.get("alerts")["alerts"]
        server.post_run(run_of(level, git={"commit": f"c{i}", "branch": "main", "ancestors": line}))
        line = [f"c{i}", *line]
    assert changes(server) == [("open", 3), ("accepted", 3)] and len(server.get("alerts")["alerts"]) == 1
    assert server.get("accepted", commit=commit) == {"accepted": []}


@pytest.mark.sqlite_only
def test_a_step_beyond_what_was_accepted_is_open(project, server):
    commit = project.commit(f"Slower\n\n{ACCEPT}", project.base)
    project.check(commit, 1.5, "--post")
    line = [commit, *project.upstream.line("main")]
    for i in range(4):
        server.post_run(run_of(9, git={"commit": f"c{i}", "branch": "main", "ancestors": line}))
        line = [f"c{i}", *line]
    assert "open" in dict(changes(server)) and len(server.get("alerts")["alerts"]) == 1


@pytest.mark.sqlite_only
def test_accepting_one_benchmark_leaves_its_suites_step_open(server):
    for i, level in enumerate([1] * 8 + [3] * 4):
        git = {"commit": f"c{i}", "branch": "main", "ancestors": [f"c{j}" for j in reversed(range(i))]}
        results = [{"benchmark": f"b{j}", "samples_ms": [level * (j + 1)] * 9} for j in range(8)]
        server.post_run(run_of(1, results=results, git=git | {"accepted_regressions": ["b0"] if i == 8 else []}))
        found = server.get("changes")["changes"]
    assert sorted((change["state"], change["benchmark"] == "b0") for change in found) == [
        ("accepted", True), ("open", False)]
    assert len(server.get("alerts")["alerts"]) == 1


@pytest.mark.sqlite_only
def test_a_flag_on_mains_job_silences_no_alert(project, server):
    assert project.check(project.commit("Slower", project.base), 3, "--post", "--accept", "*") == "accepted"
    assert changes(server) == [("open", 3)] and server.get("alerts")["alerts"]


@pytest.mark.sqlite_only
def test_each_way_to_merge(project):
    base, head = project.base, project.commit("Slower", project.base)
    assert project.pull(head, None, "--post", "--accept", "decode") == "accepted"
    for message in ("Slower (#7)\n\nWhy", "Merge pull request #7 from us/topic", "Merge\n\nSee merge request us/app!7",
                    "Merge pull request 'Slower' (#7) from topic into main"):
        assert project.check(project.commit(message, base), 3) == "accepted", message
    assert project.check(head, 3) == project.check(project.commit("Own words", base, head), 3) == "accepted"
    assert project.check(project.commit("Unmeasured", project.commit("Slower (#7)", base)), 3) == "accepted"
    assert project.check(project.commit('Revert "Slower (#7)" (#70)\n\nSee (#7)', base), 3) == "regressed"

    rebased, forge = project.commit("Rebased", base), Forge(github=True)
    forge.pulls = [{"number": 7, "merge_commit_sha": rebased, "merged_at": "2026-01-01T00:00:00Z"}]
    with StandIn(forge) as api:
        assert project.check(rebased, 3, **forge.env(api.url)) == "accepted"

    landed = project.commit("Slower (#7)", base)
    assert project.check(landed, 3, "--post") == "accepted"
    assert project.check(project.commit("More of it (#7)", landed), 9) == "regressed"


@pytest.mark.sqlite_only
def test_a_line_that_was_taken_out_accepts_nothing(project, server):
    first = project.commit("Slower", project.base)
    second = project.commit("Again", first)
    for commit in (first, second):
        project.pull(commit, ACCEPT, "--post")
    assert project.pull(second, "No longer", "--post") == "regressed"
    assert project.check(project.commit("Slower (#7)", project.base), 3) == "regressed"
    assert server.get("accepted", pull_request=7, commit=first) == {"accepted": []}


@pytest.mark.sqlite_only
def test_a_message_counts_between_the_baseline_and_head(project, tailmark):
    slower = project.commit(f"Slower\n\nIt must be.\n\n{ACCEPT}\r\n", project.base)
    head = project.commit("Tidy up", slower)
    merge = project.commit("Merge", project.base, head)
    assert project.pull(merge, None) == project.check(merge, 3, "--post") == "accepted"
    assert f"The commit {slower[:12]} accepts 'dec*'." in project.notes
    assert project.check(project.commit("Later", merge), 9) == "regressed"
    assert project.check(project.commit("Old branch", merge, project.commit("Side", slower)), 9) == "regressed"

    # With no server, a pull request's commits are those that its target lacks.
    assert project.pull(head, None, "--budget", "p50:2ms", TAILMARK_SERVER="") == "accepted"
    project.upstream.git("checkout", "-q", "--detach", slower)
    tailmark("check", "--budget", "p50:2ms", "-", input=json.dumps(run_of(3)), cwd=project.upstream.path)


def test_what_is_recorded_moves_with_an_export(server):
    git = {"commit": "c", "branch": "topic", "pull_request": 7, "accepted_regressions": ["a", "b*"]}
    server.post_run(run_of(1, git=git))
    server.post_run(run_of(1, git=git | {"accepted_regressions": ["a", "c"]}, testbed="arm"))
    server.request("POST", "/api/v1/projects/copy/import", server.request("GET", "export").body)
    found = server.get("/api/v1/projects/copy/accepted", commit="c")["accepted"]
    assert sorted((each["name"], each["pull_request"]) for each in found) == [("a", "7"), ("b*", "7"), ("c", "7")]
    server.request("GET", "accepted?" + "&".join(f"commit={i}" for i in range(51)), status=400)
