import asyncio
import socket

import pytest

from streamreid.errors import StreamReidError
from tests.console.visitors import TOKEN, enroll

httpx = pytest.importorskip("httpx")

PATHS = ("/", "/console.js", "/health", "/metrics", "/api/status", "/api/people", "/api/report", "/nothing")


def forgetting(client):
    return {"action": "forget", "identity": enroll(client, "Ada")[0], "epoch": client.stats().epoch}


def test_foreign_hosts_and_origins_are_refused_everywhere(http, client):
    change = forgetting(client)
    hosts = ("site.example", "localhost.site.example", "site.example@localhost", "192.0.2.1", "")
    origins = ("http://site.example", "null", "http://127.0.0.1:1", f"{http.base_url}.site.example")
    for headers in [{"Host": host} for host in hosts] + [{"Origin": origin} for origin in origins]:
        assert {http.get(path, headers=headers).status_code for path in PATHS} == {403}, headers
        assert http.post("/api/change", json=change, headers=headers).status_code == 403
    assert len(client.people()) == 1


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "[::1]:8080"])
def test_a_tunnel_from_another_loopback_port_works(http, host):
    assert http.get("/api/status", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_a_link_or_a_form_changes_nothing(http, client):
    change = forgetting(client)
    assert http.get("/api/change", params=change).status_code == 405
    assert http.post("/api/change", json=change, headers={"Content-Type": "text/plain"}).status_code == 415
    assert http.post("/api/search", content=b"x", headers={"Content-Type": "text/plain"}).status_code == 415
    assert len(client.people()) == 1


def test_every_answer_carries_the_policy_and_is_not_cached(http):
    for path in PATHS:
        headers = http.get(path).headers
        assert headers["content-security-policy"].startswith("default-src 'none';")
        assert "unsafe" not in headers["content-security-policy"]
        assert (headers["cache-control"], headers["x-content-type-options"]) == ("no-store", "nosniff")


def test_a_token_is_asked_for_everywhere(serve, monkeypatch):
    monkeypatch.setenv("STREAMREID_WEB_TOKEN", TOKEN)
    with httpx.Client(base_url=serve().console_url, trust_env=False) as http:
        for wrong in (b"", b"Bearer", b"Bearer \xff", f"Bearer {TOKEN[:-1]}", "Basic =x", b"Basic \xff", TOKEN):
            assert {http.get(path, headers={"Authorization": wrong}).status_code for path in PATHS} == {401}
        assert http.post("/api/change", json={}).status_code == 401
        assert http.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
        assert http.get("/", auth=("anyone", TOKEN)).status_code == 200
        assert http.get("/", auth=("anyone", TOKEN), headers={"Host": "site.example"}).status_code == 403


@pytest.mark.parametrize(("token", "cause"), [("", "needs a token"), ("short", "too short")])
def test_off_loopback_nothing_listens_without_a_good_token(serve, monkeypatch, token, cause):
    monkeypatch.setenv("STREAMREID_WEB_TOKEN", token)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    with pytest.raises(StreamReidError, match=cause):
        serve(web_host="0.0.0.0")


def test_a_proxy_name_needs_a_token_and_is_then_served(serve, monkeypatch):
    monkeypatch.setenv("STREAMREID_WEB_NAMES", "Reid.example, other.example:8443")
    with pytest.raises(StreamReidError, match="needs a token"):
        serve()
    monkeypatch.setenv("STREAMREID_WEB_TOKEN", TOKEN)
    with httpx.Client(base_url=serve().console_url, auth=("", TOKEN), trust_env=False) as http:
        for host, status in (("reid.example", 200), ("other.example:8443", 200), ("third.example", 403)):
            assert http.get("/health", headers={"Host": host, "Origin": f"https://{host}"}).status_code == status


def test_the_address_that_a_request_came_to_is_not_foreign(server):
    from streamreid.service.console.access import Guard
    from streamreid.service.console.routes import application

    async def status(host):
        transport = httpx.ASGITransport(Guard(application(server.local), [], TOKEN))  # calls it; opens no socket
        async with httpx.AsyncClient(transport=transport, auth=("", TOKEN), trust_env=False) as http:
            return (await http.get("http://192.0.2.1:8080/health", headers={"Host": host})).status_code

    assert [asyncio.run(status(host)) for host in ("192.0.2.1:8080", "192.0.2.2:8080")] == [200, 403]


def test_a_busy_port_is_named_and_a_stopped_console_frees_its_own(serve, server, http):
    port = http.base_url.port
    with pytest.raises(StreamReidError, match=f"console on port {port}.*in use"):
        serve(web=port)
    assert http.get("/health").status_code == 200  # and its connection stays open
    server.stop()
    assert serve(web=port).console_url == server.console_url
