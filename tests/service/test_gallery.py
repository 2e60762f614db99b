import resource
import signal
import sqlite3
import time
from contextlib import closing

import msgpack
import numpy as np
import psutil
import pytest

from benchmarks import service_kills
from streamreid import Client, InputError, Settings, StreamReidError
from streamreid.service import protocol, saver
from streamreid.service.process import ServiceProcess
from streamreid.service.store import FILE_NAME
from streamreid.synthetic.cards import portrait
from streamreid.synthetic.crowd import changing_line_up
from tests.service.support import PATIENT, eventually, on_disk, walk


def test_enrol_search_name_merge_forget(client):
    ada = client.enroll("Ada", [portrait(1), portrait(1)[::2, ::2]])
    seen, other = walk(client, [1, 2])
    assert (seen.identity, seen.name, seen.known) == (ada, "Ada", True)
    (best, _) = client.search(portrait(2))
    assert best.person.identity == other.identity
    assert [stay.camera for stay in best.person.sightings] == ["door"]
    assert client.enroll_track("door", np.int64(2), "Bo") == other.identity
    client.end_camera("door")
    spare = client.enroll("Bo again", portrait(3))
    client.merge(np.int64(spare), other.identity)
    client.rename(ada, None)
    assert [(person.identity, person.name) for person in client.people()] == [(ada, None), (other.identity, "Bo")]
    client.forget(ada)
    with pytest.raises(InputError, match=str(ada)):
        client.person(ada)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda client: client.enroll("Ada", []), "pictures"),
        (lambda client: client.enroll("Ada", [portrait(1)] * 129), "128"),
        (lambda client: client.enroll("", [portrait(1)]), "name"),
        (lambda client: client.enroll(" ", [portrait(1)]), "name"),
        (lambda client: client.enroll("x" * 201, [portrait(1)]), "200"),
        (lambda client: client.enroll("Ada", ["ada.png"]), "numpy image"),
        (lambda client: client.enroll_track("door", 77, "Ada"), "77"),
        (lambda client: client.rename(77, "Ada"), "77"),
        (lambda client: client.merge(77, 78), "7[78]"),
        (lambda client: client.forget(77), "77"),
    ],
)
def test_refusals_change_nothing(client, call, cause):
    with pytest.raises(InputError, match=cause):
        call(client)
    assert client.people() == []


def test_listing_pages(client, monkeypatch):
    monkeypatch.setattr(protocol, "PAGE", 2)
    numbers = [client.enroll(f"p{n}", portrait(n)) for n in range(6)]
    assert [person.identity for person in client.people()] == numbers
    assert [person.identity for person in client.people(newest=3)] == numbers[3:]


def test_a_clean_restart_keeps_people_and_wastes_no_number(serve):
    first = serve()
    with Client(first.address, timeout=PATIENT) as client:
        before = walk(client, [1, 2, 3])
        client.end_camera("door")
        client.forget(before[2].identity)
        people = client.people()
    first.stop()
    with Client(serve().address, timeout=PATIENT) as client:
        assert client.people() == people
        assert [d.identity for d in walk(client, [2, 9], start=60)] == [before[1].identity, 4]


def test_forgetting_and_expiry_erase_the_bytes(serve, tmp_path):
    server = serve(Settings(max_age=1))
    with Client(server.address, timeout=PATIENT) as client:
        identity = client.enroll("Wilhelmina Secret", portrait(1))
        (passer,) = walk(client, [2])
        records = [server._loop._engine.saved.record(number) for number in (identity, passer.identity)]
        enrolled, unnamed = (
            max((r[at : at + 48] for at in range(0, len(r), 48)), key=lambda b: len(set(b))) for r in records
        )
        eventually(lambda: all(part in on_disk(tmp_path / "state") for part in (enrolled, unnamed, b"Wilhelmina")))
        client.forget(identity)
        assert b"Wilhelmina" not in on_disk(tmp_path / "state") and enrolled not in on_disk(tmp_path / "state")
        walk(client, [], start=4, frames=300)
        eventually(lambda: unnamed not in on_disk(tmp_path / "state"))


def test_forgetting_takes_a_quiet_cameras_colours_off_the_disk_at_once(serve, tmp_path):
    def saved_colours():
        with closing(sqlite3.connect(tmp_path / "state" / FILE_NAME)) as database:
            (site,) = database.execute("SELECT record FROM site").fetchone()
        return any(msgpack.unpackb(site)["cameras"][0]["tone"])

    first = serve()
    with Client(first.address, timeout=PATIENT) as client:
        gone = walk(client, range(1, 9))[0].identity
    first.stop()
    assert saved_colours()
    with Client(serve().address, timeout=PATIENT) as client:
        client.forget(gone)
        assert not saved_colours()


def test_another_extractor_is_refused_and_nothing_is_overwritten(serve, tmp_path):
    serve(Settings(features="colour")).stop()  # a service that saw nobody binds its folder to nothing
    server = serve()
    server.local.enroll("Ada", portrait(1))
    with pytest.raises(StreamReidError, match="another service is using"):
        serve()
    server.stop()
    before = (tmp_path / "state" / FILE_NAME).read_bytes()
    with pytest.raises(StreamReidError, match="left as it is"):
        serve(Settings(features="colour"))
    assert (tmp_path / "state" / FILE_NAME).read_bytes() == before


