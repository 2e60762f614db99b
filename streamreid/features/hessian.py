"""The Fast-Hessian blob detector (Bay, Ess, Tuytelaars and Van Gool, 2008), on OpenCV's grid of filter sizes.

Layer l of octave o has box filters of (9 + 6 l) 2^o pixels, sampled every 2^o pixels. Each layer is one flat array and
one long loop, which vectorises far better than a crop's short rows. Samples whose filter runs off the end of a row
hold nonsense, and are dropped when maxima are collected.

Indices in hot loops are unsigned, because numba's test for a negative index keeps a loop from vectorising.
"""

import numpy as np
from numpy import float32, int32, uint32, uint64

from streamreid.features.jit import kernel

X, Y, SIZE, RESPONSE, LAPLACIAN, ANGLE = range(6)
COLUMNS = 6

_LARGEST_FILTER = 4096  # pixels; the sums of a larger one could overflow 32 bits
_XY_WEIGHT = 0.81  # 0.9 squared, the paper's balance between box filters and Gaussian derivatives


@kernel
def detect(integral: np.ndarray, threshold: float, octaves: int, layers: int, limit: int) -> np.ndarray:
    """The `limit` strongest 3x3x3 maxima of Dxx Dyy - 0.81 Dxy^2, strongest first, as float32 (n, COLUMNS)."""
    found = np.empty((64, COLUMNS), float32)
    count = 0
    responses = np.empty((3, integral.size), float32)  # the last three layers
    for octave in range(octaves):
        step = 1 << octave
        rows, columns = (integral.shape[0] - 1) // step, (integral.shape[1] - 1) // step
        # A maximum needs the next larger filter, and a sample on each side of that.
        room = min(rows - 2, columns - 2, _LARGEST_FILTER // step)
        last = min(layers + 1, (room - 9) // 6)
        if last < 2:
            break
        stride = columns + 1
        planes = _planes(integral, step) if octave else integral.reshape(-1)
        for layer in range(1, last):
            below, middle, above = responses[(layer - 1) % 3], responses[layer % 3], responses[(layer + 1) % 3]
            side = 9 + 6 * layer  # in samples
            margin = side // 2 + 3  # for the filter of the layer above
            start, stop = margin * stride + margin, (rows - margin) * stride - margin - 1
            whole = np.full(1, start, int32)
            if layer == 1:
                _respond(planes, step, stride, side, whole, stop - start, middle)
            places = _maxima(middle, start + stride + 1, stop - stride - 1, stride, margin, float32(threshold))
            if layer + 1 < last:
                _respond(planes, step, stride, side + 6, whole, stop - start, above)
                places = _exceeding(places, middle, above, stride)
            # The first and last layers hold no keypoints, so they are worked out only around the candidates.
            if layer == 1:
                _respond(planes, step, stride, side - 6, _rows_around(places, stride), 3, below)
            places = _exceeding(places, middle, below, stride)
            if layer + 1 == last:
                _respond(planes, step, stride, side + 6, _rows_around(places, stride), 3, above)
                places = _exceeding(places, middle, above, stride)
            if count + len(places) > len(found):
                found = np.concatenate((found, np.empty((count + len(places), COLUMNS), float32)))
            for place in places:
                row, column = divmod(place, stride)
                dx, dy, ds = _refine(below, middle, above, place, stride)
                if abs(dx) <= 1 and abs(dy) <= 1 and abs(ds) <= 1:
                    left, top = (column - side // 2) * step, (row - side // 2) * step
                    found[count, X] = left + (side / 2 + dx) * step - 0.5
                    found[count, Y] = top + (side / 2 + dy) * step - 0.5
                    found[count, SIZE] = (side + 6 * ds) * step
                    found[count, RESPONSE] = middle[place]
                    found[count, LAPLACIAN] = _laplacian_sign(integral, left, top, side * step)
                    found[count, ANGLE] = 0
                    count += 1
    return found[np.argsort(-found[:count, RESPONSE], kind="mergesort")[:limit]]


@kernel
def _planes(integral: np.ndarray, step: int) -> np.ndarray:
    """The integral image dealt into step x step planes, so that corners `step` pixels apart become neighbours."""
    height, width = integral.shape
    planes = np.zeros((step, step, (height - 1) // step + 1, (width - 1) // step + 1), int32)
    for y in range(height):
        row, phase = divmod(y, step)
        for x in range(step):
            for column in range((width - x + step - 1) // step):
                planes[phase, x, row, column] = integral[y, uint64(x + column * step)]
    return planes.reshape(-1)


@kernel
def _ninths(size: int, ninths: int) -> int:
    """Where an edge of the 9x9 pattern falls in a filter of `size` pixels."""
    return (size * ninths + 4) // 9


@kernel
def _respond(
    planes: np.ndarray, step: int, stride: int, side: int, starts: np.ndarray, run: int, out: np.ndarray
) -> None:
    """Fill `run` places of `out` from each of `starts` with the responses of the filter `side` samples wide."""
    size = side * step
    plane = len(planes) // (step * step)

    def across(ninths: int) -> uint64:
        column, phase = divmod(_ninths(size, ninths), step)
        return uint64(phase * plane + column)

    def down(ninths: int) -> uint64:
        row, phase = divmod(_ninths(size, ninths), step)
        return uint64(phase * step * plane + row * stride)

    x0, x1, x2, x3, x4 = across(0), across(1), across(2), across(3), across(4)
    x5, x6, x7, x8, x9 = across(5), across(6), across(7), across(8), across(9)
    y0, y1, y2, y3, y4 = down(0), down(1), down(2), down(3), down(4)
    y5, y6, y7, y8, y9 = down(5), down(6), down(7), down(8), down(9)
    lobe = size // 3
    straight = float32(1 / (lobe * (_ninths(size, 7) - _ninths(size, 2))) ** 2)
    diagonal = float32(_XY_WEIGHT / lobe**4)
    centre = uint64(side // 2 * (stride + 1))

    def lobes(at: uint64, a: uint64, b: uint64, c: uint64, d: uint64) -> int:
        return planes[at + d] - planes[at + a] - 3 * (planes[at + c] - planes[at + b])

    def quadrants(at: uint64) -> int:
        return planes[at + x4] - planes[at + x1] - planes[at + x8] + planes[at + x5]

    for start in starts:
        for offset in range(uint64(run)):
            i = uint64(start) + offset - centre
            dxx = float32(int32(lobes(i + y7, x0, x3, x6, x9) - lobes(i + y2, x0, x3, x6, x9)))
            dyy = float32(int32(lobes(i + x7, y0, y3, y6, y9) - lobes(i + x2, y0, y3, y6, y9)))
            dxy = float32(int32(quadrants(i + y4) - quadrants(i + y1) - quadrants(i + y8) + quadrants(i + y5)))
            out[i + centre] = dxx * dyy * straight - dxy * dxy * diagonal


@kernel
def _maxima(layer: np.ndarray, start: int, stop: int, stride: int, margin: int, threshold: float32) -> np.ndarray:
    """The places from `start` to `stop`, past each row's margins, that exceed the threshold and their 8 neighbours."""
    words = np.zeros((stop - start) // 8 + 1, uint64)  # flags, to be skipped eight at a time
    flags = words.view(np.uint8)
    one, row = uint64(1), uint64(stride)
    for i in range(uint64(stop - start)):
        at = uint64(start) + i
        value, up, down = layer[at], at - row, at + row
        flags[i] = (
            (value > threshold)
            & (value > layer[at - one])
            & (value > layer[at + one])
            & (value > layer[up - one])
            & (value > layer[up])
            & (value > layer[up + one])
            & (value > layer[down - one])
            & (value > layer[down])
            & (value > layer[down + one])
        )
    # From here on, a place is always written and is kept by counting it: a branch would often be mispredicted.
    busy, count = np.empty(len(words), int32), 0
    for word in range(len(words)):
        busy[uint64(count)] = word
        count += words[word] != 0
    places, total = np.empty(4 * count + 1, int32), 0
    for word in busy[:count]:
        for i in range(8):
            places[uint64(total)] = start + 8 * word + i
            total += flags[uint64(8 * word + i)]
    count = 0
    for place in places[:total]:
        column = uint32(place) % uint32(stride)
        places[uint64(count)] = place
        count += int((column > margin) & (column < stride - margin - 2))
    return places[:count]


@kernel
def _exceeding(places: np.ndarray, layer: np.ndarray, other: np.ndarray, stride: int) -> np.ndarray:
    """The places at which `layer` exceeds all 9 neighbours in the other layer. `places` is overwritten."""
    count = 0
    for place in places:
        value, kept = layer[uint64(place)], True
        for row in range(3):
            near = place + (row - 1) * stride
            kept &= (
                (value > other[uint64(near - 1)]) & (value > other[uint64(near)]) & (value > other[uint64(near + 1)])
            )
        places[uint64(count)] = place
        count += kept
    return places[:count]


@kernel
def _rows_around(places: np.ndarray, stride: int) -> np.ndarray:
    """Where the three rows of each place's 3x3 neighbourhood start."""
    starts = np.empty(3 * len(places), int32)
    for i in range(len(places)):
        for row in range(3):
            starts[3 * i + row] = places[i] + (row - 1) * stride - 1
    return starts


@kernel
def _refine(below: np.ndarray, middle: np.ndarray, above: np.ndarray, at: int, row: int) -> tuple[float, float, float]:
    """The offset in x, y and layer to the top of the quadratic through a maximum's neighbours."""
    twice = 2.0 * middle[at]
    gx = (middle[at + 1] - middle[at - 1]) / 2
    gy = (middle[at + row] - middle[at - row]) / 2
    gs = (above[at] - below[at]) / 2
    xx = middle[at + 1] + middle[at - 1] - twice
    yy = middle[at + row] + middle[at - row] - twice
    ss = above[at] + below[at] - twice
    xy = (middle[at + row + 1] - middle[at + row - 1] - middle[at - row + 1] + middle[at - row - 1]) / 4
    xs = (above[at + 1] - above[at - 1] - below[at + 1] + below[at - 1]) / 4
    ys = (above[at + row] - above[at - row] - below[at + row] + below[at - row]) / 4
    # The symmetric matrix's cofactors. A singular one gives infinity or NaN, which the caller's range test drops.
    a, b, c = yy * ss - ys * ys, xs * ys - xy * ss, xy * ys - xs * yy
    d, e, f = xx * ss - xs * xs, xy * xs - xx * ys, xx * yy - xy * xy
    scale = -1 / (xx * a + xy * b + xs * c)
    return (a * gx + b * gy + c * gs) * scale, (b * gx + d * gy + e * gs) * scale, (c * gx + e * gy + f * gs) * scale


@kernel
def _laplacian_sign(integral: np.ndarray, left: int, top: int, size: int) -> int:
    """The sign of Dxx, which Dyy shares wherever the response is positive."""
    upper, lower = top + _ninths(size, 2), top + _ninths(size, 7)

    def band(thirds: int) -> int:
        return integral[lower, left + thirds * (size // 3)] - integral[upper, left + thirds * (size // 3)]

    return 1 if int32(band(3) - band(0) - 3 * (band(2) - band(1))) > 0 else -1
