"""What webhooks are told, and in what form."""

import json
import re
import time

import pytest

from support.histories import changes, commit, levels, post_commit, post_history
from support.programs import ROOT
from support.receiver import Receiver, send_test, wait_for_state

FAILURE = {"error": "out of memory"}


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


def test_each_kind_of_news_is_told_once_with_a_link(start_server, receiver):
    server = start_server("--url", "https://example.org/perf")
    receiver.subscribe(server)
    values = levels((30, 1000), (6, 2000))
    post_history(server, values[:31])
    [early] = receiver.wait_for(1)[0].json["alerts"]
    assert (early["detail"]["commit"], early["detail"]["confirmed"]) == (commit(30), False)

    server.request("POST", "budgets", {"benchmark": "slow", "percentile": 99, "limit": 1000}, status=201)
    for index, value in enumerate(values[31:], 31):
        post_commit(server, index, {"decode": value, "slow": list(range(2000, 2400)), "broken": FAILURE})
        changes(server)
    told = receiver.hear_all(server)
    assert len(changes(server)) == 1
    assert sorted((alert["kind"], alert["detail"]["benchmark"]) for alert in told if alert["kind"] != "silent") == [
        ("budget", "slow"), ("change", "decode"), ("failed", "broken")]
    assert all(alert["url"].startswith("https://example.org/perf/projects/demo/") for alert in told)


def test_silence_is_told_once(server, receiver):
    receiver.subscribe(server)
    for index in range(56):
        post_commit(server, index, {"kept": 1000} | ({"removed": 1000} if index < 50 else {}))
    [alert] = receiver.wait_for(1)[0].json["alerts"]
    assert (alert["kind"], alert["title"]) == ("silent", "removed stopped reporting")
    post_commit(server, 56, {"kept": 1000})
    assert [told for told in receiver.hear_all(server) if told["detail"]["benchmark"] == "removed"] == [alert]


def test_old_alerts_and_local_muted_or_imported_runs_tell_nobody(server, receiver, tailmark, tmp_path):
    post_commit(server, 0, {"earlier": FAILURE})
    assert len(server.get("alerts")["alerts"]) == 1
    receiver.subscribe(server)
    server.request("PUT", "benchmark-settings", {"benchmark": "muted", "muted": True})
    step = levels((15, 1000), (12, 2000))
    post_history(server, step + [FAILURE], benchmark="laptop", testbed="local")
    post_history(server, step + [FAILURE], benchmark="muted")
    entries = [{"commit": {"id": commit(1000 + index), "timestamp": f"2020-01-{index + 1:02}T00:00:00Z"},
                "date": 1577836800000 + index * 86400000, "tool": "customSmallerIsBetter",
                "benches": [{"name": "old", "unit": "ns", "value": value}]} for index, value in enumerate(step)]
    (tmp_path / "data.js").write_text("window.BENCHMARK_DATA = " + json.dumps({"entries": {"Benchmark": entries}}))
    tailmark("import", "data.js", env=server.cli_env())
    assert {"old", "laptop"} <= {change["benchmark"] for change in changes(server)}
    assert receiver.hear_all(server) == []


def test_a_step_of_the_suite_is_one_alert_that_counts_its_benchmarks(server, receiver):
    receiver.subscribe(server)
    for index, value in enumerate(levels((30, 1000))):
        post_commit(server, index, {f"b{number}": value for number in range(10)})
    post_commit(server, 30, {f"b{number}": 2000 if number else 9000 for number in range(10)})
    message = receiver.wait_for(1)[0].json
    assert message["title"] == "demo: 10 regressed"
    assert [alert["title"].split(" regressed")[0] for alert in message["alerts"]] == ["b0", "9 benchmarks of the suite"]


def test_one_commit_makes_one_message_with_the_worst_first(server, receiver):
    def size(value):  # sizes make no suite, so each has an alert
        return {"metric": "size", "unit": "bytes", "value": value}

    with Receiver() as slack:
        receiver.subscribe(server)
        slack.subscribe(server, format="slack")
        for index, value in enumerate(levels((30, 1000))):
            post_commit(server, index, {f"b{number}": size(value) for number in range(120)})
        post_commit(server, 30, {f"b{number}": FAILURE if number < 2 else size(2000 + number)
                                 for number in range(120)})
        message, blocks = receiver.wait_for(1)[0].json, slack.wait_for(1)[0].json["blocks"]
    assert (message["title"], message["omitted"]) == ("demo: 2 failed, 118 regressed", 20)
    assert [alert["detail"]["benchmark"] for alert in message["alerts"]] == [
        f"b{number}" for number in (0, 1, *range(119, 21, -1))]
    assert blocks[5]["text"]["text"].startswith("b119 (size) regressed") and "And 110 more" in str(blocks[-1])
    wait_for_state(server, pending=0)
    assert len(receiver.requests) == len(slack.requests) == 1


