"""The `[mqtt]` table."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from streamreid.secret import Secret

Topic = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*\Z", max_length=100)]


class MqttSettings(Struct, frozen=True, forbid_unknown_fields=True):
    host: Annotated[str, Meta(min_length=1, max_length=253)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65_535)] | None = None
    """By default 1883, or 8883 with TLS."""
    username: str | None = None
    password: Secret | None = None
    tls: bool | None = None
    """By default on if a certificate is given, or the port is 8883."""
    ca_file: Path | None = None
    """The authorities to trust, in place of the system's."""
    cert_file: Path | None = None
    key_file: Path | None = None
    topic: Topic = "streamreid"
    """Under which everything is published. Each service on a broker needs its own."""
    discovery: bool = True
    discovery_topic: Topic = "homeassistant"

    def __post_init__(self) -> None:
        if any(mark in self.host for mark in "/@ ") or self.host.count(":") == 1:
            raise ValueError("`host` is a name or an IP address alone: `port`, `tls` and `username` give the rest")
        if self.password and not self.username:
            raise ValueError("a `password` needs a `username`")
        if self.key_file and not self.cert_file:
            raise ValueError("a `key_file` needs a `cert_file`")
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("certificates have no use with `tls = false`")

    @property
    def secure(self) -> bool:
        return bool(self.ca_file or self.cert_file or self.port == 8883) if self.tls is None else self.tls

    @property
    def address(self) -> tuple[str, int]:
        return self.host.strip("[]"), self.port or (8883 if self.secure else 1883)
