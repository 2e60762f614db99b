"""One timeline for cameras whose clocks differ and jump."""

from dataclasses import dataclass

_STEADY = 2.0  # seconds: the longest step between two frames that is believed at once
_LEAP = 60.0  # seconds: the most by which one unproven step moves the timeline
_PROOF = 3  # frames in a row that make a jump true
_OUTRUN = 10.0  # seconds by which others must drag a running camera along before it sets the pace
_TICK = 0.005  # seconds: the least step, which keeps frames in order and time moving where timestamps do not


@dataclass(slots=True)
class SiteClock:
    now: float = 0.0
    """Orders all cameras' frames, and times gaps and walks. It takes a jump on trust, up to a minute."""
    age: float = 0.0
    """Expires people, and so counts only time that is proven to have passed."""
    steady_frames: int = 0
    frames: int = 0
    pace: tuple[float, int] = 0.0, 0
    """A time that no camera may pass before that count of frames, set by one whose clock the others outrun."""
    offset: float | None = None
    """From the latest frame's timestamp to `now`: a new camera probably shares that clock."""
    ages_by_frames: bool = True
    """False where a caller with a clock of its own keeps `age`. Neither frames nor `wait` then move it."""

    def wait(self, seconds: float) -> None:
        self.now += seconds
        if self.ages_by_frames:
            self.age += seconds


class CameraClock:
    """Places one camera's frames on the site's timeline."""

    def __init__(self, site: SiteClock) -> None:
        self._site = site
        self.now = site.now
        self.timestamp = self._trusted = 0.0
        self._started = False
        self.unproven = 0.0
        """Seconds by which this camera claims to have jumped ahead."""
        self._trusted_age = site.age
        self._doubted_frames = self._steady_frames = 0
        self._leaped = self._pacing = False
        self._dragged, self._drags, self._frame = 0.0, 0, site.frames

    def peek(self, timestamp: float) -> float:
        """The seconds since this camera's last frame, as far as they are believed."""
        step = timestamp - self.timestamp
        if step > _STEADY and (self._leaped or 0 <= timestamp - self._trusted <= _STEADY):
            return _TICK  # only the way back from a bad timestamp
        # Rounded, so that decisions do not depend on a clock's origin: seconds since 1970 keep seven decimals.
        return _TICK if step < _TICK else _LEAP if step > _LEAP else int(step * 1e5 + 0.5) / 1e5

    def advance(self, timestamp: float) -> float:
        """Move on to a frame. Returns the seconds since the last one, as `peek` does."""
        site = self._site
        if not self._started:
            shared = site.now if site.offset is None else timestamp + site.offset
            self.now = shared if -_STEADY <= shared - site.now <= _LEAP else site.now
            self.timestamp, self._trusted, self._started = timestamp, timestamp, True
        self._move(step := self.peek(timestamp))
        if 0 <= timestamp - self._trusted <= _STEADY:
            if site.ages_by_frames and self.now > site.now:
                site.age += min(self.now - site.now, timestamp - self._trusted)
            site.steady_frames += 1
            self._trust(timestamp)
        else:
            self._doubt(timestamp)
        self.timestamp = timestamp
        if self.now > site.now:
            site.now, site.offset = self.now, self.now - timestamp
        return step

    def _move(self, step: float) -> None:
        """A recording sent at full speed beside live cameras must not end their tracks and expire their people."""
        site = self._site
        site.frames += 1
        own, least = self.now + step, site.now - _STEADY
        running = _TICK < step <= _STEADY
        if running and least > own:
            self._dragged, self._drags = self._dragged + least - own, self._drags + 1
        else:
            self._dragged, self._drags = 0.0, 0
        outrun = self._dragged > _OUTRUN and self._drags >= _PROOF
        self._pacing = running and (outrun or (self._pacing and site.now - own > _STEADY / 4))
        if self._pacing:
            # For a few times its usual wait, so that it holds nobody back once it stops.
            site.pace = max(own, least) + _STEADY, site.frames + 4 * (site.frames - self._frame)
        elif site.frames < site.pace[1]:
            own = max(min(own, site.pace[0]), self.now + 1e-6)
        self.now, self._frame = own if own > least else least, site.frames

    def _trust(self, timestamp: float) -> None:
        self._trusted, self._trusted_age = timestamp, self._site.age
        self._doubted_frames, self.unproven, self._leaped = 0, 0.0, False

    def _doubt(self, timestamp: float) -> None:
        site = self._site
        if not self._doubted_frames or timestamp < self.timestamp:
            self._leaped = self._doubted_frames > 0  # a clock that flaps must not leap again and again
            self._doubted_frames, self._steady_frames = 0, site.steady_frames
        self._doubted_frames += 1
        # A camera that ran on meanwhile shows that no time was skipped.
        counts = site.ages_by_frames and site.steady_frames == self._steady_frames
        self.unproven = max(timestamp - self._trusted - (site.age - self._trusted_age), 0.0) if counts else 0.0
        if self._doubted_frames >= _PROOF:
            site.age += self.unproven
            site.steady_frames += 1
            self._trust(timestamp)
