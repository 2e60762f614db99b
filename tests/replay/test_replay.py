import shutil
import subprocess
import sys
from concurrent.futures import Future

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid import Decision, Engine, InputError
from streamreid.cameras.recording import load_recording
from streamreid.describing import Worker
from streamreid.drawing.boxes import colour_of, draw_identities
from streamreid.replay.output import file_stem
from streamreid.replay.run import run_replay
from streamreid.synthetic.crossing import FPS, mot_rows, scene
from streamreid.tracks import tracks_of
from tests.replay.support import replay, table

FRAMES = 150


def test_people_who_return_keep_their_identity_and_their_boxes(door, tmp_path):
    command = [sys.executable, "-m", "streamreid", "replay", "--camera", "door", *door, "--out", tmp_path, "--render"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "150 frames, 240 boxes, 6 tracks -> 2 identities" in done.stdout
    given_rows, final = table(door[1]), table(tmp_path / "door.txt")
    for written in (final, table(tmp_path / "door.live.txt")):
        assert (np.delete(written, 1, axis=1) == np.delete(given_rows, 1, axis=1)).all()
    assert len({(track % 2, identity) for track, identity in zip(given_rows[:, 1], final[:, 1], strict=True)}) == 2

    video = cv2.VideoCapture(str(tmp_path / "door.annotated.mp4"))
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == FRAMES
    video.set(cv2.CAP_PROP_POS_FRAMES, int(final[0, 0]) - 1)
    identity, left, top = final[0, 1:4].astype(int)
    assert np.abs(video.read()[1][top + 60, left].astype(int) - colour_of(identity)).max() < 70
    assert len(list((tmp_path / "identities").iterdir())) == 2
    assert cv2.imread(str(tmp_path / "identities.jpg")).shape[0] > 2 * 128


def test_decides_as_the_engine_does_frame_by_frame(door):
    recordings = [load_recording(name, str(door[0]), door[1], fps=fps) for name, fps in (("a", FPS), ("b", 7))]
    outcomes = run_replay(Engine(), recordings)

    engine, live = Engine(), [[], []]
    videos = [cv2.VideoCapture(str(door[0])) for _ in recordings]
    for time, place, index in sorted((t, p, i) for p, r in enumerate(recordings) for i, t in enumerate(r.times)):
        camera, rows = recordings[place].camera, recordings[place].rows.get(index, [])
        decisions = engine.update(camera, videos[place].read()[1], *tracks_of(rows), timestamp=time)
        live[place].append({decision.track_id: decision.identity for decision in decisions})
        if index == FRAMES - 1:
            engine.end_camera(camera)
    assert [outcome.live for outcome in outcomes] == live


def test_a_worker_that_starts_afresh_for_every_request_changes_nothing(door):
    recording, engine = load_recording("door", str(door[0]), door[1]), Engine()

    class Forgetful:
        def submit(self, *request):
            future = Future()
            future.set_result(Worker(engine.describer).describe(*request))
            return future

        def close(self):
            pass

    assert run_replay(engine, [recording], Forgetful()) == run_replay(Engine(), [recording])


def test_frames_that_the_tracker_skipped_are_not_taken_for_empty(door, tmp_path):
    (tmp_path / "tracks").write_text("".join(map(mot_rows, range(10, 50, 4))))
    sent = []

    class Watched(Engine):
        def plan(self, camera, size, boxes, track_ids, timestamp):
            sent.append(round(timestamp * FPS))
            return super().plan(camera, size, boxes, track_ids, timestamp)

    (outcome,) = run_replay(Watched(), [load_recording("door", str(door[0]), tmp_path / "tracks")])
    assert [number for number in sent if 14 <= number <= 50] == list(range(14, 50, 4))
    assert sent[-90:] == list(range(60, FRAMES))
    assert len(set(outcome.final[46].values()) - {None}) == 2


def test_other_formats_and_orders_give_the_same_identities(door, tmp_path):
    rows = table(door[1]).astype(int)
    by_id = rows[np.argsort(-rows[:, 1], kind="stable")]
    times = "".join(f"{(f - 1) / FPS + 0.01};{i};{x};{y};{w};{h}\r\n" for f, i, x, y, w, h in by_id[:, :6])
    (tmp_path / "times.csv").write_text("Time;ID;Left;Top;Width;Height\r\n" + times)
    dates = "".join(f"{1777559870 + (f - 1) / FPS},{i},{x},{y},{w},{h}\n" for f, i, x, y, w, h in rows[:, :6])
    (tmp_path / "dates.csv").write_text("timestamp,id,x,y,w,h\n" + dates)
    results = []
    for tracks in (door[1], tmp_path / "times.csv", tmp_path / "dates.csv"):
        replay("--camera", "door", door[0], tracks, "--out", tmp_path, "--start", "2026-04-30T14:37:50Z")
        results.append(sorted((tmp_path / "door.live.txt").read_text().splitlines()))
    assert results[0] == results[1] == results[2]


def test_a_folder_of_pictures_and_odd_boxes(tmp_path):
    (tmp_path / "img1").mkdir()
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=4\n")
    for number in range(12):
        cv2.imwrite(str(tmp_path / "img1" / f"{number}.png"), scene(number + 10)[0][:, :, 0])
    rows = [f"{n + 1},{','.join(map(str, scene(n + 10)[1][0]))}" for n in range(12)]
    rows += ["3,7,nan,1,5,5", "3,8,900,1,5,5", "3,9,5,5,0,0", "3,-1,5,5,20,50", "3,-1,50,5,20,50", "13,1,5,5,40,99"]
    (tmp_path / "tracks").write_text("\n".join(rows))
    printed = replay("--camera", "a", tmp_path, tmp_path / "tracks", "--out", tmp_path / "out", "--render")
    assert "3.2 s of footage" in printed
    assert "outside the frame" in printed
    written = table(tmp_path / "out" / "a.txt")
    assert len(written) == len(rows)
    assert written[written[:, 0] == 3, 1].tolist() == [1, -1, -1, -1, -1, -1]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,1,5,5,9,9\n900,1,5,5,9,9\n", "line 2: frame 900 is outside the video, which has 150 frames"),
        ("1,1,900,500,90,200\n2,1,905,500,90,200\n", "line 1: .*outside the 480x320 frame.*another video"),
        ("frame,id,x1,y1,x2,y2\n1,1,0.1,0.2,0.3,0.9\n", "line 2: the boxes are fractions"),
        ("1,1,5,5,9,9\n1,1,50,5,9,9\n", r"line 2: track 1 already has a box in this frame \(.*line 1\)"),
        ("".join(f"1,{n},5,5,9,9\n" for n in range(1001)), "line 1001: a frame has more than 1000"),
        ("time,id,x,y,w,h\n1777559870,1,5,5,9,9\n", "line 2: .*--start"),
        ("frame,id,x,y,w,h,camera\n1,1,5,5,9,9,a\n1,2,5,5,9,9,b\n", "line 3: .*several cameras.*--sensor"),
    ],
    ids=lambda value: value[:20],
)
def test_tracks_that_do_not_fit_are_refused(door, tmp_path, rows, cause):
    (tmp_path / "tracks").write_text(rows)
    with pytest.raises(InputError, match=cause):
        load_recording("door", str(door[0]), tmp_path / "tracks")


