"""Every row meets the picture that it was drawn on."""

import shutil
import subprocess

import cv2
import numpy as np
import pytest

from streamreid import InputError
from streamreid.cameras.recording import load_recording
from streamreid.cameras.video import Cursor, open_video
from streamreid.synthetic.crossing import FPS, mot_rows, number_of, scene, write_recording
from streamreid.tracks import ReadOptions
from tests.replay.support import replay, table

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not on PATH")


def folder_of(tmp_path, frames, name="{:06}.jpg", others=()):
    """Pictures of the scene, for frames counted from 1."""
    (folder := tmp_path / "pictures").mkdir()
    for frame in frames:
        cv2.imwrite(str(folder / name.format(frame)), scene(frame - 1)[0])
    for other in others:
        cv2.imwrite(str(folder / other), scene(999)[0])
    return folder


def tracks_of(tmp_path, frames):
    (tmp_path / "tracks").write_text("".join(mot_rows(frame - 1) for frame in frames))
    return tmp_path / "tracks"


def frames_met(folder, tracks, options=None):
    """For each frame number in the rows, the frame that its picture shows."""
    recording, cursor = load_recording("a", str(folder), tracks, options), Cursor(open_video(str(folder)))
    return {rows[0].frame: number_of(cursor.image(index)) + 1 for index, rows in sorted(recording.rows.items())}


@pytest.mark.parametrize(
    ("pictures", "rows", "name", "others"),
    [
        (range(61, 90), range(61, 90), "{:06}.jpg", ()),
        (range(61, 90), range(1, 90), "{:06}.jpg", ()),
        ([*range(1, 20), *range(22, 45)], range(1, 40), "cam2_{}.png", ()),
        (range(1, 50, 5), range(1, 47), "{}.jpg", ()),
        (range(1, 30), range(1, 30), "frame{:03}.JPG", ("cover.jpg", "cover2.png", "frame012 (1).JPG")),
    ],
    ids=["late", "late, with earlier rows", "holes", "every fifth", "strangers"],
)
def test_the_number_in_a_pictures_name_is_its_frame(tmp_path, pictures, rows, name, others):
    folder, tracks = folder_of(tmp_path, pictures, name, others), tracks_of(tmp_path, rows)
    assert frames_met(folder, tracks) == {frame: frame for frame in pictures if frame in rows and mot_rows(frame - 1)}
    replay("--camera", "a", folder, tracks, "--out", tmp_path / "out", "--render")
    assert (np.delete(table(tmp_path / "out" / "a.txt"), 1, axis=1) == np.delete(table(tracks), 1, axis=1)).all()


def test_rows_in_a_hole_keep_their_identity_and_later_frames_their_time(tmp_path):
    folder, tracks = folder_of(tmp_path, [*range(1, 30), *range(32, 45)]), tracks_of(tmp_path, range(1, 45))
    assert "4 rows have no picture" in replay("--camera", "a", folder, tracks, "--out", tmp_path / "out")
    written = table(tmp_path / "out" / "a.txt")
    assert written[written[:, 0] == 30, 1].tolist() == written[written[:, 0] == 29, 1].tolist() != [-1, -1]
    assert load_recording("a", str(folder), tracks, fps=10).times[28:30] == pytest.approx([2.8, 3.1])


@pytest.mark.parametrize("pictures", [range(61, 100), range(1, 190, 5)])
def test_rows_that_may_count_the_pictures_instead_need_a_word(tmp_path, pictures):
    folder, tracks = folder_of(tmp_path, pictures), tracks_of(tmp_path, range(1, 39))
    with pytest.raises(InputError, match=r"has no picture.*--first-frame 1"):
        frames_met(folder, tracks)
    assert frames_met(folder, tracks, ReadOptions(first_frame=1)) == {n: pictures[n - 1] for n in range(11, 39)}


@pytest.mark.parametrize("name", ["17775598{:02}040.jpg", "{0}_{0}.jpg"])
def test_pictures_named_by_time_go_in_order(tmp_path, name):
    folder, tracks = folder_of(tmp_path, range(1, 20), name, ["cover.jpg"]), tracks_of(tmp_path, range(1, 20))
    assert frames_met(folder, tracks) == {frame: frame for frame in range(11, 20)}


@pytest.mark.parametrize(
    ("others", "cause"), [(["left3.png"], "both frame 3"), ([f"right{n}.jpg" for n in range(1, 5)], "two sequences")]
)
def test_a_folder_that_is_not_one_sequence_is_refused(tmp_path, others, cause):
    with pytest.raises(InputError, match=cause):
        open_video(str(folder_of(tmp_path, range(1, 6), "left{}.jpg", others)))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """H.264 with open groups of pictures, whose first frames need the group before."""
    folder = tmp_path_factory.mktemp("footage")
    coding = "-preset ultrafast -x264-params open-gop=1:repeat-headers=1:keyint=40:scenecut=0:bframes=3:b-adapt=0"
    return ffmpeg(f"-i {write_recording(folder, 120)[0]} {coding}", folder / "whole.mp4")


def ffmpeg(arguments, target):
    subprocess.run(["ffmpeg", "-loglevel", "fatal", *arguments.split(), target], check=True)
    return target


def listed_and_shown(path):
    """A video's times, and the numbers that its frames show."""
    video, numbers = open_video(str(path)), []
    while video.grab():
        numbers.append(number_of(video.retrieve()))
    return video.times(), np.array(numbers)


@needs_ffmpeg
@pytest.mark.parametrize("kind", ["mp4", "mkv", "ts", "avi"])
@pytest.mark.parametrize("cut", ["-ss 3.05 -i {} -c copy", "-i {} -ss 3.05 -c copy -copyinkf"])
def test_a_clip_cut_without_coding_lists_the_frames_that_decode(whole, tmp_path, cut, kind):
    times, numbers = listed_and_shown(ffmpeg(cut.format(whole), tmp_path / f"clip.{kind}"))
    assert times == pytest.approx((numbers - numbers[0]) / FPS, abs=1.01 / FPS)


@needs_ffmpeg
@pytest.mark.parametrize("kind", ["mp4", "mkv"])
def test_frames_at_a_varying_rate_have_their_own_times(whole, tmp_path, kind):
    # At first faster than the stated rate, so that some frames share a stamp.
    pace = "-vf settb=1/1000,setpts='if(lt(N,60),N*20,1200+(N-60)*150)' -fps_mode passthrough -preset veryfast"
    times, numbers = listed_and_shown(ffmpeg(f"-i {whole} {pace}", tmp_path / f"varied.{kind}"))
    assert times == pytest.approx(np.where(numbers < 60, numbers * 0.02, 1.2 + (numbers - 60) * 0.15), abs=1 / FPS)
    assert (np.diff(times) > 0).all()


@needs_ffmpeg
def test_recordings_joined_end_to_end_follow_one_another(whole, tmp_path):
    part = ffmpeg(f"-i {whole} -vf select='lt(n,60)+not(mod(n,4))' -fps_mode vfr -preset veryfast", tmp_path / "a.ts")
    (tmp_path / "both.ts").write_bytes(2 * part.read_bytes())
    times, numbers = listed_and_shown(tmp_path / "both.ts")
    assert times == pytest.approx((numbers + 117 * (np.arange(150) >= 75)) / FPS, abs=2 / FPS)
