"""NIfTI files as nibabel writes and reads them."""

import gzip
import struct
from pathlib import Path

import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from test_files import TYPES, assert_same, noise

import voxtide as vt

SAMPLES = Path(nibabel.__file__).parent / "tests/data"
MICROMETRES = {"meter": 1e6, "mm": 1e3, "micron": 1, "unknown": 1}
AFFINE = nibabel.affines.from_matvec(
    Rotation.from_rotvec([0.1, 0.4, -0.2]).as_matrix() * [-0.5, 0.75, 2], [10, -20, 30]
)


def save(path, array, kind=nibabel.Nifti1Image, order="<", units=("mm", "sec"), scale=None):
    header = kind.header_class(endianness=order)
    image = kind(array.T, AFFINE, header, dtype=array.dtype)
    image.set_qform(AFFINE, 1)
    image.header.set_xyzt_units(*units)
    if scale:
        image.header.set_slope_inter(*scale)
    image.to_filename(path)
    return path


def assert_agrees_with_nibabel(path):
    theirs, found = nibabel.load(path), vt.info(path)
    assert_allclose(vt.imread(path), np.asarray(theirs.dataobj).T, rtol=1e-6, err_msg=str(path))
    assert found.axes == "TZYX"[-theirs.ndim :]
    unit = theirs.header.get_xyzt_units()[0]
    assert found.unit == (None if unit == "unknown" else "um")
    assert_allclose(found.spacing, np.multiply(theirs.header.get_zooms()[2::-1], MICROMETRES[unit]), 1e-6)


@pytest.mark.parametrize("name", ["functional.nii", "example4d.nii.gz", "resampled_anat_moved.nii"])
def test_nibabels_samples(name):
    assert_agrees_with_nibabel(SAMPLES / name)


def test_public_files(data):
    paths = sorted(data.glob("formats/nifti/*/*.nii*"))
    assert paths
    for path in paths:
        assert_agrees_with_nibabel(path)


@pytest.mark.parametrize("dtype", TYPES[1:])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_reads_every_type(tmp_path, dtype, order, name, kind):
    volume = noise((3, 5, 7), dtype)
    path = save(tmp_path / name, volume, kind, order).rename(tmp_path / "any name")
    assert_same(vt.imread(path), volume)
    assert vt.info(path).spacing == pytest.approx((2000, 750, 500))


@pytest.mark.parametrize("ending", ["", ".gz"])
@pytest.mark.parametrize("kind", [nibabel.Nifti1Pair, nibabel.Nifti2Pair])
def test_either_file_of_a_pair(tmp_path, kind, ending):
    volume = noise((3, 5, 7))
    save(tmp_path / f"a.img{ending}", volume, kind)
    for name in ["a.hdr", "a.img"]:
        assert_same(vt.imread(tmp_path / (name + ending)), volume)


@pytest.mark.parametrize(
    ("stored", "scale", "dtype"),
    [
        ("uint8", (2, -100), "int16"),
        ("int16", (1, -1024), "int32"),
        ("int16", (0.25, 3), "float32"),
        ("int32", (0.25, 3), "float64"),
        ("uint32", (1, -1), "float64"),
        ("float32", (2, 0), "float32"),
    ],
)
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_values_are_rescaled_without_loss(tmp_path, stored, scale, dtype, name):
    volume = noise((3, 5, 7), stored)
    path = save(tmp_path / name, volume, order=">", scale=scale)
    assert_same(vt.imread(path), (volume.astype(float) * scale[0] + scale[1]).astype(dtype))


