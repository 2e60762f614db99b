"""Follows each camera's tracks from frame to frame: their starts, gaps, splits and ends."""

from collections import Counter

from streamreid import limits
from streamreid.decisions import Decision, Event, TrackId
from streamreid.identity import priors
from streamreid.identity.assignment import Assigner
from streamreid.identity.gallery import Gallery
from streamreid.identity.sampling import FAULTS, Plan
from streamreid.identity.tracks import Camera, Moment, Track
from streamreid.identity.upkeep import Upkeep

_TIMEOUT = 5.0  # seconds without a box after which a track has ended
_ENDED = 256  # ended tracks remembered for each camera, in case their id comes back
_PACE = 0.5  # seconds over which a track's speed is taken
_TOUCH = 0.15  # the overlap from which two boxes can be swapped
_GAP = 0.5  # seconds unseen that make a swap as likely as a full overlap does


class Follower:
    def __init__(self, gallery: Gallery, assigner: Assigner, upkeep: Upkeep) -> None:
        self._gallery, self._assigner, self._upkeep = gallery, assigner, upkeep
        self.skipped: Counter[str] = Counter()

    def follow(self, camera: Camera, plan: Plan) -> list[Track]:
        """Take in a frame's boxes. Returns the track of each."""
        camera.frames += 1
        now, timestamp, frame, run = camera.clock.now, plan.timestamp, camera.frames, plan.run
        tracks, back = [], []
        for track_id, box, fault, contact in zip(plan.track_ids, plan.boxes, plan.faults, plan.contact, strict=True):
            track = camera.tracks.get((run, track_id)) or self._start(camera, run, track_id, now, timestamp)
            tracks.append(track)
            stay = track.stay
            track.before = stay.end, stay.last, stay.box
            risk = contact if contact > _TOUCH else 0.0
            if track.frame != frame - 1 or now - stay.end > _GAP:
                risk = max(risk, min((now - stay.end) / _GAP, 1.0))
                back.append(track)
            stay.end, stay.last, track.frame = now, timestamp, frame
            if fault:
                self.skipped[FAULTS[fault]] += 1
            else:
                stay.box, stay.entry = box, stay.entry or box
                if track.crops and (risk > track.moment.risk if track.moment else risk > 0):
                    track.moment = track.this_moment(risk)
                if track.pace is None or now - track.pace[0] >= _PACE:
                    stay.earlier, track.pace = track.pace or (now, box), (now, box)
        for track in camera.in_view:
            if track.frame != frame:
                track.stay.in_view = False
                camera.departed.append(track.stay)
        camera.in_view = tracks
        for track in back:
            self._resume(camera, track)
        if len(camera.tracks) > len(tracks) and (
            now - camera.swept > 0.25 or len(camera.tracks) > limits.LIVE_TRACKS_PER_CAMERA
        ):
            camera.swept = now
            self.end_stale(camera, now)
        return tracks

    def _start(self, camera: Camera, run: str, track_id: TrackId, now: float, timestamp: float) -> Track:
        stay = self._gallery.new_stay(camera.name, now, timestamp, (run, track_id))
        stay.live = stay.in_view = True
        track = camera.tracks[run, track_id] = Track(track_id, run, stay, Decision(track_id), camera.frames - 1)
        track.namesake = camera.ended.pop((run, track_id), None)
        return track

    def _resume(self, camera: Camera, track: Track) -> None:
        """A track is back after a gap, in which another may have taken its identity."""
        stay = track.stay
        stay.in_view = True
        if stay.identity and next(self._gallery.clashes(stay, stay.identity), None):
            self.split(camera, track, track.this_moment(1.0))

    def split(self, camera: Camera, track: Track, moment: Moment) -> None:
        """Close the track's stay just before `moment`, and begin another there, with nothing known."""
        old = track.stay
        stay = self._gallery.new_stay(camera.name, moment.time, moment.timestamp, old.track)
        stay.end, stay.last, stay.entry, stay.box = old.end, old.last, moment.box, old.box
        stay.live = stay.in_view = True
        old.end, old.last, old.box = moment.before
        if old.earlier and old.earlier[0] >= old.end:
            old.earlier = None
        self._close(camera, track)
        camera.departed.append(old)
        track.restart(stay)
        self._assigner.publish(track, kind="split")

    def end_stale(self, camera: Camera, now: float) -> None:
        absent = [track for track in camera.tracks.values() if track.frame != camera.frames or now > camera.clock.now]
        excess = len(camera.tracks) - limits.LIVE_TRACKS_PER_CAMERA
        for index, track in enumerate(absent):
            if index < excess or now - track.stay.end > _TIMEOUT:
                self.end(camera, track)

    def end(self, camera: Camera, track: Track) -> None:
        if track.stay.in_view:
            camera.in_view = [other for other in camera.in_view if other is not track]
        self._close(camera, track)
        del camera.tracks[track.run, track.track_id]
        camera.ended[track.run, track.track_id] = track.stay
        if len(camera.ended) > _ENDED:
            del camera.ended[next(iter(camera.ended))]
        decision = track.decision
        self._gallery.events.append(
            Event(
                "ended", camera.clock.timestamp, decision.identity, name=decision.name, camera=camera.name,
                run=track.run, decision=decision,
            )
        )  # fmt: skip

    def _close(self, camera: Camera, track: Track) -> None:
        stay = track.stay
        self._gallery.close(stay)
        if track.arrival:
            priors.count_arrival(camera, [share * min(track.weight / 5, 1) for share in track.arrival])
        if stay.identity:
            self._upkeep.suspect(stay.identity)
