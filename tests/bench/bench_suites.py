"""Scores changes and the gate on whole suites through the real API: `bench_suites.py [SUITES.jsonl]`.

Each line of the file is one benchmark: `suite`, `values` (one a job), `changes` (the first job of each new level),
`own_step` (its size, or null) and `together` (where the whole suite steps, or null). Suites whose name ends in "a" have
no steps. With no file, suites are generated.
"""

import json
import math
import random
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from bench_changes import heavy_tails, normal, spikes  # noqa: E402
from bench_gate import FIRST_JUDGED, Json, Project, bare  # noqa: E402
from support.server import Server  # noqa: E402

MARGIN = 3
JOBS = 58
Suite = list[Json]


def generate(chance: random.Random, with_steps: bool, together: int | None) -> Suite:
    """The size, the hosts, the noise and how much each benchmark feels its host all vary from suite to suite."""
    spread, slow_share = chance.choice([0.005, 0.03, 0.08]), chance.choice([0, 0.1])
    hosts = [chance.gauss(0, spread) + 0.3 * (chance.random() < slow_share) for _ in range(JOBS)]
    noise, usual, suite = chance.choice([normal, heavy_tails, spikes]), chance.uniform(0.01, 0.04), []
    for _ in range(chance.choice([6, 12, 25, 40])):
        own_step = chance.choice([1.05, 1.1, 1.2]) if with_steps and chance.random() < 0.25 else None
        steps = [(chance.randrange(20, JOBS - 10), own_step)] if own_step else []
        steps += [(together, 1.3)] if together else []
        deviation, sensitivity = usual * chance.lognormvariate(0, 0.4), chance.gauss(1, 0.2)
        values = [1e6 * math.exp(sensitivity * host + deviation * z) * math.prod(by for at, by in steps if job >= at)
                  for job, (host, z) in enumerate(zip(hosts, noise(chance)))]
        suite.append({"values": values, "changes": [at for at, _ in steps], "own_step": own_step, "together": together})
    return suite


def measured(suite: Suite, job: int, slowed: int | None = None) -> list[Json]:
    return [bare(index, row["values"][job] * (1.2 if index == slowed else 1)) for index, row in enumerate(suite)]


def post_and_check(project: Project, suite: Suite, is_checked: bool, counts: Counter[str]) -> None:
    """A checked job is judged against those before it, with all of the next job as its repeat on another host."""
    jobs = len(suite[0]["values"])
    for job in range(jobs):
        if is_checked and FIRST_JUDGED <= job < jobs - 1:
            counts["checks"] += 1
            for name, slowed in (("false failures", None), ("caught", job % len(suite))):
                report = project.check(measured(suite, job, slowed), measured(suite, job + 1, slowed), apart=True)
                counts[name] += any(row["verdict"] == "regressed" for row in report["results"])
        project.post(measured(suite, job))


def count_changes(project: Project, suite: Suite, counts: Counter[str]) -> None:
    def listed(**query: object) -> list[tuple[int, Json]]:
        changes = project.server.get(f"/api/v1/projects/{project.name}/changes", limit=10000, **query)["changes"]
        return [(int(change["commit"].removeprefix("main")), change) for change in changes]

    for index, row in enumerate(suite):
        places = [at for at, _ in listed(benchmark=index)]
        kind, step = ("whole", row["together"]) if row["together"] else ("own", row["own_step"] and row["changes"][0])
        if step:
            counts[f"{kind} steps"] += 1
            counts[f"{kind} found"] += any(abs(at - step) <= MARGIN for at in places)
        counts["other"] += sum(all(abs(at - step) > MARGIN for step in row["changes"]) for at in places)
        counts["points"] += len(row["values"])
    if together := suite[0]["together"]:
        near = [change for at, change in listed() if abs(at - together) <= MARGIN]
        counts["suite steps"] += 1
        counts["listed once"] += sum("suite" in change for change in near) == 1
        counts["listed apart"] += sum("suite" not in change for change in near)


def main() -> None:
    suites: dict[str, Suite] = defaultdict(list)
    for path in sys.argv[1:]:
        for row in map(json.loads, Path(path).read_text("utf-8").splitlines()):
            suites[row["suite"]].append(row)
    chance = random.Random(1)
    for number in range(0 if suites else 60):
        kind = "abc"[number % 3]
        suites[f"{number}{kind}"] = generate(chance, kind != "a", chance.randrange(25, 48) if kind == "c" else None)
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), f"{folder}/suites.db")
        try:
            for number, (name, suite) in enumerate(suites.items()):
                project = Project(server, f"suite{number}")
                post_and_check(project, suite, name.endswith("a"), counts)
                count_changes(project, suite, counts)
        finally:
            server.stop()
    print(f"{'':56}{'figure':>7}  {'goal':8}count")
    for label, part, whole, scale, goal in (
        ("Steps of 5% to 20% in one benchmark found, %", "own found", "own steps", 100, ">= 60"),
        ("Steps of the whole suite found, % of benchmarks", "whole found", "whole steps", 100, ">= 93"),
        ("  listed once as the suite's, % of suites", "listed once", "suite steps", 100, "100"),
        ("  benchmarks listed apart from it, %", "listed apart", "whole steps", 100, ""),
        ("Other changes per 1,000 points", "other", "points", 1000, "<= 2"),
        ("Unchanged pull requests that fail, %", "false failures", "checks", 100, "<= 1.5"),
        ("One benchmark up 20% fails the check, %", "caught", "checks", 100, ">= 60"),
    ):
        figure = scale * counts[part] / counts[whole] if counts[whole] else math.nan
        print(f"{label:56}{figure:7.2f}  {goal:8}{counts[part]} of {counts[whole]}")


if __name__ == "__main__":
    main()
