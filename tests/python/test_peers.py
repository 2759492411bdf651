"""Agreement with SciPy, scikit-image and ImageJ wherever the definitions are the same."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import exposure, filters, measure, morphology, segmentation

import voxtide as vt
from bench import imagej

FIELD = vt.sample_nuclei((301, 347), count=40, seed=1).image
VOLUME = (ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(21, 40, 70)), 2) * 500 + 120).astype(
    "u1"
)
IMAGES = {
    "uint16": FIELD,
    "int8": (FIELD // 32 - 100).astype("i1"),
    "float32": FIELD / np.float32(7),
    "3-D": VOLUME,
}


@pytest.fixture(params=IMAGES)
def image(request):
    return IMAGES[request.param]


@pytest.fixture
def mask(image):
    return image > np.quantile(image, 0.7)


def structures(image):
    return [(k, ndimage.generate_binary_structure(image.ndim, k)) for k in range(1, image.ndim + 1)]


def test_gaussian(image):
    expected = ndimage.gaussian_filter(image.astype(float), 2.2, mode="nearest")
    assert_allclose(
        vt.gaussian(image, 2.2), expected, rtol=1e-6, atol=0 if image.dtype.kind == "f" else 0.501
    )


def test_erode_and_dilate(image):
    ball = morphology.disk(7) if image.ndim == 2 else morphology.ball(3)
    radius = len(ball) // 2
    assert_array_equal(vt.erode(image, radius), ndimage.grey_erosion(image, footprint=ball, mode="nearest"))
    assert_array_equal(vt.dilate(image, radius), ndimage.grey_dilation(image, footprint=ball, mode="nearest"))
    assert_array_equal(vt.dilate(image, 12, "box"), ndimage.maximum_filter(image, 25, mode="nearest"))


def test_histogram_and_thresholds(image):
    counts, values = exposure.histogram(image)
    ours = vt.histogram(image)
    assert np.abs(np.cumsum(ours.counts) - np.cumsum(counts)).max() <= (30 if image.dtype.kind == "f" else 0)
    assert_allclose(ours.values, values, rtol=1e-6)
    wide = image.astype("i4") if image.dtype.kind == "i" else image
    for method in ("otsu", "li", "triangle", "isodata", "mean"):
        assert vt.threshold(image, method) == pytest.approx(
            getattr(filters, f"threshold_{method}")(wide), rel=1e-3
        )


def test_two_level_otsu():
    assert vt.threshold(VOLUME, "two_level_otsu") == tuple(filters.threshold_multiotsu(VOLUME))


def test_reconstruct(image):
    marker = np.minimum(image, np.roll(image, 9, -1))
    for connectivity, footprint in structures(image):
        expected = morphology.reconstruction(marker, image, footprint=footprint)
        assert_array_equal(vt.reconstruct(marker, image, connectivity=connectivity), expected)
        expected = morphology.reconstruction(image, marker, "erosion", footprint)
        assert_array_equal(vt.reconstruct(image, marker, "erosion", connectivity), expected)


def test_regional_extrema(image):
    for connectivity, footprint in structures(image):
        assert_array_equal(vt.regional_maxima(image, connectivity), morphology.local_maxima(image, footprint))
        assert_array_equal(vt.regional_minima(image, connectivity), morphology.local_minima(image, footprint))


def test_label_fill_and_clear_border(mask):
    for connectivity, structure in structures(mask):
        assert_array_equal(vt.label(mask, connectivity), ndimage.label(mask, structure)[0])
        assert_array_equal(vt.fill_holes(~mask, connectivity), ndimage.binary_fill_holes(~mask, structure))
    assert_array_equal(vt.clear_border(vt.label(mask)), segmentation.clear_border(vt.label(mask)))
    assert_array_equal(vt.clear_border(mask), segmentation.clear_border(mask))


def test_distance(mask):
    spacing = (2.5, 0.3, 0.7)[-mask.ndim :]
    assert_array_equal(vt.distance(~mask), ndimage.distance_transform_edt(~mask).astype("f4"))
    assert_allclose(vt.distance(~mask, spacing), ndimage.distance_transform_edt(~mask, spacing), rtol=1e-6)
    for metric in ("cityblock", "chessboard"):
        assert_array_equal(vt.distance(~mask, metric=metric), ndimage.distance_transform_cdt(~mask, metric))


def test_hysteresis(image):
    low, high = np.quantile(image, [0.6, 0.95])
    assert_array_equal(vt.hysteresis(image, low, high), filters.apply_hysteresis_threshold(image, low, high))


def test_nearest_and_expand_labels(mask):
    offsets = np.subtract(np.unravel_index(vt.nearest(~mask), mask.shape), np.indices(mask.shape))
    assert_allclose(np.linalg.norm(offsets, axis=0), ndimage.distance_transform_edt(~mask))
    ours, theirs = (expand(vt.label(mask), 3) for expand in (vt.expand_labels, segmentation.expand_labels))
    assert_array_equal(ours > 0, theirs > 0)
    assert np.mean(ours == theirs) > 0.95  # The rest are ties.


def test_the_skeleton_keeps_the_topology(mask):
    for pixels in (np.pad(mask, 1), np.pad(~mask, 1)):
        thin = vt.skeleton(pixels)
        assert thin.sum() < pixels.sum()
        assert measure.euler_number(thin, mask.ndim) == measure.euler_number(pixels, mask.ndim)
        assert (vt.label(thin).max(), vt.label(~thin, 1).max()) == (
            vt.label(pixels).max(),
            vt.label(~pixels, 1).max(),
        )


def test_watershed_without_ties(image, mask):
    relief = np.random.default_rng(2).normal(0, 1e-3, image.shape) - vt.gaussian(image.astype(float), 2)
    markers = vt.label(vt.regional_minima(relief, 1) & mask, 1)
    assert_array_equal(vt.watershed(relief), segmentation.watershed(relief))
    assert_array_equal(
        vt.watershed(relief, markers, mask), segmentation.watershed(relief, markers, mask=mask)
    )


@pytest.mark.skipif(not imagej.JAR.exists(), reason="ImageJ is not installed")
def test_rolling_ball_is_within_a_grey_level_of_imagej():
    images = [FIELD, np.minimum(FIELD // 12, 255).astype("u1"), FIELD / np.float32(3), FIELD[:33, :50]]
    radii = (0.7, 5, 10, 10.5, 30, 50, 100, 130)
    cases = [(image, radius, light) for image in images for radius in radii for light in (False, True)]
    for (image, radius, light), theirs in zip(cases, imagej.rolling_ball(cases), strict=True):
        ours = vt.subtract_background(image, radius, light_background=light)
        tolerance = 0.01 if image.dtype.kind == "f" else 1
        assert_allclose(
            ours, theirs.result.astype(float), rtol=0, atol=tolerance, err_msg=f"{radius} {light}"
        )
