"""`replay --ray` writes the same identities and visits as plain `replay`."""

import contextlib
import subprocess

import cv2
import pytest

from streamreid.synthetic.scene import CAMERAS, Scene
from tests.cluster.support import COMMAND, NEEDS_RAY, actors, files, streamreid, until
from tests.commands import called

pytestmark = NEEDS_RAY


def replay_here(*arguments):
    result = called("replay", *arguments)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """A folder with a generated recording, `replay`'s arguments relative to it, and what plain `replay` writes."""
    folder, scene, arguments = tmp_path_factory.mktemp("footage"), Scene(fps=5), []
    for camera in CAMERAS:
        video = cv2.VideoWriter(str(folder / f"{camera}.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (960, 540))
        with open(folder / f"{camera}.txt", "w") as rows:
            for index in range(200):
                shot = scene.shot(camera, index)
                video.write(shot.image)
                for (left, top, right, bottom), track in zip(shot.boxes.tolist(), shot.track_ids, strict=True):
                    print(index + 1, track, left, top, right - left, bottom - top, 1, -1, -1, -1, sep=",", file=rows)
        video.release()
        arguments += ["--camera", camera, f"{camera}.avi", f"{camera}.txt"]
    with contextlib.chdir(folder):
        replay_here(*arguments, "--out", "plain")
    plain = files(folder / "plain")
    assert len({row.split(",")[1] for row in plain["lobby.txt"].splitlines()}) > 4
    assert len(plain["visits.csv"].splitlines()) > 5
    return folder, arguments, plain


def test_replay_survives_lost_workers_with_the_same_identities(two_nodes, footage):
    folder, arguments, plain = footage
    command = [*COMMAND, "replay", *arguments, "--out", "killed", "--ray", two_nodes.address]
    with subprocess.Popen(command, cwd=folder) as replay:

        def decoding():
            for worker in actors(two_nodes, "Worker"):
                if any(file.path.endswith(".avi") for file in worker.open_files()):
                    return worker

        until(decoding).kill()
        assert replay.wait() == 0
    assert files(folder / "killed") == plain


def test_a_local_replay_writes_the_same_identities(footage):
    folder, arguments, plain = footage
    result = streamreid("replay", *arguments, "--out", "local", "--ray", "local", cwd=folder)
    assert result.returncode == 0, result.stderr
    assert files(folder / "local") == plain


@pytest.mark.parametrize("scene", ["corridors", "pets", "street", "terrace"])
def test_real_scenes_get_the_same_identities(shared_data, two_nodes, scene, tmp_path):
    arguments = []
    for video in sorted((shared_data / "scenes" / scene).glob("*.mp4")):
        arguments += ["--camera", video.stem, video, video.with_suffix(".tracks.txt")]
    replay_here(*arguments, "--out", tmp_path / "plain")
    result = streamreid("replay", *arguments, "--out", tmp_path / "ray", "--ray", two_nodes.address)
    assert result.returncode == 0, result.stderr
    assert files(tmp_path / "ray") == files(tmp_path / "plain")
