"""`streamreid visits`, `report` and what `replay` writes."""

import csv
import heapq
import io
import json
import os
import subprocess
import sys
from datetime import datetime
from time import tzset

import pytest

from streamreid import Client
from streamreid.cameras.recording import load_recording
from streamreid.cameras.stride import Stride
from streamreid.cameras.video import Cursor, open_video
from streamreid.tracks import tracks_of
from tests.commands import called
from tests.service.support import PATIENT, walk

DATE = 1_800_000_000.0  # 2027-01-15T08:00:00Z
NAME = '=José "Zé", <b>'


def run(*arguments, check=True):
    result = called(*arguments)
    assert (result.returncode == 0) == check, result.stderr
    return result.stdout if check else result.stderr


def run_apart(*arguments, check=True, **options):
    """In a process of its own, for what depends on its real output."""
    command = [sys.executable, "-m", "streamreid", *map(str, arguments)]
    result = subprocess.run(command, text=True, stderr=subprocess.PIPE, **options)
    assert (result.returncode == 0) == check, result.stderr
    return result.stderr


@pytest.fixture(autouse=True)
def in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        tzset()
        yield
    tzset()


@pytest.fixture
def site(server, client):
    client.rename(walk(client, [1, 2, 3], start=DATE)[0].identity, NAME)
    client.end_camera("door")
    walk(client, [1, 2, 3], "hall", DATE + 20)
    walk(client, [7], "yard", datetime.now().timestamp() - 4, frames=10)
    return server


def test_visits_in_each_form_from_a_service_and_from_its_folder(site, tmp_path):
    span = "--from", "2027-01-15", "--to", "2027-01-15"
    rows = json.loads(run("visits", "--address", site.address, "--json", "--camera", "door", *span))
    assert [(row["first"], row["seconds"]) for row in rows] == [("2027-01-15T17:00:00.000+09:00", 3.9)] * 3
    assert {"identity", "name", "camera", "first", "last", "confidence", "tracks"} <= rows[0].keys()
    assert NAME in {row["name"] for row in rows}
    live = run("visits", "--state", tmp_path / "state", *span)
    assert live == run("visits", "--address", site.address, *span) and len(live.splitlines()) == 7
    site.stop()
    with (tmp_path / "visits.csv").open("w") as file:
        run_apart("visits", "--state", tmp_path / "state", "--csv", "--time-zone", "UTC", *span, stdout=file)
    assert (tmp_path / "visits.csv").read_bytes().startswith(b"\xef\xbb\xbfidentity,")
    table = list(csv.DictReader(io.StringIO((tmp_path / "visits.csv").read_text("utf-8-sig"))))
    assert len(table) == 6 and f"'{NAME}" in {row["name"] for row in table} and table[0]["first"].endswith("+00:00")
    assert run("visits", "--state", tmp_path / "state", "--csv").startswith("identity,")
    assert json.loads(run("visits", "--state", tmp_path / "state", "--json", "--camera", "none")) == []


def test_a_report_in_each_form(site, tmp_path):
    where = "--address", site.address, "--from", "2027-01-15T08:00Z", "--to", "2027-01-15T08:01Z"
    report = json.loads(run("report", *where, "--json"))
    assert (report["visitors"], report["flows"]) == (3, [{"from": "door", "to": "hall", "count": 3}])
    assert (report["time_zone"], report["hours"][0]["start"]) == ("Asia/Tokyo", "2027-01-15T17:00:00+09:00")
    assert json.loads(run("report", *where, "--json", "--without-named"))["visitors"] == 2
    assert "Visitors: 3," in (text := run("report", *where)) and "counts again" in text
    sections = {row["section"]: row for row in csv.DictReader(io.StringIO(run("report", *where, "--csv")))}
    assert (sections["total"]["visitors"], sections["flow"]["count"], sections["camera"]["dwell"]) == ("3", "3", "11.7")
    run("report", *where, "--html", tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")
    today = json.loads(run("report", "--state", tmp_path / "state", "--json"))
    assert "yard" in {place["camera"] for place in today["places"]}


def test_a_reader_that_stops_early_gets_no_error(site, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
    assert (
        run_apart("visits", "--state", tmp_path / "state", "--json", check=False, stdout=writing, env=unbuffered) == ""
    )
    os.close(writing)


def test_mistakes_are_named(tmp_path):
    assert "there is no log of visits in" in run("visits", "--state", tmp_path, "--json", check=False)
    assert "choose one of" in run("report", "--json", "--csv", check=False)
    assert "'soon' is not a time" in run("visits", "--from", "soon", check=False)
    (tmp_path / "site.toml").write_text("")
    assert "is not a page" in run("report", "--html", tmp_path / "site.toml", check=False)


def test_the_services_log_equals_a_replays(shared_data, server, tmp_path):
    scene, names = shared_data / "scenes" / "corridors", ["cam1", "cam2", "cam3"]
    files = {name: (str(scene / f"{name}.mp4"), scene / f"{name}.tracks.txt") for name in names}
    cameras = [each for name in names for each in ("--camera", name, *files[name])]
    run("replay", *cameras, "--start", "2027-01-15T08:00:00Z", "--out", tmp_path / "out")

    def frames(name):
        recording, cursor = load_recording(name, *files[name]), Cursor(open_video(files[name][0]))
        stride = Stride(recording.fps)
        for index, time in enumerate(recording.times):
            if index in recording.rows:
                stride.note_rows(time)
            if index in recording.rows or not stride.skipped(time):
                yield time, name, cursor.image(index), recording.rows.get(index, ()), index == len(recording.times) - 1

    with Client(server.address, timeout=PATIENT) as client:
        for time, name, image, rows, last in heapq.merge(*map(frames, names), key=lambda frame: frame[0]):
            client.update(name, image, *tracks_of(rows), DATE + time)
            if last:
                client.end_camera(name)
        assert client.stats().shed_crops == 0
    live = run("visits", "--address", server.address, "--csv").splitlines()
    assert sorted(live) == sorted((tmp_path / "out" / "visits.csv").read_text("utf-8-sig").splitlines())
    assert len(live) > 150 and "<svg" in (tmp_path / "out" / "report.html").read_text("utf-8")
