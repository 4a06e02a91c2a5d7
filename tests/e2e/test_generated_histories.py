"""Seeded, untidy histories, held to a plain model of the right chart, baseline, verdict, newest result and changes.

TAILMARK_TEST_SEEDS=200 tries more of them.
"""

import os
from dataclasses import dataclass

import pytest

from support.team import Team

EVENTS = 45
RUNTIMES = {"ci": ("3.11.4", 1), "ci/Python 3.13": ("3.13.0", 1.5)}  # each leg's version, and how slow it is
STEADY_COMMITS = 8  # between two steps
ENOUGH = 6  # points on each side of a step, for it to be found


@dataclass
class Posted:
    id: int
    commit: str
    branch: str  # "default" under whatever name
    line: tuple  # its testbed and benchmark
    level: float
    excluded: bool = False


def is_settled(runs):
    """One or two runs at a new level may be spikes, and in a short history those hide much."""
    return len({run.level for run in runs[-3:]}) == 1


class Project(Team):
    def __init__(self, server, seed):
        super().__init__(server, seed)
        self.default, self.names = "master", {"a": "a", "b": "b"}
        self.lines = [(testbed, name) for testbed in list(RUNTIMES)[:1 + seed % 2] for name in self.names]
        self.levels, self.merged = {None: {"a": 1000, "b": 5000}}, {}
        self.tips, self.former_tips, self.pulls = {"default": None}, [], []
        self.runs, self.triaged = [], set()
        server.request("PATCH", "", {"tracked_branches": ["release"]}, status=200)
        self.measure(self.advance("default"), "default", self.lines)
        for _ in range(STEADY_COMMITS):
            self.push_one()

    # The model.

    def past(self, commit, branch, line):
        """A line's runs on a branch that measured the commit or its ancestors, oldest first."""
        order = {each: -index for index, each in enumerate(self.line(commit))}
        runs = [run for run in self.runs if (run.branch, run.line) == (branch, line) and run.commit in order]
        return sorted((run for run in runs if not run.excluded), key=lambda run: (order[run.commit], run.id))

    @staticmethod
    def steps(runs):
        """Each commit at which the level changes, and whether that must have been found."""
        at = [index for index in range(1, len(runs)) if runs[index].level != runs[index - 1].level]
        return {runs[index].commit: is_settled(runs) and min(index - before, after - index) >= ENOUGH
                for before, index, after in zip([0] + at, at, at[1:] + [len(runs)])}

    # What people do.

    def new_commit(self, parent, date=None):
        commit = self.commit(parent, date)
        levels = self.levels[commit] = dict(self.levels[parent])
        for name in levels:
            recent = [self.levels[each][name] for each in self.line(parent)[:STEADY_COMMITS]]
            if recent.count(levels[name]) == STEADY_COMMITS and self.chance.random() < 0.3:
                levels[name] *= self.chance.choice([2, 2, 0.5])
        return commit

    def advance(self, branch, date=None):
        self.tips[branch] = self.new_commit(self.tips[branch], date)
        return self.tips[branch]

    def job(self, commit, name, line, level, **git):
        testbed, benchmark = line
        git |= {"default_branch": self.default, "merged": self.merged.get(commit)}
        return self.run(commit, level, name, git, {"benchmark": benchmark},
                        environment={"python": RUNTIMES[testbed][0]})

    def measure(self, commit, branch, lines=None, **git):
        """Each shard of each leg posts its own run."""
        name = self.default if branch == "default" else branch
        for line in lines or self.chance.sample(self.lines, len(self.lines)):
            level = self.levels[commit][line[1]] * RUNTIMES[line[0]][1]
            posted = self.server.post_run(self.job(commit, name, line, level, **git))
            self.runs.append(Posted(posted["id"], commit, branch, line, level))

    def push_one(self):
        if self.chance.random() < 0.2:
            self.advance("default")
        self.measure(self.advance("default"), "default")

    def force_push(self):
        dropped = self.line(self.tips["default"])[:-STEADY_COMMITS][:self.chance.randint(1, 10)]
        if dropped:
            self.former_tips.append(dropped[0])
            self.tips["default"] = self.parents[dropped[-1]]
            date = self.chance.choice([None, self.dates[dropped[-1]]])
            self.measure(self.advance("default", date), "default")

    def force_push_back(self):
        if self.former_tips:
            self.former_tips.append(self.tips["default"])
            self.tips["default"] = self.former_tips.pop(0)
            self.push_one()

    def rerun(self):
        run = self.chance.choice([run for run in self.runs if run.branch == "default"])
        self.measure(run.commit, "default", [run.line])

    def tag(self):
        """On a commit of the default branch, and on one that no branch has."""
        self.measure(self.tips["default"], "default")
        self.measure(self.new_commit(self.tips["default"]), None, detached=True)

    def release(self):
        self.tips.setdefault("release", self.tips["default"])
        self.measure(self.advance("release"), "release")

    def open_pull_request(self):
        """Or rebases one: to the server that is the same."""
        base = self.chance.choice(self.line(self.chance.choice([self.tips["default"], *self.former_tips]))[:6])
        self.pulls.append(commit := self.new_commit(base))
        git = {"pull_request": str(len(self.pulls) % 3), "target_branch": self.default}
        git["fork"] = self.chance.random() < 0.5
        line = self.chance.choice(self.lines)
        past = self.past(base, "default", line)
        for factor in [1, 3] if len(past) >= STEADY_COMMITS else []:
            report = self.check([self.job(commit, "feature", line, factor * past[-1].level, **git) for _ in range(2)])
            [row] = report["results"]
            assert (row["testbed"], report["baseline"]["commit"]) == (line[0], past[-1].commit)
            assert (row["verdict"] == "regressed") == (factor == 3), str([run.level for run in past])
        self.measure(commit, "feature", **git)

    def merge(self):
        if self.pulls:
            self.merged[self.advance("default")] = [self.pulls.pop()]
            self.measure(self.tips["default"], "default")

    def rename_branch(self):
        self.default = "main"
        self.push_one()

    def rename_benchmark(self):
        """Jobs go on using the first name."""
        new = self.names["a"] + "'"
        self.server.request("POST", "renames", {"from": self.names["a"], "to": new}, status=200)
        self.names["a"] = new

    def exclude(self):
        run = self.chance.choice([run for run in self.runs[-30:] if run.branch == "default"] or self.runs[:1])
        run.excluded = not run.excluded
        self.server.request("PATCH", f"runs/{run.id}", {"excluded": "noisy" if run.excluded else None}, status=200)

    def triage(self):
        for change in self.server.get("changes", state="open")["changes"][:1]:
            self.server.request("PATCH", f"changes/{change['id']}", {"state": "accepted"}, status=200)
            self.triaged.add(change["id"])

    # What they must see.

    def assert_right(self, branch):
        query = {} if branch == "default" else {"branch": branch}
        rows = {(row["testbed"], row["benchmark"]): row for row in self.server.get("overview", **query)["rows"]}
        listed = self.server.get("changes", **query)["changes"]
        for line in self.lines:
            runs, key = self.past(self.tips[branch], branch, line), (line[0], self.names[line[1]])
            row = rows.pop(key)
            points = self.server.get(f"series/{row['series']}/history", **query)["points"]
            assert [point["run"] for point in points] == [run.id for run in runs]
            assert row["result"] == runs[-1].id + 1

            steps = self.steps(runs)
            own = [change for change in listed if (change["testbed"], change["benchmark"]) == key]
            commits = [change["commit"] for change in own]
            assert {commit for commit in steps if steps[commit]} <= set(commits) <= set(steps)
            assert len(set(commits)) == len(commits)
            assert all((change["state"] == "accepted") == (change["id"] in self.triaged) for change in own)
        assert not rows


@pytest.mark.parametrize("seed", range(int(os.environ.get("TAILMARK_TEST_SEEDS", 4))))
def test_a_generated_history(server, seed):
    project = Project(server, seed)
    events = [project.push_one] * 9 + [project.open_pull_request] * 4 + [
        project.force_push, project.force_push_back, project.rerun, project.tag, project.release, project.merge,
        project.rename_branch, project.rename_benchmark, project.exclude, project.triage]
    for event in project.chance.choices(events, k=EVENTS):
        print(event.__name__)
        event()
        if event != project.push_one:
            for branch in project.tips:
                project.assert_right(branch)
