"""Image features: the Fast-Hessian and SURF kernels, the default extractor and the extractor interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamreid.features.interest_points import surf

__all__ = ["surf"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the light modules of this package do not bring numba with them.
    if name != "surf":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("streamreid.features.interest_points").surf
