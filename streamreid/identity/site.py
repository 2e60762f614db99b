"""Everything that one engine knows, and the bookkeeping that keeps its tracks, stays and events in step."""

import numpy as np
from msgspec.structs import replace

from streamreid.decisions import Decision
from streamreid.errors import InputError
from streamreid.features.describer import Describer
from streamreid.features.tone import Tone
from streamreid.identity import assignment
from streamreid.identity.agenda import Agenda
from streamreid.identity.appearance.looks import Look
from streamreid.identity.appearance.metric import Metric
from streamreid.identity.events import Events
from streamreid.identity.evidence.floors import Floors
from streamreid.identity.evidence.judge import Answer, Judge
from streamreid.identity.evidence.statistics import PairStatistics
from streamreid.identity.evidence.swaps import Swaps
from streamreid.identity.gallery import anchors, exclusion
from streamreid.identity.gallery.changes import Change, Merged, Moved
from streamreid.identity.gallery.gallery import Gallery
from streamreid.identity.gallery.stays import EXIT, Identity, Stay
from streamreid.identity.learning import Learner
from streamreid.identity.track_state import TrackState, decision_of
from streamreid.identity.tracking.cameras import Camera, Cameras, view_of
from streamreid.identity.tracking.clock import SiteClock
from streamreid.identity.tracking.following import Moment, Track
from streamreid.identity.tuning import Tuning
from streamreid.settings import Settings


