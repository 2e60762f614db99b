"""Real-time person re-identification behind any tracker."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamreid.decisions import Decision, Event
    from streamreid.errors import InputError, StreamReidError
    from streamreid.identity.engine import Engine
    from streamreid.service.client import Client
    from streamreid.settings import Settings

__all__ = ["Client", "Decision", "Engine", "Event", "InputError", "Settings", "StreamReidError"]

# Loaded on first use, so that a tracker's process, which needs only Client, never loads numba or faiss.
_HOMES = {
    "Client": "service.client",
    "Decision": "decisions",
    "Engine": "identity.engine",
    "Event": "decisions",
    "InputError": "errors",
    "Settings": "settings",
    "StreamReidError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'streamreid' has no attribute {name!r}")
    import_module("streamreid.opencv_clash").warn_of_clash()
    return getattr(import_module(f"streamreid.{_HOMES[name]}"), name)
