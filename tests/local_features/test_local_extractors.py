import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from streamreid import Engine, InputError, Settings
from streamreid.features.extractor import BagExtractor, load_extractor
from streamreid_plugins.local_features import descriptors, gloh_basis
from streamreid_plugins.local_features.detectors import DETECTORS
from streamreid_plugins.local_features.log_polar import LogPolarGrid
from streamreid_plugins.local_features.scale_space import Ellipses, ScaleSpace

LOCAL = [f"local:{a}+{b}" for a, b in itertools.product(DETECTORS, descriptors.DESCRIPTORS)]
PICTURES = [cv2.merge([gloh_basis.dead_leaves(seed, 140) // part for part in (1, 2, seed)]) for seed in (1, 2, 5)]


def crops(size, shift):
    return np.array([cv2.resize(picture[shift : shift + 128, shift : shift + 64], size) for picture in PICTURES])


@pytest.mark.parametrize("name", [*LOCAL, "rgb-histogram"])
def test_each_method_is_an_extractor_that_tells_pictures_apart(name):
    extractor = load_extractor(name)
    assert isinstance(extractor, BagExtractor)
    assert extractor.name == name
    first, moved = (extractor.describe(crops(extractor.size, shift)) for shift in (0, 2))
    assert (first.shape, first.dtype) == ((3, extractor.length), np.float32)
    assert extractor.length <= 512
    np.testing.assert_allclose(np.linalg.norm(first, axis=1), 1, atol=1e-5)
    assert (first @ moved.T).argmax(axis=1).tolist() == [0, 1, 2]
    assert extractor.describe(crops(extractor.size, 0)[:0]).shape == (0, extractor.length)


@pytest.mark.parametrize(("descriptor", "length"), [("sift", 128), ("shape-context", 36), ("gloh", 128), ("surf", 64)])
def test_bags_have_the_papers_lengths_and_may_be_empty(descriptor, length):
    extractor = load_extractor(f"local:hessian-affine+{descriptor}")
    bag = extractor.bag(crops(extractor.size, 0)[0])
    assert (bag.shape[1], bag.dtype) == (length, np.float32)
    flat = np.full((1, 128, 64, 3), 90, np.uint8)
    assert extractor.bag(flat[0]).shape == (0, length)
    assert not extractor.describe(flat).any()


@given(st.sampled_from(LOCAL), st.integers(1, 60), st.integers(1, 60))
def test_any_small_noisy_crop_gives_finite_features(name, height, width):
    crop = np.random.default_rng(height * width).integers(0, 2, (height, width, 3), np.uint8) * 255
    assert np.isfinite(load_extractor(name).bag(crop)).all()


@pytest.mark.parametrize("descriptor", descriptors.DESCRIPTORS.values())
def test_a_patch_is_not_touched_by_its_neighbours_in_the_stack(descriptor):
    patches = gloh_basis.dead_leaves(3, 69)[:, :23].copy()
    np.testing.assert_allclose(descriptor.of_patches(patches)[1], descriptor.of_patches(patches[23:46])[0], atol=0.01)


def test_patches_agree_with_scipy():
    space = ScaleSpace(gloh_basis.dead_leaves(4, 64))
    centre, shape = np.float32([5.3, 40.6]), np.float32([[2, 0], [0.7, 1.2]])
    (patch,) = space.patches(Ellipses(centre[None], shape[None]), side=9, spacing=1.5, softness=0.1)
    x, y = centre[:, None] + shape @ np.mgrid[-4:5, -4:5][::-1].reshape(2, -1) * 1.5
    np.testing.assert_allclose(
        patch.ravel(), map_coordinates(space.octaves[0][0], [y, x], order=1, mode="nearest"), 1e-4
    )


def test_a_gradient_lands_in_its_cell_and_direction():
    grid = LogPolarGrid(23, sectors=8, directions=16, period=2 * np.pi)
    dx, dy = np.zeros((2, 23, 23))
    dx[21, 11] = -5  # at the rim below the centre, pointing left
    cells = grid.histograms(dx, dy).reshape(17, 16)
    assert cells[1 + 8 + 2, 8] == pytest.approx(1, abs=1e-3)


def test_shape_context_ignores_which_side_of_an_edge_is_brighter():
    patch = gloh_basis.dead_leaves(3, 69)[:23, :23].copy()
    assert descriptors.shape_context(patch).any()
    np.testing.assert_allclose(descriptors.shape_context(patch), descriptors.shape_context(255 - patch), atol=1e-3)


def test_the_shipped_gloh_basis_is_the_one_that_its_script_fits():
    shipped, fitted = np.load(descriptors.GLOH_BASIS).astype(float), gloh_basis.fit(pictures=5)
    np.testing.assert_allclose(shipped[1:] @ shipped[1:].T, np.eye(128), atol=2e-3)
    np.testing.assert_allclose(shipped[0], fitted[0], atol=0.01)
    assert np.linalg.norm(fitted[1:65] @ shipped[1:].T, axis=1).min() > 0.97


def test_rgb_histogram_agrees_with_numpy():
    crop = np.random.default_rng(0).integers(0, 256, (64, 32, 3), np.uint8)
    counts, _ = np.histogramdd(crop.reshape(-1, 3), bins=8, range=[(0, 256)] * 3)
    np.testing.assert_allclose(load_extractor("rgb-histogram").bag(crop), counts.reshape(1, 512) / counts.sum())


@pytest.mark.parametrize("name", ["local", "local:harris", "local:gloh+harris", "local:harris+gloh+sift"])
def test_a_wrong_name_lists_the_right_ones(name):
    with pytest.raises(InputError, match=r"hessian-laplace.*shape-context"):
        load_extractor(name)


@pytest.mark.parametrize("name", ["local:hessian-laplace+gloh", "local:fast-hessian+surf", "rgb-histogram"])
def test_the_live_engine_knows_people_again(name):
    engine = Engine(Settings(features=name))
    frame = np.hstack(PICTURES)
    rng = np.random.default_rng(0)

    def visit(start, track_ids):
        for tick in range(60):
            boxes = np.array([[left, 0, left + 64, 128] for left in (0, 140, 280)]) + rng.integers(0, 4, (3, 1))
            decisions = engine.update("door", frame, boxes, track_ids, timestamp=start + tick / 10)
        return [decision.identity for decision in decisions]

    first = visit(0, [1, 2, 3])
    assert len(set(first) - {None}) == 3
    assert visit(60, [6, 5, 4]) == first
