"""Times a Prometheus scrape of 5,000 series."""

import random
import statistics
import sys
import tempfile
import timeit
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.histories import changes, post_commit  # noqa: E402
from support.server import Server  # noqa: E402


def main() -> None:
    chance = random.Random(1)
    outcomes = {f"group/benchmark_{number}": [chance.uniform(1e6, 2e6) for _ in range(30)] for number in range(5000)}
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), f"{folder}/tailmark.db")
        try:
            post_commit(server, 0, outcomes)
            changes(server)
            seconds = timeit.repeat(lambda: server.request("GET", "/metrics", status=200), number=1, repeat=21)
        finally:
            server.stop()
    print(f"GET /metrics, 5,000 series: {statistics.median(seconds) * 1000:.1f} ms (goal: 50 ms)")


if __name__ == "__main__":
    main()
