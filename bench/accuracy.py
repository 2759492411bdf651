"""The F1 of `nuclei` with no parameters on each labelled set: `./run python -m bench.accuracy`."""

from pathlib import Path

import numpy as np

import voxtide as vt
from voxtide._arguments import Array

from .inputs import DATA


def f1(found: Array, truth: Array) -> float:
    """A nucleus counts as found where its intersection over union with a true one exceeds 0.5."""
    pairs, shared = np.unique(found.astype(np.int64) << 32 | truth, return_counts=True)
    ours, theirs = pairs >> 32, pairs & 0xFFFFFFFF
    our_sizes, their_sizes = np.bincount(found.ravel()), np.bincount(truth.ravel())
    matched = (ours > 0) & (theirs > 0) & (3 * shared > our_sizes[ours] + their_sizes[theirs])
    return float(2 * matched.sum() / (np.count_nonzero(our_sizes[1:]) + np.count_nonzero(their_sizes[1:])))


def scores(folder: Path) -> list[float]:
    images = sorted((folder / "images").iterdir())
    return [
        f1(vt.nuclei(vt.imread(path)).labels, vt.imread(folder / "labels" / path.name)) for path in images
    ]


if __name__ == "__main__":
    for labelled in sorted((DATA / "nuclei").iterdir()):
        each = scores(labelled)
        print(f"{labelled.name}: F1 {np.mean(each):.3f} over {len(each)} images")
