import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import logm

from streamreid.features import appearance, stripes, tone
from streamreid.features.describer import Describer
from streamreid.synthetic.figures import person_picture


@given(st.integers(0, 2**32))
def test_the_matrix_logarithms_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((16, 7, 40)) * rng.uniform(0.02, 0.5, (16, 7, 1)) + rng.uniform(0, 1, (16, 7, 1))
    matrices = values @ values.transpose(0, 2, 1) / 40 + 1e-3 * np.eye(7)
    rows, columns = np.triu_indices(7)
    expected = [logm(matrix)[rows, columns] * np.where(rows == columns, 1, 2**0.5) for matrix in matrices]
    found = stripes.logarithms(np.ascontiguousarray(matrices.transpose(1, 2, 0), np.float32))
    np.testing.assert_allclose(found, expected, atol=0.05)


def test_the_background_beside_a_person_counts_for_little():
    crop = np.full((64, 24, 3), (40, 200, 40), np.uint8)
    crop[:, 8:16] = 200, 30, 30
    weights = stripes.foreground(crop)
    assert weights[:, 8:16].sum() > 0.9 * weights.sum()


def test_a_mirrored_person_is_described_alike():
    describer = Describer()
    first, other = (person_picture(person, describer.size) for person in (0, 1))
    plain, mirrored, stranger = describer.describe(np.array([first, first[:, ::-1], other])).vectors
    assert np.linalg.norm(plain - mirrored) < np.linalg.norm(plain - stranger) / 10


def test_tone_undoes_a_cameras_colour_cast():
    crops = np.array([person_picture(person, (48, 128)) for person in range(300)])
    tinted, corrected = (crops * [0.5, 0.7, 1.0]).astype(np.uint8), []
    for seen in (crops, tinted):
        camera, (histograms, grey, _) = tone.Tone(), tone.survey(seen)
        for histogram in histograms:
            camera.learn(histogram, False, 1.0)
        camera.refresh()
        corrected.append(tone.correct(seen, grey, camera.curves).astype(int))
    assert np.abs(corrected[0] - corrected[1]).mean() < np.abs(crops.astype(int) - tinted).mean() / 3


def test_the_default_features_shrink_and_sum_a_crop_as_opencv_does():
    """Saved galleries hold vectors that were made with OpenCV's."""
    crop = np.random.default_rng(0).integers(0, 256, (128, 48, 3), np.uint8)
    assert (appearance._halved(crop) == cv2.resize(crop, (24, 64), interpolation=cv2.INTER_AREA)).all()
    grey = np.diff(np.diff(appearance._grey_integral(crop), axis=0), axis=1)
    assert np.abs(grey - cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)).mean() < 0.01
