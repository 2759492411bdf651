"""The kinds of field that a plain threshold and distance map get wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import voxtide as vt
from bench.accuracy import f1, labelled, mean_f1, scores
from bench.degradations import DEGRADATIONS

SETS = ["dsb2018", "coelho2009_u2os", "coelho2009_nih3t3"]
IMAGE, TRUTH = vt.sample_nuclei((500, 560), count=60, seed=1)


def recorded(light, blur=1.0):
    return np.random.default_rng(0).poisson(100 + 600 * vt.gaussian(light * 1.0, blur)).astype("u2")


@pytest.mark.parametrize("name", SETS)
def test_accuracy_on_public_sets(data, name):
    assert mean_f1(scores(labelled(data / "nuclei" / name))) >= 0.92


@pytest.mark.parametrize("version", DEGRADATIONS)
def test_accuracy_on_degraded_public_images(data, version):
    pairs = labelled(data / "nuclei/dsb2018")[::2]
    assert mean_f1(scores([DEGRADATIONS[version](*pair) for pair in pairs])) >= 0.82


@pytest.mark.parametrize("version", DEGRADATIONS)
def test_accuracy_on_degraded_generated_images(version):
    image, truth = DEGRADATIONS[version](IMAGE // 16, TRUTH)
    assert f1(vt.nuclei(image).labels, truth) > 0.93


def test_nuclei_side_by_side_are_parted_by_the_dim_line_between_them():
    y, x = np.mgrid[:240, :240] % 80 - 39.5
    inside = np.hypot(y / 19, (abs(x) - 7) / 10) < 1
    found = vt.nuclei(recorded(inside * np.where(abs(x) < 1, 0.5, 1)), 20)
    assert f1(found.labels, vt.label(inside & (abs(x) > 1))) == 1
    assert vt.nuclei(recorded(inside), 20, valley_weight=0).count == 9


def test_faint_nuclei_are_kept_but_halos_and_fibres_are_not():
    y, x = np.mgrid[:400, :400]
    across, down = x % 80 - 40, y % 80 - 40
    truth = vt.label(np.hypot(down, across) < 12)
    light = (truth > 0) * np.where(truth % 3 == 0, 0.17, 1)
    light[(abs(down + 32) < 3) & (abs(across) < 25)] = 0.17
    light[(abs(np.hypot(down, across) - 20) < 4) & (across > 0) & (y > 320) & (x < 160)] = 0.17
    assert f1(vt.nuclei(recorded(light)).labels, truth) == 1


def test_glare_among_sharp_nuclei_is_dropped():
    y, x = np.mgrid[:400, :400]
    is_clear = np.hypot(y - 200, x - 200) > 60
    truth = vt.label((np.hypot(y % 80 - 40, x % 80 - 40) < 14) & is_clear)
    glare = 2 * np.exp(-((np.hypot(y - 200, x - 200) / 26) ** 2))
    assert f1(vt.nuclei(recorded((truth > 0) + glare)).labels, truth) == 1


def test_hot_pixels_change_nothing_but_are_still_measured():
    image = IMAGE.copy()
    image[::31, ::37] = image[::31, 1::74] = 65_535
    found = vt.nuclei(image)
    assert vt.score(found.labels, vt.nuclei(IMAGE).labels, 0.9).f1 == 1
    assert found.table["intensity_max"].max() == 65_535


def test_noise_widens_the_blur():
    image, truth = vt.sample_nuclei((400, 400), count=30)
    noisy = np.random.default_rng(0).normal(image, 0.7 * (image[truth > 0].mean() - image[truth == 0].mean()))
    found = vt.nuclei(noisy)
    assert found.parameters["smoothing"] > 1.5 * vt.nuclei(image).parameters["smoothing"]
    assert f1(found.labels, truth) > 0.9


@pytest.mark.parametrize(("diameter", "across"), [(12, 9), (24, 5), (40, 5)])
def test_a_colony_is_not_one_nucleus(diameter, across):
    y, x = (np.mgrid[:500, :500] - 250) / diameter
    rise = np.hypot(y - y.round(), x - x.round())
    inside = np.hypot(y.round(), x.round()) < across / 2
    light = inside * np.sqrt(np.clip(1 - (rise / 0.58) ** 2, 0, 1))
    image = recorded(light + vt.gaussian(light, diameter), diameter / 15)
    assert f1(vt.nuclei(image).labels, vt.label(inside & (rise < 0.47))) > 0.95


def test_a_crop_of_one_spotted_nucleus_is_one_nucleus():
    y, x = np.mgrid[-62:62, -80:80]
    spots = vt.gaussian(1.0 * (np.random.default_rng(0).random(x.shape) < 0.003), 2.5)
    assert vt.nuclei(recorded((np.hypot(y / 42, x / 60) < 1) * (1 + 40 * spots))).count == 1


@pytest.mark.parametrize("radius", [22, 35, 80])
def test_large_nuclei_keep_their_outlines(radius):
    y, x = np.mgrid[: 5 * radius + 1, : 6 * radius] / radius - 2.53
    truth = np.hypot(y, x / 1.3) < 1
    found, wanted = vt.nuclei(recorded(truth, 2)), vt.measure(vt.label(truth))
    assert vt.score(found.labels, truth, 0.95).f1 == 1
    for name in ("area", "perimeter", "centroid_y", "centroid_x"):
        assert_allclose(found.table[name], wanted[name], rtol=0.03 if name[0] != "c" else 0.005, err_msg=name)
