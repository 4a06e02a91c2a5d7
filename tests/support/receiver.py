"""A webhook receiver on loopback, whose answers a test can change and hold back."""

import threading

from support.postgres import wait_until
from support.standin import StandIn


class Receiver(StandIn):
    def __init__(self, tls=None):
        self.reply = (200, "ok")
        self.answering = threading.Event()
        self.answering.set()
        super().__init__(self.answer, tls)
        self.server.handle_error = lambda *_: None  # a sender that has left is part of these tests

    def answer(self, request):
        self.answering.wait(60)
        return self.reply(request) if callable(self.reply) else self.reply

    def __exit__(self, *failure):
        self.answering.set()
        super().__exit__(*failure)

    def subscribe(self, server, path="/hook", **fields):
        return server.request("POST", "webhooks", {"url": self.url + path} | fields, status=201).json

    def wait_for(self, count):
        wait_until(lambda: len(self.requests) >= count)
        return self.requests

    @property
    def alerts(self):
        return [alert for request in self.requests for alert in request.json["alerts"]]

    def hear_all(self, server):
        """Everything that the server has to tell so far: alerts are sent in order, and this one comes last."""
        server.get("changes")
        server.post_run({"testbed": "last", "git": {"branch": "main", "commit": "f" * 40},
                         "results": [{"benchmark": "last", "unit": "ns", "error": "last"}]})
        wait_until(lambda: any(alert["detail"]["benchmark"] == "last" for alert in self.alerts))
        return [alert for alert in self.alerts if alert["detail"]["benchmark"] != "last"]


def send_test(server, webhook):
    return server.request("POST", f"webhooks/{webhook['id']}/test", status=202).json["id"]


def wait_for_state(server, **wanted):
    """The first webhook, once it has these fields."""
    def first():
        return server.get("webhooks")["webhooks"][0]

    wait_until(lambda: wanted.items() <= first().items())
    return first()
