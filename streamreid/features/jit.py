"""The one way in which kernels are compiled."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},  # all but those that assume no NaN or infinity
    "error_model": "numpy",
    # Otherwise each caller has its own copy of a kernel, which rounds in its own way, and all of them use the copy that
    # was loaded first. A process that compiled the kernels would then decide unlike one that read them from the cache.
    "forceinline": True,
    "no_cfunc_wrapper": True,
}


def plain(array: np.ndarray) -> np.ndarray:
    """Read-only and strided arrays would each make numba compile anew, mid-stream."""
    return array if array.flags.carray else np.array(array, order="C")


@cache
def _checksum(file: str) -> int:
    return zlib.crc32(Path(file).read_bytes())


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` without the GIL, and cache it on disk where a folder is writable."""
    # numba's cache notices changes to the kernel's own file only. Its name therefore holds a checksum of each file
    # from which that file has imported a kernel, and of that kernel's name, which does the same in turn.
    others = [each.py_func for each in function.__globals__.values() if is_jitted(each)]
    others = [each for each in others if each.__code__.co_filename != function.__code__.co_filename]
    if others:
        sums = sorted((each.__qualname__, _checksum(each.__code__.co_filename)) for each in others)
        function.__qualname__ += f"_{zlib.crc32(repr(sums).encode()):x}"
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)
