"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

_F = TypeVar("_F", bound=Callable[..., Any])

# Every fast-math flag but those that assume no NaN or infinity.
_REORDER = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: _F) -> _F:
    """Compile `function` without the GIL, and cache it on disk where a folder is writable.

    numba's cache notices changes to the kernel's own file only: call helpers from that file alone.
    """
    options: dict[str, Any] = {"nogil": True, "fastmath": _REORDER, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)
