"""The tomo commands, and the files that they read and write."""

import ctypes.util
import os
import shutil
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pydicom
import pytest
import scipy.sparse
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from pydicom import Dataset, uid
from tomo_support import assert_near

import voxtide as vt

Geometry = vt.tomo.Geometry
ANGLES = [-20.5, -9, 0.5, 11, 17]
COUNTS = np.random.default_rng(0).integers(2000, 9000, (5, 24, 18), np.uint16)
TAGS = {
    "Manufacturer": "SIEMENS",
    "ImageLaterality": "R",
    "ImagerPixelSpacing": [2, 2],
    "DistanceSourceToDetector": 655.5,
    "DistanceSourceToPatient": 638.5,
    "BodyPartThickness": 7,
}


def expected_geometry(angles=ANGLES, pivot=47, tilts=()):
    turns = np.radians(angles)
    sources = [(pivot + (655.5 - pivot) * np.cos(a), 24 + (655.5 - pivot) * np.sin(a), 36) for a in turns]
    return Geometry((24, 18), 2, sources, (7, 24, 18), (1, 2, 2), (17, 0, 0), tilts)


def assert_same_geometry(found, expected):
    for name, value in vars(expected).items():
        assert_allclose(getattr(found, name), value, atol=1e-6, err_msg=name)


def dataset(**tags):
    result = Dataset()
    result.update({name: value for name, value in tags.items() if value is not None})
    return result


def write_dicom(path, pixels, syntax=uid.ExplicitVRLittleEndian, **tags):
    file = dataset(
        **{"SOPClassUID": uid.DigitalMammographyXRayImageStorageForProcessing, "SeriesInstanceUID": "1.2.3"}
        | tags
    )
    file.set_pixel_data(pixels, "MONOCHROME1", 14)
    if syntax.is_compressed:
        file.compress(syntax)
    file.file_meta.TransferSyntaxUID = syntax
    file.save_as(path, enforce_file_format=True)


def write_series(folder, each, **tags):
    """The names run against the instance numbers, and have no extension."""
    folder.mkdir()
    (folder / "notes.txt").write_text("not an image")
    for view, pixels in enumerate(COUNTS):
        own = {name: values[view] for name, values in each.items()}
        write_dicom(folder / f"IM{9 - view}", pixels, InstanceNumber=view + 8, **TAGS | tags | own)
    return folder


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.RLELossless])
def test_a_folder_of_projections(syntax, tmp_path):
    scan = vt.tomo.read_dicom(
        write_series(tmp_path / "scan", {"PositionerPrimaryAngle": ANGLES}, syntax=syntax)
    )
    assert_array_equal(scan.counts, COUNTS, strict=True)
    assert_same_geometry(scan.geometry, expected_geometry())
    assert "pivot_height 47 mm, from the preset siemens_inspiration" in scan.notes


EVEN = np.linspace(-10, 10, 5)


