"""The report as a file, in headless Chromium."""

import pytest
from msgspec.structs import replace

from streamreid.visits.page import page as render
from tests.console.hands import expect
from tests.console.reports import EMPTY, busy
from tests.console.visitors import ODD_TEXTS, PHONE


@pytest.fixture
def opened(visit, tmp_path):
    def opened(report, **options):
        (tmp_path / "report.html").write_text(render(report), "utf-8")
        return visit((tmp_path / "report.html").as_uri(), **options)

    return opened


def test_a_day_has_its_totals_and_columns_to_scale(opened):
    page = opened(busy(1))
    expect(page.locator("header")).to_have_text("Monday 8 March 2027Times are in Europe/Paris")
    expect(page.locator(".totals .value")).to_have_text(["1,200", "300", "2,700", "28 h 8 min", "18"])
    expect(page.locator(".columns .scale")).to_have_text(["0", "50", "100", "150", "200"])
    full = page.locator(".columns").bounding_box()["height"]
    for kind, each in (("visitors", 10), ("returning", 2)):
        heights = [column.bounding_box()["height"] for column in page.locator(f".columns .{kind}").all()]
        assert heights == pytest.approx([full * each * hour / 200 for hour in range(9, 19)], abs=0.1)
    expect(page.get_by_role("row", name="floor / door 250 300 25 h 0 min 1 min 35 s 4 2.50")).to_be_visible()
    page.get_by_text("3 more").click()
    expect(page.get_by_role("row", name="door → aisle 15 60")).to_be_visible()


@pytest.mark.parametrize(("days", "rows"), [(31, 31), (90, 7)])
def test_a_long_span_is_a_grid_that_fits_a_phone(opened, days, rows):
    page = opened(busy(days), **PHONE)
    expect(page.locator(".columns g")).to_have_count(days)
    expect(page.locator(".grid .scale")).to_have_count(rows)
    expect(page.locator('.grid rect[opacity="1.00"]')).to_have_count(rows)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_an_empty_span_says_so(opened):
    page = opened(replace(EMPTY, end="2027-03-08T00:02:05+01:00"))
    expect(page.locator("h2")).to_have_text("8 March 2027, 00:00:00 to 00:02:05")
    expect(page.locator(".empty")).to_have_text("Nobody was seen in this time.")
    expect(page.locator(".notes")).to_contain_text("counts again")


def test_names_stay_text(opened):
    name = " ".join(ODD_TEXTS)
    page = opened(busy(1, name), **PHONE)
    expect(page.locator("bdi").first).to_have_text(name)
    expect(page.locator(".notes")).to_contain_text(name)
    assert page.locator("script, img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
