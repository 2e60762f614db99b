"""Each library's real tracker, where it is installed; and objects of the same shape, where it is not."""

from types import SimpleNamespace as Shape

import numpy as np
import pytest

from streamreid import Decision, InputError, adapters

FRAME = np.zeros((240, 320, 3), np.uint8)
CLASSES = [0, 2, 0]  # person, car, person
NAMES = {0: "person", 1: "bicycle", 2: "car"}
POSE = np.array([[100, 50], [140, 150], [0, 0], [300, 5]], float)  # the last two points were not found


def boxes_at(step):
    return np.array([[10, 20, 50, 120], [100, 20, 180, 70], [220, 100, 260, 200]], float) + np.tile([step, 0], 2)


def detection_rows(step):
    return np.column_stack([boxes_at(step), [0.9] * 3, CLASSES]).astype(np.float32)


def assert_the_two_people(tracks, step):
    boxes, track_ids = tracks
    assert boxes[np.argsort(boxes[:, 0])] == pytest.approx(boxes_at(step)[[0, 2]], abs=2)
    assert len(set(track_ids)) == 2
    assert all(type(track_id) in (int, str) for track_id in track_ids)


def assert_nobody(tracks):
    assert (tracks.boxes.shape, tracks.track_ids) == ((0, 4), [])


def test_trackers_and_supervision_there_and_back():
    sv, trackers = pytest.importorskip("supervision"), pytest.importorskip("trackers")
    tracker = trackers.ByteTrackTracker()
    assert_nobody(adapters.supervision(sv.Detections.empty()))
    for step in range(4):
        detections = sv.Detections(boxes_at(step), confidence=np.full(3, 0.9), class_id=np.array(CLASSES))
        with pytest.raises(InputError, match="through a tracker"):
            adapters.supervision(detections)
        tracked = tracker.update(detections)
        if step == 0:
            assert_nobody(adapters.supervision(tracked))  # unconfirmed, so -1
    tracks = adapters.supervision(tracked)
    assert_the_two_people(tracks, step)
    assert len(adapters.supervision(tracked, person_class=2).boxes) == 1

    decisions = [Decision(tracks.track_ids[0], 41, name="Ada"), Decision(tracks.track_ids[1], 42)]
    named = adapters.with_identities(tracked, decisions)
    assert named.tracker_id.tolist() == [41, -1, 42]
    assert named["person"].tolist() == ["Ada", "?", "42"]
    assert named["track_id"].tolist() == tracked.tracker_id.tolist() != named.tracker_id.tolist()
    for some in (named, adapters.with_identities(sv.Detections.empty(), [])):
        picture = sv.BoxAnnotator(color_lookup=sv.ColorLookup.TRACK).annotate(FRAME.copy(), some)
        picture = sv.LabelAnnotator(color_lookup=sv.ColorLookup.TRACK).annotate(picture, some, labels=some["person"])
        assert picture.any() == bool(len(some))


@pytest.mark.parametrize("sink", ["CSVSink", "JSONSink"])
def test_supervision_sinks_are_read_back(tmp_path, sink):
    from tests.tracks.reading import read

    sv = pytest.importorskip("supervision")
    with getattr(sv, sink)(str(tmp_path / "tracks")) as file:
        for step in (1, 2):
            detections = sv.Detections(boxes_at(step), class_id=np.array(CLASSES), tracker_id=np.arange(3))
            file.append(detections, {"frame_index": step})
    assert read(tmp_path / "tracks") == [(step, index, *boxes_at(step)[index]) for step in (1, 2) for index in (0, 2)]


