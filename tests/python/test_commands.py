"""Each command gives what the Python call gives, defaults included."""

import os
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import voxtide as vt

GREY = vt.sample_nuclei((120, 140), count=9).image
MASK = GREY > 700
LABELS = vt.label(MASK)
SPACING = (0.5, 0.25)


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, image in {"grey": GREY, "mask": MASK, "labels": LABELS, "low": GREY // 2}.items():
        vt.imwrite(tmp_path / f"{name}.tif", image, SPACING)


EQUIVALENTS = {
    "subtract-background grey.tif": lambda: vt.subtract_background(GREY),
    "subtract-background grey.tif --radius 9 --method exact-ball --light-background": lambda: (
        vt.subtract_background(GREY, 9, "exact_ball", True)
    ),
    "gaussian grey.tif --sigma 1,2": lambda: vt.gaussian(GREY, (1, 2)),
    "gaussian --sigma 1 2 grey.tif": lambda: vt.gaussian(GREY, (1, 2)),
    "erode --radius 4 grey.tif": lambda: vt.erode(GREY, 4),
    "dilate mask.tif --radius 4 --shape box": lambda: vt.dilate(MASK, 4, "box"),
    "threshold grey.tif": lambda: vt.binarize(GREY, vt.threshold(GREY)),
    "threshold grey.tif --lower 500 --upper 900": lambda: vt.binarize(GREY, 500, 900),
    "threshold grey.tif --method two_level_otsu": lambda: vt.binarize(
        GREY, *vt.threshold(GREY, "two_level_otsu")
    ),
    "reconstruct low.tif --mask grey.tif": lambda: vt.reconstruct(GREY // 2, GREY),
    "reconstruct grey.tif --mask low.tif --method erosion --connectivity 1": lambda: vt.reconstruct(
        GREY, GREY // 2, "erosion", 1
    ),
    "fill-holes grey.tif": lambda: vt.fill_holes(GREY),
    "fill-holes grey.tif --max-size 3": lambda: vt.fill_holes(GREY, max_size=3),
    "h-maxima grey.tif --h 90": lambda: vt.h_maxima(GREY, 90),
    "h-minima grey.tif --h 90": lambda: vt.h_minima(GREY, 90),
    "regional-maxima grey.tif": lambda: vt.regional_maxima(GREY),
    "regional-minima grey.tif": lambda: vt.regional_minima(GREY),
    "distance mask.tif": lambda: vt.distance(MASK, SPACING),
    "distance mask.tif --metric cityblock --border": lambda: vt.distance(MASK, SPACING, "cityblock", True),
    "opening-by-reconstruction grey.tif --radius 5": lambda: vt.opening_by_reconstruction(GREY, 5),
    "closing-by-reconstruction grey.tif --radius 5 --shape box": lambda: vt.closing_by_reconstruction(
        GREY, 5, "box"
    ),
    "hysteresis grey.tif --low 400 --high 900": lambda: vt.hysteresis(GREY, 400, 900),
    "two-phase grey.tif": lambda: vt.two_phase(GREY),
    "nearest mask.tif": lambda: vt.nearest(MASK, SPACING),
    "expand-labels labels.tif --distance 2": lambda: vt.expand_labels(LABELS, 2, SPACING),
    "skeleton mask.tif": lambda: vt.skeleton(MASK),
    "label mask.tif": lambda: LABELS,
    "clear-border labels.tif": lambda: vt.clear_border(LABELS),
    "watershed grey.tif": lambda: vt.watershed(GREY),
    "watershed grey.tif --markers labels.tif --mask low.tif --lines": lambda: vt.watershed(
        GREY, LABELS, lines=True
    ),
    "convert grey.tif --dtype float32 --tile 32 --compression zstd": lambda: GREY.astype("f4"),
}


@pytest.mark.parametrize("line", EQUIVALENTS)
def test_image_commands(voxtide, tmp_path, line):
    voxtide(*line.split(), "-o", "new/out.tif")
    assert_array_equal(vt.imread(tmp_path / "new/out.tif"), EQUIVALENTS[line](), strict=True)
    assert vt.info(tmp_path / "new/out.tif").spacing == pytest.approx(SPACING)


def test_tables_and_printed_values(voxtide, tmp_path):
    voxtide("measure", "labels.tif", "--intensity", "grey.tif", "low.tif", "-o", "table.csv")
    table = pd.read_csv(tmp_path / "table.csv")
    for name, column in vt.measure(LABELS, {"grey": GREY, "low": GREY // 2}, SPACING).items():
        assert_allclose(table[name], column)
    assert voxtide("histogram", "mask.tif").stdout == f"value,count\n0,{(~MASK).sum()}\n1,{MASK.sum()}\n"
    assert float(voxtide("threshold", "grey.tif", "--method", "li").stdout) == vt.threshold(GREY, "li")
    assert (
        "shape: (120, 140)\n  axes: YX\n  dtype: uint16\n  spacing: (0.5, 0.25)"
        in voxtide("info", "grey.tif").stdout
    )


def test_two_phase_reports_the_fractions_of_a_real_scan(voxtide, data):
    path = data / "volumes/puma_microct/100_fiberform.tif"
    solid = vt.two_phase(vt.imread(path)).mean()
    assert 0.1 < solid < 0.2
    assert f"phase 0 {1 - solid:.6f}, phase 1 {solid:.6f}" in voxtide("two-phase", path).stdout


def test_nuclei_of_a_real_stack_uses_its_spacing(voxtide, data, tmp_path):
    voxtide("nuclei", data / "volumes/neubias", "-o", "out")
    image, objects = (
        pd.read_csv(tmp_path / "out/images.csv").iloc[0],
        pd.read_csv(tmp_path / "out/objects.csv"),
    )
    voxels = np.bincount(vt.imread(tmp_path / "out" / image["labels"]).ravel())[1:]
    assert len(voxels) > 80
    assert image["spacing_z"] == 4
    assert_allclose(objects["volume"], voxels * 4 * image["spacing_x"] ** 2)


def test_several_inputs_go_to_a_folder_and_fail_alone(voxtide, tmp_path):
    vt.imwrite(tmp_path / "nan.tif", np.full((3, 3), np.nan))
    errors = voxtide(
        "gaussian", "absent.tif", "nan.tif", "grey.tif", "--sigma", 1, "-o", "out", status=1
    ).stderr
    assert re.fullmatch(r".*absent.tif: .*\n.*nan.tif: image holds NaN\n", errors)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["grey.tif"]


def test_an_option_that_suits_only_some_inputs_fails_those(voxtide, tmp_path):
    vt.imwrite(tmp_path / "stack.tif", np.stack([MASK] * 5))
    assert (
        "mask.tif"
        in voxtide("distance", "mask.tif", "stack.tif", "--spacing", "2,1,1", "-o", "out", status=1).stderr
    )
    assert (tmp_path / "out/stack.tif").exists()


def test_an_empty_argument_and_a_full_standard_output_are_errors(voxtide):
    assert "empty" in voxtide("nuclei", "grey.tif", "-o", "", status=2).stderr
    done = voxtide(
        "threshold", "grey.tif", status=1, preexec_fn=lambda: os.dup2(os.open("/dev/full", os.O_WRONLY), 1)
    )
    assert "standard output" in done.stderr


def test_a_format_refuses_labels_that_it_cannot_hold(voxtide, tmp_path):
    dots = np.zeros((600, 600), bool)
    dots[::2, ::2] = True
    vt.imwrite(tmp_path / "dots.png", dots)
    assert "many.png" in voxtide("label", "dots.png", "-o", "many.png", status=1).stderr
    assert not list(tmp_path.glob("*many*"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Usage"),
        ("polish grey.tif", "'polish' is not a command"),
        ("label mask.tif -o out.xyz", "output must end"),
        ("threshold grey.tif --lower 5 --upper 1", "upper"),
        ("gaussian grey.tif -o out.tif", "--sigma"),
        ("gaussian grey.tif --sigma -1 -o out.tif", "sigma"),
        ("gaussian grey.tif --sigma 1 -o ./grey.tif", "overwrite"),
        ("gaussian grey.tif low.tif --sigma 1 -o out.tif", "folder"),
        ("reconstruct low.tif --mask grey.tif -o grey.tif", "overwrite"),
        ("convert grey.tif -o grey.tif", "overwrite"),
        ("label mask.tif --connectivity 4 -o out.tif", "connectivity"),
        ("label mask.tif --device gpu -o out.tif", "device"),
        ("nuclei grey.tif --diameter nan -o out", "diameter"),
        ("sample cats -o out", "KIND"),
    ],
)
def test_a_wrong_call(voxtide, tmp_path, line, message):
    assert message in voxtide(*line.split(), status=2).stderr
    assert not list(tmp_path.glob("out*"))
    assert_array_equal(vt.imread(tmp_path / "grey.tif"), GREY)


def test_every_command_has_help_with_an_example(voxtide):
    names = re.findall(r"^  ([a-z][a-z-]+) ", voxtide("--help").stdout, re.MULTILINE)
    assert len(names) > 20
    for name in names:
        assert f"Example: voxtide {name} " in voxtide(name, "--help").stdout
