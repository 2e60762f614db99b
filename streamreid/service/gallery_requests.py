"""Answers the requests that read or change the gallery. A change is made in the log of visits too."""

import bisect
import time
from concurrent.futures import Future
from typing import Any

import numpy as np
from msgspec.structs import replace

from streamreid.decisions import Duplicate, Enrolled, Match, Sighting
from streamreid.describing import Pool
from streamreid.errors import InputError, StreamReidError
from streamreid.identity.engine import Engine
from streamreid.identity.gallery.anchors import SIGHTINGS
from streamreid.service import protocol
from streamreid.service.lanes import Lanes
from streamreid.service.loop_handle import LoopHandle
from streamreid.service.payloads import unpack_crops
from streamreid.service.saver import Saver
from streamreid.service.sockets import Answer
from streamreid.service.thumbnails import Thumbnails
from streamreid.service.visit_requests import VisitRequests
from streamreid.visits.reader import Reader
from streamreid.visits.steps import Revised
from streamreid.visits.stretches import Stretch

_DESCRIBING = 8  # enrolments and searches in progress at once
_FRAME_SIDE = 240  # pixels; a camera whose frames are narrower may be sending people's crops as its frames


class GalleryRequests:
    def __init__(
        self,
        engine: Engine,
        lanes: Lanes,
        pool: Pool,
        loop: LoopHandle,
        saver: Saver | None,
        visits: VisitRequests,
        thumbnails: Thumbnails,
    ) -> None:
        self._engine, self._pool, self._loop, self._saver, self._thumbnails = engine, pool, loop, saver, thumbnails
        self._lanes, self._visits, self._visit_store = lanes, visits, visits.visit_store
        self._describing = 0

    @property
    def problem(self) -> str | None:
        return (self._saver.problem if self._saver else None) or self._visit_store.problem

    def handle(self, request: protocol.Message, answer: Answer) -> None:
        people, corrections = self._engine.people, self._engine.corrections
        if isinstance(request, protocol.Changing) and not isinstance(request, protocol.Forget) and self.problem:
            raise StreamReidError(f"nothing was changed, as the service cannot save: {self.problem}")
        if absent := [number for number in _subjects(request) if number not in people]:
            self._look_up(request, answer, absent[0])
            return
        match request:
            case protocol.GetPeople(below, count):
                numbers = people.identities()
                end = len(numbers) if below is None else bisect.bisect_left(numbers, below)
                page = [people.get(number) for number in reversed(numbers[max(0, end - count) : end])]
                answer(protocol.People(page, id=request.id))
            case protocol.GetPerson(identity):
                answer(protocol.People([people.get(identity)], id=request.id))
            case protocol.GetDuplicates(identities):
                chances = {one: corrections.duplicates_of(one) for one in identities if one in people}
                pairs = [(one, *each) for one in chances for each in chances[one].items()]
                found = [Duplicate(people.get(one), people.get(other), chance) for one, other, chance in pairs]
                answer(protocol.Duplicates(found, id=request.id))
            case protocol.GetConfidence(identity, camera, track_id):
                chance = people.confidence(identity, camera, track_id) if identity in people else None
                answer(protocol.ConfidenceIs(chance, id=request.id))
            case protocol.Search() | protocol.Enroll():
                self._describe(request, answer)
            case protocol.EnrollTrack(name, camera, track_id):
                self._acknowledge(request, answer, people.enroll_track(camera, track_id, name))
            case protocol.Rename(identity, name):
                people.rename(identity, name)
                self._acknowledge(request, answer, identity)
            case protocol.Merge(source, target):
                people.merge(source, target)
                self._acknowledge(request, answer, target)
            case protocol.KeepApart(one, other):
                corrections.keep_apart(one, other)
                self._acknowledge(request, answer, one, other)
            case protocol.Detach():
                self._visits.require_log()
                self._detach(request, answer)
            case protocol.Forget(identity):
                people.forget(identity)
                self._acknowledge(request, answer, identity)

    def _look_up(self, request: protocol.Message, answer: Answer, number: int) -> None:
        """Someone who has left the gallery may still be in the log, to be forgotten there or merged into another."""

        def question(reader: Reader) -> tuple[int, int]:
            return reader.current(number), reader.count_visits(number)

        def then(found: tuple[int, int]) -> None:
            (current, visits), recorder = found, self._visit_store.recorder
            if current != number:
                raise InputError(f"person {number} was merged into person {current}")
            if not visits:
                raise InputError(f"there is no person {number}. They may have been forgotten, or have expired")
            if isinstance(request, protocol.Forget):
                recorder.forget(number)
                self._acknowledge(request, answer, number)
            elif isinstance(request, protocol.Merge) and request.target in self._engine.people:
                recorder.merge(number, request.target)
                self._acknowledge(request, answer, request.target)
            else:
                raise InputError(f"person {number} has expired: only their visits are kept")

        self._visits.consult(request, answer, question, then)

    def _detach(self, request: protocol.Detach, answer: Answer, expired: int | None = None) -> None:
        def then(visit: tuple[int, str, list[Stretch]]) -> None:
            identity, camera, stretches = visit
            if identity not in self._engine.people and identity != expired:
                self._detach(request, answer, identity)  # they may have been merged while the log was being read
                return
            first, last = min(each.first for each in stretches), max(each.last for each in stretches)
            other = self._engine.corrections.detach(identity, camera, first, last)
            self._visit_store.recorder.add(
                Revised(camera, None, first, last, offset, identity, other, 1.0, True)
                for offset in {each.offset for each in stretches}
            )
            self._thumbnails.move(identity, other, camera, first, last)
            self._acknowledge(request, answer, other, identity)

        self._visits.consult(request, answer, lambda reader: reader.whole_visit(request.visit), then)

    def _describe(self, request: protocol.Search | protocol.Enroll, answer: Answer) -> None:
        """Off the loop, as many pictures would stall the cameras."""
        crops = unpack_crops(request.pixels, self._engine.describer.size)
        if not 1 <= len(crops) <= protocol.PICTURES:
            raise InputError(f"from 1 to {protocol.PICTURES} pictures are needed, not {len(crops)}")
        cameras = self._lanes.cameras_by_size()
        for number, size in enumerate(request.sizes, 1):
            if size in cameras and min(size) >= _FRAME_SIDE:
                raise InputError(
                    f"picture {number} is {size[0]}x{size[1]}, the size of a whole frame of camera {cameras[size]!r}: "
                    "crop it to one upright person"
                )
        if self._describing >= _DESCRIBING:
            raise StreamReidError("the service is busy with other enrolments and searches: try again")
        samples = self._pool.submit(crops, self._engine.people.tone)
        samples.add_done_callback(lambda _: self._loop.post(lambda: self._described(request, answer, crops, samples)))
        self._describing += 1

    def _described(
        self, request: protocol.Search | protocol.Enroll, answer: Answer, crops: np.ndarray, samples: Future[Any]
    ) -> None:
        self._describing -= 1
        try:
            if isinstance(request, protocol.Search):
                self._search(request, answer, samples.result())
                return
            identity = self._engine.people.enroll(request.name, samples.result())
            self._thumbnails.enroll(int(identity), crops, time.time())
            self._acknowledge(request, answer, identity)
        except Exception as error:
            answer(self._loop.refusal(request, error))

    def _search(self, request: protocol.Search, answer: Answer, samples: Any) -> None:
        people, where = self._engine.people, (request.start, request.end, request.cameras)
        if where == (None, None, []):
            answer(protocol.Matches(people.search(samples, request.count), id=request.id))
            return
        self._visits.require_log()
        numbers = people.identities()

        def rank(there: set[int]) -> None:
            matches = people.search(samples, request.count, there)
            self._visits.consult(request, answer, lambda reader: with_visits(reader, matches), answer)

        def with_visits(reader: Reader, matches: list[Match]) -> protocol.Matches:
            for place, match in enumerate(matches):
                visits = reader.visits(*where, match.person.identity)
                seen = [Sighting(each.camera, each.first, each.last) for each in visits if each.zone is None]
                matches[place] = replace(match, person=replace(match.person, sightings=tuple(seen[-SIGHTINGS:])))
            return protocol.Matches(matches, id=request.id)

        self._visits.consult(request, answer, lambda reader: reader.seen_among(numbers, *where), rank)

    def _acknowledge(self, request: protocol.Message, answer: Answer, identity: int, *others: int) -> None:
        """Answer once the change to these people is on disk, in the gallery and in the log."""
        done = protocol.Done(int(identity), identity.outcome if isinstance(identity, Enrolled) else None)
        problems: dict[str, str | None] = {}

        def gather(file: str, problem: str | None) -> None:
            problems[file] = problem
            if len(problems) == 2:
                unlogged = problems["log"] and f"person {identity} was changed, but not yet on disk: {problems['log']}"
                problem = problems["gallery"] or unlogged
                reply = protocol.Error("failed", problem) if problem else done
                reply.id = request.id
                answer(reply)

        def saved(problem: str | None) -> None:
            self._loop.post(lambda: gather("gallery", problem))

        self._loop.publish()
        self._visit_store.commit(lambda problem: self._loop.post(lambda: gather("log", problem)))
        if not self._saver:
            saved(None)
        elif isinstance(request, protocol.Forget):
            self._saver.erase(identity, saved)
        else:
            self._saver.commit(int(identity), saved, others)


def _subjects(request: protocol.Message) -> list[int]:
    """The numbers that a request needs to find in the gallery."""
    match request:
        case protocol.GetPerson(identity) | protocol.Rename(identity) | protocol.Forget(identity):
            return [identity]
        case protocol.Merge(one, other) | protocol.KeepApart(one, other):
            return [other, one]
    return []
