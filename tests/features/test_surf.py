import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter
from scipy.spatial.distance import cdist

from streamreid import InputError
from streamreid.features import hessian, surf
from streamreid_plugins.local_features.gloh_basis import dead_leaves

# Boxes of the 9x9 filters: left, top, right, bottom, weight.
DXX = [(0, 2, 3, 7, 1), (3, 2, 6, 7, -2), (6, 2, 9, 7, 1)]
DYY = [(top, left, bottom, right, weight) for left, top, right, bottom, weight in DXX]
DXY = [(1, 1, 4, 4, 1), (5, 1, 8, 4, -1), (1, 5, 4, 8, -1), (5, 5, 8, 8, 1)]


@pytest.fixture(scope="module")
def texture():
    return cv2.GaussianBlur(dead_leaves(100, 320), (0, 0), 1)


def reference_layer(gray, size, step):
    """Responses by plain correlation, with no integral image."""
    derivatives = []
    for boxes in DXX, DYY, DXY:
        weights = np.zeros((size, size))
        for *edges, weight in boxes:
            left, top, right, bottom = (round(edge * size / 9) for edge in edges)
            weights[top:bottom, left:right] = weight / ((right - left) * (bottom - top))
        anchor = size // 2 // step * step
        derivatives.append(cv2.filter2D(gray.astype(float), -1, weights, anchor=(anchor, anchor))[::step, ::step])
    return derivatives[0] * derivatives[1] - 0.81 * derivatives[2] ** 2


def reference_keypoints(gray, threshold, octaves, layers):
    found = []
    for step in 2 ** np.arange(octaves):
        sizes = (9 + 6 * np.arange(layers + 2)) * step
        stack = np.array([reference_layer(gray, size, step) for size in sizes])
        for layer, y, x in np.argwhere((stack == maximum_filter(stack, 3)) & (stack > threshold)):
            margin = 8 + 3 * layer
            inside = margin <= y < gray.shape[0] // step - margin and margin <= x < gray.shape[1] // step - margin
            if not (inside and 1 <= layer <= layers):
                continue
            cube = stack[layer - 1 : layer + 2, y - 1 : y + 2, x - 1 : x + 2]
            slopes = np.gradient(cube)
            curvature = np.array([np.gradient(slope) for slope in slopes])[..., 1, 1, 1] * (1 + np.eye(3))
            ds, dy, dx = offset = -np.linalg.solve(curvature, np.array(slopes)[:, 1, 1, 1])
            if np.abs(offset).max() <= 1:
                centre = (np.array([x + dx, y + dy]) + 0.5) * step - 0.5
                found.append((*centre, sizes[layer] + 6 * step * ds, cube[1, 1, 1]))
    return np.array(sorted(found, key=lambda point: -point[3])).reshape(-1, 4)


def pooled(dx, dy):
    gaussian = np.exp(-((np.arange(20) - 9.5) ** 2) / (2 * 3.3**2))
    terms = np.stack([dx, dy, abs(dx), abs(dy)], axis=-1) * np.outer(gaussian, gaussian)[..., None]
    values = terms.reshape(4, 5, 4, 5, 4).sum(axis=(1, 3)).ravel()
    return values / np.linalg.norm(values)


def reference_upright(gray, x, y, size):
    def edges(centre, extent):
        return np.clip(np.floor(centre + 1 + (np.arange(22) - 10.5) * size * 1.2 / 9), 0, extent).astype(int)

    xs, ys = edges(x, gray.shape[1]), edges(y, gray.shape[0])
    cells = [[gray[ys[i] : ys[i + 1], xs[j] : xs[j + 1]] for j in range(21)] for i in range(21)]
    means = np.array([[cell.mean() if cell.size else np.nan for cell in row] for row in cells])
    dx = np.diff(means[:-1] + means[1:], axis=1)
    dy = np.diff(means[:, :-1] + means[:, 1:], axis=0)
    return pooled(np.nan_to_num(dx), np.nan_to_num(dy))