@pytest.mark.parametrize(
    ("each", "angles", "tilts"),
    [
        ({"DetectorPrimaryAngle": ANGLES, "PositionerPrimaryAngle": [45] * 5}, ANGLES, ()),
        ({"DetectorPrimaryAngle": ANGLES, "PositionerPrimaryAngle": np.subtract(45, ANGLES)}, ANGLES, ()),
        ({"DetectorPrimaryAngle": [0] * 5, "PositionerPrimaryAngle": EVEN - 50}, EVEN, ()),
        ({"DetectorPrimaryAngle": 0.75 * EVEN, "PositionerPrimaryAngle": EVEN + 30}, EVEN, EVEN / 4),
    ],
)
def test_the_gantrys_tilt_is_taken_off_the_angles(each, angles, tilts, tmp_path):
    scan = vt.tomo.read_dicom(write_series(tmp_path / "scan", each))
    assert_same_geometry(scan.geometry, expected_geometry(angles, tilts=tilts))


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian])
def test_a_breast_projection_object(syntax, tmp_path):
    distances = dataset(
        DistanceSourceToDetector=655.5, DistanceSourceToPatient=638.5, DistanceSourceToIsocenter=625.5
    )
    shared = dataset(
        XRayGeometrySequence=[distances],
        FrameAnatomySequence=[dataset(FrameLaterality="R")],
        FramePixelDataPropertiesSequence=[dataset(ImagerPixelSpacing=[2, 2])],
    )
    places = [
        dataset(
            XRaySourceIsocenterPrimaryAngle=40 + a,
            BreastSupportIsocenterPrimaryAngle=40,
            DetectorIsocenterPrimaryAngle=40 + a / 4,
        )
        for a in ANGLES
    ]
    write_dicom(
        tmp_path / "scan.dcm",
        COUNTS,
        syntax,
        SOPClassUID=uid.BreastProjectionXRayImageStorageForProcessing,
        BodyPartThickness=7,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[
            dataset(IsocenterReferenceSystemSequence=[place]) for place in places
        ],
    )
    scan = vt.tomo.read_dicom(tmp_path / "scan.dcm")
    assert_array_equal(scan.counts, COUNTS)
    assert_same_geometry(scan.geometry, expected_geometry(pivot=30, tilts=np.divide(ANGLES, 4)))


@pytest.mark.parametrize(
    ("tag", "named", "remedy"),
    [
        ("BodyPartThickness", "0018,11A0", {"thickness": 7}),
        ("DistanceSourceToDetector", "0018,1110", {"source_distance": 655.5}),
        ("DistanceSourceToPatient", "0018,1111", {"support_height": 17}),
        ("ImagerPixelSpacing", "0018,1164", {"pixel_size": 2}),
        ("Manufacturer", "0018,9402", {"pivot_height": 47}),
        ("ImageLaterality", "0020,0062", {"laterality": "right"}),
        ("PositionerPrimaryAngle", "0018,1510", {"angles": ANGLES}),
    ],
)
def test_a_missing_tag_names_the_option_that_stands_for_it(tag, named, remedy, tmp_path):
    folder = write_series(tmp_path / "scan", {"PositionerPrimaryAngle": ANGLES} | {tag: [None] * 5})
    with pytest.raises(OSError, match=f"lacks .*{named}.*give {next(iter(remedy))}"):
        vt.tomo.read_dicom(folder)
    assert_same_geometry(vt.tomo.read_dicom(folder, **remedy).geometry, expected_geometry())


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.RLELossless])
def test_a_file_cut_short_anywhere(syntax, tmp_path):
    path, geometry = tmp_path / "IM7", expected_geometry()
    write_dicom(path, COUNTS[0, :8], syntax, ViewCodeSequence=[dataset(CodeValue="399162004")], **TAGS)
    whole = path.read_bytes()
    for length in range(128, len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(OSError, match="IM7"):
            vt.tomo.read_dicom(path, geometry)


def test_files_that_make_no_scan(tmp_path):
    folder = write_series(tmp_path / "scan", {"PositionerPrimaryAngle": ANGLES})
    path = folder / "IM7"
    write_dicom(path, COUNTS[0, 1:])
    with pytest.raises(OSError, match=r"IM7: is \(1, 23, 18\)"):
        vt.tomo.read_dicom(folder)
    write_dicom(path, COUNTS[0], SeriesInstanceUID="1.2.4")
    with pytest.raises(OSError, match="IM7: is of another series"):
        vt.tomo.read_dicom(folder)
    write_dicom(path, COUNTS[0], PixelIntensityRelationship="LOG")
    with pytest.raises(OSError, match="holds no raw counts"):
        vt.tomo.read_dicom(folder)
    file = pydicom.dcmread(path)
    file.private_block(0x7E01, "HOLOGIC, Inc.", create=True).add_new(0x10, "SQ", [Dataset()])
    file.save_as(path)
    with pytest.raises(OSError, match="Hologic's private sequence"):
        vt.tomo.read_dicom(folder)


def test_compressed_files_of_other_programs(data):
    folder = data / "formats/dicom/pydicom"
    expected = pydicom.dcmread(folder / "MR_small.dcm").pixel_array
    for kind in ["RLE", "bigendian", "implicit", "jp2klossless", "jpeg_ls_lossless", "padded"]:
        assert_array_equal(
            vt.tomo.read_dicom(folder / f"MR_small_{kind}.dcm", expected_geometry()).counts[0], expected
        )


@pytest.mark.parametrize("name", ["volume.nii", "volume.NII.gz"])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint32, np.float32, np.float64])
def test_nifti_is_written_with_its_voxel_size_in_mm(name, dtype, tmp_path):
    volume = np.arange(24, dtype=dtype).reshape(2, 3, 4)[:, ::-1]
    vt.imwrite(tmp_path / name, volume, spacing=(1000, 85, 170))
    file = nibabel.load(tmp_path / name)
    assert_array_equal(np.asarray(file.dataobj).T, volume, strict=True)
    assert_allclose(file.header.get_zooms(), (0.17, 0.085, 1))
    assert file.header.get_xyzt_units()[0] == "mm"


