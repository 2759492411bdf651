import nibabel
import numpy as np
import pandas as pd
import pytest

import voxtide as vt

IMAGE, SEEDS, TRUTH = vt.sample_em((32, 64, 64))
FOUND = vt.fuzzy_segment(IMAGE, SEEDS)


def same(found, expected):
    return all(map(np.array_equal, found, expected))


def test_the_sample_is_recovered():
    assert [part.dtype for part in FOUND] == [np.uint32, np.float32, np.uint32]
    assert np.array_equal(SEEDS[SEEDS > 0], TRUTH[SEEDS > 0])
    for label in (1, 2, 3, 4):
        ours, true = FOUND.labels == label, np.equal(TRUTH, label)
        assert (ours & true).sum() / (ours | true).sum() > 0.5


@pytest.mark.parametrize("dtype", ["u2", ">i2", "i8", "f2", "f4", "f8"])
def test_type_and_layout_do_not_matter(dtype):
    assert same(vt.fuzzy_segment(np.asfortranarray(IMAGE.astype(dtype)), SEEDS.astype(dtype)), FOUND)


def test_own_affinities_give_the_same_result():
    table = vt.fuzzy_affinities(IMAGE, SEEDS)
    assert (table.shape, table.dtype) == ((4, 3, *IMAGE.shape), np.uint16)
    assert same(vt.fuzzy_segment(IMAGE, SEEDS, table.astype(int)), FOUND)


def test_min_strength_only_clears_the_weaker_voxels():
    least = np.median(FOUND.strength)
    kept = [np.where(FOUND.strength >= least, part, 0) for part in FOUND]
    assert same(vt.fuzzy_segment(IMAGE, SEEDS, min_strength=least), kept)


def test_wrong_arguments_are_named():
    with pytest.raises(ValueError, match="weights must be two"):
        vt.fuzzy_segment(IMAGE, SEEDS, weights=[1])
    with pytest.raises(ValueError, match="channel_axis"):
        vt.fuzzy_segment([IMAGE, IMAGE], SEEDS)
    with pytest.raises(ValueError, match="device"):
        vt.fuzzy_affinities(IMAGE, SEEDS, device="abacus")


def test_the_command_on_its_sample(voxtide, tmp_path):
    voxtide("sample", "em", "--size", 64, "-o", ".")
    assert np.array_equal(vt.imread(tmp_path / "truth.mrc"), TRUTH)
    voxtide("fuzzy", "volume.mrc", "--seeds", "seeds.csv", "-o", "out")
    out = tmp_path / "out"
    assert {path.name for path in out.iterdir()} == {
        "labels.mrc",
        "strength.mrc",
        "objects.csv",
        "preview.png",
    }
    assert same([vt.imread(out / "labels.mrc"), vt.imread(out / "strength.mrc")], FOUND)
    table = pd.read_csv(out / "objects.csv")
    voxels = np.bincount(FOUND.labels.ravel())[1:]
    assert table.voxels.tolist() == voxels.tolist()
    assert table.volume.tolist() == pytest.approx(voxels * 0.005**3)
    assert table.seeds.tolist() == np.bincount(SEEDS.ravel())[1:].tolist()
    tied = FOUND.members[FOUND.members & (FOUND.members - 1) > 0]
    assert table.tied_voxels.tolist() == [np.count_nonzero(tied >> bit & 1) for bit in range(4)]
    assert table.strength_mean[1] == pytest.approx(FOUND.strength[FOUND.labels == 2].mean())
    assert set(table.unit) == {"um"}
    preview = vt.imread(out / "preview.png")
    coloured = preview[preview.min(axis=2) != preview.max(axis=2)]
    assert preview.shape == (1160, 1160, 3)
    assert 2 <= len(np.unique(coloured, axis=0)) <= 4

    header, *rows = (tmp_path / "seeds.csv").read_text().splitlines()
    (tmp_path / "seeds.csv").write_text("\n".join([header, *rows[::-1]]))
    voxtide("fuzzy", "volume.mrc", "--seeds", "seeds.csv", "-o", "again", "--threads", 1)
    for path in out.iterdir():
        assert path.read_bytes() == (tmp_path / "again" / path.name).read_bytes()


