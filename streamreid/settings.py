"""The settings file: TOML, with one table for each part of the product."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from streamreid import registry
from streamreid.errors import InputError
from streamreid.secret import Secret, read_secret

TABLES = ("identity", "service", "cameras", "visits", "zones", "lines", "alerts")


class Apart(Struct, frozen=True, forbid_unknown_fields=True):
    """Cameras of which no two can see one person at once, and the least seconds it takes to walk between them."""

    cameras: Annotated[tuple[str, ...], Meta(min_length=2)]
    seconds: Annotated[float, Meta(ge=0, le=1e6)] = 0.0


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[identity]` table."""

    features: str = "default"
    """The extractor, as `NAME` or `NAME:ARGUMENT`."""
    false_match_rate: Annotated[float, Meta(gt=0, le=0.5)] = 0.05
    """The share of confirmed matches that may be wrong. Raising it confirms more of them, and sooner."""
    max_identities: Annotated[int, Meta(ge=1, le=1_000_000)] = 10_000
    """Past this many, the unnamed person seen longest ago is dropped. Raising it costs memory."""
    max_age: Annotated[float, Meta(gt=0, le=1e9)] = 3600.0
    """Seconds for which an unnamed person is remembered. Raising it links longer absences, among more look-alikes."""
    apart: tuple[Apart, ...] = ()


def checked[T](value: Any, kind: type[T], where: str) -> T:
    """`value` as `kind`, with every bound enforced: msgspec's constructors enforce none."""
    try:
        return msgspec.convert(msgspec.to_builtins(value), kind)
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"{where}: {error}") from error


def read_table[T](path: Path | None, table: str, kind: type[T]) -> T:
    """One table of the settings file; the defaults where there is no file or no such table."""
    return checked(_read(path).get(table, {}), kind, f"{path}, [{table}]")


def read_integrations(path: Path | None) -> dict[str, Any]:
    """The settings of each plugin that has a table in the file, with its secrets read and its paths made absolute."""
    folder = path.absolute().parent if path else Path()

    def convert(kind: type, given: object) -> object:
        if kind is Secret:
            return read_secret(given, folder)
        if kind is Path and isinstance(given, str):
            return folder / Path(given).expanduser()
        raise TypeError(f"Expected `{kind.__name__}`, got `{type(given).__name__}`")

    tables = {name: table for name, table in _read(path).items() if name not in TABLES}
    for name, table in tables.items():
        try:
            tables[name] = msgspec.convert(table, registry.load("integrations", name).Settings, dec_hook=convert)
        except msgspec.ValidationError as error:
            hint = f"; write [[{name}]], in two brackets" if str(error) == "Expected `array`, got `object`" else ""
            raise InputError(f"{path}, [{name}]: {error}{hint}") from None
    return tables


def _read(path: Path | None) -> dict[str, Any]:
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the settings file {path}: {error}") from error
    known = [*TABLES, *registry.names("integrations")]
    if unknown := sorted(set(tables) - set(known)):
        raise InputError(f"{path}: {unknown[0]!r} is not one of the tables {', '.join(known)}")
    return tables