def test_simulate_reconstruct_and_project(voxtide, tmp_path):
    voxtide("tomo", "simulate", "--binning", 16, "--thickness", 40, "--laterality", "right", "-o", "scan")
    said = voxtide("tomo", "reconstruct", "scan/counts.tif", "-o", "slices").stderr
    assert "40 x 224 x 176 voxels" in said
    assert "dead pixels: 0" in said
    volume = tifffile.imread(tmp_path / "slices/volume.tif")
    assert_allclose(vt.info(tmp_path / "slices/volume.tif").spacing, (1000, 1360, 1360))
    assert pd.read_csv(tmp_path / "slices/residuals.csv").residual.is_monotonic_decreasing
    assert vt.imread(tmp_path / "slices/preview.png").std() > 30
    for mass in pd.read_csv(tmp_path / "scan/lesions.csv").query("kind == 'mass'").itertuples():
        plane, y, x = volume[int(mass.z - 17)], int(mass.y / 1.36), int(mass.x / 1.36)
        assert plane[y - 1 : y + 2, x - 1 : x + 2].mean() > plane[[y - 4, y + 4], x].mean() + 0.003

    voxtide("tomo", "project", "slices/volume.tif", "-o", "again")
    geometry = Geometry.load(tmp_path / "again/geometry.toml")
    assert_array_equal(vt.imread(tmp_path / "again/views.tif"), vt.tomo.project(volume, geometry))


def test_reconstruct_from_dicom_and_again_from_its_geometry(voxtide, tmp_path):
    write_series(tmp_path / "scan", {"PositionerPrimaryAngle": ANGLES})
    options = ["--flat", 9000, "--dark", 50, "--binning", 2, "--method", "osem", "--subsets", 2]
    said = voxtide("tomo", "reconstruct", "scan", *options, "--format", "nii", "-o", "first").stderr
    assert "angles -20.50 -9.00 0.50 11.00 17.00, from Positioner Primary Angle" in said
    views = vt.tomo.bin_views(vt.tomo.line_integrals(COUNTS, 9000, 50).views, 2).views
    expected = vt.tomo.reconstruct(views, expected_geometry().binned(2), "osem", subsets=2)
    assert_near(nibabel.load(tmp_path / "first/volume.nii").get_fdata().T, expected, 1e-5)
    voxtide("tomo", "reconstruct", "scan", *options, "--geometry", "first/geometry.toml", "-o", "second")
    assert_near(vt.imread(tmp_path / "second/volume.tif"), expected, 1e-5)