def test_the_command_takes_slices_and_options(voxtide, tmp_path):
    (tmp_path / "slices").mkdir()
    for z, plane in enumerate(IMAGE):
        vt.imwrite(tmp_path / f"slices/{z}.png", np.dstack([plane] * 3))
    mask = (IMAGE > 60) | (SEEDS > 0)
    vt.imwrite(tmp_path / "seeds.tif", SEEDS)
    vt.imwrite(tmp_path / "mask.tif", mask)
    options = "--mask mask.tif --sigma 0,1,1 --weights 3 1 --min-strength 0.2 --spacing 2 1 1"
    voxtide("fuzzy", "slices", "--seeds", "seeds.tif", "-o", "out", *options.split())
    expected = vt.fuzzy_segment(IMAGE, SEEDS, mask=mask, sigma=(0, 1, 1), weights=(3, 1), min_strength=0.2)
    assert same([vt.imread(tmp_path / f"out/{name}.tif") for name in ("labels", "strength")], expected)
    assert vt.info(tmp_path / "out/labels.tif").spacing == (2, 1, 1)
    assert (
        "pass for slices"
        in voxtide("fuzzy", "slices", "--seeds", "seeds.tif", "-o", "slices", status=2).stderr
    )


def test_the_command_uses_every_colour(voxtide, tmp_path):
    colour = np.moveaxis(IMAGE[[3, 16, 28]], 0, -1)
    vt.imwrite(tmp_path / "picture.png", np.dstack([colour, np.full((64, 64), 255, np.uint8)]))
    (tmp_path / "seeds.csv").write_text("label,y,x\nwall,9,9\ncell,40,50\n")
    seeds = vt.read_seeds(tmp_path / "seeds.csv", (64, 64))
    for options, image in (([], colour), (["--channel", 1], colour[..., 1])):
        voxtide("fuzzy", "picture.png", "--seeds", "seeds.csv", "-o", "out", *options)
        assert np.array_equal(vt.imread(tmp_path / "out/labels.tif"), vt.fuzzy_segment(image, seeds).labels)
    assert pd.read_csv(tmp_path / "out/objects.csv").name.tolist() == ["cell", "wall"]


def test_a_failed_run_changes_nothing(voxtide, tmp_path):
    vt.imwrite(tmp_path / "volume.tif", IMAGE)
    vt.imwrite(tmp_path / "labels.tif", SEEDS)
    (tmp_path / "seeds.csv").write_text("object,z,y,x\n1,1,1,1\n2,99,1,1\n")
    (tmp_path / "out/preview.png").mkdir(parents=True)
    before = sorted(tmp_path.rglob("*"))
    for seeds, output, status, message in (
        ("labels.tif", ".", 2, "would overwrite the input"),
        ("seeds.csv", "new", 1, "seeds.csv: row 3"),
        ("labels.tif", "out", 1, "preview.png"),
    ):
        assert message in voxtide("fuzzy", "volume.tif", "--seeds", seeds, "-o", output, status=status).stderr
        assert sorted(tmp_path.rglob("*")) == before


def test_results_of_a_nifti_volume_keep_its_affine(voxtide, tmp_path):
    image, seeds, _ = vt.sample_em((16, 48, 48))
    affine = np.array([[0, 2, 0, 5], [-1, 0, 0, 7], [0, 0, 3, -9], [0, 0, 0, 1.0]])
    nibabel.save(nibabel.Nifti1Image(image.T, affine), tmp_path / "cell.nii")
    vt.imwrite(tmp_path / "seeds.tif", seeds)
    voxtide("fuzzy", "cell.nii", "--seeds", "seeds.tif", "-o", "out")
    labels = nibabel.load(tmp_path / "out/labels.nii.gz")
    assert np.allclose(labels.affine, affine)
    assert np.array_equal(np.asarray(labels.dataobj).T, vt.fuzzy_segment(image, seeds).labels)
