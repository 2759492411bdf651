"""`measure` against scikit-image's `regionprops`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.measure import label, regionprops

import voxtide as vt

GREY_TYPES = ["bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"]


def blobs(shape, seed=0):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2)
    return label(smooth > np.quantile(smooth, 0.75))


def scattered(shape, seed=0):
    """Objects that are disconnected and interleaved."""
    random = np.random.default_rng(seed)
    return random.integers(1, 12, shape) * (random.random(shape) < 0.05)


def assert_columns(table, regions, properties):
    for column, value in properties.items():
        assert_allclose(table[column], [value(r) for r in regions], rtol=1e-9, atol=1e-6, err_msg=column)


def common_properties(axes):
    properties = {
        "label": lambda r: r.label,
        "area" if len(axes) == 2 else "volume": lambda r: r.area,
        "major_axis": lambda r: r.axis_major_length,
        "minor_axis": lambda r: r.axis_minor_length,
    }
    for i, axis in enumerate(axes):
        properties[f"centroid_{axis}"] = lambda r, i=i: r.centroid[i]
        properties[f"bbox_min_{axis}"] = lambda r, i=i: r.bbox[i]
        properties[f"bbox_max_{axis}"] = lambda r, i=i: r.bbox[i + len(axes)]
    return properties


HULL_PROPERTIES = {"solidity": lambda r: r.solidity, "feret_max": lambda r: r.feret_diameter_max}


@pytest.mark.parametrize("make", [blobs, scattered])
@pytest.mark.parametrize("spacing", [(1, 1), (0.3, 0.3), (2.5, 0.7)])
def test_shapes_in_2d(make, spacing):
    labels = make((120, 150))
    table = vt.measure(labels, spacing=spacing)
    regions = regionprops(labels, spacing=spacing)
    assert_columns(table, regions, common_properties("yx") | HULL_PROPERTIES)
    assert_columns(table, regions, {"eccentricity": lambda r: r.eccentricity})
    if spacing[0] == spacing[1]:
        assert_columns(table, regions, {"perimeter": lambda r: r.perimeter_crofton})

    # Rounding decides scikit-image's angle for a round object, and its sign for a level one.
    turn = table["orientation"] - [r.orientation for r in regions]
    assert_allclose(np.sin(turn[table["eccentricity"] > 1e-3]), 0, atol=1e-7)
    assert np.all(np.abs(table["orientation"]) <= np.pi / 2)


@pytest.mark.parametrize("make", [blobs, scattered])
@pytest.mark.parametrize("spacing", [(1, 1, 1), (3, 0.5, 0.8)])
def test_shapes_in_3d(make, spacing):
    labels = make((16, 28, 30))
    table = vt.measure(labels, spacing=spacing)
    regions = regionprops(labels, spacing=spacing)
    assert_columns(table, regions, common_properties("zyx"))

    # scikit-image finds no hull for a flat object.
    solid = np.array([np.linalg.matrix_rank(r.coords - r.coords[0]) == 3 for r in regions])
    assert solid.any()
    solid_rows = {name: column[solid] for name, column in table.items()}
    assert_columns(solid_rows, [r for r, keep in zip(regions, solid, strict=True) if keep], HULL_PROPERTIES)


@pytest.mark.parametrize("dtype", GREY_TYPES)
def test_intensities(dtype):
    labels = blobs((70, 90))
    values = np.random.default_rng(1).integers(-(2**31), 2**31, labels.shape)
    image = values > 0 if dtype == "bool" else values.astype(dtype)
    properties = {
        "intensity_mean": lambda r: r.intensity_mean,
        "intensity_std": lambda r: r.intensity_std,
        "intensity_min": lambda r: r.intensity_min,
        "intensity_max": lambda r: r.intensity_max,
        "intensity_sum": lambda r: r.image_intensity[r.image].sum(),
    }
    assert_columns(vt.measure(labels, image), regionprops(labels, image.astype(float)), properties)


def test_named_channels():
    labels = blobs((40, 50))
    table = vt.measure(labels, {"dna": labels.astype("uint8"), "actin": 0.5 * labels})
    assert_array_equal(table["intensity_mean_dna"], table["label"])
    assert_array_equal(table["intensity_max_actin"], 0.5 * table["label"])
    assert "intensity_mean" not in table


def test_an_empty_image_has_every_column():
    empty = vt.measure(np.zeros((5, 6), "uint8"))
    assert list(empty) == list(vt.measure(np.ones((5, 6), "uint8")))
    assert all(len(column) == 0 for column in empty.values())


def test_nan_is_an_error():
    with pytest.raises(ValueError, match="intensity"):
        vt.measure(np.ones((2, 2), "uint8"), np.full((2, 2), np.nan))
