"""The one way in which kernels are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import is_jitted

_F = TypeVar("_F", bound=Callable[..., Any])

# Every fast-math flag but those that assume no NaN or infinity.
_REORDER = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: _F) -> _F:
    """Compile `function` without the GIL, and cache it on disk where a folder is writable."""
    # numba's cache notices changes to the kernel's own file only. Its name therefore holds a checksum of each file
    # from which that file has imported a kernel.
    imported = {each.py_func.__code__.co_filename for each in function.__globals__.values() if is_jitted(each)}
    for file in sorted(imported - {function.__code__.co_filename}):
        function.__qualname__ += f"_{zlib.crc32(Path(file).read_bytes()):x}"
    options: dict[str, Any] = {"nogil": True, "fastmath": _REORDER, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)
