"""Words as people use them: matching a name as it is typed, and errors as sentences."""

import unicodedata

# Letters that Unicode does not take apart, and marks that people leave out or type in several ways.
_PLAIN = str.maketrans(
    dict(zip("øłđðħı", "olddhi", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("'`\u2018\u2019\u02bb\u02bc", "")
    | dict.fromkeys(",-\u2010\u2013", " ")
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
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."
