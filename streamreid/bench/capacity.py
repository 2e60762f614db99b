"""Searches for the most cameras that stay within a latency budget."""

import math
from collections.abc import Callable
from typing import Any

from streamreid.bench.run import Run

_TRIALS = 8
_CLOSE = 1.1  # the search ends when the fewest cameras that fail are within this factor of the most that hold
_BUSY = 0.8  # of a core: past this, a queue's delay soars


def search(first: Run, run: Callable[[int], Run], budget: float, most: int) -> dict[str, Any]:
    """`run` measures some number of cameras, up to `most`. The answer is a number that was run, and held, or 0."""
    runs = {first.schedule.cameras: first}
    while True:
        fails = min((count for count in runs if not runs[count].holds(budget)), default=most + 1)
        holds = max((count for count in runs if count < fails), default=0)
        if fails - holds <= 1 or (fails <= most and fails <= _CLOSE * holds) or len(runs) > _TRIALS:
            break
        if fails <= most:
            count = round(math.sqrt(max(holds, 1) * fails)) if holds else fails // 2
        else:
            busiest = max(runs[holds].service_cores, *runs[holds].client_cores, 1e-3)
            count = round(holds * min(max(_BUSY / busiest, 1.4), 8))
        count = min(max(count, holds + 1), fails - 1)
        runs[count] = run(count)
    return {
        "budget_ms": budget * 1e3,
        "cameras": holds,
        "limited_by": _limit(runs[fails]) if fails in runs else "the search",
        "trials": [_trial(runs[count], budget) for count in sorted(runs)],
    }


def _limit(failed: Run) -> str:
    clients, service = max(failed.client_cores), failed.service_cores
    if max(clients, service) < _BUSY / 2:
        return "slow frames"
    return "the bench's clients" if clients > service else "the service"


def _trial(run: Run, budget: float) -> dict[str, Any]:
    return {
        "cameras": run.schedule.cameras,
        "p99_ms": run.p99 * 1e3,
        "shed": sum(run.shed.values()),
        "service_cpu_percent": 100 * run.service_cores,
        "clients_cpu_percent": 100 * sum(run.client_cores),
        "holds": run.holds(budget),
    }
