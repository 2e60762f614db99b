"""The commands, options and settings files that version 0.1.0 documented."""

import csv
import json
import os
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
import typer

from streamreid import Client, StreamReidError
from streamreid.cli.main import build
from tests.released.support import COMMAND, FRAMES, PATIENT, blocks, has, started, streamreid

SERVICE = "--address tcp://127.0.0.1:1 --key door.txt"
READING = "--format mot --first-frame 0 --frame-column n --person-class 1 --sensor a --start 2024-01-01T12:00:00"
# The options that the manual gave in its tables and text.
DESCRIBED = f"""
demo --out result --web 0
serve --config site.toml --no-save --workers 2 --metrics 0 --web 0 --web-host 0.0.0.0 --ray auto
watch --json {SERVICE}
keys keys --revoke door
feed --config site.toml --output mot --fps 10 --buffer 5 --time-offset -1 --tracker bytetrack {READING} {SERVICE}
replay --camera door door.mp4 door.txt --out result --model reid.onnx --config site.toml --fps 10 {READING}
bench --fps 10 --size 640x360 --config site.toml --seconds 1 --warm-up 1 --budget 20 --no-search --service-cores 1
bench --yes {SERVICE} {READING}
gallery list --csv {SERVICE}
evaluate cmc viper.zip --gallery-size 10 --json --plot cmc.svg
evaluate open-set ward.zip --model reid.onnx --frames --no-normalise --approximate --json --plot open.pdf
evaluate paper liu viper.zip --out figures --json
"""
SHOWN = re.findall(r"(?:^|\| )streamreid ([^#>\n]+)", "".join(blocks("sh")).replace("\\\n", ""), re.MULTILINE)
ROW = "camera frame timestamp track_id x1 y1 x2 y2 confidence identity identity_name status identity_confidence stale"


def shown(start):
    """The arguments of the first example that starts so."""
    return shlex.split(next(line for line in SHOWN if line.startswith(start)))


def feed(service, *arguments, **options):
    environment = os.environ | {"STREAMREID_ADDRESS": service.address}
    return subprocess.check_output([*COMMAND, *arguments], env=environment, text=True, **options)


def test_every_command_line_is_understood(tmp_path, monkeypatch):
    """They are parsed and not run, as many name other machines or take minutes."""
    monkeypatch.chdir(tmp_path)
    for name in ("door.mp4", "door.txt", "site.toml", "reid.onnx", "viper.zip", "ward.zip"):
        (tmp_path / name).touch()
    root = typer.main.get_command(build())
    assert len(SHOWN) > 30
    for line in [*SHOWN, *DESCRIBED.strip().splitlines()]:
        command, arguments = root, shlex.split(line)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        assert command.make_context(line, arguments).args == [], line


def test_replay(folder):
    (folder / "site.toml").write_text(blocks("toml", "identity")[0])
    streamreid(*shown("replay --camera door door.mp4 door.txt --camera hall"), "--config", "site.toml")
    for name in ("door.txt", "door.live.txt", "hall.txt", "hall.live.txt"):
        rows, given = (np.loadtxt(path, delimiter=",") for path in (folder / "result" / name, "door.txt"))
        assert np.delete(rows, 1, axis=1).tolist() == np.delete(given, 1, axis=1).tolist()
        assert rows[-1, 1] != rows[-2, 1]
    assert cv2.VideoCapture("result/door.annotated.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == FRAMES
    for picture in ("identities.jpg", "identities/identity-0001.jpg"):
        assert cv2.imread(f"result/{picture}").any()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("frame_index,tracker_id,x_min,y_min,x_max,y_max,class_id\n", "{index},{id},{x1},{y1},{x2},{y2},0"),
        ("Frame Number;Object ID;bb_left;bb_top;bb_width;bb_height\n", "{number};{id};{x1};{y1};48;128"),
        ("time_ms,id,cx,cy,w,h,label,score,camera\n", "{ms},{id},{cx},114,48,128,pedestrian,0.9,door"),
        ("", '{{"frame": {number}, "track_id": {id}, "x": {x1}, "y": {y1}, "w": 48, "h": 128}}'),
        ("", '{{"time": {seconds}, "id": "t{id}", "bbox": [{x1}, {y1}, {x2}, {y2}], "conf": 1}}'),
        ("", '{{"frame": {number}, "id": {id}, "ltwh": [{x1}, {y1}, 48, 128], "class_name": "person"}}'),
        ("", '{{"frame": {number}, "id": {id}, "cxcywh": [{cx}, 114, 48, 128]}}'),
    ],
)
def test_named_fields(folder, walk, header, row):
    lines = [
        row.format(index=i, number=i + 1, ms=40 * i, seconds=i / 25, id=n, x1=x1, y1=y1, x2=x2, y2=y2, cx=x1 + 24)
        for i, (_, boxes, track_ids) in enumerate(walk)
        for n, (x1, y1, x2, y2) in zip(track_ids, boxes, strict=True)
    ]
    (folder / "named").write_text(header + "\n".join(lines))
    streamreid("replay", "--camera", "door", "door.mp4", "named", "--out", "result")
    rows, given = (np.loadtxt(path, delimiter=",", usecols=(0, 2, 3, 4, 5)) for path in ("result/door.txt", "door.txt"))
    assert rows.tolist() == given.tolist()