@pytest.mark.parametrize(
    ("shape", "time", "axes"),
    [
        ((5, 7), "sec", "YX"),
        ((1, 3, 5, 7), "sec", "ZYX"),
        ((3, 1, 5, 7), "sec", "TYX"),
        ((2, 3, 5, 7), "unknown", "TZYX"),
        ((2, 3, 5, 7), "ppm", "CZYX"),
        ((3, 1, 2, 5, 7), "sec", "CZYX"),
        ((3, 4, 2, 5, 7), "sec", "CTZYX"),
    ],
)
def test_time_depth_and_channels_stay_apart(voxtide, tmp_path, shape, time, axes):
    image = noise(shape)
    save(tmp_path / "a.nii", image, units=("micron", time))
    voxtide("convert", "a.nii", "-o", "b.ome.tif")
    voxtide("convert", "b.ome.tif", "-o", "c.nii.gz")
    for name in ["a.nii", "b.ome.tif", "c.nii.gz"]:
        assert_same(vt.imread(tmp_path / name), image.squeeze())
        assert vt.info(tmp_path / name).axes == axes
        assert vt.info(tmp_path / name).spacing[-2:] == pytest.approx((0.75, 0.5))


def test_a_hyperstack_is_written_in_the_order_of_nifti(tmp_path):
    image = noise((2, 3, 4, 5, 7))
    vt.imwrite(tmp_path / "a.nii", image, axes="TZCYX")
    assert_same(np.asarray(nibabel.load(tmp_path / "a.nii").dataobj), image.transpose(4, 3, 1, 0, 2))
    assert vt.info(tmp_path / "a.nii").spacing is None


@pytest.mark.parametrize("names", ["RGB", "RGBA"])
def test_colours(voxtide, tmp_path, names):
    image = noise((2, 5, 7, len(names)), "uint8")
    records = image.view([(name, "u1") for name in names])[..., 0]
    assert_same(vt.imread(save(tmp_path / "a.nii", records)), image)
    voxtide("convert", "a.nii", "-o", "b.nii")
    assert_same(np.asarray(nibabel.load(tmp_path / "b.nii").dataobj).T, records)


@pytest.mark.parametrize("unit", MICROMETRES)
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_results_lie_over_their_input(voxtide, tmp_path, unit, name):
    mask = noise((20, 50, 70), "bool").astype("uint8")
    path = save(tmp_path / name, mask, nibabel.Nifti2Image, ">", (unit, "sec"))
    voxtide("convert", name, "-o", "copy.nii")
    voxtide("label", name, "-o", "labels.nii.gz", "--tile", 32)
    vt.imwrite(tmp_path / "like.nii", mask, like=path)
    for result in ["copy.nii", "labels.nii.gz", "like.nii"]:
        header = nibabel.load(tmp_path / result).header
        assert_allclose([header.get_qform(), header.get_sform()], [AFFINE] * 2, atol=1e-5)
        assert (header["qform_code"], header["sform_code"], header.get_xyzt_units()[0]) == (1, 2, unit)
    assert_array_equal(vt.imread(tmp_path / "labels.nii.gz"), vt.label(mask))


def test_another_spacing_stretches_the_affine(voxtide, tmp_path):
    save(tmp_path / "a.nii", noise((3, 5, 7)))
    voxtide("convert", "a.nii", "--spacing", "4000,750,500", "-o", "b.nii")
    header = nibabel.load(tmp_path / "b.nii").header
    assert_allclose([header.get_qform(), header.get_sform()], [AFFINE * [1, 1, 2, 1]] * 2, atol=1e-5)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_bad_files_name_the_cause(tmp_path, pack):
    path = save(tmp_path / "a.nii", noise((3, 5, 7)))
    whole = path.read_bytes()
    for place, patch, cause in [
        (42, struct.pack("<3h", 30000, 30000, 30000), "cannot hold"),
        (42, struct.pack("<h", -7), "axis 1 is -7 long"),
        (40, struct.pack("<7h", 6, 7, 5, 1, 1, 1, 3), "more axes"),
        (70, struct.pack("<h", 32), "datatype 32"),
        (108, struct.pack("<f", np.inf), "start at inf"),
    ]:
        path.write_bytes(pack(whole[:place] + patch + whole[place + len(patch) :]))
        with pytest.raises(OSError, match=f"a.nii: .*{cause}"):
            vt.imread(path)
    for length in range(len(pack(whole))):
        path.write_bytes(pack(whole)[:length])
        with pytest.raises(OSError, match=r"a\.nii"):
            vt.imread(path)
