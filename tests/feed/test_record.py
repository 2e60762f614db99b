import os
import signal

import av
import numpy as np
import pytest

from streamreid import InputError
from streamreid.drawing.boxes import colour_of
from streamreid.feed.settings import choose_cameras
from streamreid.feed.video_file import VideoFile
from streamreid.synthetic.crossing import FPS, mot_rows, number_of, scene
from tests.feed.support import FRAMES


def recorded(path):
    """Each frame's time and picture."""
    with av.open(path) as file:
        return [(frame.time, frame.to_ndarray(format="bgr24")) for frame in file.decode(video=0)]


def outlined(picture, identity):
    return (np.abs(picture.astype(int) - colour_of(identity)).max(axis=2) < 40).sum() > 300


def test_every_frame_of_a_recording_is_written_with_its_identities(feed, door, tmp_path):
    arguments = ("--video", door[0], "--tracks", "-", "--fps", 100, "--output", "jsonl")
    run = feed("--camera", "kept", *arguments, "--record", tmp_path / "out.mp4")
    run.write("".join(map(mot_rows, range(FRAMES - 5))))
    run.until(lambda: len(run.rows) == 150 and run.rows[-1]["frame"] == FRAMES - 5)
    assert run.finish() == 0
    times, pictures = zip(*recorded(tmp_path / "out.mp4"), strict=True)
    assert list(map(number_of, pictures))[: FRAMES - 5] == list(range(FRAMES - 5))
    assert times == pytest.approx(np.arange(len(times)) / 100, abs=0.002)
    assert all(outlined(pictures[row["frame"] - 1], row["identity"]) for row in run.rows[-2:])
    assert np.abs(pictures[55].astype(int) - scene(55)[0]).max() < 60  # nobody is there


@pytest.mark.parametrize("tracks", [(), ("--tracks", "-", "--buffer", 0.2)], ids=["built-in tracker", "piped"])
def test_a_live_camera_is_playable_even_after_a_kill(feed, web_camera, tmp_path, tracks):
    pytest.importorskip("trackers")
    path = tmp_path / "out.mp4"
    run = feed("--camera", f"killed{len(tracks)}", "--video", web_camera.url, *tracks, "--record", path)
    run.until(lambda: path.exists() and path.read_bytes().count(b"moof") > 0)
    run.process.send_signal(signal.SIGKILL)
    run.finish()
    numbers = [number_of(picture) for _, picture in recorded(path)]
    assert len(numbers) > FPS
    assert numbers == sorted(set(numbers))


def test_the_frames_that_waited_for_a_piped_tracker_are_all_kept(feed, web_camera, tmp_path):
    arguments = ("--video", web_camera.url, "--tracks", "-", "--buffer", 60, "--output", "jsonl")
    run = feed("--camera", "waited", *arguments, "--record", tmp_path / "out.mkv")
    run.until(lambda: len(web_camera.sent) > 70)
    run.write(mot_rows(65))
    assert run.finish() == 0
    assert [number_of(picture) for _, picture in recorded(tmp_path / "out.mkv")] == list(range(66))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no device that is always full")
def test_a_full_disk_costs_the_video_but_no_decision(feed, door, tmp_path):
    (tmp_path / "out.mp4").symlink_to("/dev/full")
    run = feed("--camera", "full", "--video", door[0], "--tracks", "-", "--fps", 100, "--record", tmp_path / "out.mp4")
    run.write("".join(map(mot_rows, range(FRAMES))))
    assert run.finish() == 1
    assert "No space left" in run.log
    assert "160 decided" in run.log
    assert "Traceback" not in run.log


@pytest.mark.parametrize("name", ["a.mp4", "a.MOV", "a.mkv"])
def test_odd_and_changing_sizes_and_a_clock_that_is_set(tmp_path, name):
    file = VideoFile(tmp_path / name, 10)
    for size, timestamp in [((33, 51), 100), ((64, 64), 100.1), ((33, 51), 7), ((33, 51), 9000)]:
        file.write(np.zeros((*size, 3), np.uint8), timestamp)
    file.close()
    times, pictures = zip(*recorded(tmp_path / name), strict=True)
    assert times == pytest.approx([0, 0.1, 0.101, 5.101], abs=0.001)
    assert {picture.shape for picture in pictures} == {(34, 52, 3)}


@pytest.mark.parametrize(("record", "cause"), [("./door.mp4", "which a camera reads"), ("out.txt", "use one of")])
def test_the_source_is_never_written_over(record, cause):
    with pytest.raises(InputError, match=cause):
        choose_cameras(None, "door", {"video": "door.mp4", "record": record})


def test_a_file_that_cannot_be_written_is_named(feed, door, tmp_path):
    run = feed("--camera", "nowhere", "--video", door[0], "--tracks", door[1], "--record", tmp_path / "no" / "a.mp4")
    assert run.finish() == 1
    assert "cannot write" in run.log
    assert "Traceback" not in run.log
