"""Cameras' states and live pictures, and drawing on them, in headless Chromium."""

import cv2
import numpy as np
import pytest

from streamreid import Client
from streamreid.visits.places import Places
from tests.console.hands import drag, expect, fits, press, spot, submit
from tests.console.visitors import NOON, ODD_TEXTS, PHONE, pass_by, show
from tests.feed.conftest import door, web_camera  # noqa: F401
from tests.run.conftest import run  # noqa: F401
from tests.service.support import PATIENT, eventually

FIXED = Places({"door": {"mat": [(0.0, 0.0), (0.2, 0.0), (0.2, 0.2)]}})
COLOUR = "canvas => [...canvas.getContext('2d').getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data]"


class Screens:
    """Every camera's picture, all of one grey."""

    def __init__(self):
        self.grey, self.asked = 40, []

    def __call__(self, camera):
        self.asked.append(camera)
        return cv2.imencode(".jpg", np.full((240, 320, 3), self.grey, np.uint8))[1].tobytes()


@pytest.fixture
def screens():
    return Screens()


@pytest.fixture
def server(serve, screens, standstill):
    return serve(tables={"places": FIXED}, pictures=screens)


def drawn(client, table):
    return {
        name: np.round(points, 1).tolist() for name, points in getattr(client.places().places, table)["door"].items()
    }


def mark(page, *points):
    for point in points:
        poke = page.touchscreen.tap if page.evaluate("navigator.maxTouchPoints") else page.mouse.click
        poke(*spot(page.locator("#canvas canvas"), *point))


def editing(visit, server, **screen):
    page = visit(server.console_url, **screen)
    page.locator(".video").scroll_into_view_if_needed()
    expect(page.locator(".video canvas")).to_have_attribute("width", "320")
    press(page, "Zones and lines")
    return page


def test_each_configured_camera_has_its_state_and_cause(visit, serve, standstill, monkeypatch):
    monkeypatch.setattr("streamreid.service.camera_health._GRACE", 1e9)
    server = serve(tables={"cameras": ("door", "hall", "yard")})
    page = visit(server.console_url, **PHONE)
    expect(page.locator("#health")).to_have_text("3 cameras connecting")
    with Client(server.address, timeout=PATIENT) as client:
        show(client, [0], frames=2)
        server.local.set_state("hall", "ended")
        server.local.set_state("yard", "failing", f"cannot open {' '.join(ODD_TEXTS)}")
        expect(page.locator(".camera .pill")).to_have_text(["Live", "Ended", "Failing"])
    expect(page.locator(".camera").last).to_contain_text(f"Cannot open {ODD_TEXTS[0]}")
    expect(page.locator("#health")).to_have_text("1 camera down")
    expect(page.locator(".video")).to_have_count(0)
    assert fits(page)


def test_a_picture_moves_and_is_asked_for_only_while_it_is_on_the_screen(visit, server, client, screens):
    for camera in ("door", "hall", "porch", "yard"):
        client.update(camera, np.zeros((40, 40), np.uint8), [], [], 0.0)
    page = visit(server.console_url, **PHONE)
    picture = page.locator(".video canvas").first
    for screens.grey in (40, 200):
        eventually(lambda: picture.evaluate(COLOUR)[0] == screens.grey)
    expect(page.locator(".video .zone")).to_have_text("mat")
    assert "yard" not in screens.asked
    page.locator(".video").last.scroll_into_view_if_needed()
    eventually(lambda: picture.evaluate(COLOUR) and "yard" in screens.asked)
    press(page, "Report")
    for _ in range(2):  # the first lets the requests that were under way arrive
        screens.asked.clear()
        with page.expect_response("**/api/status"):
            page.wait_for_timeout(500)
    assert screens.asked == []


