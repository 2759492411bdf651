"""Laws that hold for any image, on seeded random ones."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

import voxtide as vt

SHAPES = arrays.array_shapes(min_dims=2, max_dims=3, min_side=1, max_side=9)
TYPES = st.sampled_from(["?", "u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"])
IMAGES = arrays.arrays(TYPES, SHAPES, elements={"allow_nan": False})
MASKS = arrays.arrays(bool, SHAPES)


@given(IMAGES, st.floats(0, 5), st.sampled_from(["ball", "box"]))
def test_an_opening_lies_below_the_image_and_is_idempotent(image, radius, shape):
    def opening(pixels):
        return vt.dilate(vt.erode(pixels, radius, shape), radius, shape)

    assert (opening(image) <= image).all()
    assert_array_equal(opening(opening(image)), opening(image))


@given(IMAGES)
def test_a_reconstruction_lies_between_its_inputs_and_is_stable(mask):
    marker = np.minimum(mask, np.flip(mask))
    grown = vt.reconstruct(marker, mask)
    assert grown.dtype == mask.dtype
    assert ((marker <= grown) & (grown <= mask)).all()
    assert_array_equal(np.minimum(vt.dilate(grown, 1, "box"), mask), grown)


@given(IMAGES)
def test_filling_commutes_with_thresholds(image):
    level = image.flat[image.size // 2]
    assert_array_equal(vt.fill_holes(image) >= level, vt.fill_holes(image >= level))


@given(IMAGES, st.integers(0, 99))
def test_the_watershed_does_not_depend_on_orientation(image, seed):
    markers = np.random.default_rng(seed).integers(-20, 5, image.shape).clip(0)
    labels = vt.watershed(image, markers)
    assert_array_equal(vt.watershed(np.flip(image).T, np.flip(markers).T), np.flip(labels).T)
    assert_array_equal(labels[markers > 0], markers[markers > 0])
    assert labels.all() == markers.any()


@given(MASKS)
def test_the_metrics_are_ordered(mask):
    chessboard, euclidean, cityblock = (
        vt.distance(mask, metric=m) for m in ("chessboard", "euclidean", "cityblock")
    )
    assert ((chessboard <= euclidean) & (euclidean <= cityblock)).all()
    assert_array_equal(euclidean > 0, mask)


@given(MASKS)
def test_measured_sizes_are_the_pixel_counts(mask):
    labels = vt.label(mask)
    assert_array_equal(
        vt.measure(labels)["area" if mask.ndim == 2 else "volume"], np.bincount(labels.ravel())[1:]
    )


@given(
    arrays.arrays(
        st.sampled_from(["u1", "i2", "f4"]),
        arrays.array_shapes(min_dims=2, max_dims=2, max_side=40),
        elements=st.integers(0, 200),
    )
)
def test_nuclei_numbers_its_objects_without_gaps(image):
    found = vt.nuclei(image)
    assert_array_equal(np.unique(found.labels[found.labels > 0]), np.arange(1, found.count + 1))
