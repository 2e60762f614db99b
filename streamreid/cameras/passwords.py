"""Keeps the passwords in camera URLs out of what is printed."""

import re
from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import unquote, unquote_to_bytes

# Up to the last @, since people paste passwords that hold @, / or # without escaping them.
_USER = re.compile(r"(?<=://)([^:/@]*)(?::(.*))?@", re.DOTALL)
# Many cameras take the password in the query, or in a path shaped like one.
_FIELD = re.compile(r"(?:pass\w{0,6}|pwd?|pas|psw|token|secret|key|auth|sig\w{0,6})=([^&;]+)", re.IGNORECASE)
_MASK = "***"


def secrets_in(location: str) -> set[str]:
    """The strings of a URL that must not be shown, in each spelling in which a library may print them."""
    if "://" not in location:
        return set()
    found = set(_FIELD.findall(location))
    if user := _USER.search(location):
        found.add(user[2] or user[1])  # a user name that stands alone is a token
        found.add(b64encode(unquote_to_bytes(user[0][:-1])).decode())  # as HTTP sends it
    found |= {unquote(secret) for secret in found}
    # FFmpeg splits at an unescaped delimiter, and then names the pieces as a host or a path.
    found |= {piece for secret in found for piece in re.split(r"[/?#@:]", secret) if len(piece) > 2}
    return found - {""}


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, _MASK)
    return text


def shown(location: str) -> str:
    """A video's path or URL, as it may appear in a message."""
    return masked(location, secrets_in(location))
