"""One of the `[[webhooks]]` tables. No error here quotes a value: a URL often holds a token."""

import re
from base64 import b64decode
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from streamreid.alerts.alert import Alert, Kind
from streamreid.names import plain
from streamreid.secret import Secret

_Some = Meta(min_length=1)
_ENCODED = "whsec_"  # begins a secret in the form of Standard Webhooks


class WebhookSettings(Struct, frozen=True, forbid_unknown_fields=True):
    url: Secret
    name: Annotated[str, Meta(min_length=1, max_length=60)] | None = None
    """What the log and health call it; by default its number in the file."""
    secret: Secret | None = None
    headers: dict[str, Secret] = {}
    kinds: Annotated[frozenset[Kind], _Some] | None = None
    cameras: Annotated[frozenset[str], _Some] | None = None
    names: Annotated[tuple[str, ...], _Some] | None = None
    timeout: Annotated[float, Meta(gt=0, le=300)] = 10.0
    """Seconds of silence after which a try has failed."""
    ca_file: Path | None = None
    """The authorities to trust, in place of the system's."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url.value)
            usable = parts.scheme in ("http", "https") and (parts.hostname or "").encode("idna") and parts.port != 0
        except ValueError:
            usable = False
        if not usable or re.search(r"[\x00-\x20\x7f]", self.url.value):
            raise ValueError("`url` must be an address such as https://example.org/hook, with no spaces")
        for header, text in self.headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", header) or not re.fullmatch(r"[ -~]*", text.value):
                raise ValueError("`headers` must have plain names, and values that are one line of ASCII")
        if self.secret and not self.key:
            raise ValueError(f"`secret` must not be empty, and what follows {_ENCODED} must be base64")

    @property
    def key(self) -> bytes:
        """To sign with; empty if there is none."""
        text = self.secret.value if self.secret else ""
        try:
            return b64decode(text.removeprefix(_ENCODED) + "==") if text.startswith(_ENCODED) else text.encode()
        except ValueError:
            return b""

    def wants(self, alert: Alert) -> bool:
        if (self.kinds and alert.kind not in self.kinds) or (self.cameras and alert.camera not in self.cameras):
            return False
        called = (plain(name) for name in (alert.name, alert.previous_name) if name)
        return not self.names or any(name in map(plain, self.names) for name in called)
