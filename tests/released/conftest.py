import zipfile
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from streamreid import Client
from tests.released.support import FRAMES, PATIENT, started


@pytest.fixture(scope="session")
def walk():
    """Each frame, its boxes and its track ids, as two people walk side by side."""
    people = [np.random.default_rng(seed).integers(20, 236, (4, 2, 3), np.uint8) for seed in (1, 2)]
    frames = []
    for step in range(FRAMES):
        image = np.full((240, 320, 3), 110, np.uint8)
        boxes = np.array([[left + 2 * step, 50, left + 2 * step + 48, 178] for left in (10, 150)])
        for person, (x1, y1, x2, y2) in zip(people, boxes, strict=True):
            image[y1:y2, x1:x2] = person.repeat(32, axis=0).repeat(24, axis=1)
        frames.append((image, boxes, [1, 2]))
    return frames


@pytest.fixture(scope="session")
def crops(walk):
    """One picture of each of the two."""
    image, boxes, _ = walk[0]
    return [image[y1:y2, x1:x2] for x1, y1, x2, y2 in boxes]


@pytest.fixture
def crop_set(tmp_path, crops):
    """Eight people, who look the same in two cameras."""
    random = np.random.default_rng(0)
    with zipfile.ZipFile(data := tmp_path / "crops.zip", "w") as file:
        for person in range(8):
            crop = crops[0] + random.integers(0, 256, 3, np.uint8)
            for camera in (1, 2):
                file.writestr(f"{person + 1:04}_c{camera}_0001.png", cv2.imencode(".png", crop)[1].tobytes())
    return data


@pytest.fixture
def folder(walk, tmp_path, monkeypatch):
    """The working folder, with the recordings and tracks that the examples name."""
    monkeypatch.chdir(tmp_path)
    rows = [
        f"{number},{track_id},{x1},{y1},{x2 - x1},{y2 - y1},0.9,-1,-1,-1\n"
        for number, (_, boxes, track_ids) in enumerate(walk, 1)
        for track_id, (x1, y1, x2, y2) in zip(track_ids, boxes, strict=True)
    ]
    for camera in ("door", "hall"):
        (tmp_path / f"{camera}.txt").write_text("".join(rows))
        video = cv2.VideoWriter(f"{camera}.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 25, (320, 240))
        for image, _, _ in walk:
            video.write(image)
        video.release()
    return tmp_path


@pytest.fixture(scope="session")
def shared_service(tmp_path_factory):
    state = tmp_path_factory.mktemp("released")
    with started("serve", "--address", "tcp://127.0.0.1:0", "--state", state, "--metrics", 0) as lines:
        address = next(line for line in lines if line.startswith("listening on")).split()[-1]
        metrics = next(line for line in lines if line.startswith("metrics at")).split()[-1]
        yield SimpleNamespace(address=address, metrics=metrics, state=state)


@pytest.fixture
def service(shared_service):
    """`streamreid serve`, with nobody in its gallery."""
    yield shared_service
    with Client(shared_service.address, timeout=PATIENT) as client:
        for camera in client.stats().cameras:
            client.end_camera(camera.camera)
        for person in client.people():
            client.forget(person.identity)
