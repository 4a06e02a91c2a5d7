"""A frame rate is judged by the share of frames that would be late."""

import json
import random

import pytest

from support.histories import post_commit
from support.workloads import write

PERIOD = 1000 / 30


def stalling(n, every=300, stall=500):
    return [stall if i % every == every // 2 else 0.6 for i in range(n)]


def judged(tailmark, tmp_path, *results):
    named = [{"benchmark": f"{number:03}"} | result for number, result in enumerate(results)]
    path = write(tmp_path / "run.json", json.dumps({"results": named}))
    report = json.loads(tailmark("check", path, "--fps", 30, "--json", status=None).stdout)
    return [row["budget"] for row in sorted(report["results"], key=lambda row: row["benchmark"])]


def test_stalls_are_the_evidence(tailmark, tmp_path):
    places = [i for i, time in enumerate(stalling(1500)) if time == 500]
    cases = [
        ("missed", {"samples_ms": stalling(1500)}),
        ("unproven", {"samples_ms": stalling(1000, 1000)}),
        ("unproven", {"samples_ms": stalling(1000, 1000, 60_000)}),
        ("unproven", {"samples_ms": [0.7] + [0.6] * 998 + [500]}),
        ("met", {"samples_ms": stalling(1500, stall=40)}),
        ("met", {"samples_ms": stalling(1500), "frames": 30}),
        ("met", {"samples_ms": stalling(30_000, 15_000)}),
        ("missed", {"samples_ms": [40] * 10}),
        ("met", {"samples_ms": stalling(1500), "conditions": {"under_load": True}}),
        ("unproven", {"samples_ms": sorted(stalling(1500))}),
        ("unproven", {"samples_ms": stalling(1500), "sample_kind": "batch_mean"}),
        ("unproven", {"samples_ms": stalling(1500), "process_starts": [place + 1 for place in places]}),
        ("met", {"samples_ms": stalling(1500), "slow_calls": {"index": places, "preempted_us": [499_000] * 5}}),
    ]
    budgets = judged(tailmark, tmp_path, *(result for _, result in cases))
    assert [budget["verdict"] for budget in budgets] == [verdict for verdict, _ in cases]
    assert (budgets[0]["late_frames"], budgets[0]["stalls"]) == (0.05, 5)


def test_the_share_is_that_of_a_stream_played_frame_by_frame(tailmark, tmp_path):
    draw = random.Random(1)
    streams = [[draw.uniform(100, 400) if draw.random() < 0.02 else draw.uniform(1, 30) for _ in range(500)]
               for _ in range(20)]
    for times, budget in zip(streams, judged(tailmark, tmp_path, *({"samples_ms": times} for times in streams))):
        free = late = 0
        for frame, time in enumerate(times):
            free = max(free, frame * PERIOD) + time
            late += free > (frame + 1) * PERIOD
        assert budget["late_frames"] == pytest.approx(late / 500)


def test_the_server_judges_stored_samples_alike(server):
    whole = {"unit": "ms", "samples": stalling(1500)}
    posted = post_commit(server, 0, {"whole": whole, "apart": whole | {"process_starts": [151, 451, 751, 1051, 1351]}})
    server.request("POST", "budgets", {"benchmark": "*", "fps": 30}, status=201)
    budgets = [server.get(f"series/{each['series']}/budget")["budget"] for each in posted["results"]]
    assert [budget["verdict"] for budget in budgets] == ["missed", "unproven"]
    assert budgets[0]["reason"].startswith("5% of frames would be late")


@pytest.mark.once
def test_only_work_with_frames_is_spoken_of_in_frames(tailmark):
    for flags, has_frames in [("", False), ("--budget 9s", False), ("--frames 2", True), ("--fps 0.1", True)]:
        for command in ("run", "check") if "-b" in flags or "fps" in flags else ("run",):
            shown = tailmark(command, "--warmup", 0, "--repeats", 2, *flags.split(), "--", "true").stdout
            assert ("fps" in shown or "frame" in shown) == has_frames, shown
