"""Plays an annotated scene as Frigate would report it, and scores the identities and the labels that were written.

    python -m benchmarks.frigate SCENE [--seeds 9] [--version 18] [--model M] [--faces everywhere] [--real-time]

The scene's tracks go through the stand-in at five frames a second. A seed chooses those frames, the detector's scores,
and so the pictures. It also chooses the one camera in which Frigate recognises faces, on each person's first pass.
"""

import argparse
import json
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np

from benchmarks import scenes
from benchmarks.frigate_objects import FPS, LOST, Objects
from benchmarks.frigate_rig import Rig
from benchmarks.frigate_server import FrigateServer
from benchmarks.mosquitto import Listener, Mosquitto
from streamreid import Client
from streamreid.evaluation.idf1 import idf1
from streamreid.identity.tuning import Tuning
from streamreid.service.process import ServiceProcess

# A detector's score for a new track, its rise in each of ten frames, and its noise: about three pictures a pass.
_FIRST_SCORE, _RISE, _NOISE = 0.72, 0.028, 0.02
_AFTERMATH = 15.0  # seconds after the last end, by when its label has been written


class Play:
    """`site` is a `Rig` or a `RealTime`."""

    def __init__(self, folder: Path, scene: list[scenes.Camera], site, seed: int, everywhere: bool = False) -> None:
        self._folder, self._scene, self._site, self._random = folder, scene, site, np.random.default_rng(seed)
        self._doors = [camera.name for camera in (scene if everywhere else [scene[seed % len(scene)]])]
        self._seen: dict[tuple[str, int], list[tuple[int, str]]] = defaultdict(list)  # a track's frames and events
        self._people: dict[str, Counter] = defaultdict(Counter)  # whom each event showed
        self._faces: dict[int, str] = {}  # the event in which each person was recognised

    def run(self) -> None:
        start, phase = self._site.now, self._random.random() / FPS
        players = [self._frames(camera, phase) for camera in self._scene]
        length = max(camera.frames / camera.fps for camera in self._scene) + LOST + _AFTERMATH
        for tick in range(int(length * FPS)):
            for player in players:
                next(player)
            self._site.run_until(start + (tick + 1) / FPS)

    def score(self) -> dict[str, float]:
        site, identities = self._site, {}
        for visit in sorted(site.service.visits(), key=lambda visit: visit.last - visit.first):
            identities |= dict.fromkeys(visit.tracks, visit.identity)
        truth = {event: seen.most_common(1)[0][0] for event, seen in self._people.items()}
        stored = dict(site.objects.stored)
        named = {person: stored[event]["start_time"] for person, event in self._faces.items() if event in stored}
        later = [event for event, row in stored.items() if row["start_time"] > named.get(truth[event], np.inf)]
        written = [(event, name) for event, name in site.frigate.written if name and truth[event] >= 0]
        standing = [(event, stored[event]["sub_label"]) for event in dict(written) if stored[event]["sub_label"]]

        def wrong(labels: list[tuple[str, str]]) -> float:
            return 100 * sum(name != f"p{truth[event]}" for event, name in labels) / max(len(labels), 1)

        return {
            "pictures": site.service.stats().crops / len(stored),
            "idf1": idf1([camera.truth for camera in self._scene], [self._rows(c, identities) for c in self._scene]),
            "reach": 100
            * sum(stored[event]["sub_label"] == f"p{truth[event]}" for event in later)
            / max(len(later), 1),
            "wrong": wrong(standing),
            "ever_wrong": wrong(written),
            "labels": len(standing),
        }

    def _frames(self, camera: scenes.Camera, phase: float) -> Iterator[None]:
        video, objects = cv2.VideoCapture(str(self._folder / f"{camera.name}.mp4")), self._site.objects
        rows, boxes, people = (
            scenes.rows_by_frame(camera.tracks),
            scenes.corners(camera.tracks),
            scenes.people_of(camera),
        )
        seconds, read, image = phase, 0, None
        while True:
            frame = int(seconds * camera.fps) + 1
            while read < min(frame, camera.frames):
                read += video.grab()
            here = {int(camera.tracks[row, 1]): row for row in rows.get(frame, [])}
            image = video.retrieve()[1] if here else image
            found = {track: (boxes[row], self._detector_score(camera.name, track)) for track, row in here.items()}
            objects.see(camera.name, self._site.now, image, found)
            for track, row in here.items():
                one, person = objects.tracked[camera.name, track], int(people[row])
                self._seen[camera.name, track].append((frame, one.id))
                self._people[one.id][person] += 1
                unknown = person >= 0 and person not in self._faces and not one.tried_faces
                if unknown and camera.name in self._doors and not one.false_positive:
                    self._faces[person] = one.id
                    objects.recognise(camera.name, track, f"p{person}")
            seconds += 1 / FPS
            yield

    def _detector_score(self, camera: str, track: int) -> float:
        age = len(one.scores) if (one := self._site.objects.tracked.get((camera, track))) else 0
        return float(np.clip(self._random.normal(_FIRST_SCORE + _RISE * age, _NOISE), 0.5, 1))

    def _rows(self, camera: scenes.Camera, identities: dict) -> np.ndarray:
        """Each box has the identity of its track's nearest event. A track that was never reported counts as wrong."""
        rows = camera.tracks.copy()
        for row in rows:
            seen = self._seen[camera.name, int(row[1])]
            row[1] = identities.get(min(seen, key=lambda each: abs(each[0] - row[0]))[1], -1) if seen else -1
        return rows


