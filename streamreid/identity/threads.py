"""Keeps the numeric libraries on the calling thread."""

from functools import cache

import faiss
import scipy.linalg
import threadpoolctl


@cache
def _limit_scipy() -> None:
    # Only SciPy's own copy of BLAS: the caller's numpy keeps its threads.
    for library in threadpoolctl.ThreadpoolController().lib_controllers:
        if "scipy.libs" in library.filepath or f"{scipy.__name__}/.dylibs" in library.filepath:
            library.set_num_threads(1)


def use_one_thread() -> None:
    """The engine's matrices are so small that waking a pool of threads takes longer than the work."""
    _limit_scipy()
    faiss.omp_set_num_threads(1)
