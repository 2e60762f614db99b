"""Which pictures are kept, and which reach the disk."""

import random
import shutil

import numpy as np
import pytest

from streamreid import Client, Decision, Event
from streamreid.service import protocol
from streamreid.service.thumbnails import MERGED_PICTURES, PICTURES, Thumbnails
from tests.console.visitors import NOON, enroll, one_person, pass_by
from tests.service.support import PATIENT, on_disk

JPEG = b"\xff\xd8\xff\xe0\x00\x10JFIF"


@pytest.fixture
def saving(serve, tmp_path):
    return lambda folder="state", **options: serve(save=True, state=str(tmp_path / folder), **options)


def pictures(server, identity):
    return [thumbnail.jpeg for thumbnail in server.local.thumbnails(identity)]


def test_only_the_named_have_a_portrait_and_it_is_on_disk_once_the_name_is(saving, tmp_path):
    server = saving()
    with Client(server.address, timeout=PATIENT) as client:
        named, unnamed = pass_by(client, 0, "door", NOON), pass_by(client, 5, "door", NOON + 60)
        client.rename(named, "Ada")
    shutil.copytree(tmp_path / "state", tmp_path / "killed")
    portrait = pictures(server, named)
    assert portrait and pictures(server, unnamed)
    server.stop()
    assert on_disk(tmp_path / "state").count(JPEG) == 1
    for restarted in map(saving, ("state", "killed")):
        assert (pictures(restarted, named), pictures(restarted, unnamed)) == (portrait, [])


@pytest.mark.parametrize("web", [0, None])
@pytest.mark.parametrize("erase", [lambda local, one: local.forget(one), lambda local, one: local.rename(one, None)])
def test_a_portrait_leaves_the_files_bytes_with_the_name(saving, tmp_path, erase, web):
    server = saving()
    ada, _ = enroll(server.local, "Ada", "Grace")
    middle = pictures(server, ada)[0][1000:1032]
    server.stop()
    server = saving(web=web)
    assert middle in on_disk(tmp_path / "state")
    erase(server.local, ada)
    assert middle not in on_disk(tmp_path / "state")
    server.stop()
    assert on_disk(tmp_path / "state").count(JPEG) == 1


def test_without_a_console_no_picture_is_taken_but_a_portrait_follows_a_merge(saving, tmp_path):
    server = saving()
    (ada,) = enroll(server.local, "Ada")
    portrait = pictures(server, ada)
    server.stop()
    server = saving(web=None)
    with Client(server.address, timeout=PATIENT) as client:
        seen = pass_by(client, 5, "door", NOON)
        client.enroll("Grace", np.zeros((128, 48, 3), np.uint8))
        client.merge(ada, seen)
    server.stop()
    assert on_disk(tmp_path / "state").count(JPEG) == 1
    assert pictures(saving(), seen) == portrait


def test_a_saved_portrait_leaves_the_disk_with_a_visit_that_was_someone_else(saving, tmp_path):
    server = saving()
    with Client(server.address, timeout=PATIENT) as client:
        identity = one_person(client, (0, "door", NOON), (5, "yard", NOON + 60))
        client.rename(identity, "Ada")
    server.stop()
    server = saving()
    portrait = pictures(server, identity)
    stranger = server.local.detach(server.local.visits()[0].id)
    assert (pictures(server, identity), pictures(server, stranger)) == ([], portrait)
    assert JPEG not in on_disk(tmp_path / "state")


def see(album, track, identity, status="confirmed", kind="decided", previous=None, time=None):
    time = float(track) if time is None else time
    album.hold(protocol.Frame("door", time, [], [track]), [0], np.full((1, 16, 8, 3), track % 256, np.uint8))
    decision = Decision(track, identity, status, known=True)
    album.apply(Event(kind, time, identity, previous, camera="door", decision=decision, since=time))


def tracks(album, identity):
    return [picture.track[2] for picture in album.of(identity)]


def test_a_doubtful_picture_is_shown_but_displaces_none_and_is_no_portrait_until_it_is_named():
    album = Thumbnails()
    for track in range(PICTURES):
        see(album, track, 1)
    see(album, 9, 1, "tentative")
    assert tracks(album, 1) == [*range(PICTURES), 9]
    see(album, 9, 2, "tentative", previous=1)
    assert (tracks(album, 1), tracks(album, 2)) == ([*range(PICTURES)], [9])
    see(album, 9, 2, "tentative", "ended")
    assert tracks(album, 2) == [9] and album.portrait(2) is None
    album.apply(Event("named", 10.0, 2, name="Ada"))
    assert album.portrait(2)


def test_a_split_leaves_the_first_person_their_picture():
    album = Thumbnails()
    see(album, 1, 1)
    see(album, 1, None, "undecided", "split", previous=1, time=5.0)
    see(album, 1, 2, "tentative", time=5.0)
    see(album, 1, 1, "tentative", previous=2, time=5.0)
    see(album, 1, 2, previous=1, time=5.0)
    assert [[picture.timestamp for picture in album.of(identity)] for identity in (1, 2)] == [[1.0], [5.0]]


@pytest.mark.parametrize("seed", range(5))
def test_merges_keep_everyones_pictures_within_a_bound(seed):
    album, chance, numbers = Thumbnails(), random.Random(seed), iter(range(10**6))
    for identity in range(1, 10):
        for _ in range(chance.randint(1, 6)):
            see(album, next(numbers), identity)
        if identity > 1:
            both = album.of(1) + album.of(identity)
            album.apply(Event("merged", 0.0, 1, identity))
            assert album.of(1) == both or len(album.of(1)) == MERGED_PICTURES < len(both)
            see(album, next(numbers), 1)
        assert {picture.owner for picture in album.of(1)} == set(range(1, identity + 1))
