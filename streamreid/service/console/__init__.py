"""The web console, with `/metrics` and `/health`. It needs the `web` extra."""

from streamreid.service.console.hosting import Console, start

__all__ = ["Console", "start"]