def test_a_camera_takes_its_own_rows_from_a_file_of_several(door, tmp_path):
    (tmp_path / "tracks").write_text("frame,id,x,y,w,h,camera\n1,1,5,5,9,9,a\n1,2,5,5,9,9,b\n")
    assert [row.track_id for row in load_recording("b", str(door[0]), tmp_path / "tracks").rows[0]] == [2]


def test_bad_arguments_are_refused_before_anything_is_written(door, tmp_path):
    video, tracks = door
    own = shutil.copy(tracks, tmp_path / "door.txt")
    for arguments, cause in [
        (["door", tmp_path / "no.mp4", tracks], "there is no video"),
        (["door", video, tmp_path / "no.txt"], "cannot read the tracks"),
        (["door", tracks, video], "is not a video"),
        (["door", video, own], "would overwrite an input"),
        (["a", video, tracks, "--camera", "A", video, tracks], "would both write"),
        (["a", video, tracks, "--camera", "a.live", video, tracks], "would both write"),
        ([" ", video, tracks], "not blank"),
    ]:
        with pytest.raises(InputError, match=cause):
            replay("--out", tmp_path, "--camera", *arguments)
    assert list(tmp_path.iterdir()) == [own]
    assert own.read_text() == tracks.read_text()


def test_a_camera_name_stays_text(door, tmp_path):
    printed = replay("--camera", "../\x1b[2Jtür 1", *door, "--out", tmp_path / "out")
    assert "\x1b" not in printed
    assert {path.name for path in tmp_path.rglob("*.txt")} == {f"%2E.%2F%1B[2Jtür 1{e}.txt" for e in ("", ".live")}


@given(st.text(min_size=1, max_size=9), st.text(min_size=1, max_size=9))
def test_different_names_get_different_plain_file_names(one, other):
    assert (file_stem(one) == file_stem(other)) == (one == other)
    assert not set(file_stem(one)) & set("/\\\0\n")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not on PATH")
def test_a_video_of_varying_rate_keeps_its_own_times(door, tmp_path):
    pause = ["-vf", "setpts='PTS+gte(N,75)*10/TB'", "-fps_mode", "passthrough", tmp_path / "paused.mkv"]
    subprocess.run(["ffmpeg", "-loglevel", "error", "-i", door[0], *pause], check=True)
    times = load_recording("door", str(tmp_path / "paused.mkv"), door[1]).times
    assert times[74:76] == pytest.approx([74 / FPS, 10 + 75 / FPS])


@given(st.lists(st.floats(), min_size=4, max_size=4))
def test_any_box_can_be_drawn_and_stays_in_its_colour(box):
    image = np.zeros((40, 40, 3), np.uint8)
    draw_identities(image, [box, (5, 25, 35, 38)], [Decision(1), Decision(2, 7, "confirmed", name="Zoë")])
    assert (image == colour_of(7)).all(axis=2).any()
