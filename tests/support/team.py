"""Commits, and the runs that a team's CI would post for them, with no real repository."""

import hashlib
import random
from datetime import timedelta

from support.histories import START

FUTURE = "2100-01-01T00:00:00Z"


class Team:
    def __init__(self, server, seed=1):
        self.server, self.chance = server, random.Random(seed)
        self.parents, self.dates, self.minutes = {None: None}, {}, 0

    def now(self):
        self.minutes += 1
        return (START + timedelta(minutes=self.minutes)).isoformat()

    def commit(self, parent, date=None):
        name = hashlib.sha1(str(len(self.parents)).encode()).hexdigest()
        self.parents[name], self.dates[name] = parent, date or self.now()
        return name

    def line(self, commit):
        """The commit and its first parents, newest first."""
        commits = []
        while commit:
            commits.append(commit)
            commit = self.parents[commit]
        return commits

    def run(self, commit, level, branch="main", git=None, result=None, **header):
        git = {"commit": commit, "branch": branch, "time": self.dates[commit],
               "ancestors": self.line(commit)[1:201]} | (git or {})
        value = level * (1 + self.chance.gauss(0, 0.003))
        return {"time": self.now(), "testbed": "ci", "git": git,
                "results": [{"benchmark": "decode", "unit": "ns", "value": value} | (result or {})]} | header

    def post(self, *arguments, **options):
        return self.server.post_run(self.run(*arguments, **options))

    def push(self, parent, count, level, **options):
        """Makes and measures commits, and returns them oldest first."""
        commits = []
        for _ in range(count):
            commits.append(parent := self.commit(parent))
            self.post(parent, level, **options)
        return commits

    def pull_request(self, base, level, git=None, **options):
        """The run of a new commit on `base`."""
        git = {"pull_request": "7", "target_branch": "main"} | (git or {})
        return self.run(self.commit(base), level, "feature", git, **options)

    def check(self, run):
        return self.server.request("POST", "check", run, status=200).json

    def verdict(self, *arguments, **options):
        [row] = self.check(self.pull_request(*arguments, **options))["results"]
        return row["verdict"]

    def chart(self, **query):
        return [point["commit"] for point in self.server.history("decode", **query)]

    def newest(self, **query):
        """Each testbed's newest median, to the nearest ten."""
        return {row["testbed"]: round(row["p50"], -1) for row in self.server.get("overview", **query)["rows"]}
