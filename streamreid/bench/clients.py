"""The client processes. Each camera has a thread and a `Client` of its own, as a tracker would."""

import gc
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import cv2
import psutil

from streamreid.bench.load import Footage, Schedule
from streamreid.bench.scheduled import FrameLog, ScheduledCamera
from streamreid.bench.service import Target
from streamreid.errors import StreamReidError
from streamreid.service.client import Client

_MOST_PROCESSES = 8
_CONNECT_SECONDS = 30.0


class ProcessLog(NamedTuple):
    """What one process did while it was measured."""

    logs: list[FrameLog]
    cpu_seconds: float
    memory: int


class Clients:
    """A process for each of `cores`; by default, for each core but one. They last for several runs."""

    def __init__(self, target: Target, footage: Footage, cores: set[int] | None = None) -> None:
        count = len(cores) if cores else max(1, (os.cpu_count() or 1) - 1)
        context = multiprocessing.get_context("spawn")
        self._processes, self._pipes = [], []
        self._views = 0
        for _ in range(min(count, _MOST_PROCESSES)):
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs, target, footage, cores), daemon=True)
            process.start()
            theirs.close()
            self._processes.append(process)
            self._pipes.append(ours)

    def prepare(self, schedule: Schedule) -> None:
        """Returns once every camera is connected. Each run sees other people than the runs before it."""
        count = len(self._pipes)
        self._send((schedule, range(first, schedule.cameras, count), self._views) for first in range(count))
        self._views += schedule.cameras
        self._receive()

    def start(self, start: float) -> None:
        """`start` is where measuring begins; `time.monotonic` is one clock for all of a machine's processes."""
        self._send(start for _ in self._pipes)

    def finish(self) -> list[ProcessLog]:
        return self._receive()

    def close(self) -> None:
        for process, pipe in zip(self._processes, self._pipes, strict=True):
            process.kill()
            process.join()
            pipe.close()

    def _send(self, messages: Iterable[object]) -> None:
        for pipe, message in zip(self._pipes, messages, strict=True):
            with suppress(OSError):  # `_receive` reports a process that has gone
                pipe.send(message)

    def _receive(self) -> list[Any]:
        try:
            answers = [pipe.recv() for pipe in self._pipes]
        except (EOFError, OSError) as error:
            raise StreamReidError("a client process died: is there memory for this many frames?") from error
        for answer in answers:
            if isinstance(answer, StreamReidError):
                raise answer
        return answers


def _work(pipe: Connection, target: Target, footage: Footage, cores: set[int] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command ends this process
    logging.getLogger("streamreid").setLevel(logging.ERROR)  # stale decisions are counted instead
    if cores:
        os.sched_setaffinity(0, cores)
    cv2.setNumThreads(1)
    gc.disable()  # a collection would stall every camera of this process, and be charged to the service
    with suppress(EOFError, BrokenPipeError):
        while True:
            try:
                pipe.send(_run(pipe, target, footage, *pipe.recv()))
            except StreamReidError as error:
                pipe.send(error)
            gc.collect()


def _run(
    pipe: Connection, target: Target, footage: Footage, schedule: Schedule, cameras: range, views: int
) -> ProcessLog:
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(target, schedule.timeout)) for _ in cameras]
        senders = []
        for client, number in zip(clients, cameras, strict=True):
            client.wait_ready(_CONNECT_SECONDS)
            senders.append(ScheduledCamera(client, footage, number, views + number, schedule))
        pipe.send(None)
        start = pipe.recv()
        threads = stack.enter_context(ThreadPoolExecutor(max(1, len(senders))))
        logs = [threads.submit(sender.run, start) for sender in senders]
        sleep_until(start)
        before = time.process_time()
        sleep_until(start + schedule.seconds)
        cpu_seconds = time.process_time() - before
        return ProcessLog([log.result() for log in logs], cpu_seconds, psutil.Process().memory_info().rss)


def connect(target: Target, timeout: float = 0.2) -> Client:
    return Client(target.address, timeout=timeout, key=target.key)


def sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.monotonic()))
