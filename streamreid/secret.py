"""Passwords and tokens of the settings file."""

import os
from pathlib import Path


class Secret:
    """Text that no `repr`, `str` or format string shows. It is no dataclass, which msgspec would take apart."""

    def __init__(self, value: str) -> None:
        self.value = value

    def __repr__(self) -> str:
        return "***"


def read_secret(given: object, folder: Path) -> Secret:
    """From `"text"`, `{ env = "NAME" }` or `{ file = "PATH" }`. Raises `ValueError`, which never quotes the text."""
    match given:
        case str():
            return Secret(given)
        case {"env": str(name), **rest} if not rest:
            if not (value := os.environ.get(name)):
                raise ValueError(f"the environment variable {name} is not set")
            return Secret(value)
        case {"file": str(name), **rest} if not rest:
            path = folder / Path(name).expanduser()
            try:
                value = path.read_text("utf-8-sig").strip()
            except (OSError, ValueError) as error:
                raise ValueError(f"cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8 text')}") from None
            if not value:
                raise ValueError(f"{path} is empty")
            return Secret(value)
    raise ValueError('Expected text in quotes, { env = "NAME" } or { file = "PATH" }')
