"""Altered copies of a scene, to see whether accuracy holds on footage that was not tuned to."""

from dataclasses import replace

import numpy as np

from benchmarks.scenes import Camera, corners, people_of, rows_by_frame


def _with_column(rows: np.ndarray, column: int, values: np.ndarray) -> np.ndarray:
    changed = rows.copy()
    changed[:, column] = values
    return changed


def _both(camera: Camera, column: int, change) -> dict[str, np.ndarray]:
    return {name: _with_column(rows := getattr(camera, name), column, change(rows)) for name in ("tracks", "truth")}


def backwards(camera: Camera) -> Camera:
    return replace(camera, **_both(camera, 0, lambda rows: camera.frames + 1 - rows[:, 0]))


def mirrored(camera: Camera) -> Camera:
    moved = _both(camera, 2, lambda rows: camera.size[0] - rows[:, 2] - rows[:, 4])
    return replace(camera, **moved, light=lambda picture, _: picture[:, ::-1])


def third_of_the_frames(camera: Camera) -> Camera:
    camera = camera.keep(camera.tracks[:, 0] % 3 == 0, truth=camera.truth[camera.truth[:, 0] % 3 == 0])
    return replace(camera, fps=camera.fps / 3, frames=camera.frames // 3, **_both(camera, 0, lambda r: r[:, 0] // 3))


def read_fast(camera: Camera) -> Camera:
    """A file read at 14 times its rate, with each frame stamped by the wall clock."""
    return replace(camera, fps=camera.fps * 14)


def dusk(camera: Camera) -> Camera:
    """The light falls steadily to about half, and reddens."""
    loss = np.array([0.6, 0.5, 0.35])
    return replace(camera, light=lambda picture, progress: (picture * (1 - loss * progress)).astype(np.uint8))


def grey_spell(camera: Camera) -> Camera:
    """The third quarter of the footage is grey."""

    def light(picture: np.ndarray, progress: float) -> np.ndarray:
        return picture.mean(axis=2).astype(np.uint8) if 0.5 <= progress < 0.75 else picture

    return replace(camera, light=light)


def sort_tracker(camera: Camera) -> Camera:
    """The same boxes, linked by SORT from the `trackers` library."""
    import supervision
    from trackers import SORTTracker

    tracker, rows = SORTTracker(frame_rate=camera.fps, minimum_consecutive_frames=1), rows_by_frame(camera.tracks)
    ids = np.full(len(camera.tracks), -1)
    for frame in range(1, camera.frames + 1):
        here = np.array(rows[frame], int)
        boxes = supervision.Detections(corners(camera.tracks[here]), confidence=np.ones(len(here)), data={"row": here})
        if len(tracked := tracker.update(boxes)):
            ids[tracked.data["row"]] = tracked.tracker_id
    return camera.keep(ids >= 0, tracks=_with_column(camera.tracks, 1, ids)[ids >= 0])


def true_tracker(camera: Camera) -> Camera:
    """The same boxes, each with its true person as the track id: a tracker that is already right in each camera."""
    tracks = _with_column(camera.tracks, 1, people_of(camera))
    keep = np.zeros(len(tracks), bool)
    keep[np.unique(tracks[:, :2], axis=0, return_index=True)[1]] = True
    keep &= tracks[:, 1] >= 0
    return camera.keep(keep, tracks=tracks[keep])


VARIATIONS = {
    "As recorded": lambda camera: camera,
    "Backwards": backwards,
    "Mirrored": mirrored,
    "A third of the frames": third_of_the_frames,
    "Read 14 times as fast": read_fast,
    "Light falling to half": dusk,
    "A grey spell": grey_spell,
    "SORT's tracks": sort_tracker,
    "True tracks": true_tracker,
}
