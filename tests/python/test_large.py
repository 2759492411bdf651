"""Working memory, and images past 2**31 pixels."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import voxtide as vt
from bench.memory import LIMITS


@pytest.mark.parametrize("name", LIMITS)
def test_working_memory(name):
    # A process of its own, so that no freed memory is left to reuse.
    command = [sys.executable, "-m", "bench.memory", name]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True)
    assert float(done.stdout.split("|")[2]) <= LIMITS[name][0]


@pytest.mark.slow
def test_more_than_two_to_the_31_pixels():
    """Needs 14 GB. A ring lies wholly past index 2**31, with a path to it from the first pixel."""
    side = 46_400
    mask = np.zeros((side, side), bool)
    mask[:, 0] = mask[-5, :-8] = mask[-9:-2, -9:-2] = mask[-20, -20] = True
    mask[-8:-3, -8:-3] = False
    assert (side - 20) * side > 2**31

    for image in (mask, mask.view(np.uint8)):
        assert np.count_nonzero(vt.fill_holes(image)) == np.count_nonzero(mask) + 25
    marker = np.zeros(mask.shape, np.uint8)
    marker[0, 0] = 1
    assert np.count_nonzero(vt.reconstruct(marker, mask.view(np.uint8))) == np.count_nonzero(mask) - 1
    del marker

    labels = vt.label(mask)
    assert (labels[-3, -3], labels[-20, -20]) == (1, 2)
    table = vt.measure(labels)
    assert (table["area"].sum(), table["centroid_y"][1]) == (np.count_nonzero(mask), side - 20)
    del labels

    markers = np.zeros(mask.shape, np.uint32)
    markers[-30, -30], markers[-30, -20] = 1, 2
    inside = np.zeros(mask.shape, bool)
    inside[-30, -30:-19] = True
    assert vt.watershed(mask, markers, inside)[-30, -30:-19].tolist() == [1] * 6 + [2] * 5
    del markers, inside

    np.logical_not(mask, out=mask)
    distances = vt.distance(mask)
    assert (distances[-6, -6], distances[0, -1]) == (3, np.float32(np.hypot(side - 20, 19)))
