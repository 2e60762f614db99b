"""Paths, corrections, search by picture and the report, in headless Chromium."""

from datetime import UTC, datetime

import cv2
import numpy as np
from msgspec.structs import replace

from streamreid import Client, Settings
from streamreid.synthetic.figures import person_picture
from streamreid.visits.places import Places
from streamreid.visits.settings import VisitSettings
from tests.console.hands import choose, drag, expect, fits, press, submit
from tests.console.visitors import NOON, join, one_person, pass_by, show
from tests.service.support import PATIENT, eventually

DAY = datetime.fromtimestamp(NOON, UTC).date().isoformat()


def test_a_merge_of_21_visits_with_20_shows_all_41_and_a_long_path_has_pages(visit, server, client, monkeypatch):
    for turn in range(41):
        pass_by(client, *((5, "yard") if turn % 2 else (0, "door")), NOON + 60 * turn)
    one, other = join(client, "door"), join(client, "yard")
    page = visit(server.console_url, f"#person={other}", timezone_id="UTC")
    submit(page, "#target", one)
    page.click("#yes")
    expect(page.locator("#path li bdi")).to_have_text(["door", "yard"] * 20 + ["door"])
    monkeypatch.setattr("streamreid.service.console.content.VISITS", 30)
    times = [f"12:{minute:02}:00 · 3 s" for minute in range(40, -1, -1)]
    press(page, "Earlier")
    expect(page.locator("#path .when span")).to_have_text(times[30:])
    press(page, "Later")
    expect(page.locator("#path .when span")).to_have_text(times[:30])


def test_a_path_marks_the_current_visit_the_doubtful_and_the_zones(visit, serve, standstill, monkeypatch):
    server = serve(tables={"places": Places({"door": {"mat": [(0, 0), (1, 0), (1, 1), (0, 1)]}})})
    with Client(server.address, timeout=PATIENT) as client:
        one_person(client, (0, "door", NOON), (0, "yard", NOON + 60))
        show(client, [0], "yard", NOON + 300)
        identity = join(client)
    logged = server.local.visits

    def doubting(*span, **options):
        doubt = {"status": "tentative", "confidence": 0.6}
        return [replace(each, **doubt) if each.first == NOON + 60 else each for each in logged(*span, **options)]

    monkeypatch.setattr(server.local, "visits", doubting)
    page = visit(server.console_url, f"#person={identity}")
    expect(page.locator("#path li .who")).to_have_text(["yardNow", "yardDoubtful, 60%", "door"])
    expect(page.locator("#path li").last.locator(".zone-visit bdi")).to_have_text("mat")


def test_not_this_person_moves_a_visit_out_with_its_picture(visit, server, client, screen):
    identity = one_person(client, (0, "door", NOON), (5, "yard", NOON + 60))
    page = visit(server.console_url, f"#person={identity}", **screen)
    expect(page.locator("#portrait img")).to_have_count(2)
    page.locator("#path li", has_text="yard").get_by_text("Not this person").click()
    expect(page.locator("#confirm .portrait").last.locator("img")).to_have_attribute("title", "yard")
    page.click("#yes")
    expect(page.locator("#path li bdi")).to_have_text(["door"])
    expect(page.locator("#portrait img")).to_have_attribute("title", "door")
    stayed, moved = client.visits()
    assert stayed.identity == identity != moved.identity
    press(page, f"person {moved.identity}")
    expect(page.locator("#path li bdi")).to_have_text(["yard"])
    expect(page.locator("#portrait img")).to_have_attribute("title", "yard")
    assert fits(page)


def test_someone_who_has_expired_keeps_a_path_and_can_be_forgotten(visit, serve):
    server = serve(Settings(max_age=1))
    with Client(server.address, timeout=PATIENT) as client:
        identity = pass_by(client, 0, "door", NOON)
        eventually(lambda: not client.people())
        page = visit(server.console_url, f"#query={identity}")
        choose(page, identity)
        expect(page.locator("#portrait")).to_contain_text("only their visits are kept")
        expect(page.locator("#path li bdi")).to_have_text(["door"])
        expect(page.locator("#name")).to_be_hidden()
        page.click("#forget")
        page.click("#yes")
        expect(page.locator("#outcome")).to_contain_text("is forgotten")
        assert client.visits() == []


