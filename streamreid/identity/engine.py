"""The engine: frames and tracks in, decisions out.

follow -> choose crops -> describe -> fuse -> weigh -> assign -> revise with hindsight
"""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cache
from math import inf, log2
from typing import Any

import numpy as np

from streamreid import crops, limits
from streamreid.boxes import BoxForms
from streamreid.decisions import Decision, Event, LiveTrack
from streamreid.errors import InputError
from streamreid.features.describer import Describer, Samples, from_embeddings
from streamreid.identity import assignment, hindsight, recolouring
from streamreid.identity.appearance.fusion import Fusion
from streamreid.identity.corrections import Corrections
from streamreid.identity.evidence.swaps import Swap
from streamreid.identity.gallery.saved import Saved
from streamreid.identity.gallery.stays import Sample, Stay
from streamreid.identity.people import People
from streamreid.identity.site import Site
from streamreid.identity.threads import use_one_thread
from streamreid.identity.track_state import TrackState
from streamreid.identity.tracking import sampling
from streamreid.identity.tracking.cameras import Camera, view_of
from streamreid.identity.tracking.following import Follower
from streamreid.identity.tracking.sampling import Plan
from streamreid.identity.tuning import Tuning
from streamreid.settings import Settings, checked

_TEACHING_WEIGHT = 8.0  # of each stay counts towards its camera's mean, so that all people count alike
_LIGHT_CROPS = 3  # in a row show that a camera has switched between colour and grey
_SWAP_CANDIDATES = 24  # stays that each side of a swap is compared with
_SETTLED_WEIGHT = 2.0  # that a settled stay gains before it is weighed again, or a quarter of its own
_REVIEWED = 100  # the latest stays, whose people are reviewed after a round of learning or at a recording's end
_STEP_SECONDS = 0.025  # between two frames buy one step of upkeep, and so does each crop
_MOST_STEPS = 16
_SWEEP_SECONDS = 1.0  # between two looks for silent cameras