def test_feed_as_a_filter(service, folder):
    output = feed(
        service,
        *shown("feed --camera door --video door.mp4 --tracks - --output csv"),
        "--fps",
        "200",
        input=(folder / "door.txt").read_text(),
    )
    rows = list(csv.DictReader(output.splitlines()))
    assert len(rows) == 2 * FRAMES and has(rows[-1], ROW)
    assert any(row["identity"] for row in rows)


def test_feed_behind_the_small_tracker(service, folder):
    tracker = "my_tracker = lambda frame: [([10, 50, 58, 178], 7)]\n" + blocks("python", "cameras")[0]
    rows = subprocess.check_output([sys.executable, "-c", tracker, "door.mp4"], text=True).splitlines()
    start = datetime.fromtimestamp(json.loads(rows[0])["timestamp"], UTC).isoformat()
    output = feed(
        service,
        *shown("feed --camera door --video door.mp4 --tracks - "),
        "--start",
        start,
        "--output",
        "jsonl",
        input=rows[0],
    )
    row = json.loads(output)
    assert has(row, ROW)
    assert (row["frame"], row["track_id"], row["x2"]) == (1, 7, 58)


def test_several_cameras(service, folder):
    pytest.importorskip("trackers")
    from tests.tracks.test_built_in_tracker import ANCHORS, columns, detector

    detector(folder, columns(ANCHORS)).rename("yolo11n.onnx")
    cameras = re.sub(r"rtsp://[^\"]+", "door.mp4", blocks("toml", "cameras")[0])
    keys = "fps = 100\nbuffer = 3\ntime_offset = 0\nformat = 'mot'\nfirst_frame = 1\nperson_class = 'person'\n"
    (folder / "site.toml").write_text(f"{cameras}{keys}[service]\naddress = '{service.address}'\n")
    output = subprocess.check_output([*COMMAND, *shown("feed --config site.toml "), "--output", "jsonl"], text=True)
    assert {json.loads(line)["camera"] for line in output.splitlines()} == {"door", "hall"}


def test_gallery_and_watch(service, folder, walk, crops, monkeypatch):
    monkeypatch.setenv("STREAMREID_ADDRESS", service.address)
    (folder / "crops" / "ada").mkdir(parents=True)
    cv2.imwrite("crops/ada/1.png", crops[0])
    cv2.imwrite("lost-child.jpg", crops[0])
    streamreid(*shown("gallery enroll"))
    assert "Ada Lovelace" in streamreid(*shown("gallery search"))
    (match,) = json.loads(streamreid(*shown("gallery search"), "--count", 1, "--json"))
    assert has(match, "confidence") and has(match["person"], "identity name samples sightings")

    with started("watch", "--json") as lines, Client(service.address, timeout=PATIENT) as client:
        assert json.loads(next(lines))["kind"] == "snapshot"
        for number, frame in enumerate(walk):
            _, bob = client.update("door", *frame, timestamp=number / 10)
        assert has(json.loads(next(lines)), "seq kind camera decision timestamp")
    streamreid("gallery", "enroll", "Bob", "--camera", "door", "--track", 2)
    streamreid("gallery", "name", match["person"]["identity"], "--clear")
    streamreid("gallery", "name", bob.identity, "Rob")
    assert {row["name"] for row in csv.DictReader(streamreid("gallery", "list", "--csv").splitlines())} == {"", "Rob"}
    streamreid("gallery", "forget", bob.identity)
    assert {person["name"] for person in json.loads(streamreid("gallery", "list", "--json"))} == {None}
    assert (service.state / "gallery.sqlite").is_file()


def test_keys_and_the_services_settings(folder, walk):
    pytest.importorskip("uvicorn")
    streamreid(*shown("keys"))
    assert has(json.loads((folder / "keys" / "door.key").read_text()), "public secret service")
    streamreid("keys", "keys", "--revoke", "hall")
    keys = "address = 'tcp://127.0.0.1:0'\nevents_port = 0\nstate = 'state'\nsave = false\nworkers = 1\nkeys = 'keys'\n"
    (folder / "site.toml").write_text(f"[service]\n{keys}metrics = 0\nweb = 0\nweb_host = '127.0.0.1'\n")
    with started("serve", "--config", "site.toml") as lines:
        address = next(line for line in lines if line.startswith("listening on")).split()[-1]
        with Client(address, key="keys/door.key", timeout=PATIENT) as camera:
            assert [decision.stale for decision in camera.update("door", *walk[0])] == [False, False]
            with pytest.raises(StreamReidError):
                camera.people()
        assert (
            len(json.loads(streamreid("gallery", "list", "--json", "--address", address, "--key", "keys/wall.key")))
            == 2
        )
    assert not (folder / "state" / "gallery.sqlite").exists()


def test_evaluate(crop_set):
    for method in ("default", "rgb-histogram"):
        figures = json.loads(streamreid("evaluate", "open-set", crop_set, "--method", method, "--json"))
        assert has(figures, "ccr_at_eer fcr frr far")
    figures = json.loads(streamreid("evaluate", "cmc", crop_set, "--method", "colour", "--json"))
    assert has(figures, "rank1 rank5 rank10 rank20 rank1_deviation auc cmc")
