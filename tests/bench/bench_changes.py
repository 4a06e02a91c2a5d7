"""Scores change detection through the real API: `bench_changes.py [LABELLED_SET...]`.

A labelled set has one JSON object a line: `values`, and `changes`, the index of the first value of each new level.
With no set, histories are generated. A reported change counts as found within MARGIN values of a label.
"""

import json
import math
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.server import Server  # noqa: E402

MARGIN = 5
Noise = Callable[[random.Random], Iterator[float]]


@dataclass
class History:
    values: list[float]
    changes: list[int]


def normal(chance: random.Random) -> Iterator[float]:
    while True:
        yield chance.gauss(0, 1)


def heavy_tails(chance: random.Random) -> Iterator[float]:
    return (0.7 * z / math.sqrt(chance.gammavariate(1.5, 2) / 3) for z in normal(chance))


def spikes(chance: random.Random) -> Iterator[float]:
    return (z + (chance.uniform(4, 15) if chance.random() < 0.04 else 0) for z in normal(chance))


def two_hosts(chance: random.Random) -> Iterator[float]:
    return (0.4 * z + (2 if chance.random() < 0.3 else 0) for z in normal(chance))


def correlated(chance: random.Random) -> Iterator[float]:
    state = 0.0
    for z in normal(chance):
        state = 0.5 * state + 0.866 * z
        yield state


def drifting(chance: random.Random) -> Iterator[float]:
    return (z + 0.015 * index for index, z in enumerate(normal(chance)))


def generate(chance: random.Random, noise: Noise) -> History:
    """Up to three steps of 2 to 10 standard deviations, and 3% or more, at least 12 values apart."""
    length, deviation = chance.choice([80, 120, 200]), chance.uniform(0.01, 0.08)
    places = range(15 + chance.randrange(12), length - 3, 12)
    changes = sorted(chance.sample(places, chance.choice([0, 0, 1, 2, 3])))
    level, values = 0.0, []
    for index, z in zip(range(length), noise(chance)):
        if index in changes:
            level += chance.choice([-1, 1]) * max(0.03, deviation * 2 * 5 ** chance.random())
        values.append(1e6 * math.exp(level + deviation * z))
    return History(values, changes)


def detect(server: Server, project: str, histories: list[History], one_by_one: bool) -> dict[int, list[int]]:
    """Posts one run for each commit, and gives the reported places of each history."""
    for index in range(max(len(history.values) for history in histories)):
        results = [
            {"benchmark": str(number), "unit": "ns", "value": history.values[index]}
            for number, history in enumerate(histories) if index < len(history.values)
        ]
        git = {"commit": f"{index:040d}", "branch": "main", "ancestors": [f"{index - 1:040d}"] if index else []}
        server.post_run({"git": git, "results": results}, project)
        if one_by_one:
            server.get(f"/api/v1/projects/{project}/changes", limit=1)
    found = defaultdict(list)
    for number in range(len(histories)):
        for change in server.get(f"/api/v1/projects/{project}/changes", benchmark=number)["changes"]:
            found[number].append(int(change["commit"]))
    return found


def count_matches(labels: list[int], reported: list[int]) -> int:
    unused = sorted(reported)
    for label in sorted(labels):
        near = [place for place in unused if abs(place - label) <= MARGIN]
        if near:
            unused.remove(near[0])
    return len(reported) - len(unused)


def score(histories: list[History], found: dict[int, list[int]]) -> tuple[float, float]:
    """F1, and false alarms for each 1,000 values."""
    matches = sum(count_matches(history.changes, found[number]) for number, history in enumerate(histories))
    reported = sum(map(len, found.values()))
    labels = sum(len(history.changes) for history in histories)
    return 2 * matches / (reported + labels), 1000 * (reported - matches) / sum(len(h.values) for h in histories)


def false_alerts(server: Server, project: str, histories: list[History]) -> float:
    """Alerts for each 1,000 values of histories with no change, when each run is analysed as it arrives."""
    quiet = [history for history in histories if not history.changes]
    if not quiet:
        return math.nan
    detect(server, project, quiet, one_by_one=True)
    alerts = server.get(f"/api/v1/projects/{project}/alerts", limit=10000)["alerts"]
    return 1000 * sum(alert["kind"] == "change" for alert in alerts) / sum(len(h.values) for h in quiet)


def time_list_after_post(server: Server) -> float:
    """The median time in ms of the list of changes, right after a post into 100 series of 1,000 results."""
    chance, times = random.Random(2), []
    for index in range(1009):
        results = []
        for number in range(100):
            level = chance.gauss(1e6, 3e4)
            samples = [round(level * (1 + chance.random() / 5)) for _ in range(100 if index > 740 else 3)]
            results.append({"benchmark": str(number), "unit": "ns", "samples": samples})
        server.post_run({"git": {"commit": f"{index:040d}"}, "results": results})
        if index >= 999:
            start = time.perf_counter()
            server.get("changes")
            times.append(1000 * (time.perf_counter() - start))
    return sorted(times[1:])[4]


def read_set(path: Path) -> list[History]:
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]
    return [History(row["values"], row["changes"]) for row in rows]


def main() -> None:
    sets = {Path(path).name: read_set(Path(path)) for path in sys.argv[1:]}
    if not sets:
        chance = random.Random(1)
        kinds = [normal, heavy_tails, spikes, two_hosts, correlated, drifting]
        sets = {kind.__name__: [generate(chance, kind) for _ in range(200)] for kind in kinds}
        sets["all generated"] = [history for histories in sets.values() for history in histories]
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), f"{folder}/bench.db")
        try:
            print(f"{'Changes':<18}{'series':>7}{'F1':>8}{'false alarms per 1,000':>25}{'false alerts per 1,000':>25}")
            for number, (name, histories) in enumerate(sets.items()):
                f1, alarms = score(histories, detect(server, f"set{number}", histories, one_by_one=False))
                alerts = false_alerts(server, f"quiet{number}", histories)
                print(f"{name:<18}{len(histories):>7}{f1:>8.3f}{alarms:>25.2f}{alerts:>25.2f}")
            if not sys.argv[1:]:
                print(f"{'goal':<25}{0.93:>8.3f}{0.25:>25.2f}")
                print(f"List of changes after a post of 100 results: {time_list_after_post(server):.0f} ms (goal 100)")
        finally:
            server.stop()


if __name__ == "__main__":
    main()
