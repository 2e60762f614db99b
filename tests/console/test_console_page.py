"""The page in headless Chromium, against a real service."""

import pytest

from streamreid import Client, Settings
from streamreid.synthetic.figures import person_picture
from tests.console.hands import card, choose, expect, submit
from tests.console.visitors import ODD_TEXTS, TOKEN, enroll, show
from tests.service.support import PATIENT, eventually, frame_message, raw


def test_cameras_people_and_paths_appear_without_a_reload(visit, server, client, standstill):
    page = visit(server.console_url)
    expect(page.locator("#cameras")).to_contain_text("No camera has sent a frame")
    first, second = show(client, [0, 1])
    expect(page.locator(".camera .pill")).to_have_text("Live")
    expect(page.locator(".track .badge")).to_have_text([str(first), str(second)])
    client.end_camera("door")
    (later,) = show(client, [0], "yard", start=10)
    if later != first:
        client.merge(later, first)
    expect(page.locator('.camera[data-key="door"]')).to_contain_text("Nobody in view")
    expect(card(page, first).locator(".route bdi")).to_have_text(["door", "yard"])
    page.locator(f'.track[data-identity="{first}"]').click()
    expect(page.locator("#path li bdi")).to_have_text(["yard", "door"])
    expect(page.locator("#portrait img").first).to_have_js_property("naturalHeight", 128)
    latency = page.locator(".figure", has_text="Latency").locator(".value")
    expected = pytest.approx(1000 * client.stats().latency_p99, rel=0.01, abs=0.06)
    eventually(lambda: float(latency.inner_text().split()[0].replace(",", "")) == expected)


def test_shed_work_is_shown(visit, server, client, standstill):
    page = visit(server.console_url)
    with raw(server.address) as camera:
        stamps = iter(range(10**6))

        def shedding():  # the crops that the service asks for never come
            camera.ask(**frame_message(timestamp=next(stamps) / 10, timeout=0.01))
            return page.locator(".camera .pill").all_inner_texts() == ["Shedding"]

        eventually(shedding)
    figure = page.locator(".figure", has_text="Work shed")
    eventually(lambda: f"{client.stats().shed_crops:,} crops" in figure.inner_text())


def test_naming(visit, server, client):
    (identity,) = show(client, [0])
    page = visit(server.console_url)
    choose(page, identity)
    page.fill("#name", "Ada")
    for _ in range(2):  # refreshes must not take what is being typed
        with page.expect_response(f"**/api/people/{identity}"):
            pass
    page.keyboard.type(" Lovelace\n")
    expect(card(page, identity)).to_contain_text("Ada Lovelace")
    assert client.person(identity).name == "Ada Lovelace"
    submit(page, "#name", "")
    expect(card(page, identity)).to_contain_text("No name")
    assert client.person(identity).name is None


def test_merging_shows_both_people_first(visit, server, client):
    ada, twin = enroll(client, "Ada", "Ada's double")
    page = visit(server.console_url)
    choose(page, twin)
    submit(page, "#target", 999)
    expect(page.locator("#outcome")).to_contain_text("There is no person 999.")
    submit(page, "#target", ada)
    expect(page.locator("#confirm .badge")).to_have_text([str(twin), str(ada)])
    expect(page.locator("#confirm")).to_contain_text("the name Ada's double is dropped")
    page.click("#yes")
    expect(page.locator(".person .badge")).to_have_text([str(ada)])
    expect(page.locator("#portrait img")).to_have_count(2)
    assert [(person.identity, person.name) for person in client.people()] == [(ada, "Ada")]


