"""`voxtide nuclei` on plates: names, channels, wells and flags."""

import os

import numpy as np
import pandas as pd
import pytest
import tifffile
from batch_support import contents, rows
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxtide as vt

NUCLEI = vt.sample_nuclei((160, 200), count=9, seed=2).image
OTHER = np.random.default_rng(1).integers(100, 4000, NUCLEI.shape, dtype="u2")
GUID = "0A1B2C3D-1111-2222-3333-44445555ABCD"


def write(folder, files):
    for name, image in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        vt.imwrite(folder / name, image)


def table(path):
    return pd.read_csv(path)


@pytest.mark.parametrize(
    ("name", "scheme", "plate", "site", "channels"),
    [
        ("My_Plate_E14_s2_w{}.tif", "ImageXpress", "My_Plate", "2", ["w1", "w2"]),
        ("p_e14_s12_w{}" + GUID + ".TIF", "ImageXpress", "p", "12", ["w1", "w2"]),
        ("p_E14_w{}" + "12345678" + GUID[8:] + ".tif", "ImageXpress", "p", "", ["w1", "w2"]),
        ("r05c14f02p01-ch{}sk1fk1fl1.tiff", "Harmony", "in", "2", ["ch1", "ch2"]),
        ("AS_09125_E14f00d{}.tif", "Cellomics", "AS_09125", "0", ["d1", "d2"]),
        ("X_A01_E14_T0001F003L01A0{0}Z01C0{0}.tif", "Yokogawa", "X_A01", "3", ["C01", "C02"]),
    ],
)
def test_each_scheme_groups_its_channels(voxtide, tmp_path, name, scheme, plate, site, channels):
    write(tmp_path / "in", {name.format(1): OTHER, name.format(2): NUCLEI})
    refusal = voxtide("nuclei", "in", "-o", "out", status=2).stderr
    assert "--channel" in refusal
    assert ", ".join(channels) in refusal
    assert not (tmp_path / "out").exists()

    assert scheme in voxtide("nuclei", "in", "-o", "out", "--channel", channels[1].upper()).stderr
    [image] = rows(tmp_path / "out/images.csv")
    assert [image[key] for key in ("file", "plate", "well", "site")] == [name.format(2), plate, "E14", site]
    expected = vt.measure(vt.nuclei(NUCLEI).labels, dict(zip(channels, [OTHER, NUCLEI], strict=True)))
    objects = table(tmp_path / "out/objects.csv")
    for column, values in expected.items():
        assert_array_equal(objects[column], values)
    voxtide("nuclei", "in", "-o", "by_number", "--channel", 2)
    assert rows(tmp_path / "by_number/objects.csv") == rows(tmp_path / "out/objects.csv")


def test_other_numbers_are_not_taken_for_wells(voxtide, tmp_path):
    write(
        tmp_path / "in",
        dict.fromkeys(["a_c01.tif", "a_t01_w1.tif", "a_s12_w1.tif", "a_Z01.tif", "b_B07.tif"], NUCLEI),
    )
    voxtide("nuclei", "in", "-o", "out")
    assert [row["well"] for row in rows(tmp_path / "out/images.csv")] == ["", "", "", "", "B07"]


def test_a_pattern_reads_other_names_and_a_stain_names_itself(voxtide, tmp_path):
    write(
        tmp_path / "in",
        {f"b3 (fld {k}) {c}.tif": i for k in (10, 9) for c, i in [("GFP", OTHER), ("DAPI", NUCLEI)]},
    )
    write(tmp_path / "in", {"overview.tif": OTHER})
    pattern = r"(?P<Well>[A-P][0-9]+) \((fld) (?<site>\d+)\) (?P<channel>[a-z]+)"
    said = voxtide("nuclei", "in", "-o", "out", "--pattern", pattern).stderr
    assert "The nuclei are in DAPI" in said
    assert "Passed over 1 other file: overview.tif" in said
    assert [(row["well"], row["site"]) for row in rows(tmp_path / "out/images.csv")] == [
        ("B03", "9"),
        ("B03", "10"),
    ]
    voxtide("nuclei", "in", "-o", "again", "--recipe", "out/recipe.toml")
    assert contents(tmp_path / "again") == contents(tmp_path / "out")


