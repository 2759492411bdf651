"""Files as tifffile and Pillow write and read them."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

import voxtide
from bench import imagej

TYPES = [
    "bool",
    "uint8",
    "int8",
    "uint16",
    "int16",
    "uint32",
    "int32",
    "uint64",
    "int64",
    "float32",
    "float64",
]


def noise(shape, dtype="uint16"):
    random = np.random.default_rng(1)
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    values = random.normal(0, 100, shape)
    return values > 0 if dtype.kind == "b" else values.astype(dtype)


def assert_same(found, expected):
    assert_array_equal(found, expected, strict=True)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "image.tif"


def test_public_tiffs_equal_tifffile(data):
    pytest.importorskip("imagecodecs")
    paths = sorted([*data.rglob("*.tif"), *data.rglob("*.svs")])
    assert paths
    for path in paths:
        with tifffile.TiffFile(path) as tiff:
            expected = tiff.asarray()
            if tiff.series[0].axes == "SYX":
                expected = np.moveaxis(expected, 0, -1)
        assert_array_equal(voxtide.imread(path), expected, strict=True, err_msg=str(path))


def test_public_pngs_and_jpegs_equal_imagecodecs(data):
    imagecodecs = pytest.importorskip("imagecodecs")
    paths = sorted([*data.glob("formats/png/*/*.png"), *data.rglob("*.jpg")])
    assert paths
    for path in paths:
        found, expected = voxtide.imread(path), imagecodecs.imread(path)
        if found.dtype == bool:
            expected = expected > 0
        if found.ndim < expected.ndim:
            found = np.dstack([found] * 3)
        assert_array_equal(found, expected, strict=True, err_msg=str(path))


@pytest.mark.parametrize("dtype", [*TYPES, "float16"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"byteorder": ">", "bigtiff": True, "compression": "zlib", "rowsperstrip": 5},
        {"tile": (16, 32), "metadata": None},
    ],
)
def test_reads_every_type(path, dtype, options):
    image = noise((5, 21, 37), dtype)
    tifffile.imwrite(path, image, **options)
    assert_same(voxtide.imread(path), image.astype("float32") if dtype == "float16" else image)
    assert voxtide.info(path).axes == "ZYX"


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize(
    ("shape", "axes"), [((6, 9, 11), "TYX"), ((2, 9, 11), "CYX"), ((2, 5, 3, 9, 11), "TZCYX")]
)
def test_reads_imagej_hyperstacks(path, shape, axes, truncate):
    image = noise(shape)
    metadata = {"axes": axes, "spacing": 2000, "unit": "nm"}
    tifffile.imwrite(
        path, image, imagej=True, truncate=truncate, resolution=(1 / 250, 1 / 500), metadata=metadata
    )
    assert_same(voxtide.imread(path), image)
    info = voxtide.info(path)
    assert (info.axes, info.unit) == (axes, "um")
    assert info.spacing == pytest.approx((2, 0.5, 0.25) if "Z" in axes else (0.5, 0.25))


@pytest.mark.parametrize("axes", ["TCZYX", "ZCTYX", "CTZYX"])
def test_reads_ome(path, axes):
    image = noise((2, 5, 6, 9, 11))
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2000, "PhysicalSizeZUnit": "nm"}
    tifffile.imwrite(path, image, ome=True, metadata={"axes": axes, **sizes})
    assert_same(voxtide.imread(path), image)
    assert voxtide.info(path).axes == axes
    assert voxtide.info(path).spacing == pytest.approx((2, 0.5, 0.25))


@pytest.mark.parametrize(
    ("shape", "options", "axes"),
    [
        ((2, 5, 9, 11), {}, "ZCYX"),
        ((2, 5, 9, 11), {"truncate": True, "metadata": {"axes": "CZYX"}}, "CZYX"),
        ((9, 11, 5), {"metadata": {"axes": "YXC"}}, "YXC"),
        ((5, 9, 11), {"metadata": {"axes": "TYX"}}, "TYX"),
        ((3, 9, 11), {"photometric": "rgb", "planarconfig": "separate"}, "CYX"),
        ((5, 9, 11, 3), {"photometric": "rgb"}, "ZYXS"),
        ((5, 9, 11, 3), {"photometric": "rgb", "ome": True, "metadata": {"axes": "TYXS"}}, "TYXS"),
        ((1, 11), {}, "YX"),
    ],
)
def test_keeps_the_shape_that_tifffile_describes(path, shape, options, axes):
    image = noise(shape)
    tifffile.imwrite(path, image, **options)
    assert_same(voxtide.imread(path), image)
    assert voxtide.info(path).axes == axes


def test_stacks_pages_that_were_appended_one_by_one(path):
    image = noise((5, 9, 11))
    for plane in image:
        tifffile.imwrite(path, plane, append=True)
    assert_same(voxtide.imread(path), image)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((21, 37), "YX"),
        ((2, 2, 2), "ZYX"),
        ((21, 37, 3), "YXS"),
        ((21, 37, 5), "YXC"),
        ((2, 5, 9, 11), "CZYX"),
        ((2, 5, 3, 9, 11), "TZCYX"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"compression": "none"}, {"tile": 16, "bigtiff": True}])
def test_tifffile_reads_what_is_written(path, dtype, shape, axes, options):
    image = noise(shape, dtype)
    voxtide.imwrite(path, image, axes=axes, **options)
    with tifffile.TiffFile(path) as tiff:
        assert_same(tiff.asarray(), image)
        assert tiff.series[0].axes == axes


@pytest.mark.parametrize("compression", ["lzw", "zstd", "packbits"])
def test_tifffile_reads_every_compression(path, compression):
    pytest.importorskip("imagecodecs")
    image = noise((700, 500))
    voxtide.imwrite(path, image, compression=compression)
    assert_same(tifffile.imread(path), image)


def test_tifffile_reads_the_pixel_size(tmp_path):
    image = noise((5, 9, 11), "uint32")
    for name in ["plain.tif", "labels.ome.tif"]:
        voxtide.imwrite(tmp_path / name, image, spacing=(2, 0.65, 0.325))
        assert voxtide.info(tmp_path / name).spacing == (2, 0.65, 0.325)
    with tifffile.TiffFile(tmp_path / "plain.tif") as tiff:
        assert (tiff.imagej_metadata["spacing"], tiff.imagej_metadata["unit"]) == (2, "um")
        assert tiff.pages[0].resolution == pytest.approx((1 / 0.325, 1 / 0.65))
    with tifffile.TiffFile(tmp_path / "labels.ome.tif") as tiff:
        assert (tiff.series[0].kind, tiff.series[0].axes) == ("ome", "ZYX")
        assert_same(tiff.asarray(), image)
        assert tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]["PhysicalSizeY"] == 0.65


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((9, 11), "bool"),
        ((9, 11), "uint8"),
        ((9, 11), "uint16"),
        ((9, 11, 3), "uint8"),
        ((9, 11, 4), "uint8"),
    ],
)
def test_png_agrees_with_pillow(tmp_path, shape, dtype):
    image = noise(shape, dtype)
    voxtide.imwrite(tmp_path / "ours.png", image)
    with Image.open(tmp_path / "ours.png") as picture:
        assert_array_equal(np.asarray(picture), image)
    Image.fromarray(image).save(tmp_path / "theirs.png")
    assert_same(voxtide.imread(tmp_path / "theirs.png"), image)


@pytest.mark.parametrize("name", ["grey.png", "grey.tif"])
def test_grey_palette_gives_the_grey_it_shows(tmp_path, name):
    indices = noise((9, 11), "uint8")
    greys = np.random.default_rng(2).permutation(256).astype("uint8")
    picture = Image.fromarray(indices)
    picture.putpalette(np.repeat(greys, 3).tobytes())
    picture.save(tmp_path / name)
    assert_same(voxtide.imread(tmp_path / name), greys[indices])


@pytest.mark.parametrize("name", ["photo.png", "photo.tif", "photo.jpg"])
@pytest.mark.parametrize("dpi", [72, 96, 300])
def test_print_resolution_is_no_pixel_size(tmp_path, name, dpi):
    Image.fromarray(noise((9, 11), "uint8")).save(tmp_path / name, dpi=(dpi, dpi))
    assert voxtide.info(tmp_path / name).spacing is None


@pytest.mark.parametrize("name", ["cut.png", "cut.tif", "cut.jpg"])
def test_truncated_file_is_a_quiet_error(tmp_path, capfd, name):
    path = tmp_path / name
    Image.fromarray(noise((90, 110), "uint8")).save(path)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(OSError, match=f"{name}.*truncated"):
        voxtide.imread(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("limits", [[], ["--memory", "64M"]])
@pytest.mark.parametrize(("axes", "order"), [("CZYX", (1, 0, 2, 3)), ("ZYXC", (0, 3, 1, 2))])
def test_convert_puts_axes_in_imagejs_order(voxtide, tmp_path, axes, order, limits):
    image = noise((2, 5, 1000, 1000) if axes == "CZYX" else (5, 1000, 1000, 2), "uint8") // 128
    tifffile.imwrite(
        tmp_path / "a.tif", image, metadata={"axes": axes}, planarconfig="contig" * (axes[-1] == "C") or None
    )
    voxtide("convert", "a.tif", "-o", "b.tif", "--dtype", "uint16", *limits)
    with tifffile.TiffFile(tmp_path / "b.tif") as tiff:
        assert (tiff.series[0].kind, tiff.series[0].axes) == ("imagej", "ZCYX")
        assert_same(tiff.asarray(), image.transpose(order).astype("uint16"))


@pytest.mark.skipif(not imagej.JAR.exists(), reason="ImageJ is not installed")
def test_imagej_opens_what_is_written_with_its_calibration(tmp_path):
    lengths = {"T": 4, "Z": 5, "C": 2, "Y": 9, "X": 11, "S": 3}
    cases = [("ZYX", dtype) for dtype in ["uint8", "uint16", "int16", "uint32", "int32", "float32"]]
    cases += [(axes, "uint8") for axes in ["YX", "TYX", "CYX", "ZYXS", "TZCYX"]]
    paths = [tmp_path / f"{axes}-{dtype}.tif" for axes, dtype in cases]
    for path, (axes, dtype) in zip(paths, cases, strict=True):
        image = np.full([lengths[letter] for letter in axes], 7, dtype)
        voxtide.imwrite(path, image, axes=axes, spacing=(2, 0.5, 0.25)["Z" not in axes :])
    program = Path(__file__).with_name("Describe.java")
    command = ["java", "-Djava.awt.headless=true", "-cp", imagej.JAR, program, *paths]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    for line, (axes, _) in zip(lines, cases, strict=True):
        counts = " ".join(str(lengths[letter] if letter in axes else 1) for letter in "CZT")
        assert line == f"{counts} um {2.0 if 'Z' in axes else 1.0} 0.5 0.25 7.0"


def test_every_public_format_goes_through_the_commands(data, tmp_path):
    paths = [path for path in (data / "formats").rglob("*") if path.is_file() and ".zarr" not in str(path)]
    for path in [path for path in paths if path.name != "LICENSE"]:
        subprocess.run(["voxtide", "convert", path, "-o", tmp_path / "a.ome.tif"], check=True)
        before, after = voxtide.info(path), voxtide.info(tmp_path / "a.ome.tif")
        assert_array_equal(
            voxtide.imread(tmp_path / "a.ome.tif"), voxtide.imread(path), str(path), strict=True
        )
        assert after.axes == before.axes, path
        assert before.unit is None or after.spacing == pytest.approx(before.spacing), path
        command = ["voxtide", "gaussian", path, "--sigma", "1", "--channel", "0", "-o", tmp_path / "b.tif"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert "time series" in done.stderr if "T" in before.axes else done.returncode == 0, done.stderr
