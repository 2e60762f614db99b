"""Our own detector runs no more often than tracking needs, and misses nobody for it."""

import cv2
import numpy as np
import pytest

from streamreid import registry
from streamreid.cameras.tracking import Tracking
from streamreid.replay.tracking import filled
from streamreid.tracks import Row, Tracks

pytest.importorskip("trackers")

FPS = 25
_CHANCE = np.random.default_rng(0)
GROUND = cv2.resize(_CHANCE.integers(40, 190, (36, 64), np.uint8), (640, 360), interpolation=cv2.INTER_NEAREST)
NOISE = _CHANCE.normal(size=(7, 360, 640)).astype(np.float32)


def play(monkeypatch, seconds, place=lambda time: None, light=lambda time: 1, noise=4, contrast=40):
    """The tracking, and each frame's rows, with a detector that finds whoever is at `place`."""
    from streamreid_plugins.trackers.bytetrack import ByteTrack

    def detect(image, time):
        boxes = np.array([box] if (box := place(time)) else [], float).reshape(-1, 4)
        return boxes, np.ones(len(boxes))

    monkeypatch.setattr(registry, "load", lambda *_: lambda fps, detector: ByteTrack(detect, fps))
    tracking, frames = Tracking(FPS, None), []
    for number in range(seconds * FPS):
        time, grey = number / FPS, GROUND.astype(np.float32)
        if box := place(time):
            grey[box[1] : box[3], max(0, box[0]) : box[2]] += contrast
        grey = (grey * light(time) + noise * NOISE[number % 7]).clip(0, 255).astype(np.uint8)
        rows = tracking.rows(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), time)
        frames.append(tracking.foreseen(time) if rows is None else rows)
    return tracking, frames


@pytest.mark.parametrize(
    ("noise", "light"),
    [
        (0, lambda time: 1),
        (20, lambda time: 1),
        (4, lambda time: 1 - time / 10),  # dusk
        (4, lambda time: 1 + 0.15 * np.sin(40 * time)),  # a lamp that flickers
        (4, lambda time: np.linspace(1, 1 - time / 12, 640)),  # a cloud
    ],
)
def test_noise_and_light_wake_no_detector(monkeypatch, noise, light):
    assert play(monkeypatch, 6, light=light, noise=noise)[0].detections <= 3


@pytest.mark.parametrize(
    ("place", "contrast", "within"),
    [
        (lambda time: (300, 100, 308, 122), 25, 0.3),  # smaller than any detector finds
        (lambda time: (round(4 * time) - 63, 100, round(4 * time) - 3, 260), 25, 0.6),  # creeping in at the edge
        (lambda time: (round(500 * time) - 500, 100, round(500 * time) - 460, 200), 40, 0.3),  # running
        (lambda time: (300, 100, 340, 200), 0, 2.2),  # unseen but by the detector
    ],
)
def test_whoever_enters_gets_one_track_soon(monkeypatch, place, contrast, within):
    _, frames = play(monkeypatch, 4, lambda time: place(time) if time >= 1 else None, contrast=contrast)
    assert all(frames[round((1 + within) * FPS) :])
    assert len({row.track_id for rows in frames for row in rows}) == 1


def test_someone_who_stands_still_keeps_a_track_at_little_cost(monkeypatch):
    tracking, frames = play(monkeypatch, 8, lambda time: (300, 100, 340, 200))
    assert {tuple(row.track_id for row in rows) for rows in frames[1:]} == {(frames[1][0].track_id,)}
    assert tracking.detections <= 2 + 2 * 8


def test_a_walker_is_detected_in_a_third_of_the_frames_and_has_the_right_box_in_all(monkeypatch):
    tracking, frames = play(monkeypatch, 3, lambda time: (round(100 * time), 100, round(100 * time) + 40, 200))
    assert tracking.detections <= 2 + 3 * FPS / 3
    assert [rows[0].box[0] for rows in frames[5:]] == pytest.approx(range(20, 300, 4))


def test_a_plugin_that_does_not_ask_for_less_gets_every_picture(monkeypatch):
    class Plain:
        def update(self, image, timestamp):
            return Tracks(np.empty((0, 4)), [])

    monkeypatch.setattr(registry, "load", lambda *_: lambda *_: Plain())
    tracking = Tracking(FPS, None)
    assert [tracking.rows(np.zeros((9, 9, 3), np.uint8), number / FPS) for number in range(9)] == [[]] * 9
    assert tracking.detections == 9


def test_a_recordings_skipped_frames_get_the_boxes_in_between():
    seen = {0: [Row(1, (0, 0, 10, 10)), Row(2, (50, 0, 60, 10))], 3: [Row(1, (6, 0, 16, 10))]}
    rows = filled(seen, [number / FPS for number in range(5)])
    assert [each[0].box[0] for each in rows.values()] == pytest.approx([0, 2, 4, 6, 6])
    assert [len(each) for each in rows.values()] == [2, 2, 1, 1, 1]
