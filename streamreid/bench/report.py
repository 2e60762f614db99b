"""A bench's figures as text."""

from collections.abc import Iterable
from typing import Any

_LIMITS = {
    "the service": "Past that, the service is the busiest part.",
    "the bench's clients": "Past that, the bench's own clients are the busiest part, so the service may hold more.",
    "slow frames": "Past that, some frames are slow although no core is busy: is something else running?",
    "the search": "The search stopped there, with none failing.",
}


def as_table(figures: dict[str, Any]) -> str:
    load, sent, shed, confirmation = (figures[key] for key in ("load", "sent", "shed", "confirmation"))
    service, clients = figures["service"], figures["clients"]
    spreads = {
        "scheduled time to decision": figures["latency_ms"],
        **{f"  {stage}": spread for stage, spread in figures["stages_ms"].items()},
        "first frame to confirmed": confirmation["ms"],
    }
    lines = [
        f"{load['cameras']} cameras x {load['fps']:.4g} fps x {load['people']:.4g} {load['footage']} people, "
        f"{load['width']}x{load['height']}, for {load['seconds']:g} s; {service['identities']:,} identities",
        f"{sent['frames']:,} frames, {sent['boxes']:,} boxes, {sent['crops']:,} crops, {sent['new_tracks']:,} new "
        f"tracks ({confirmation['confirmed']:,} confirmed, {confirmation['left_unconfirmed']:,} left unconfirmed)",
        "",
        _row("milliseconds", figures["latency_ms"]),
        *(_row(name, map(_time, spread.values())) for name, spread in spreads.items()),
        "",
        f"Shed: {shed['frames_shed']:,} frames and {shed['crops_shed']:,} crops by the service; "
        f"{shed['frames_stale']:,} frames got stale decisions, and {shed['frames_unsent']:,} were never sent",
        f"Service: {service['cpu_percent']:.0f}% of a core, {service['memory_mb']:,.0f} MB"
        + (f", ready in {service['startup_seconds']:.1f} s" if service["startup_seconds"] else ""),
        f"Clients: {clients['cpu_percent']:.0f}% of a core, {clients['memory_mb']:,.0f} MB",
    ]
    if capacity := figures["capacity"]:
        lines += ["", _row("cameras", ("p99 ms", "shed", "service", "clients", "holds"))]
        for trial in capacity["trials"]:
            loads = (f"{trial[key]:.0f}%" for key in ("service_cpu_percent", "clients_cpu_percent"))
            cells = (_time(trial["p99_ms"]), f"{trial['shed']:,}", *loads, "yes" if trial["holds"] else "no")
            lines.append(_row(str(trial["cameras"]), cells))
        lines += [
            "",
            f"Capacity: {capacity['cameras']} such cameras, with a p99 within {capacity['budget_ms']:g} ms and "
            "nothing shed.",
            _LIMITS[capacity["limited_by"]],
        ]
    if site := figures["site"]:
        lines += ["", *_site(site)]
    return "\n".join(lines)


def _site(site: dict[str, Any]) -> list[str]:
    percent, rate = site["cpu_percent"], site["detections_per_second"]
    names = {"total": "in all", "busiest": "in its busiest 5 s"}
    steps = [step for step in percent if rate or step != "detection"]
    return [
        f"One camera, over {site['seconds']:.0f} s of the video: {site['memory_mb']:,.0f} MB, "
        + (f"{rate:.1f} detections a second" if rate else "with your own tracker not counted"),
        *(_row(f"  {names.get(step, step)}", [f"{percent[step]:.1f}%"]) + " of a core" for step in steps),
        "",
        f"Site: a core holds {site['cameras_per_core']:.1f} such cameras. This machine, with {site['cores']} cores, "
        f"holds {site['cameras']}, limited by {site['limited_by']};",
        f"it holds {site['cameras_when_busiest']} if all are at their busiest at once. A fifth is left spare.",
    ]


def _row(name: str, cells: Iterable[str]) -> str:
    return f"{name:28}" + "".join(f"{cell:>9}" for cell in cells)


def _time(milliseconds: float | None) -> str:
    return "-" if milliseconds is None else f"{milliseconds:,.{2 if milliseconds < 100 else 0}f}"
