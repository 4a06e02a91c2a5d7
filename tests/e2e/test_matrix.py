"""Runtimes and operating systems that measure one commit are kept apart, and those that follow one another are not."""

import json

import pytest

from support.histories import changes
from support.programs import FIXTURES
from support.team import Team


@pytest.fixture
def team(server):
    return Team(server)


def python(version):
    return {"environment": {"python": {"version": version, "implementation": "cpython"}}}


def push_matrix(team, parent, count, *legs):
    """Each leg is a level and the fields of its runs. They finish in any order."""
    for _ in range(count):
        parent = team.commit(parent)
        for level, header in team.chance.sample(legs, len(legs)):
            team.post(parent, level, **header)
    return parent


def levels(server):
    """The levels on each testbed's chart."""
    found = {}
    for series in server.get("series")["series"]:
        points = server.get(f"series/{series['id']}/history")["points"]
        found.setdefault(series["testbed"], []).extend(round(point["p50"], -1) for point in points)
    return {testbed: values for testbed, values in found.items() if values}


@pytest.mark.parametrize("first, second, leg", [
    (python("3.11.2"), python("3.13.0"), "ci/Python 3.13"),
    ({"machine": {"os": "Ubuntu 22.04.3 LTS"}}, {"machine": {"os": "Ubuntu 24.04"}}, "ci/Ubuntu 24.04"),
    ({"environment": {"jdkVersion": "17.0.2"}}, {"environment": {"jdkVersion": "21.0.1"}}, "ci/Java 21"),
    ({"metadata": {"node": "v20.1.0"}}, {"metadata": {"node": "v22.3.0"}}, "ci/node 22"),
    ({"environment": {"programs": {"python": "/opt/Python/3.11.2/bin/python"}}},
     {"environment": {"programs": {"python": "/opt/Python/3.12.1/bin/python"}}}, "ci/Python 3.12"),
])
def test_a_new_leg_is_kept_apart_even_if_it_finishes_first(team, server, first, second, leg):
    tip = team.commit(team.push(None, 3, 100, **first)[-1])
    team.post(tip, 160, **second)
    team.post(tip, 100, **first)
    tip = push_matrix(team, tip, 11, (100, first), (160, second))
    assert levels(server) == {"ci": [100] * 15, leg: [160] * 12} and team.newest() == {"ci": 100, leg: 160}
    assert team.verdict(tip, 155, **first) == "regressed" and team.verdict(tip, 160, **second) == "pass"
    assert not changes(server)


def test_checks_keep_legs_apart_from_the_first_time(team):
    tip = team.push(None, 8, 100, **python("3.11.2"))[-1]
    old = team.pull_request(tip, 100, **python("3.11.2"))
    new = team.run(old["git"]["commit"], 200, "feature", old["git"], **python("3.13.0"))
    rows = team.check([new, old])["results"]
    assert {row["testbed"]: row["verdict"] for row in rows} == {"ci": "pass", "ci/Python 3.13": "no_baseline"}
    team.server.post_run(old)
    assert team.check(new)["results"][0]["verdict"] == "no_baseline"

    team.server.post_run(new)
    team.push(tip, 1, 200, **python("3.13.0"))
    assert levels(team.server) == {"ci": [100] * 8 + [200]}, "a pull request's matrix is not main's"


@pytest.mark.parametrize("rerun_after_minutes, later_commits", [(None, 1), (300, 2), (5, 2)])
def test_an_upgrade_stays_one_line_with_a_marker(team, server, rerun_after_minutes, later_commits):
    tip = team.push(None, 5, 100, **python("3.11.2"))[-1]
    if rerun_after_minutes:
        team.minutes += rerun_after_minutes
        team.post(tip, 90, **python("3.12.0"))
    team.push(tip, later_commits, 90, **python("3.12.0"))
    [series] = server.get("series")["series"]
    assert levels(server) == {"ci": [100] * 5 + [90] * (later_commits + bool(rerun_after_minutes))}
    markers = server.get(f"series/{series['id']}/markers")["markers"]
    [marker] = [each for each in markers if each["kind"] == "environment"]
    assert "3.11.2 → 3.12.0" in marker["text"]