class Site:
    def __init__(self, settings: Settings, describer: Describer, tuning: Tuning) -> None:
        self.settings, self.tuning, self.space = settings, tuning, describer.space
        self.clock = SiteClock()
        self.cameras = Cameras(self.clock, settings.apart, tuning)
        self.metric = Metric(describer.parts, tuning)
        self.gallery = Gallery(settings, self.clock, self.metric)
        self.statistics = PairStatistics(tuning)
        self.floors = Floors(tuning)
        self.judge = Judge(self.gallery, self.cameras, self.statistics, self.floors, tuning)
        self.learner = Learner(self.metric, self.statistics, self.gallery.table, self.judge)
        self.swaps = Swaps(tuning)
        self.events = Events()
        self.states: dict[Track, TrackState] = {}
        self.agenda = Agenda(tuning.late)

    def accept(self, space: str, parts: tuple[int, ...]) -> None:
        """Check that vectors can be compared with the gallery. The first ones settle that: pixels or embeddings."""
        if space == self.space:
            return
        if self.metric.weights.any():
            raise InputError(
                f"this gallery is built on {self.space!r}, and cannot be compared with {space!r}: "
                "those need an engine, or a service and state folder, of their own"
            )
        self.space, self.metric = space, Metric(parts, self.tuning)
        self.metric.start_view(view_of(len(self.cameras), True))
        self.gallery.adopt(self.metric)
        self.learner = Learner(self.metric, self.statistics, self.gallery.table, self.judge)

    def camera(self, name: str) -> Camera:
        if name not in self.cameras:
            if displaced := self.cameras.displaced():
                self.end(list(displaced.follower.tracks.values()))
            index = self.cameras.add(name).index
            self.floors.forget(index)
            for grey in (True, False):
                self.metric.start_view(view_of(index, grey))
        return self.cameras[name]

    def begin(self, camera: Camera, track: Track) -> None:
        stay = self.gallery.open(track, camera.index)
        self.states[track] = TrackState(track, stay, Decision(track.track_id), camera.clock.now)
        camera.follower.attach(track, stay.row)

    def end(self, tracks: list[Track]) -> None:
        for track in tracks:
            state, camera = self.states.pop(track), self.cameras[track.camera]
            camera.follower.end(track)
            self.gallery.close(state.stay)
            self.agenda.add_ended(state.stay, self.clock.now)
            self.events.ended(track, camera.clock.timestamp, state.decision)

    def cut(self, state: TrackState, moment: Moment) -> None:
        """Close a track's stay at a moment, and go on in a new one."""
        before, state.stay = state.stay, self.gallery.cut(state.stay, state.track, moment.sights)
        self.cameras[state.track.camera].follower.attach(state.track, state.stay.row)
        state.weighed, state.settled, state.cut, state.dispute = 0.0, False, True, None
        self.agenda.add(before)

    def note_feet(self, stay: Stay) -> None:
        """Tell the floors where a live stay's person stands, if another camera has them too."""
        table = self.gallery.table
        for other in stay.identity.stays if stay.identity else ():
            if other.live and other.camera != stay.camera:
                low, high = sorted((stay, other), key=table.camera)
                sights = table.ends[low.row, EXIT], table.ends[high.row, EXIT]
                self.floors.note((table.camera(low), table.camera(high)), sights, low.row << 24 | high.row)

    def tidy(self, stay: Stay) -> None:
        """Keep the gallery bounded, once hindsight has had its chance with a stay."""
        if stay.identity:
            anchors.retire(self.gallery, stay.identity)
        elif not stay.live and self.gallery.table.holds(stay):
            self.gallery.discard(stay)

    def expire(self, most: int) -> None:
        """Drop unnamed people who are too old or too many: a few at a time, so that no frame waits long."""
        for _ in range(most):
            if not (person := self.gallery.roster.next_to_go()):
                return
            self.events.changed(self.gallery.drop(person))

    def unlearn(self, cameras: list[int]) -> None:
        """Erase what was learned of these cameras' people, and learn their means again from the gallery."""
        if not cameras:
            return
        for camera in self.cameras.values():
            if camera.index in cameras:
                camera.tone = Tone()
        looks, rows = self.gallery.table.looks, self.gallery.table.latest_first()
        views = [view_of(camera, grey) for camera in cameras for grey in (False, True)]
        rows = rows[np.isin(looks.views[rows], views)]
        self.metric.unlearn(views, looks.raw[rows], looks.views[rows])
        self.learner.restart()

    def likenesses(
        self, looks: list[Look], nearest: int, without: Stay | None = None, candidates: np.ndarray | None = None
    ) -> list[dict[Identity, float]]:
        """For each look, the log likelihood ratio of the people who are most like the first, or who have these rows.

        Looks that were taken from a stay are compared `without` it. They are compared with each other only, so their
        rarity is left out.
        """
        gallery, result, probe = self.gallery, [], self.gallery.anchor(looks[0])
        if candidates is None:
            candidates = gallery.candidates(probe, nearest, without)
        for look in looks:
            gallery.describe(probe, look)
            if not without:
                gallery.table.looks.commonness[probe.row] = self.judge.commonness(probe)
            result.append(self.judge.likenesses(probe, candidates))
        gallery.discard(probe)
        return result

    def state_of(self, stay: Stay) -> TrackState:
        assert stay.track
        return self.states[self.cameras[stay.camera].follower.tracks[stay.track]]

    def answers(self, stay: Stay) -> list[Answer]:
        return self.judge.answers(stay, self.gallery.candidates(stay))

    def apply(self, changes: list[Change], answers: dict[Stay, list[Answer]] | None = None) -> None:
        """Publish the gallery's changes, and see that each person they touch is in one place at a time."""
        touched: dict[Identity, None] = {}
        for change in changes:
            if isinstance(change, Moved) and change.stay.live:
                self.publish(self.state_of(change.stay), (answers or {}).get(change.stay))
            elif isinstance(change, Moved) and change.stay.identity:
                confidence = self.confidence(change.stay, change.stay.identity)
                sure = assignment.is_sure(confidence, self.settings.false_match_rate, self.tuning)
                self.events.changed(change, confidence, sure)
            else:
                self.events.changed(change)
            if isinstance(change, Merged):
                touched[change.target] = None
            elif isinstance(change, Moved) and change.stay.identity:
                touched[change.stay.identity] = None
        for person in touched:
            for stay in person.stays:
                if stay.live and self.state_of(stay).decision.identity != person.number:
                    self.publish(self.state_of(stay))
            if len(person.stays) > 1:
                lost = exclusion.overtaken(self.gallery, person, self.cameras.exclusive)
                self.end([self.state_of(stay).track for stay in lost])
                for change in exclusion.separate(self.gallery, person):
                    self.events.changed(change)

    def confidence(self, stay: Stay, person: Identity) -> float:
        """That a stay is the person who has it, on the present evidence."""
        if self.gallery.is_pinned(stay):
            return 1.0
        return assignment.chances(self.answers(stay), person, len(person.stays) > 1, 0, self.tuning)[0]

    def publish(self, state: TrackState, answers: list[Answer] | None = None) -> None:
        """Bring a track's decision up to date. A change of identity or status is an event."""
        old, table, usual = state.decision, self.gallery.table, self.statistics.usual_weight
        answers = self.answers(state.stay) if answers is None else answers
        new, evidence = decision_of(state, answers, table, usual, self.settings.false_match_rate, self.tuning)
        state.decision = new
        if (new.identity, new.status) != (old.identity, old.status):
            split = state.cut and new.identity != old.identity
            state.cut &= not split
            self.events.decided("split" if split else "decided", table.span(state.stay), old, new, evidence)

    def renamed(self, person: Identity) -> None:
        for state in [self.state_of(stay) for stay in person.stays if stay.live]:
            state.decision = replace(state.decision, name=person.name)
        self.events.named(person)
