import cv2
import httpx
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamreid import Client, Decision, Event, StreamReidError
from streamreid.service import logs, protocol, thumbnails
from streamreid.synthetic.cards import portrait
from tests.service.support import PATIENT, eventually, walk


def test_metrics_and_health(serve):
    server, camera = serve(metrics=0), 'do"or\n} 1'
    with (
        Client(server.address, timeout=PATIENT) as client,
        httpx.Client(base_url=server.metrics_url, trust_env=False) as web,
    ):
        walk(client, [1, 2], camera)
        families = text_string_to_metric_families(web.get("/metrics").text)
        values = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
        assert values["streamreid_frames_total", camera] == values["streamreid_latency_seconds_count",] == 40
        assert values["streamreid_identities",] == 2
        assert web.get("/health").text == "ok\n"
        assert web.get("/metrics", headers={"Host": "rebound.example"}).status_code == 403
        server._loop._saver.problem = "disk is full"
        server._loop._saver._store.write = lambda batch: (_ for _ in ()).throw(StreamReidError("disk is full"))
        assert web.get("/health").status_code == 503
        del server._loop._saver._store.write
    with pytest.raises(StreamReidError, match="cannot serve metrics"):
        serve(metrics=int(server.metrics_url.rpartition(":")[2]), save=False)


def test_tracks_end_when_every_camera_falls_silent(client):
    walk(client, [1])
    eventually(lambda: client.snapshot().tracks == [])
    assert client.stats().cameras[0].silent > 1


def test_the_log_is_rate_limited_and_plain(caplog, monkeypatch):
    log = logs.QuietLog()
    for now in (0, 1, 2, 11):
        with monkeypatch.context() as patch:
            patch.setattr(logs.time, "monotonic", lambda now=now: now)
            log.warn("refused", "a\x1b[2J\nb")
    assert caplog.messages == [r"refused: a\x1b[2J\nb", r"refused: a\x1b[2J\nb (and 2 more since the last such line)"]


def show(album, track, identity, previous=None):
    album.hold(protocol.Frame("door", 1.0, [], [track]), [0], portrait(track)[None])
    album.apply(
        Event("decided", 1.0, identity, previous, camera="door", decision=Decision(track, identity, "confirmed"))
    )


def test_thumbnails_follow_revisions_merges_and_erasure():
    album = thumbnails.Thumbnails()
    show(album, 1, 10)
    show(album, 1, 10, previous=10)
    (thumbnail,) = album.of(10)
    assert np.abs(cv2.imdecode(np.frombuffer(thumbnail.jpeg, np.uint8), 1) - portrait(1).astype(int)).mean() < 10
    show(album, 1, 11, previous=10)
    show(album, 2, 12)
    album.apply(Event("merged", 2.0, 11, 12))
    assert [len(album.of(identity)) for identity in (10, 11, 12)] == [0, 2, 0]
    album.apply(Event("forgotten", 3.0, 11))
    assert album.of(11) == [] and not album._latest


def test_thumbnails_are_bounded(monkeypatch):
    monkeypatch.setattr(thumbnails, "IDENTITIES", 3)
    monkeypatch.setattr(thumbnails, "TRACKS", 5)
    album = thumbnails.Thumbnails()
    for track in range(50):
        show(album, track, track // 10)
    assert [len(album.of(identity)) for identity in range(5)] == [0, 0, 4, 4, 4]
    assert len(album._latest) == 5


def test_a_thumbnail_goes_with_its_revised_stay():
    album, track = thumbnails.Thumbnails(), {"camera": "door", "decision": Decision(1, 7, "confirmed")}
    album.hold(protocol.Frame("door", 5.0, [], [1]), [0], portrait(1)[None])
    album.apply(Event("ended", 6.0, 7, **track))
    album.apply(Event("revised", 9.0, 8, 7, since=1.0, until=2.0, **track))
    assert (len(album.of(7)), album.of(8)) == (1, [])
    album.apply(Event("revised", 9.0, 8, 7, since=3.0, until=6.0, **track))
    assert (album.of(7), len(album.of(8))) == ([], 1)