def test_no_save_writes_nothing(serve, tmp_path):
    assert serve(save=False).local.enroll("Ada", portrait(1)) == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_disk_that_fills_and_empties(tmp_path):
    with ServiceProcess(tmp_path) as service, Client(service.address, timeout=PATIENT) as client:
        client.enroll("Ada", portrait(1))
        room = psutil.Process(service.process.pid).rlimit
        usual = room(resource.RLIMIT_FSIZE)
        room(resource.RLIMIT_FSIZE, ((tmp_path / FILE_NAME).stat().st_size, usual[1]))
        with pytest.raises(StreamReidError, match="in memory only"):
            client.enroll("Bo", [portrait(n) for n in range(2, 12)])
        assert FILE_NAME in client.stats().problem
        with pytest.raises(StreamReidError, match="nothing was changed"):
            client.rename(1, "Eve")
        assert walk(client, [50])[0].identity is not None
        room(resource.RLIMIT_FSIZE, usual)
        eventually(lambda: client.stats().problem is None)
        service.stop(signal.SIGKILL)
        assert service.log().count("not being saved") in (1, 2, 3)
        service.start()
        assert [person.name for person in client.people()][:2] == ["Ada", "Bo"]


@pytest.mark.parametrize("how", ["killed", "stopped", "merged first"])
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_someone_forgotten_on_a_full_disk_does_not_come_back(tmp_path, how):
    with ServiceProcess(tmp_path) as service, Client(service.address, timeout=PATIENT) as client:
        kept, gone = client.enroll("Ada", portrait(1)), client.enroll("Wilhelmina", portrait(2))
        double = client.enroll("Wilhelmina's double", portrait(3)) if how == "merged first" else None
        room = psutil.Process(service.process.pid).rlimit
        room(resource.RLIMIT_FSIZE, (0, room(resource.RLIMIT_FSIZE)[1]))
        if double:
            with pytest.raises(StreamReidError, match="in memory only"):
                client.merge(double, gone)
        with pytest.raises(StreamReidError) as refusal:
            client.forget(gone)
        service.stop(signal.SIGTERM if how == "stopped" else signal.SIGKILL)
        service.start()
        assert [person.identity for person in client.people()] == [kept]
        assert "will not come back" in str(refusal.value)
        eventually(lambda: b"Wilhelmina" not in on_disk(tmp_path) and not list(tmp_path.glob("forgotten*")))


def test_forgetting_says_so_when_not_even_a_mark_can_be_left(server, client, monkeypatch):
    def broken(_):
        raise StreamReidError("read-only file system")

    identity = client.enroll("Ada", portrait(1))
    with monkeypatch.context() as patch:
        for method in ("write", "mark_forgotten"):
            patch.setattr(server._loop._saver._store, method, broken)
        with pytest.raises(StreamReidError, match=r"in memory only.*read-only"):
            client.forget(identity)


def test_the_service_stops_rather_than_give_an_unreserved_number(serve, monkeypatch):
    def full(batch):
        raise StreamReidError("disk is full")

    monkeypatch.setattr(saver, "_RESERVE", 4)
    server = serve()
    monkeypatch.setattr(server._loop._saver._store, "write", full)
    crowd, shown = changing_line_up(0, size=2, stay=30, regulars=1), set()
    with Client(server.address, timeout=1) as client, pytest.raises(StreamReidError, match=r"twice: disk is full"):
        for index in range(10_000):
            decisions = client.update("door", *crowd.shoot(), index / 10)
            shown |= {decision.identity for decision in decisions}
            server.wait(0.5 if decisions[0].stale else 0)
    assert shown - {None} <= {1, 2, 3, 4}


def test_kills(tmp_path):
    result = service_kills.run(tmp_path, kills=3)
    assert result["changes acknowledged"] > 3 and result["numbers given"] > 3
    assert result["numbers reused"] == result["acknowledged changes lost"] == 0


def test_automatic_samples_reach_the_disk_unasked(tmp_path):
    with ServiceProcess(tmp_path) as service, Client(service.address, timeout=PATIENT) as client:
        (before,) = walk(client, [1], camera="the-only-camera", start=time.time())
        eventually(
            lambda: b"the-only-camera" in on_disk(tmp_path) and not (tmp_path / f"{FILE_NAME}-journal").stat().st_size
        )
        service.stop(signal.SIGKILL)
        service.start()
        assert [person.identity for person in client.people()] == [before.identity]
        assert client.enroll("Bo", portrait(2)) > before.identity


def test_the_present_confidence_of_a_track_is_given_only_for_its_own_person(client):
    one, other = (decision.identity for decision in walk(client, [1, 2]))
    assert client.confidence(one, "door", 1) == 1
    assert [client.confidence(identity, "door", 1) for identity in (other, 999)] == [None, None]
