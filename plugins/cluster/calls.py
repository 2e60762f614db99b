"""Results of remote calls, as if the call had been local."""

from copy import deepcopy
from typing import Any

import ray
from ray.exceptions import RayTaskError

from streamreid.errors import StreamReidError


def fetch(call: Any, timeout: float | None = None) -> Any:
    try:
        # Ray's arrays are read-only views of its buffers, for which numba would compile every kernel anew.
        return deepcopy(ray.get(call, timeout=timeout))
    except RayTaskError as error:
        if isinstance(error.cause, StreamReidError):
            raise error.cause from None
        raise
