"""One-line adapters from trackers' own objects: `reid.update("door", frame, *adapters.ultralytics(result))`.

Each is a plugin in the entry point group `streamreid.adapters`, with `_` here for `-` there.
"""

from typing import Any

from streamreid import registry


def __getattr__(name: str) -> Any:
    if name not in __dir__():
        raise AttributeError(f"there is no adapter {name!r}; the installed ones are {', '.join(__dir__())}")
    return registry.load("adapters", name.replace("_", "-"))


def __dir__() -> list[str]:
    return [name.replace("-", "_") for name in registry.names("adapters")]