def test_a_zone_is_drawn_counts_and_is_changed_and_deleted(visit, server, client, screen):
    show(client, [0], frames=1)
    page = editing(visit, server, **screen)
    expect(page.locator("#shape-list li")).to_have_text("matzone, from the settings file")
    press(page, "Draw a zone")
    mark(page, (0.1, 0.6), (0.9, 0.6))
    expect(page.locator("#keep")).to_be_disabled()
    mark(page, (0.5, 0.1))
    press(page, "Undo")
    mark(page, (0.5, 0.97))
    submit(page, "#shape-name", "mat")
    expect(page.locator("#shape-outcome")).to_contain_text("can only be changed there")
    submit(page, "#shape-name", ODD_TEXTS[0])
    expect(page.locator("#canvas .video text")).to_have_text([ODD_TEXTS[0], "mat"])
    assert drawn(client, "zones")[ODD_TEXTS[0]] == [[0.1, 0.6], [0.9, 0.6], [0.5, 1.0]]
    pass_by(client, 0, "door", NOON)
    assert ODD_TEXTS[0] in [visit.zone for visit in client.visits()]
    press(page, "Change")
    drag(page, page.locator("#canvas canvas"), (0.1, 0.6), (0.3, 0.4))
    submit(page, "#shape-name", "till")
    expect(page.locator("#shape-outcome")).to_contain_text("till is saved")
    assert drawn(client, "zones") == {"mat": [[0, 0], [0.2, 0], [0.2, 0.2]], "till": [[0.3, 0.4], [0.9, 0.6], [0.5, 1]]}
    assert fits(page)
    press(page, "Delete…")
    page.locator("#yes").press("Enter")
    expect(page.locator("#shape-list li")).to_have_count(1)
    assert list(drawn(client, "zones")) == ["mat"]


def test_a_lines_arrow_points_the_way_that_counts_as_in(visit, server, client, screen):
    frame = np.zeros((240, 320), np.uint8)
    client.update("door", frame, [], [], NOON)
    page = editing(visit, server, **screen)
    press(page, "Draw a line")
    mark(page, (0.5, 0.1), (0.5, 0.9), (0.9, 0.5))
    middle, inside = spot(page.locator("#canvas"), 0.5, 0.5)[0], page.locator("#draft .inwards text")
    assert inside.bounding_box()["x"] < middle
    press(page, "Swap in and out")
    assert inside.bounding_box()["x"] > middle
    submit(page, "#shape-name", "gate")
    expect(page.locator("#shape-outcome")).to_contain_text("gate is saved")
    for step in range(1, 50):  # from left to right
        client.update("door", frame, [(5 * step, 80, 5 * step + 40, 180)], [1], NOON + step / 10)
    client.end_camera("door")
    (line,) = client.report(NOON, NOON + 60).lines
    assert (line.line, line.crossings_in, line.crossings_out) == ("gate", 1, 0)
    press(page, "Draw a line")
    mark(page, (0.1, 0.1), (0.2, 0.9))
    submit(page, "#shape-name", "gate")
    expect(page.locator("#shape-outcome")).to_have_text("This camera already has a line called 'gate'.")
    page.keyboard.press("Escape")
    expect(page.locator("#new-line")).to_be_visible()
    assert drawn(client, "lines") == {"gate": [[0.5, 0.9], [0.5, 0.1]]}


def test_under_run_the_page_shows_a_real_cameras_picture(visit, run, web_camera):  # noqa: F811
    pytest.importorskip("trackers")
    site = run(f"door={web_camera.url}", "--detector", "motion")
    page = visit(site.printed("console at"))
    expect(page.locator(".video:not(.blank)")).to_be_visible()
    first = page.locator(".video canvas").evaluate("canvas => canvas.toDataURL()")
    eventually(lambda: page.locator(".video canvas").evaluate("canvas => canvas.toDataURL()") != first)
    site.close()
    expect(page.locator(".camera .pill")).to_have_text("Unknown")
    expect(page.locator(".screen.live")).to_have_count(0)
