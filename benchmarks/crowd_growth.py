"""What hindsight, learning and the log of visits cost at the real day's crowd, and at ten times that.

python -m benchmarks.crowd_growth

It plays two hours of the generated day, whose embeddings leave out the cost of features. Empty frames are left out.
"""

from collections import defaultdict
from contextlib import closing, contextmanager
from time import thread_time

import numpy as np

from benchmarks import hard_day
from streamreid import Engine
from streamreid.features.describer import from_embeddings
from streamreid.visits.log import Log
from streamreid.visits.places import Places
from streamreid.visits.recorder import VisitRecorder

_SECONDS, _PEOPLE = 7_200, 330  # the real day has 781 people in 4.7 hours
_SWEEP = 2.0  # seconds between two writes of the log, as in the service


def costs(people: int) -> dict[str, list[float]]:
    """The seconds of each call, by part."""
    engine, recorder, spent, written = Engine(), VisitRecorder(Places(), 0.0), defaultdict(list), 0.0

    @contextmanager
    def timed(part: str):
        start = thread_time()
        yield
        spent[part].append(thread_time() - start)

    with closing(Log(None)) as log:
        log.begin([], 0.0, engine.settings.max_age)
        for (frame, camera), here in sorted(hard_day.generate(0, people, _SECONDS).items()):
            boxes, now = [(box.left, box.top, box.left + 60, box.top + 150) for box in here], frame / hard_day.FPS
            embeddings = np.array([box.embedding for box in here], np.float32)
            with timed("deciding"):
                plan = engine.plan(str(camera), None, boxes, [box.track for box in here], now)
                engine.match(plan, from_embeddings(embeddings[plan.wanted]))
                decisions = engine.decide(plan, keep_up=False)
            with timed("hindsight and learning"):
                engine.keep_up(plan)
            with timed("the log"):
                recorder.record(plan, None, decisions)
                recorder.apply(engine.take_events())
                if now - written >= _SWEEP:
                    log.write(recorder.take(), written := now)
    return spent


if __name__ == "__main__":
    Engine().warm_up()
    print("| People | Part | ms a person | p99 of a frame, ms | Longest, ms |")
    for people in (_PEOPLE, 10 * _PEOPLE):
        for part, seconds in costs(people).items():
            p99, longest = np.percentile(seconds, [99, 100]) * 1e3
            print(
                f"| {people:,} | {part} | {sum(seconds) / people * 1e3:.1f} | {p99:.1f} | {longest:.1f} |", flush=True
            )