@pytest.mark.parametrize(("loads", "message"), [(False, "; install it"), (True, "; rebuild voxtide")])
def test_a_decoder_that_does_not_fit_is_named(loads, message, voxtide, tmp_path):
    scan = Path(pydicom.__file__).parent / "data/test_files/MR_small_jp2klossless.dcm"
    name = ctypes.util.find_library("gdcmMSFF")
    (tmp_path / name).touch()
    if loads:
        maps = Path("/proc/self/maps").read_text().split()
        shutil.copy(next(word for word in maps if "/libz.so" in word), tmp_path / name)
    found_first = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    said = voxtide("convert", scan, "-o", "out.tif", status=1, env=found_first).stderr
    assert name in said
    assert message in said


def test_a_run_that_fails_while_writing_leaves_the_earlier_results(voxtide, tmp_path):
    line = ["tomo", "simulate", "--binning", 16, "-o", "scan"]
    voxtide(*line)
    (tmp_path / "scan/geometry.toml").unlink()
    (tmp_path / "scan/geometry.toml").mkdir()
    before = {path: path.is_file() and path.read_bytes() for path in (tmp_path / "scan").iterdir()}
    assert "geometry.toml" in voxtide(*line, "--seed", 5, status=1).stderr
    assert {path: path.is_file() and path.read_bytes() for path in (tmp_path / "scan").iterdir()} == before


def test_results_stay_out_of_a_folder_of_views(voxtide, tmp_path):
    write_series(tmp_path / "scan", {"PositionerPrimaryAngle": ANGLES})
    assert "pass for slices" in voxtide("tomo", "reconstruct", "scan", "-o", "scan", status=2).stderr


def test_scipy_loads_the_matrix(voxtide, tmp_path):
    voxtide("tomo", "matrix", "--binning", 16, "--view", 3, "--rows", 100, 104, "-o", "out")
    loaded = scipy.sparse.load_npz(tmp_path / "out/matrix.npz")
    expected = vt.tomo.system_matrix(Geometry.load(tmp_path / "out/geometry.toml"), 3, (100, 104))
    assert loaded.shape == expected.shape == (4 * 176, 60 * 224 * 176)
    for name, part in expected._asdict().items():
        assert_array_equal(getattr(loaded, name), part)


SCANNER = "--pixel-size 2 --source-distance 650 --pivot-height 40 --support-height 0 --thickness 7"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("reconstruct counts.tif -o out", 2, "give --geometry or --preset, or else --angles, --thickness"),
        (f"reconstruct counts.tif {SCANNER} --angles -9 0 9 -o out", 1, "5 views, but the geometry has 3"),
        ("reconstruct floats.tif --geometry g.toml -o out", 1, "look like raw counts"),
        ("reconstruct counts.tif --geometry g.toml --data line-integrals -o out", 1, "look like raw counts"),
        ("reconstruct logs.tif --geometry g.toml --data counts -o out", 1, "look like line integrals"),
        (
            "reconstruct logs.tif --geometry g.toml --binning 2 --start volume.tif -o .",
            2,
            "overwrite the input",
        ),
        ("reconstruct counts.tif --geometry g.toml --thickness 9 -o out", 2, "takes only --binning"),
        ("reconstruct counts.tif --geometry g.toml -o out.tif", 2, "must be a folder"),
        ("simulate --thickness 700 -o out", 2, "lower the thickness"),
        ("matrix --rows 5 -o out", 2, "rows must be two whole numbers"),
        ("", 2, "subcommand"),
    ],
)
def test_a_wrong_call(line, status, message, voxtide, tmp_path):
    for name, stack in {
        "counts": COUNTS,
        "floats": COUNTS * 1.01,
        "logs": COUNTS / 3000,
        "volume": COUNTS,
    }.items():
        tifffile.imwrite(tmp_path / f"{name}.tif", stack)
    expected_geometry().save(tmp_path / "g.toml")
    assert message in voxtide("tomo", *line.split(), status=status).stderr
    assert not list(tmp_path.glob("out*"))
