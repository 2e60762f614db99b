"""Which rows of a track file are people, in the layouts that trackers and labelling tools write."""

import io
import json
import random
from pathlib import Path

import pytest

from streamreid import InputError
from streamreid.cameras.records import split_records
from streamreid.cameras.rows import RowReader
from streamreid.tracks import ReadOptions
from tests.tracks.reading import read_rows


def mot(*endings):
    """A row for each ending, with the track ids 1, 2, 3 and so on."""
    return "".join(f"1,{number},10,20,30,80,{ending}\n" for number, ending in enumerate(endings, 1))


def people(path, text, **options):
    path.write_text(text)
    return [row.track_id for row in read_rows(path, **options)[1]]


def piped(text):
    reader, records = RowReader(ReadOptions()), split_records(io.BytesIO(text.encode()), Path("standard input"))
    return [row.track_id for record in records for row in reader.read(record)]


DUMP = "0.98,-171.5,1058.25,-1,{},2,0.75,25,100,-9|-17|-8|-17|9|16"
LAYOUTS = {
    "boxmot 15, a car first": (mot("1,2,0.870000", "1,0,0.910000", "1,7,0.500000", "1,1,0.600000"), [2]),
    "boxmot 15, a bicycle first": (mot("1,1,0.870000", "1,2,0.500000", "1,0,0.910000"), [3]),
    "boxmot 15, smoothed": (mot("1,2,-1", "1,0,-1", "1,1,-1").replace(",", " "), [2]),
    "boxmot 25": (mot("1,2,1", "0.9,1,0", "0.8,0,2"), [3]),
    "ground truth": (mot("0,7,1", "1,1,0.086014", "0,3,1", "0,2,0.5", "0,12,0"), [1, 2, 4]),
    "ground truth of pedestrians alone": (mot("1,1,0.86014", "1,1,0.5"), [1, 2]),
    "unknown visibility": (mot("1,1,-1", "0,3,-1", "0,7,-1"), [1, 3]),
    "names": (mot("1,car,1", "1,Person,1", "1,pedestrian,-1", "0,static person,1", "1,car,"), [2, 3, 4]),
    "names in ten columns": (mot("0.9,car,-1,-1", "0.9,person,-1,-1"), [2]),
    "world coordinates": (mot("1,2,7,0", "1,-4.5,1.25,0"), [1, 2]),
    "deepstream's dump": (mot(DUMP.format(1), DUMP.format(0), DUMP.format(2)), [2]),
    "deepstream's dump without feet": (mot("0.9,-1,-1,-1,2,1,0.5", "0.9,-1,-1,-1,0,1,0.5"), [2]),
    "deepstream's dump from pandas": (mot("0.9,-1.0,-1.0,-1.0,2.0,1.0,1.0", "0.9,-1.0,-1.0,-1.0,0.0,1.0,1.0"), [2]),
    "an embedding after the row": (mot("0.9,-1,-1,-1" + ",1" * 32, "0.9,-1,-1,-1" + ",0.25" * 4), [1, 2]),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_mot_layouts_from_a_file_and_a_pipe(tmp_path, name):
    text, expected = LAYOUTS[name]
    assert people(tmp_path / "door.txt", text) == piped(text) == expected


def test_the_order_of_a_files_rows_does_not_choose_its_people(tmp_path):
    chance = random.Random(0)
    resaved = mot("1,1,0.87", "1,2,1", "1,7,0.5", "1,0,0.9"), [4]  # a spreadsheet drops BoxMOT's six decimals
    for text, expected in [*LAYOUTS.values(), resaved] * 5:
        lines = text.splitlines(True)
        chance.shuffle(lines)
        assert sorted(people(tmp_path / "door.txt", "".join(lines))) == expected


def test_a_road_without_people_is_refused(tmp_path):
    with pytest.raises(InputError, match="no row is a person: the classes are '2', '1', '7'"):
        people(tmp_path / "road.txt", mot("1,2,0.870000", "1,1,0.500000", "1,7,0.600000"))


def test_boxmot_15s_confidence_is_its_last_column(tmp_path):
    for text, confidence in ((mot("1,0,0.870000"), 0.87), (mot("1,1,0.87"), 1), (mot("1,0,0"), 1)):
        (tmp_path / "door.txt").write_text(text)
        assert read_rows(tmp_path / "door.txt")[1][0].confidence == confidence


def test_person_class_finds_deepstreams_column(tmp_path):
    assert people(tmp_path / "track_dump_0.txt", LAYOUTS["deepstream's dump"][0], person_class="2") == [3]


@pytest.mark.parametrize("labels", ["car\nforklift\nperson", "\ufeffcar \r\nforklift\r\nPerson\r\n\r\n"])
def test_cvat_classes_are_lines_of_labels_txt(tmp_path, labels):
    (tmp_path / "labels.txt").write_bytes(labels.encode())
    path, text = tmp_path / "gt.txt", mot("1,2,1.0", "1,3,1.0", "1,1,1.0", "1,3,-1")
    assert people(path, text) == people(tmp_path / "renamed.txt", text) == [2, 4]
    assert people(path, text, person_class="forklift") == people(path, text, person_class="2") == [1]
    assert people(path, mot("0.9,1,1", "0.9,3,1")) == [2]
    with pytest.raises(InputError, match="the classes are 'forklift'"):
        people(path, mot("1,2,1.0"))
    with pytest.raises(InputError, match=r"line 2: class 7 is not a line of .*labels\.txt"):
        people(path, mot("1,3,1.0", "1,7,1.0"))


def test_cvats_folder_stands_for_its_file(tmp_path):
    (tmp_path / "labels.txt").write_text("car\nperson")
    (tmp_path / "gt.txt").write_text(mot("1,1,1.0", "1,2,1.0"))
    assert [row.track_id for row in read_rows(tmp_path)[1]] == [2]


def test_a_detectors_labels_txt_does_not_renumber_a_trackers_file(tmp_path):
    (tmp_path / "labels.txt").write_text("person\nbicycle\ncar\n")
    assert people(tmp_path / "door.txt", mot("1,1,0.870000", "1,0,0.900000")) == [2]


@pytest.mark.parametrize(
    ("number", "name"), [("class", "name"), ("cls", "name"), ("label", "class"), ("class", "category")]
)
def test_a_classs_name_outranks_its_number(tmp_path, number, name):
    rows = [
        {name: label, number: index, "frame": 1, "track_id": index + 1, "x1": 1, "y1": 1, "x2": 5, "y2": 9}
        for index, label in enumerate(["forklift", "person"])
    ]
    table = "".join(",".join(map(str, cells)) + "\n" for cells in (rows[0], *(row.values() for row in rows)))
    for text in (json.dumps(rows), table):
        assert people(tmp_path / "tracks", text) == people(tmp_path / "tracks", text, person_class="1") == [2]
        assert people(tmp_path / "tracks", text, person_class="forklift") == [1]


@pytest.mark.parametrize(("names", "cells"), [("name", "Ada"), ("label,name", "person,Ada"), ("class,type", "0,box")])
def test_other_words_are_not_taken_for_the_class(tmp_path, names, cells):
    assert people(tmp_path / "tracks", f"frame,id,x,y,w,h,{names}\n1,1,1,1,5,9,{cells}\n") == [1]
