import cv2
import numpy as np
import pytest

from streamreid import InputError, registry
from streamreid.synthetic.crossing import FPS, PASS, scene

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
pytest.importorskip("trackers")

WIDE = np.zeros((360, 1280, 3), np.uint8)  # at a quarter of its size in a 320x320 input, below 115 rows of padding
PERSON = [400, 60, 480, 260]


def save(path, nodes, constants, shape, metadata):
    helper = onnx.helper
    images = helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, shape)
    result = helper.make_tensor_value_info("output", onnx.TensorProto.FLOAT, None)
    constants = [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph([helper.make_node(*node) for node in nodes], "detector", [images], [result], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {key: str(value) for key, value in (metadata or {}).items()})
    onnx.save(model, path / "detector.onnx")
    return path / "detector.onnx"


def detector(path, output, metadata=None, *, at=(0, 160, 160), between=(0.01, 1.01), shape=(1, 3, 320, 320)):
    """A network that gives `output` while one value of its input is `between` two others, and else no scores.

    That value is at channel, row and column `at`: unless set, the red of RGB at the centre.
    """
    nodes = [
        ("GatherND", ["images", "at"], ["value"]),
        ("Greater", ["value", "low"], ["above"]),
        ("Less", ["value", "high"], ["below"]),
        ("And", ["above", "below"], ["seen"]),
        ("Where", ["seen", "people", "nobody"], ["output"]),
    ]
    nobody = np.array(output, np.float32)
    nobody.swapaxes(-1, -2 if output.shape[-1] > 1000 else -1)[..., 4:] = 0
    constants = {"at": np.array([[0, *at]]), "people": np.float32(output), "nobody": nobody}
    constants |= {"low": np.float32(between[:1]), "high": np.float32(between[1:])}
    return save(path, nodes, constants, shape, metadata)


def state(path, statement):
    path.with_name(f"{path.name}.toml").write_text(statement)
    return path


def tracked(path):
    """The boxes in a red picture, after none were found in a blue one."""
    tracker = registry.load("trackers", "bytetrack")(FPS, path)
    assert [len(tracker.update(WIDE + np.uint8([255, 0, 0]), step / FPS).boxes) for step in range(3)] == [0] * 3
    for step in range(3, 6):
        boxes, track_ids = tracker.update(WIDE + np.uint8([0, 0, 255]), step / FPS)
    assert len(boxes) == len(track_ids)
    return np.round(boxes, 2).tolist()


def padded(rows, count, extras=0):
    """`extras` stands for the key points or mask weights that follow the scores."""
    rows = np.pad(np.array(rows, float), ((0, 0), (0, extras)), constant_values=57)
    return np.pad(rows, ((0, count - len(rows)), (0, 0)))[None]


def columns(rows, extras=0):
    return padded(rows, 2100, extras).transpose(0, 2, 1)


def ultralytics(task="detect", names=("person", "dog"), **more):
    return {"task": task, "names": dict(enumerate(names)), **more}


def yolox(stride=16):
    """The person as an offset from a cell and a logarithm of size, in a picture that is padded below."""
    output, first = np.zeros((1, 2100, 7)), {8: 0, 16: 1600, 32: 2000}[stride]
    output[0, first + 320 // stride + 3] = [
        110 / stride - 3,
        40 / stride - 1,
        *np.log([20, 50]) - np.log(stride),
        1,
        0.9,
        0,
    ]
    output[0, 9] = [0.5, 0.5, 1, 2, 1, 0, 0.9]
    return output


# A person, a weaker box on the same person, and something else.
ANCHORS = np.array([[110, 155, 20, 50, 0.9, 0], [111, 155, 20, 50, 0.8, 0], [200, 155, 20, 50, 0, 0.9]])
SWAPPED = ANCHORS[:, [0, 1, 2, 3, 5, 4]]
FINISHED = [[100, 130, 120, 180, 0.9, 0], [190, 130, 210, 180, 0.9, 1]]
FRACTIONS = [440 / 1280, 160 / 360, 80 / 1280, 200 / 360]  # RT-DETR is given the picture stretched
OTHER = [0.8, 0.5, 0.1, 0.5]
LAYOUTS = {
    "v8": (columns(ANCHORS), None),
    "v5": (padded(np.insert(ANCHORS, 4, 1, axis=1), 6300), None),
    "finished": (padded(FINISHED, 300), None),
    "own classes": (columns(SWAPPED), {"names": {0: "dog", 1: "Person"}}),
    "an apostrophe": (columns(SWAPPED), ultralytics(names=["driver's seat", "person"])),
    "two classes of people": (columns(np.insert(ANCHORS, 4, 0, axis=1)), ultralytics(names=["man", "woman", "dog"])),
    "one class": (columns(ANCHORS[:2, :5]), ultralytics(names=["worker"])),
    "pose": (columns(ANCHORS[:2, :5], 51), ultralytics("pose", ["person"])),
    "segment": (columns(ANCHORS, 32), ultralytics("segment")),
    "finished pose": (padded(FINISHED[:1], 300, 51), ultralytics("pose", ["person"])),
    "finished segment": (padded(FINISHED, 300, 32), ultralytics("segment")),
    "few finished": (padded(FINISHED, 3), ultralytics()),
    "many finished": (padded(FINISHED, 2100), ultralytics(end2end=True)),
    "many after nms": (padded(FINISHED, 2000), ultralytics(args={"nms": True})),
    "RT-DETR": (padded([[*FRACTIONS, 0.9, 0], [*OTHER, 0.9, 1]], 300), ultralytics(head="RTDETRDecoder")),
    "RT-DETR by class": (padded([[*FRACTIONS, 0.9, 0.1, 0], [*OTHER, 0, 0.9, 0]], 300), ultralytics()),
    "RT-DETR by two classes": (
        padded([[*FRACTIONS, 0.02, 0.9], [*OTHER, 0.9, 0.02]], 300),
        ultralytics(names=["dog", "person"]),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_yolo_layouts(tmp_path, layout):
    assert tracked(detector(tmp_path, *LAYOUTS[layout])) == [PERSON]


@pytest.mark.parametrize("stride", [8, 16, 32])
def test_yolox_gets_bgr_levels_padded_below(tmp_path, stride):
    assert tracked(detector(tmp_path, yolox(stride), at=(2, 10, 160), between=(254, 256))) == [PERSON]


def test_an_export_of_any_size_is_run_at_the_size_that_it_names(tmp_path):
    metadata = ultralytics(imgsz=[320, 320])
    assert tracked(detector(tmp_path, columns(ANCHORS), metadata, shape=("n", 3, "h", "w"))) == [PERSON]


UNCLEAR = {
    "a decoded row for each cell": (padded(np.insert(ANCHORS, 4, 1, axis=1), 2100), None),
    "fractions by column": (columns(ANCHORS / [320, 320, 320, 320, 1, 1]), ultralytics()),
    "fractions of unknown meaning": (LAYOUTS["RT-DETR"][0], None),
    "unknown columns": (LAYOUTS["finished pose"][0], None),
    "logits": (columns(ANCHORS - [0, 0, 0, 0, 5, 5]), None),
}


@pytest.mark.parametrize("kind", UNCLEAR)
def test_an_unclear_layout_is_refused(tmp_path, kind):
    with pytest.raises(InputError, match=r"cannot tell how to read.*detector\.onnx\.toml"):
        tracked(detector(tmp_path, *UNCLEAR[kind], between=(-9, 999)))


@pytest.mark.parametrize("between", [(0.01, 1.01), (2, 256)], ids=["0 to 1", "0 to 255"])
def test_an_unclear_detector_is_taken_with_the_pixels_in_which_it_finds_drawn_people(tmp_path, between):
    from streamreid_plugins.detectors.trial import drawn_people
    from streamreid_plugins.detectors.yolo import YoloDetector

    picture, people = drawn_people(320, 320)
    row, column = np.argwhere((picture.min(axis=2) > 10) & (picture.max(axis=2) < 90))[0]
    rows = [[(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, 1, 0.9] for x1, y1, x2, y2 in people]
    boxes, _ = YoloDetector(detector(tmp_path, padded(rows, 2100), at=(0, row, column), between=between))(picture)
    np.testing.assert_allclose(boxes, people, atol=0.01)


def test_what_is_stated_beside_a_detector_is_followed(tmp_path):
    path = detector(tmp_path, *UNCLEAR["fractions of unknown meaning"])
    assert tracked(state(path, 'layout = "RT-DETR"')) == [PERSON]
    path = detector(tmp_path, columns(ANCHORS), at=(2, 160, 160), between=(0.9, 1.1))
    assert tracked(state(path, 'channels = "bgr"\nrange = 255\nmean = 127.5\ndeviation = 127.5')) == [PERSON]
    path = detector(tmp_path, columns(SWAPPED), ultralytics(names=["forklift", "worker"]))
    assert tracked(state(path, 'person_class = "Worker"')) == tracked(state(path, "person_class = 1")) == [PERSON]
    for statement, cause in [
        ('layout = "ssd"', "yolov5, yolov8"),
        ('person_class = "driver"', "no class called driver"),
        ("person_class = 2", "no class called 2"),
        ('layout = "yolox"\nperson_class = 1', r"\(1, 6, 2100\).*yolox"),
    ]:
        with pytest.raises(InputError, match=cause):
            tracked(state(path, statement))
    with pytest.raises(InputError, match=r"\(1, 6, 2100\).*class 7"):
        tracked(state(detector(tmp_path, columns(ANCHORS)), "person_class = 7"))


def test_wrong_detectors_are_refused(tmp_path):
    create = registry.load("trackers", "bytetrack")
    with pytest.raises(InputError, match="cannot load the detector"):
        create(FPS, tmp_path / "absent.onnx")
    for output, metadata, cause in [
        (np.ones((1, 512)), None, r"not a YOLO detector.*\(1, 512\)"),
        (columns(ANCHORS), {"names": {0: "cat", 1: "dog"}}, "no class called person"),
        (columns(ANCHORS, 1), ultralytics("obb"), "for the task 'obb'"),
    ]:
        with pytest.raises(InputError, match=cause):
            create(FPS, detector(tmp_path, output, metadata))


def test_a_real_yolox_finds_the_people_in_real_footage(shared_data):
    from streamreid_plugins.detectors.yolo import YoloDetector

    if not (path := shared_data / "models" / "yolox_nano_reexport.onnx").exists():
        pytest.skip(f"no {path}")
    truth = np.loadtxt(next(shared_data.glob("scenes/pets/*.truth.txt")), delimiter=",")
    truth = truth[truth[:, 0] == 1, 2:6]
    boxes, scores = YoloDetector(path)(cv2.VideoCapture(str(next(shared_data.glob("scenes/pets/*.mp4")))).read()[1])
    found, corners = boxes[scores > 0.6], np.hstack([truth[:, :2], truth[:, :2] + truth[:, 2:]])
    assert found[found[:, 0].argsort()] == pytest.approx(corners[corners[:, 0].argsort()], abs=15)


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
