"""Every piped row meets the picture that it was drawn on."""

import random

import cv2
import numpy as np
import pytest

from streamreid.synthetic.crossing import mot_rows, number_of, scene, write_recording
from tests.feed.support import FRAMES, piped_feed
from tests.replay.support import misread, table
from tests.service.support import eventually

WHOLE = "".join(map(mot_rows, range(FRAMES)))


def met(results):
    """Each result's frame by its rows, and by its picture."""
    return [(result.rows[0].frame, result.frame and number_of(result.frame.image) + 1) for result in results]


@pytest.mark.parametrize("at_once", [False, True])
def test_a_tracker_that_starts_a_recording_again_is_a_new_run(service, door, tmp_path, at_once):
    frames = [number + 1 for number in range(FRAMES) if mot_rows(number)]
    with piped_feed(service, tmp_path, str(door[0]), fps=60) as (pipe, results):
        pipe.write(WHOLE * (1 + at_once))
        eventually(lambda: len(results) >= len(frames))
        pipe.write(WHOLE * (not at_once))
        eventually(lambda: sum(len(result.rows) for result in results) == 320)
    assert met(results) == 2 * [(frame, frame) for frame in frames]
    assert (np.diff([result.frame.timestamp for result in results]) > 0).all()


def test_a_live_tracker_that_restarts_counts_from_where_the_camera_is(service, web_camera, tmp_path):
    with piped_feed(service, tmp_path, web_camera.url, buffer=30) as (pipe, results):
        for number in range(60, 100):
            eventually(lambda number=number: len(web_camera.sent) > number)
            pipe.write(f"{number + 1},1,10,10,48,128\n")
        eventually(lambda: len(results) == 40)
        again = len(web_camera.sent)
        for number in range(10):
            eventually(lambda number=number: len(web_camera.sent) > again + number)
            pipe.write(f"{number + 1},1,200,10,48,128\n")
        eventually(lambda: len(results) == 50)
    shown = [picture for _, picture in met(results[40:])]
    assert shown == list(range(shown[0], shown[0] + 10))
    assert abs(shown[0] - again) < 20  # a loaded machine can delay either


def test_a_live_row_that_is_only_late_starts_no_run(service, web_camera, tmp_path):
    with piped_feed(service, tmp_path, web_camera.url, buffer=30) as (pipe, results):
        eventually(lambda: len(web_camera.sent) > 110)
        for count, frame in enumerate((110, 90, 112), 1):
            pipe.write(f"{frame},1,10,10,48,128\n")
            eventually(lambda count=count: len(results) == count)
    assert met(results) == [(110, 110), (90, None), (112, 112)]


def test_shuffled_rows_are_one_run(feed, door):
    run = feed("--camera", "shuffled", "--video", door[0], "--tracks", "-", "--output", "mot", "--fps", 100)
    run.write("".join(random.Random(0).sample(WHOLE.splitlines(True), 160)))
    assert run.finish() == 0
    assert "160 decided" in run.log
    assert "new run" not in run.log


def test_a_folder_that_starts_late_and_has_a_hole(service, feed, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for frame in (61, 62, 64, 65):
        cv2.imwrite(str(folder / f"{frame:06}.jpg"), scene(frame - 1)[0])
    rows = "".join(map(mot_rows, range(60, 65)))
    with piped_feed(service, tmp_path, str(folder)) as (pipe, results):
        pipe.write(rows)
        eventually(lambda: len(results) == 5)
    assert met(results) == [(61, 61), (62, 62), (63, None), (64, 64), (65, 65)]

    run = feed("--camera", "folder", "--video", folder, "--tracks", "-", "--output", "mot")
    run.write(rows)
    assert run.finish() == 0
    assert [line[:2] for line in run.lines] == [line[:2] for line in rows.splitlines()]


def test_boxes_of_another_size_are_refused_until_it_is_stated(feed, tmp_path):
    video, tracks = write_recording(tmp_path, 150)
    half = misread(tracks, tmp_path / "half", (0.5, 0.5), centres=True)
    arguments = ("--video", video, "--tracks", half, "--output", "mot", "--fps", 30)
    stating = ("--track-size", "240x160", "--box-origin", "centre")
    silent, stated = feed("--camera", "unstated", *arguments), feed("--camera", "stated", *arguments, *stating)
    assert (silent.finish(), stated.finish()) == (1, 0)
    assert f"give {' '.join(stating)}" in silent.log
    written = table(stated.lines)
    assert written[:, 2:6] == pytest.approx(table(tracks)[:, 2:6] / 2)
    assert len({identity for identity in written[-2:, 1] if identity > 0}) == 2
