"""Puts a service together, starts it and stops it."""

import os
import threading
from contextlib import ExitStack, closing
from importlib import import_module
from typing import Self

from streamreid import settings
from streamreid.alerts.settings import AlertSettings
from streamreid.decisions import Person
from streamreid.describing import Pool, ThreadPool
from streamreid.identity.engine import Engine
from streamreid.identity.gallery.saved import people_in
from streamreid.identity.threads import use_one_thread
from streamreid.service.addresses import from_this_machine
from streamreid.service.config import Config, ServiceSettings
from streamreid.service.integrations import Host
from streamreid.service.local_client import LocalClient, Pictures
from streamreid.service.logs import QuietLog
from streamreid.service.loop import Loop
from streamreid.service.monitor import Monitor
from streamreid.service.saver import Saver
from streamreid.service.sockets import Sockets
from streamreid.service.store import Store
from streamreid.service.thumbnails import Thumbnails
from streamreid.service.visit_store import VisitStore
from streamreid.visits.drawn import DrawnPlaces
from streamreid.visits.places import Places, checked_places
from streamreid.visits.schema import FILE_NAME as LOG_FILE
from streamreid.visits.settings import VisitSettings


class Server:
    """A whole service on threads of its own. Any thread may start and stop it.

    `pool` describes the crops; by default that is done here, as `ServiceSettings.workers` says.
    """

    def __init__(
        self, config: Config | None = None, pool: Pool | None = None, pictures: Pictures | None = None
    ) -> None:
        self._config = config or Config()
        self._pool, self._pictures = pool, pictures
        self._failure: BaseException | None = None
        self._stopped = threading.Event()
        self.console_url: str | None = None
        self.metrics_url: str | None = None

    def start(self) -> Self:
        """Returns once the kernels are loaded, the gallery is restored and the sockets listen."""
        service = settings.checked(self._config.service, ServiceSettings, "the service's settings")
        settings.checked(self._config.alerts, AlertSettings, "the settings of alerts")
        log = QuietLog()
        sockets = Sockets(service, log)
        self.camera_key = sockets.admit_camera()
        """For the cameras that `run` starts. None if the service takes no keys."""
        console = None if service.web_port is None else import_module("streamreid.service.console")
        with ExitStack() as stack, ExitStack() as pages:
            store = Store(service.state_folder) if service.save else None
            if store:
                stack.callback(store.close)
            engine = Engine(self._config.identity, model=service.model or None)
            engine.warm_up()
            folder = service.state_folder if store else None
            places = DrawnPlaces(checked_places(self._config.places), folder)
            visit_store = _visit_store(stack, store, self._config, places.all, log)
            thumbnails = Thumbnails(collecting=console is not None)
            saver = Saver(store, engine, log, thumbnails) if store else None
            if saver:
                stack.callback(saver.close)
            visit_store.start(engine)
            sockets.bind()
            stack.callback(sockets.close)
            workers = (cores() if service.model else 0) if service.workers is None else service.workers
            pool = self._pool or stack.enter_context(closing(ThreadPool(engine.describer, max(1, workers))))
            frame_pool = pool if self._pool or workers else None
            self._loop = Loop(
                engine, sockets, saver, visit_store, places, thumbnails, frame_pool, pool, log,
                self._config.cameras, self._config.alerts,
            )  # fmt: skip
            stack.callback(self._loop.close)
            self.address, self.local = sockets.address, LocalClient(self._loop, visit_store, thumbnails, self._pictures)
            if service.metrics is not None:
                monitor = Monitor(self.local, service.metrics)
                pages.callback(monitor.stop)
                self.metrics_url = monitor.url
            if console:
                page = console.start(
                    self.local, service.web_host, service.web_port, os.environ.get("STREAMREID_WEB_TOKEN")
                )
                pages.callback(page.stop)
                self.console_url = page.url
            self._pages = pages.pop_all()
            threading.Thread(target=self._run, args=(stack.pop_all(),), name="streamreid-loop", daemon=True).start()
        host = Host(self._config, self._loop, self.local, from_this_machine(self.address), self.camera_key, folder)
        self._pages.callback(host.close)
        try:
            host.start()
        except BaseException:
            self.stop()
            raise
        return self

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the service has stopped within `timeout` seconds. Raises what stopped it, if that was a fault."""
        if not self._stopped.wait(timeout):
            return False
        self._pages.close()
        failure, self._failure = self._failure, None
        if failure:
            raise failure
        return True

    def stop(self) -> None:
        """Save everything, and release the ports and the store."""
        self._pages.close()  # first, as their requests in progress need the loop
        self._loop.stop()
        self.wait()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _run(self, resources: ExitStack) -> None:
        try:
            with resources:
                use_one_thread()  # faiss keeps this setting for each thread
                self._loop.run()
        except BaseException as error:
            self._failure = error
        finally:
            self._stopped.set()


def _visit_store(stack: ExitStack, store: Store | None, config: Config, places: Places, log: QuietLog) -> VisitStore:
    """A log that was turned off makes no file. One that is there is still erased from, and still runs out."""
    visits = settings.checked(config.visits, VisitSettings, "the settings of visits")
    folder = store.path.parent if store and (visits.log or store.path.with_name(LOG_FILE).exists()) else None
    visit_store = VisitStore(folder, visits, places, log)
    stack.callback(visit_store.close)

    def saved() -> list[Person]:
        forgotten = store.marked_forgotten() if store else []
        return [each for each in people_in(store.read().records if store else []) if each.identity not in forgotten]

    visit_store.adopt(saved, config.identity.max_age)
    return visit_store


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
