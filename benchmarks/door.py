"""A fresh site with one camera, which people pass one at a time: counts, returns, names and reused track ids.

python -m benchmarks.door CROPS [--model FILE.onnx] [--embeddings] [--orders 100]

CROPS is a labelled crop set. Its first 40 people of the first camera walk by, ten seconds apart. With `--embeddings`
the model stands in for a tracker that sends its own.
"""

from itertools import count, pairwise
from pathlib import Path

import numpy as np
import typer

from streamreid import Decision, Engine
from streamreid.crops import fit
from streamreid.evaluation.datasets import load_crops
from streamreid.features.extractor import load_extractor
from streamreid.identity.history import History

PEOPLE = 40
_FPS = 10
_EMPTY = np.full((200, 640, 3), 110, np.uint8)


class Door:
    """A person is a sequence of crops, or of embeddings."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self._history, self._frames, self._tracks = engine, History(), count(), count()
        self._passes: list[int] = []
        self._shown = 0

    def walk(self, views, track: int | None = None, camera: str = "door", pause: int = 10) -> list[Decision]:
        track, decisions = next(self._tracks) if track is None else track, []
        for step, view in enumerate(views):
            left, frame, embeddings = 20 + 6 * (step % 80), _EMPTY.copy(), None
            if view.ndim == 1:
                frame, embeddings = None, [view]
            else:
                frame[20:148, left : left + 48] = fit(view, (48, 128))
            decisions += self._show(camera, frame, [(left, 20, left + 48, 148)], [track], embeddings)
        self._shown += len(views)
        self._passes.append(self._shown - 1)
        for _ in range(pause * _FPS):
            self._show(camera, _EMPTY, [], [], None)
        return decisions

    def _show(self, camera, frame, boxes, ids, embeddings) -> list[Decision]:
        seconds = next(self._frames) / _FPS
        decisions = self.engine.update(camera, frame, boxes, ids, seconds, embeddings=embeddings)
        if decisions:
            self._history.record(camera, seconds, decisions)
        self._history.apply(self.engine.take_events())
        return decisions

    def final(self) -> list[int | None]:
        """The number of each pass so far, as it stands now."""
        frames = self._history.final("door")
        return [frames[last][0] for last in self._passes]


def halves(views) -> tuple:
    return views[: len(views) // 2], views[len(views) // 2 :]


def strangers_and_returns(engine: Engine, people: list, seed: int) -> tuple[int, int, float]:
    """The numbers that the strangers had as they left and in the end, and the share who were known on return.

    Each shows the first half of their crops, and on return the second.
    """
    rng, door = np.random.default_rng(seed), Door(engine)
    order = rng.permutation(len(people))
    live = {door.walk(halves(people[person])[0])[-1].identity for person in order}
    final = set(door.final())
    again = rng.permutation(len(people))
    for person in again:
        door.walk(halves(people[person])[1])
    numbers = door.final()
    firsts = dict(zip(order, numbers, strict=False))
    known = np.mean([firsts[person] == number for person, number in zip(again, numbers[len(order) :], strict=True)])
    return len(live - {None}), len(final - {None}), float(known)


def first_strangers_named(engine: Engine, enrolled, strangers: list) -> int:
    """How many of a fresh site's first strangers are confirmed under the one name that is enrolled."""
    enroll(engine, "Enrolled", enrolled)
    door = Door(engine)
    return sum(any(each.name and each.status == "confirmed" for each in door.walk(views)) for views in strangers)


def enroll(engine: Engine, name: str, views) -> int:
    crops = np.array([fit(view, engine.describer.size) for view in views])
    return engine.people.enroll(name, engine.describer.describe(crops, engine.people.tone))


def reused_ids(engine: Engine, people: list, pause: int) -> tuple[float, int]:
    """With one track id for all: the share who end with another number than the last, and how many start confirmed."""
    door = Door(engine)
    passes = [door.walk(views, track=1, pause=pause) for views in people]
    others = np.mean([after[-1].identity != before[-1].identity for before, after in pairwise(passes)])
    return float(others), sum(each[0].status == "confirmed" for each in passes)


def people_of(crops: Path, camera: int = 0) -> list[list[np.ndarray]]:
    found = load_crops(crops)
    return [[found.image(index) for index in track.images] for track in found.tracks() if track.camera == camera]


def main(crops: Path, model: Path | None = None, embeddings: bool = False, orders: int = 100) -> None:
    people = people_of(crops)[:PEOPLE]
    if embeddings:
        network, model = load_extractor(f"onnx:{model}"), None
        people = [network.describe(np.array([fit(view, network.size) for view in views])) for views in people]
    runs = np.array([strangers_and_returns(Engine(model=model), people, seed) for seed in range(orders)])
    for title, column in zip(("Numbers as they left", "Numbers in the end", "Known on return"), runs.T, strict=True):
        print(f"{title}: {column.mean():.3g} on average, {column.min():.3g} at the least")
    shuffled = [[people[at] for at in np.random.default_rng(seed).permutation(PEOPLE)] for seed in range(orders // 2)]
    if not embeddings:
        for strangers in (1, 12):
            named = sum(first_strangers_named(Engine(model=model), e[0], e[1 : 1 + strangers]) for e in shuffled)
            print(
                f"Of the first {strangers} strangers, confirmed under the name: {named / len(shuffled) / strangers:.1%}"
            )
    reused = np.array([reused_ids(Engine(model=model), each[:10], 10) for each in shuffled])
    print(f"Under a reused id: {reused[:, 0].mean():.1%} got another number, {reused[:, 1].sum():.0f} began confirmed")


if __name__ == "__main__":
    typer.run(main)
