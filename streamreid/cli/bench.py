"""`streamreid bench`."""

import json
import re
import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from streamreid import registry
from streamreid.cli import box_options, model_options, track_options
from streamreid.errors import InputError

if TYPE_CHECKING:
    from streamreid.synthetic.crowd import Crowd

_CROWD, _OWN, _RUNNING = "Generated footage", "A service started for the run", "A running service"


def bench(
    cameras: Annotated[int, Option(help="Cameras that send at once.")] = 4,
    fps: Annotated[
        float | None, Option(metavar="RATE", help="Frames a second of each.", show_default="25, or the video's")
    ] = None,
    seconds: Annotated[float, Option(help="How long to measure.")] = 10.0,
    warm_up: Annotated[float, Option(metavar="SECONDS", help="How long to send before that.")] = 3.0,
    budget: Annotated[float, Option(metavar="MS", help="The p99 latency within which cameras are held.")] = 20.0,
    search: Annotated[bool, Option(help="Go on to find how many cameras hold, in about a minute.")] = True,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw into this .png, .svg or .pdf file.")] = None,
    video: Annotated[str | None, Option(metavar="FILE", help="Your own footage, by which to size a site.")] = None,
    tracks: Annotated[
        Path | None, Option(metavar="FILE", help="The tracks of --video. Without them, --detector finds the people.")
    ] = None,
    detector: model_options.Detector = None,
    people: Annotated[
        int | None, Option(help="People in each frame.", show_default="10", rich_help_panel=_CROWD)
    ] = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="The frames' size.", show_default="1920x1080", rich_help_panel=_CROWD)
    ] = None,
    gallery: Annotated[
        int | None,
        Option(min=0, max=10**6, help="Identities that it holds.", show_default="1000", rich_help_panel=_OWN),
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME|FILE", help="Its network.", rich_help_panel=_OWN)] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="Its identity settings.", rich_help_panel=_OWN)] = None,
    service_cores: Annotated[
        int | None, Option(metavar="N", help="Pin it to N cores, and the clients to the rest.", rich_help_panel=_OWN)
    ] = None,
    address: Annotated[str | None, Option(help="Its address.", rich_help_panel=_RUNNING)] = None,
    key: Annotated[Path | None, Option(metavar="FILE", help="An admin key.", rich_help_panel=_RUNNING)] = None,
    yes: Annotated[bool, Option("--yes", help="Go on although it is in use.", rich_help_panel=_RUNNING)] = False,
    track_format: track_options.TrackFormat = None,
    first_frame: track_options.FirstFrame = None,
    frame_column: track_options.FrameColumn = None,
    person_class: track_options.PersonClass = None,
    sensor: track_options.Sensor = None,
    start: track_options.Start = None,
    track_size: box_options.TrackSize = None,
    box_origin: box_options.BoxOrigin = None,
) -> None:
    """Measure latency, and how many cameras this machine holds."""
    import psutil

    from streamreid.bench.camera_cost import Detecting, measure_camera
    from streamreid.bench.clip import Clip, load_clip
    from streamreid.bench.load import Schedule
    from streamreid.bench.report import as_table
    from streamreid.bench.service import borrowed_service, own_service, split_cores
    from streamreid.bench.session import cameras_that_fit, run_bench
    from streamreid.bench.site import Machine, size_site
    from streamreid.cameras.geometry import Geometry, parse_size
    from streamreid.cameras.recording import load_recording, load_untracked
    from streamreid.cameras.times import start_seconds
    from streamreid.models import DEFAULT_DETECTOR, detector_file, network_file
    from streamreid.service.server import cores
    from streamreid.settings import Settings, checked, read_table
    from streamreid.tracks import ReadOptions

    if address:
        _refuse("a running service", gallery=gallery, model=model, config=config, service_cores=service_cores)
    else:
        _refuse("a service started for the run", key=key, yes=yes or None)
    if video is None:
        _refuse("generated footage: give --video", tracks=tracks, detector=detector)
    else:
        _refuse("--video", people=people, size=size)
    if tracks:
        _refuse("--tracks", detector=detector)
    if not 0 < budget <= 60_000:
        raise InputError(f"the budget must be above 0 and at most 60,000 ms, not {budget:g}")
    # The client's usual timeout, unless that would cut off frames that are within the budget.
    schedule = checked(Schedule(cameras, seconds, warm_up, max(0.2, 2 * budget / 1e3)), Schedule, "the options")
    gallery = (0 if address else 1000) if gallery is None else gallery
    settings, (own_cores, other_cores) = read_table(config, "identity", Settings), split_cores(service_cores)
    if plot:
        from streamreid.evaluation import plots  # matplotlib is slow to import

        plots.prepare(plot)
    footage: Crowd | Clip
    recording = detecting = cost = None
    if video and tracks:
        options = ReadOptions(track_format, first_frame, frame_column, person_class, sensor)
        geometry = Geometry(None if track_size is None else parse_size(track_size), box_origin)
        recording = load_recording(
            sensor or "bench", video, tracks, options, fps=fps, start=start_seconds(start), geometry=geometry
        )
        footage = load_clip(recording)
        _note(*recording.notes)
    elif video:
        registry.require_extras(["tracker"], "bench --video without --tracks")
        recording = load_untracked("bench", video, fps)
        detecting = Detecting(detector_file(detector or DEFAULT_DETECTOR))
    else:
        footage = _crowd(people, fps, size, gallery)
    if cameras > (most := cameras_that_fit((recording or footage).size)):
        raise InputError(f"this machine has memory for the frames of {most} such cameras, not {cameras}")

    network = network_file(model) if model else None  # here, where a download can be seen
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # so that the processes are ended
    service = borrowed_service(address, key, yes) if address else own_service(settings, network, gallery, own_cores)
    with service as target:
        if address:
            _note(f"the bench's people go into the gallery at {address}, and are forgotten at the end")
        machine = Machine(cores(), psutil.virtual_memory().available)
        if recording:
            _note("measuring one camera on the video")
            cost = measure_camera(target, recording, detecting)
            if detecting:
                footage = load_clip(replace(recording, rows=cost.rows))
        if isinstance(footage, Clip):
            _note(f"playing {len(footage.frames) / footage.fps:.0f} s of the video in a loop")
        run, figures = run_bench(target, footage, schedule, budget / 1e3 if search else None, other_cores)
        figures["site"] = cost and size_site(cost, figures, machine)
        typer.echo(json.dumps(figures) if as_json else as_table(figures))
    if plot:
        from streamreid.bench.plot import draw

        draw(run, figures, cost, plot)


def _crowd(people: int | None, fps: float | None, size: str | None, gallery: int) -> Crowd:
    from streamreid.settings import checked
    from streamreid.synthetic.crowd import Crowd

    sides = re.fullmatch(r"(\d{1,9})x(\d{1,9})", size or "", re.IGNORECASE)
    if size is not None and not sides:
        raise InputError(f"the size must be WIDTHxHEIGHT, such as 1920x1080, not {size!r}")
    given = {"people": people, "fps": fps, "size": sides and (int(sides[1]), int(sides[2])), "known": gallery}
    return checked({name: value for name, value in given.items() if value is not None}, Crowd, "the options")


def _refuse(where: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} does not go with {where}")


def _note(*notes: str) -> None:
    from streamreid.text import printable

    for note in notes:
        typer.echo(printable(note), err=True)
