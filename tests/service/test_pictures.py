"""Pictures for an enrolment or a search: large ones are taken, and whole frames are not."""

import cv2
import numpy as np
import pytest
from PIL import Image

from streamreid import InputError, pictures
from streamreid.pictures import read_pictures
from streamreid.synthetic.cards import portrait
from tests.service.support import walk


def sized(width, height, person=1):
    return cv2.resize(portrait(person), (width, height), interpolation=cv2.INTER_NEAREST)


def test_a_24_megapixel_photo_that_a_phone_saved_on_its_side(client, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # orientation: turn right to show
    on_its_side = cv2.rotate(sized(4284, 5712), cv2.ROTATE_90_COUNTERCLOCKWISE)
    Image.fromarray(cv2.cvtColor(on_its_side, cv2.COLOR_BGR2RGB)).save(tmp_path / "ada.jpg", exif=exif)
    client.enroll("Ada", read_pictures([tmp_path / "ada.jpg"], 1))
    assert [decision.name for decision in walk(client, [2, 1])] == [None, "Ada"]


def test_a_jpeg_past_the_limit_is_decoded_at_half_size(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PIXELS", 100 * 200)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100 * 200)  # Pillow's own limit is under a 200-megapixel photo
    for name, width in (("half.jpg", 200), ("vast.jpg", 202), ("vast.png", 102)):
        cv2.imwrite(str(tmp_path / name), sized(width, 2 * width))
    assert next(read_pictures([tmp_path / "half.jpg"], 1)).shape == (200, 100, 3)
    for name in ("vast.jpg", "vast.png"):
        with pytest.raises(InputError, match="the limit"):
            next(read_pictures([tmp_path / name], 1))


@pytest.mark.parametrize("size", [(1920, 1080), (704, 576), (360, 288), (160, 120)])
def test_a_whole_frame_is_not_one_person(client, tmp_path, size):
    for call in (client.search, lambda given: client.enroll("Ada", given)):
        with pytest.raises(InputError, match=r"picture 2 is \d+x\d+.*whole frame.*crop"):
            call([portrait(1), sized(*size)])
    cv2.imwrite(str(tmp_path / "scene.png"), sized(*size))
    with pytest.raises(InputError, match=r"scene\.png.*whole frame"):
        client.enroll("Ada", read_pictures([tmp_path], 9))
    assert client.people() == []


@pytest.mark.parametrize("size", [(720, 1280), (800, 800)])
def test_an_upright_or_square_frame_is_known_by_its_cameras_size(client, size):
    client.update("corridor", frame := sized(*size), [], [])
    for call in (client.search, lambda given: client.enroll("Ada", given)):
        with pytest.raises(InputError, match="whole frame of camera 'corridor'"):
            call(frame)
    assert client.people() == []


@pytest.mark.parametrize("size", [(48, 128), (17, 39), (256, 256), (400, 380), (104, 29), (1080, 1920)])
def test_crops_of_people_who_stand_sit_or_are_half_hidden_are_taken(client, size):
    client.update("sends crops as frames", portrait(2), [[0, 0, 48, 128]], [1])
    client.update("door", np.zeros((1080, 1920), np.uint8), [], [])
    identity = client.enroll("Ada", sized(*size))
    assert identity in [match.person.identity for match in client.search(sized(*size))]
