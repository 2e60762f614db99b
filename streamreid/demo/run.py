"""Plays the generated scene to a real service, through a client for each camera."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import takewhile
from math import ceil, floor
from pathlib import Path

from numba.core import event as numba_events

from streamreid import text
from streamreid.decisions import Event
from streamreid.demo.picture import Album
from streamreid.demo.scene import SECONDS, Scene, in_real_time
from streamreid.demo.score import Score
from streamreid.drawing.contact_sheet import save_picture
from streamreid.errors import InputError
from streamreid.service.client import Client
from streamreid.service.config import Config, ServiceSettings
from streamreid.service.sentences import describe
from streamreid.service.server import Server
from streamreid.service.subscriber import Notice, Subscriber
from streamreid.synthetic.scene import CAMERAS, Shot
from streamreid.visits.page import page
from streamreid.visits.tables import report_as_text

_AWAY = 5.0  # seconds; the scene is short
_PATIENCE = 30.0  # seconds; a busy machine then slows the demo down, and sheds nothing


def run_demo(out: Path, web: int | None = None) -> None:
    """With `web`, the scene runs in real time and goes on after its summary. Ctrl-C ends it at any point."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}; choose another --out") from error
    scene = Scene()
    _say(
        f"This scene is synthetic: {scene.people} drawn people cross two cameras, leave and come back.\n"
        "The tracker gives each pass a new id. The service and its clients are the real ones, and save nothing."
    )
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        with numba_events.install_listener("numba:compile", _CompileNotice()):
            settings = ServiceSettings(address="tcp://127.0.0.1:0", save=False, web=web)
            server = stack.enter_context(Server(Config(settings)))
        peers = _Peers(server.address, stack)
        _say(f"listening on {server.address}")
        shots = scene.shots()
        if web is not None:
            _say(f"console at {server.console_url}\nIt runs until you press Ctrl-C.")
            shots = in_real_time(shots)
        _say("")
        finished = _play_and_report(peers, takewhile(lambda shot: shot.timestamp < SECONDS, shots), out / "demo.png")
        _report_visits(peers.clients[CAMERAS[0]], out / "report.html")
        if finished and web is not None:
            _say(f"\nThe scene goes on at {server.console_url}\n")
            for shot in shots:
                peers.clients[shot.camera].update(shot.camera, shot.image, shot.boxes, shot.track_ids, shot.timestamp)
                peers.follow()


class _Peers:
    """The service's peers: a client for each camera, and a subscriber that prints what it hears."""

    def __init__(self, address: str, stack: ExitStack) -> None:
        self.clients = {camera: stack.enter_context(Client(address, timeout=_PATIENCE)) for camera in CAMERAS}
        self._subscriber = stack.enter_context(Subscriber(address))
        self._subscriber.receive(_PATIENCE)  # the snapshot, after which no event is missed
        self._heard = 0

    def follow(self, until: int = 0) -> list[Event]:
        """The events that have come, waiting for those up to the number `until`."""
        events = []
        while item := self._subscriber.receive(_PATIENCE if self._heard < until else 0):
            self._heard = item.seq
            if isinstance(item, Notice):
                events.append(item.event)
                if item.event.kind != "ended":
                    _say(f"{text.moment(item.event.timestamp):>8}  {describe(item.event)}")
        return events


def _play_and_report(peers: _Peers, shots: Iterable[Shot], picture: Path) -> bool:
    """False if it was interrupted; what had been played by then is still reported."""
    score, album, finished = Score(), Album(), False
    with suppress(KeyboardInterrupt):
        for shot in shots:
            client = peers.clients[shot.camera]
            decisions = client.update(shot.camera, shot.image, shot.boxes, shot.track_ids, shot.timestamp)
            album.add(shot, decisions)
            score.add(shot, decisions, client.timing)
            score.revise(peers.follow())
        score.revise(peers.follow(until=peers.clients[CAMERAS[0]].snapshot().seq))
        finished = True
    if identities := score.identities():
        _say(f"\n{score.summary()}")
        save_picture(picture, album.picture(identities))
        _say(f"Picture: {text.printable(picture)}")
    return finished


def _report_visits(client: Client, path: Path) -> None:
    visits = client.visits()
    if not visits:
        return
    start, end = floor(visits[0].first), ceil(max(visit.last for visit in visits))
    report = client.report(start, max(end, start + 1), away=_AWAY)
    try:
        path.write_text(page(report), "utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another --out") from error
    _say(f"\nWho came, as `streamreid report` tells it:\n{report_as_text(report)}\nReport: {text.printable(path)}")


class _CompileNotice(numba_events.Listener):
    """numba calls this only for a kernel that is not in its cache."""

    _told = False

    def on_start(self, _: object) -> None:
        if not self._told:
            self._told = True
            _say("Compiling the kernels for this machine, which can take a minute. Later runs load them from a cache.")

    def on_end(self, _: object) -> None:
        pass


def _say(line: str) -> None:
    print(line, flush=True)
