import base64
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import shapely
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import voxtide as vt
from bench.accuracy import f1

RESULTS = ["labels.ome.tif", "nuclei.geojson", "objects.csv", "report.html"]
SECTION = vt.sample_tissue((520, 600), 0.5, tissue=0.6).rgb
RGB = np.pad(SECTION, ((0, 504), (0, 936), (0, 0)), constant_values=243)
FOUND = vt.tissue_nuclei(RGB, 0.5)


def write_aperio(path, rgb=RGB, scale="|MPP = 0.5"):
    """A pyramid as Aperio's scanners write it, but without loss."""
    coarse = rgb.reshape(len(rgb) // 4, 4, -1, 4, 3).mean((1, 3)).astype("u1")
    with tifffile.TiffWriter(path) as file:
        for level in (rgb, coarse):
            description = f"Aperio Image Library\n{level.shape[1]}x{level.shape[0]}{scale}"
            file.write(level, tile=(240, 240), compression="zlib", description=description, metadata=None)
    return path


def break_tile(path, index):
    with tifffile.TiffFile(path) as file:
        offset = file.pages[0].dataoffsets[index]
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 16)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_outlines_match(folder):
    labels, table = vt.imread(folder / "labels.ome.tif"), pd.read_csv(folder / "objects.csv")
    features = json.loads((folder / "nuclei.geojson").read_text())["features"]
    assert [each["properties"]["measurements"]["label"] for each in features] == table.label.tolist()
    assert {each["properties"]["objectType"] for each in features} == {"detection"}
    shapes = shapely.from_geojson([json.dumps(each["geometry"]) for each in features])
    assert shapely.is_valid(shapes).all()
    assert_array_equal(shapely.area(shapes), np.bincount(labels.ravel())[1:])
    y, x = np.nonzero(labels)
    assert shapely.contains_xy(shapes[labels[y, x] - 1], x + 0.5, y + 0.5).all()
    return shapes


