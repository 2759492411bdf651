import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxtide as vt
from bench.accuracy import f1, labelled, mean_f1, scores

IMAGE, TRUTH = vt.sample_nuclei((640, 700), count=90, seed=3)
FOUND = vt.nuclei(IMAGE)


@pytest.mark.parametrize("name", ["dsb2018", "coelho2009_u2os", "coelho2009_nih3t3"])
def test_accuracy_on_public_sets(data, name):
    assert mean_f1(scores(labelled(data / "nuclei" / name))) >= 0.88


@pytest.mark.parametrize("diameter", [8, 14, 26, 60, 120])
def test_finds_the_scale(diameter):
    image, truth = vt.sample_nuclei((900, 900), round(80_000 / diameter**2), diameter)
    found = vt.nuclei(image)
    assert found.parameters["diameter"] == pytest.approx(diameter, rel=0.2)
    assert f1(found.labels, truth) > 0.95


def empty_fields(side):
    random = np.random.default_rng(side)
    y, x = np.mgrid[:side, :side] / side
    vignette = 1 - 0.8 * ((y - 0.5) ** 2 + (x - 0.45) ** 2)
    noise = random.normal(size=x.shape)
    yield from (
        np.full(x.shape, 7.5),
        np.zeros(x.shape, "u2"),
        vignette,
        (200 * vignette).astype("u1"),
        x + y,
    )
    yield from ((1000 + 30 * noise).astype("u2"), (5 * noise - 3).clip(0).astype("u1"), vt.gaussian(noise, 1))
    yield from (
        random.poisson(800 * vignette),
        random.poisson(500 + 400 * x),
        random.integers(0, 256, x.shape),
    )
    yield from ((200 * vignette).astype("u1") * np.uint16(257), np.pad(500 + 5 * noise, ((50, 0), (50, 0))))
    yield from (500 + 5 * noise + 40 * (x > 0.5), 100 + 5 * noise + 300 * (np.hypot(y - 0.2, x - 0.2) < 0.77))
    yield random.poisson(0.1, x.shape).astype("f4")
    yield 10 * noise + 30_000 * (random.random(x.shape) < 2e-4)


@pytest.mark.parametrize("side", [64, 256, 1100])
def test_a_field_without_nuclei_is_empty(side):
    assert [vt.nuclei(field).count for field in empty_fields(side)] == [0] * 17
    assert [vt.nuclei_diameter(field) for field in empty_fields(side)] == [None] * 17


@pytest.mark.parametrize("diameter", [8, 15, 30, 60])
def test_a_field_without_nuclei_is_empty_at_a_given_diameter(diameter):
    assert [vt.nuclei(field, diameter).count for field in empty_fields(400)] == [0] * 17


@pytest.mark.parametrize("error", [0.75, 1.25])
def test_a_diameter_that_is_a_quarter_off_is_good_enough(error):
    assert vt.nuclei_diameter(IMAGE) == FOUND.parameters["diameter"]
    assert f1(vt.nuclei(IMAGE, error * FOUND.parameters["diameter"]).labels, TRUTH) > 0.97


@pytest.mark.parametrize(("side", "radius"), [(64, 12), (200, 30), (512, 120), (1500, 9)])
def test_one_ellipse_is_one_nucleus_and_two_discs_are_two(side, radius):
    y, x = (np.mgrid[:side, :side] - side / 2) / radius
    for count, shape in ((1, np.hypot(x / 1.7, y) < 1), (2, np.hypot(abs(x) - 0.8, y) < 1)):
        noisy = np.random.default_rng(0).normal(200 + vt.gaussian(900.0 * shape, 1.5), 20)
        assert [vt.nuclei(image).count for image in (shape, shape * np.uint8(200), noisy)] == [count] * 3


