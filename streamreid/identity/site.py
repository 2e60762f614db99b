"""Everything that one engine knows, and the operations that span its parts."""

from concurrent.futures import Executor
from math import inf

from streamreid import limits
from streamreid.errors import InputError
from streamreid.features.describer import Describer, Samples
from streamreid.identity import priors
from streamreid.identity.assignment import Assigner
from streamreid.identity.calibration import Calibration
from streamreid.identity.clock import CameraClock, SiteClock
from streamreid.identity.following import Follower
from streamreid.identity.fusion import Fusion
from streamreid.identity.gallery import Gallery
from streamreid.identity.matching import Matcher
from streamreid.identity.tracks import Camera, Identity, Track
from streamreid.identity.upkeep import Upkeep
from streamreid.identity.weighting import Weighting
from streamreid.settings import Settings

_STEP_SECONDS = 0.025  # between two frames buy one step of upkeep
_MOST_STEPS = 8
_ENDS_PER_FRAME = 8
_ABANDONED = 60.0  # seconds of silence after which a camera's place may go to a new one


class Site:
    def __init__(self, settings: Settings, describer: Describer, background: Executor | None) -> None:
        self.space = describer.space
        self.clock = SiteClock()
        self.cameras: dict[str, Camera] = {}
        self.camera_names: dict[int, str | None] = {0: None}
        """By half of a view's number."""
        self.in_view = 0
        """Tracks in view of all cameras together."""
        self.gallery = Gallery(settings, self.clock, describer.parts)
        self.weighting = Weighting(settings.weighting, background)
        self.calibration = Calibration(lambda: self.gallery.metric.within.count)
        self.matcher = Matcher(self.gallery, self.calibration, self.weighting)
        self.fusion = Fusion(self.gallery, self.calibration)
        self.assigner = Assigner(self.gallery, self.matcher, settings.false_match_rate)
        self.upkeep = Upkeep(self.gallery, self.matcher, settings.false_match_rate)
        self.follower = Follower(self.gallery, self.assigner, self.upkeep)
        self._kept = self._swept = 0.0
        self._busy_frames = 0

    def accept(self, samples: Samples) -> None:
        """Check that samples can be compared with the gallery. The first ones settle that: pixels or embeddings."""
        if samples.space == self.space:
            return
        if self.gallery.metric.weights.any():
            raise InputError(
                f"this gallery is built on {self.space!r}, and cannot be compared with {samples.space!r}: "
                "those need an engine, or a service and state folder, of their own"
            )
        self.space = samples.space
        self.gallery.reshape(samples.parts)
        self.gallery.metric.make_room(2 * len(self.cameras) + 1)

    def check_room(self, name: str) -> Camera | None:
        """The camera whose place a new one would take, if all are taken."""
        if name in self.cameras or len(self.cameras) < limits.CAMERAS:
            return None
        oldest = min(self.cameras.values(), key=lambda camera: camera.clock.now)
        if self.clock.now - oldest.clock.now < _ABANDONED:
            raise InputError(f"there are {limits.CAMERAS} cameras already, which is the limit")
        return oldest

    def camera(self, name: str) -> Camera:
        if name not in self.cameras:
            index = len(self.cameras)
            if abandoned := self.check_room(name):
                self.end_camera(abandoned)
                index = self.cameras.pop(abandoned.name).index
            camera = self.cameras[name] = Camera(name, index, CameraClock(self.clock), [*priors.FIRST_ARRIVALS])
            self.camera_names[index + 1] = name
            self.gallery.metric.make_room(camera.view(True))
            self.gallery.metric.weights[[camera.view(False), camera.view(True)]] = 0
        return self.cameras[name]

    def end_camera(self, camera: Camera) -> None:
        for track in list(camera.tracks.values()):
            self.follower.end(camera, track)
        self.count_in_view()

    def keep_up(self, camera: Camera, crops: int) -> None:
        """The work after a frame with so many crops. It goes to frames without any, or with time to spare."""
        now = self.clock.now
        self._busy_frames = self._busy_frames + 1 if crops else 0
        spare = min(int((now - self._kept) / _STEP_SECONDS), _MOST_STEPS) - bool(crops)
        self._kept = now
        for _ in range(max(spare, self._busy_frames % _MOST_STEPS == 0)):
            if twins := self.upkeep.step(self.fusion.crops, camera.clock.unproven):
                self.merge(*twins)
        self.weighting.work(self.gallery.bags, self.fusion.crops)
        if now - self._swept > 1:
            self._swept = now
            self.end_stale(_ENDS_PER_FRAME)
        if crops or spare > 1 or self._swept == now:
            self.gallery.expire(2 + 2 * crops + max(spare, 0) * _MOST_STEPS)

    def end_stale(self, most: float = inf) -> None:
        """End the tracks of cameras that have fallen silent, stopping at the camera that brings it to `most`."""
        ended = 0
        for camera in self.cameras.values():
            if camera.tracks and self.clock.now > camera.clock.now:
                before = len(camera.tracks)
                self.follower.end_stale(camera, self.clock.now)
                ended += before - len(camera.tracks)
                if ended >= most:
                    self._swept -= 0.99  # go on in a hundredth of a second
                    break
        self.count_in_view()

    def count_in_view(self) -> None:
        self.in_view = sum(len(camera.in_view) for camera in self.cameras.values())

    def tracks_of(self, person: Identity) -> list[Track]:
        cameras = {stay.camera: None for stay in person.stays if stay.live}
        return [
            track for name in cameras for track in self.cameras[name].tracks.values() if track.stay.identity is person
        ]

    def merge(self, source: Identity, target: Identity) -> None:
        moved = self.tracks_of(source)
        self.gallery.merge(source, target)
        for track in self.tracks_of(target):
            if track in moved:
                track.odds[target] = (
                    track.odds.get(target, 0.0) + track.odds.get(source, 0.0) + track.odds.get(None, 1.0)
                )
            self.assigner.publish(track)
