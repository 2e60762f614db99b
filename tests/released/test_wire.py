"""Version 1 of the wire protocol, spoken by the small client of version 0.1.0, and the pages for monitoring."""

import urllib.request

import pytest

from tests.released.support import DECISION, STAGES, has, run_example


@pytest.fixture
def camera(service):
    camera = run_example("protocol")["Camera"](service.address, "door", "first")
    yield camera
    camera.socket.close(linger=0)


def send(camera, walk):
    for number, (image, boxes, track_ids) in enumerate(walk):
        decisions = camera.update(image.tobytes(), 320, 240, boxes.tolist(), track_ids, number / 10)
    return decisions


def test_frames_and_events(camera, walk):
    events = camera.follow()
    assert has(next(events), "epoch seq tracks")
    first, second = send(camera, walk)
    assert has(first, DECISION) and None not in (first["identity"], second["identity"])
    event = next(events)
    assert has(event, "kind timestamp camera run since previous decision evidence identity name until")
    assert (event["kind"], event["camera"], event["run"]) == ("decided", "door", "first")
    assert has(event["evidence"], "crops runner_up runner_up_confidence")
    assert has(camera.ask(type="get_snapshot")["tracks"][0], "camera run decision in_view")
    reply = camera.ask(type="frame", id=7, camera="door", timestamp=3, size=[320, 240], boxes=[], track_ids=[], new=1)
    assert (reply["type"], reply["id"], reply["v"]) == ("decisions", 7, 1)
    assert has(reply, "camera run decisions") and has(reply["timing"], STAGES)
    assert camera.ask(type="end", camera="door")["type"] == "done"
    assert has(next(event for event in events if event["kind"] == "ended")["decision"], DECISION)
    events.close()


def test_requests_about_people(camera, walk):
    welcome = camera.ask(type="hello")
    assert has(welcome, "epoch crop_size role events")
    width, height = welcome["crop_size"]
    pixels = bytes([0, 0, 200]) * width * height
    red = camera.ask(type="enroll", name="Red", pixels=pixels)["identity"]
    (match,) = camera.ask(type="search", pixels=pixels, count=1)["matches"]
    assert has(match, "confidence") and match["person"]["identity"] == red
    send(camera, walk)
    ada = camera.ask(type="enroll_track", name="Ada", camera="door", track_id=1)["identity"]
    (person,) = camera.ask(type="get_person", identity=ada)["people"]
    assert has(person, "identity name samples sightings") and has(person["sightings"][0], "camera first last")
    assert [each["name"] for each in camera.ask(type="get_people", count=1, below=red + 1)["people"]] == ["Red"]
    for request in (
        {"type": "rename", "identity": red, "name": None},
        {"type": "merge", "source": red, "target": ada},
        {"type": "forget", "identity": ada},
    ):
        assert camera.ask(**request)["type"] == "done"
    with pytest.raises(RuntimeError):
        camera.ask(type="get_person", identity=ada)


def test_stats_and_metrics(camera, walk, service):
    send(camera, walk[:3])
    stats = camera.ask(type="get_stats")
    assert has(stats, "epoch pid uptime cpu_seconds memory identities frames crops shed_frames shed_crops refused")
    assert has(stats, "skipped latency_p50 latency_p99 latency_max problem") and has(stats["stages"], STAGES)
    assert has(stats["cameras"][0], "camera frames fps boxes silent shed_frames shed_crops refused")

    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with fetch(service.metrics.replace("/metrics", "/health")) as health, fetch(service.metrics) as metrics:
        assert health.status == 200
        page = metrics.read().decode()
    by_camera = ("frames_total", "shed_frames_total", "shed_crops_total", "boxes", "silent_seconds")
    plain = ("latency_seconds_count", "crops_total", "refused_total", "identities", "save_failing")
    series = [*plain, *(f'{name}{{camera="door"}}' for name in by_camera), 'stage_seconds_total{stage="fusion"}']
    assert [name for name in series if f"\nstreamreid_{name} " not in page] == []
    assert "# TYPE streamreid_skipped_boxes_total" in page and "\nprocess_cpu_seconds_total " in page
