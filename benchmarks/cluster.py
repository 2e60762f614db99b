"""What Ray costs and gains on two cores, and the cameras that one owner can take at those costs. About four minutes.

python -m benchmarks.cluster SCENE MODEL.onnx [--part replay] [--part serve]

SCENE is a folder with CAMERA.mp4 and CAMERA.tracks.txt for two or more cameras. It needs Linux.
"""

import math
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from enum import StrEnum
from functools import partial
from pathlib import Path
from threading import Timer
from typing import Annotated, NamedTuple

import numpy as np
import psutil
import typer

from streamreid import Engine
from streamreid.bench.clients import Clients
from streamreid.bench.load import Schedule
from streamreid.bench.run import measure
from streamreid.bench.service import own_service
from streamreid.cameras.recording import load_recording
from streamreid.describing import Regions
from streamreid.features.describer import Describer
from streamreid.replay.run import run_replay
from streamreid.settings import Settings
from streamreid.synthetic.crowd import Crowd
from streamreid_plugins.cluster import connect

BUSY = 0.8  # of a core, past which an owner or a worker is taken to be full
GALLERY = 1_000
say = partial(print, flush=True)


class Part(StrEnum):
    replay = "replay"
    serve = "serve"


def time_replay(scene: Path, model: Path | None, ray: bool) -> tuple[float, float, int]:
    """Seconds to start Ray and its workers, seconds to replay, and crops described."""
    videos = sorted(scene.glob("*.mp4"))
    recordings = [load_recording(video.stem, str(video), video.with_suffix(".tracks.txt")) for video in videos]
    engine = Engine(model=model)
    engine.warm_up()
    with ExitStack() as stack:
        began, pool = time.perf_counter(), None
        if ray:
            cluster = stack.enter_context(closing(connect("local")))
            pool = cluster.pool("default", model, len(recordings))
            corners = [Regions(each.pictures(anywhere=True), 0, np.array([[0, 0, 8, 8]])) for each in recordings]
            for request in [pool.submit(corner, None) for corner in corners]:
                request.result()
        ready = time.perf_counter()
        outcomes = run_replay(engine, recordings, pool)
        return ready - began, time.perf_counter() - ready, sum(outcome.described for outcome in outcomes)


def replay(scene: Path, model: Path) -> None:
    every = os.sched_getaffinity(0)
    say("\n| `replay` | crops | 1 core, s | 2 cores, s | speed-up | starting Ray, s |\n|---|---|---|---|---|---|")
    for network in (None, model):
        for ray in (False, True):
            times = []
            for cores in (1, 2):
                os.sched_setaffinity(0, sorted(every)[:cores])
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    starting, seconds, crops = process.submit(time_replay, scene, network, ray).result()
                times.append(seconds)
            say(
                f"| {label(network, ray)} | {crops:,} | {times[0]:.1f} | {times[1]:.1f} | {times[0] / times[1]:.2f}x "
                f"| {f'{starting:.1f}' if ray else ''} |"
            )
    os.sched_setaffinity(0, every)


def label(model: Path | None, ray: bool) -> str:
    return f"{'model' if model else 'no model'}, {'Ray' if ray else 'plain'}"


class Costs(NamedTuple):
    """For one camera of 25 frames a second with 10 people."""

    owner: float
    workers: float
    """Both in cores."""
    crop_bits: float
    """A second, from the camera to the owner; as many again go on to workers."""
    kept_up: bool


def serve(model: Path | None, ray: bool, seconds: float, cameras: int = 4) -> Costs:
    schedule, readings = Schedule(cameras, seconds, warm_up=5, timeout=5), []
    with (
        own_service(Settings(), model, GALLERY, options=["--ray", "local"] * ray) as target,
        closing(Clients(target, Crowd(known=GALLERY))) as clients,
    ):
        measure(target, clients, Schedule(1, 1, warm_up=2))  # so that all processes are up before the timers start
        for moment in (schedule.warm_up, schedule.warm_up + seconds):
            Timer(moment, lambda: readings.append(worker_seconds())).start()
        run = measure(target, clients, schedule)
        memory = max((process.memory_info().rss for process in workers()), default=0)
    width, height = Describer(model=model).size
    crops = sum(log.crops for log in run.logs) / seconds / cameras
    costs = Costs(
        run.service_cores / cameras,
        (readings[1] - readings[0]) / seconds / cameras,
        crops * width * height * 24,
        run.holds(1.0),
    )
    p50, p99 = np.percentile(run.latency, [50, 99]) * 1e3
    say(
        f"| {label(model, ray)} | {p50:.1f} | {p99:.1f} | {sum(run.shed.values())} | {costs.owner:.1%} "
        f"| {f'{costs.workers:.1%}' if ray else ''} | {costs.crop_bits / 1e6:.1f} | {run.after.memory / 1e6:.0f} "
        f"| {f'{memory / 1e6:.0f}' if ray else ''} | {target.startup:.1f} |"
    )
    return costs


def workers() -> list[psutil.Process]:
    return [child for child in psutil.Process().children(recursive=True) if child.name().startswith("ray::Worker")]


def worker_seconds() -> float:
    return sum(sum(process.cpu_times()[:2]) for process in workers())


def sizing(rows: dict[str, Costs]) -> None:
    say("\n| Estimate | cameras an owner |\n|---|---|")
    for name, costs in rows.items():
        behind = "none: the run fell behind, so its costs are too low. Use a quiet machine"
        say(f"| {name} | {math.floor(BUSY / costs.owner) if costs.kept_up else behind} |")


def main(
    scene: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    model: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    part: Annotated[list[Part] | None, typer.Option(show_default="both")] = None,
    seconds: Annotated[float, typer.Option(min=1, help="Of each run of the service.")] = 15.0,
) -> None:
    if not part or Part.replay in part:
        replay(scene, model)
    if not part or Part.serve in part:
        say(
            "\n| `serve`, 4 cameras | p50, ms | p99, ms | shed | owner's core, a camera | workers' core, a camera "
            "| Mbit/s a camera | owner, MB | a worker, MB | start, s |\n" + "|---" * 10 + "|"
        )
        costs = {(network, ray): serve(network, ray, seconds) for network in (None, model) for ray in (False, True)}
        sizing(
            {
                "no model, no workers": costs[None, False],
                "no model, workers": costs[None, True],
                "model, workers": costs[model, True],
            }
        )


if __name__ == "__main__":
    for pool in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(pool, "1")  # for the processes that are measured, as the command line does
    typer.run(main)
