import io
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamreid import InputError
from streamreid.cameras import records
from streamreid.cameras.rows import RowReader
from streamreid.tracks import ReadOptions
from tests.tracks.reading import read, read_rows

CLEAN = [(1, 1, 10.5, 20, 40.5, 100), (1, 2, 1200, 30, 1241, 120), (2, 1, 12, 21, 42, 101)]
MOT = "2,1,10.5,20,30,80,0.9,-1,-1,-1\n2,2,1200,30,41,90,0.8,-1,-1,-1\n3,1,12,21,30,80,0.9,-1,-1,-1\n"
SINK = (
    "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_index\n"
    "10.5,20,40.5,100,0,0.9,1,person,1\n1200,30,1241,120,0,,2,person,1\n5,5,9,9,2,0.7,3,car,1\n"
    "12,21,42,101,0,0.9,1,person,2\n"
)
OBJECTS = [dict(zip(("frame", "id", "x1", "y1", "x2", "y2"), (row[0] + 1, *row[1:]), strict=True)) for row in CLEAN]
BY_FRAME = [
    {"frame": 1, "id": "message-1", "tracks": []},
    {"frame": 2, "tracks": [{"track_id": row[1], "bbox": row[2:]} for row in CLEAN[:2]]},
    {"frame": 3, "tracks": [{"track_id": 1, "ltwh": [12, 21, 30, 80]}]},
]


def message(frame, objects, sensor="door"):
    stamp = f"2026-04-30T14:37:5{frame}.075262000Z"
    return {"version": "4.0", "id": str(frame), "@timestamp": stamp, "sensorId": sensor, "objects": objects}


MESSAGES = [
    message(0, []),
    message(1, ["1|10.5|20|40.5|100|Person|#|Male|20|Black|||0.87", "2|1200|30|1241|120|person", "9|1|1|5|5|car"]),
    message(2, ["1|12|21|42|101|person|#|||||||0.9"]),
]


def prediction(row):
    _, track_id, left, top, right, bottom = row
    box = {"x": (left + right) / 2, "y": (top + bottom) / 2, "width": right - left, "height": bottom - top}
    return box | {"confidence": 0.9, "class": "person", "class_id": 1, "tracker_id": track_id}


def lines(objects, **style):
    return "".join(json.dumps(one, **style) + "\n" for one in objects)


