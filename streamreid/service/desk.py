"""Answers the requests that read or change the gallery."""

import bisect
import time
from concurrent.futures import Future
from typing import Any

import numpy as np

from streamreid.decisions import Enrolled
from streamreid.errors import InputError, StreamReidError
from streamreid.identity.engine import Engine
from streamreid.service import protocol
from streamreid.service.frames import Frames, Pool, Shell, unpack_crops
from streamreid.service.saver import Saver
from streamreid.service.sockets import Answer
from streamreid.service.thumbnails import Thumbnails

_DESCRIBING = 8  # enrolments and searches in progress at once
_FRAME_SIDE = 240  # pixels; a camera whose frames are narrower may be sending people's crops as its frames


class Desk:
    def __init__(
        self,
        engine: Engine,
        frames: Frames,
        pool: Pool,
        shell: Shell,
        saver: Saver | None,
        thumbnails: Thumbnails | None,
    ) -> None:
        self._engine, self._pool, self._shell, self._saver, self._thumbnails = engine, pool, shell, saver, thumbnails
        self._frames = frames
        self._describing = 0

    def handle(self, request: protocol.Message, answer: Answer) -> None:
        people = self._engine.people
        if isinstance(request, protocol.Changing) and not isinstance(request, protocol.Forget):
            self._require_saving()
        match request:
            case protocol.GetPeople(below, count):
                numbers = people.identities()
                end = len(numbers) if below is None else bisect.bisect_left(numbers, below)
                page = [people.get(number) for number in reversed(numbers[max(0, end - count) : end])]
                answer(protocol.People(page, id=request.id))
            case protocol.GetPerson(identity):
                answer(protocol.People([people.get(identity)], id=request.id))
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
            case protocol.Forget(identity):
                people.forget(identity)
                self._acknowledge(request, answer, identity)

    def _require_saving(self) -> None:
        if self._saver and self._saver.problem:
            raise StreamReidError(f"nothing was changed, as the gallery cannot be saved: {self._saver.problem}")

    def _describe(self, request: protocol.Search | protocol.Enroll, answer: Answer) -> None:
        """Off the loop, as many pictures would stall the cameras."""
        crops = unpack_crops(request.pixels, self._engine.describer.size)
        if not 1 <= len(crops) <= protocol.PICTURES:
            raise InputError(f"from 1 to {protocol.PICTURES} pictures are needed, not {len(crops)}")
        cameras = self._frames.cameras_by_size()
        for number, size in enumerate(request.sizes, 1):
            if size in cameras and min(size) >= _FRAME_SIDE:
                raise InputError(
                    f"picture {number} is {size[0]}x{size[1]}, the size of a whole frame of camera {cameras[size]!r}: "
                    "crop it to one upright person"
                )
        if self._describing >= _DESCRIBING:
            raise StreamReidError("the service is busy with other enrolments and searches: try again")
        samples = self._pool.submit(crops, self._engine.people.tone)
        samples.add_done_callback(lambda _: self._shell.post(lambda: self._described(request, answer, crops, samples)))
        self._describing += 1

    def _described(
        self, request: protocol.Search | protocol.Enroll, answer: Answer, crops: np.ndarray, samples: Future[Any]
    ) -> None:
        self._describing -= 1
        try:
            if isinstance(request, protocol.Search):
                answer(protocol.Matches(self._engine.people.search(samples.result(), request.count), id=request.id))
                return
            identity = self._engine.people.enroll(request.name, samples.result())
            if self._thumbnails:
                self._thumbnails.enroll(int(identity), crops, time.time())
            self._acknowledge(request, answer, identity)
        except Exception as error:
            answer(self._shell.refusal(request, error))

    def _acknowledge(self, request: protocol.Message, answer: Answer, identity: int) -> None:
        """Answer once the change is on disk."""
        done = protocol.Done(int(identity), identity.outcome if isinstance(identity, Enrolled) else None)

        def saved(problem: str | None) -> None:
            reply = protocol.Error("failed", problem) if problem else done
            reply.id = request.id
            self._shell.post(lambda: answer(reply))

        if not self._saver:
            saved(None)
        elif isinstance(request, protocol.Forget):
            self._saver.erase(identity, saved)
        else:
            self._saver.commit(int(identity), saved)
        self._shell.publish()