class Engine:
    """Holds all identity logic. It has no clock of its own: the same input gives the same decisions.

    `model` is an ONNX re-identification network. `tuning` is for experiments on the engine itself.
    Use an engine from one thread at a time.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        model: str | os.PathLike[str] | None = None,
        tuning: Tuning | None = None,
    ) -> None:
        self.settings = checked(settings or Settings(), Settings, "settings")
        self.describer = Describer(self.settings.features, model)
        tuning = tuning or Tuning()
        self._tuning = tuning = tuning if model is None else tuning.with_network(self.describer.heavy)
        self._site = Site(self.settings, self.describer, tuning)
        self.clock = self._site.clock
        self.people = People(self._site)
        self.corrections = Corrections(self._site)
        self.saved = Saved(self._site)
        self.skipped: Counter[str] = Counter()
        """Boxes of which no crop could be taken, by reason."""
        self._box_forms = BoxForms()
        self._plan: Plan | None = None  # the frame between `match` and `decide`, its tracks, and those with a new crop
        self._states: list[TrackState] = []
        self._described: list[TrackState] = []
        self._turn = 0
        self._kept = self._swept = 0.0
        use_one_thread()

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
        pictured: Iterable[int] | None = None,
    ) -> list[Decision]:
        """One decision for each box (x1, y1, x2, y2) of a BGR, BGRA or grey uint8 frame; `timestamp` is in seconds.

        `run` names the tracker's run, for trackers that restart and give the same ids again. With `embeddings`, one
        row a box, the frame may be None. `pictured` holds the indices of the boxes that the frame shows, if the others
        are only last known places.
        """
        size = None
        if frame is not None or embeddings is None:
            frame = crops.checked_frame(frame)
            size = frame.shape[1], frame.shape[0]
        plan = self.plan(camera, size, boxes, track_ids, timestamp, run, pictured)
        if embeddings is not None:
            embeddings = crops.checked_embeddings(embeddings, len(plan.track_ids))
            if plan.track_ids:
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
        pictured: Iterable[int] | None = None,
        most_crops: int | None = None,
    ) -> Plan:
        """Check a frame of `size` (width, height) and choose its crops. Changes no track and nobody.

        A caller who is short of time gives `most_crops`, which go to the tracks that need them most.
        """
        known = self._site.cameras.get(camera) if isinstance(camera, str) else None
        if known is None:
            crops.checked_label(camera, "a camera's name")
            self._site.cameras.displaced()
        if run != "":
            crops.checked_label(run, "a tracker run")
        seconds = crops.checked_timestamp(timestamp)
        if size is not None:
            size = width, height = int(size[0]), int(size[1])
            if not (0 < width <= limits.FRAME_SIDE and 0 < height <= limits.FRAME_SIDE):
                raise InputError(f"the frame is {width}x{height}; each side must be 1 to {limits.FRAME_SIDE} pixels")
        corners, ids = crops.checked_tracks(boxes, track_ids)
        shown = sampling.ALL_PICTURED
        if pictured is not None:
            shown = np.isin(np.arange(len(ids)), crops.checked_indices(pictured, len(ids)))
        tone = known.tone.curves if known else None
        if not ids:
            return Plan(camera, run, seconds, ids, corners, tone, sampling.NO_MEASURES, 0, [], sampling.NO_REGIONS)
        follower = known.follower if known else Follower(camera, self._tuning)
        step = follower.pace(known.clock.peek(seconds) if known else 0.0)
        measures, (width, height) = np.zeros(len(ids), sampling.MEASURE), size or (0, 0)
        most = sampling.MOST_CROPS if most_crops is None else most_crops
        faults, count, withheld = sampling.choose(
            measures, corners, width, height, follower.schedule, follower.slots(run, ids, step),
            follower.elapsed + step, step, follower.usual, shown, most, self._tuning.array,
        )  # fmt: skip
        self._box_forms.check(camera, corners, size, faults > 0)
        regions = np.empty((count, 4), np.int32) if count else sampling.NO_REGIONS
        wanted = sampling.list_wanted(measures, regions) if count else []
        return Plan(camera, run, seconds, ids, corners, tone, measures, faults, wanted, regions, withheld)

    def match(self, plan: Plan, samples: Samples) -> None:
        """Fuse the plan's crops into their tracks. `decide` must come next."""
        if len(samples) != len(plan.wanted):
            raise InputError(f"{len(plan.wanted)} crops were wanted, but {len(samples)} came")
        self._site.accept(samples.space, samples.parts)
        camera, states = self._follow(plan)
        quality = plan.measures["quality"].tolist()
        for row, index in enumerate(plan.wanted):
            self._fuse(camera, states[index], samples, row, quality[index])
            self._described.append(states[index])
        for grey in set(samples.grey.tolist()):
            recolouring.apply_if_due(self._site, self.describer, camera, grey)
        self._site.learner.note(len(samples))

    def decide(self, plan: Plan, keep_up: bool = True) -> list[Decision]:
        """Weigh and assign the tracks that have a new crop, and return the decision for each box.

        A caller who wants to pass them on first gives `keep_up=False`, and then calls `keep_up`.
        """
        _, states = self._follow(plan)
        for state in self._described:
            if state.stay.live:
                self._assign(state)
                self._site.note_feet(state.stay)
        self._plan, self._described = None, []
        decisions = [state.decision for state in states]
        if keep_up:
            self.keep_up(plan)
        return decisions

    def keep_up(self, plan: Plan) -> None:
        """The hindsight, learning and expiry that follow a frame: a few short steps, as many as there is time for."""
        site = self._site
        now = site.clock.now
        if now - self._kept >= _STEP_SECONDS or plan.wanted:
            if plan.wanted or site.learner.busy or site.agenda.is_due(now) or site.gallery.roster.may_expire:
                self._work(min(max(int((now - self._kept) / _STEP_SECONDS), len(plan.wanted)), _MOST_STEPS))
            self._kept = now
        if now - self._swept > _SWEEP_SECONDS:
            self._swept = now
            self._end_silent()

    def _follow(self, plan: Plan) -> tuple[Camera, list[TrackState]]:
        """Take the frame in, once: move the clocks and the tracks on."""
        site = self._site
        camera = site.cameras.get(plan.camera) or site.camera(plan.camera)
        if plan is self._plan:
            return camera, self._states
        self._plan, self._states = plan, []
        follower, step = camera.follower, camera.clock.advance(plan.timestamp)
        site.events.timestamp = plan.timestamp
        if ended := follower.advance(step):
            site.end(ended)
        if plan.track_ids:
            slots, begun = follower.follow(plan, camera.clock.now)
            for track in begun:
                site.begin(camera, track)
            self._states = [site.states[track] for track in follower.in_view]
            site.gallery.table.extend(follower.schedule, follower.sights, slots)
            if plan.faults:
                self.skipped.update(sampling.FAULTS[fault] for fault in plan.measures["fault"] if fault)
        else:
            follower.see_nobody()
        return camera, self._states

    def _fuse(self, camera: Camera, state: TrackState, samples: Samples, row: int, quality: float) -> None:
        """Add a crop to its stay's look, and learn from it."""
        site, tuning, follower = self._site, self._tuning, camera.follower
        grey, vector, moment = samples.grey.item(row), samples.vectors[row], follower.moment(state.track)
        view, fusion = view_of(camera.index, grey), state.fusion
        state.other_light = state.other_light + 1 if fusion and view != fusion.view else 0
        if fusion and state.other_light:
            if state.other_light < _LIGHT_CROPS:
                follower.rest(state.track, tuning.quick, fusion.weight)
                return
            site.cut(state, moment)
            fusion, state.other_light = None, 0
        fusion = state.fusion = fusion or Fusion(site.metric, view)
        weight = fusion.worth(quality, samples.sharpness.item(row))
        if fusion.weight < _TEACHING_WEIGHT:
            site.metric.learn_mean(view, vector, weight / _TEACHING_WEIGHT)
        if samples.histograms is not None and samples.crops is not None:
            camera.tone.learn(samples.histograms[row], grey, weight)
            if camera.tone.is_young(grey) and not (state.stay.sample and state.stay.sample.weight >= weight):
                state.stay.sample = Sample(samples.crops[row].copy(), vector.copy(), weight)
        look, residual = fusion.add(vector, weight, moment)
        site.gallery.describe(state.stay, look)
        wait = sampling.wait_after(fusion.weight, state.settled, tuning)
        if fusion.crops > 1:
            swap = site.swaps.likeliest(fusion.cuts(), moment.calm)
            if moment.calm and swap.odds < tuning.teach_odds:
                site.metric.learn_within(view, residual)
            if swap.odds > tuning.suspect_odds:
                self._examine(state, fusion, swap)
                wait = tuning.quick
        follower.rest(state.track, wait, fusion.weight)

    def _examine(self, state: TrackState, fusion: Fusion, swap: Swap) -> None:
        """Cut the stay if its track has likely been swapped. Who the later side is, is then decided as for any stay."""
        site = self._site
        if swap.weight < self._tuning.swap_weight:
            return
        before, after = fusion.sides(swap.row)
        later, earlier = site.likenesses([after, before], _SWAP_CANDIDATES, without=state.stay)
        if swap.odds * site.swaps.second_look(earlier, later, state.stay.identity) > self._tuning.swap_odds:
            site.gallery.describe(state.stay, before)
            site.cut(state, fusion.moments[swap.row])
            site.gallery.describe(state.stay, after)
            fusion.cut(swap.row)

    def _assign(self, state: TrackState) -> None:
        """Weigh a track's stay against the gallery, and give it to the likeliest person or a number of its own."""
        site, tuning, stay, gallery = self._site, self._tuning, state.stay, self._site.gallery
        weight, present = state.fusion.weight if state.fusion else 0.0, stay.identity
        if state.settled and weight - state.weighed < min(state.weighed / 4, _SETTLED_WEIGHT):
            return
        doubled = not state.weighed or int(log2(1 + weight)) > int(log2(1 + state.weighed))
        state.weighed = weight
        if doubled:
            gallery.table.looks.commonness[stay.row] = site.judge.commonness(stay)
        answers = site.answers(stay)
        choice, lead = (present, inf) if gallery.is_pinned(stay) else assignment.choose(answers, present, tuning)
        state.settled = lead > tuning.settled and weight > 1
        if choice is None and weight >= tuning.glimpse:
            choice = present if present and present.stays == [stay] else gallery.found()
        if choice is present:
            site.publish(state, answers)
        else:
            site.apply(gallery.move([stay], choice), {stay: answers})
        rival = assignment.rival_of(answers, choice)
        if rival and (state.dispute != (choice, rival) or weight >= state.disputed * (1 + tuning.dispute_growth)):
            state.dispute, state.disputed = (choice, rival), weight
            site.agenda.add(stay)

    def _review(self, stay: Stay, ahead: float = 0.0) -> None:
        """Regroup a stay with those of the people who it might be, as if it were `ahead` seconds later."""
        site, table = self._site, self._site.gallery.table
        if table.holds(stay) and table.looks.weights[stay.row]:
            now, usual = site.clock.now + ahead, site.statistics.usual_weight
            groups = hindsight.review(stay, site.answers(stay), table, site.judge, now, usual, self._tuning)
            site.apply(site.gallery.regroup(groups))
            for group in groups:
                if not group.identities and stay not in group.stays:  # set aside, and perhaps someone else
                    for other in group.stays:
                        site.agenda.add(other)
        site.tidy(stay)

    def _work(self, steps: int) -> None:
        """Learning takes three steps for each of hindsight, while both have work."""
        site, learner, agenda = self._site, self._site.learner, self._site.agenda
        for _ in range(steps):
            self._turn += 1
            if (self._turn % 4 == 0 or not learner.busy) and agenda.is_due(site.clock.now):
                self._review(agenda.take())
            elif not learner.busy:
                break
            elif learner.step():
                for stay in site.gallery.latest_of_each(_REVIEWED):
                    agenda.add(stay)
        for stay in agenda.take_excess():
            site.tidy(stay)
        site.floors.refit()
        site.expire(4 * steps)

    def _end_silent(self) -> None:
        """End the tracks of cameras that have stopped sending."""
        site = self._site
        for camera in site.cameras.values():
            if camera.follower.tracks and site.clock.now - camera.clock.now > camera.follower.timeout:
                site.end(list(camera.follower.tracks.values()))

    def take_events(self) -> list[Event]:
        """The changes since the last call, oldest first."""
        return self._site.events.take()

    def live_tracks(self) -> list[LiveTrack]:
        """Every track that has not ended."""
        in_view = {track for camera in self._site.cameras.values() for track in camera.follower.in_view}
        return [
            LiveTrack(track.camera, track.run, state.decision, track in in_view)
            for track, state in self._site.states.items()
        ]

    def idle(self, seconds: float) -> None:
        """Say that time has passed in which no camera sent a frame."""
        if not self._site.cameras and not self.people:
            return  # so that decisions do not depend on how long a new service waited for its first frame
        self._site.clock.wait(seconds)
        self._end_silent()
        self._work(4 * _MOST_STEPS)

    def end_camera(self, camera: str) -> None:
        """End a camera's tracks now, as at the end of a recording, and give hindsight a last look at them."""
        if camera in self._site.cameras:
            self._site.end(list(self._site.cameras[camera].follower.tracks.values()))
            self._work(4 * _MOST_STEPS)
            if not self._site.states:
                for stay in self._site.agenda.take_late(2 * _REVIEWED):
                    self._review(stay, self._tuning.late)

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no frame waits for that."""
        _load_kernels()
        self.describer.describe(crops.cut(_noise(), np.array([[0, 0, 64, 128]]), self.describer.size))


def _noise() -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (128, 512, 3), np.uint8)


@cache
def _load_kernels() -> None:
    """Take a scratch engine through every stage."""
    engine, frame = Engine(Settings(features="colour", max_identities=100)), _noise()
    boxes = [[16.0 * place, 0, 16.0 * place + 16, 64] for place in range(3)]
    for step in range(30):
        engine.update("camera", np.roll(frame, step, 1), boxes, [0, 1, 2 + step // 8], step)
