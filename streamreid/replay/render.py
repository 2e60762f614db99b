"""`replay --render`: a second pass over the videos, once the identities are final."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing

import cv2

from streamreid.cameras.video import Cursor, open_video
from streamreid.decisions import Decision
from streamreid.drawing.boxes import draw_identities
from streamreid.drawing.contact_sheet import CaptionedCrop, contact_sheet, cut_crop, save_picture, spread
from streamreid.errors import StreamReidError
from streamreid.replay.output import OutputFolder
from streamreid.replay.run import Outcome

_OVERVIEW_ROWS = 100


def render(outcomes: Sequence[Outcome], folder: OutputFolder, on_frame: Callable[[], object]) -> None:
    chosen = _choose_views(outcomes)
    views: dict[int, list[CaptionedCrop]] = defaultdict(list)
    for outcome in outcomes:
        _annotate(outcome, folder, chosen, views, on_frame)
    for identity, seen in views.items():
        seen.sort(key=lambda view: view.time)
        save_picture(folder.sheet(identity), contact_sheet({identity: seen}))
    save_picture(folder.overview, contact_sheet({key: views[key] for key in sorted(views)[:_OVERVIEW_ROWS]}))


def _choose_views(outcomes: Sequence[Outcome]) -> set[tuple[str, int, int]]:
    """The camera, frame and identity of the crops to keep, spread over each identity's boxes."""
    boxes = defaultdict(list)
    for outcome in outcomes:
        for index, _, identity in outcome.rows(outcome.final):
            if identity is not None:
                boxes[identity].append((outcome.recording.camera, index, identity))
    return {key for keys in boxes.values() for key in spread(keys)}


def _annotate(
    outcome: Outcome,
    folder: OutputFolder,
    chosen: set[tuple[str, int, int]],
    views: dict[int, list[CaptionedCrop]],
    on_frame: Callable[[], object],
) -> None:
    recording = outcome.recording
    path = folder.video(recording.camera)
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), recording.fps, recording.size)
    if not writer.isOpened():
        raise StreamReidError(f"cannot write {path}")
    try:
        with closing(open_video(recording.video)) as video:
            cursor = Cursor(video)
            for index, time in enumerate(recording.times):
                if (image := cursor.image(index)) is None:
                    break
                rows = recording.rows.get(index, [])
                identities = [outcome.final[index].get(row.track_id) for row in rows]
                for row, identity in zip(rows, identities, strict=True):
                    if identity is not None and (recording.camera, index, identity) in chosen:
                        views[identity] += filter(None, [cut_crop(image, row.box, recording.camera, time)])
                decisions = [Decision(0, who, "undecided" if who is None else "confirmed") for who in identities]
                draw_identities(image, [row.box for row in rows], decisions)
                writer.write(image)
                on_frame()
    finally:
        writer.release()
