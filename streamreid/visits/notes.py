"""Whom a report leaves out, and what it says of itself."""

from collections.abc import Sequence

from streamreid.errors import InputError
from streamreid.names import plain
from streamreid.visits.reader import Reader


def left_out(reader: Reader, all_named: bool, people: Sequence[str]) -> set[int]:
    """`people` are names, whatever their letter case and spacing, or numbers."""
    names = reader.names()
    numbers = set(names) if all_named else set()
    for person in people:
        called = {number for number, name in names.items() if plain(name) == plain(person)}
        if not called and not (person.isascii() and person.isdecimal() and len(person) < 19):
            raise InputError(f"nobody is called {person!r}, so they cannot be left out")
        numbers |= called or {reader.current(int(person))}
    return numbers


def notes(reader: Reader, excluded: int, away: float) -> list[str]:
    max_age, recording = reader.database.execute("SELECT max_age, recording FROM log").fetchone()
    sentences = [
        f"Someone with no name who comes back after more than {_duration(max_age or 0)} (max_age) counts again, "
        "as a new visitor.",
        f"A returning visitor is one who came back after at least {_duration(away)} away from every camera.",
    ]
    if excluded:
        sentences.append("One person is left out." if excluded == 1 else f"{excluded:,} people are left out.")
    if not recording:
        sentences.append("The log is turned off, so it holds only the visits from before that.")
    return sentences


def _duration(seconds: float) -> str:
    units = (86_400, "day"), (3_600, "hour"), (60, "minute")
    size, unit = next(((size, unit) for size, unit in units if seconds and seconds % size == 0), (1, "second"))
    return f"{seconds / size:g} {unit}{'' if seconds == size else 's'}"
