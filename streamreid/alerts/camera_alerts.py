"""Turns one camera's tracks into arrivals, and says what becomes of them.

The rules:
- A track that shows someone who is there already joins their arrival.
- Any other arrives once it is confirmed, or has been there for a while and is not. A mere flicker never does.
- A decision is believed only after it has stood for a moment.
- A track whose identity changes is still one body, so its arrival is corrected. It only leaves its arrival for that of
  someone who had dropped out of sight, or if another track shows the person whom it was taken for.
- Time runs on the camera's clock, and on the service's while no frame comes.
"""

from math import inf

from streamreid.alerts.arrivals import Arrival, InZone, Piece, Verdict
from streamreid.alerts.settings import AlertSettings
from streamreid.alerts.writer import AlertWriter
from streamreid.identity.tracking.following import TIMEOUT
from streamreid.visits.recorder import RecordedCamera, Trail
from streamreid.visits.steps import NOBODY, Revised, Seen
from streamreid.visits.stretches import GAP, Track

# All in seconds. Two looks and one hold must fit in the second within which a confirmation is announced.
_LOOK = 0.15  # between two looks at the tracks
_HOLD = 0.45  # for which a confirmation, its loss, or a step into a zone must stand
_WAIT = 2.0  # for which a track may be confirmed before it arrives without that, and for which a new guess must stand
_FLICKER = 0.5  # in view, under which a track is nobody's arrival
_ROUNDING = 0.002
_REMEMBERED = 200  # people who have left, to whose arrivals hindsight can still reach back
_PIECES = 16  # that are kept of an arrival, and arrivals of one person