def test_many_commits_at_once_are_no_flood(server, receiver):
    receiver.subscribe(server)
    for index in range(40):
        post_commit(server, index, {f"b{index}": FAILURE})
        changes(server)
    assert sorted(alert["detail"]["commit"] for alert in receiver.hear_all(server)) == list(map(commit, range(40)))
    assert len(receiver.requests) <= 15


def test_names_stay_text_in_slack_and_within_its_limits(server, receiver):
    receiver.subscribe(server, format="slack")
    name = "<!channel> @here <https://example.org|x> *a* & "
    post_commit(server, 0, {f"{name}{number}{'é<' * 300}": {"error": "<@U1>" * 2000} for number in range(30)})
    [request] = receiver.wait_for(1)
    blocks = request.json["blocks"]
    words = [block["text"] for block in blocks if block["type"] == "section"]
    links = [block["elements"][0]["text"] for block in blocks if block["type"] == "context"]
    assert len(words) + len(links) == len(blocks) <= 50 and len(request.body) < 12000
    assert all(text["type"] == "plain_text" and len(text["text"]) <= 3000 for text in words)
    assert words[1]["text"].startswith("&lt;!channel&gt; @\u2060here &lt;https://example.org|x&gt; *a* &amp; 0é")
    assert not any(re.search(r"[<>]|@\w|&(?!lt;|gt;|amp;)", text["text"]) for text in words)
    assert all(re.fullmatch(rf"<{server.url}/projects/demo[\w/]*(\?hash=\w+)?\|[\w ]+>", link) for link in links)


def test_the_manual_s_example_verifies_a_test_message(server, receiver, monkeypatch):
    example = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/notifications.md").read_text(), re.S)[1], example)
    is_genuine = example["is_genuine"]
    webhook = receiver.subscribe(server)
    message_id = send_test(server, webhook)
    [request] = receiver.wait_for(1)
    assert request.json["event"] == "test" and request.json["id"] == request.headers["Webhook-Id"] == message_id
    assert is_genuine(webhook["secret"], request.headers, request.body)
    assert not is_genuine(webhook["secret"], request.headers, request.body + b" ")
    assert not is_genuine(webhook["secret"], request.headers | {"Webhook-Id": "other"}, request.body)
    assert not is_genuine(receiver.subscribe(server, "/other")["secret"], request.headers, request.body)
    assert "secret" not in wait_for_state(server, last_status=200, last_error=None, pending=0)
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    assert not is_genuine(webhook["secret"], request.headers, request.body)


def test_only_the_admin_sets_a_webhook_and_only_a_sound_one(start_server, receiver):
    server = start_server("--public-read")
    host = receiver.url.removeprefix("http://")
    for url in (f"ftp://{host}/hidden", f"{host}/hidden", "http://", "http:///hidden", f"http://{host}/hid den",
                f"http://{host}/hidden\r\nA: b", "http://127.0.0.1:99999/hidden", receiver.url + "/hidden" * 300, None):
        detail = server.request("POST", "webhooks", {"url": url}, status=400).json["detail"]
        assert detail.startswith("url: ") and "hidden" not in detail
    server.request("POST", "webhooks", {"url": receiver.url, "format": "xml"}, status=400)
    first = receiver.subscribe(server, "/0 \n")
    assert first["url"] == receiver.url + "/0"
    server.request("POST", "webhooks", {"url": first["url"]}, status=409)
    for number in range(1, 20):
        receiver.subscribe(server, f"/{number}")
    server.request("POST", "webhooks", {"url": receiver.url}, status=409)

    writer = server.request("POST", "tokens", {"name": "ci", "scope": "write"}).json["token"]
    server.request("GET", "webhooks", token=writer, status=403)
    server.request("GET", "webhooks", token=None, status=401)
    server.request("POST", "/api/v1/projects", {"name": "other"})
    server.request("POST", f"/api/v1/projects/other/webhooks/{first['id']}/test", status=404)
    server.request("DELETE", f"webhooks/{first['id']}", status=204)
    server.request("DELETE", f"webhooks/{first['id']}", status=404)
    rest = server.get("webhooks", cursor=server.get("webhooks", limit=15)["next"])
    assert (len(rest["webhooks"]), rest["next"], receiver.requests) == (4, None, [])