@pytest.mark.parametrize("commits_without_the_oldest", [0, 4])
def test_an_upgraded_leg_continues_its_own_line(team, server, commits_without_the_oldest):
    oldest = [(200, python("3.11.2"))]
    tip = push_matrix(team, team.push(None, 1, 200, **python("3.11.2"))[-1], 12, *oldest, (100, python("3.13.0")))
    tip = push_matrix(team, tip, commits_without_the_oldest, (100, python("3.13.0")))
    assert team.verdict(tip, 200, **python("3.14.0")) == "no_baseline"
    assert team.verdict(tip, 200, **python("3.9.0")) == "no_baseline"
    push_matrix(team, tip, 8, (200, python("3.14.0")), *([] if commits_without_the_oldest else oldest))
    assert levels(server)["ci/Python 3.14"] == [100] * (12 + commits_without_the_oldest) + [200] * 8
    assert [round(change["ratio"]) for change in changes(server)] == [2]


def test_legs_that_are_upgraded_together_keep_their_lines_and_triage(team, server):
    tip = team.push(None, 1, 200, **python("3.11.2"))[-1]
    for level in 50, 100:
        tip = push_matrix(team, tip, 10, (200, python("3.11.2")), (level, python("3.13.0")))
    [change] = changes(server)
    server.request("PATCH", f"changes/{change['id']}", {"state": "dismissed"}, status=200)
    tip = team.push(tip, 1, 100, **python("3.14.0"))[-1]
    team.post(tip, 200, **python("3.12.0"))
    push_matrix(team, tip, 4, (200, python("3.12.0")), (100, python("3.14.0")))
    assert levels(server) == {"ci": [200] * 26, "ci/Python 3.14": [50] * 10 + [100] * 15}
    assert [(each["id"], each["state"]) for each in changes(server)] == [(change["id"], "dismissed")]


@pytest.mark.parametrize("commits", [1, 4])
def test_a_job_that_runs_hours_later_is_kept_apart(team, server, commits):
    pushed = team.push(None, 10, 100, **python("3.11.2"))
    team.minutes += 300
    for commit in pushed[-commits:]:
        team.post(commit, 160, **python("3.13.0"))
    assert levels(server) == {"ci": [100] * 10, "ci/Python 3.13": [160] * commits}
    assert team.verdict(pushed[-1], 155, **python("3.11.2")) == "regressed"


def test_legs_outlast_patch_releases_new_images_and_changing_cpus(team, server, start_server):
    tip = team.push(None, 1, 100, **python("3.11.1"))[-1]
    for patch, system, cpus in (1, "Ubuntu 22.04", "AB"), (2, "Ubuntu 22.04", "BA"), (2, "Ubuntu 24.04", "AA"):
        tip = push_matrix(team, tip, 2, (100, python("3.11.1") | {"machine": {"os": system, "cpu": cpus[0]}}),
                          (160, python(f"3.13.{patch}") | {"machine": {"os": system, "cpu": cpus[1]}}))
    other = start_server()
    other.request("POST", "import", server.request("GET", "export", status=200).body, status=200)
    assert levels(server) == levels(other) == {"ci": [100] * 7, "ci/Python 3.13": [160] * 6}


def test_a_matrix_of_both(team, server):
    legs = [(100 * (1 + 2 * i + j), python(version) | {"machine": {"os": system}})
            for i, version in enumerate(["3.11.0", "3.12.0"]) for j, system in enumerate(["Linux", "Darwin"])]
    push_matrix(team, None, 6, *legs)
    assert sorted(levels(server).values()) == [[level] * 6 for level, _ in legs]


def test_jobs_that_measure_different_things_are_no_matrix(team, server):
    push_matrix(team, None, 3, (100, python("3.11.0") | {"result": {"params": {"python": 11}}}),
                (100, python("3.12.0") | {"result": {"params": {"python": 12}}}),
                (100, {"environment": {"jdkVersion": "21"}, "result": {"benchmark": "other"}}))
    assert levels(server) == {"ci": [100] * 9}


def test_files_of_pytest_benchmark(tailmark, server):
    file = json.loads(next((FIXTURES / "formats").glob("pytest*.json")).read_text())
    for version in "3.11.2", "3.13.0":
        file["machine_info"]["python_version"] = version
        file["commit_info"] = {"id": "a" * 40, "branch": "main"}
        tailmark("post", "--testbed", "ci", "-", input=json.dumps(file), env=server.cli_env())
    assert {series["testbed"] for series in server.get("series")["series"]} == {"ci", "ci/Python 3.13"}
