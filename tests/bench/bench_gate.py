"""Scores the gate and the doubts through the real API.

Usage: bench_gate.py [HISTORIES.jsonl]

Each line of the optional file is a series: "values", and "kind", which is "null" where nothing changed. Without one,
generated series stand in for real CI histories.
"""

import json
import math
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.server import Server  # noqa: E402

Json = dict[str, Any]
Row = tuple[str, float, str, str]
FIRST_JUDGED = 30
SEED = 2027
noise = random.Random(SEED)


class Project:
    """One branch of numbered commits."""

    def __init__(self, server: Server, name: str) -> None:
        self.server, self.name, self.commits = server, name, 0

    def document(self, results: list[Json], branch: str) -> Json:
        ancestors = [f"main{self.commits - 1}"] if self.commits else []
        return {"git": {"commit": f"{branch}{self.commits}", "branch": branch, "ancestors": ancestors},
                "results": results}

    def post(self, results: list[Json]) -> Any:
        reply = self.server.post_run(self.document(results, "main"), self.name)
        self.commits += 1
        return reply

    def check(self, *repeats: list[Json], apart: bool = False) -> Any:
        """With `apart`, each repeat names a host of its own."""
        body = [self.document(results, "change") | ({"machine": {"host": f"host{number}"}} if apart else {})
                for number, results in enumerate(repeats)]
        return self.server.request("POST", f"/api/v1/projects/{self.name}/check", body, status=200).json

    def regressed(self, first: list[Json], repeat: list[Json]) -> set[str]:
        """Does as `tailmark check` does: judges one run, and then again with a repeat of its suspects."""
        report = self.check(first)
        if report["repeat"]:
            report = self.check(first, [result for result in repeat if result["benchmark"] in report["repeat"]])
        return {row["benchmark"] for row in report["results"] if row["verdict"] == "regressed"}


def bare(index: int, value: float) -> Json:
    return {"benchmark": str(index), "unit": "ns", "value": value}


def sampled(index: int, samples: list[float]) -> Json:
    return {"benchmark": str(index), "unit": "ns", "samples": [round(sample) for sample in samples]}


def generated_series() -> list[list[float]]:
    """Quiet to noisy hosts; some with spikes, and some with a second, slower kind of host."""
    def series(sigma: float, spikes: float, slow: float) -> list[float]:
        return [1e6 * noise.lognormvariate(0, sigma) * (1.6 if noise.random() < spikes else 1)
                * (1.15 if noise.random() < slow else 1) for _ in range(110)]

    return [series(sigma, spikes, slow) for sigma in (0.01, 0.02, 0.04, 0.08)
            for spikes, slow in ((0, 0), (0.02, 0), (0, 0.3)) for _ in range(6)]


def score_series(server: Server, histories: list[list[float]], goals: tuple[str, str, str]) -> Iterator[Row]:
    """Judges each point against those before it, with the next as its repeat: alone, and with the others."""
    project = Project(server, "series")
    factors = (1, 1.25, 1.5)
    alone, together, judged = [0, 0, 0], [0, 0, 0], 0
    for at in range(max(map(len, histories)) - 1):
        live = [(index, values) for index, values in enumerate(histories) if at + 1 < len(values)]
        if at >= FIRST_JUDGED:
            judged += len(live)
            for slot, factor in enumerate(factors):
                first, repeat = ([bare(index, values[at + step] * factor) for index, values in live] for step in (0, 1))
                together[slot] += len(project.regressed(first, repeat))
                alone[slot] += sum(len(project.regressed([one], [other])) for one, other in zip(first, repeat))
        project.post([bare(index, values[at]) for index, values in live])
    for label, counts in (("one series a check", alone), ("all series in a check", together)):
        yield f"{label}: false failures per 1,000", 1000 * counts[0] / judged, goals[0], "22.8 (Bencher's rule)"
        yield f"{label}: +25% caught, %", 100 * counts[1] / judged, goals[1], "67"
        yield f"{label}: +50% caught, %", 100 * counts[2] / judged, goals[2], "89"


def scaled(results: list[Json], factor: float, count: int, above: float = 0) -> list[Json]:
    """Multiplies, in the first `count` results, the samples from quantile `above` up."""
    changed = []
    for result in results[:count]:
        edge = sorted(result["samples"])[int(above * len(result["samples"]))]
        changed.append(result | {"samples": [each * factor if each >= edge else each for each in result["samples"]]})
    return changed + results[count:]


Change = Callable[[list[Json]], list[Json]]


