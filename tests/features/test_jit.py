import os
import subprocess
import sys

DESCRIBE = """
import numpy as np
from streamreid.features import stripes

crop = np.random.default_rng(0).integers(0, 256, (64, 24, 3), np.uint8)
print(stripes.stripe_statistics(crop, np.ones((64, 24), np.float32)).tobytes().hex())
"""


def test_fresh_kernels_round_as_cached_ones_do(tmp_path):
    """The engine's decisions turn on the last bit, so the first run after an install would differ from the next."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (subprocess.check_output([sys.executable, "-c", DESCRIBE], env=environment) for _ in range(2))
    assert list(tmp_path.rglob("*.nbc"))
    assert fresh == cached
