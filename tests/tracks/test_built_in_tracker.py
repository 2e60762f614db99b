import cv2
import numpy as np
import pytest

from benchmarks.camera_rig import FPS, PASS, scene
from streamreid import InputError, registry

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
pytest.importorskip("trackers")

WIDE = np.zeros((360, 1280, 3), np.uint8)  # at a quarter of its size in a 320x320 input, below 115 rows of padding
PERSON = [400, 60, 480, 260]


def detector(path, output, names=None):
    """A network whose boxes are fixed, and whose whole output is scaled by the red at the centre of its input."""
    helper, constant = onnx.helper, onnx.numpy_helper.from_array
    nodes = [
        helper.make_node("GatherND", ["images", "centre"], ["red"]),
        helper.make_node("Mul", ["fixed", "red"], ["output"]),
    ]
    images = helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, [1, 3, 320, 320])
    result = helper.make_tensor_value_info("output", onnx.TensorProto.FLOAT, output.shape)
    constants = [constant(np.array([[0, 0, 160, 160]]), "centre"), constant(output.astype(np.float32), "fixed")]
    graph = helper.make_graph(nodes, "detector", [images], [result], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {"names": str(names)} if names else {})
    onnx.save(model, path / "detector.onnx")
    return path / "detector.onnx"


def padded(rows, count):
    return np.pad(np.array(rows, float), ((0, count - len(rows)), (0, 0)))[None]


# A person, a weaker box on the same person, and something else.
ANCHORS = [[110, 155, 20, 50, 0.9, 0], [111, 155, 20, 50, 0.8, 0], [200, 155, 20, 50, 0, 0.9]]
LAYOUTS = {
    "v8": (padded(ANCHORS, 2100).transpose(0, 2, 1), None),
    "v5": (padded(np.insert(ANCHORS, 4, 1, axis=1), 6300), None),
    "finished": (padded([[100, 130, 120, 180, 0.9, 0], [190, 130, 210, 180, 0.9, 1]], 300), None),
    "own classes": (padded(ANCHORS, 2100).transpose(0, 2, 1)[:, [0, 1, 2, 3, 5, 4]], {0: "dog", 1: "Person"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_yolo_layouts(tmp_path, layout):
    tracker = registry.load("trackers", "bytetrack")(FPS, detector(tmp_path, *LAYOUTS[layout]))
    assert [len(tracker.update(WIDE + np.uint8([255, 0, 0]), step / FPS).boxes) for step in range(3)] == [0] * 3
    for step in range(3, 6):
        boxes, track_ids = tracker.update(WIDE + np.uint8([0, 0, 255]), step / FPS)
    assert (boxes.tolist(), len(track_ids)) == ([PERSON], 1)


def test_wrong_detectors_are_refused(tmp_path):
    create = registry.load("trackers", "bytetrack")
    with pytest.raises(InputError, match="cannot load the detector"):
        create(FPS, tmp_path / "absent.onnx")
    with pytest.raises(InputError, match=r"not a YOLO detector.*\(1, 512\)"):
        create(FPS, detector(tmp_path, np.ones((1, 512))))
    with pytest.raises(InputError, match="no class called person"):
        create(FPS, detector(tmp_path, LAYOUTS["v8"][0], {0: "cat", 1: "dog"}))


def test_background_subtraction_follows_people_and_ignores_the_lights():
    tracker = registry.load("trackers", "bytetrack")(FPS, None)
    seen = set()
    for number in range(2 * PASS):
        image, truth = scene(number)
        lit = number >= PASS + 2
        boxes, track_ids = tracker.update(cv2.add(image, np.full_like(image, 60 * lit)), number / FPS)
        if number % PASS < 10:
            assert not track_ids
        elif number % PASS > 15:
            expected = [(left, top, left + width, top + height) for _, left, top, width, height in truth]
            assert boxes[np.argsort(boxes[:, 1])] == pytest.approx(np.array(expected), abs=25)
            seen |= {(number // PASS, track_id) for track_id in track_ids}
    assert len(seen) == 4


def test_people_in_the_first_frame_leave_no_ghosts():
    tracker = registry.load("trackers", "bytetrack")(FPS, None)
    counts = [len(tracker.update(scene(number)[0], number / FPS).boxes) for number in range(20, PASS + 10)]
    assert counts[-15:] == [2] * 5 + [0] * 10
