"""CURVE keys on disk. A folder holds the service's key with its allow-list, and one file for each client."""

import os
import re
import tempfile
from pathlib import Path
from typing import Annotated

import msgspec
import zmq
from msgspec import Meta, Struct

from streamreid.errors import InputError
from streamreid.service.protocol import Role

Z85 = Annotated[str, Meta(pattern=r"^[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}$")]
SERVICE_FILE = "service.json"


class Allowed(Struct):
    role: Role
    public: Z85


class ServiceKey(Struct):
    public: Z85
    secret: Z85
    allowed: dict[str, Allowed]


class ClientKey(Struct):
    public: Z85
    secret: Z85
    service: Z85
    """The service's public key."""


def read_service_key(folder: Path) -> ServiceKey:
    return _read(folder / SERVICE_FILE, ServiceKey)


def read_client_key(path: Path) -> ClientKey:
    return _read(path, ClientKey)


def update_keys(folder: Path, add: list[tuple[str, Role]], revoke: list[str]) -> ServiceKey:
    """Revoke, then add, client keys. The service's own key is made on first use, and then kept."""
    exists = (folder / SERVICE_FILE).exists()
    service = read_service_key(folder) if exists else ServiceKey(*_pair(), allowed={})
    for name in revoke:
        if service.allowed.pop(name, None) is None:
            raise InputError(f"there is no key named {name!r} in {folder}")
    clients = {}
    for name, role in add:
        if not re.fullmatch(r"\w[\w.-]{0,49}", name):
            raise InputError(f"{name!r} cannot name a key file: use up to 50 letters, digits, '_', '.' and '-'")
        taken = name.casefold() in map(str.casefold, service.allowed)  # some file systems ignore case
        if taken or (name not in revoke and (folder / f"{name}.key").exists()):
            raise InputError(f"there is already a key named {name!r} in {folder}")
        clients[name] = new_client_key(service)
        service.allowed[name] = Allowed(role, clients[name].public)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in revoke:
            (folder / f"{name}.key").unlink(missing_ok=True)
        for name, key in clients.items():
            _write(folder / f"{name}.key", key)
        _write(folder / SERVICE_FILE, service)
    except OSError as error:
        raise InputError(f"cannot write keys to {folder}: {error}") from error
    return service


def new_client_key(service: ServiceKey) -> ClientKey:
    return ClientKey(*_pair(), service=service.public)


def _pair() -> tuple[str, str]:
    public, secret = zmq.curve_keypair()
    return public.decode(), secret.decode()


def _read[T](path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=kind)
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        raise InputError(f"cannot use the key file {path} (`streamreid keys` makes them): {error}") from error


def _write(path: Path, key: Struct) -> None:
    # A temporary file is readable by its owner alone, and replacing leaves no half-written key.
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(msgspec.json.format(msgspec.json.encode(key)) + b"\n")
    os.replace(file.name, path)
