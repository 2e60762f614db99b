"""The engine: frames and tracks in, decisions out."""

import os
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Executor
from math import isfinite
from typing import Any

import numpy as np

from streamreid import crops, limits
from streamreid.decisions import Decision, Event, LiveTrack
from streamreid.errors import InputError
from streamreid.features.describer import Describer, Samples, from_embeddings
from streamreid.identity import sampling
from streamreid.identity.people import People
from streamreid.identity.sampling import Plan
from streamreid.identity.saved import Saved
from streamreid.identity.site import Site
from streamreid.identity.threads import use_one_thread
from streamreid.identity.tracks import Camera, Crop, Track
from streamreid.settings import Settings, checked

_SETTLED_CROPS = 1.0  # between two searches for a confirmed track


class Engine:
    """Holds all identity logic. It has no clock of its own: the same input gives the same decisions.

    `model` is an ONNX re-identification network. `background` runs the fits of `Settings.weighting`.
    Use an engine from one thread at a time.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        model: str | os.PathLike[str] | None = None,
        background: Executor | None = None,
    ) -> None:
        self.settings = checked(settings or Settings(), Settings, "settings")
        self.describer = Describer(self.settings.features, model)
        self._site = Site(self.settings, self.describer, background)
        self._pace = sampling.CLASSIC_PACE if model is None else sampling.NETWORK_PACE
        self.people = People(self._site)
        self.saved = Saved(self._site)
        use_one_thread()

    @property
    def skipped(self) -> Counter[str]:
        """Boxes of which no crop could be taken, by reason."""
        return self._site.follower.skipped

    def update(
        self,
        camera: str,
        frame: np.ndarray | None,
        boxes: Any,
        track_ids: Iterable[Any],
        timestamp: float,
        *,
        run: str = "",
        embeddings: Any = None,
    ) -> list[Decision]:
        """One decision for each box (x1, y1, x2, y2) of a BGR, BGRA or grey uint8 frame; `timestamp` is in seconds.

        `run` names the tracker's run, for trackers that restart and give the same ids again. With `embeddings`, one
        row a box, the frame may be None.
        """
        size = None
        if frame is not None or embeddings is None:
            frame = crops.checked_frame(frame)
            size = frame.shape[1], frame.shape[0]
        plan = self.plan(camera, size, boxes, track_ids, timestamp, run)
        if embeddings is not None:
            embeddings = crops.checked_embeddings(embeddings, len(plan.boxes))
            if plan.boxes:
                self.match(plan, from_embeddings(embeddings[plan.wanted]))
        elif plan.wanted and frame is not None:
            self.match(plan, self.describer.describe(crops.cut(frame, plan.regions, self.describer.size), plan.tone))
        return self.decide(plan)

    def plan(
        self,
        camera: str,
        size: tuple[int, int] | None,
        boxes: Any,
        track_ids: Iterable[Any],
        timestamp: float,
        run: str = "",
    ) -> Plan:
        """Check a frame of `size` (width, height) and choose its crops. Changes nothing."""
        known = self._site.cameras.get(camera) if isinstance(camera, str) else None
        if known is None:
            self._site.check_room(crops.checked_label(camera, "a camera's name"))
        if run != "":
            crops.checked_label(run, "a tracker run")
        try:
            seconds = float(timestamp)
        except (TypeError, ValueError, OverflowError):
            seconds = np.nan
        if not isfinite(seconds):
            raise InputError(f"the timestamp must be a finite number of seconds, not {timestamp!r:.40}")
        if size is not None:
            size = int(size[0]), int(size[1])
            if not 0 < min(size) <= max(size) <= limits.FRAME_SIDE:
                raise InputError(f"the frame is {size[0]}x{size[1]}; each side must be 1 to {limits.FRAME_SIDE} pixels")
        return sampling.make_plan(
            self._pace, known, camera, run, seconds, size, *crops.checked_tracks(boxes, track_ids)
        )

    def match(self, plan: Plan, samples: Samples) -> None:
        """Fuse the plan's crops into their tracks, and weigh those against the gallery. `decide` must come next."""
        site = self._site
        if len(samples) != len(plan.wanted):
            raise InputError(f"{len(plan.wanted)} crops were wanted, but {len(samples)} came")
        site.accept(samples)
        camera, tracks = self._take_in(plan)
        plan.revised = []
        # A correction fitted to one or two people would shift so fast that they no longer matched themselves.
        heed = 1.0 if site.gallery.metric.people > 2 else 0.1
        described = zip(plan.wanted, samples.vectors, samples.grey.tolist(), samples.sharpness.tolist(), strict=True)
        for row, (index, vector, grey, sharpness) in enumerate(described):
            track = tracks[index]
            crop = Crop(vector, camera.view(grey), sampling.worth(track, plan.quality[index], sharpness))
            if samples.histograms is not None:
                camera.tone.learn(samples.histograms[row], grey, crop.weight * heed)
            if site.fusion.swapped(track, crop):
                held = track.held
                site.follower.split(camera, track, track.moment or track.this_moment(0.0))
                site.fusion.add(track, held)
            sampling.rest(self._pace, track)
            if track.held:
                track.moment = track.moment or track.this_moment(0.0)
            elif not track.carried and (
                track.decision.status != "confirmed" or track.weight > track.weighed + _SETTLED_CROPS
            ):
                track.weighed = track.weight
                site.matcher.weigh(camera, track, len(site.cameras), site.in_view - len(tracks))
                plan.revised.append(track)
            else:
                site.fusion.contribute(track)

    def decide(self, plan: Plan, keep_up: bool = True) -> list[Decision]:
        """Assign the frame's tracks, and return the decision for each box.

        A caller who wants to pass them on first gives `keep_up=False`, and then calls `keep_up`.
        """
        site = self._site
        camera, tracks = self._take_in(plan)
        if plan.revised:
            for track in site.assigner.assign(camera, plan.revised):
                site.fusion.contribute(track)
        decisions = [track.decision for track in tracks]
        if keep_up:
            self.keep_up(plan)
        return decisions

    def keep_up(self, plan: Plan) -> None:
        """The learning, merging and expiry that follow a frame."""
        self._site.keep_up(self._site.camera(plan.camera), len(plan.wanted))

    def _take_in(self, plan: Plan) -> tuple[Camera, list[Track]]:
        site = self._site
        camera = site.camera(plan.camera)
        if plan.tracks is None:
            camera.clock.advance(plan.timestamp)
            site.gallery.timestamp = plan.timestamp
            site.in_view += len(plan.boxes) - len(camera.in_view)
            plan.tracks = site.follower.follow(camera, plan)
        return camera, plan.tracks

    def take_events(self) -> list[Event]:
        """The changes since the last call, oldest first."""
        events = list(self._site.gallery.events)
        self._site.gallery.events.clear()
        return events

    def live_tracks(self) -> list[LiveTrack]:
        """Every track that has not ended."""
        cameras = self._site.cameras.values()
        return [
            LiveTrack(camera.name, track.run, track.decision, track.stay.in_view)
            for camera in cameras
            for track in camera.tracks.values()
        ]

    def idle(self, seconds: float) -> None:
        """Say that time has passed in which no camera sent a frame."""
        self._site.clock.wait(seconds)
        self._site.end_stale()
        self._site.gallery.expire(256)

    def end_camera(self, camera: str) -> None:
        """End a camera's tracks now, as at the end of a recording."""
        if camera in self._site.cameras:
            self._site.end_camera(self._site.cameras[camera])

    def warm_up(self) -> None:
        """Compile or load every kernel now, on a scratch engine, so that no frame waits for that."""
        engine = Engine(Settings(max_identities=100))
        frame = np.random.default_rng(0).integers(0, 256, (128, 512, 3), np.uint8)
        boxes = [[16.0 * place, 0, 16.0 * place + 16, 64] for place in range(30)]
        for step in range(12):
            engine.update("camera", np.roll(frame, step % 2, 1), boxes, np.arange(30) + step // 8 * 30, step / 2)
        self.describer.describe(crops.cut(frame, np.array([[0, 0, 64, 128]]), self.describer.size))
