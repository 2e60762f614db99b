"""From a container to its pictures, which stay compressed wherever their order can be told without decoding them."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise

import av

from streamreid.cameras.sources.converting import Converter, DecodedImage
from streamreid.cameras.sources.headers import CODECS, PacketHeader, read_header
from streamreid.cameras.sources.seeking import Coding, padded
from streamreid.cameras.sources.stamps import stamps_in_display_order
from streamreid.cameras.sources.tape import GIVEN, Tape
from streamreid.inputs.lazy_image import LazyImage

_TRIAL = 16  # packets within which a stream that may reorder its frames has to show that its stamps follow them
_MOST_BEFORE_KEY = 750  # packets; a stream may be joined anywhere, and may mark no key frame at all


def read_packets(
    container: av.container.InputContainer, stream: av.VideoStream, silence: float
) -> Iterator[av.Packet | None]:
    """The stream's packets, until the container ends, fails, or has given none for `silence` seconds.

    A last None asks the decoder for the frames that it still holds. After a silence those are old, and would pass for
    new.
    """
    asked = time.monotonic()
    with suppress(av.FFmpegError):
        for packet in container.demux():
            # The container's own timeout is not enough: sound resets it, and its first expiry only flushes a packet.
            if time.monotonic() - asked >= silence:
                return
            if packet.size and packet.stream_index == stream.index:
                yield packet
                asked = time.monotonic()
    if time.monotonic() - asked < silence:
        yield None


class Pictures:
    """A stream's pictures in the order of showing, each with its stamp. They all have the size of the first."""

    def __init__(self, stream: av.VideoStream, packets: Iterator[av.Packet | None], threads: int) -> None:
        self._decoder, self._packets = stream.codec_context, packets
        self._decoder.thread_type, self._decoder.thread_count = "AUTO", threads
        self._coding = Coding(self._decoder.name, self._decoder.extradata, self._decoder.reorder_depth, threads)
        self._stamped = stamps_in_display_order(stream.container)
        self._converter: Converter | None = None
        self._sequence = self._settings = b""
        self._ahead: deque[av.Packet | None] = deque()  # read for a trial

    def __iter__(self) -> Iterator[tuple[LazyImage, int | None]]:
        while self._coding.codec in CODECS and (tape := self._start_tape()):
            for packet in self._unread():
                if packet is None:
                    yield from ((image, image.pts) for image in tape.end())
                    return
                before = self._coding.extradata, self._sequence
                data, header = self._read(packet)
                if before != (self._coding.extradata, self._sequence):
                    self._ahead.appendleft(packet)
                    yield from ((image, image.pts) for image in tape.end())
                    break
                if header and not tape.can_place(packet, header):
                    yield from self._decode(tape.coding.decoder(), chain(tape.rest(), [packet], self._unread()))
                    return
                if header:
                    yield from ((image, image.pts) for image in tape.add(packet, data, header))
            else:
                return
        yield from self._decode(self._decoder, self._unread())

    def _unread(self) -> Iterator[av.Packet | None]:
        while self._ahead:
            yield self._ahead.popleft()
        yield from chain(self._packets)  # closing this generator must not close that one

    def _decode(
        self, decoder: av.VideoCodecContext, packets: Iterator[av.Packet | None]
    ) -> Iterator[tuple[LazyImage, int | None]]:
        for packet in packets:
            for frame in _decoded(decoder, packet):
                self._converter = self._converter or Converter(frame)
                if frame.pts != GIVEN:
                    yield DecodedImage(frame, self._converter), frame.pts

    def _read(self, packet: av.Packet) -> tuple[bytes, PacketHeader | None]:
        """Takes note of a change in the coding."""
        if packet.has_sidedata("new_extradata"):
            self._coding = self._coding._replace(extradata=bytes(packet.get_sidedata("new_extradata")))
        header = read_header(self._coding.codec, self._coding.extradata, data := bytes(packet))
        if header and header.sequence:
            self._sequence, self._settings = header.sequence, header.settings
        return data, header

    def _start_tape(self) -> Tape | None:
        """Try decoding the next key frame. None if the stream must be decoded as it comes, and cannot be taped."""
        at = 0
        while (key := self._look_ahead(at)) is not None and not (self._read(key)[1] and key.is_keyframe):
            if (at := at + 1) > _MOST_BEFORE_KEY:
                return None
        if key is None:
            return None
        decoder = self._coding._replace(depth=0, threads=1).decoder()
        trial = padded(bytes(key), None)  # without the mark that an MP4 file puts on what lies before a cut
        first = next(iter(_decoded(decoder, trial) + _decoded(decoder, None)), None)
        if not first or first.interlaced_frame:  # each of whose two fields may have a packet
            return None
        # FFmpeg has tried more frames than this, but only of the coding that the stream began with.
        depth = max(decoder.reorder_depth, 0 if self._converter else self._coding.depth)
        if depth and not (self._stamped and self._stamps_go_back(at)):
            return None
        for _ in range(at):
            self._ahead.popleft()
        self._converter = self._converter or Converter(first)
        return Tape(self._coding._replace(depth=depth), self._converter, self._settings)

    def _stamps_go_back(self, at: int) -> bool:
        """Some recorders stamp frames in the order of decoding, which says nothing about that of showing."""
        packets = map(self._look_ahead, range(at, at + _TRIAL))
        stamps = (packet.pts for packet in packets if packet is not None and packet.pts is not None)
        return any(later < earlier for earlier, later in pairwise(stamps))

    def _look_ahead(self, at: int) -> av.Packet | None:
        self._ahead.extend(islice(self._packets, max(0, at + 1 - len(self._ahead))))
        return self._ahead[at] if at < len(self._ahead) else None


def _decoded(decoder: av.VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
    """A damaged packet is passed over."""
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        return []
