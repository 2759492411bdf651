"""`voxtide nuclei`, run as a user runs it."""

import os
import pty
import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
import tifffile
import tomllib
from batch_support import contents, rows
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import voxtide as vt

IMAGE = vt.sample_nuclei((200, 260), count=14, seed=5).image


@pytest.fixture
def plate(tmp_path):
    (tmp_path / "plate").mkdir()
    vt.imwrite(tmp_path / "plate/P_A01_s2_w1.tif", IMAGE, spacing=0.5)
    vt.imwrite(tmp_path / "plate/r02c11f03p01-ch1.tiff", np.full((50, 50), 300, "u2"), spacing=0.5)
    return tmp_path / "plate"


def test_writes_every_result(voxtide, plate, tmp_path):
    done = voxtide("nuclei", plate, "-o", "out")
    found = vt.nuclei(IMAGE, spacing=0.5)
    out = tmp_path / "out"
    images, objects = rows(out / "images.csv"), rows(out / "objects.csv")
    summary = [(row["well"], row["site"], int(row["count"]), row["status"], row["unit"]) for row in images]
    assert summary == [("A01", "2", found.count, "ok", "um"), ("B11", "3", 0, "ok", "um")]
    assert float(images[0]["diameter"]) == found.parameters["diameter"]
    assert {row["file"] for row in objects} == {"P_A01_s2_w1.tif"}
    assert_allclose([float(row["area"]) for row in objects], found.table["area"])
    assert_array_equal(tifffile.imread(out / images[0]["labels"]), found.labels)
    assert vt.info(out / images[0]["labels"]).spacing == pytest.approx((0.5, 0.5))
    coloured = np.ptp(np.asarray(Image.open(out / images[0]["overlay"]).convert("RGB")), axis=-1) > 0
    assert_array_equal(np.unique(found.labels[coloured]), found.table["label"])
    assert done.stdout == ""
    assert "\r" not in done.stderr


