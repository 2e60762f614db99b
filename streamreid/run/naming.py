"""The cameras of `streamreid run SOURCE...`, and what to call them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from streamreid.cameras.passwords import shown
from streamreid.errors import InputError

_NAMED = re.compile(r"([\w.-]+)=(.+)", re.DOTALL)
_URL = re.compile(r"[^:]+://(?:.*@)?(\[[^\]]*\]|[^:/?#]*)[^/?#]*([^?#]*)", re.DOTALL)
# A path that someone chose, as on a video server. Anything else may be a token, which a name would give away.
_WORD = re.compile(r"[a-z]{2,12}(?:[_-][a-z]{2,12})?[_-]?\d{0,2}")
_MAKERS_PATHS = re.compile(r"stream|live|video|media|main|sub|channel|^ch\d|profile|monitor|mjpe?g|preview|default")


def name_sources(sources: Sequence[str], taken: Sequence[str] = ()) -> dict[str, str]:
    """Each source by its camera's name, which is given as NAME=SOURCE or else made up from the source."""
    pairs = [_split(source) for source in sources]
    given = [*taken, *(name for name, _ in pairs if name)]
    if twice := next((name for name in given if given.count(name) > 1), None):
        raise InputError(f"two cameras are called {twice!r}")
    cameras: dict[str, str] = {}
    for name, video in pairs:
        if not name:
            name = stem = _made_up(video)
            number = 1
            while name in cameras or name in given:
                name = f"{stem}-{(number := number + 1)}"
        cameras[name] = video
    return cameras


def _split(source: str) -> tuple[str | None, str]:
    named = None if os.path.exists(source) else _NAMED.fullmatch(source)
    name, video = (named[1], named[2]) if named else (None, source)
    if "://" not in video and not video.isdecimal() and not os.path.exists(video):
        # "admin:secret@host/stream" is a URL that lost its scheme.
        raise InputError(f"there is no video {shown('://' + video).removeprefix('://')}")
    return name, video


def _made_up(video: str) -> str:
    if video.isdecimal():
        return f"usb{video}"
    if (url := _URL.match(shown(video))) and url[1]:
        word = Path(url[2]).stem
        return word if _WORD.fullmatch(word) and not _MAKERS_PATHS.search(word) else url[1].strip("[]")
    path = Path(os.path.abspath(video))
    return (path.name if path.is_dir() else path.stem)[:100] or "camera"