def test_forgetting_asks_first(visit, server, client):
    ada, grace = enroll(client, "Ada", "Grace")
    page = visit(server.console_url)
    choose(page, ada)
    page.click("#forget")
    page.keyboard.press("Enter")  # the focus is on Cancel
    expect(page.locator("#confirm")).to_be_hidden()
    assert len(client.people()) == 2
    page.click("#forget")
    page.click("#yes")
    expect(page.locator("#outcome")).to_contain_text("forgotten")
    expect(page.locator("body")).not_to_contain_text("Ada")
    assert [person.identity for person in client.people()] == [grace]
    choose(page, grace)
    client.forget(grace)
    expect(page.locator("#actions")).to_be_hidden()


def test_names_and_camera_labels_stay_text(visit, server, client):
    identities = enroll(client, *ODD_TEXTS)
    for text in ODD_TEXTS:
        client.update(text, person_picture(0), [(0, 0, 10, 20)], [text], 0.0)
    (walker,) = show(client, [20], ODD_TEXTS[0])
    page = visit(server.console_url)
    expect(page.locator(".camera h3")).to_have_count(len(ODD_TEXTS))
    assert sorted(page.locator(".camera h3").all_text_contents()) == sorted(ODD_TEXTS)
    for identity, text in zip(identities, ODD_TEXTS, strict=True):
        expect(card(page, identity).locator(".who bdi")).to_have_text(text)
    choose(page, walker)
    expect(page.locator("#path bdi").last).to_have_text(ODD_TEXTS[0])
    for text in ODD_TEXTS:
        submit(page, "#name", text)
        expect(page.locator("#portrait bdi")).to_have_text(text)
        assert client.person(walker).name == text
    assert page.title() == "streamreid"
    assert page.locator("body script, img[src=x]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_it_says_when_the_service_is_gone_and_doubts_numbers_from_before(visit, serve, server, client):
    (identity,) = enroll(client, "Ada")
    page = visit(server.console_url)
    choose(page, identity)
    page.click("#forget")
    server.stop()
    expect(page.locator("#health")).to_have_text("Offline")
    with Client(serve(web=int(server.console_url.rpartition(":")[2])).address) as restarted:
        assert enroll(restarted, "Grace") == [identity]
    expect(page.locator("#health")).to_have_text("Healthy")
    expect(card(page, identity)).to_contain_text("Grace")
    expect(page.locator("#confirm")).to_be_hidden()
    expect(page.locator("#outcome")).to_contain_text("Check that this is still the same person")
    expect(page.locator("#portrait")).to_contain_text("Grace")


def test_the_token_is_the_browsers_password(visit, serve, monkeypatch):
    monkeypatch.setenv("STREAMREID_WEB_TOKEN", TOKEN)
    server = serve()
    (identity,) = enroll(server.local, "Ada")
    page = visit(server.console_url, http_credentials={"username": "me", "password": TOKEN})
    choose(page, identity)
    submit(page, "#name", "Grace")
    expect(card(page, identity)).to_contain_text("Grace")
    expect(card(page, identity).locator("img")).to_have_js_property("naturalHeight", 128)


def test_ten_thousand_people_are_paged_and_searched(visit, serve):
    server = serve(Settings(max_identities=20_000))
    engine = server._loop._engine
    looks = [engine.describer.describe(person_picture(person, engine.describer.size)[None]) for person in range(100)]

    def fill(answer):
        """On the loop, as ten thousand enrolments would each search the gallery."""
        numbers = [engine.people.add(looks[n % 100]) for n in range(10_000)]
        for n, number in enumerate(numbers):
            engine.people.rename(number, f"Guest {n:05}")
        answer(numbers)

    identities = server.local._await(fill, 10 * PATIENT)
    page = visit(server.console_url)
    expect(page.locator("#people-count")).to_have_text("10,000")
    expect(page.locator(".person .badge")).to_have_text([str(number) for number in identities[:-25:-1]])
    page.click("#older")
    expect(page.locator(".person .badge")).to_have_text([str(number) for number in identities[-25:-49:-1]])
    page.fill("#query", "guest 0000")
    expect(page.locator("#people-count")).to_have_text("10 matches")
    choose(page, identities[0])
    assert page.locator("*").count() < 1_000