def test_without_the_log_the_path_is_the_gallerys_and_says_so(visit, serve):
    server = serve(tables={"visits": VisitSettings(log=False)})
    with Client(server.address, timeout=PATIENT) as client:
        identity = pass_by(client, 0, "door", NOON)
    page = visit(server.console_url, f"#person={identity}&tab=report")
    expect(page.locator("#path li bdi")).to_have_text(["door"])
    expect(page.locator("#path")).to_contain_text("Only their latest visits are shown. The log of visits is turned off")
    expect(page.get_by_text("Not this person")).to_have_count(0)
    expect(page.locator("#report-body")).to_contain_text("The log of visits is turned off")


def test_duplicates_are_merged_or_kept_apart(visit, server, client, screen):
    for person in range(10, 22):
        pass_by(client, person, "door", NOON + 60 * person)
    first, second = (client.enroll(name, person_picture(0)) for name in ("Ada", "Ada's twin"))
    third, fourth = (client.enroll(name, person_picture(1)) for name in ("Grace", "Grace again"))
    client.rename(second, None)
    client.rename(third, None)
    page = visit(server.console_url, **screen)
    press(page, "Duplicates")
    ada, grace = (
        page.locator(f'.duplicate:has([data-identity="{one}"]):has([data-identity="{other}"])')
        for one, other in ((first, second), (third, fourth))
    )
    expect(ada.locator("img")).to_have_count(2)
    assert fits(page)
    ada.get_by_text("Different").click()
    expect(page.locator("#pair-outcome")).to_contain_text("are kept apart")
    assert {first, second} not in [{pair.one.identity, pair.other.identity} for pair in client.duplicates()]
    expect(ada).to_have_count(0)
    grace.get_by_text("Same").click()
    page.click("#yes")
    expect(grace).to_have_count(0)
    assert client.current(third) == fourth


def test_a_person_is_found_by_a_part_of_a_photo_within_a_span_and_cameras(visit, server, client, screen):
    passes = (0, "door", NOON), (5, "yard", NOON + 3600), (9, "door", NOON + 7200)
    wanted, in_yard, late = (str(pass_by(client, *each)) for each in passes)
    photo = np.full((360, 640, 3), 150, np.uint8)
    photo[90:270, 320:384] = cv2.resize(person_picture(0), (64, 180))
    page = visit(server.console_url, "#tab=find", timezone_id="UTC", **screen)
    page.set_input_files("#file", {"name": "notes.png", "mimeType": "image/png", "buffer": b"no picture"})
    expect(page.locator("#matches")).to_contain_text("not a picture")
    upload = {"name": "photo.png", "mimeType": "image/png", "buffer": cv2.imencode(".png", photo)[1].tobytes()}
    page.set_input_files("#file", upload)
    expect(page.locator("#matches")).to_contain_text("drag a box round one upright person")
    drag(page, page.locator("#chooser"), (0.5, 0.25), (0.6, 0.75))
    found = page.locator("#matches .badge")
    expect(found.first).to_have_text(wanted)
    assert fits(page)
    page.fill("#find-from", f"{DAY}T12:30")
    page.get_by_label("door").check()
    press(page, "Search")
    expect(found).to_have_text([late])
    page.get_by_label("door").uncheck()
    page.fill("#find-until", f"{DAY}T13:30")
    press(page, "Search")
    expect(found).to_have_text([in_yard])


def test_the_report_of_any_day_in_the_browsers_zone(visit, server, client, screen):
    staff = one_person(client, (0, "door", NOON), (0, "yard", NOON + 60))
    client.rename(staff, "Ada")
    pass_by(client, 5, "door", NOON + 7200)
    page = visit(server.console_url, timezone_id="Asia/Tokyo", **screen)
    press(page, "Report")
    expect(page.locator("#report")).to_contain_text("Nobody was seen in this time.")
    page.fill("#first-day", DAY)
    visitors = page.locator(".totals .value").first
    expect(visitors).to_have_text("2")
    expect(page.locator(".columns text:not(.scale)")).to_have_text(["21:00", "22:00", "23:00"])
    assert page.locator(".columns .visitors").first.bounding_box()["height"] > 100
    expect(page.get_by_role("row", name="door → yard 1")).to_be_visible()
    assert fits(page)
    page.check("#without-named")
    expect(visitors).to_have_text("1")
    page.reload()
    expect(visitors).to_have_text("1")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == f"visitors-{DAY}.html"
    assert '<dd class="value">1</dd>' in download.value.path().read_text()
    press(page, "Earlier days")
    expect(visitors).to_have_text("0")