@pytest.mark.parametrize(
    ("pattern", "status", "message"),
    [
        ("(?P<well>[A-", 2, "not a regular expression"),
        ("[A-P]01", 2, "no named group"),
        ("(?P<wel>A01)", 2, "group 'wel'"),
        ("(?P<row>A)", 2, "both a row and a column"),
        ("(?P<well>Z99)", 1, "no image whose name fits"),
    ],
)
def test_a_wrong_pattern_is_named(voxtide, tmp_path, pattern, status, message):
    write(tmp_path / "in", {"A01.tif": NUCLEI})
    assert message in voxtide("nuclei", "in", "-o", "out", "--pattern", pattern, status=status).stderr


def test_strays_get_one_line_and_bad_fields_fail_alone(voxtide, tmp_path):
    folder = tmp_path / "in"
    write(folder, {f"P_A0{k}_s1_w{c}.tif": i for k in range(1, 7) for c, i in [(1, NUCLEI), (2, OTHER)]})
    write(
        folder,
        {f"P_A01_s1_w1_thumb{GUID}.tif": NUCLEI, "DC_sCMOS#1_CAM1.tif": OTHER, "P_A06_s1_w3.tif": OTHER},
    )
    write(folder, {"P_A05_s1_w2.tif": OTHER[:50]})
    for name in ("Thumbs.db", "notes.txt", "._P_A01_s1_w1.tif"):
        (folder / name).write_text("x")
    (folder / "P_A02_s1_w2.tif").unlink()
    (folder / "P_A03_s1_w1.tif").unlink()
    os.truncate(folder / "P_A04_s1_w2.tif", 3000)
    lines = voxtide("nuclei", "in", "-o", "out", "--channel", "w1", status=1).stderr.splitlines()
    assert [line.startswith("Passed over 5 ") for line in lines if "Passed" in line] == [True]
    errors = [row["error"] for row in rows(tmp_path / "out/images.csv")]
    assert errors[:3] == ["", "channel w2 is missing", "channel w1 is missing"]
    assert "P_A04_s1_w2.tif" in errors[3]
    assert "shape" in errors[4]
    assert errors[5] == ""
    count = str(vt.nuclei(NUCLEI).count)
    assert [row["count"] for row in rows(tmp_path / "out/wells.csv")] == [count, "", "", "", "", count]
    extra = table(tmp_path / "out/objects.csv").groupby("well")["intensity_mean_w3"].count()
    assert extra.to_dict() == {"A01": 0, "A06": int(count)}


def test_two_files_for_one_place_fail_their_field(voxtide, tmp_path):
    write(
        tmp_path / "in",
        dict.fromkeys(["P_A01_s1_w1.tif", f"P_A01_s1_w1{GUID}.tif", "P_A02_s1_w1.tif"], NUCLEI),
    )
    assert "name the same well" in voxtide("nuclei", "in", "-o", "out", status=1).stderr
    assert [row["status"] for row in rows(tmp_path / "out/images.csv")] == ["failed", "ok"]


