"""`streamreid feed`. Every command imports this module, so it imports little."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

from streamreid.cli import box_options, model_options, service_options, track_options

_OWN_TRACKER = "Without --tracks"


def feed(
    camera: Annotated[str | None, Option(metavar="NAME", help="The camera's name.")] = None,
    video: Annotated[
        str | None,
        Option(metavar="SOURCE", help="An RTSP or HTTP URL, a USB device's number, a video, or a folder of pictures."),
    ] = None,
    tracks: Annotated[
        str | None, Option(metavar="FILE", help="A tracker's output, which may still be growing; - for standard input.")
    ] = None,
    address: service_options.ServiceAddress = None,
    key: service_options.Key = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="A settings file. Feeds all its cameras, or the one named.")
    ] = None,
    output: Annotated[
        Literal["jsonl", "csv", "mot"] | None, Option(help="Write every row, with its identity, to standard output.")
    ] = None,
    show: Annotated[bool, Option("--show", help="Draw the identities on the picture, in a window.")] = False,
    record: Annotated[
        str | None, Option(metavar="FILE", help="Write the video with the identities drawn, as .mp4, .mov or .mkv.")
    ] = None,
    fps: track_options.Fps = None,
    detector: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help=model_options.DETECTOR_HELP,
            show_default="motion",
            rich_help_panel=_OWN_TRACKER,
        ),
    ] = None,
    tracker: Annotated[
        str | None,
        Option(metavar="NAME", help="A tracker plugin, in place of bytetrack.", rich_help_panel=_OWN_TRACKER),
    ] = None,
    buffer: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="How long a live frame waits for its rows: 3 unless set.",
            rich_help_panel=track_options.PANEL,
        ),
    ] = None,
    time_offset: Annotated[
        float | None, Option(metavar="SECONDS", help="Added to the rows' times.", rich_help_panel=track_options.PANEL)
    ] = None,
    start: track_options.Start = None,
    track_format: track_options.TrackFormat = None,
    first_frame: track_options.FirstFrame = None,
    frame_column: track_options.FrameColumn = None,
    person_class: track_options.PersonClass = None,
    sensor: track_options.Sensor = None,
    track_size: box_options.TrackSize = None,
    box_origin: box_options.BoxOrigin = None,
) -> None:
    """Attach a camera or file to the service, with a tracker's output piped in or a tracker run here."""
    from streamreid.feed.run import run_feeds
    from streamreid.feed.settings import choose_cameras

    options = {
        "video": video,
        "tracks": tracks,
        "tracker": tracker,
        "detector": detector,
        "record": record,
        "fps": fps,
        "buffer": buffer,
        "time_offset": time_offset,
        "start": start,
        "format": track_format,
        "first_frame": first_frame,
        "frame_column": frame_column,
        "person_class": person_class,
        "sensor": sensor,
        "track_size": track_size,
        "box_origin": box_origin,
    }
    address, key = service_options.find_service(address, key, config)
    if not run_feeds(choose_cameras(config, camera, options), address, key, output, show):
        raise Exit(1)
