"""Runs the k6 script of docs/load.md with the real k6, and holds the figures read from its log against k6's own."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from bench_pacing import find_k6

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.programs import BUILD, clean_env  # noqa: E402
from support.service import run_the_k6_script  # noqa: E402


def main() -> None:
    k6 = find_k6()
    if not k6:
        print("not measured: put k6, or micromamba, on PATH")
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = clean_env(folder, K6_SUMMARY_EXPORT="summary.json", K6_SUMMARY_TREND_STATS="p(50),p(95),p(99),count")
        check = [word for word in shlex.split(run_the_k6_script(k6, folder, env))[1:] if word != "--post"]
        report = json.loads(subprocess.check_output([BUILD / "tailmark", *check, "--json"], cwd=folder, env=env))
        theirs = json.loads((folder / "summary.json").read_text())["metrics"]["http_req_duration"]
    [row] = [row for row in report["results"] if row["metric"] == "time"]
    print(f"{row['n']} requests read, of k6's {theirs['count']}; the budget is {row['budget']['verdict']}")
    for statistic in row["statistics"]:
        own = theirs[f"p({statistic['name'][1:]})"]
        print(f"{statistic['name']}: {statistic['value'] / 1e6:.4f} ms, and {own:.4f} ms by k6")


if __name__ == "__main__":
    main()