def reference_oriented(gray, x, y, size, angle):
    scale, turn = size * 1.2 / 9, np.exp(1j * np.radians(angle))
    half = int(scale + 0.5)
    wavelets = np.zeros((20, 20), complex)
    for i, j in np.ndindex(20, 20):
        place = complex(x, y) + turn * scale * complex(j - 9.5, i - 9.5)
        left, top = int(np.floor(place.real + 1)) - half, int(np.floor(place.imag + 1)) - half
        box = gray[top : top + 2 * half, left : left + 2 * half].astype(int)
        if min(left, top) >= 0 and box.shape == (2 * half, 2 * half):
            wavelets[i, j] = complex(box[:, half:].sum() - box[:, :half].sum(), box[half:].sum() - box[:half].sum())
    return pooled((wavelets / turn).real, (wavelets / turn).imag)


def share_matched(gray, angle, zoom, upright):
    """Of the keypoints found again after a warp, the share whose nearest descriptor is the right one's."""
    warp = cv2.getRotationMatrix2D((160, 160), angle, zoom)
    points, descriptors = surf(gray, upright=upright)
    others, other_descriptors = surf(cv2.warpAffine(gray, warp, (320, 320), flags=cv2.INTER_CUBIC), upright=upright)
    near = cdist(points[:, :2] @ warp[:, :2].T + warp[:, 2], others[:, :2]) < 2.5
    again = (near & (abs(np.log(points[:, 2:3] * zoom / others[:, 2])) < 0.25)).any(axis=1)
    assert again.sum() > 50
    return near[np.arange(len(points)), cdist(descriptors, other_descriptors).argmin(axis=1)][again].mean()


@pytest.mark.parametrize("name", ["corridor", "person1", "person2", "person3"])
def test_finds_opencvs_keypoints(shared_data, name):
    folder = shared_data / "surf-reference"
    expected = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)[:, :5]
    points, _ = surf(cv2.imread(str(folder / f"{name}.png"), cv2.IMREAD_GRAYSCALE))
    assert len(points) == len(expected)
    nearest = points[cdist(expected[:, :2], points[:, :2]).argmin(axis=1)]
    assert (abs(nearest[:, :3] - expected[:, :3]) < [0.02, 0.02, 0.51]).all()  # OpenCV rounds the size
    np.testing.assert_allclose(nearest[:, 3:5], expected[:, 3:5], rtol=1e-3)


@pytest.mark.parametrize(("height", "width", "octaves", "layers"), [(128, 64, 3, 2), (203, 157, 4, 3), (47, 190, 2, 1)])
def test_keypoints_agree_with_numpy(texture, height, width, octaves, layers):
    gray = texture[:height, :width]
    expected = reference_keypoints(gray, 100, octaves, layers)
    assert len(expected) > 5
    np.testing.assert_allclose(surf(gray, 100, octaves, layers)[0][:, :4], expected, rtol=1e-4, atol=0.01)


def test_upright_descriptors_agree_with_numpy(texture):
    gray = texture[:128, :64]
    points, descriptors = surf(gray)
    expected = [reference_upright(gray, *point[:3]) for point in points.astype(float)]
    np.testing.assert_allclose(descriptors, expected, atol=1e-4)


def test_oriented_descriptors_agree_with_numpy(texture):
    gray = texture[:128, :64]
    points, descriptors = surf(gray, upright=False)
    expected = [reference_oriented(gray, *point[[0, 1, 2, 5]]) for point in points.astype(float)]
    np.testing.assert_allclose(descriptors, expected, atol=2e-3)


@pytest.mark.parametrize(
    ("angle", "zoom", "upright"), [(0, 0.7, True), (0, 1.5, True), (0, 2, True), (30, 1, False), (135, 1.4, False)]
)
def test_descriptors_match_across_a_warp(texture, angle, zoom, upright):
    assert share_matched(texture, angle, zoom, upright) > (0.9 if upright else 0.7)


def test_upright_descriptors_tell_a_turned_picture_apart(texture):
    assert share_matched(texture, 90, 1, upright=True) < 0.1


