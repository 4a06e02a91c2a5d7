"""Times `tailmark convert` on 10 MB and 100 MB of each family of formats, with its peak memory."""

import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

TAILMARK = Path(__file__).resolve().parents[2] / "build" / "tailmark"
chance = random.Random(1)
SECONDS = [chance.lognormvariate(-8, 0.3) for _ in range(20_000)]
SAMPLES = json.dumps(SECONDS)
GO = "".join(f"BenchmarkLoad@-8 \t 5000\t {s * 1e9:.1f} ns/op\t 256 B/op\t 2 allocs/op\n" for s in SECONDS[:2000])
CSV = "".join(f"load @,{s * 1e3:.6f}\n" for s in SECONDS)
CATCH2 = (
    '<TestCase name="case @"><BenchmarkResults name="load" samples="100" resamples="100000" iterations="12">\n'
    '<mean value="498.156" lowerBound="460.893" upperBound="570.13" ci="0.95"/>\n'
    '<standardDeviation value="94.6727" lowerBound="57.2986" upperBound="111.368" ci="0.95"/>\n'
    '<outliers variance="0.65" lowMild="0" lowSevere="0" highMild="1" highSevere="2"/>\n'
    '</BenchmarkResults><OverallResult success="true"/></TestCase>\n'
)
GOOGLE = {"name": "BM_Load/@", "run_name": "BM_Load/@", "run_type": "iteration", "repetitions": 20, "threads": 1,
          "iterations": 5000, "real_time": 412.0625, "cpu_time": 411.5625, "time_unit": "ns"}

# A file's start, its repeated part (in which @ is a counter), what joins the parts, its end, and the goal in MB/s.
FAMILIES: dict[str, tuple[str, str, str, str, str]] = {
    "JSON, mostly samples": ('{"machine_info":{},"benchmarks":[',
                             '{"fullname":"t@","stats":{"iterations":1,"data":' + SAMPLES + "}}", ",", "]}", "100"),
    "JSON, a row a sample": ('{"context":{},"benchmarks":[',
                             ",".join([json.dumps(GOOGLE, indent=2)] * 20), ",", "]}", "-"),
    "XML": ("<Catch2TestRun>", CATCH2, "", "</Catch2TestRun>", "-"),
    "text": ("goos: linux\n", GO, "", "PASS\n", "-"),
    "CSV": ("name,time_ms\n", CSV, "", "", "-"),
}


def write_file(path: Path, family: str, size: int) -> None:
    start, part, joint, end, _ = FAMILIES[family]
    with path.open("w") as out:
        out.write(start)
        for index in range(round(size / len(part))):
            out.write((joint if index else "") + part.replace("@", str(index)))
        out.write(end)


def convert(path: Path) -> tuple[float, float]:
    """The seconds taken, and the peak memory in MB."""
    began = time.perf_counter()
    process = subprocess.Popen([TAILMARK, "convert", path], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise SystemExit(f"tailmark convert failed on {path}")
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    print(f"{'tailmark convert':<22}{'MB':>6}{'seconds':>9}{'MB/s':>7}{'goal':>6}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "results"
        for family, (*_, goal) in FAMILIES.items():
            for size in (10**7, 10**8):
                write_file(path, family, size)
                megabytes = path.stat().st_size / 1e6
                seconds, peak = min(convert(path) for _ in range(2))
                print(f"{family:<22}{megabytes:>6.0f}{seconds:>9.2f}{megabytes / seconds:>7.0f}{goal:>6}{peak:>9.0f}")


if __name__ == "__main__":
    main()