class CameraAlerts:
    """`now` is on the service's clock."""

    def __init__(self, name: str, settings: AlertSettings, writer: AlertWriter, now: float) -> None:
        self.name, self._settings, self._writer = name, settings, writer
        self.present: list[Arrival] = []
        self._past: dict[int, list[Arrival]] = {}  # by identity, the latest last
        self._pieces: dict[Track, Piece] = {}
        self._camera: RecordedCamera | None = None
        self._clock = self._step = 0.0  # at the latest frame, and since the one before
        self._heard, self._timestamp, self._looked = now, -inf, -inf
        self._silence = 0.0  # the seconds without a frame after which the next look is due
        self._frames = 0  # the camera's count of frames at the latest look
        self._patience = settings.leave_after

    @property
    def idle(self) -> bool:
        return not (self.present or self._pieces or (self._camera and self._camera.frames > self._frames))

    def resume(self, arrival: Arrival, patience: float | None) -> None:
        """Take over an arrival of the service's last run. It ends at once, or if no frame comes in so many seconds."""
        self.present.append(arrival)
        if patience is None:
            self._leave(arrival)
        else:
            self._patience = patience

    def note_frame(self, camera: RecordedCamera, now: float) -> bool:
        """Whether a `look` is due."""
        step = camera.timestamp - self._timestamp
        step = 0.0 if step == inf else step if step > 0 else now - self._heard  # a clock may stand still, or go back
        if step > self._patience:
            self._judge(self._clock + step)
        self._clock += step
        if camera is not self._camera:
            self._frames = 0
        self._camera, self._step, self._heard, self._timestamp = camera, step, now, camera.timestamp
        self._patience = max(self._settings.leave_after, camera.timeout if camera.timeout > TIMEOUT else 0.0)
        self._silence = 2 * _LOOK
        return self._clock - self._looked >= _LOOK

    def is_silent(self, now: float) -> bool:
        """Whether a `look` is due for want of frames."""
        return now - self._heard >= self._silence and not self.idle

    def look(self, now: float) -> None:
        silence = now - self._heard if now - self._heard >= _LOOK else 0.0
        self._looked, self._silence = self._clock, silence + 2 * _LOOK
        self._follow()
        self._judge(self._clock + silence)

    def note_crossing(self, camera: RecordedCamera, step: Seen) -> None:
        assert step.stretch.track
        self._piece_of(camera, camera.trails[step.stretch.track]).crossings.append(step)

    def revise(self, step: Revised) -> None:
        since, until = step.since + step.offset - _ROUNDING, step.until + step.offset + _ROUNDING
        live = self._pieces.get(step.track) if step.track else None
        if live and until == inf:
            live.latest_from = since
            return
        verdict = Verdict(step.identity, step.confirmed and step.identity != NOBODY, None, step.confidence)
        for arrival in (*self.present, *self._past.pop(step.previous, ())):
            revised = False
            for piece in arrival.pieces:
                middle = (max(piece.first, piece.verdict_from) + piece.last) / 2
                meant = step.track in (None, piece.track) and since <= middle <= until
                if meant and piece.verdict.identity == step.previous:
                    piece.verdict, piece.latest, revised = verdict, verdict, True
            if revised and arrival.gone:
                self._restate(arrival, arrival.weighed())
            if arrival.gone:
                self._remember(arrival)

    def merge(self, source: int, target: int) -> None:
        """That someone is confirmed as one number does not confirm that they are the other."""
        past = self._past.pop(source, ())
        for arrival in (*self.present, *past):
            confirmed = arrival.name is not None and arrival.name == self._writer.names.get(target)
            if arrival.verdict.identity == source:
                arrival.verdict = arrival.verdict._replace(identity=target, confirmed=confirmed)
            for piece in arrival.pieces:
                piece.merge(source, target, confirmed)
        for piece in self._pieces.values():
            piece.merge(source, target, False)
        for arrival in past:
            self._remember(arrival)

    def rename(self, identity: int) -> None:
        """Those who are there and had no name are recognised at the next look."""
        for arrival in (*self.present, *self._past.get(identity, ())):
            if arrival.verdict.identity == identity and (arrival.name or arrival.gone):
                arrival.name = self._writer.name_of(arrival.verdict)

    def forget(self, identity: int) -> None:
        self._past.pop(identity, None)
        for arrival in [each for each in self.present if each.verdict.identity == identity]:
            arrival.verdict, arrival.name = Verdict(), None
            self._withdraw(arrival, None)
        for piece in (*self._pieces.values(), *(piece for each in self.present for piece in each.pieces)):
            if identity in (piece.verdict.identity, piece.latest.identity):
                piece.verdict = piece.latest = Verdict()
                piece.began, piece.since, piece.first = self._clock, self._clock, piece.last

    def _follow(self) -> None:
        """Bring the pieces up to the latest frame."""
        if (camera := self._camera) is None:
            return
        clock, offset = self._clock, camera.dates.offset
        for trail in camera.trails.values():
            if trail.frame > self._frames:
                piece = self._piece_of(camera, trail)
                piece.last, piece.seen = trail.last + offset, clock - max(0.0, camera.timestamp - trail.last)
                if arrival := piece.arrival:
                    arrival.last, arrival.seen = max(arrival.last, piece.last), max(arrival.seen, piece.seen)
                    if len(trail.since) > 1:
                        self._note_zones(arrival, piece, trail, offset)
        self._frames = camera.frames
        for piece in self._pieces.values():
            if piece.trail and camera.trails.get(piece.track) is piece.trail:
                trail = piece.trail
                decision = trail.decision
                confirmed = decision.status == "confirmed" and decision.identity == trail.identity
                if (word := (trail.identity, confirmed, decision.known, decision.confidence)) != piece.latest:
                    if not (latest := Verdict(*word)).agrees(piece.latest):
                        piece.since = clock
                    piece.latest = latest

    def _piece_of(self, camera: RecordedCamera, trail: Trail) -> Piece:
        piece = self._pieces.get(trail.track)
        last = trail.last + camera.dates.offset
        if piece and piece.trail is not trail:  # the engine has begun it anew, but to the tracker it is one body
            piece.trail, piece.latest_from = trail, last
        elif piece is None:
            age = trail.last - trail.began if trail.last - trail.began <= _LOOK + self._step else 0.0
            piece = Piece(trail.track, trail, last - age, last, self._clock - age, self._clock, Verdict(), self._clock)
            self._pieces[trail.track] = piece
        return piece

    def _note_zones(self, arrival: Arrival, piece: Piece, trail: Trail, offset: float) -> None:
        for zone, since in trail.since.items():
            if zone is not None:
                if (stay := arrival.zones.get(zone)) is None:
                    stay = arrival.zones[zone] = InZone(max(since + offset, piece.first), 0.0, piece.seen, 0.0)
                    stay.began -= piece.last - stay.first
                stay.last, stay.seen = piece.last, piece.seen

    def _judge(self, clock: float) -> None:
        for piece in self._pieces.values():
            latest = piece.latest
            if (
                latest is piece.verdict
                or latest.agrees(piece.verdict)
                or (clock - piece.since >= (_HOLD if latest.confirmed or piece.verdict.confirmed else _WAIT))
            ):
                piece.verdict, piece.verdict_from = latest, piece.latest_from
        for arrival in list(self.present):
            if not arrival.is_current(self._writer.name_of(arrival.verdict)):
                self._review(arrival)
        for piece in list(self._pieces.values()):
            if not piece.arrival:
                self._admit(piece, clock)
            if piece.arrival:
                while piece.crossings:
                    _, _, direction, line, stretch = piece.crossings.popleft()
                    self._writer.say("crossed", stretch.start, piece.arrival, line=line, direction=direction)
            if clock - piece.seen > self._patience:
                piece.trail = None
                del self._pieces[piece.track]
        for arrival in list(self.present):
            self._time(arrival, clock)

    def _admit(self, piece: Piece, clock: float) -> None:
        verdict = piece.verdict if piece.verdict.confirmed else piece.latest._replace(confirmed=False)
        if not verdict.identity:
            return
        if arrival := self._arrival_of(verdict.identity):
            piece.verdict = verdict
            self._add(piece, arrival)
            return
        lasted = piece.last - piece.first + self._step >= _FLICKER or piece.crossings
        if lasted and (verdict.confirmed or clock - piece.began >= _WAIT):
            piece.verdict, writer = verdict, self._writer
            times = piece.first, piece.last, piece.began, piece.seen
            arrival = Arrival(writer.next_id, self.name, verdict, writer.name_of(verdict), *times)
            self.present.append(arrival)
            self._add(piece, arrival)
            writer.say("arrived", arrival.first, arrival)

    def _arrival_of(self, identity: int) -> Arrival | None:
        return next((each for each in self.present if each.verdict.identity == identity), None)

    def _add(self, piece: Piece, arrival: Arrival) -> None:
        piece.arrival = arrival
        arrival.pieces.append(piece)
        arrival.last, arrival.seen = max(arrival.last, piece.last), max(arrival.seen, piece.seen)
        if len(arrival.pieces) > _PIECES and (ended := [each for each in arrival.pieces if not each.trail]):
            arrival.pieces.remove(min(ended, key=lambda each: (each.verdict.confirmed, each.last)))
        if piece.trail and self._camera:
            self._note_zones(arrival, piece, piece.trail, self._camera.dates.offset)

    def _review(self, arrival: Arrival) -> None:
        for piece in list(arrival.pieces):
            if self._clock - piece.seen < _FLICKER and piece.verdict.identity not in (arrival.verdict.identity, NOBODY):
                others = [each for each in arrival.pieces if each.verdict.identity == arrival.verdict.identity]
                home = self._arrival_of(piece.verdict.identity)
                awaited = home is not None and home.seen < piece.seen - _FLICKER
                throughout = piece.verdict_from < piece.first + _FLICKER
                if awaited and throughout and not others:
                    self._withdraw(arrival, home)
                    return
                if awaited or (others and throughout) or any(each.seen > piece.since + GAP for each in others):
                    arrival.pieces.remove(piece)
                    piece.arrival, piece.first = None, max(piece.first, piece.verdict_from)
        verdict = arrival.weighed()
        if not verdict.identity:
            verdict = arrival.verdict._replace(confirmed=arrival.verdict.confirmed and not arrival.pieces)
        self._restate(arrival, verdict)

    def _restate(self, arrival: Arrival, verdict: Verdict) -> None:
        writer, was, called = self._writer, arrival.verdict, arrival.name
        name = writer.name_of(verdict)
        arrival.verdict, arrival.name = verdict, name
        if verdict.identity != was.identity or (called and name != called):
            writer.say("corrected", arrival.last, arrival, previous=was.identity or None, previous_name=called)
        if verdict.confirmed and not arrival.gone and (not verdict.agrees(was) or name != called):
            writer.say("recognised", arrival.last, arrival)

    def _withdraw(self, arrival: Arrival, heir: Arrival | None) -> None:
        self.present.remove(arrival)
        self._end_zones(arrival, False)
        arrival.gone = True
        self._writer.say("withdrawn", arrival.last, arrival)
        for piece in arrival.pieces:
            piece.arrival = None
            if heir:
                self._add(piece, heir)

    def _time(self, arrival: Arrival, clock: float) -> None:
        """Say what the passing of time has brought."""
        writer, limits = self._writer, self._settings.stay_limits
        for zone, stay in list(arrival.zones.items()):
            if arrival.seen - stay.seen > (GAP if stay.entered else 0.0):
                self._exit(arrival, zone, False)
                continue
            if not stay.entered and stay.seen - stay.began + self._step >= _HOLD:
                stay.entered = True
                writer.say("entered", stay.first, arrival, zone=zone)
            if not stay.overstayed and stay.seen - stay.began > limits.get(f"{self.name}/{zone}", inf):
                stay.overstayed = True
                writer.say("overstayed", stay.last, arrival, zone=zone, seconds=round(stay.seen - stay.began, 3))
        if not arrival.overstayed and arrival.seen - arrival.began > limits.get(self.name, inf):
            arrival.overstayed = True
            writer.say("overstayed", arrival.last, arrival, seconds=round(arrival.seen - arrival.began, 3))
        if clock - arrival.seen > self._patience:
            twins = (each for each in self.present if each.verdict.identity == arrival.verdict.identity)
            if twin := next((each for each in twins if each.seen > arrival.seen), None):
                self._withdraw(arrival, twin)
            else:
                self._leave(arrival)

    def _leave(self, arrival: Arrival) -> None:
        lost = arrival.seen >= self._clock or not arrival.seen  # in the last frame, or not in this run
        self.present.remove(arrival)
        self._remember(arrival)
        self._end_zones(arrival, lost)
        arrival.gone = True
        self._writer.say("left", arrival.last, arrival, seconds=round(arrival.seen - arrival.began, 3), lost=lost)

    def _end_zones(self, arrival: Arrival, lost: bool) -> None:
        for zone in list(arrival.zones):
            self._exit(arrival, zone, lost)

    def _exit(self, arrival: Arrival, zone: str, lost: bool) -> None:
        if (stay := arrival.zones.pop(zone)).entered:
            seconds = round(stay.seen - stay.began, 3)
            self._writer.say("exited", stay.last, arrival, zone=zone, seconds=seconds, lost=lost)

    def _remember(self, arrival: Arrival) -> None:
        theirs = self._past.pop(arrival.verdict.identity, [])
        self._past[arrival.verdict.identity] = [*theirs[1 - _PIECES :], arrival]
        if len(self._past) > _REMEMBERED:
            del self._past[next(iter(self._past))]
