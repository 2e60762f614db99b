"""The service's speed through real clients over TCP, beside OSNet x0.25 on every box. About five minutes.

python -m benchmarks.service_speed OSNET.onnx [--part latency --part cameras ...]

It needs Linux and two cores: the service is pinned to one, and the clients to another.
"""

import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from benchmarks.osnet import Yardstick
from benchmarks.scenes import corners, read_rows, rows_by_frame
from streamreid import Client
from streamreid.bench.gallery import fill_gallery
from streamreid.bench.load import Schedule
from streamreid.bench.run import Run
from streamreid.bench.service import own_service, split_cores
from streamreid.bench.session import run_bench
from streamreid.service.process import ServiceProcess
from streamreid.settings import Settings
from streamreid.synthetic.crowd import Crowd

GALLERY = 1_000
say = partial(print, flush=True)


class Part(StrEnum):
    latency = "latency"
    cameras = "cameras"
    gallery = "gallery"
    huge_gallery = "huge-gallery"
    crowd = "crowd"
    cores = "cores"
    startup = "startup"


def run(seconds: float, cameras: int = 1, people: int = 10, gallery: int = GALLERY) -> Run:
    """1080p at 25 frames a second, with saving on and the gallery full."""
    service_core, others = split_cores(1)
    with own_service(Settings(), None, gallery, service_core) as target:
        result, _ = run_bench(target, Crowd(people, known=gallery), Schedule(cameras, seconds), None, others)
    p50, p99, longest = np.percentile(result.latency, [50, 99, 100]) * 1e3
    say(
        f"\n{cameras} x 25 fps x {people} people, {result.after.identities:,} identities, {len(result.latency):,} "
        f"frames: p50 {p50:.2f}, p99 {p99:.2f}, max {longest:.2f} ms from the scheduled time\n"
        f"  shed {sum(result.shed.values())}; service {result.service_cores:.0%} of a core, "
        f"{result.after.memory / 1e6:,.0f} MB, ready in {target.startup:.1f} s; "
        f"clients {sum(result.client_cores):.0%}\n"
        "  mean us: "
        + ", ".join(f"{name} {(stage['mean'] or 0) * 1e3:.0f}" for name, stage in result.figures()["stages_ms"].items())
    )
    return result


def latency(model: Path, seconds: float) -> Run:
    yardstick = Yardstick(model)
    before = yardstick.seconds_per_box()
    result = run(seconds)
    osnet = 10 * (before + yardstick.seconds_per_box()) / 2
    call = np.percentile((result.latency - np.nan_to_num(result.stages[:, 0])), 99)
    say(
        f"  OSNet takes {osnet * 1e3:.2f} ms for 10 boxes: the p99 is 1/{osnet / result.p99:.1f} of that; "
        f"from the call of Client.update it is {call * 1e3:.2f} ms, or 1/{osnet / call:.1f}"
    )
    p50, p99 = np.percentile(back_to_back(round(seconds * 100)), [50, 99])
    say(f"  the same frames back to back: p50 {p50 * 1e3:.2f}, p99 {p99 * 1e3:.2f} ms, or 1/{osnet / p99:.1f}")
    return result


def back_to_back(frames: int) -> list[float]:
    """Seconds in `Client.update` with no pause between frames, as OSNet is timed: no core goes idle and cold."""
    camera, seconds = Crowd(known=GALLERY).camera(0), []
    with own_service(Settings(), None, GALLERY) as target, Client(target.address) as client:
        for index in range(frames):
            shot, start = camera.shoot(), time.perf_counter()
            client.update("door", *shot, timestamp=index / 25)
            seconds.append(time.perf_counter() - start)
    return seconds[75:]  # as the scheduled runs leave out their first three seconds


