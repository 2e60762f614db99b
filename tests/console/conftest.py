import shutil
from contextlib import ExitStack

import pytest
from msgspec.structs import replace

from streamreid import Settings
from streamreid.service.config import Config, ServiceSettings
from streamreid.service.server import Server
from tests.console.visitors import PHONE
from tests.service.conftest import client, server  # noqa: F401 (fixtures, built here on this file's `serve`)
from tests.service.support import PATIENT

_QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"


@pytest.fixture
def serve(monkeypatch):
    """Starts services with a console, on free loopback ports."""
    pytest.importorskip("starlette")
    pytest.importorskip("uvicorn")
    for name in ("STREAMREID_WEB_TOKEN", "STREAMREID_WEB_NAMES"):
        monkeypatch.delenv(name, raising=False)
    with ExitStack() as stack:

        def start(identity=None, tables=None, pictures=None, **service):
            service = {"address": "tcp://127.0.0.1:0", "save": False, "web": 0} | service
            config = Config(ServiceSettings(**service), identity or Settings(), **tables or {})
            return stack.enter_context(Server(config, pictures=pictures))

        yield start


@pytest.fixture
def http(server):  # noqa: F811
    with pytest.importorskip("httpx").Client(base_url=server.console_url, timeout=PATIENT, trust_env=False) as http:
        yield http


@pytest.fixture
def standstill(monkeypatch):
    """Cameras stay live and tracks in view, however slow the browser is."""
    monkeypatch.setattr("streamreid.service.lanes.Lane.stats_at", lambda lane, now: replace(lane.stats))
    monkeypatch.setattr("streamreid.service.loop._IDLE", 1e9)


@pytest.fixture(params=[{}, PHONE], ids=["desktop", "phone"])
def screen(request):
    return request.param


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH")
    playwright.expect.set_options(timeout=1000 * PATIENT)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=[f"--{flag}" for flag in _QUIET.split()])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a console. A script error, a breach of the page's policy or a request elsewhere fails the test."""
    faults = []
    with ExitStack() as stack:

        def visit(url, place="", **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", faults.append)
            page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
            page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
            page.goto(url + place)
            return page

        yield visit
    assert faults == []
