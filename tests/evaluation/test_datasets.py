import zipfile

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamreid.errors import InputError
from streamreid.evaluation.datasets import load_crops, load_sets
from streamreid.evaluation.layouts import label_files


def picture(shade=0, suffix=".png"):
    return cv2.imencode(suffix, np.full((16, 8, 3), shade, np.uint8))[1].tobytes()


def folder_of(root, names):
    for shade, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(picture(shade))
    return root


@pytest.mark.parametrize(
    ("names", "people", "cameras"),
    [
        (["0001_c1_0001.png", "1_C2_1.PNG", "0002_c2_0001.png"], [0, 0, 1], [0, 1, 1]),
        (["set/ann_lee_c01_1.png", "set/Ann_Lee_c1_2.png", "set/bo_c3_1.png"], [0, 0, 1], [0, 0, 1]),
        (["VIPeR/cam_a/000_45.bmp", "VIPeR/cam_b/000_90.bmp", "VIPeR/cam_a/001_0.bmp"], [0, 0, 1], [0, 1, 0]),
        (["ann/x.png", "ann/y.png", "bo/x.png"], [0, 0, 1], [0, 0, 0]),
        (["7/7_1.png", "7/7_2.png", "8/8_1.png"], [0, 0, 1], [0, 0, 0]),
        (["ann_1.png", "ann_2.png", "bo_1.png"], [0, 0, 1], [0, 0, 0]),
        (["0001001.jpg", "0001002.jpg", "0002001.jpg"], [0, 0, 1], [0, 0, 0]),
    ],
)
def test_layouts(tmp_path, names, people, cameras):
    crops = load_crops(folder_of(tmp_path, names))
    assert (crops.files, crops.people.tolist(), crops.cameras.tolist()) == (names, people, cameras)


def test_market_leaves_out_junk_distractors_and_repeated_boxes(tmp_path):
    kept = [
        "M/bounding_box_test/0001_c1s1_001051_03.jpg",
        "M/query/0001_c2s1_000301_00.jpg.jpg",
        "M/bounding_box_train/0002_c1s1_000451_03.jpg",
    ]
    others = [
        "M/bounding_box_test/-1_c1s1_000401_03.jpg",
        "M/bounding_box_test/0000_c1s1_000151_01.jpg",
        "M/bounding_box_test/Thumbs.db",
        "M/gt_bbox/0001_c1s1_001051_00.jpg",
        "M/gt_query/0001_c1s1_001051_00_good.mat",
    ]
    crops = load_crops(folder_of(tmp_path, kept + others))
    assert (crops.files, crops.people.tolist(), crops.cameras.tolist()) == (kept, [0, 0, 1], [0, 1, 0])


def test_a_zip_from_a_mac_reads_as_its_folder(tmp_path):
    names = ["1_c1_9.png", "1_c1_10.png", "1_c2_1.png", "2_c2_1.png"]
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for shade, name in reversed(list(enumerate(names))):
            archive.writestr(f"set/{name}", picture(shade))
            archive.writestr(f"__MACOSX/set/._{name}", b"resource fork")
        archive.writestr("set/README.txt", "about")
    for crops in load_crops(tmp_path / "set.zip"), load_crops(folder_of(tmp_path / "set", names)):
        assert crops.name == "set"
        assert crops.crops((4, 6))[:, 5, 3, 0].tolist() == [0, 1, 2, 3]
        assert [(p, c, i.tolist()) for p, c, i in crops.tracks()] == [(0, 0, [0, 1]), (0, 1, [2]), (1, 1, [3])]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["notes.txt"], "no pictures"),
        (["1_c1_1.png", "holiday.png"], "holiday.png"),
        (["ann/1.png", "bo/1.png", "cover.png"], "cover.png"),
        (["monday/ann/1.png", "tuesday/ann/1.png"], "one name"),
        (["train/1_1.png", "train/1_2.png", "train/2_1.png", "test/3_1.png"], "not clear"),
    ],
)
def test_unclear_sets_are_refused(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        load_crops(folder_of(tmp_path, names))


def test_unreadable_input_is_named(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load_crops(tmp_path / "absent.zip")
    (tmp_path / "1_c1_1.png").write_text("junk")
    (tmp_path / "1_c1_2.png").write_bytes(picture()[:-30])
    with pytest.raises(InputError, match="neither a folder nor"):
        load_crops(tmp_path / "1_c1_1.png")
    for index in (0, 1):
        with pytest.raises(InputError, match=rf"1_c1_{index + 1}\.png"):
            load_crops(tmp_path).image(index)


@pytest.mark.parametrize(
    "limit", ["evaluation.datasets.MAX_IMAGES", "evaluation.datasets.MAX_BYTES", "pictures.MAX_PIXELS"]
)
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"streamreid.{limit}", 1)
    with pytest.raises(InputError, match="the limit"):
        load_crops(folder_of(tmp_path, ["1_c1_1.png", "2_c1_1.png"])).image(0)


@given(st.lists(st.tuples(*[st.integers(0, 99)] * 3, st.integers(1, 5)), min_size=1))
def test_padding_never_changes_a_label(rows):
    names = {f"{person:0{pad}}_c{camera:0{pad}}_{frame}.jpg": (person, camera) for person, camera, frame, pad in rows}
    assert label_files(list(names)) == {name: (str(person), str(camera)) for name, (person, camera) in names.items()}


def test_sets_of_one_name_are_refused(tmp_path):
    with pytest.raises(InputError, match="one name"):
        load_sets([folder_of(tmp_path / side / "set", ["1_c1_1.png"]) for side in "ab"])


def test_real_sets(shared_data):
    crops = load_crops(shared_data / "crops" / "ward.zip")
    assert (len(crops), crops.people.max() + 1, crops.camera_count, len(crops.tracks())) == (4786, 70, 3, 210)