@pytest.mark.parametrize(("spot", "sign"), [(-60, 1), (60, -1)])
def test_a_spot_on_a_slope_gives_its_place_sign_and_angle(spot, sign):
    y, x = np.mgrid[:100, :100]
    gray = 128 + spot * np.exp(-((x - 48.3) ** 2 + (y - 51.6) ** 2) / 32) + 2 * np.clip(y - 51.6, -25, 25)
    (point,), _ = surf(gray.round().astype(np.uint8), upright=False, limit=1)
    np.testing.assert_allclose(point[:2], [48.3, 51.6], atol=0.2)
    assert point[hessian.LAPLACIAN] == sign
    assert abs(point[hessian.ANGLE] - 90) < 20


def test_limit_and_threshold_keep_the_strongest(texture):
    points, descriptors = surf(texture)
    for count, options in (0, {"limit": 0}), (7, {"limit": np.int8(7)}), (7, {"threshold": points[7, 3]}):
        kept_points, kept_descriptors = surf(texture, **options)
        np.testing.assert_array_equal(kept_points, points[:count])
        np.testing.assert_allclose(kept_descriptors, descriptors[:count], atol=1e-6)


@given(st.integers(0, 70), st.integers(0, 70), st.integers(1, 10**30), st.integers(1, 10**30), st.booleans())
def test_any_small_image_gives_valid_features(height, width, octaves, layers, upright):
    gray = np.random.default_rng(height * width).integers(0, 2, (height, width), np.uint8) * 255
    points, descriptors = surf(gray, 0, octaves, layers, upright)
    assert points.shape == (len(descriptors), 6)
    assert ((points[:, :2] > 0) & (points[:, :2] < [width, height])).all()
    np.testing.assert_allclose(np.linalg.norm(descriptors, axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("shade", [0, 255])
def test_a_flat_image_has_no_keypoints(shade):
    points, descriptors = surf(np.full((128, 64), shade, np.uint8), threshold=0)
    assert (points.shape, descriptors.shape) == ((0, 6), (0, 64))


def test_memory_layout_changes_nothing_and_compiles_nothing(texture):
    expected = surf(texture)[1]
    frozen = texture.copy()
    frozen.flags.writeable = False
    layouts = [frozen, np.asfortranarray(texture), texture.repeat(2, axis=1)[:, ::2], texture[::-1].copy()[::-1]]
    for gray in [*layouts, texture[:, :, None]]:
        np.testing.assert_array_equal(surf(gray, np.float32(100), np.int32(3))[1], expected)
    assert len(hessian.detect.signatures) == 1


@pytest.mark.parametrize("upright", [True, False])
def test_an_image_whose_sum_overflows_32_bits(texture, upright):
    small = np.pad(texture[:128, :128], 256, constant_values=255)
    huge = np.pad(small, ((3584, 0), (3584, 0)), constant_values=255)
    assert huge.sum(dtype=np.int64) > 2**32
    points, descriptors = surf(huge, upright=upright)
    expected_points, expected_descriptors = surf(small, upright=upright)
    np.testing.assert_allclose(points[:, :2] - 3584, expected_points[:, :2], atol=0.01)
    # float32 places are coarser out here, which moves a rounded edge now and then.
    assert (descriptors * expected_descriptors).sum(axis=1).min() > 0.98


def test_threads_get_the_same_answer(texture):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(surf, [texture] * 16))
    assert all(np.array_equal(descriptors, results[0][1]) for _, descriptors in results)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"gray": None}, "numpy array"),
        ({"gray": np.zeros((9, 9, 3), np.uint8)}, "grey uint8"),
        ({"gray": np.zeros((9, 9))}, "float64"),
        ({"gray": np.zeros(9, np.uint8)}, "grey uint8"),
        ({"gray": np.zeros((1, 40_000), np.uint8)}, "limit"),
        ({"threshold": float("nan")}, "threshold"),
        ({"threshold": -1}, "threshold"),
        ({"threshold": "100"}, "threshold"),
        ({"octaves": 0}, "octaves"),
        ({"layers": 1.5}, "layers"),
        ({"limit": -1}, "limit"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        surf(**{"gray": np.zeros((9, 9), np.uint8), **arguments})


def test_the_extractor_interface_loads_no_numba():
    code = "import sys, streamreid.features.extractor; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
