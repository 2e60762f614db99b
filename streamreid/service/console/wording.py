"""Words as people use them: matching a name as it is typed, and errors without the engine's terms."""

import re
import unicodedata

# Letters that Unicode does not take apart, and marks that people leave out or type in several ways.
_PLAIN = str.maketrans(
    dict(zip("øłđðħı", "olddhi", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("'`\u2018\u2019\u02bb\u02bc", "")
    | dict.fromkeys(",-\u2010\u2013", " ")
)
_REWORDED = (
    (r"^there is no identity (\d+).*", r"there is no person \1. They may have been forgotten, or have expired"),
    (
        r"^identities (\d+) and (\d+) are both on tracks of (.*) now",
        r"\3 sees \1 and \2 at once, so they are two people",
    ),
    (r"is no longer in the gallery", "has expired"),
    (r"^identity (\d+)", r"person \1"),
    (r"^identities (\d+)", r"persons \1"),
    (r"^picture 1 (.*): crop it to one upright person", r"the picture \1: drag a box round one upright person"),
    (r"^the drawing: ", ""),
    (r"the gallery cannot be saved", "the service cannot save"),
)


def matches(name: str, words: list[str]) -> bool:
    """Whether each of a search's `words` is in the name, in any order."""
    plain = " ".join(words_of(name))
    return all(word in plain for word in words)


def words_of(text: str) -> list[str]:
    """Without case, accents or apostrophes."""
    apart = unicodedata.normalize("NFKD", text.replace("\u00b4", "'")).casefold()
    return "".join(letter for letter in apart if not unicodedata.combining(letter)).translate(_PLAIN).split()


def sentence(error: object) -> str:
    text = str(error)
    for pattern, replacement in _REWORDED:
        text = re.sub(pattern, replacement, text)
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."
