"""A feed that is well looks well, and one that is not says so."""

import pytest

from streamreid import Client
from streamreid.feed import sender
from streamreid.feed.frame import Frame
from streamreid.synthetic.crossing import mot_rows, number_of, scene
from streamreid.tracks import Row
from tests.feed.support import FRAMES
from tests.service.support import PATIENT


@pytest.fixture
def listed(service):
    """What the service says of a camera, or None."""
    with Client(service.address) as client:
        yield lambda name: next((camera for camera in client.stats().cameras if camera.camera == name), None)


@pytest.mark.parametrize("live", [False, True])
def test_a_camera_is_listed_before_its_first_person(feed, door, web_camera, listed, live):
    run = feed("--camera", f"early{live}", "--video", web_camera.url if live else door[0], "--tracks", "-")
    run.until(lambda: (camera := listed(f"early{live}")) and camera.frames > (10 if live else 0))
    assert listed(f"early{live}").refused == 0


def test_a_gap_in_a_recordings_rows_is_played_as_it_passes(feed, door, listed):
    run = feed("--camera", "gap", "--video", door[0], "--tracks", "-", "--output", "jsonl", "--fps", 1)
    run.write(mot_rows(FRAMES - 1))
    run.until(lambda: (camera := listed("gap")) and camera.frames > 3)
    assert not run.rows


def test_a_recording_whose_tracker_is_quiet_is_not_silent_and_still_waits(feed, door, listed):
    run = feed("--camera", "slow", "--video", door[0], "--tracks", "-", "--output", "jsonl", "--fps", 100)
    run.write("".join(map(mot_rows, range(40))))
    run.until(lambda: len(run.rows) == 60)
    frames = listed("slow").frames
    run.until(lambda: listed("slow").frames > frames + 1)
    run.write(mot_rows(40))
    assert run.finish() == 0
    assert "62 decided, 0 missed" in run.log
    assert [row["identity"] for row in run.rows[-2:]] == [row["identity"] for row in run.rows[-4:-2]] != [None, None]


def test_a_camera_that_is_lost_does_fall_silent(feed, web_camera, listed):
    run = feed("--camera", "lost", "--video", web_camera.url, "--tracks", "-", "--buffer", 600)
    run.until(lambda: listed("lost"))
    web_camera.shutdown()
    web_camera.hang_up()
    run.until(lambda: listed("lost").silent > 4)


def test_rows_that_are_repeated_keep_their_picture_and_then_leave(service, monkeypatch):
    monkeypatch.setattr(sender, "_HEARTBEAT", 0)
    sent = []

    class Watched(Client):
        def update(self, camera, frame, boxes, track_ids, **more):
            sent.append((number_of(frame), track_ids, more["timestamp"]))
            return super().update(camera, frame, boxes, track_ids, **more)

    first, last = (Frame(number, 100.0 + number, scene(number)[0], number + 1) for number in (0, 20))
    with Watched(service.address, timeout=PATIENT) as client:
        camera = sender.Sender("repeated", client, [])
        camera.decide(last, [Row(7, (10, 10, 58, 138))], 0)
        for stay in (600, 0):
            monkeypatch.setattr(sender, "_STAY", stay)
            camera.heartbeat(first)
    assert sent == [(20, [7], 120), (20, [7], 120), (20, [], 120)]
