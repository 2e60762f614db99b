"""Answers the requests that read the log of visits, and those about zones and lines."""

from collections.abc import Callable
from concurrent.futures import Future
from itertools import islice
from typing import Any

from streamreid.errors import StreamReidError
from streamreid.service import protocol
from streamreid.service.loop_handle import LoopHandle
from streamreid.service.sockets import Answer
from streamreid.service.visit_store import VisitStore
from streamreid.visits.drawn import DrawnPlaces
from streamreid.visits.reader import Reader
from streamreid.visits.report import report

_READING = 32  # questions in progress at once


class VisitRequests:
    def __init__(self, visit_store: VisitStore, places: DrawnPlaces, loop: LoopHandle) -> None:
        self.visit_store, self._places, self._loop = visit_store, places, loop
        self._reading = 0

    def handle(self, request: protocol.Message, answer: Answer) -> None:
        recorder = self.visit_store.recorder
        if isinstance(request, protocol.GetPlaces):
            places = self._places.as_fractions(recorder.size_of)
            answer(protocol.PlacesAre(places, self._places.fixed_names(), id=request.id))
        elif isinstance(request, protocol.SetPlaces):
            self._places.draw(request.camera, request.zones, request.lines)
            recorder.set_places(self._places.all)
            answer(protocol.Done(id=request.id))
        else:
            if not isinstance(request, protocol.GetCurrent):
                self.require_log()
            self.consult(request, answer, lambda reader: _reply(request, reader), answer)

    def require_log(self) -> None:
        if not self.visit_store.recording:
            raise StreamReidError("the log of visits is turned off, by log = false in the [visits] table")

    def consult(
        self, request: protocol.Message, answer: Answer, question: Callable[[Reader], Any], then: Callable[[Any], None]
    ) -> None:
        """Put a question to the log, off the loop, and carry on with its answer on the loop."""

        def resume(result: Future[Any]) -> None:
            self._reading -= 1
            try:
                then(result.result())
            except Exception as error:
                answer(self._loop.refusal(request, error))

        if self._reading >= _READING:
            raise StreamReidError("the service is busy with other questions about visits: try again")
        self._loop.publish()
        self.visit_store.read(question).add_done_callback(lambda result: self._loop.post(lambda: resume(result)))
        self._reading += 1


def _reply(request: protocol.Message, reader: Reader) -> protocol.Message:
    match request:
        case protocol.GetVisits(start, end, cameras, identity, after, backwards, count):
            visits = reader.visits(start, end, cameras, identity, after, backwards)
            return protocol.Visits(list(islice(visits, count)), id=request.id)
        case protocol.GetChanges(cursor, count):
            return protocol.ChangesAre(reader.changes(cursor, count), id=request.id)
        case protocol.GetReport(start, end, time_zone, without_named, without, away):
            return protocol.ReportIs(report(reader, start, end, time_zone, without_named, without, away), id=request.id)
        case _:
            assert isinstance(request, protocol.GetCurrent)
            return protocol.Done(reader.current(request.identity), id=request.id)
