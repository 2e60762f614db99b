import csv
import json
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from streamreid import Client, InputError
from streamreid.cli.main import build
from streamreid.service.process import ServiceProcess
from streamreid.synthetic.cards import portrait
from streamreid.text import csv_cell, printable
from tests.service.support import PATIENT, walk

NASTY = '=cmd|"x"\x1b]0;owned\x07\n[bold]\u202e'
COMMAND = [sys.executable, "-m", "streamreid"]


def run(*arguments):
    return CliRunner().invoke(build(), list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture
def gallery(server):
    return lambda *arguments: run("gallery", *arguments, "--address", server.address)


def test_gallery_commands(gallery, client, tmp_path):
    assert gallery("list") == "the gallery is empty\n"
    (folder := tmp_path / "ada").mkdir()
    for index in range(130):
        cv2.imwrite(str(folder / f"{index}.PNG"), portrait(1))
    (folder / "notes.txt").write_text("not a picture")
    (folder / "._0.PNG").write_text("a Mac's resource fork")
    assert gallery("enroll", "Ada", folder) == "enrolled person 1 (Ada)\n"
    again = gallery("enroll", "Ada", folder / "0.PNG")
    assert again == "enrolled person 1 (Ada), adding to the person who had that name\n"
    walk(client, [1, 2, 3])
    assert "(Bo)" in gallery("enroll", "Bo", "--camera", "door", "--track", "2")
    header, best, _ = gallery("search", folder / "0.PNG", "--count", 2).splitlines()
    assert header.split()[0] == "confidence" and "Ada" in best and "door" in best
    client.end_camera("door")
    gallery("name", 1, "--clear")
    gallery("name", 3, "Cy")
    gallery("merge", 2, 3)
    assert [(p["identity"], p["name"]) for p in json.loads(gallery("list", "--json"))] == [(1, None), (3, "Cy")]
    gallery("forget", 3)
    assert [line.split()[0] for line in gallery("list").splitlines()] == ["identity", "1"]


def test_bad_pictures(gallery, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "junk.jpg").write_text("junk")
    cv2.imwrite(str(tmp_path / "vast.png"), np.zeros((9000, 8000), np.uint8))
    causes = {"empty": "no pictures", "junk.jpg": "not a picture", "vast.png": "pixels", "absent": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            gallery("enroll", "Ada", tmp_path / name)
    with pytest.raises(InputError, match="either"):
        gallery("enroll", "Ada", "--camera", "door")


def test_names_stay_text(gallery, client):
    walk(client, [1], camera=NASTY)
    outputs = [gallery("name", 1, NASTY), gallery("list"), gallery("list", "--json"), gallery("list", "--csv")]
    assert all(line.isprintable() for output in outputs for line in output.split("\n"))
    assert json.loads(outputs[2])[0]["name"] == NASTY
    (row,) = csv.DictReader(outputs[3].splitlines())
    assert row["name"] == row["camera"] == "'" + printable(NASTY)
    assert printable("Zoë 李 O'Neil") == "Zoë 李 O'Neil"


@given(st.text())
def test_no_cell_is_a_formula(text):
    assert not csv_cell(text).lstrip().startswith(("=", "+", "-", "@", "\t", "\r"))


def test_serve_with_keys_and_settings_then_watch_then_sigterm(tmp_path):
    assert "camera.key" in run("keys", tmp_path / "keys")
    (tmp_path / "site.toml").write_text(f"[service]\nkeys = '{tmp_path / 'keys'}'\n")
    with ServiceProcess(tmp_path / "state", "--config", tmp_path / "site.toml") as service:
        watch = [*COMMAND, "watch", "--address", service.address, "--key", tmp_path / "keys" / "admin.key"]
        plain, lines = (subprocess.Popen(watch + more, stdout=subprocess.PIPE, text=True) for more in ([], ["--json"]))
        try:
            assert plain.stdout.readline() == "0 in view\n"
            assert json.loads(lines.stdout.readline())["kind"] == "snapshot"
            with Client(service.address, key=tmp_path / "keys" / "camera.key", timeout=PATIENT) as client:
                walk(client, [1], camera=NASTY)
            assert f"{printable(NASTY)} track 1: " in plain.stdout.readline()
            event = json.loads(lines.stdout.readline())
            assert (event["seq"], event["kind"], event["camera"]) == (1, "decided", NASTY)
        finally:
            for watcher in (plain, lines):
                watcher.send_signal(signal.SIGINT)
                watcher.communicate()
        assert (plain.returncode, service.stop(), service.log()) == (0, 0, "")
        with Client(service.start().address, key=tmp_path / "keys" / "admin.key") as client:
            assert len(client.people()) == 1


def test_a_busy_port_is_one_clear_line(server, tmp_path):
    command = [*COMMAND, "serve", "--address", server.address, "--state", tmp_path / "other"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith(f"error: cannot listen on {server.address}") and result.stderr.count("\n") == 1
