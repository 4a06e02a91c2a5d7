"""HTTPS from the server itself, and from nginx under a sub-path with the manual's configuration."""

import http.cookiejar
import json
import re
import ssl
import subprocess
import urllib.request

import pytest

from support.access import PAGE, RUN, is_signed_in
from support.nginx import nginx
from support.postgres import free_port
from support.programs import ROOT
from support.provider import Provider
from support.server import ADMIN

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def certificate(tmp_path):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-days", "2", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem",
                    "-out", "chain.pem"], cwd=tmp_path, capture_output=True, check=True)
    return tmp_path / "chain.pem", tmp_path / "key.pem"


def use_as_people_do(tailmark, url, authority):
    """Posts, signs a browser in, and reads with its cookie. Returns that cookie, and the dashboard's page."""
    env = {"TAILMARK_SERVER": url, "TAILMARK_PROJECT": "demo", "TAILMARK_TOKEN": ADMIN}
    assert "certificate" in tailmark("login", env=env, status=2).stderr
    env["TAILMARK_CA_FILE"] = str(authority)
    large = {"results": [{"benchmark": "large", "unit": "ns", "samples": list(range(10**6, 10**6 + 200000))}]}
    link = tailmark("post", "-", input=json.dumps(large), env=env).stdout.strip()
    assert link.startswith(url + "/projects/demo/results/")
    page, code = tailmark("login", env=env).stdout.strip().split("#")
    assert page == url + "/signin"

    jar = http.cookiejar.CookieJar()
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(jar),
        urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=authority)))

    def send(address, body=None, method=None):
        request = urllib.request.Request(address, body and json.dumps(body).encode(), PAGE, method=method)
        with browser.open(request) as reply:
            return reply.read().decode()

    send(url + "/api/v1/session", {"code": code})
    [cookie] = jar
    assert cookie.secure and cookie.has_nonstandard_attr("HttpOnly")
    send(url + "/api/v1/projects/demo/runs", RUN)
    assert len(json.loads(send(url + "/api/v1/projects/demo/runs"))["runs"]) == 2
    assert send(url) == send(link) and "api/v1" in send(url + "/assets/main.js")
    send(url + "/api/v1/session", method="DELETE")
    assert not list(jar)
    return cookie, send(link)


def test_https_with_a_given_certificate(start_server, tailmark, certificate):
    server = start_server("--tls-cert", certificate[0], "--tls-key", certificate[1])
    assert server.url.startswith("https://")
    cookie, _ = use_as_people_do(tailmark, server.url, certificate[0])
    assert cookie.path == "/"
    by_another_name = server.cli_env() | {"TAILMARK_SERVER": f"https://localhost:{server.port}"}
    assert "certificate" in tailmark("login", "--ca-file", certificate[0], env=by_another_name, status=2).stderr


def test_nginx_under_a_sub_path(start_server, tailmark, certificate):
    port = free_port()
    url = f"https://127.0.0.1:{port}/tailmark"
    server = start_server("--url", url)
    [site] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs" / "access.md").read_text(), re.S)
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("127.0.0.1:8080", f"127.0.0.1:{server.port}")
    with nginx(site.replace("/etc/ssl/example/", ""), port, certificate):
        cookie, page = use_as_people_do(tailmark, url, certificate[0])
    assert cookie.path == "/tailmark" and '<base href="/tailmark/"' in page
    assert server.request("POST", "/api/v1/signin-codes", status=201).json["url"].startswith(url + "/signin#")


def test_a_providers_certificate_is_verified(start_server, certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate)
    with Provider(tls) as provider:
        wary = start_server(*provider.flags, env=provider.env)
        assert b"certificate" in wary.request("POST", "/api/v1/provider-signins", headers=PAGE, status=503).body
        server = start_server(*provider.flags, "--oidc-ca-file", certificate[0], env=provider.env)
        assert is_signed_in(server, provider.sign_in(server, "one"))
