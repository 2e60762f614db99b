"""The page keeps its user's place and tells the truth, by mouse, finger and keyboard."""

import threading
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from streamreid import Client
from tests.console.hands import card, choose, expect, fits, spot, submit
from tests.console.visitors import NOON, PHONE, enroll, join, pass_by, show


def test_a_typed_name_outlives_a_merge_from_elsewhere_and_the_old_number_points_on(visit, server, client):
    kept, merged = enroll(client, "Ada", "Twin")
    page = visit(server.console_url)
    choose(page, merged)
    page.fill("#name", "Ada Love")
    client.merge(merged, kept)
    expect(page.locator("#outcome")).to_contain_text(f"Person {merged} is now part of person {kept}.")
    page.keyboard.type("lace\n")
    expect(card(page, kept)).to_contain_text("Ada Lovelace")
    page.fill("#query", str(merged))
    expect(card(page, kept)).to_contain_text(f"Person {merged} is now part of them")
    page = visit(server.console_url, f"#person={merged}")
    expect(page.locator("#portrait .badge")).to_have_text(str(kept))
    expect(page.locator("#outcome")).to_have_text(f"Person {merged} is now part of person {kept}.")


def test_a_typed_name_outlives_the_users_own_merge(visit, server, client):
    kept, merged = enroll(client, "Ada", "Twin")
    page = visit(server.console_url)
    choose(page, merged)
    page.fill("#name", "Grace")
    submit(page, "#target", kept)
    page.click("#yes")
    expect(page.locator("#portrait .badge")).to_have_text(str(kept))
    expect(page.locator("#outcome")).to_contain_text("not saved yet")
    expect(page.locator("#name")).to_have_value("Grace")


def test_a_typed_name_and_a_portrait_outlive_a_restart(visit, serve, tmp_path):
    server = serve(save=True, state=str(tmp_path))
    (identity,) = enroll(server.local, "Ada")
    page = visit(server.console_url)
    choose(page, identity)
    server.stop()
    submit(page, "#name", "Grace")
    expect(page.locator("#outcome")).to_have_text("The service does not answer.")
    server = serve(save=True, state=str(tmp_path), web=int(server.console_url.rpartition(":")[2]))
    expect(page.locator("#outcome")).to_contain_text("The service has restarted.")
    page.press("#name", "Enter")
    expect(card(page, identity)).to_contain_text("Grace")
    page.reload()
    expect(page.locator("#portrait img")).to_have_js_property("naturalHeight", 128)


def test_a_name_is_found_as_people_type_it_and_a_reload_keeps_the_place(visit, server, client, screen):
    jose, _ = enroll(client, "José María O'Brien", "Ada")
    page = visit(server.console_url, **screen)
    for query in ("jose", "o\u2019brien", "obrien JOSÉ"):
        page.fill("#query", "nobody")
        expect(page.locator("#people-count")).to_have_text("0 matches")
        page.fill("#query", query)
        expect(page.locator("#people .badge")).to_have_text([str(jose)])
    choose(page, jose)
    page.reload()
    expect(page.locator("#query")).to_have_value("obrien JOSÉ")
    expect(page.locator("#people .badge")).to_have_text([str(jose)])
    expect(page.locator("#name")).to_have_value("José María O'Brien")
    assert fits(page)
    page.go_back()
    expect(page.locator("#panel")).to_be_hidden()


def test_in_view_counts_people_and_each_has_a_picture(visit, server, client, standstill):
    for step in range(30):
        for camera in ("door", "yard"):
            show(client, [0], camera, step / 10, frames=1)
    join(client)
    show(client, [7], "hall", start=3, frames=1)
    assert [track.decision.status == "confirmed" for track in client.snapshot().tracks if track.camera == "hall"] == [0]
    page = visit(server.console_url)
    expect(page.locator(".track")).to_have_count(3)
    expect(page.locator(".figure", has_text="In view").locator(".value")).to_have_text("2")
    for picture in page.locator(".track .picture").all():
        picture.scroll_into_view_if_needed()
        expect(picture).to_have_js_property("naturalHeight", 128)