class RealTime:
    """The same site as a `Rig`, with `streamreid serve` in a process of its own, a broker and the real clock."""

    def __init__(self, stack: ExitStack, sizes: dict, version: int, model: str | None) -> None:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback((broker := Mosquitto(folder).start()).kill)
        mqtt = stack.enter_context(Listener(broker.port, "nothing"))
        self.objects = Objects(lambda topic, payload: mqtt.client.publish(f"frigate/{topic}", payload))
        self.frigate = stack.enter_context(FrigateServer(self.objects, sizes, version))
        mqtt.publish("frigate/available", "online", retain=True)
        (folder / "site.toml").write_text(f'[mqtt]\nport = {broker.port}\n[frigate]\nurl = "{self.frigate.url}"')
        options = ["--config", folder / "site.toml", *(["--model", model] if model else [])]
        self.service = stack.enter_context(
            Client(stack.enter_context(ServiceProcess(folder / "state", *options)).address)
        )
        time.sleep(2)

    @property
    def now(self) -> float:
        return time.time()

    def run_until(self, then: float, step: float = 0.0) -> None:
        while (left := then - time.time()) > 0:
            time.sleep(min(left, 1 / FPS))
            self.objects.apply_labels()


@contextmanager
def _site(sizes: dict, version: int, model: str | None, real_time: bool) -> Iterator[Rig | RealTime]:
    with ExitStack() as stack:
        yield (
            RealTime(stack, sizes, version, model)
            if real_time
            else stack.enter_context(Rig(sizes, version, None, model))
        )


def measure(
    folder: Path, seeds: range, version: int = 18, model: str | None = None, everywhere=False, real_time=False
) -> Iterator[dict[str, dict[str, float]]]:
    """For each seed, the scores as the scene ends, and once hindsight has had its late look at every visit."""
    scene = scenes.load(folder)
    for seed in seeds:
        with _site({camera.name: camera.size for camera in scene}, version, model, real_time) as site:
            play = Play(folder, scene, site, seed, everywhere)
            play.run()
            early = play.score()
            site.run_until(site.now + Tuning().late + 60, step=1.0)
            yield {"early": early, "final": play.score()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scene", type=Path)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--version", type=int, choices=(16, 17, 18), default=18)
    parser.add_argument("--model")
    parser.add_argument("--faces", choices=("door", "everywhere"), default="door", help="where a first face is seen")
    parser.add_argument("--real-time", action="store_true", help="through a broker; it takes 16 minutes more a seed")
    given, results = parser.parse_args(), []
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    for result in measure(given.scene, seeds, given.version, given.model, given.faces != "door", given.real_time):
        results.append(result)
        print(json.dumps({when: {k: round(v, 1) for k, v in row.items()} for when, row in result.items()}), flush=True)
    for when, row in results[0].items():
        columns = {key: [result[when][key] for result in results] for key in row}
        print(when, *(f"{key} {np.mean(v):.1f} ({min(v):.1f} to {max(v):.1f})" for key, v in columns.items()), sep="  ")


if __name__ == "__main__":
    main()
