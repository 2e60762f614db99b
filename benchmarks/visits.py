"""The log of visits: its figures against the truth, the time of reports on a large one, and its cost in latency.

python -m benchmarks.visits truth SCENES [--model FILE.onnx]
python -m benchmarks.visits scale FOLDER [--visits 10000000]
python -m benchmarks.visits latency [--cameras 12]
"""

import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import typer
from tqdm import trange

from benchmarks import scenes
from streamreid.bench.gallery import fill_gallery
from streamreid.bench.load import Schedule
from streamreid.bench.service import Target, split_cores
from streamreid.bench.session import run_bench
from streamreid.service.process import ServiceProcess
from streamreid.settings import Settings
from streamreid.synthetic.crowd import Crowd
from streamreid.visits.answers import Report
from streamreid.visits.log import Log
from streamreid.visits.places import Places
from streamreid.visits.recorder import VisitRecorder
from streamreid.visits.report import report
from streamreid.visits.schema import FILE_NAME
from streamreid.visits.steps import Seen, Step
from streamreid.visits.stretches import Stretch

app = typer.Typer()
DAY = 86_400


def _report_of(steps: list[Step]) -> Report:
    with closing(Log(None)) as log:
        log.begin(steps, 0.0, 3600)
        with log.reading() as reader:
            return report(reader, 0, DAY, "UTC", False, (), 600)


def logged_and_true(scene: list[scenes.Camera], model: str | None = None) -> tuple[Report, Report]:
    """The truth's boxes make visits by the same rule: a person who is unseen for over two seconds has left."""
    scenes.run(scene, scenes.Witness(model=model), recorder := VisitRecorder(Places(), 0.0))
    boxes = [(camera, (frame - 1) / camera.fps, int(who)) for camera in scene for frame, who in camera.truth[:, :2]]
    true = [
        Seen(who + 1, camera.name, "camera", None, Stretch(None, float(at), float(at) + 1 / camera.fps, 0.0, 1.0, True))
        for camera, at, who in boxes
    ]
    return _report_of(recorder.take()), _report_of(true)


def large_flows(logged: Report, true: Report) -> dict[str, tuple[int, int]]:
    """Those with a tenth or more of the true moves: as logged, and in truth."""
    found, moves = {(flow.source, flow.target): flow.count for flow in logged.flows}, sum(f.count for f in true.flows)
    return {
        f"{flow.source} to {flow.target}": (found.get((flow.source, flow.target), 0), flow.count)
        for flow in true.flows
        if flow.count >= moves / 10
    }


@app.command()
def truth(folder: Path, model: str | None = None) -> None:
    for path in sorted(each for each in folder.iterdir() if each.is_dir()):
        logged, true = logged_and_true(scenes.load(path), model)
        figures = {
            "visitors": (logged.visitors, true.visitors),
            "visits": (logged.visits, true.visits),
            "dwell": tuple(round(sum(place.dwell for place in each.places)) for each in (logged, true)),
        } | large_flows(logged, true)
        print(f"{path.name}:", "; ".join(f"{name} {a} of {b} ({a / b - 1:+.0%})" for name, (a, b) in figures.items()))


def _fill(folder: Path, visits: int, start: float) -> None:
    """Thirty days of 32 cameras. A person makes four visits in a few minutes, and one in 50 visits is a regular's."""
    log, rng, count = Log(folder), np.random.default_rng(0), visits // 720
    log.begin([], start, 3600)
    insert = (
        "INSERT INTO entries (identity, camera, first, last, confidence, tracks, revision, logged, stretches) "
        "VALUES (?1, 'camera ' || ?2, ?3, ?4, 0.9, '[1234]', ?5, ?4, zeroblob(60))"
    )
    with closing(sqlite3.connect(folder / FILE_NAME)) as database:
        for hour in trange(720, disable=None):
            number = hour * count + np.arange(count)
            people = np.where(rng.random(count) < 0.02, rng.integers(1, 500, count), 500 + number // 4)
            first = start + 3600 * (hour + np.arange(count) // 4 * 4 / count) + number % 4 * 60 + rng.random(count)
            columns = people, rng.integers(32, size=count), first, first + rng.uniform(2, 50, count), number
            with database:
                database.executemany(insert, zip(*(column.tolist() for column in columns), strict=True))
    while log.pack(start + 30 * DAY):  # as a service does, which leaves the last hour unpacked
        pass
    log.close()


@app.command()
def scale(folder: Path, visits: int = 10_000_000) -> None:
    """Through the command, from the folder and from a service. The folder is filled once, and kept."""
    if not (folder / FILE_NAME).exists():
        folder.mkdir(parents=True, exist_ok=True)
        _fill(folder, visits, time.time() - 29.9 * DAY)
    print(f"{(folder / FILE_NAME).stat().st_size / 1e9:.2f} GB")
    commands = {
        "a day's report": ["report", "--from", "yesterday", "--to", "yesterday", "--json"],
        "the last 24 hours' as a page": ["report", "--from", "24h", "--html", str(folder / "report.html")],
        "a month's report": ["report", "--from", "31d", "--json"],
        "an hour's visits": ["visits", "--from", "25h", "--to", "24h", "--csv"],
    }
    with ServiceProcess(folder) as target:
        print(f"the service is ready in {target.startup:.1f} s")
        for name, command in commands.items():
            for source in (["--state", str(folder)], ["--address", target.address]):
                seconds = []
                for _ in range(3):
                    began = time.perf_counter()
                    subprocess.run(
                        [sys.executable, "-m", "streamreid", *command, *source], check=True, stdout=subprocess.DEVNULL
                    )
                    seconds.append(time.perf_counter() - began)
                print(f"{name}, by {source[0]}: {statistics.median(seconds):.2f} s")


@app.command()
def latency(cameras: int = 12, seconds: float = 10.0, rounds: int = 3) -> None:
    """The bench's load, with the service on one core and the log on and off in turns."""
    service_core, others = split_cores(1)
    p99: dict[str, list[float]] = {"true": [], "false": []}
    for on in ["true", "false", "false", "true"] * rounds:  # in this order, so that a drift favours neither
        with tempfile.TemporaryDirectory() as scratch:
            state, config = Path(scratch, "state"), Path(scratch, "site.toml")
            fill_gallery(state, 1_000, Settings(), None)
            config.write_text(f"[identity]\nmax_identities = 1000\n[visits]\nlog = {on}\n")
            with ServiceProcess(state, "--config", config, cores=service_core) as service:
                target = Target(service.address)
                run, _ = run_bench(target, Crowd(10, known=1_000), Schedule(cameras, seconds), None, others)
        p99[on].append(run.p99 * 1e3)
        print(f"log = {on}: p99 {p99[on][-1]:.2f} ms, {run.service_cores:.0%} of a core", flush=True)
    print(f"with the log, the median p99 is {statistics.median(p99['true']) / statistics.median(p99['false']):.2f}x")


if __name__ == "__main__":
    app()
