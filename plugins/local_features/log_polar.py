"""Histograms of gradient directions in a centre cell and two rings of sectors, for GLOH and Shape Context."""

import cv2
import numpy as np
from numpy import float32, uint32

from streamreid.features.jit import kernel

_RADII = np.array([6, 11, 15]) / 15  # the outer edges of the centre and the rings (Mikolajczyk and Schmid, 2005)


class LogPolarGrid:
    """A pixel is shared between its two nearest rings, sectors and directions, so a small shift changes little."""

    def __init__(self, side: int, sectors: int, directions: int, period: float) -> None:
        self._directions, self._period = directions, period
        self._cell_count = 1 + 2 * sectors
        y, x = np.mgrid[:side, :side].reshape(2, -1) - (side - 1) / 2
        radius = np.hypot(x, y) / (side / 2 - 1)
        middles = (_RADII + np.r_[0, _RADII[:-1]]) / 2
        centre, *rings = (np.interp(radius, middles, ring) * (radius <= 1) for ring in np.eye(3))
        turns = np.arctan2(y, x) / (2 * np.pi) * sectors - np.arange(sectors)[:, None]
        wedges = np.maximum(1 - np.abs((turns + sectors / 2) % sectors - sectors / 2), 0)
        shares = np.vstack([centre, *(ring * wedges for ring in rings)]).T
        cells = np.argsort(-shares, axis=1)[:, :4]
        self._pixels = np.flatnonzero(radius <= 1).astype(uint32)
        self._cells = cells.astype(uint32)
        self._shares = np.take_along_axis(shares, cells, axis=1).astype(float32)

    def histograms(self, dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
        """Unit float32 (n, cells x directions), from the gradients of n stacked patches."""
        dx, dy = (part.reshape(-1, len(self._cells)).astype(float32) for part in (dx, dy))
        lengths, angles = cv2.cartToPolar(dx, dy)
        angles *= self._directions / self._period
        out = np.zeros((len(lengths), self._cell_count, self._directions), float32)
        _vote(lengths, angles, self._pixels, self._cells, self._shares, out)
        return unit_rows(out.reshape(len(out), -1))


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row at length 1; a row of zeros stays so."""
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), float32(1e-12))[:, None]


@kernel
def _vote(
    lengths: np.ndarray, bins: np.ndarray, pixels: np.ndarray, cells: np.ndarray, shares: np.ndarray, out: np.ndarray
) -> None:
    wrap = out.shape[2] - 1  # the number of directions is a power of two
    for k in range(len(out)):
        for pixel in pixels:
            if lengths[k, pixel] == 0:
                continue
            whole = np.int32(bins[k, pixel])
            second = lengths[k, pixel] * (bins[k, pixel] - float32(whole))
            first = lengths[k, pixel] - second
            for near in range(4):
                cell, share = cells[pixel, near], shares[pixel, near]
                out[k, cell, uint32(whole & wrap)] += first * share
                out[k, cell, uint32((whole + 1) & wrap)] += second * share
