"""Times `tailmark convert` on each family of formats, with its peak memory. The arguments are sizes in MB."""

import json
import os
import random
import subprocess
import sys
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
K6_POINT = ('{"metric":"%s","type":"Point","data":{"time":"2026-09-21T14:13:20.162365347Z","value":%.6f,"tags":{'
            '"expected_response":"true","group":"","method":"GET","name":"http://shop.test/items/@","proto":"HTTP/1.1",'
            '"scenario":"default","status":"200","url":"http://shop.test/items/@"}}}\n')
K6_ROW = "%s,1790000000,%.6f,,,,true,,GET,http://shop.test/items/@,HTTP/1.1,default,,200,,,http://shop.test/items/@,,\n"
K6_HEADER = ("metric_name,timestamp,metric_value,check,error,error_code,expected_response,group,method,name,proto,"
             "scenario,service,status,subproto,tls_version,url,extra_tags,metadata\n")
K6_METRICS = ["http_reqs", *(f"http_req_{part}" for part in (
    "duration", "blocked", "connecting", "tls_handshaking", "sending", "waiting", "receiving", "failed"))]
VEGETA = ('{"attack":"","seq":@,"code":200,"timestamp":"2026-09-21T14:13:20.162365347Z","latency":%.0f,"bytes_out":0,'
          '"bytes_in":2,"error":"","body":"b2s=","method":"GET","url":"http://shop.test/items/@",'
          '"headers":{"Content-Length":["2"],"Content-Type":["text/plain"]}}\n')
JTL_HEADER = ("timeStamp,elapsed,label,responseCode,responseMessage,threadName,dataType,success,failureMessage,bytes,"
              "sentBytes,grpThreads,allThreads,URL,Latency,IdleTime,Connect\n")
JTL_ROW = "1790000000000,%.0f,sign in,200,OK,Shoppers 1-@,text,true,,512,210,2,2,http://shop.test/session,9,0,2\n"
JTL_ELEMENT = ('<httpSample t="%.0f" it="0" lt="9" ct="2" ts="1790000000000" s="true" lb="sign in" rc="200" rm="OK" '
               'tn="Shoppers 1-@" dt="text" by="512" ng="2" na="2"/>\n')


def requests(row: str, scale: float) -> str:
    return "".join(row % (seconds * scale) for seconds in SECONDS[:2000])


def k6_points(row: str) -> str:
    return "".join(row % (metric, seconds * 1e3) for seconds in SECONDS[:200] for metric in K6_METRICS)


# A file's start, its repeated part (in which @ is a counter), what joins the parts, its end, and the goal in MB/s.
FAMILIES: dict[str, tuple[str, str, str, str, str]] = {
    "JSON, mostly samples": ('{"machine_info":{},"benchmarks":[',
                             '{"fullname":"t@","stats":{"iterations":1,"data":' + SAMPLES + "}}", ",", "]}", "100"),
    "JSON, a row a sample": ('{"context":{},"benchmarks":[',
                             ",".join([json.dumps(GOOGLE, indent=2)] * 20), ",", "]}", "-"),
    "XML": ("<Catch2TestRun>", CATCH2, "", "</Catch2TestRun>", "-"),
    "text": ("goos: linux\n", GO, "", "PASS\n", "-"),
    "CSV": ("name,time_ms\n", CSV, "", "", "-"),
    "log: k6 JSON": ("", k6_points(K6_POINT), "", "", "-"),
    "log: k6 CSV": (K6_HEADER, k6_points(K6_ROW), "", "", "-"),
    "log: vegeta JSON": ("", requests(VEGETA, 1e9), "", "", "-"),
    "log: JMeter CSV": (JTL_HEADER, requests(JTL_ROW, 1e5), "", "", "-"),
    "log: JMeter XML": ("<testResults>\n", requests(JTL_ELEMENT, 1e5), "", "</testResults>", "-"),
    "log: fio": ("", requests("@, %.0f, 0, 4096, 0\n", 1e9), "", "", "-"),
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
        path = Path(folder) / "results_lat.log"  # by which name a log of fio's is known to be of latency
        for family, (*_, goal) in FAMILIES.items():
            for size in [int(megabytes) * 10**6 for megabytes in sys.argv[1:] or (10, 100)]:
                write_file(path, family, size)
                megabytes = path.stat().st_size / 1e6
                seconds, peak = min(convert(path) for _ in range(2))
                print(f"{family:<22}{megabytes:>6.0f}{seconds:>9.2f}{megabytes / seconds:>7.0f}{goal:>6}{peak:>9.0f}")


if __name__ == "__main__":
    main()
