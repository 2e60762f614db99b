"""`gallery enroll` and `search` on whole photos. The detector is a real graph that reports people at fixed places."""

import json
import os
import pty
import subprocess
import sys

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from streamreid import InputError, models
from streamreid.cli.main import build
from streamreid.photos import PeopleFinder
from streamreid.synthetic.cards import HEIGHT, WIDTH, portrait
from tests.tracks.test_built_in_tracker import columns, detector

LEFTS, TOP = (40, 200), 56  # of the people in a 320x240 photo, which the detector sees 40 rows lower


@pytest.fixture
def see(tmp_path, monkeypatch):
    """Makes the default detector one that finds people at these left edges, the rightmost most surely."""
    monkeypatch.setenv("STREAMREID_MODELS", str(tmp_path))
    monkeypatch.setattr(models, "_download", lambda *_: pytest.fail("a download was tried"))

    def install(*lefts, size=(WIDTH, HEIGHT)):
        rows = [[left + size[0] / 2, 160, *size, 0.7 + left / 1000] for left in lefts] or [[9, 9, 9, 9, 0]]
        detector(tmp_path, columns(rows), between=(-1, 256)).rename(tmp_path / "yolox_nano.onnx")

    return install


@pytest.fixture
def photo(tmp_path):
    image = np.full((240, 320, 3), 110, np.uint8)
    for person, left in enumerate(LEFTS, 1):
        image[TOP : TOP + HEIGHT, left : left + WIDTH] = portrait(person)
    cv2.imwrite(str(tmp_path / "photo.png"), image)
    return tmp_path / "photo.png"


@pytest.fixture
def gallery(server):
    def run(*arguments):
        line = ["gallery", *map(str, arguments), "--address", server.address]
        return CliRunner().invoke(build(), line, catch_exceptions=False)

    return run


def likeliest(client, person):
    return client.search(portrait(person))[0].person.name


def test_of_several_people_one_must_be_chosen(see, photo, gallery, client):
    see(*LEFTS)
    with pytest.raises(InputError, match=r"(?s)2 people.*1  20% .* x 40-88, y 56-184.*2  70% .*--person N"):
        gallery("enroll", "Ada", photo)
    with pytest.raises(InputError, match="there is no person 3"):
        gallery("enroll", "Ada", photo, "--person", 3)
    with pytest.raises(InputError, match="within one photo"):
        gallery("enroll", "Ada", photo, photo, "--person", 1)
    assert client.people() == []
    gallery("enroll", "Ada", photo, "--person", 1)
    gallery("enroll", "Bob", photo, "--person", 2)
    assert [likeliest(client, person) for person in (1, 2)] == ["Ada", "Bob"]
    see(LEFTS[1])
    found = gallery("search", photo, "--json")
    assert json.loads(found.stdout)[0]["person"]["name"] == "Bob"
    assert "took the person 70% of the way across" in found.stderr


def test_a_terminal_is_asked_until_it_names_one_of_them(see, photo, server, client):
    see(*LEFTS)
    client.enroll("Ada", portrait(1))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"7\n2\n")
    line = [sys.executable, "-m", "streamreid", "gallery", "enroll", "Bob", photo, "--address", server.address]
    asked = subprocess.run(line, stdin=terminal, capture_output=True, text=True)
    os.close(keyboard), os.close(terminal)
    assert asked.returncode == 0, asked.stderr
    assert "Give a number from 1 to 2" in asked.stderr
    assert likeliest(client, 2) == "Bob"


def test_a_photo_of_nobody_is_refused(see, photo, gallery):
    see()
    with pytest.raises(InputError, match=r"found nobody in .*photo\.png"):
        gallery("search", photo)
    with pytest.raises(InputError, match="motion cannot"):
        gallery("search", photo, "--detector", "motion")


def test_crops_need_no_detector(see, tmp_path, gallery, client):
    for name, size in (("small.png", (WIDTH, HEIGHT)), ("square.png", (400, 400))):
        cv2.imwrite(str(tmp_path / name), cv2.resize(portrait(1), size))
    gallery("enroll", "Ada", tmp_path)
    assert likeliest(client, 1) == "Ada"


def test_an_upright_picture_is_looked_into_unless_one_person_fills_it(see, tmp_path, gallery):
    image = np.zeros((320, 320, 3), np.uint8)
    see(100)
    assert PeopleFinder().candidates(image) == [(100, 96, 100 + WIDTH, 96 + HEIGHT)]
    assert PeopleFinder().candidates(image[:, :120]) == [(0, 0, 120, 320)]
    cv2.imwrite(str(tmp_path / "square.png"), image)
    assert "took the person" in gallery("search", tmp_path / "square.png").stderr
    assert "took the person" not in gallery("search", tmp_path / "square.png", "--cropped").stderr
    see(50, size=(220, 300))
    assert PeopleFinder().candidates(image) == [(0, 0, 320, 320)]


def test_a_real_detector_finds_the_people_in_a_real_frame(shared_data):
    image = cv2.VideoCapture(str(shared_data / "scenes" / "pets" / "cam1.mp4")).read()[1]
    truth = np.loadtxt(shared_data / "scenes" / "pets" / "cam1.truth.txt", delimiter=",")
    found = PeopleFinder(str(shared_data / "models" / "yolox_nano_reexport.onnx")).people(image)
    assert [box[0] for box in found] == pytest.approx(sorted(truth[truth[:, 0] == 1, 2]), abs=15)


def test_the_settings_file_says_where_the_service_is(server, client, tmp_path):
    client.enroll("Ada", portrait(1))
    (tmp_path / "site.toml").write_text(f'[service]\naddress = "{server.address}"')
    assert "Ada" in CliRunner().invoke(build(), ["gallery", "list", "--config", str(tmp_path / "site.toml")]).stdout
