import base64
import hashlib
import hmac
import logging
import ssl
import time

import pytest

from benchmarks.webhook_sink import Sink
from streamreid import InputError
from streamreid.alerts.alert import Alert
from streamreid.service import outbox
from streamreid.service.config import read_config
from streamreid.service.link_status import LinkStatus
from tests.alerts.support import NEVER_LEAVE, Door
from tests.service.support import eventually


def links(server):
    return {link.name: link for link in server.local.stats().links}


def test_alerts_are_filtered_and_signed(site, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", f"whsec_{base64.b64encode(b'a key').decode()}")
    (tmp_path / "token").write_text("Bearer abc\r\n")
    with Sink() as every, Sink() as ann, Sink() as hall:
        server = site(f"""{NEVER_LEAVE}
            [[webhooks]]
            url = "{every.url}/é?to=all"
            secret = {{ env = "HOOK_SECRET" }}
            headers.Authorization = {{ file = "token" }}
            [[webhooks]]
            url = "{ann.url.replace("//", "//me:p%40ss@")}"
            names = ["ann  LEE"]
            kinds = ["left"]
            [[webhooks]]
            url = "{hall.url}"
            cameras = ["hall"]
        """)
        door = Door(server)
        door.show([1, 2], name="Ann Lee")
        door.empty()
        Door(server, "hall", door.now).show([3])
        eventually(lambda: ann.posts and hall.posts and every.alerts[-1:] == hall.alerts[-1:])
    assert [(each["kind"], each["name"], each["camera"]) for each in ann.alerts] == [("left", "Ann Lee", "door")]
    assert ann.posts[0].headers["authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    assert "webhook-signature" not in ann.posts[0].headers
    assert {each["camera"] for each in hall.alerts} == {"hall"}
    assert [each["kind"] for each in every.alerts].count("arrived") == 3
    for path, headers, body, _ in every.posts:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        expected = base64.b64encode(hmac.new(b"a key", signed, hashlib.sha256).digest()).decode()
        assert (path, headers["authorization"]) == ("/%C3%A9?to=all", "Bearer abc")
        assert headers["webhook-signature"] == f"v1,{expected}"


def test_a_retry_has_the_same_id_and_a_bad_endpoint_holds_up_nothing(site, certificate, caplog):
    caplog.set_level(logging.DEBUG)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate)
    with Sink(None) as stuck, Sink(503, 429, 200) as shaky, Sink(307) as moved, Sink(tls=tls) as secure:
        hooks = {"stuck": stuck, "shaky": shaky, "moved": moved, "untrusted": secure, "trusted": secure}
        tables = (
            f"[[webhooks]]\nname = '{name}'\nurl = '{sink.url}/hush-hush'\nsecret = 'hush-hush'\ntimeout = 300\n"
            for name, sink in hooks.items()
        )
        server = site(f"{NEVER_LEAVE}{''.join(tables)}ca_file = 'cert.pem'")
        Door(server).show([1, 2])
        eventually(lambda: links(server)["webhook shaky"].handled == links(server)["webhook trusted"].handled == 2)
        eventually(lambda: links(server)["webhook moved"].dropped == 2 and links(server)["webhook untrusted"].problem)
        first, second = (each["id"] for each in secure.alerts)
        assert [post.headers["webhook-id"] for post in shaky.posts] == [first, first, first, second]
        assert shaky.posts[2].time - shaky.posts[1].time > 0.9
        assert [post.path for post in moved.posts] == ["/hush-hush"] * 2
        assert server.local.health() == (
            False,
            "webhook moved: its address answers with status 307, a redirect\n"
            "webhook untrusted: its address cannot be reached: TLS failed (certificate verify failed)\n"
            "webhook moved: 2 dropped since the start",
        )
        metrics = server.local.metrics()[0].decode()
        assert 'streamreid_link_dropped_total{link="webhook moved"} 2.0' in metrics
        assert 'streamreid_link_healthy{link="webhook shaky"} 1.0' in metrics
        started = time.monotonic()
        server.stop()
        assert time.monotonic() - started < 20
    assert "webhook stuck dropped a message: 2 had not been delivered" in caplog.text
    assert "hush" not in caplog.text + metrics


def test_the_queue_is_bounded_in_length_and_age_and_forgets(monkeypatch):
    monkeypatch.setattr(outbox, "_CAPACITY", 4)
    status, delivered, works = LinkStatus("test"), [], False

    def deliver(alert):
        assert works
        delivered.append(alert.id)

    box = outbox.Outbox(status, deliver, lambda alert: alert.kind != "forgotten", 600)
    box.put([Alert(str(number), "arrived", 0, number) for number in range(1, 7)])
    eventually(lambda: status.problem)
    box.put([Alert("7", "forgotten", 0, 3)])
    works = True
    eventually(lambda: status.handled == 3 and not status.problem)
    assert (delivered, status.dropped) == (["4", "5", "6"], 2)
    works, stale = False, outbox.Outbox(status, deliver, bool, 0.1)
    stale.put([Alert("8", "arrived", 0)])
    eventually(lambda: status.dropped == 3)
    for each in (box, stale):
        each.close(0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[webhooks]]\nurl = 'ftp://host/hush'", "`url` must be an address"),
        ("[[webhooks]]\nurl = 'http://host:hush/'", "`url` must be an address"),
        ("[[webhooks]]\nurl = 'http://host/hush hush'", "`url` must be an address"),
        ("[webhooks]\nurl = 'http://host/hush'", "write [[webhooks]]"),
        ("[[webhooks]]\nurl = 'http://host'\nkinds = ['arived']", "'arived'"),
        ("[[webhooks]]\nurl = 'http://host'\nkinds = []", "kinds"),
        ("[[webhooks]]\nurl = 'http://host'\nsecret = 'whsec_'", "`secret` must"),
        ('[[webhooks]]\nurl = "http://host"\nheaders.a = "hush\\nb: c"', "`headers` must"),
        ("[[webhooks]]\nurl = { env = 'NO_SUCH_VARIABLE' }", "NO_SUCH_VARIABLE is not set"),
        ("[[webhooks]]\nurl = { file = 'absent' }", "absent: No such file"),
        ("[mqtt]\nusername = 'me'\npassword = 1234", "Expected text in quotes"),
        ("[mqtt]\npassword = 'hush'", "needs a `username`"),
        ("[mqtt]\nhost = 'mqtt://me:hush@host'", "`host` is a name"),
        ("[mqtt]\ntopic = 'home/#'", "topic"),
        ("[mqqt]", "'mqqt' is not one of the tables identity, service, cameras, visits, zones, lines, alerts, frigate"),
        ("[alerts]\nstay_limits.door = 0", "stay_limits"),
    ],
)
def test_bad_settings_are_refused_with_their_cause_and_no_secret(tmp_path, text, cause):
    (path := tmp_path / "site.toml").write_text(text)
    with pytest.raises(InputError) as refusal:
        read_config(path)
    assert cause in str(refusal.value)
    assert "hush" not in str(refusal.value)


def test_only_a_service_needs_the_secrets(tmp_path):
    (path := tmp_path / "site.toml").write_text("[[webhooks]]\nurl = { env = 'NO_SUCH_VARIABLE' }")
    assert read_config(path, serving=False).integrations == {}


def test_settings_show_no_secret(tmp_path):
    text = "[mqtt]\nusername = 'me'\npassword = 'hush'\n[[webhooks]]\nurl = 'http://host/hush'\nheaders.a = 'hush'"
    (path := tmp_path / "site.toml").write_text(text)
    config = read_config(path)
    assert config.integrations["mqtt"].password.value == "hush"
    assert "hush" not in repr(config)