SAME = {
    "mot": MOT,
    "six columns": MOT.replace(",-1,-1,-1", "").replace(",0.9", "").replace(",0.8", ""),
    "spaces": MOT.replace(",", " ").replace("\n", " \n"),
    "comma and space": MOT.replace(",", ", "),
    "tabs": MOT.replace(",", "\t"),
    "semicolons and decimal commas": MOT.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": MOT.replace(",", " ").replace(".", ","),
    "grouped thousands": MOT.replace("1200", '"1,200"'),
    "thousands with points": MOT.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "windows": "\ufeff" + MOT.replace("\n", "\r\n"),
    "old mac": MOT.replace("\n", "\r"),
    "blank lines, a title and a comment": "Door tracks, 2 May\n\n" + MOT.replace("\n", "\n,,,\n# note\n\n"),
    "no last newline": MOT.strip(),
    "float ids": MOT.replace("2,1,", "2.0,1.000000e+00,"),
    "sorted by id": "".join(sorted(MOT.splitlines(True), key=lambda line: line[2])),
    "mot header": "FRAME,ID,BB_LEFT,BB_TOP,BB_WIDTH,BB_HEIGHT,CONF,X,Y,Z\n" + MOT,
    "numpy header": "# frame id x y w h conf\n" + MOT.replace(",", " "),
    "unknown header": "Bild,Nr,links,oben,Breite,Hoehe,p,a,b,c\n" + MOT,
    "ground truth": MOT.replace("0.9,-1,-1,-1", "1,1,0.5").replace("0.8,-1,-1,-1", "0,7,1") + "3,9,1,1,5,5,0,3,1\n",
    "boxmot classes": MOT.replace("-1,-1,-1", "0,1") + "3,9,1,1,5,5,0.6,2,0\n",
    "sink": SINK,
    "sink in capitals": SINK.upper(),
    "sink from a spreadsheet": "sep=;\n" + SINK.replace(",", ";").replace(".", ",").replace("person", '"Person"'),
    "sink without names": SINK.replace("person", "").replace("car", ""),
    "sinks joined": SINK.replace("12,21", SINK.splitlines()[0] + "\n12,21"),
    "centres": "Frame No.,Track ID,cx,cy,w,h\n2,1,25.5,60,30,80\n2,2,1220.5,75,41,90\n3,1,27,61,30,80\n",
    "json lines": lines(OBJECTS),
    "json on one line": json.dumps(OBJECTS),
    "json indented": json.dumps(OBJECTS, indent=2),
    "json by frame": lines(BY_FRAME),
    "json wrapped": json.dumps({"video": "a {b}.mp4", "frames": BY_FRAME}, indent=1),
    "ultralytics json": lines(
        {"frame": one["frame"], "name": "person", "class": 0, "track_id": one["id"]}
        | {"box": {side: one[side] for side in ("x1", "y1", "x2", "y2")}}
        for one in OBJECTS
    ),
    "roboflow": lines({"frame": row[0] + 1, "predictions": [prediction(row)]} for row in CLEAN),
    "roboflow, flattened": lines({"frame": row[0] + 1, "detection_id": "a-1"} | prediction(row) for row in CLEAN),
    "x and y are otherwise the corner": "frame,id,x,y,width,height,confidence\n" + MOT,
    "deepstream": lines(MESSAGES),
    "deepstream indented": lines(MESSAGES, indent=2),
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "tracks").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "tracks"

    return save


@pytest.mark.parametrize("name", SAME)
def test_gives_the_clean_rows(saved, name):
    assert read(saved(SAME[name])) == CLEAN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,-1,10,20,30,80,0.9,-1,-1,-1\n", "line 1: .*detections rather than tracks"),
        ("frame,x1,y1,x2,y2\n\n1,1,2,3,4\n", "line 3: .*detections rather than tracks"),
        (SINK.replace(",frame_index", ",zone"), "line 1: there are no frame numbers"),
        ('[{"x1": 1, "y1": 1, "x2": 5, "y2": 9, "id": 1}]', "line 1: there are no frame numbers"),
        ("0 0.607488 0.556431 0.0900539 0.16683 1\n", "line 1: the file has no frame numbers"),
        ("frame,id,left,top,width\n1,1,2,3,4\n", "line 1: there is no box"),
        (MOT.replace("1200", "n/a"), "line 2: left is 'n/a'"),
        (MOT.replace("3,1,12", "#REF!,1,12"), "line 3: the frame is '#REF!'"),
        ("1;1;1.200;20;30;80\n2;1;990,5;20;30;80\n", "line 2: .*'1.200'.*thousands"),
        (MOT + "4,1,12", "line 4: .*too few columns"),
        (MOT.replace("3,1,", "3,1.5,"), "line 3: the track id is '1.5'"),
        (MOT.replace("3,1,", "-3,1,"), "line 3: -3 is not a frame number"),
        (SINK.replace("10.5", "10,5"), "line 2: the row has 10 cells"),
        (SINK.replace("person", "Mensch"), "classes are 'Mensch', 'car'.*--person-class"),
        ('{"frame": 1, "id": 1, "bbox": [100, 20, 30, 80]}', "line 1: .*call the field `ltwh`"),
        ('{"frame": 1, "id": 1, "xywh": [100, 20, 30, 80]}', "line 1: .*`ltwh`.*`cxcywh`"),
        (json.dumps(OBJECTS, indent=2)[:-30], "line 18: .*not valid JSON"),
        ("time,id,x,y,w,h\n03/04/2026,1,1,1,5,5\n", "line 2: .*ISO 8601"),
        ('{"a":' * 100_000 + "1" + "}" * 100_000, "nested too deeply"),
        ("Dear diary\n", "line 1: 'Dear diary' starts none of the track formats"),
        (MOT.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_names_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(text))


