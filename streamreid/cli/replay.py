"""`streamreid replay`."""

import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Option

from streamreid import models, registry
from streamreid.cli import box_options, model_options, track_options
from streamreid.errors import InputError, StreamReidError


def replay(
    *,
    camera: Annotated[
        list[tuple[str, str, str]] | None,
        Option(metavar="NAME VIDEO TRACKS", help="A camera's name, its video and its tracks. Repeat for each camera."),
    ] = None,
    video: Annotated[
        list[tuple[str, str]] | None,
        Option(metavar="NAME VIDEO", help="A camera that has no tracks, in which --detector finds the people."),
    ] = None,
    out: Annotated[
        Path, Option(metavar="DIR", help="Where to write NAME.txt, NAME.live.txt, visits.csv and report.html.")
    ],
    detector: model_options.Detector = None,
    model: model_options.Model = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="The settings file.")] = None,
    render: Annotated[bool, Option("--render", help="Also write annotated videos and contact sheets.")] = False,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Decode and describe on a Ray cluster, or on `local`.")
    ] = None,
    fps: track_options.Fps = None,
    track_format: track_options.TrackFormat = None,
    first_frame: track_options.FirstFrame = None,
    frame_column: track_options.FrameColumn = None,
    person_class: track_options.PersonClass = None,
    sensor: track_options.Sensor = None,
    start: track_options.Start = None,
    track_size: box_options.TrackSizes = None,
    box_origin: box_options.BoxOrigin = None,
) -> None:
    """Give identities to the people in recorded cameras, merged by time, as fast as they run."""
    from tqdm import tqdm

    from streamreid.cameras.geometry import Geometry, parse_size
    from streamreid.cameras.recording import load_recording, load_untracked
    from streamreid.cameras.times import start_seconds
    from streamreid.identity.engine import Engine
    from streamreid.replay import render as rendering
    from streamreid.replay.output import OutputFolder
    from streamreid.replay.run import run_replay
    from streamreid.replay.summary import summary
    from streamreid.replay.tracking import tracked
    from streamreid.replay.visit_files import visit_files
    from streamreid.service.config import read_config
    from streamreid.text import printable
    from streamreid.tracks import ReadOptions
    from streamreid.visits.recorder import VisitRecorder

    camera, video = camera or [], video or []
    if not camera and not video:
        raise InputError("give --video NAME VIDEO, or --camera NAME VIDEO TRACKS, for each camera")
    if detector and not video:
        raise InputError("--detector is for --video: a --camera has tracks already")
    site = read_config(config, serving=False, model=model)
    settings, model = site.identity, site.service.model
    dated = start_seconds(start)
    recorder = VisitRecorder(site.places, dated or 0.0)
    names = [name for name, *_ in camera]
    given: list[tuple[str, ...]] = [*camera, *video]
    folder = OutputFolder(out, [name for name, *_ in given], [path for _, *paths in given for path in paths], render)
    options = ReadOptions(track_format, first_frame, frame_column, person_class, sensor)
    sizes = {name: parse_size(size) for name, _, size in (text.rpartition("=") for text in track_size or ())}
    if unknown := sizes.keys() - {"", *names}:
        raise InputError(f"--track-size: there is no camera {min(unknown)!r}")
    geometry = {name: Geometry(sizes.get(name, sizes.get("")), box_origin) for name in names}
    recordings = [
        load_recording(name, file, Path(tracks), options, fps=fps, start=dated, geometry=geometry[name])
        for name, file, tracks in camera
    ]
    untracked = [load_untracked(name, file, fps) for name, file in video]
    folder.replaceable()  # or refuses, before the work is done
    engine = Engine(settings, model=model)
    frames, to_track = (sum(len(each.times) for each in some) for some in (recordings + untracked, untracked))
    weights = models.detector_file(detector or models.DEFAULT_DETECTOR) if video else None
    try:
        out.mkdir(parents=True, exist_ok=True)
        engine.warm_up()
        with ExitStack() as stack:
            pool = None
            if ray is not None:
                registry.require_extras(["ray"], "ray")
                from streamreid_plugins.cluster import connect

                cluster = stack.enter_context(closing(connect(ray)))
                pool = cluster.pool(settings.features, model, len(given))
            began = time.perf_counter()
            if untracked:
                with tqdm(total=to_track, desc="track", unit="frame", disable=None) as progress:
                    recordings += tracked(untracked, weights, progress.update)
            progress = stack.enter_context(tqdm(total=frames, desc="replay", unit="frame", disable=None))
            outcomes = run_replay(engine, recordings, pool, progress.update, recorder)
            seconds = time.perf_counter() - began
        footage = max(recording.times[-1] + 1 / recording.fps for recording in recordings)
        folder.write(outcomes, visit_files(recorder, settings.max_age, dated, footage))
        if render:
            with tqdm(total=frames, desc="render", unit="frame", disable=None) as progress:
                rendering.render(outcomes, folder, progress.update)
    except OSError as error:
        raise StreamReidError(f"cannot write to {out}: {error}") from error
    print(summary(outcomes, engine.skipped, seconds))
    pictures = "NAME.annotated.mp4, identities.jpg, " * render
    print(f"Wrote NAME.txt, NAME.live.txt, {pictures}visits.csv and report.html to {out}")
    for file in folder.left_over():
        print(printable(f"{file} is from an earlier replay, and its numbers mean other people"))