def score_suite(server: Server, name: str, job: Callable[[], Callable[[], list[Json]]], projects: int, trials: int,
                changes: dict[str, tuple[Change, str]], step: float = 1) -> Iterator[Row]:
    """`job` draws a host, and gives a function that measures the suite on it. `step` multiplies all of it from the last
    past run on."""
    failures, caught = 0, dict.fromkeys(changes, 0)
    for number in range(projects):
        project = Project(server, f"{name}-{number}")
        for left in reversed(range(60)):
            results = job()()
            project.post(results if left else scaled(results, step, len(results)))
        for _ in range(trials):
            measure = job()
            first, repeat = (scaled(each, step, len(each)) for each in (measure(), measure()))
            failures += bool(project.regressed(first, repeat))
            for label, (change, _goal) in changes.items():
                caught[label] += "0" in project.regressed(change(first), change(repeat))
    yield f"{name}: unchanged suites failed, %", 100 * failures / (projects * trials), "<= 2", ""
    for label, (_change, goal) in changes.items():
        yield f"{name}: {label} caught, %", 100 * caught[label] / (projects * trials), goal, ""


def score_suites(server: Server) -> Iterator[Row]:
    noise.seed(SEED)
    pool = [1e5 * noise.lognormvariate(0, 0.15) for _ in range(100_000)]

    def fifty() -> list[Json]:
        levels = [noise.lognormvariate(0, 0.02) for _ in range(50)]
        return [sampled(index, [level * each for each in noise.choices(pool, k=500)])
                for index, level in enumerate(levels)]

    def shared_host(size: int = 150) -> Callable[[], list[Json]]:
        host = 1e6 * noise.lognormvariate(0, 0.06) * (1.35 if noise.random() < 0.1 else 1)

        def benchmark(index: int) -> Json:
            level = host * noise.lognormvariate(0, 0.02)
            return sampled(index, [level * noise.lognormvariate(0, 0.04) for _ in range(5)])

        return lambda: [benchmark(index) for index in range(size)]

    def bursts() -> list[Json]:
        """One run in ten has a burst, which makes 2% of its calls 1.5 to 4 times slower."""
        def benchmark(index: int) -> Json:
            level, burst = noise.lognormvariate(0, 0.02), noise.uniform(1.5, 4) if noise.random() < 0.1 else 1
            return sampled(index, [level * each * (burst if call < 10 else 1)
                                   for call, each in enumerate(noise.choices(pool, k=500))])

        return [benchmark(index) for index in range(20)]

    yield from score_suite(server, "suite50", lambda: fifty, 4, 25, {
        "one median +15%": (lambda results: scaled(results, 1.15, 1), ">= 95"),
        "one p99 doubled": (lambda results: scaled(results, 2, 1, 0.98), ">= 95")})
    yield from score_suite(server, "suite150", shared_host, 15, 20, {
        "one +25%": (lambda results: scaled(results, 1.25, 1), ">= 90"),
        "all doubled": (lambda results: scaled(results, 2, 150), ">= 90")})
    yield from score_suite(server, "just-stepped", lambda: shared_host(20), 100, 6, {
        "one +25%": (lambda results: scaled(results, 1.25, 1), ">= 90")}, step=1.5)
    yield from score_suite(server, "bursts", lambda: bursts, 20, 10, {
        "one p99 doubled": (lambda results: scaled(results, 2, 1, 0.98), ">= 90")})


def score_doubts(server: Server) -> Iterator[Row]:
    noise.seed(SEED)
    project = Project(server, "doubts")

    def points(draw: Callable[[int], float], n: int, runs: int) -> Any:
        reply = project.post([sampled(index, [1e6 * draw(i) for i in range(n)]) for index in range(runs)])
        return server.get(f"/api/v1/projects/doubts/runs/{reply['id']}")["results"]

    shapes: dict[str, tuple[Callable[[int], float], float]] = {
        "normal": (lambda _: noise.gauss(1, 0.05), 1 + 0.05 * 2.326348),
        "log-normal": (lambda _: noise.lognormvariate(0, 0.5), math.exp(0.5 * 2.326348)),
        "exponential": (lambda _: noise.expovariate(1), math.log(100)),
        "Pareto": (lambda _: noise.paretovariate(1.5), 100 ** (1 / 1.5)),
    }
    for name, (draw, p99) in shapes.items():
        clean = points(draw, 1000, 1000)
        yield f"clean {name} runs with a doubt, %", sum(bool(point["doubts"]) for point in clean) / 10, "<= 3", ""
        covered = sum(point["p99_low"] <= 1e6 * p99 <= point["p99_high"] for point in clean)
        yield f"{name} p99 intervals that cover, %", covered / 10, ">= 95", ""
    warming = points(lambda i: noise.gauss(1, 0.05) * (1 + 0.3 * max(0, 1 - i / 100)), 200, 1000)
    yield "unfinished warm-ups found, %", sum("not_steady" in point["doubts"] for point in warming) / 10, ">= 95", ""


def main() -> None:
    if len(sys.argv) > 1:
        lines = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
        histories = [line["values"] for line in lines if line["kind"] == "null"]
    else:
        histories = generated_series()
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), f"{folder}/gate.db")
        try:
            print(f"{'':58}{'figure':>8}  {'goal':8}peer, on real CI histories")
            series = score_series(server, histories, ("<= 3", ">= 70", ">= 90"))
            for scores in (series, score_suites(server), score_doubts(server)):
                for label, figure, goal, peer in scores:
                    print(f"{label:58}{figure:8.2f}  {goal:8}{peer}", flush=True)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
