"""DICOM files and series as pydicom writes and reads them."""

import gzip
import shutil
import warnings
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import pydicom
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydicom import uid
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels import apply_modality_lut, pack_bits
from test_files import assert_same, noise
from test_tomo_files import dataset

import voxtide as vt

SAMPLES = Path(pydicom.__file__).parent / "data/test_files"
# pydicom needs plugins for these.
BEYOND_PYDICOM = {"GDCMJ2K_TextGBR.dcm", "JPEG-lossy.dcm", "JPGExtended.dcm", "SC_rgb_jpeg_gdcm.dcm"} | {
    path.name for pattern in ["*jls*", "*jpeg_ls*", "JPEGLS*"] for path in SAMPLES.glob(pattern)
}
SAGITTAL = [0, 1, 0, 0, 0, -1]
VOLUME = noise((5, 6, 8), "int16") >> 4


def image(pixels, bits=None, **tags):
    file = dataset(SOPClassUID=uid.CTImageStorage, SeriesInstanceUID="1.2.3")
    colours = "RGB" if pixels.shape[-1] == 3 else "MONOCHROME2"
    file.set_pixel_data(pixels, colours, bits or 8 * pixels.itemsize)
    file.update(dataset(**tags))
    return file


def save(path, file):
    path.parent.mkdir(exist_ok=True)
    file.save_as(path, enforce_file_format=True)
    return path


def save_slice(path, pixels, depth, **tags):
    """The normal of a sagittal slice points along -x."""
    place = {"ImagePositionPatient": [-depth, 5, 7], "ImageOrientationPatient": SAGITTAL}
    return save(path, image(pixels, 12, **place | {"PixelSpacing": [0.5, 0.25], "SliceThickness": 9} | tags))


