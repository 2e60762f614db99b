"""The arrivals that are carried over a restart, so that someone who stays in view does not arrive again."""

from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec import Struct

from streamreid.alerts.arrivals import Arrival, InZone, Piece, Verdict
from streamreid.alerts.writer import AlertWriter


class _Carried(Struct, array_like=True, gc=False):
    """It holds no name."""

    id: str
    camera: str
    verdict: Verdict
    first: float
    last: float
    overstayed: bool
    zones: list[tuple[str, float, float, bool]]


def pack(arrivals: Iterable[Arrival], date: float) -> bytes:
    """Empty if nobody is there."""
    carried = [
        _Carried(
            each.id, each.camera, each.verdict, each.first, each.last, each.overstayed,
            [(zone, stay.first, stay.last, stay.overstayed) for zone, stay in each.zones.items() if stay.entered],
        )
        for each in arrivals
    ]  # fmt: skip
    return msgspec.msgpack.encode((date, carried)) if carried else b""


def unpack(packed: bytes, writer: AlertWriter, exists: Callable[[int], bool]) -> Iterator[tuple[Arrival, float]]:
    """Each arrival, as last seen at 0 on its camera's clock, with the date of its packing."""
    date, carried = msgspec.msgpack.decode(packed, type=tuple[float, list[_Carried]]) if packed else (0.0, [])
    for each in carried:
        verdict = each.verdict if exists(each.verdict.identity) else Verdict()
        times = each.first, each.last, each.first - each.last, 0.0
        arrival = Arrival(each.id, each.camera, verdict, writer.name_of(verdict), *times, overstayed=each.overstayed)
        arrival.pieces.append(Piece(("", ""), None, *times, verdict, 0.0, verdict, arrival=arrival))
        for zone, first, last, overstayed in each.zones:
            arrival.zones[zone] = InZone(first, last, first - last, 0.0, True, overstayed)
        yield arrival, date
