"""Service addresses: `tcp://HOST:PORT` or `ipc://PATH`."""

import ipaddress
import re

from streamreid.errors import InputError

DEFAULT_ADDRESS = "tcp://127.0.0.1:5555"
_TCP = re.compile(r"(?:tcp://)?(\[[0-9a-f:.]+\]|[\w.*-]+):(\d{1,5}|\*)", re.IGNORECASE | re.ASCII)


def checked_address(address: str) -> str:
    """The address as ZeroMQ wants it. `tcp://` may be left out."""
    if address.startswith("ipc://") and len(address) > len("ipc://"):
        return address
    match = _TCP.fullmatch(address)
    if not match or (match[2] != "*" and int(match[2]) > 65_535):
        raise InputError(f"{address!r} is not an address such as {DEFAULT_ADDRESS} or ipc:///run/streamreid")
    host = "127.0.0.1" if match[1].lower() == "localhost" else match[1]  # ZeroMQ binds no host names
    return f"tcp://{host}:{match[2]}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_local(address: str) -> bool:
    """Whether only this machine can reach a checked address."""
    return address.startswith("ipc://") or is_loopback(address.removeprefix("tcp://").rpartition(":")[0])


def beside(address: str, port: int | str) -> str:
    """The event socket's address, for a service at `address`."""
    return f"{address}.events" if address.startswith("ipc://") else f"{address.rpartition(':')[0]}:{port}"


def from_this_machine(address: str) -> str:
    """Where a service that listens on a checked address is reached. Nothing can connect to "every interface"."""
    return re.sub(r"^tcp://(\*|0\.0\.0\.0):", "tcp://127.0.0.1:", address).replace("tcp://[::]:", "tcp://[::1]:")