def assert_agrees_with_pydicom(path):
    """Say whether pydicom could decode it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            file = pydicom.dcmread(path, force=True)
            expected = apply_modality_lut(file.pixel_array, file)
        except (AttributeError, RuntimeError, ValueError):
            return False
    # Decoders of lossy codecs round differently, and a colour's conversion adds to that.
    is_lossy = file.file_meta.TransferSyntaxUID in [uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEG2000]
    assert_allclose(vt.imread(path), expected, 1e-6, 3 if is_lossy else 0, err_msg=str(path))
    if "PixelSpacing" in file:
        assert_allclose(vt.info(path).spacing[-2:], np.multiply(file.PixelSpacing, 1000))
    return True


@pytest.mark.parametrize(
    "path",
    sorted([*SAMPLES.glob("*.dcm"), *Path(nibabel.__file__).parent.glob("nicom/tests/data/*.dcm")]),
    ids=lambda path: path.name,
)
def test_samples_of_pydicom_and_nibabel(path):
    if assert_agrees_with_pydicom(path):
        return
    if path.name in BEYOND_PYDICOM:
        file = pydicom.dcmread(path)
        assert vt.imread(path).shape[:2] == (file.Rows, file.Columns)
    else:
        with pytest.raises(OSError, match=path.name):
            vt.imread(path)


def test_jpeg_of_12_bits_equals_imagecodecs(capfd):
    path = SAMPLES / "JPGExtended.dcm"
    (frame,) = generate_frames(pydicom.dcmread(path).PixelData, number_of_frames=1)
    assert_allclose(vt.imread(path), imagecodecs.jpeg8_decode(frame), atol=1)
    assert capfd.readouterr().err == ""


def test_public_files(data):
    paths = [path for path in (data / "formats/dicom").rglob("*") if path.is_file()]
    assert sum(map(assert_agrees_with_pydicom, paths)) >= len(paths) - 2
    assert all(vt.imread(path).size > 0 for path in paths)


def test_series_of_scanners():
    folder = SAMPLES / "dicomdirtests/98892001/CT5N"
    files = sorted(map(pydicom.dcmread, folder.iterdir()), key=lambda file: file.ImagePositionPatient[2])
    assert_array_equal(vt.imread(folder), [apply_modality_lut(file.pixel_array, file) for file in files])
    assert vt.info(folder).spacing == pytest.approx((2500, 488.281, 488.281))

    folder = SAMPLES / "dicomdirtests/98892003/MR700"
    files = sorted(map(pydicom.dcmread, folder.iterdir()), key=lambda file: file.InstanceNumber)
    with pytest.warns(UserWarning, match="not parallel"):
        assert_array_equal(vt.imread(folder), [file.pixel_array for file in files])


def test_frames_of_scanners(tmp_path):
    assert vt.info(SAMPLES / "examples_ybr_color.dcm").axes == "TYXS"
    dose = vt.info(SAMPLES / "rtdose.dcm")
    assert (dose.axes, dose.spacing) == ("ZYX", (5000, 10000, 10000))
    packed = Path(nibabel.__file__).parent / "nicom/tests/data/philips_mprage.dcm.gz"
    (tmp_path / "a").write_bytes(gzip.decompress(packed.read_bytes()))
    found = vt.info(tmp_path / "a")
    assert (found.shape, found.axes, found.dtype, found.notes) == ((176, 256, 256), "ZYX", "float32", ())
    assert found.spacing == pytest.approx((1000, 1000, 1000), rel=1e-4)


def test_a_series_goes_by_position_and_each_slice_has_its_rescaling(voxtide, tmp_path):
    for name, z in enumerate([3, 0, 4, 1, 2]):
        tags = {"InstanceNumber": -z, "RescaleSlope": 1 + z / 4, "RescaleIntercept": -1024}
        save_slice(tmp_path / f"ct/1.2.{name}", VOLUME[z], 2 * z, **tags)
    shutil.copy(SAMPLES / "test-SR.dcm", tmp_path / "ct")
    shutil.copy(SAMPLES / "dicomdirtests/DICOMDIR", tmp_path / "ct")
    (tmp_path / "ct/notes.txt").write_text("text")
    expected = (VOLUME * (1 + np.arange(5) / 4)[:, None, None] - 1024).astype("float32")
    assert_same(vt.imread(tmp_path / "ct"), expected)
    found = vt.info(tmp_path / "ct")
    assert (found.axes, found.spacing, found.unit, found.notes) == ("ZYX", (2000, 500, 250), "um", ())

    voxtide("fill-holes", "ct", "--tile", 4, "-o", "filled.nii")
    result = nibabel.load(tmp_path / "filled.nii")
    assert_same(np.asarray(result.dataobj).T, vt.fill_holes(expected))
    assert_allclose(result.affine[:3], [[0, 0, 2, 0], [-0.25, 0, 0, -5], [0, -0.5, 0, 7]])


@pytest.mark.parametrize(
    ("tag", "depths", "axes"),
    [
        ("TemporalPositionIdentifier", 5, "TZYX"),
        ("InstanceNumber", 5, "TZYX"),
        ("InstanceNumber", 1, "TYX"),
        ("EchoNumbers", 5, "ZCYX"),
    ],
)
def test_slices_at_one_place_are_times_or_echoes(tmp_path, tag, depths, axes):
    series = np.stack([VOLUME[:depths] + k for k in range(3)])
    for k, z in np.ndindex(3, depths):
        save_slice(tmp_path / f"{9 - k}{z}.dcm", series[k, z], z, **{tag: k + 1})
    assert vt.info(tmp_path).axes == axes
    assert_same(vt.imread(tmp_path), series.swapaxes(0, 1) if "C" in axes else series.squeeze())


def test_slices_without_a_place_go_by_their_numbers(tmp_path):
    for z, pixels in enumerate(VOLUME):
        save(tmp_path / f"IM{9 - z}", image(pixels, InstanceNumber=z + 8, ImagerPixelSpacing=[1, 2]))
    assert_same(vt.imread(tmp_path), VOLUME)
    assert (vt.info(tmp_path).axes, vt.info(tmp_path).spacing[1:]) == ("ZYX", (1000, 2000))


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
def test_enhanced_frames_are_sorted_and_rescaled(tmp_path, syntax):
    order = [(t, z) for z in [3, 0, 4, 1, 2] for t in [1, 0]]
    frames = [
        dataset(
            PlanePositionSequence=[dataset(ImagePositionPatient=[-3 * z, 0, 0])],
            FrameContentSequence=[dataset(TemporalPositionIndex=t + 1)],
            PixelValueTransformationSequence=[dataset(RescaleSlope=2, RescaleIntercept=100 * t)],
        )
        for t, z in order
    ]
    shared = dataset(
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=SAGITTAL)],
        PixelMeasuresSequence=[dataset(PixelSpacing=[0.5, 0.25], SliceThickness=9)],
    )
    groups = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": frames}
    file = image(VOLUME[[z for _, z in order]], 12, **groups)
    file.file_meta.TransferSyntaxUID = syntax
    path = save(tmp_path / "a", file)
    assert_same(vt.imread(path), np.stack([2 * VOLUME, 2 * VOLUME + 100]))
    assert (vt.info(path).axes, vt.info(path).spacing) == ("TZYX", (3000, 500, 250))


@pytest.mark.parametrize(
    ("tags", "axes"),
    [
        ({}, "ZYX"),
        ({"ImagePositionPatient": [0, 0, 0], "ImageOrientationPatient": SAGITTAL}, "ZYX"),
        ({"FrameTime": 40}, "TYX"),
        ({"TimeSliceVector": [1, 2, 3, 4, 5]}, "TYX"),
        ({"SliceVector": [1, 2, 3, 4, 5]}, "ZYX"),
        ({"EnergyWindowVector": [1, 2, 3, 4, 5]}, "CYX"),
    ],
)
def test_what_plain_frames_are(tmp_path, tags, axes):
    path = save(tmp_path / "a", image(VOLUME, **tags))
    assert_same(vt.imread(path), VOLUME)
    assert vt.info(path).axes == axes


CODECS = {
    uid.JPEGLosslessSV1: lambda frame, bits: imagecodecs.jpeg8_encode(
        frame, lossless=True, predictor=1, bitspersample=bits
    ),
    uid.JPEGLSLossless: lambda frame, _: imagecodecs.jpegls_encode(frame),
    uid.JPEG2000Lossless: lambda frame, bits: imagecodecs.jpeg2k_encode(
        frame, codecformat="j2k", reversible=True, bitspersample=bits
    ),
}


def compressed(pixels, bits, syntax, fragments=1):
    file = image(pixels, bits)
    if syntax == uid.RLELossless:
        file.compress(syntax)
        return file
    if syntax != uid.JPEG2000Lossless:
        pixels = pixels.view(f"u{pixels.itemsize}") & (2**bits - 1)
    frames = [bytes(CODECS[syntax](frame, bits)) for frame in pixels]
    file.PixelData = encapsulate(frames, fragments, has_bot=False)
    file["PixelData"].VR = "OB"
    file.file_meta.TransferSyntaxUID = syntax
    return file


@pytest.mark.parametrize("syntax", [*CODECS, uid.RLELossless], ids=lambda syntax: syntax.keyword)
@pytest.mark.parametrize("fragments", [1, 3])
@pytest.mark.parametrize(
    ("dtype", "bits", "samples"),
    [("uint8", 8, ()), ("uint8", 8, (3,)), ("uint16", 12, ()), ("int16", 12, ()), ("int16", 16, ())],
)
def test_compressed_frames(tmp_path, syntax, fragments, dtype, bits, samples):
    pixels = noise((2, 33, 35, *samples), dtype) >> (8 * np.dtype(dtype).itemsize - bits)
    assert_same(vt.imread(save(tmp_path / "a", compressed(pixels, bits, syntax, fragments))), pixels)


def test_bits_floats_and_tables(tmp_path):
    mask = noise((3, 5, 7), "bool")
    file = image(mask.astype("uint8"), BitsAllocated=1, BitsStored=1, HighBit=0, PixelData=pack_bits(mask))
    assert_same(vt.imread(save(tmp_path / "bits", file)), mask)

    file = image(VOLUME, 12, PixelData=(VOLUME & 0xFFF | 0x1000).tobytes())
    assert_same(vt.imread(save(tmp_path / "overlay", file)), VOLUME)

    file = image(VOLUME, BitsAllocated=32, FloatPixelData=(VOLUME / np.float32(3)).tobytes())
    del file.PixelData, file.BitsStored, file.HighBit, file.PixelRepresentation
    assert_same(vt.imread(save(tmp_path / "floats", file)), VOLUME / np.float32(3))

    table = dataset()
    table.add_new("LUTDescriptor", "SS", [1000, -500, 16])
    table.add_new("LUTData", "OW", noise(1000).tobytes())
    file = image(VOLUME, ModalityLUTSequence=[table])
    assert_same(vt.imread(save(tmp_path / "table", file)), noise(1000)[np.clip(VOLUME + 500, 0, 999)])


@pytest.mark.parametrize("name", ["ExplVR_LitEndNoMeta.dcm", "rtstruct.dcm", "rtplan.dcm"])
def test_a_file_without_an_image_says_so(name):
    with pytest.raises(OSError, match="has no image"):
        vt.imread(SAMPLES / name)


def test_a_file_without_a_preamble(tmp_path):
    file = image(VOLUME[0])
    del file.file_meta
    file.save_as(tmp_path / "a", implicit_vr=True)
    assert_same(vt.imread(tmp_path / "a"), VOLUME[0])


def test_folders_that_make_no_even_stack(voxtide, tmp_path):
    folder = tmp_path / "ct"
    for z in [0, 1, 3, 4]:
        save_slice(folder / f"IM{z}", VOLUME[z], z, SeriesDescription="Lung", SeriesNumber=2)
    with pytest.warns(UserWarning, match="1 to 2 mm apart"):
        assert_same(vt.imread(folder), VOLUME[[0, 1, 3, 4]])
    for command in ["convert", "fill-holes"]:
        assert "some may be missing" in voxtide(command, "ct", "-o", "a.tif").stderr

    extra = folder / "extra"
    for make, cause in [
        (lambda: save_slice(extra, VOLUME[0], 0), "makes no grid"),
        (lambda: save_slice(extra, VOLUME[0, 1:], 2), "extra: is 5 x 8"),
        (lambda: shutil.copy(folder / "IM1", extra), "twice, as IM1 and extra"),
        (lambda: extra.write_bytes((folder / "IM1").read_bytes()[:-2]), "extra: .*truncated"),
        (
            lambda: save_slice(extra, VOLUME[0], 2, SeriesInstanceUID="1.2.4", SeriesDescription="Bone"),
            r"2 DICOM series.*number 2 'Lung' \(1.2.3; files: 4.*'Bone'",
        ),
    ]:
        make()
        with pytest.raises(OSError, match=cause):
            vt.imread(folder)
    with pytest.raises(OSError, match="name a folder in it, such as CT2N, CT5N"):
        vt.imread(SAMPLES / "dicomdirtests/98892001")


@pytest.mark.parametrize("syntax", [None, *CODECS, uid.RLELossless])
def test_a_header_that_claims_too_much(tmp_path, syntax):
    pixels = noise((2, 33, 35))
    for claim in [{"Rows": 20000, "Columns": 20000}, {"NumberOfFrames": 900000}]:
        file = compressed(pixels, 16, syntax) if syntax else image(pixels)
        file.update(dataset(**claim))
        with pytest.raises(OSError, match=r"a\.dcm: .*(truncated|damaged)"):
            vt.info(save(tmp_path / "a.dcm", file))


@pytest.mark.parametrize(("marker", "place"), [(b"JFIF", 5), (b"\xff\xc4", 0), (b"\xff\xda", 1)])
def test_a_damaged_jpeg_header_does_not_reach_gdcm(voxtide, tmp_path, marker, place):
    content = bytearray((SAMPLES / "SC_rgb_jpeg_dcmtk.dcm").read_bytes())
    content[content.index(marker) + place] = 0
    (tmp_path / "a").write_bytes(content)
    assert "damaged compressed pixels" in voxtide("convert", "a", "-o", "a.tif", status=1).stderr
