import stat

import pytest
import zmq

from streamreid import Client, InputError, StreamReidError
from streamreid.service.keys import read_client_key, update_keys
from streamreid.service.subscriber import Subscriber
from streamreid.synthetic.cards import portrait
from tests.service.support import PATIENT, eventually, raw, walk


@pytest.fixture
def keys(tmp_path):
    update_keys(tmp_path / "keys", [(role, role) for role in ("camera", "viewer", "admin")], [])
    return tmp_path / "keys"


def curve(path):
    key = read_client_key(path)
    options = {"curve_publickey": key.public, "curve_secretkey": key.secret, "curve_serverkey": key.service}
    return {name: value.encode() for name, value in options.items()}


@pytest.mark.parametrize("address", ["tcp://0.0.0.0:0", "tcp://*:0", "tcp://[::]:0", "tcp://eth0:0"])
def test_off_loopback_needs_keys(serve, address):
    with pytest.raises(InputError, match="needs keys"):
        serve(address=address)


def test_roles(serve, keys):
    address = serve(keys=str(keys)).address
    with (
        Client(address, key=keys / "camera.key", timeout=PATIENT) as camera,
        Client(address, key=keys / "viewer.key", timeout=PATIENT) as viewer,
        Client(address, key=keys / "admin.key") as admin,
        Subscriber(address, key=keys / "viewer.key") as watcher,
        Subscriber(address, key=keys / "camera.key") as nosy,
    ):
        assert watcher.receive(PATIENT).tracks == []
        identity = walk(camera, [1])[0].identity
        assert watcher.receive(PATIENT).event.camera == "door"
        reads = [("people",), ("person", 1), ("search", portrait(1)), ("snapshot",), ("stats",)]
        changes = [("enroll", "x", portrait(1)), ("enroll_track", "door", 1, "x"), ("rename", 1, "x")]
        changes += [("merge", 1, 2), ("forget", 1)]
        for client, calls in ((camera, reads + changes), (viewer, [*changes, ("end_camera", "door")])):
            for name, *arguments in calls:
                with pytest.raises(StreamReidError, match="key may not"):
                    getattr(client, name)(*arguments)
        with pytest.raises(StreamReidError, match="key may not"):
            walk(viewer, [1])
        with pytest.raises(StreamReidError, match="key may not"):
            nosy.receive(PATIENT)
        admin.rename(identity, "Ada")
        assert viewer.person(identity).name == "Ada"


def test_a_camera_key_is_refused_on_the_event_socket(serve, keys, caplog):
    with raw(serve(keys=str(keys)).address, **curve(keys / "camera.key")) as peer:
        events = peer.ask(type="hello")["events"]
    with raw(events, zmq.SUB, subscribe=b"", **curve(keys / "camera.key")) as listener:
        eventually(lambda: "not allowed on the socket for events" in caplog.text)
        assert not listener.socket.poll(700)


def test_revoked_and_missing_keys_get_nothing(serve, keys, tmp_path, caplog):
    (tmp_path / "old.key").write_bytes((keys / "admin.key").read_bytes())
    update_keys(keys, [("admin", "admin")], revoke=["admin"])
    address = serve(keys=str(keys)).address
    with Client(address, key=keys / "admin.key") as renewed:
        renewed.wait_ready(PATIENT)
    for key, hint in ((tmp_path / "old.key", "allow-list"), (None, "need a key")):
        with Client(address, key=key) as client, pytest.raises(StreamReidError, match=hint):
            client.wait_ready(0.5)
    assert caplog.text.count("refused a key") == 1


def test_key_files(keys):
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [keys, *keys.iterdir()])
    before = {path: path.read_bytes() for path in keys.iterdir()}
    for add, revoke in ([["fine", "../up"], []], [["Camera"], []], [["a", "a"], []], [[], ["nobody"]]):
        with pytest.raises(InputError):
            update_keys(keys, [(name, "admin") for name in add], revoke)
    assert {path: path.read_bytes() for path in keys.iterdir()} == before
    with pytest.raises(InputError, match="cannot use the key file"):
        Client(key=keys / "service.json")
