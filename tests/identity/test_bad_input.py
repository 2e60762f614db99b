import subprocess
import sys

import cv2
import numpy as np
import pytest

from streamreid import Engine, InputError, Settings, limits
from streamreid.settings import read_table
from tests.identity.stage import Stage, picture

FRAME, (BOX,) = picture([(0, 50)])
GOOD = {"camera": "door", "frame": FRAME, "boxes": [BOX], "track_ids": [1], "timestamp": 1.0}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"frame": None}, "numpy image"),
        ({"frame": np.zeros((0, 0, 3), np.uint8)}, "empty"),
        ({"frame": FRAME.astype(float)}, "uint8"),
        ({"frame": FRAME[:, :, :2]}, "grey, BGR or BGRA"),
        ({"boxes": [[1, 2, 3]]}, "shape"),
        ({"boxes": [["a", 2, 3, 4]]}, "four numbers"),
        ({"boxes": [BOX, BOX], "track_ids": [7, 7.0]}, "track id 7 is on more than one"),
        ({"track_ids": [1, 2]}, "1 boxes but 2 track ids"),
        ({"track_ids": [np.nan]}, "integer or a string"),
        ({"track_ids": [1.5]}, "integer or a string"),
        ({"track_ids": [10**400]}, "integer or a string"),
        ({"track_ids": None}, "one id a box"),
        ({"boxes": [BOX] * (limits.BOXES_PER_FRAME + 1)}, "the limit is"),
        ({"timestamp": np.nan}, "timestamp"),
        ({"timestamp": "noon"}, "timestamp"),
        ({"timestamp": 1_800_000_000_000}, "milliseconds"),
        ({"timestamp": np.int64(1_800_000_000 * 10**9)}, "nanoseconds"),
        ({"camera": ""}, "camera's name"),
        ({"camera": "x" * 201}, "the limit is"),
        ({"embeddings": [[1.0, np.inf]]}, "NaN or infinity"),
        ({"embeddings": np.ones((2, 8))}, "one row for each"),
    ],
)
def test_refused_input_names_its_cause_and_changes_nothing(change, cause):
    engine = Engine()
    with pytest.raises(InputError, match=cause):
        engine.update(**GOOD | change)
    assert engine.live_tracks() == []
    assert engine.update(**GOOD) == Engine().update(**GOOD)


def test_boxes_without_pixels_stay_undecided_and_are_counted():
    engine = Engine()
    boxes = [BOX, [np.nan, 0, 9, 9], [5, 5, 5, 50], [50, 50, 10, 10], [900, 0, 950, 90], [-30, -30, 40, 90]]
    decisions = engine.update("door", FRAME, boxes, list("abcdef"), 0.0)
    assert [each.identity is not None for each in decisions] == [True, False, False, False, False, True]
    assert engine.skipped == {"not finite": 1, "empty": 2, "outside the frame": 1}
    assert engine.update("door", FRAME, [], [], 0.1) == []


@pytest.mark.parametrize(
    "alter",
    [
        lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY),
        lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA),
        lambda frame: np.asfortranarray(frame)[:, ::-1],
        np.zeros_like,
    ],
    ids=["grey", "BGRA", "strided", "no interest points"],
)
def test_unusual_frames_are_decided(alter):
    assert Stage().walk({1: 0}, alter=alter)[1].status == "confirmed"


def test_settings_are_checked(tmp_path):
    with pytest.raises(InputError, match="false_match_rate"):
        Engine(Settings(false_match_rate=2))
    with pytest.raises(InputError, match="not among the installed extractors"):
        Engine(Settings(features="sift"))
    file = tmp_path / "site.toml"
    file.write_text('\ufeff[identity]\r\nmax_age = 60\r\n[[identity.apart]]\r\ncameras = ["a", "b"]\r\n', "utf-8")
    assert read_table(file, "identity", Settings).apart[0].cameras == ("a", "b")
    file.write_text("[identity]\nthreshold = 0.3")
    with pytest.raises(InputError, match="unknown field `threshold`"):
        read_table(file, "identity", Settings)


_COMPILED_LATE = """
import gc, numba
from streamreid import Engine
from streamreid.synthetic.scene import Scene

def signatures():
    kernels = [each for each in gc.get_objects() if isinstance(each, numba.core.dispatcher.Dispatcher)]
    return {(kernel.__name__, str(signature)) for kernel in kernels for signature in kernel.signatures}

engine = Engine()
engine.warm_up()
before = signatures()
for shot in Scene(30).shots(20):
    shot.image.flags.writeable = False
    engine.update(shot.camera, shot.image, shot.boxes, shot.track_ids, shot.timestamp)
samples = engine.describer.describe(shot.image[None, :128, :48], engine.people.tone)
engine.people.enroll("Guest", samples), engine.people.search(samples)
print(sorted(signatures() - before))
"""


def test_nothing_compiles_after_the_warm_up():
    assert subprocess.check_output([sys.executable, "-c", _COMPILED_LATE], text=True).strip() == "[]"


_COLOUR_ALONE = """
from streamreid import Engine, Settings
from streamreid.features import hessian, surf_descriptor

Engine(Settings(features="colour")).warm_up()
kernels = vars(hessian) | vars(surf_descriptor)
print([name for name, each in kernels.items() if getattr(each, "signatures", None)])
"""


def test_the_colour_features_run_no_surf_even_to_warm_up():
    assert subprocess.check_output([sys.executable, "-c", _COLOUR_ALONE], text=True).strip() == "[]"
