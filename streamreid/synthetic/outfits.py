"""What each generated person wears."""

import colorsys
import random
from functools import lru_cache
from typing import NamedTuple

Colour = tuple[float, ...]  # blue, green, red

_SKINS = ((178, 205, 240), (150, 184, 226), (116, 156, 204), (84, 120, 168), (58, 84, 124))
_HAIRS = ((28, 26, 30), (36, 48, 72), (44, 74, 116), (96, 168, 206), (44, 82, 160), (176, 176, 180))
_PLAIN = ((42, 38, 38), (104, 62, 40), (150, 108, 72), (112, 110, 108), (132, 168, 190), (220, 224, 226))
_PATTERNS = ("plain", "jacket", "stripes", "yoke", "jacket", "band", "plain")
# Multiples of these fill the unit cube evenly, so that people with nearby numbers never dress alike.
_STEPS = (0.618034, 0.414214, 0.302776, 0.732051)


class Outfit(NamedTuple):
    skin: Colour
    hair: Colour
    top: Colour
    trim: Colour
    bottom: Colour
    shoes: Colour
    hat: Colour | None
    bag: Colour | None
    pattern: str
    legwear: str
    long_sleeves: bool
    long_hair: bool
    build: float
    """1 for a body of average width."""
    stature: float
    """1 for a person of average height."""


@lru_cache(maxsize=4096)
def outfit_of(person: int, seed: int = 0) -> Outfit:
    """Every number has an outfit of its own. Among hundreds, some resemble each other, as real people do."""
    start, own = random.Random(seed), random.Random(f"{seed} {person}")
    hue, saturation, value, other_hue = ((start.random() + person * step) % 1 for step in _STEPS)
    dyed = _colour(other_hue, own.uniform(0.3, 0.65), own.uniform(0.3, 0.65))
    accent = _colour(own.random(), own.uniform(0.4, 0.8), own.uniform(0.35, 0.85))
    return Outfit(
        skin=own.choice(_SKINS),
        hair=own.choice(_HAIRS),
        top=_colour(hue, 0.35 + 0.5 * saturation, 0.42 + 0.5 * value),
        trim=own.choice((_PLAIN[0], _PLAIN[-1], _PLAIN[-1], accent)),
        bottom=own.choice((*_PLAIN, dyed, dyed, dyed)),
        shoes=own.choice((_PLAIN[0], _PLAIN[-1], _HAIRS[2])),
        hat=accent if own.random() < 0.2 else None,
        bag=accent if own.random() < 0.35 else None,
        pattern=_PATTERNS[person % len(_PATTERNS)],
        legwear=own.choice(("trousers",) * 4 + ("shorts", "skirt")),
        long_sleeves=own.random() < 0.65,
        long_hair=own.random() < 0.4,
        build=own.uniform(0.92, 1.15),
        stature=own.uniform(0.93, 1.07),
    )


def shaded(colour: Colour, light: float) -> Colour:
    return tuple(min(255.0, channel * light) for channel in colour)


def _colour(hue: float, saturation: float, value: float) -> Colour:
    return tuple(255 * channel for channel in reversed(colorsys.hsv_to_rgb(hue, saturation, value)))
