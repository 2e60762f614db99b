import cv2
import numpy as np
import pytest

from streamreid.errors import StreamReidError
from tests.console.visitors import NOON, enroll, pass_by, show


def test_health_and_metrics(http, client, server, monkeypatch):
    show(client, [0])
    assert http.get("/health").text == "ok\n"
    assert 'streamreid_frames_total{camera="door"} 60.0' in http.get("/metrics").text

    def stuck():
        raise StreamReidError("the loop is stuck")

    monkeypatch.setattr(server.local, "stats", stuck)
    for path, text in (("/health", "the loop is stuck\n"), ("/api/status", "The loop is stuck.\n")):
        assert (http.get(path).status_code, http.get(path).text) == (503, text)


def test_a_thumbnail_is_the_persons_picture_and_goes_with_them(http, client):
    identity = client.enroll("Red", np.full((128, 48, 3), (0, 0, 200), np.uint8))
    (thumbnail,) = http.get(f"/api/people/{identity}").json()["thumbnails"]
    picture = cv2.imdecode(np.frombuffer(http.get(thumbnail["url"]).content, np.uint8), cv2.IMREAD_COLOR)
    assert picture.mean(axis=(0, 1)) == pytest.approx((0, 0, 200), abs=4)
    client.forget(identity)
    assert http.get(thumbnail["url"]).status_code == 400


def test_bad_changes_are_refused_with_their_cause(http, client):
    (identity,) = enroll(client, "Ada")
    good = {"action": "name", "identity": identity, "epoch": client.stats().epoch, "name": "Grace"}
    for changes, status, cause in (
        ({"name": " "}, 400, "blank"),
        ({"name": "x" * 201}, 400, "200"),
        ({"name": "x" * 100_000}, 413, "8,192 bytes"),
        ({"name": 3}, 400, "name"),
        ({"identity": 99}, 400, "no person 99"),
        ({"identity": -1}, 400, ""),
        ({"identity": 10**30}, 400, ""),
        ({"action": "promote"}, 400, "promote"),
        ({"epoch": "an earlier run"}, 409, "restarted"),
    ):
        response = http.post("/api/change", json=good | changes)
        assert response.status_code == status and cause in response.text, changes
    for body in (b"", b"{", b'{"action":"name","name":"\xff"}', b'{"x":' + b"[" * 8000):
        assert http.post("/api/change", content=body, headers={"Content-Type": "application/json"}).status_code == 400
    for path in ("people/x", "people/-1", f"people/{'9' * 5000}", "people/1/thumbnails/x", "people?page=-1"):
        assert http.get(f"/api/{path}").status_code == 400
    assert client.person(identity).name == "Ada"
    assert http.post("/api/change", json=good).status_code == 200
    assert client.person(identity).name == "Grace"


def test_search_takes_a_number_or_part_of_a_name_in_any_case(http, client):
    (unnamed,) = show(client, [5])
    ada, strasse, bay = enroll(client, "Ada", "Straße", f"Bay {unnamed}")

    def found(**params):
        return [person["identity"] for person in http.get("/api/people", params=params).json()["people"]]

    assert found() == found(page=10**9) == [bay, strasse, ada, unnamed]
    assert found(named=True) == [bay, strasse, ada]
    assert found(query=" STRASSE ") == [strasse]
    assert found(query=unnamed) == [unnamed, bay]
    assert found(query=unnamed, named=True) == [bay]
    assert found(query=f"#{ada}") == [ada]
    assert found(query=".*") == found(query="9" * 30) == []


def test_a_large_site_gives_a_bounded_status_with_true_totals(http, client, standstill):
    for camera in range(60):
        tracks = [2**60 + track for track in range(30)]
        client.update(f"camera {camera}", np.zeros((40, 40), np.uint8), [(0, 0, 10, 20)] * 30, tracks, 0.0)
    status = http.get("/api/status").json()
    assert (status["camera_count"], status["in_view"], len(status["cameras"])) == (60, 1800, 48)
    assert {(camera["in_view"], len(camera["tracks"])) for camera in status["cameras"]} == {(30, 20)}
    assert status["cameras"][0]["tracks"][1]["track_id"] == str(2**60 + 1)


def test_someone_who_has_left_is_out_of_view_before_their_track_ends(http, client):
    for timestamp, tracks in ((0.0, [1, 2]), (0.1, [2])):
        client.update("door", np.zeros((40, 40), np.uint8), [(0, 0, 10, 20)] * len(tracks), tracks, timestamp)
    (camera,) = http.get("/api/status").json()["cameras"]
    assert [track["track_id"] for track in camera["tracks"]] == ["2"]


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Søren Kierkegaard", "soren"),
        ("Anne-Marie Łuk", "luk, anne marie"),
        ("O\u2019Neil", "o'neil"),
        ("山田 太郎", "太郎"),
    ],
)
def test_search_overlooks_accents_punctuation_and_order(http, client, name, typed):
    enroll(client, name, "Someone else")
    assert [one["name"] for one in http.get("/api/people", params={"query": typed}).json()["people"]] == [name]


def test_bad_uploads_and_days_are_refused_with_their_cause(http):
    huge = cv2.imencode(".png", np.zeros((9000, 9000), np.uint8))[1].tobytes()
    for body, status, cause in (
        (b"junk", 400, "not a picture"),
        (huge, 400, "pixels"),
        (bytes(2**23 + 1), 413, "bytes"),
    ):
        response = http.post("/api/search", content=body, headers={"Content-Type": "application/octet-stream"})
        assert response.status_code == status and cause in response.text
    for wrong, cause in (
        ({"zone": "../x"}, "time zone"),
        ({"first": "x"}, "not a time"),
        ({"last": "2027-01-01"}, "ends"),
    ):
        response = http.get("/api/report", params={"first": "2027-01-04", "last": "2027-01-04", "zone": "UTC"} | wrong)
        assert response.status_code == 400 and cause in response.text


def test_a_visit_that_has_become_someone_elses_is_not_moved_out(http, client):
    one, other = pass_by(client, 0, "door", NOON), pass_by(client, 5, "yard", NOON)
    (theirs,) = client.visits(identity=other)
    change = {"action": "detach", "identity": one, "visit": theirs.id, "time": NOON, "epoch": client.stats().epoch}
    assert "no longer this person's" in http.post("/api/change", json=change).text
    assert client.visits(identity=other) == [theirs]
