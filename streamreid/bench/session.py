"""A whole bench: the run that was asked for, then the search for capacity."""

from contextlib import closing
from typing import Any

import psutil
from msgspec.structs import replace

from streamreid import limits
from streamreid.bench import capacity
from streamreid.bench.clients import Clients
from streamreid.bench.clip import Clip
from streamreid.bench.load import Schedule
from streamreid.bench.run import Run, measure
from streamreid.bench.service import Target
from streamreid.synthetic.crowd import Crowd

_TRIAL_SECONDS = 5.0
_MOST_CAMERAS = limits.CAMERAS // 2  # leaves places for a running service's own


def cameras_that_fit(size: tuple[int, int]) -> int:
    """Each holds a frame. Half of the free memory is left alone."""
    return int(psutil.virtual_memory().available / 2 / (size[0] * size[1] * 3))


def run_bench(
    target: Target, footage: Crowd | Clip, schedule: Schedule, budget: float | None, cores: set[int] | None = None
) -> tuple[Run, dict[str, Any]]:
    """The run and all figures. `budget` is in seconds; with None there is no search. `cores` are the clients'."""
    with closing(Clients(target, footage, cores)) as clients:

        def trial(cameras: int) -> Run:
            seconds = min(schedule.seconds, max(_TRIAL_SECONDS, 10 / footage.fps))
            return measure(target, clients, replace(schedule, cameras=cameras, seconds=seconds))

        run = measure(target, clients, schedule)
        most = max(schedule.cameras, min(_MOST_CAMERAS, cameras_that_fit(footage.size)))
        found = None if budget is None else capacity.search(run, trial, budget, most)
    load = {
        "footage": "recorded" if isinstance(footage, Clip) else "generated",
        "cameras": schedule.cameras,
        "fps": footage.fps,
        "people": footage.people,
        "width": footage.size[0],
        "height": footage.size[1],
        "seconds": schedule.seconds,
    }
    figures = {"load": load, **run.figures(), "capacity": found, "site": None}
    figures["service"]["startup_seconds"] = target.startup
    return run, figures