def test_options_settle_what_a_file_leaves_open(saved):
    path = saved(SINK.replace("frame_index", "n").replace("person", "Mensch"))
    assert read(path, frame_column="N", person_class="mensch", first_frame=0) == CLEAN
    assert read(path, frame_column="n", person_class="2") == [(0, 3, 5, 5, 9, 9)]
    two_sensors = saved(lines([*MESSAGES, message(3, ["1|1|1|5|5|person"], "yard")]))
    assert read(two_sensors, sensor="door") == CLEAN
    with pytest.raises(InputError, match="no row is from sensor 'gate'"):
        read(two_sensors, sensor="gate")


def test_a_frame_zero_shows_that_frames_count_from_zero(saved):
    assert read(saved("0,1,1,1,2,2\n" + MOT))[1][0] == 2


def test_ids_keep_all_64_bits_and_may_be_text(saved):
    objects = [f"{2**64 - 2}|1|1|5|5|person", f"{2**64 - 1}|1|1|5|5|person"]
    assert [row.track_id for row in read_rows(saved(lines([message(1, objects)])))[1]] == [2**64 - 2, None]
    assert read(saved("frame,id,x,y,w,h\n1,a-7,1,1,2,2\n"))[0][1] == "a-7"


def test_text_ids_stay_as_they_are_written(saved):
    texts = ["12e45678", "12e-45678", "1e3", "1000e0", "007", "07", "00", "1_0", "inf", "9" * 20, "9" * 32]
    expected = {text: text for text in texts} | {"7": 7, "0": 0, "8.0": 8, "1e+05": 100_000, "-01": None}
    for text in (
        "".join(f"1,{one},1,1,2,2\n" for one in expected),
        "frame,id,x,y,w,h\n" + "".join(f"1,{one},1,1,2,2\n" for one in expected),
        lines({"frame": 1, "id": one, "xyxy": [1, 1, 2, 2]} for one in expected),
        lines([message(1, [f"{one}|1|1|5|5|person" for one in expected])]),
    ):
        assert [row.track_id for row in read_rows(saved(text))[1]] == list(expected.values())


@pytest.mark.parametrize(
    ("column", "value", "seconds"),
    [
        ("time", "1.5", 1.5),
        ("time_ms", "1500", 1.5),
        ("time", "0:01:01.5", 61.5),
        ("timestamp", "1777559870500", 1777559870.5),
        ("timestamp_ms", "1777559870500", 1777559870.5),
        ("timestamp", "2026-04-30T16:37:50.5+02:00", 1777559870.5),
    ],
)
def test_times(saved, column, value, seconds):
    assert read_rows(saved(f"{column},id,x,y,w,h\n{value},1,1,1,2,2\n"))[1][0].time == seconds


def kitti_line(track_id, box, label="person"):
    return f"{label} {track_id} 0.0 0 0.0 {' '.join(map(str, box))} 0.0 0.0 0.0 0.0 0.0 0.0 0.0 0.9\n"


def test_kitti_folder(tmp_path):
    (tmp_path / "00_000_000000.txt").write_text("")
    for frame in (1, 2):
        text = "".join(kitti_line(row[1], row[2:]) for row in CLEAN if row[0] == frame)
        (tmp_path / f"00_000_{frame:06}.txt").write_text(kitti_line(8, (1, 1, 5, 5), "road sign") + text)
    assert read(tmp_path) == CLEAN


def test_kitti_detections_are_refused(tmp_path):
    (tmp_path / "00_000_000000.txt").write_text(kitti_line("", (1, 1, 5, 5)))
    with pytest.raises(InputError, match=r"000000\.txt, line 1: .*detections"):
        read(tmp_path)


def test_a_cut_json_line_does_not_swallow_the_rest():
    text = lines(OBJECTS).replace('"y2": 100}', '"y')
    assert [record.line for record in records.split_records(io.BytesIO(text.encode()), Path())] == [1, 2, 3]


