"""Frigate's login, roles and certificate, and the settings that name them."""

import hashlib
import ssl
import subprocess
import warnings

import pytest

from benchmarks.frigate_objects import Objects
from benchmarks.frigate_server import FrigateServer
from streamreid.errors import InputError, StreamReidError
from streamreid.secret import Secret
from streamreid.service.config import read_config
from streamreid_plugins.frigate.api import Api
from streamreid_plugins.frigate.settings import FrigateSettings
from tests.frigate.support import SIZES


@pytest.fixture
def frigate():
    with FrigateServer(Objects(print), SIZES) as frigate:
        frigate.users = {"admin": ("hunter2", "admin"), "guest": ("sesame", "viewer")}
        yield frigate


def test_a_token_is_used_until_it_expires(frigate):
    api = Api(FrigateSettings(frigate.url, "admin", Secret("hunter2")))
    assert api.config().sizes() == api.config().sizes() == SIZES
    frigate.tokens.clear()
    assert api.config().sizes() == SIZES
    assert frigate.asked.count(("POST", "/api/login")) == 2


def test_a_refused_login_is_explained_and_not_tried_again_at_once(frigate):
    with pytest.raises(StreamReidError, match="asks for a login"):
        Api(FrigateSettings(frigate.url)).config()
    api = Api(FrigateSettings(frigate.url, "admin", Secret("hunter3")))
    for _ in range(3):
        with pytest.raises(StreamReidError, match="refused the login") as refusal:
            api.config()
    assert "hunter" not in str(refusal.value) and frigate.asked.count(("POST", "/api/login")) == 1


def test_labels_need_the_admin_role(frigate):
    with pytest.raises(StreamReidError, match="admin role"):
        Api(FrigateSettings(frigate.url, "guest", Secret("sesame"))).set_label("1.5-abc", "Alice", 0.9)


def test_an_id_cannot_change_an_address(frigate):
    with pytest.raises(InputError, match="not the id"):
        Api(FrigateSettings(frigate.url)).event("../config")
    assert not frigate.asked


def test_frigates_own_certificate_is_accepted_by_its_fingerprint(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = ["-newkey", "rsa:2048", "-nodes", "-subj", "/O=FRIGATE DEFAULT CERT/CN=*"]
    subprocess.run(["openssl", "req", "-x509", *options, "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).digest().hex(":").upper()
    with FrigateServer(Objects(print), SIZES, tls=tls) as frigate:
        for untrusted in ({}, {"fingerprint": "00" * 32}):
            with pytest.raises(StreamReidError, match="not trusted"):
                Api(FrigateSettings(frigate.url, **untrusted)).config()
        assert not frigate.asked
        with warnings.catch_warnings(action="error"):
            for trusted in ({"fingerprint": fingerprint}, {"verify": False}):
                assert Api(FrigateSettings(frigate.url, **trusted)).config().sizes() == SIZES


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('url = "https://admin:hunter2@127.0.0.1:8971"', "takes no login"),
        ('url = "127.0.0.1:5000"', "own address"),
        ('url = "http://127.0.0.1:port"', "own address"),
        ('password = "hunter2"', "both"),
        (f'fingerprint = "{"ab" * 32}"', "https"),
        ('topic_prefix = "frigate/#"', "topic_prefix"),
    ],
)
def test_bad_settings_name_their_cause_and_no_password(tmp_path, lines, cause):
    (tmp_path / "site.toml").write_text(f"[mqtt]\n[frigate]\n{lines}")
    with pytest.raises(InputError, match=cause) as refusal:
        read_config(tmp_path / "site.toml")
    assert "hunter2" not in str(refusal.value)
