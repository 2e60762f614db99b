"""The `[frigate]` table."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from streamreid.secret import Secret


class FrigateSettings(Struct, frozen=True, forbid_unknown_fields=True):
    url: str = "http://127.0.0.1:5000"
    username: str | None = None
    password: Secret | None = None
    fingerprint: Annotated[str, Meta(pattern=r"\A([0-9A-Fa-f]{2}:?){32}\Z")] | None = None
    """The SHA-256 of the one certificate to accept. Frigate's own names no host, so no authority can vouch for it."""
    ca_file: Path | None = None
    verify: bool = True
    topic_prefix: Annotated[str, Meta(pattern=r"\A[^#+\x00]*[^#+\x00/]\Z", max_length=200)] = "frigate"
    cameras: tuple[str, ...] = ()
    """By default, all that track people."""
    write_labels: bool = True

    def __post_init__(self) -> None:
        # No message quotes the address, which may hold a password.
        if "@" in self.url:
            raise ValueError("`url` takes no login: give `username` and `password`")
        if not _is_address(self.url):
            raise ValueError("`url` is Frigate's own address, such as https://192.0.2.5:8971")
        if bool(self.username) != bool(self.password):
            raise ValueError("give both `username` and `password`, or neither")
        checks = bool(self.fingerprint) + bool(self.ca_file) + (not self.verify)
        if checks > 1:
            raise ValueError("give only one of `fingerprint`, `ca_file` and `verify = false`")
        if (self.fingerprint or self.ca_file) and urlsplit(self.url).scheme != "https":
            raise ValueError("a certificate can be checked only if `url` starts with https://")


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and not any(parts[3:])
    except ValueError:
        return False