def test_a_slide_gives_the_answer_of_its_array(voxtide, tmp_path):
    voxtide("slide", write_aperio(tmp_path / "=1+1 <b>.svs"), "-o", "out")
    out = tmp_path / "out"
    assert sorted(contents(out)) == RESULTS
    with tifffile.TiffFile(out / "labels.ome.tif") as file:
        assert_array_equal(file.asarray(), FOUND.labels)
        assert_array_equal(file.series[0].levels[1].asarray(), FOUND.labels[::2, ::2])
    assert vt.info(out / "labels.ome.tif").spacing == (0.5, 0.5)
    table = pd.read_csv(out / "objects.csv")
    assert list(table) == list(FOUND.table)
    for name, column in FOUND.table.items():
        assert_allclose(table[name], column, err_msg=name)
    assert_outlines_match(out)

    page = (out / "report.html").read_text()
    assert "=1+1 &#60;b&#62;.svs" in page
    assert f"<th>Nuclei<td>{FOUND.count}<" in page
    pictures = [
        imagecodecs.png_decode(base64.b64decode(url.removeprefix("data:image/png;base64,"), validate=True))
        for url in re.findall(r'(?:src|href)="(.*?)"', page)
    ]
    assert len(pictures) == 6
    squares = tuple((FOUND.table[f"centroid_{axis}"] // 50).astype(int) for axis in "yx")
    assert set(zip(*np.nonzero((pictures[1] < 255).any(2)), strict=True)) == set(zip(*squares, strict=True))


@pytest.mark.parametrize("limits", [("--tile", 211), ("--threads", 1)])
def test_limits_change_nothing(voxtide, tmp_path, limits):
    voxtide("slide", write_aperio(tmp_path / "a.svs"), "-o", "whole")
    voxtide("slide", "a.svs", "-o", "limited", *limits)
    assert_array_equal(vt.imread(tmp_path / "limited/labels.ome.tif"), FOUND.labels)
    for name in RESULTS[1:]:
        assert (tmp_path / "limited" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_small_cap_names_one_that_does(voxtide, tmp_path):
    refusal = voxtide("slide", write_aperio(tmp_path / "a.svs"), "-o", "out", "--memory=45M", status=2)
    least = re.search(r"--memory must be at least (\d+M)", refusal.stderr)[1]
    voxtide("slide", "a.svs", "-o", "out", "--memory", least)
    assert_array_equal(vt.imread(tmp_path / "out/labels.ome.tif"), FOUND.labels)


def test_outlines_of_ragged_objects_are_valid(voxtide, tmp_path):
    dark = np.random.default_rng(0).random((150, 150, 1)) < 0.62
    vt.imwrite(tmp_path / "noise.png", np.where(dark, (70, 40, 130), 240).astype("u1"))
    untidy = ["--smoothing", "--opening-radius", "--max-hole-size", "--min-size", "--min-score"]
    options = [f"{name}=0" for name in untidy] + ["--max-size=1e5", "--contrast=0.1"]
    voxtide("slide", "noise.png", "-o", "out", "--pixel-size=2", *options)
    shapes = assert_outlines_match(tmp_path / "out")
    assert shapely.get_num_interior_rings(shapely.get_parts(shapes)).max() > 1
    assert shapely.get_num_geometries(shapes).max() > 1


def test_pictures_need_no_openslide(voxtide, tmp_path):
    absent = os.environ | {"VOXTIDE_OPENSLIDE": str(tmp_path / "absent.so")}
    expected = vt.tissue_nuclei(SECTION, 0.5).labels
    vt.imwrite(tmp_path / "a.png", SECTION, spacing=0.5)
    vt.imwrite(tmp_path / "b.ome.tif", SECTION * np.uint16(257), spacing=0.5)
    channels = {"axes": "CYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
    tifffile.imwrite(tmp_path / "c.ome.tif", np.moveaxis(SECTION, 2, 0), photometric=1, metadata=channels)
    for name in ("a.png", "b.ome.tif", "c.ome.tif"):
        voxtide("slide", name, "-o", "out", env=absent)
        assert_array_equal(vt.imread(tmp_path / "out/labels.ome.tif"), expected)
    done = voxtide("slide", write_aperio(tmp_path / "a.svs"), "-o", "out", env=absent, status=1)
    assert "apt install libopenslide0" in done.stderr


def test_glass_is_not_decoded(voxtide, tmp_path):
    break_tile(write_aperio(tmp_path / "a.svs"), -2)
    voxtide("slide", "a.svs", "-o", "out")
    assert_array_equal(vt.imread(tmp_path / "out/labels.ome.tif"), FOUND.labels)
    assert "cannot be read" in voxtide("slide", "a.svs", "-o", "out", "--glass=255", status=1).stderr


def test_a_blank_slide_has_empty_results(voxtide, tmp_path):
    done = voxtide("slide", write_aperio(tmp_path / "a.svs", np.full_like(RGB, 240)), "-o", "out")
    assert "Found 0 nuclei" in done.stderr
    assert pd.read_csv(tmp_path / "out/objects.csv").shape == (0, len(FOUND.table))
    assert json.loads((tmp_path / "out/nuclei.geojson").read_text())["features"] == []


def test_wrong_calls_and_wrong_files(voxtide, tmp_path):
    for scale in ("", "|MPP = 0", "|MPP = 352"):
        done = voxtide("slide", write_aperio(tmp_path / "a.svs", scale=scale), "-o", "out", status=2)
        assert "give --pixel-size" in done.stderr
    vt.imwrite(tmp_path / "grey.png", SECTION[..., 0])
    assert "grey.png: is not a colour picture" in voxtide("slide", "grey.png", "-o", "out", status=1).stderr
    (tmp_path / "text.svs").write_text("not a slide")
    for name in ("text.svs", "absent.svs"):
        assert f"{name}: " in voxtide("slide", name, "-o", "out", status=1).stderr
    assert not (tmp_path / "out").exists()
    voxtide("slide", "a.svs", "-o", "out", "--pixel-size=0.5")
    assert_array_equal(vt.imread(tmp_path / "out/labels.ome.tif"), FOUND.labels)


def test_a_failed_run_leaves_the_earlier_one(voxtide, tmp_path):
    voxtide("slide", write_aperio(tmp_path / "a.svs"), "-o", "out", "--min-size=25")
    before = contents(tmp_path / "out")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    done = voxtide("slide", "a.svs", "-o", "out", status=1, preexec_fn=fill_the_disk)
    assert re.search(r"out/[a-z.]+: cannot be written", done.stderr)

    command = [shutil.which("voxtide"), "slide", "a.svs", "-o", "out", "--tile=8"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while len(os.listdir(tmp_path / "out")) == len(RESULTS) and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT

    break_tile(tmp_path / "a.svs", 8)
    assert "a.svs: a tile cannot be read" in voxtide("slide", "a.svs", "-o", "out", status=1).stderr
    assert contents(tmp_path / "out") == before


def test_a_generated_slide_has_its_truth(voxtide, tmp_path):
    voxtide("sample", "slide", "-o", ".", "--size=1500", "--tissue=0.3")
    done = voxtide("slide", "slide.ome.tif", "-o", "out")
    assert float(re.search(r"([\d.]+)% of the slide", done.stderr)[1]) == pytest.approx(30, abs=6)
    assert f1(vt.imread(tmp_path / "out/labels.ome.tif"), vt.imread(tmp_path / "truth.ome.tif")) > 0.9


def test_a_scanners_slide(voxtide, data, tmp_path):
    path = data / "he/wsi/cmu-1-small-region.svs"
    voxtide("slide", path, "-o", "out", "--memory=128M")
    found = vt.tissue_nuclei(tifffile.imread(path), 0.499)
    assert 1000 < found.count < 4000
    assert_array_equal(vt.imread(tmp_path / "out/labels.ome.tif"), found.labels)
    assert_outlines_match(tmp_path / "out")


def test_a_plain_pyramid_states_its_pixel_size_as_a_resolution(voxtide, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for step in (1, 4):
            scale = {"resolution": (20_000 / step,) * 2, "resolutionunit": "CENTIMETER"}
            file.write(RGB[::step, ::step], tile=(256, 256), subfiletype=step // 4, metadata=None, **scale)
    voxtide("slide", "a.tif", "-o", "out")
    assert "read by OpenSlide" in (tmp_path / "out/report.html").read_text()
    assert_array_equal(vt.imread(tmp_path / "out/labels.ome.tif"), FOUND.labels)
