from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import voxtide as vt

IMAGE, TRUTH = vt.sample_nuclei((200, 220), count=14)


def slow_counts(found, truth, iou):
    ours, theirs = ([labels == k for k in np.unique(labels[labels > 0])] for labels in (found, truth))

    def holds(outer, inner):
        return 2 * (outer & inner).sum() > inner.sum()

    def held(outer, others):
        return sum(holds(outer, other) for other in others)

    pairs = [(-(a & b).sum() / (a | b).sum(), t, f) for t, a in enumerate(theirs) for f, b in enumerate(ours)]
    matches = {}
    for overlap, t, f in sorted(pairs):
        if -overlap > iou and t not in matches and f not in matches.values():
            matches[t] = f
    counts = dict.fromkeys(["missed", "merged", "split", "misshapen"], 0)
    for real in (real for t, real in enumerate(theirs) if t not in matches):
        if any(holds(guess, real) and held(guess, theirs) > 1 for guess in ours):
            counts["merged"] += 1
        elif held(real, ours) > 1:
            counts["split"] += 1
        else:
            counts["missed" if holds(found == 0, real) and not held(real, ours) else "misshapen"] += 1
    unmatched = (guess for f, guess in enumerate(ours) if f not in matches.values())
    counts["spurious"] = sum(holds(truth == 0, guess) and not held(guess, theirs) for guess in unmatched)
    return counts | {"found": len(ours), "truth": len(theirs), "matched": len(matches)}


@pytest.mark.parametrize("shape", [(70, 90), (12, 30, 34)])
@pytest.mark.parametrize("iou", [0, 0.2, 0.5, 0.75])
def test_equals_the_slow_definition(shape, iou):
    seen = set()
    for seed in range(4):
        one, other = (vt.gaussian(noise, 2) for noise in np.random.default_rng(seed).normal(size=(2, *shape)))
        found, truth = (
            vt.label(each > each.std()) * np.uint32(40_000_003) for each in (one + 0.6 * other, one)
        )
        expected = slow_counts(found, truth, iou)
        result = asdict(vt.score(found, truth, iou))
        assert {name: result[name] for name in expected} == expected
        assert result["f1"] == 2 * expected["matched"] / (expected["found"] + expected["truth"])
        assert result["precision"] == expected["matched"] / expected["found"]
        assert result["recall"] == expected["matched"] / expected["truth"]
        seen |= {name for name, count in expected.items() if count}
    assert {"missed", "spurious"} <= seen


def test_each_kind_of_error():
    truth = [[1, 1, 0, 2, 2, 3, 3, 0, 4, 4, 4, 4, 0, 5, 5, 5, 0, 6, 0, 0]]
    found = [[9, 9, 0, 2, 2, 2, 2, 0, 3, 3, 4, 4, 0, 0, 5, 0, 0, 0, 0, 7]]
    assert vt.score(found, truth) == vt.Score(1 / 6, 1 / 6, 1 / 6, 6, 6, 1, 1, 2, 1, 1, 1)
    assert [vt.score(np.zeros((1, 20)), other).f1 for other in (np.zeros((1, 20)), truth)] == [1, 0]


def test_large_images_on_any_threads():
    truth = vt.sample_nuclei((700, 900)).labels
    assert vt.score(truth, truth, 0.99).matched == truth.max()
    assert len({vt.score(np.roll(truth, 9, 0), truth, threads=threads) for threads in (1, 2, 7)}) == 1


def colours(labels):
    """Colours that are used again, but never by neighbours."""
    apart = labels * (ndimage.maximum_filter(labels, 3) == labels)
    return np.array([(0, 0, 0), (255, 0, 0), (0, 90, 200)], "u1")[(apart > 0) * (1 + apart % 2)]


def test_masks_and_colours_are_labelled_first():
    mask = colours(TRUTH).any(-1)
    for truth in (mask, mask * np.uint8(255), colours(TRUTH), np.stack([TRUTH.astype("u1")] * 3, -1)):
        assert vt.score(TRUTH, truth).f1 == vt.score(truth, TRUTH.astype("f4")).f1 == 1
    assert vt.score([[1, 2, 0]], np.array([[(9, 0, 0), (0, 9, 0), (0, 0, 0)]], "u1")).f1 == 1


def test_bad_input_is_named():
    for found, iou, message in (
        (TRUTH[1:], 0.5, "shape"),
        (TRUTH / 3, 0.5, "found"),
        (-TRUTH.astype(int), 0.5, "found"),
        (255 - colours(TRUTH), 0.5, "without black"),
        (TRUTH, 1, "iou must be below 1"),
        (TRUTH, np.nan, "iou"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            vt.score(found, TRUTH, iou)


def test_the_command_pairs_folders_by_name(voxtide, tmp_path):
    for folder in ("images", "truth"):
        (tmp_path / folder).mkdir()
    for name in ("a", "b", "extra"):
        vt.imwrite(tmp_path / f"images/{name}.tif", IMAGE)
    vt.imwrite(tmp_path / "truth/a.png", colours(TRUTH))
    vt.imwrite(tmp_path / "truth/b.ome.tif", TRUTH)
    voxtide("nuclei", "images", "-o", "results")
    done = voxtide("score", "results", "truth")
    assert done.stdout.startswith("F1         1.000  mean over 2 images")
    assert "extra.tif: note" in done.stderr

    vt.imwrite(tmp_path / "truth/lost.tif", TRUTH)
    done = voxtide("score", "results/labels", "truth", "-o", "scores.csv", status=1)
    assert "0.667" in done.stdout
    assert "lost.tif: has no found image" in done.stderr
    table = pd.read_csv(tmp_path / "scores.csv")
    assert table[["name", "f1", "missed"]].values.tolist() == [["a", 1, 0], ["b", 1, 0], ["lost", 0, 14]]


def test_the_command_takes_two_volumes(voxtide, tmp_path):
    vt.imwrite(tmp_path / "found.tif", np.stack([TRUTH, TRUTH, 0 * TRUTH]))
    vt.imwrite(tmp_path / "truth.mrc", np.stack([TRUTH] * 3).astype("u2"))
    assert "14 of 14" in voxtide("score", "found.tif", "truth.mrc").stdout
    assert "14 misshapen" in voxtide("score", "found.tif", "truth.mrc", "--iou", 0.7).stdout
    assert "overwrite" in voxtide("score", "found.tif", "truth.mrc", "-o", "found.tif", status=2).stderr
    assert "absent" in voxtide("score", "absent", "truth.mrc", status=1).stderr