def recorded(model: Path, scene: Path) -> None:
    """A scene's first camera through `Client`, each frame straight after it is decoded."""
    video = min(scene.glob("*.mp4"))
    capture, tracks = (
        cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]),
        read_rows(video.with_suffix(".tracks.txt")),
    )
    rows, fps, seconds = rows_by_frame(tracks), capture.get(cv2.CAP_PROP_FPS), []
    with own_service(Settings(), None, 0) as target, Client(target.address) as client:
        while (image := capture.read()[1]) is not None:
            here = tracks[rows[len(seconds) + 1]]
            arguments = image, corners(here), here[:, 1].astype(int), len(seconds) / fps
            start = time.perf_counter()
            client.update("door", *arguments)
            seconds.append(time.perf_counter() - start)
    (p50, p99), osnet = np.percentile(seconds, [50, 99]), 10 * Yardstick(model).seconds_per_box()
    say(f"\n{scene.name}: p50 {p50 * 1e3:.2f}, p99 {p99 * 1e3:.2f} ms, or 1/{osnet / p99:.1f} of OSNet on 10 boxes")


def growth(base: Run, gallery: int, seconds: float) -> None:
    result = run(seconds, gallery=gallery)
    each = (result.after.memory - base.after.memory) / (result.after.identities - base.after.identities)
    say(f"  p99 {result.p99 / base.p99:.2f}x that of {GALLERY:,}; {each / 1e3:.1f} kB for each further identity")


def crops_a_second(address: str, seconds: float, cameras: int = 4) -> float:
    """As fast as the service answers, with every track new on every frame, so that every box is described."""

    def send(number: int) -> int:
        camera, crops, step = Crowd(fps=1.0, size=(960, 540)).camera(number), 0, 0
        frame, boxes, _ = camera.shoot()
        with Client(address, timeout=30) as client:
            while time.monotonic() < start + seconds:
                step += 1
                client.update(f"camera {number}", frame, boxes, range(10 * step, 10 * step + 10), float(step))
                crops += client.timing.crops if client.timing and time.monotonic() > start else 0
        return crops

    start = time.monotonic() + 2
    with ThreadPoolExecutor(cameras) as threads:
        return sum(threads.map(send, range(cameras))) / seconds


def second_core(model: Path, seconds: float) -> None:
    every = os.sched_getaffinity(0)
    first, second = sorted(every)[:2]
    rates = []
    say("\nCrops a second with the model:")
    for name, service, clients in (
        ("service and clients on one core", {first}, {first}),
        ("service on one core, clients on another", {first}, {second}),
        ("service and clients on two cores", {first, second}, {first, second}),
    ):
        with own_service(Settings(), model, 0, service) as target:
            os.sched_setaffinity(0, clients)  # this thread's, which the cameras' threads inherit
            rates.append(crops_a_second(target.address, seconds))
            os.sched_setaffinity(0, every)
        say(f"  {name:42}{rates[-1]:6.0f}")
    say(f"  two cores give {rates[2] / rates[0]:.2f}x the first and {rates[2] / rates[1]:.2f}x the second")


def startup() -> None:
    say("\nSeconds until the service listens, the median of 3:")
    for gallery in (0, GALLERY):
        with tempfile.TemporaryDirectory() as folder:
            if gallery:
                fill_gallery(Path(folder), gallery, Settings(), None)
            times = []
            for _ in range(3):
                with ServiceProcess(Path(folder)) as target:
                    times.append(target.startup)
        say(f"  {gallery:,} identities: {statistics.median(times):.2f}")


def main(
    model: Annotated[Path, typer.Argument(exists=True, help="OSNet x0.25, as ONNX.")],
    part: Annotated[list[Part] | None, typer.Option(help="Repeat for several.", show_default="all")] = None,
    seconds: Annotated[float, typer.Option(min=1, help="Of each scheduled run.")] = 30.0,
    scene: Annotated[Path | None, typer.Option(exists=True, help="Also time this recorded scene.")] = None,
) -> None:
    parts = set(part or Part)
    if scene:
        recorded(model, scene)
    if parts & {Part.latency, Part.gallery, Part.huge_gallery}:
        base = latency(model, seconds)
    if Part.gallery in parts:
        growth(base, 10_000, seconds)
    if Part.huge_gallery in parts:
        growth(base, 100_000, seconds / 2)
    if Part.cameras in parts:
        run(seconds, cameras=32)
    if Part.crowd in parts:
        run(seconds / 2, people=200)
    if Part.cores in parts:
        second_core(model, seconds / 5)
    if Part.startup in parts:
        startup()


if __name__ == "__main__":
    typer.run(main)
