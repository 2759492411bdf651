"""OME-TIFF images that are spread over several files, and OME-Zarr."""

import dask.array as da
import numpy as np
import pytest
import tifffile
import zarr
from test_files import assert_same, noise

import voxtide as vt
import voxtide.dask as vd

IMAGE = noise((2, 5, 9, 11))


def ome(uuid, content):
    start = f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:{uuid}">'
    return f'<?xml version="1.0" encoding="UTF-8"?>{start}{content}</OME>'


def described(well):
    runs = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="5">'
        f'<UUID FileName="{well}{c}.ome.tif">urn:uuid:{well}{c}</UUID></TiffData>'
        for c in range(2)
    )
    return (
        f'<Image ID="Image:{well}"><Pixels DimensionOrder="XYZCT" Type="uint16" SizeX="11" SizeY="9"'
        ' SizeZ="5" SizeC="2" SizeT="1" PhysicalSizeX="0.5" PhysicalSizeY="0.5" PhysicalSizeZ="2">'
        f'<Channel Name="DAPI"/><Channel Name="GFP"/>{runs}</Pixels></Image>'
    )


def write_set(folder, wells="A", master=None):
    """A file for each channel, each in another encoding. Only `master` has the metadata, if one is named."""
    images = "".join(map(described, wells))
    for k, well in enumerate(wells):
        for c, options in enumerate([{"compression": "zlib"}, {"byteorder": ">"}]):
            name = f"{well}{c}.ome.tif"
            link = f'<BinaryOnly MetadataFile="{master}" UUID="urn:uuid:all"/>'
            text = ome(f"{well}{c}", images if master in (None, name) else link)
            tifffile.imwrite(folder / name, IMAGE[c] + k, description=text, metadata=None, **options)
    if master == "all.companion.ome":
        (folder / master).write_text(ome("all", images))


@pytest.mark.parametrize("master", [None, "A0.ome.tif", "all.companion.ome"])
def test_any_file_of_a_set_gives_the_whole(voxtide, tmp_path, master):
    write_set(tmp_path, master=master)
    if master != "all.companion.ome":
        assert_same(tifffile.imread(tmp_path / "A0.ome.tif"), IMAGE)
    for path in [tmp_path, *tmp_path.iterdir()]:
        assert_same(vt.imread(path), IMAGE)
        found = vt.info(path)
        assert (found.axes, found.spacing, found.notes) == ("CZYX", (2, 0.5, 0.5), ())
        assert found.channel_names == ("DAPI", "GFP")
    voxtide("fill-holes", "A0.ome.tif", "--channel", 1, "--tile", 4, "-o", "filled.tif")
    assert_same(vt.imread(tmp_path / "filled.tif"), vt.fill_holes(IMAGE[1]))
    assert "would overwrite" in voxtide("convert", "A0.ome.tif", "-o", "A1.ome.tif", status=2).stderr


def test_a_file_of_a_plate_gives_its_own_well(tmp_path):
    write_set(tmp_path, "AB")
    assert_same(vt.imread(tmp_path / "B1.ome.tif"), IMAGE + 1)
    with pytest.raises(OSError, match=r"B0\.ome\.tif is no part of the set"):
        vt.imread(tmp_path)


def test_a_wrong_or_missing_file_is_named(tmp_path):
    write_set(tmp_path)
    vt.imwrite(tmp_path / "A1.ome.tif", IMAGE[1])
    with pytest.raises(OSError, match=r"A1\.ome\.tif belongs to another"):
        vt.imread(tmp_path / "A0.ome.tif")
    (tmp_path / "A1.ome.tif").unlink()
    with pytest.raises(OSError, match=r"A1\.ome\.tif, which is missing"):
        vt.imread(tmp_path / "A0.ome.tif")


def test_public_ome_zarr_opens_through_zarr(data):
    arrays = sorted((data / "formats/omezarr").rglob(".zarray"))
    assert arrays
    for path in arrays:
        array = zarr.open_array(path.parent, mode="r")
        first = (0,) * (array.ndim - 2)
        plane, expected = da.from_zarr(array)[first], vt.fill_holes(np.asarray(array[first]))
        assert_same(vt.fill_holes(plane), expected)
        assert_same(vd.fill_holes(plane).compute(), expected)
        with pytest.raises(OSError, match="is a Zarr store"):
            vt.imread(path.parent)
