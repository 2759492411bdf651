"""`vt.nuclei_batch` is the command's job."""

import os

import pytest
from batch_support import contents

import voxtide as vt


@pytest.fixture
def plate(voxtide, tmp_path):
    voxtide("sample", "nuclei", "-o", ".", "--fields", 4, "--channels", 2, "--size", 200)
    return tmp_path / "images"


def test_it_writes_what_the_command_writes(voxtide, plate, tmp_path):
    (plate / "Plate_A02_s1_w2.tif").unlink()
    options = [
        "--channel",
        1,
        "--ring",
        3,
        "--min-size",
        50,
        "--exclude-border",
        "--spacing",
        2,
        "--names",
        "cellprofiler",
    ]
    voxtide("nuclei", plate, "-o", "a", *options, status=1)
    shown = []
    run = vt.nuclei_batch(
        plate,
        tmp_path / "b",
        channel=1,
        ring=3,
        min_size=50,
        exclude_border=True,
        spacing=2,
        names="cellprofiler",
        progress=shown.append,
    )
    assert contents(tmp_path / "b") == contents(tmp_path / "a")
    assert (run.fields, run.errors, shown[-1]) == (
        4,
        {plate / "Plate_A02_s1_w1.tif": "channel w2 is missing"},
        1,
    )
    assert "ImageXpress" in run.notes[0]
    assert vt.nuclei_batch([plate], tmp_path / "c", recipe=tmp_path / "a/recipe.toml") == run


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [({}, ValueError, "w1, w2"), ({"diamter": 3}, TypeError, "diamter"), ({"ring": -1}, ValueError, "ring")],
)
def test_a_wrong_call_writes_nothing(plate, tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        vt.nuclei_batch(plate, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_progress_stops_it_and_the_next_call_goes_on(plate, tmp_path):
    for site in range(3, 600):
        for channel in ("w1", "w2"):
            os.link(plate / f"Plate_A01_s1_{channel}.tif", plate / f"Plate_A01_s{site}_{channel}.tif")

    def stop(done):
        if done > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vt.nuclei_batch(plate, tmp_path / "out", channel="w1", threads=1, progress=stop)
    run = vt.nuclei_batch(plate, tmp_path / "out", channel="w1")
    assert 0 < run.resumed < run.fields
