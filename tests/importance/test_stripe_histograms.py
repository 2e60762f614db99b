import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import correlate

from streamreid.features.extractor import load_extractor
from streamreid_plugins.importance.descriptor import by_type, filter_bank

EXTRACTOR = load_extractor("liu")


def noise(seed):
    return np.random.default_rng(seed).integers(0, 256, (128, 48, 3), np.uint8)


def test_the_cosine_transform_filters_as_direct_correlation_does():
    grey = noise(0)[..., 0]
    direct = np.stack([correlate(grey.astype(float), taps, mode="reflect") for taps in filter_bank()], axis=1)
    assert direct.shape == (128, 21, 48)
    np.testing.assert_allclose(EXTRACTOR.responses(grey), direct, atol=1e-3)


@given(st.integers(0, 1000))
def test_histograms_agree_with_numpy(seed):
    crop = noise(seed)
    rgb = crop[..., ::-1]
    hsv, ycrcb = cv2.cvtColor(crop, cv2.COLOR_BGR2HSV_FULL), cv2.cvtColor(crop, cv2.COLOR_BGR2YCrCb)
    texture = 2 * np.abs(EXTRACTOR.responses(ycrcb[..., 0])).transpose(0, 2, 1)
    channels = np.dstack([rgb, hsv[..., :2], ycrcb[..., [0, 2, 1]], texture])
    stripes = [channels[np.arange(128) * 6 // 128 == index].reshape(-1, 29) for index in range(6)]
    expected = [np.histogram(values, 16, (0, 256))[0] / len(values) for stripe in stripes for values in stripe.T]
    np.testing.assert_allclose(EXTRACTOR.describe(crop[None])[0], np.concatenate(expected), atol=1e-6)


def test_gabor_filters_tell_upright_bars_from_level_ones():
    bars = np.where(np.arange(128) // 2 % 2, 255, 0).astype(np.uint8)
    upright, level = (np.abs(EXTRACTOR.responses(grey)).mean(axis=(0, 2)) for grey in np.meshgrid(bars[:48], bars))
    assert upright[0] > 5 * upright[4]
    assert level[4] > 5 * level[0]


def test_no_crops_and_the_layout_of_types():
    assert EXTRACTOR.describe(np.empty((0, 128, 48, 3), np.uint8)).shape == (0, 2784)
    np.testing.assert_allclose(by_type(EXTRACTOR.describe(noise(1)[None])[0]), [[3, 2, 3, 8, 13]] * 6, rtol=1e-5)