@pytest.mark.real_tracker
def test_ultralytics(monkeypatch, tmp_path):
    # Importing it would otherwise look up hosts, switch its analytics on, and let it install packages.
    for name, value in {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_CONFIG_DIR": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    pytest.importorskip("ultralytics")
    import torch
    from ultralytics.engine.results import Results
    from ultralytics.trackers import BYTETracker
    from ultralytics.utils import YAML, IterableSimpleNamespace
    from ultralytics.utils.checks import check_yaml

    tracker = BYTETracker(IterableSimpleNamespace(**YAML.load(check_yaml("bytetrack.yaml"))))
    for step in range(4):
        result = Results(FRAME, "", NAMES, boxes=torch.as_tensor(detection_rows(step)))
        assert_nobody(adapters.ultralytics(result))
        result.update(boxes=torch.as_tensor(tracker.update(result.boxes.cpu().numpy(), FRAME)[:, :-1]))
    for given in (result, [result], result.numpy()):
        assert_the_two_people(adapters.ultralytics(given), step)
    assert_the_two_people(adapters.ultralytics(result, person_class=result.boxes.cls[0]), step)
    assert_the_two_people(adapters.deep_sort(deep_sort_tracks(result.boxes.cls)), 0)


@pytest.mark.real_tracker
def test_boxmot():
    boxmot = pytest.importorskip("boxmot")
    import torch
    from boxmot.structures import Boxes, Detections

    by_rows, by_structures = boxmot.ByteTrack(), boxmot.ByteTrack()
    assert_nobody(adapters.boxmot(by_rows.update(np.empty((0, 6), np.float32), FRAME)))
    for step in range(4):
        rows = by_rows.update(detection_rows(step), FRAME)
        boxes = Boxes(torch.as_tensor(boxes_at(step), dtype=torch.float32))
        tracks = by_structures.update(Detections(boxes, torch.full((3,), 0.9), torch.tensor(CLASSES), str(step)))
    assert_the_two_people(adapters.boxmot(rows), step)
    assert_the_two_people(adapters.boxmot(tracks), step)


@pytest.mark.real_tracker
def test_norfair():
    norfair = pytest.importorskip("norfair")
    tracker = norfair.Tracker("iou", 0.7, initialization_delay=1)
    for step in range(20):
        pairs = zip(boxes_at(step), CLASSES, strict=True)
        detections = [norfair.Detection(box.reshape(2, 2), label=NAMES[number]) for box, number in pairs]
        objects = tracker.update(detections)
    assert_the_two_people(adapters.norfair(objects), step)
    assert_the_two_people(adapters.norfair(objects, detections), step)
    assert_nobody(adapters.norfair(tracker.update([]), []))
    for _ in range(5):
        predicted = tracker.update([])
    assert len(predicted) == 3
    assert_nobody(adapters.norfair(predicted))


@pytest.mark.real_tracker
def test_norfair_leaves_out_the_points_that_norfair_ignores():
    norfair = pytest.importorskip("norfair")
    tracker = norfair.Tracker("mean_euclidean", 200, initialization_delay=1, detection_threshold=0.2)
    for _ in range(20):
        detections = [norfair.Detection(POSE.copy(), scores=np.array([0.9, 0.8, 0, 0.1]))]
        objects = tracker.update(detections)
    for tracks in (adapters.norfair(objects), adapters.norfair(objects, detections)):
        assert tracks.boxes.tolist() == [pytest.approx([100, 50, 140, 150], abs=1)]


@pytest.mark.real_tracker
def test_deep_sort_realtime():
    tracker = pytest.importorskip("deep_sort_realtime.deepsort_tracker").DeepSort(embedder=None)
    for step in range(4):
        found = [([*box[:2], *(box[2:4] - box[:2])], 0.9, NAMES[box[5]]) for box in detection_rows(step)]
        tracks = tracker.update_tracks(found, embeds=np.eye(3))
        if step == 0:
            assert_nobody(adapters.deep_sort(tracks))
    assert_the_two_people(adapters.deep_sort(tracks), step)
    assert_nobody(adapters.deep_sort(tracker.update_tracks([], embeds=[])))


def test_by_shape():
    rows = np.column_stack([boxes_at(0), [7.0, 8.0, 9.0], [0.9] * 3, CLASSES, range(3)])
    assert_the_two_people(adapters.boxmot(rows), 0)
    assert_the_two_people(adapters.ultralytics(Shape(boxes=Shape(data=rows[:, :7]), names=NAMES)), 0)
    assert_nobody(adapters.ultralytics(Shape(boxes=Shape(data=detection_rows(0)), names=NAMES)))
    for columns in (6, 7):
        assert_nobody(adapters.ultralytics(Shape(boxes=Shape(data=rows[:0, :columns]), names=NAMES)))

    detections = [Shape(points=row[:4].reshape(2, 2)) for row in rows]
    objects = [Shape(id=index, label=None, last_detection=one) for index, one in enumerate(detections)]
    assert_the_two_people(adapters.norfair(objects, detections[::2]), 0)

    def track(track_id, box):
        return Shape(track_id=track_id, is_confirmed=lambda: True, to_ltrb=lambda **_: box, get_det_class=lambda: None)

    assert_the_two_people(adapters.deep_sort([track("1", rows[0, :4]), track("2", None), track("3", rows[2, :4])]), 0)
    with pytest.raises(InputError, match="8 columns"):
        adapters.boxmot(detection_rows(0))
    with pytest.raises(AttributeError, match="deep_sort"):
        adapters.deepsort  # noqa: B018


class Tensor:
    """Prints and converts as torch's does."""

    def __init__(self, value):
        self.item = lambda: value

    def __repr__(self):
        return f"tensor({self.item()})"


def yolo_result(names, classes=CLASSES):
    return Shape(boxes=Shape(data=np.column_stack([boxes_at(0), [7, 8, 9], [0.9] * 3, classes])), names=names)


def tracked(classes, names=None, ids=(7, 8, 9)):
    sv = pytest.importorskip("supervision")
    data = {} if names is None else {"class_name": np.array([names[number] for number in classes])}
    detections = sv.Detections(boxes_at(0), class_id=np.array(classes), data=data)
    detections.tracker_id = np.array(ids, int)
    return detections


def deep_sort_tracks(labels):
    return [
        Shape(track_id=i, is_confirmed=lambda: True, to_ltrb=lambda b=box, **_: b, get_det_class=lambda c=label: c)
        for i, (box, label) in enumerate(zip(boxes_at(0), labels, strict=True))
    ]


def norfair_objects(labels):
    return [
        Shape(id=i, label=label, estimate=box.reshape(2, 2), live_points=np.ones(2, bool))
        for i, (box, label) in enumerate(zip(boxes_at(0), labels, strict=True))
    ]


def test_boxes_with_an_empty_tracker_id_are_not_tracked_yet():
    assert_nobody(adapters.supervision(tracked(CLASSES, ids=[])))
    assert adapters.with_identities(tracked(CLASSES, ids=[]), []).tracker_id.tolist() == [-1] * 3
    with pytest.raises(InputError, match="3 boxes but 2 tracker ids"):
        adapters.supervision(tracked(CLASSES, ids=[7, 8]))


@pytest.mark.parametrize("name", ["item", "worker", "Mensch"])
def test_a_model_of_one_class_finds_people(name):
    assert adapters.ultralytics(yolo_result({0: name}, [0] * 3)).track_ids == [7, 8, 9]
    assert adapters.ultralytics(yolo_result([name], [0] * 3)).track_ids == [7, 8, 9]


def test_a_class_that_can_never_match_is_refused():
    with pytest.raises(InputError, match=r"'forklift', 'Mensch'.*person_class"):
        adapters.ultralytics(yolo_result({0: "forklift", 1: "Mensch"}, [0, 1, 1]))
    for wrong in ("persno", 3):
        with pytest.raises(InputError, match="'person', 'bicycle', 'car'"):
            adapters.ultralytics(yolo_result(NAMES), person_class=wrong)
    with pytest.raises(InputError, match="'worker', but these classes have only numbers"):
        adapters.supervision(tracked(CLASSES), person_class="worker")
    with pytest.raises(InputError, match="2, but these classes have only names"):
        adapters.deep_sort(deep_sort_tracks(["person", "car", "person"]), person_class=2)


def test_without_the_models_names_nobody_is_never_silent(caplog):
    assert adapters.supervision(tracked([0] * 3, ["worker"])).track_ids == [7, 8, 9]
    with pytest.raises(InputError, match="person_class='item'"):
        adapters.supervision(tracked([0] * 3, ["item"]))
    assert adapters.supervision(tracked([0] * 3, ["item"]), person_class="item").track_ids == [7, 8, 9]
    assert_nobody(adapters.supervision(tracked([0] * 3, ["item"]), person_class="person"))
    caplog.clear()
    assert_nobody(adapters.supervision(tracked([2] * 3, NAMES)))  # an empty street
    assert adapters.supervision(tracked([0, 1, 0], ["pallet", "person"])).track_ids == [8]
    assert not caplog.records
    for _ in range(3):
        assert_nobody(adapters.supervision(tracked([0] * 3, ["pessoa"])))
    assert ["'pessoa'" in message for message in caplog.messages] == [True]


def test_predict_results_are_refused_but_a_trackers_first_sight_is_not():
    sure, unsure = (Shape(boxes=Shape(data=detection_rows(0) * [1, 1, 1, 1, k, 1]), names=NAMES) for k in (1, 0.5))
    for result in [yolo_result(NAMES), sure, sure, *[unsure] * 30] * 20 + [yolo_result(NAMES)]:
        assert len(adapters.ultralytics(result).track_ids) == (2 if result.boxes.data.shape[1] == 7 else 0)
    with pytest.raises(InputError, match=r"model\.track"):
        [adapters.ultralytics(sure) for _ in range(10)]


@pytest.mark.parametrize("number", [int, float, str, np.int64, np.float32, np.array, lambda n: Tensor(float(n))])
def test_a_class_number_may_be_of_any_type(number):
    labels = [number(one) for one in CLASSES]
    for adapter, given in (
        (adapters.ultralytics, yolo_result(NAMES)),
        (adapters.supervision, tracked(CLASSES, NAMES)),
        (adapters.boxmot, yolo_result(NAMES).boxes.data),
        (adapters.deep_sort, deep_sort_tracks(labels)),
        (adapters.norfair, norfair_objects(labels)),
    ):
        for person_class in (None, "person", number(0)):
            assert_the_two_people(adapter(given, person_class=person_class), 0)
        assert adapter(given, person_class=number(2)).boxes.tolist() == [boxes_at(0)[1].tolist()]


def test_norfair_points_that_were_not_found_are_no_part_of_the_box():
    def boxes(scores):
        detection = Shape(points=POSE, scores=np.array(scores))
        found = Shape(id=1, label=None, estimate=POSE, live_points=detection.scores > 0, last_detection=detection)
        return [adapters.norfair([found], given).boxes.tolist() for given in (None, [detection])]

    assert boxes([0.9, 0.8, 0, 0]) == [[[100, 50, 140, 150]]] * 2
    assert boxes([0.9, 0, 0, 0]) == boxes([0, 0, 0, 0]) == [[], []]
