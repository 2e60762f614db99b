"""What a user does to the page."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def card(page, identity):
    return page.locator(f'#people .person[data-identity="{identity}"]')


def choose(page, identity):
    card(page, identity).click()
    expect(page.locator("#portrait .badge")).to_have_text(str(identity))


def submit(page, field, text):
    page.fill(field, str(text))
    page.press(field, "Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def spot(element, x, y):
    """The place on the page of a point that is given in fractions of the element."""
    box = element.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, element, start, end):
    """With a finger where the screen takes one, and else with the mouse."""
    element.scroll_into_view_if_needed()
    start, end = spot(element, *start), spot(element, *end)
    if page.evaluate("navigator.maxTouchPoints"):
        session = page.context.new_cdp_session(page)
        for kind, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
            touches = [{"x": x, "y": y} for x, y in points]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
    else:
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=2)
        page.mouse.up()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
