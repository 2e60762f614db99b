"""Tells our sub-labels from everyone else's, by the label alone.

The last six of a score's eight decimals are a hash of the event and the name. That outlives a restart of either side.
It depends on the name because Frigate keeps the old score when a user types another name.
"""

from zlib import crc32

_MARKS, _SCALE = 10**6, 10**8


def mark(event: str, name: str) -> int:
    """Never 0, which is what a round score has."""
    return 1 + crc32(f"{event} {name}".encode()) % (_MARKS - 1)


def signed_score(event: str, name: str, confidence: float) -> float:
    return (min(int(100 * confidence), 99) * _MARKS + mark(event, name)) / _SCALE


def is_ours(event: str, name: str, score: float | None) -> bool:
    return score is not None and 0 < score <= 1 and round(score * _SCALE) % _MARKS == mark(event, name)