def test_a_silent_camera_does_not_say_that_nobody_is_there(visit, server, client):
    show(client, [0], frames=5)
    page = visit(server.console_url)
    expect(page.locator("#health")).to_have_text("1 camera silent")
    expect(page.locator(".tracks")).to_contain_text("who is there is not known")


def test_a_frozen_or_stopped_service_has_no_live_cameras(visit, server, client, standstill, monkeypatch):
    monkeypatch.setattr("streamreid.service.local_client._PATIENCE", 1e3)  # so the page has to notice by itself
    show(client, [0], frames=5)
    page, thaw = visit(server.console_url), threading.Event()
    expect(page.locator(".camera .pill")).to_have_text("Live")
    server._loop.post(thaw.wait)
    try:
        expect(page.locator("#health")).to_have_text("Not answering", timeout=10_000)
        expect(page.locator(".camera .pill")).to_have_text("Unknown")
    finally:
        thaw.set()
    expect(page.locator(".camera .pill")).to_have_text("Live")
    server.stop()
    expect(page.locator("#health")).to_have_text("Offline")
    expect(page.locator(".camera .pill")).to_have_text("Unknown")
    expect(page.locator(".track")).to_have_count(0)


def test_times_are_in_the_browsers_zone_and_say_so(visit, server, client):
    identity = pass_by(client, 0, "door", NOON)
    page = visit(server.console_url, f"#person={identity}", timezone_id="Pacific/Kiritimati")
    local = datetime.fromtimestamp(NOON, ZoneInfo("Pacific/Kiritimati"))
    expect(page.locator("#path")).to_contain_text("Times in Pacific/Kiritimati")
    expect(page.locator("#path h4")).to_contain_text(f"{local.day} {local:%b}")
    expect(page.locator("#path li")).to_contain_text("02:00:00 · 3 s")


def test_errors_are_in_plain_words(visit, server, client, standstill):
    one, other = show(client, [0, 1])
    page = visit(server.console_url, f"#person={one}")
    submit(page, "#target", "9" * 25)
    expect(page.locator("#outcome")).to_have_text(f"There is no person {'9' * 25}.")
    submit(page, "#target", other)
    page.click("#yes")
    expect(page.locator("#outcome")).to_have_text(
        f"Camera 'door' sees {one} and {other} at once, so they are two people."
    )


def test_on_a_phone_the_list_stays_put_as_people_come_into_view(visit, server, standstill):
    with Client(server.address, timeout=30) as client:
        page, tops = visit(server.console_url, **PHONE), set()
        for count in (0, 25, 1):
            client.update("door", np.zeros((40, 40), np.uint8), [(0, 0, 10, 20)] * count, range(count), count / 100)
            expect(page.locator(".figure .value").first).to_have_text(str(count))
            tops.add(page.locator("#people").bounding_box()["y"])
            assert fits(page)
    assert len(tops) == 1


def test_the_focus_follows_the_panel_and_escape_closes_it(visit, server, client):
    (identity,) = enroll(client, "Ada")
    page = visit(server.console_url)
    card(page, identity).press("Enter")
    expect(page.locator("#panel")).to_be_focused()
    page.locator("#forget").press("Enter")
    expect(page.locator("#no")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#forget")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    expect(card(page, identity)).to_be_focused()


def test_a_double_click_on_merge_does_not_open_the_card_beneath(visit, server, client):
    kept, merged, *_ = enroll(client, *(f"Guest {number}" for number in range(16)))
    page = visit(server.console_url, f"#person={merged}")
    submit(page, "#target", kept)
    expect(page.locator("#yes")).to_be_visible()
    x, y = spot(page.locator("#yes"), 0.5, 0.5)
    page.mouse.dblclick(x, y)
    assert page.evaluate("([x, y]) => !!document.elementFromPoint(x, y).closest('.person')", [x, y])
    expect(page.locator("#outcome")).to_contain_text(f"is now part of person {kept}")
    expect(page.locator("#portrait .badge")).to_have_text(str(kept))
