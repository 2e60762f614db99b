"""Finds plugins by entry point, in groups named `streamreid.KIND`."""

from collections.abc import Collection
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any

from streamreid.errors import InputError, StreamReidError

_EXTRAS = {
    "onnx": "onnx",
    "onnxruntime": "onnx",
    "openvino": "openvino",
    "ray": "ray",
    "sklearn": "papers",
    "starlette": "web",
    "supervision": "tracker",
    "trackers": "tracker",
    "uvicorn": "web",
}


@cache
def _entries(kind: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=f"streamreid.{kind}")}


def names(kind: str) -> list[str]:
    """The installed plugins of one kind, such as "extractors"."""
    return sorted(_entries(kind))


def load(kind: str, name: str) -> Any:
    """The object that a plugin's entry point names."""
    if name not in _entries(kind):
        raise InputError(f"{name!r} is not among the installed {kind}: {', '.join(names(kind))}")
    try:
        return _entries(kind)[name].load()
    except ImportError as error:
        raise StreamReidError(explain_import(error)) from error


def require_extras(extras: Collection[str], bundle: str) -> None:
    """Refuse at once if a package of these extras is missing, and name the one extra that brings them all."""
    for package, extra in _EXTRAS.items():
        if extra in extras and find_spec(package) is None:
            raise StreamReidError(_not_installed(package, bundle))


def _not_installed(package: str, extra: str) -> str:
    return f'{package} is not installed: in the streamreid checkout, run pip install ".[{extra}]"'


def explain_import(error: ImportError) -> str:
    """What to install so that a failed import works."""
    package = (error.name or "").partition(".")[0]
    if package in _EXTRAS:
        return _not_installed(package, _EXTRAS[package])
    if "libGL" in str(error) or "libglib" in str(error) or "libgthread" in str(error):
        return f"OpenCV needs system libraries ({error}): on Debian or Ubuntu, run apt-get install libgl1 libglib2.0-0"
    return str(error)
