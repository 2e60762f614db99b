"""`Engine.update`, answered by a service."""

import logging
import time
from collections.abc import Iterable
from typing import Any, Self

import msgspec
import numpy as np

from streamreid import crops
from streamreid.decisions import Decision, TrackId
from streamreid.errors import InputError
from streamreid.inputs.lazy_image import Image, LazyImage
from streamreid.service import protocol
from streamreid.service.addresses import DEFAULT_ADDRESS
from streamreid.service.connection import Connection, KeyPath
from streamreid.service.manager import Manager

_log = logging.getLogger("streamreid")
_CONNECT_SECONDS = 3.0
_MANAGE_SECONDS = 30.0  # a slow model may have to describe a hundred pictures
_SILENT_SHARE = 0.05  # of the timeout, which is all that a service that has gone silent is given


class FrameTiming(protocol.Timing):
    """Seconds that one `update` took, by stage, and the number of crops that it sent."""

    crop: float = 0.0
    transport: float = 0.0
    total: float = 0.0
    crops: int = 0


class Client(Manager):
    """A connection to `streamreid serve`. Calls from several threads take turns: give each thread its own.

    `timeout` is the longest that `update` waits, in seconds. `key` is a file from `streamreid keys`, and defaults
    to $STREAMREID_KEY.
    """

    def __init__(self, address: str = DEFAULT_ADDRESS, *, timeout: float = 0.2, key: KeyPath = None) -> None:
        if not 0 < timeout <= 86_400:
            raise InputError(f"the timeout must be above 0 and at most 86,400 seconds, not {timeout}")
        self.timeout = float(timeout)
        self.timing: FrameTiming | None = None
        """Of the latest `update`; None if that was not answered."""
        self._connection = Connection(address, key)
        self._latest: dict[str, protocol.Decisions] = {}
        self._silent = False

    def update(
        self,
        camera: str,
        frame: Image | None,
        boxes: Any,
        track_ids: Any,
        timestamp: float | None = None,
        *,
        run: str | None = None,
        embeddings: Any = None,
        pictured: Iterable[int] | None = None,
    ) -> list[Decision]:
        """One decision for each box, in order. If the service does not answer in time they are marked `stale`."""
        started = time.monotonic()
        size = None
        if frame is not None:
            frame = frame if isinstance(frame, LazyImage) else crops.checked_frame(frame)
            size = frame.shape[1], frame.shape[0]
        checked_boxes, ids = crops.checked_tracks(boxes, track_ids, size)
        if not isinstance(camera, str):
            raise InputError(f"a camera's name must be a string, not {type(camera).__name__}")
        request = protocol.Frame(
            camera=str(camera),
            timestamp=time.time() if timestamp is None else crops.checked_timestamp(timestamp),
            boxes=checked_boxes.tolist(),
            track_ids=ids,
            size=size,
            run=self._connection.session if run is None else run,  # a restarted tracker reuses its track ids
            timeout=min(self.timeout, protocol.LONGEST_WAIT),
            pictured=None if pictured is None else crops.checked_indices(pictured, len(ids)),
        )
        if embeddings is not None:
            request.embeddings = crops.checked_embeddings(embeddings, len(ids)).astype("<f4", copy=False).tobytes()
        with self._connection.lock:
            self.timing = None
            decisions = self._exchange(request, frame, started)
            return self._last_known(camera, request.run, ids) if decisions is None else decisions

    def end_camera(self, camera: str) -> None:
        """End the camera's tracks now, as at the end of a recording."""
        self._ask(protocol.End(camera))
        self._latest.pop(camera, None)

    def wait_ready(self, seconds: float = 10.0) -> None:
        """Return once the service answers, or raise `StreamReidError`."""
        self._connection.ask(protocol.Hello(), seconds)
        self._silent = False

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, request: protocol.Message) -> Any:
        return self._connection.ask(request, _MANAGE_SECONDS, _CONNECT_SECONDS)

    def _exchange(self, request: protocol.Frame, frame: Image | None, started: float) -> list[Decision] | None:
        connection = self._connection
        deadline = started + self.timeout
        request.id = next(connection.ids)
        heard, crop_seconds, crop_count = False, 0.0, 0
        if connection.send(request, started if self._silent else deadline):
            while reply := connection.receive(started + self.timeout * _SILENT_SHARE if self._silent else deadline):
                heard, self._silent = True, False
                if isinstance(reply, protocol.Decisions):
                    self._latest[reply.camera] = reply  # a late answer is still the last known
                if reply.id != request.id:
                    continue
                if isinstance(reply, protocol.Decisions):
                    stages = msgspec.structs.astuple(reply.timing)
                    total = time.monotonic() - started
                    transport = max(0.0, total - crop_seconds - sum(stages))
                    self.timing = FrameTiming(*stages, crop_seconds, transport, total, crop_count)  # type: ignore[call-arg]
                    return list(reply.decisions)
                if isinstance(reply, protocol.Error):
                    raise reply.exception()
                if not isinstance(reply, protocol.Want) or frame is None:
                    break
                cutting = time.monotonic()
                pixels = crops.cut(frame, np.array(reply.regions, np.int32), reply.crop_size)
                crop_seconds, crop_count = time.monotonic() - cutting, len(pixels)
                if not connection.send(protocol.Crops(request.camera, pixels.tobytes(), id=request.id), deadline):
                    break
        if not heard and not self._silent:
            self._silent = True
            _log.warning("%s Decisions are stale until it answers.", connection.silence())
        return None

    def _last_known(self, camera: str, run: str, ids: list[TrackId]) -> list[Decision]:
        latest = self._latest.get(camera)
        known = {decision.track_id: decision for decision in latest.decisions} if latest and latest.run == run else {}
        return [msgspec.structs.replace(known.get(id_) or Decision(id_), stale=True) for id_ in ids]