def split(text):
    return list(records.split_records(io.BytesIO(text.encode()), Path()))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_line_may_be_cut_anywhere(indent):
    whole = json.dumps(OBJECTS[0], indent=indent)
    for length in range(1, len(whole)):
        assert json.loads(split(f"{whole[:length]}\n{whole}\n{whole}\n")[-1].text) == OBJECTS[0]


JSON_VALUES = st.recursive(
    st.integers() | st.text('{}[]",\\\n a'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("{}a"), inner),
    max_leaves=5,
)


@given(
    st.lists(st.dictionaries(st.text("{}a"), JSON_VALUES, max_size=3), max_size=4),
    st.sampled_from([None, 0, 2]),
    st.booleans(),
)
def test_json_objects_are_found_however_they_are_laid_out(objects, indent, listed):
    text = json.dumps(objects, indent=indent) if listed else lines(objects, indent=indent)
    found = split(text)
    assert [json.loads(record.text) for record in found] == objects
    assert all(record.text.split("\n")[0] in text.split("\n")[record.line - 1] for record in found)


def test_a_long_json_object_is_not_decoded_again_at_each_line(monkeypatch):
    tried, decode = [], records._DECODER.raw_decode
    monkeypatch.setattr(records._DECODER, "raw_decode", lambda text, at: tried.append(len(text)) or decode(text, at))
    text = json.dumps({"frames": 3000 * OBJECTS}, indent=0)
    assert [record.text for record in split(f"{text}\n{{}}\n")] == [text, "{}"]
    assert sum(tried) < 10 * len(text)


def test_an_endless_record_is_refused(saved, monkeypatch):
    monkeypatch.setattr(records, "RECORD_LENGTH", 1000)
    for text in ("1," * 1000, '{"a": [\n' + "1,\n" * 1000):
        with pytest.raises(InputError, match="longer than 1,000"):
            read(saved(text))


def test_real_samples(shared_data):
    folder = shared_data / "tracker-output"
    assert read(folder / "sort-pets.txt")[0] == pytest.approx(read(folder / "supervision-pets.csv")[0], abs=0.01)
    assert read(folder / "boxmot-spaces.txt")[0] == (0, 1, 120, 352, 269, 480)
    assert read(folder / "supervision.json")[0][:2] == (0, 1)
    assert [row.track_id for row in read_rows(folder / "deepstream-minimal.jsonl")[1]] == [170, None, None]
    with pytest.raises(InputError, match="no frame numbers"):
        read(folder / "ultralytics-no-frames.txt")


PIECES = [b"", b"\0", b"\xff", b'"', b"{", b"}", b"[", b"]", b",", b";", b"|", b"\n", b"-", b"e999", b"nan", b"null"]
PIECES += [b"9" * 5000, b"true", b"[[]]", b"{}", b"\\", b"%", b":", "\u00b2\u0663".encode()]
SEEDS = [text.encode() for text in [*SAME.values(), kitti_line(1, (1, 1, 5, 5)) * 2]]


def mutated(data, edits):
    for place, length, piece in edits:
        start = place % (len(data) + 1)
        data = data[:start] + piece + data[start + length :]
    return data


def rows_despite_faults(data):
    """As `feed` reads: it goes on after a record that is refused."""
    reader, rows = RowReader(ReadOptions()), []
    for record in records.split_records(io.BytesIO(data), Path("000001.txt")):
        with suppress(InputError):
            rows += reader.read(record)
    with suppress(InputError):
        reader.check_has_tracks()
    return rows


@settings(max_examples=1000)
@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 9), st.sampled_from(PIECES) | st.binary()), max_size=5),
)
def test_damaged_files_give_sound_rows_or_an_input_error(seed, edits):
    for row in rows_despite_faults(mutated(seed, edits)):
        assert [type(side) for side in row.box] == [float] * 4
        assert row.time is not None or row.frame >= 0
        assert isinstance(row.track_id, int | str | None)