def test_planes_are_stacked_and_times_are_not(voxtide, tmp_path):
    stack = np.stack([NUCLEI // 2, NUCLEI, NUCLEI // 2])
    files = {f"Images/r01c01f01p0{z + 1}-ch1sk{t}fk1fl1.tiff": stack[z] for z in range(3) for t in (1, 2, 10)}
    write(tmp_path / "in", files)
    (tmp_path / "in/Images/r01c01f01p02-ch1sk2fk1fl1.tiff").unlink()
    assert "3 time points, as stacks of 3 planes" in voxtide("nuclei", "in", "-o", "in/out", status=1).stderr
    images = rows(tmp_path / "in/out/images.csv")
    assert [(row["time"], row["error"]) for row in images] == [
        ("1", ""),
        ("2", "plane 2 of channel ch1 is missing"),
        ("10", ""),
    ]
    assert_array_equal(vt.imread(tmp_path / "in/out" / images[0]["labels"]), vt.nuclei(stack).labels)
    assert [row["time"] for row in rows(tmp_path / "in/out/wells.csv")] == ["1", "2", "10"]
    voxtide("nuclei", "in", "-o", "in/out", status=1)
    assert rows(tmp_path / "in/out/images.csv") == images


def test_folders_tell_plates_and_times_apart(voxtide, tmp_path):
    names = [
        "one/TimePoint_1/P_A01_s1.tif",
        "one/TimePoint_2/P_A01_s1.tif",
        "two/A01/P_A01_s1.tif",
        "two/A02/P_A02_s1.tif",
    ]
    write(tmp_path / "in", dict.fromkeys(names, NUCLEI))
    voxtide("nuclei", "in", "-o", "out")
    wells = [(row["plate"], row["well"], row["time"]) for row in rows(tmp_path / "out/wells.csv")]
    assert wells == [("one/P", "A01", "1"), ("one/P", "A01", "2"), ("two/P", "A01", ""), ("two/P", "A02", "")]


def test_channels_within_a_file_are_all_measured(voxtide, tmp_path):
    (tmp_path / "in").mkdir()
    for well in ("A01", "A02"):
        metadata = {"axes": "CYX", "Channel": {"Name": ["GFP", "Hoechst 33342"]}}
        tifffile.imwrite(tmp_path / f"in/P_{well}_s1.ome.tif", np.stack([OTHER, NUCLEI]), metadata=metadata)
    voxtide("nuclei", "in", "-o", "out")
    assert {row["channel"] for row in rows(tmp_path / "out/images.csv")} == {"Hoechst 33342"}
    expected = vt.measure(vt.nuclei(NUCLEI).labels, OTHER)["intensity_sum"]
    assert_array_equal(table(tmp_path / "out/objects.csv")["intensity_sum_GFP"], np.tile(expected, 2))
    voxtide("nuclei", "in", "-o", "by_place", "--channel", 1)
    assert rows(tmp_path / "by_place/objects.csv") == rows(tmp_path / "out/objects.csv")
    assert "GFP, Hoechst" in voxtide("nuclei", "in", "-o", "wrong", "--channel", "RFP", status=2).stderr


def test_a_ring_lies_around_its_nucleus(voxtide, tmp_path):
    write(tmp_path / "in", {"P_A01_s1_w1.tif": NUCLEI, "P_A01_s1_w2.tif": OTHER})
    voxtide("nuclei", "in", "-o", "out", "--channel", "w1", "--ring", 4, "--spacing", 0.5)
    labels = vt.nuclei(NUCLEI).labels
    rings = np.where(labels, 0, vt.expand_labels(labels, 4))
    objects = table(tmp_path / "out/objects.csv")
    assert_allclose(objects["ring_intensity_mean_w2"], ndimage.mean(OTHER, rings, objects["label"]))
    assert_allclose(objects["ring_area"], np.bincount(rings.ravel())[1:] * 0.25)


def test_a_plate_has_one_scale_and_loose_images_their_own(voxtide, tmp_path):
    images = [vt.sample_nuclei((300, 300), 12, diameter).image for diameter in (18, 24, 32)]
    images.append(np.full((300, 300), 500, "u2"))
    write(tmp_path / "plate", {f"P_A0{k + 1}_s1.tif": image for k, image in enumerate(images)})
    write(tmp_path / "loose", {f"{k}.tif": image for k, image in enumerate(images)})
    own = [vt.nuclei(image).parameters["diameter"] for image in images]
    voxtide("nuclei", "loose", "-o", "a")
    assert list(table(tmp_path / "a/images.csv")["diameter"]) == own
    assert rows(tmp_path / "a/wells.csv") == []
    voxtide("nuclei", "plate", "-o", "b")
    assert list(table(tmp_path / "b/images.csv")["diameter"]) == [own[1]] * 4


def test_wells_sum_up_their_objects(voxtide, tmp_path):
    voxtide("sample", "nuclei", "-o", "s", "--size", 256, "--fields", 18, "--sites", 3, "--channels", 2)
    voxtide("nuclei", "s/images", "-o", "out", "--channel", "w1")
    wells = table(tmp_path / "out/wells.csv").set_index("well")
    objects = table(tmp_path / "out/objects.csv").groupby("well")
    assert list(wells.index) == ["A01", "A02", "A03", "B01", "B02", "B03"]
    assert_array_equal(wells["count"], objects.size())
    assert_allclose(wells["count_per_field"], objects.size() / 3)
    for column in ("area", "solidity", "intensity_mean_w2"):
        assert_allclose(wells[f"mean_{column}"], objects[column].mean())
        assert_allclose(wells[f"median_{column}"], objects[column].median())


def test_empty_saturated_and_blurred_fields_are_flagged(voxtide, tmp_path):
    random = np.random.default_rng(0)
    good = [vt.sample_nuclei((400, 400), 25, seed=seed).image for seed in range(6)]
    soft = ndimage.gaussian_filter(good[0].astype(float), 3)
    fields = [(image, "") for image in good] + [
        (good[1] // 8, ""),
        (random.poisson(300, (400, 400)), "empty"),
        (random.integers(90, 110, (400, 400)), "empty"),
        (np.full((400, 400), 65535), "empty saturated"),
        (np.minimum(good[2] * 3, 4095), "saturated"),
        (np.minimum(good[2], 1500), "saturated"),
        (soft, "blurred"),
        (random.poisson(soft), "blurred"),
    ]
    write(tmp_path / "in", {f"P_A01_s{k + 1}.tif": image.astype("u2") for k, (image, _) in enumerate(fields)})
    assert "7 flagged" in voxtide("nuclei", "in", "-o", "out").stderr
    assert [row["flags"] for row in rows(tmp_path / "out/images.csv")] == [flags for _, flags in fields]
    assert rows(tmp_path / "out/wells.csv")[0]["flagged"] == "7"


def test_cellprofiler_names_change_nothing_but_the_angle(voxtide, tmp_path):
    write(tmp_path / "in", {f"P_A0{k}_s1_w{c}.tif": i for k in (1, 2) for c, i in [(1, NUCLEI), (2, OTHER)]})
    voxtide("nuclei", "in", "-o", "ours", "--channel", 1, "--ring", 2)
    voxtide("nuclei", "in", "-o", "theirs", "--recipe", "ours/recipe.toml", "--names", "cellprofiler")
    ours, theirs = table(tmp_path / "ours/objects.csv"), table(tmp_path / "theirs/objects.csv")
    pairs = {
        "well": "Metadata_Well",
        "label": "ObjectNumber",
        "area": "AreaShape_Area",
        "circularity": "AreaShape_FormFactor",
        "centroid_x": "Location_Center_X",
        "centroid_y": "AreaShape_Center_Y",
        "intensity_sum_w2": "Intensity_IntegratedIntensity_w2",
        "ring_intensity_mean_w1": "Ring_Intensity_MeanIntensity_w1",
    }
    assert_array_equal(ours[list(pairs)], theirs[list(pairs.values())])
    assert_allclose(np.degrees(ours["orientation"]), theirs["AreaShape_Orientation"])
    images = table(tmp_path / "theirs/images.csv").set_index("ImageNumber")
    assert theirs.groupby("ImageNumber").size().to_dict() == images["Count_Nuclei"].to_dict()
    assert {"Mean_Nuclei_AreaShape_Area", "Median_Ring_AreaShape_Area"} < set(
        table(tmp_path / "theirs/wells.csv")
    )


def test_public_fields_open_as_they_are(voxtide, data, tmp_path):
    voxtide("nuclei", data / "hcs/cellprofiler_human", "-o", "out", "--channel", "d0")
    [well] = rows(tmp_path / "out/wells.csv")
    assert well["well"] == "D03"
    assert 280 < int(well["count"]) < 380