def test_offset_gain_and_colour_change_nothing():
    assert_array_equal(vt.nuclei(IMAGE + 33_000).labels, FOUND.labels)
    assert_array_equal(vt.nuclei(np.stack([IMAGE] * 3, -1)).labels, FOUND.labels)
    for gain in (1e-9, 1e12):
        assert f1(vt.nuclei(IMAGE * gain).labels, FOUND.labels) == 1
    with pytest.raises(ValueError, match="channel"):
        vt.nuclei(np.stack([IMAGE, IMAGE // 2, IMAGE], -1))


def test_glaring_debris_does_not_set_the_scale():
    image = IMAGE.copy()
    image[200:340, 200:340] = 65_535
    assert f1(vt.nuclei(image).labels, TRUTH) > 0.85


def test_an_empty_margin_is_not_background():
    assert_array_equal(vt.nuclei(np.pad(IMAGE + 5000, 10)).labels, np.pad(FOUND.labels, 10))
    turned, truth = ndimage.rotate(IMAGE + 5000, 5, order=1), ndimage.rotate(TRUTH, 5, order=0)
    assert f1(vt.nuclei(turned).labels, truth) > 0.95


def test_interpolated_noise_does_not_set_the_scale():
    image, truth = vt.sample_nuclei((400, 400), count=5, diameter=40)
    assert vt.nuclei(ndimage.zoom(image, 2, order=1)).count == truth.max()


def test_a_small_max_size_asks_for_small_objects():
    image = IMAGE.copy()
    image[TRUTH == 0] = 350
    image[3:12, 3:12] = 2000
    found = vt.nuclei(image, max_size=90)
    assert found.labels[7, 7] > 0
    assert_array_equal(vt.nuclei(image, **found.parameters).labels, found.labels)


def test_the_table_measures_the_labels_on_raw_pixels():
    found = vt.nuclei(IMAGE, spacing=0.5)
    assert_array_equal(found.labels, FOUND.labels)
    for name, column in vt.measure(found.labels, IMAGE, 0.5).items():
        assert_allclose(found.table[name], column, err_msg=name)


def test_the_reported_choices_repeat_the_run_and_each_can_be_overridden():
    assert_array_equal(vt.nuclei(IMAGE, **FOUND.parameters).labels, FOUND.labels)
    changes = {"diameter": 12, "ball_radius": 8, "smoothing": 4, "peak_fraction": 0.6, "floor": 900}
    changes |= {"opening_radius": 8, "valley_weight": 1, "distance_smoothing": 9, "split_depth": 9}
    for name, value in changes.items():
        changed = vt.nuclei(IMAGE, **{name: value})
        assert changed.parameters[name] == value
        assert not np.array_equal(changed.labels, FOUND.labels), name


def test_size_limits_and_border_exclusion():
    area, on_border = FOUND.table["area"], FOUND.table["touches_border"]
    low, high = np.sort(area)[[30, 70]]
    assert_array_equal(
        vt.nuclei(IMAGE, min_size=low, max_size=high).table["area"], area[(area >= low) & (area <= high)]
    )
    inner = vt.nuclei(IMAGE, exclude_border=True)
    assert on_border.any()
    assert_array_equal(inner.labels > 0, vt.clear_border(FOUND.labels) > 0)
    assert_array_equal(inner.table["label"], np.arange(1, (~on_border).sum() + 1))


def test_the_published_pipeline_is_the_public_operations_in_order():
    found = vt.nuclei(IMAGE, ball_radius=50, lower=90, upper=3000)
    mask = vt.binarize(vt.subtract_background(IMAGE, 50), 90, 3000)
    depth = vt.gaussian(vt.distance(mask), found.parameters["distance_smoothing"])
    seeds = vt.h_maxima(depth, found.parameters["split_depth"]) & mask
    seeds |= mask & ~vt.reconstruct(seeds, mask)
    assert_array_equal(found.labels, vt.watershed(-depth, seeds, mask, connectivity=2))
    assert_array_equal(found.labels > 0, mask)
    assert_array_equal(vt.nuclei(IMAGE, **found.parameters).labels, found.labels)
    assert vt.nuclei(IMAGE, ball_radius=50, lower=1e6).count == 0
    assert vt.nuclei(IMAGE, ball_radius=50, lower=-1).count == 1


def test_touching_balls_in_an_anisotropic_volume():
    spacing = np.array([2.0, 0.5, 0.5])
    points = np.moveaxis(np.mgrid[:24, :120, :130], 0, -1) * spacing
    centres = [(12, 15, 15), (12, 15, 26), (24, 40, 20), (35, 40, 21), (30, 20, 50), (14, 45, 50)]
    balls = sum(np.linalg.norm(points - centre, axis=-1) < 6.2 for centre in centres) > 0
    found = vt.nuclei(
        np.random.default_rng(0).poisson(50 + vt.gaussian(400.0 * balls, (0.4, 1, 1))), spacing=spacing
    )
    centroids = np.transpose([found.table[f"centroid_{axis}"] for axis in "zyx"])
    assert found.count == len(centres)
    assert np.linalg.norm(centroids[:, None] - centres, axis=-1).min(0).max() < 1
    assert_allclose(found.table["volume"], 4 / 3 * np.pi * 6.2**3, rtol=0.2)