def test_a_recipe_repeats_a_run_on_any_threads(voxtide, plate, tmp_path):
    voxtide(
        "nuclei", plate, "-o", "a", "--ball-radius", 40, "--lower", 300, "--min_size", 20, "--exclude-border"
    )
    recipe = tomllib.loads((tmp_path / "a/recipe.toml").read_text())
    assert (recipe["lower"], recipe["diameter"], recipe["exclude_border"]) == (300, "auto", True)
    voxtide("nuclei", plate, "-o", "b", "--recipe", "a/recipe.toml", "--threads", 1)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    voxtide("nuclei", plate, "-o", "c", "--recipe", "a/recipe.toml", "--lower", 500)
    assert rows(tmp_path / "c/images.csv")[0]["lower"] == "500"
    voxtide("nuclei", plate, "-o", "a", "--recipe", "a/recipe.toml", "--lower", 500, status=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ndiamter = 3", "line 2: 'diamter' is not an option"),
        ("diameter = '3'", "diameter must be a number"),
        ("diameter = 3,5", "line 1"),
        ("diameter = -3", "diameter must be at least"),
        ("format = 2", "format 1"),
        ("", "holds no options"),
    ],
)
def test_a_wrong_recipe_is_a_wrong_call(voxtide, plate, tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    assert message in voxtide("nuclei", plate, "-o", "out", "--recipe", "r.toml", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_bad_files_fail_alone(voxtide, plate, tmp_path):
    (plate / "cut.tif").write_bytes((plate / "P_A01_s2_w1.tif").read_bytes()[:9000])
    (plate / "empty.png").touch()
    (plate / "words.jpg").write_text("not a picture")
    vt.imwrite(plate / "nan.tif", np.full((9, 9), np.nan, "f4"))
    vt.imwrite(plate / "stains.tif", np.stack([IMAGE, IMAGE // 2]), axes="CYX")
    vt.imwrite(plate / "movie.tif", np.stack([IMAGE, IMAGE]), axes="TYX")
    lines = voxtide("nuclei", plate, plate / "absent.tif", "-o", "out", status=1).stderr.splitlines()
    failed = {row["file"]: row["error"] for row in rows(tmp_path / "out/images.csv") if row["status"] != "ok"}
    assert set(failed) == {
        "cut.tif",
        "empty.png",
        "words.jpg",
        "nan.tif",
        "stains.tif",
        "movie.tif",
        "absent.tif",
    }
    for name, cause in failed.items():
        assert [line.endswith(cause) for line in lines if name in line] == [True]
    assert len(rows(tmp_path / "out/objects.csv")) == vt.nuclei(IMAGE).count
    assert len(os.listdir(tmp_path / "out/labels")) == 2


def test_names_stay_text_and_never_collide(voxtide, tmp_path):
    names = ["a/=1+1 <b>.tif", "a/x.tif", "a/x.png", "a/X_2.tif"]
    (tmp_path / "a").mkdir()
    for name in names:
        vt.imwrite(tmp_path / name, IMAGE)
    voxtide("nuclei", "a", "a/x.tif", "-o", "out")
    images = rows(tmp_path / "out/images.csv")
    assert {row["file"] for row in images} == {"'=1+1 <b>.tif", "x.tif", "x.png", "X_2.tif"}
    assert len({row["labels"].lower() for row in images}) == 4


def test_grey_saved_in_colour_gives_the_same_labels(voxtide, tmp_path):
    grey = Image.fromarray(np.minimum(IMAGE // 12, 255).astype("u1"))
    modes = ["L", "RGB", "RGBA", "P"]
    for mode in modes:
        grey.convert(mode).save(tmp_path / f"{mode}.png")
    voxtide("nuclei", ".", "-o", "out")
    for mode in modes:
        assert_array_equal(vt.imread(tmp_path / f"out/labels/{mode}.tif"), vt.nuclei(np.asarray(grey)).labels)


def test_an_input_is_never_overwritten(voxtide, plate, tmp_path):
    voxtide("nuclei", plate, "-o", "out")
    before = contents(tmp_path / "out")
    assert "overwrite" in voxtide("nuclei", "out/labels", "-o", "out", status=2).stderr
    assert contents(tmp_path / "out") == before


def test_a_rerun_replaces_results_only_with_results(voxtide, plate, tmp_path):
    voxtide("nuclei", plate, "-o", "out")
    before = contents(tmp_path / "out")
    for mistake in (["typo"], [plate, "--channel", 3]):
        assert "unchanged" in voxtide("nuclei", *mistake, "-o", "out", status=1).stderr
        assert contents(tmp_path / "out") == before
    voxtide("nuclei", plate, "-o", "out", "--diameter", 12)
    voxtide("nuclei", plate, "-o", "fresh", "--diameter", 12)
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh") != before


def test_stacks_among_fields_fill_columns_of_their_own(voxtide, plate, tmp_path):
    vt.imwrite(plate / "stack.tif", np.stack([IMAGE] * 5), spacing=0.5)
    assert "3-D" in voxtide("nuclei", plate, plate / "stack.tif", "-o", "out").stderr
    kinds = {
        (row["file"], bool(row["area"]), bool(row["volume"])) for row in rows(tmp_path / "out/objects.csv")
    }
    assert kinds == {("P_A01_s2_w1.tif", True, False), ("stack.tif", False, True)}


def test_a_full_disk_leaves_nothing_half_written(voxtide, plate, tmp_path):
    limit = (3000, 3000)
    voxtide(
        "nuclei",
        plate,
        "-o",
        "out",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    left = contents(tmp_path / "out")
    assert not left


@pytest.mark.parametrize("rerun", [False, True])
def test_a_terminal_gets_a_bar_and_ctrl_c_loses_nothing(voxtide, plate, tmp_path, rerun):
    if rerun:
        voxtide("nuclei", plate, "-o", "out")
    before = contents(tmp_path / "out")
    for index in range(2000):
        os.link(plate / "P_A01_s2_w1.tif", plate / f"{index}.tif")
    reader, terminal = pty.openpty()
    with subprocess.Popen(
        [shutil.which("voxtide"), "nuclei", plate, "-o", tmp_path / "out"], stderr=terminal
    ) as process:
        shown = b""
        while b"/2002 fields" not in shown:
            shown += os.read(reader, 1000)
        process.send_signal(signal.SIGINT)
    os.close(reader)
    os.close(terminal)
    assert process.returncode == -signal.SIGINT
    after = contents(tmp_path / "out")
    assert {path: after[path] for path in before} == before
    for path in after.keys() - before.keys():
        if path.parts[0] == ".unfinished":
            continue
        assert vt.imread(tmp_path / "out" / path).shape[:2] == IMAGE.shape


def test_demo_and_sample(voxtide, tmp_path):
    assert str(tmp_path / "voxtide-demo/results") in voxtide("demo").stderr
    for row in rows(tmp_path / "voxtide-demo/results/images.csv"):
        assert int(row["count"]) == pytest.approx(
            vt.imread(tmp_path / "voxtide-demo/truth" / row["file"]).max(), rel=0.05
        )
    voxtide("sample", "nuclei", "-o", "few", "--fields", 1, "--size", 128, "--count", 3)
    assert_array_equal(
        vt.imread(tmp_path / "few/images/Plate_A01_s1_w1.tif"), vt.sample_nuclei((128, 128), 3).image
    )
