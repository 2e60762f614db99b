"""Repeatability under known warps (Mikolajczyk and others, 2005): how many regions are found again, by overlap."""

import cv2
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from streamreid_plugins.local_features.descriptors import DESCRIPTORS
from streamreid_plugins.local_features.detectors import DETECTORS
from streamreid_plugins.local_features.gloh_basis import dead_leaves
from streamreid_plugins.local_features.scale_space import ScaleSpace

SIDE = 320
CENTRE = np.full(2, (SIDE - 1) / 2)
DISC = np.array([point for point in np.mgrid[-1:1:31j, -1:1:31j].reshape(2, -1).T if np.hypot(*point) <= 1])
TEXTURE = cv2.resize(dead_leaves(101, SIDE // 2), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def turn(degrees):
    return cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]


ROTATION, ZOOM, SQUEEZE = turn(35), np.eye(2) * 1.7, turn(25) @ np.diag([1.5, 1 / 1.5]) @ turn(-25)


def views(warp):
    matrix = np.column_stack([warp, CENTRE - warp @ CENTRE])
    warped = cv2.warpAffine(TEXTURE, matrix, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return ScaleSpace(TEXTURE), ScaleSpace(warped)


def overlap(shape, other):
    """The intersection over union of two concentric ellipses."""
    area, other_area = abs(np.linalg.det(shape)), abs(np.linalg.det(other))
    shared = area * (np.linalg.norm(DISC @ np.linalg.solve(other, shape).T, axis=1) <= 1).mean()
    return shared / (area + other_area - shared)


def correspondences(first, second, warp):
    """One-to-one pairs of regions that the warp lays over each other, and how many there could be."""
    centres = (first.centres - CENTRE) @ warp.T + CENTRE

    def in_both(points):
        back = (points - CENTRE) @ np.linalg.inv(warp).T
        return np.maximum(abs(points - CENTRE), abs(back)).max(axis=1) < SIDE / 2 - 25

    seen, seen_second = in_both(centres), in_both(second.centres)
    reach = np.maximum(np.sqrt(np.linalg.det(second.shapes)) / 2, 2)
    same = (cdist(centres, second.centres) < reach) & seen[:, None] & seen_second
    for i, j in np.argwhere(same):
        same[i, j] = overlap(warp @ first.shapes[i], second.shapes[j]) > 0.6
    pairs = np.column_stack(linear_sum_assignment(same, maximize=True))
    return pairs[same[tuple(pairs.T)]], min(seen.sum(), seen_second.sum())


def repeatability(detector, warp):
    pairs, possible = correspondences(*(DETECTORS[detector](space, 800) for space in views(warp)), warp)
    assert possible > 40
    return len(pairs) / possible


@pytest.mark.parametrize("detector", DETECTORS)
def test_every_detector_survives_rotation(detector):
    assert repeatability(detector, ROTATION) > (0.4 if detector == "fast-hessian" else 0.7)  # boxes are not round


@pytest.mark.parametrize("detector", [name for name in DETECTORS if name != "harris"])
def test_all_but_harris_survive_a_zoom(detector):
    assert repeatability(detector, ZOOM) > (0.3 if detector == "fast-hessian" else 0.7)  # two sizes an octave


def test_harris_has_one_scale():
    assert repeatability("harris", ZOOM) < 0.05


@pytest.mark.parametrize("family", ["harris", "hessian"])
def test_only_the_affine_detectors_survive_a_squeeze(family):
    assert repeatability(f"{family}-affine", SQUEEZE) > 0.3
    assert repeatability(f"{family}-laplace", SQUEEZE) < 0.05


def spot(shape):
    offsets = np.mgrid[:128, :128][::-1].reshape(2, -1) - [[60.3], [66.6]]
    shades = 40 + 180 * np.exp(-(np.linalg.solve(shape, offsets) ** 2).sum(axis=0) / 2)
    return ScaleSpace(shades.reshape(128, 128).round().astype(np.uint8))


@pytest.mark.parametrize("sigma", [2, 3.3, 5, 9])
def test_a_gaussian_spot_gives_its_centre_and_sigma(sigma):
    (centre,), (shape,) = DETECTORS["hessian-laplace"](spot(np.eye(2) * sigma), 1)
    np.testing.assert_allclose(centre, [60.3, 66.6], atol=0.2)
    np.testing.assert_allclose(shape, np.eye(2) * sigma, rtol=0.07)


def test_an_oval_spot_gives_its_shape():
    oval = turn(30) @ np.diag([7, 3.5])
    _, (shape,) = DETECTORS["hessian-affine"](spot(oval), 1)
    assert overlap(oval, shape) > 0.85


@pytest.mark.parametrize("descriptor", DESCRIPTORS)
@pytest.mark.parametrize(
    ("detector", "warp"),
    [
        ("harris", turn(5)),
        ("harris-laplace", ZOOM),
        ("hessian-laplace", ZOOM),
        ("fast-hessian", ZOOM),
        ("harris-affine", np.array([[1.3, 0], [0.3, 0.8]])),
        ("hessian-affine", np.array([[1.3, 0], [0.3, 0.8]])),
    ],
)
def test_every_descriptor_matches_every_detectors_regions(detector, warp, descriptor):
    first, second = views(warp)
    second = ScaleSpace(second.gray // 2 + 60)  # other light as well
    regions = [DETECTORS[detector](space, 400) for space in (first, second)]
    pairs, _ = correspondences(*regions, warp)
    assert len(pairs) > 20
    nearest = cdist(*map(DESCRIPTORS[descriptor], (first, second), regions, strict=True)).argmin(axis=1)
    errors = regions[1].centres[nearest[pairs[:, 0]]] - regions[1].centres[pairs[:, 1]]
    assert (np.hypot(*errors.T) < 3).mean() > 0.7
