"""A query parameter that the server would ignore is refused."""

import pytest

from support.contract import OPERATIONS, follow
from support.provider import give_role

RUN = {"results": [{"benchmark": "b", "samples_ms": [1]}]}


@pytest.mark.once
def test_every_route_refuses_an_unknown_or_doubled_parameter(server_with_provider, provider):
    server, admin = server_with_provider, provider.sign_in(server_with_provider, "one", groups=["admins"])
    give_role(server, "admin", None, group="admins")
    run = server.post_run(RUN)["id"]
    revision = server.get("")["revision"]
    for (method, route), operation in OPERATIONS.items():
        path = route.replace("{project}", "demo").replace("{id}", str(run))
        body = None if method == "GET" else RUN
        declared = [follow(parameter)[0] for parameter in operation.get("parameters", ())]
        taken = [parameter for parameter in declared if parameter["in"] == "query"]
        names = ", ".join(parameter["name"] for parameter in taken) or "none"
        detail = server.request(method, f"{path}?benchmrk=x", body, status=400, **admin).json["detail"]
        assert detail == f"benchmrk: there is no such query parameter; this route takes {names}"
        for name in [parameter["name"] for parameter in taken if parameter["schema"].get("type") != "array"]:
            detail = server.request(method, f"{path}?{name}=1&{name}=2", body, status=400, **admin).json["detail"]
            assert detail == f"{name}: is given 2 times, and takes one value"
    assert server.get("")["revision"] == revision


@pytest.mark.once
def test_what_a_query_may_hold(server):
    server.post_run(RUN)
    for query in ("", "&", "benchmark=b&", "benchmark=&benchmark=b", "%62enchmark=b"):
        assert len(server.get(f"table?{query}")["rows"]) == 1
    for query in ("benchmrk", "benchmrk=", "Benchmark=b", "=b", "project=demo"):
        server.request("GET", f"table?{query}", status=400)
    server.request("GET", "table?benchmrk=x", token=None, status=401)
    assert len(server.get("compare?head=main&accept=x&accept=y")["notes"]) >= 2
    for page in ("/", "/projects/demo/series/2", "/assets/icon.svg"):
        server.request("GET", f"{page}?utm_source=a&utm_source=b", status=200)
