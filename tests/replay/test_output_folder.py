"""A replay replaces an earlier replay's files, and nobody else's."""

import pytest

from streamreid import InputError
from streamreid.replay.visit_files import is_ours
from tests.replay.support import replay


def contents(folder):
    """Without the visits and the report that every replay writes."""
    files = (path for path in folder.rglob("*") if path.is_file() and not is_ours(path))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def put(folder, names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"1,1,5,5,{len(name)},9,1,-1,-1,-1\n")


@pytest.mark.parametrize(
    "names",
    [
        ["door.txt"],
        ["visits.csv"],
        ["report.html"],
        ["door.live.txt"],
        ["door.txt", "door.live.txt"],
        ["door.annotated.mp4"],
        ["identities.jpg"],
        ["identities"],
        ["identities/identity-0001.jpg"],
    ],
    ids=" ".join,
)
def test_other_files_are_not_overwritten(door, tmp_path, names):
    put(tmp_path, names)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{names[0]} .*another --out"):
        replay("--camera", "door", *door, "--out", tmp_path, "--render")
    assert contents(tmp_path) == before


def test_a_rerun_leaves_no_old_pictures(door, tmp_path):
    for _ in range(2):
        replay("--camera", "door", *door, "--out", tmp_path, "--render")
    put(tmp_path, ["notes.txt", "identities/identity-0001 is Ada.jpg"])
    replay("--camera", "door", *door, "--out", tmp_path)
    assert set(contents(tmp_path)) == {"door.txt", "door.live.txt", "notes.txt", "identities/identity-0001 is Ada.jpg"}


def test_pictures_that_no_replay_made_are_not_removed(door, tmp_path):
    put(tmp_path, names := ["identities.jpg", "door.annotated.mp4"])
    for _ in range(2):
        replay("--camera", "door", *door, "--out", tmp_path)
    assert set(contents(tmp_path)) == {"door.txt", "door.live.txt", *names}


def test_another_cameras_results_are_kept_and_named(door, tmp_path):
    replay("--camera", "hall", *door, "--out", tmp_path, "--render")
    assert "hall.txt is from an earlier replay" in replay("--camera", "door", *door, "--out", tmp_path)
    assert set(contents(tmp_path)) == {"door.txt", "door.live.txt", "hall.txt", "hall.live.txt", "hall.annotated.mp4"}


def test_a_replay_that_fails_keeps_the_earlier_results(door, tmp_path):
    replay("--camera", "door", *door, "--out", tmp_path, "--render")
    before = contents(tmp_path)
    with pytest.raises(InputError):
        replay("--camera", "door", door[0], tmp_path / "absent", "--out", tmp_path)
    assert contents(tmp_path) == before
