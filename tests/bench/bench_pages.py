"""How soon the dashboard's pages are usable in Chromium, against a real server."""

import json
import statistics
import subprocess

FIGURES = [
    ("history", "history of 10,000 points", 500),
    ("project", "project of 5,000 benchmarks", 500),
    ("search", "a key typed in its search box", 50),
]


def main() -> None:
    subprocess.run(["make", "--silent", "browser-tools"], check=True)
    done = subprocess.run(["node", "tests/browser/speed.mjs"], check=True, stdout=subprocess.PIPE, text=True)
    timings: dict[str, list[float]] = json.loads(done.stdout)
    print(f"{'Painted, with empty caches':<32}{'median':>10}{'worst':>10}{'goal':>10}  peer")
    for key, label, goal in FIGURES:
        print(f"{label:<32}{statistics.median(timings[key]):>7.0f} ms{max(timings[key]):>7.0f} ms{goal:>7} ms  none")


if __name__ == "__main__":
    main()
