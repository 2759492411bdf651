"""A stopped run of `voxtide nuclei` goes on, and never mixes with another."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from batch_support import contents, rows

import voxtide as vt

FIELDS = 300
IMAGES = [vt.sample_nuclei((200, 200), 10, 20 + seed, seed).image for seed in range(5)]


@pytest.fixture
def plate(tmp_path):
    (tmp_path / "in").mkdir()
    for k in range(FIELDS):
        vt.imwrite(
            tmp_path / f"in/P_A{k // 20 + 1:02}_s{k % 20 + 1}_w1.tif", IMAGES[k % 5], compression="none"
        )
    return tmp_path / "in"


def paused(plate, *options):
    """Start a run, and freeze it once its journal holds some fields."""
    journal = plate.parent / "out/.unfinished/journal"
    process = subprocess.Popen(
        [shutil.which("voxtide"), "nuclei", plate, "-o", plate.parent / "out", "--threads", "1", *options]
    )
    while not journal.exists() or journal.stat().st_size < 30_000:
        assert process.poll() is None
        time.sleep(0.001)
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    return process


def stop(plate, *options, by=signal.SIGKILL):
    with paused(plate, *options) as process:
        process.send_signal(by)
        process.send_signal(signal.SIGCONT)
    assert process.returncode == -by


@pytest.mark.parametrize("by", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("over_finished", [False, True])
def test_a_resumed_run_equals_a_whole_one(voxtide, plate, tmp_path, by, over_finished):
    out = tmp_path / "out"
    if over_finished:
        voxtide("nuclei", plate, "-o", "out", "--diameter", 9)
    stop(plate, by=by)
    first = "labels/P_A01_s1_w1.tif"
    written = (out / ".unfinished" / first if over_finished else out / first).stat().st_mtime_ns
    assert (out / "images.csv").exists() == over_finished
    with open(out / ".unfinished/journal", "ab") as journal:
        journal.write(b"\x40\0\0\0\0\0\0\0 an entry that was cut short")

    assert "Resuming" in voxtide("nuclei", plate, "-o", "out").stderr
    assert (out / first).stat().st_mtime_ns == written
    voxtide("nuclei", plate, "-o", "whole")
    assert contents(out) == contents(tmp_path / "whole")


def test_another_recipe_starts_afresh(voxtide, plate, tmp_path):
    stop(plate, "--min-size", "300")
    for site in range(1, 21):
        (plate / f"P_A01_s{site}_w1.tif").unlink()
    assert "afresh" in voxtide("nuclei", plate, "-o", "out").stderr
    voxtide("nuclei", plate, "-o", "whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_changed_images_and_lost_results_are_done_again(voxtide, plate, tmp_path):
    stop(plate, "--diameter", "22")
    vt.imwrite(plate / "P_A01_s1_w1.tif", IMAGES[3][:100])
    (tmp_path / "out/labels/P_A01_s2_w1.tif").unlink()
    voxtide("nuclei", plate, "-o", "out", "--diameter", 22)
    voxtide("nuclei", plate, "-o", "whole", "--diameter", 22)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_a_mistyped_input_keeps_the_stopped_run(voxtide, plate):
    stop(plate)
    assert "unchanged" in voxtide("nuclei", "typo", "-o", "out", status=1).stderr
    assert "Resuming" in voxtide("nuclei", plate, "-o", "out").stderr


def test_two_runs_do_not_share_a_folder(voxtide, plate, tmp_path):
    with paused(plate) as process:
        try:
            assert "another run" in voxtide("nuclei", plate, "-o", "out", status=1).stderr
        finally:
            process.send_signal(signal.SIGCONT)
    assert process.returncode == 0
    assert len(rows(tmp_path / "out/images.csv")) == FIELDS


def test_a_rerun_removes_the_earlier_results_and_nothing_else(voxtide, plate, tmp_path):
    voxtide("nuclei", *plate.glob("P_A02_*"), "-o", "out")
    (tmp_path / "out/labels/mine.tif").write_text("keep")
    voxtide("nuclei", plate / "P_A01_s1_w1.tif", "-o", "out")
    assert sorted(os.listdir(tmp_path / "out/labels")) == ["P_A01_s1_w1.tif", "mine.tif"]
