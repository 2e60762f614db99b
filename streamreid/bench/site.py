"""How many cameras like the user's video a core and this machine hold, with decoding, detection and the service."""

import math
from typing import Any, NamedTuple

import numpy as np

from streamreid.bench.camera_cost import STEPS, CameraCost

_USABLE = 0.8  # of the cores and the memory. A live camera is woken for each frame, which costs more than a run does
_BUSIEST = 5.0  # seconds


class Machine(NamedTuple):
    cores: int
    memory: int
    """Bytes that are free."""


def size_site(cost: CameraCost, figures: dict[str, Any], machine: Machine) -> dict[str, Any]:
    """`figures` are those of the service under the same video's tracks."""
    fps, frames = figures["load"]["fps"], len(cost.seconds)
    percent = dict(zip(STEPS, (100 * fps * cost.seconds.mean(axis=0)).tolist(), strict=True))
    # The more cameras share what the service costs when idle, the nearer this is to what one more costs.
    held = [trial for trial in (figures["capacity"] or {}).get("trials", ()) if trial["holds"]]
    most = held[-1] if held else {"cameras": figures["load"]["cameras"]}
    percent["service"] = most.get("service_cpu_percent", figures["service"]["cpu_percent"]) / most["cameras"]
    window = min(frames, max(1, round(_BUSIEST * fps)))
    busiest = 100 * fps * np.convolve(cost.seconds.sum(axis=1), np.ones(window) / window, "valid").max()
    usual, busy = sum(percent.values()), float(busiest) + percent["service"]
    limits = {
        "cores": math.floor(100 * _USABLE * machine.cores / usual),
        "memory": math.floor(_USABLE * machine.memory / cost.memory),
    }
    # Where the search or the bench's own clients gave out first, the service's limit is not known.
    if figures["capacity"] and figures["capacity"]["limited_by"] in ("the service", "slow frames"):
        limits["the service"] = figures["capacity"]["cameras"]
    limit = min(limits, key=limits.__getitem__)
    return {
        "seconds": frames / fps,
        "detections_per_second": cost.detections * fps / frames,
        "cpu_percent": percent | {"total": usual, "busiest": busy},
        "memory_mb": cost.memory / 1e6,
        "cores": machine.cores,
        "cameras_per_core": 100 * _USABLE / usual,
        "cameras": limits[limit],
        "cameras_when_busiest": min(limits[limit], math.floor(100 * _USABLE * machine.cores / busy)),
        "limited_by": limit,
        "limits": limits,
    }
