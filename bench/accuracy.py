"""The F1 of `nuclei` and `tissue_nuclei`, with no parameters: `./run python -m bench.accuracy`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import voxtide as vt
from voxtide._arguments import Array

from .degradations import DEGRADATIONS
from .inputs import DATA

KINDS = ("missed", "merged", "split", "misshapen", "spurious")
Pair = tuple[Array, Array]


def f1(found: Array, truth: Array) -> float:
    return vt.score(found, truth).f1


def labelled(folder: Path) -> list[Pair]:
    """The grey images of a set, with their true labels."""
    paths = sorted((folder / "images").iterdir())
    return [(vt.imread(path)[..., 0], vt.imread(folder / "labels" / path.name)) for path in paths]


def scores(pairs: list[Pair], diameter: float | None = None) -> list[vt.Score]:
    return [vt.score(vt.nuclei(image, diameter).labels, truth) for image, truth in pairs]


def mean_f1(each: list[vt.Score]) -> float:
    return float(np.mean([score.f1 for score in each]))


def report(pairs: list[Pair], is_one_experiment: bool) -> Iterator[tuple[str, list[vt.Score]]]:
    yield "as given", scores(pairs)
    for name, degrade in DEGRADATIONS.items():
        yield name, scores([degrade(*pair) for pair in pairs])
    diameters = [vt.nuclei_diameter(image) or np.nan for image, _ in pairs]
    if is_one_experiment:
        yield "one diameter", scores(pairs, float(np.nanmedian(diameters)))
    for error in (0.75, 1.25):
        each = [scores([pair], error * size)[0] for pair, size in zip(pairs, diameters, strict=True)]
        yield f"diameter given as {error}x", each


def restained(rgb: Array, haematoxylin: float, eosin: float, hue: tuple[float, ...] | None = None) -> Array:
    """The picture with each stain's density scaled, and with another colour of eosin."""
    stains = np.array([(0.65, 0.70, 0.29), (0.22, 0.87, 0.44), (0, 0, 0)])
    stains[2] = np.cross(stains[0], stains[1])
    amounts = np.log(243 / np.maximum(rgb, 1)) @ np.linalg.inv(stains)
    stains[1] = hue or stains[1]
    density = amounts * (haematoxylin, eosin, min(haematoxylin, eosin)) @ stains
    return np.asarray(np.clip(243 * np.exp(-density), 0, 255), np.uint8)


def variants(rgb: Array, truth: Array) -> Iterator[tuple[str, Array, Array, float]]:
    """A tile at 0.25 um as other laboratories and scanners might give it, with its truth and pixel size."""
    yield "as given", rgb, truth, 0.25
    halved = rgb.reshape(len(rgb) // 2, 2, -1, 2, 3).mean((1, 3)).round().astype(np.uint8)
    yield "at 0.5 um", halved, truth[::2, ::2], 0.5
    yield "nuclei 1.3 times as wide", rgb, truth, 0.325
    yield "faded to 45%", restained(rgb, 0.45, 0.45), truth, 0.25
    yield "weak haematoxylin, strong eosin", restained(rgb, 0.6, 1.6), truth, 0.25
    yield "purple eosin", restained(rgb, 0.7, 1.2, (0.4, 0.8, 0.45)), truth, 0.25
    yield "dim lamp", (rgb * 0.8).astype(np.uint8), truth, 0.25


def tissue_scores(folder: Path) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {}
    for path in sorted((folder / "images").iterdir()):
        given = vt.imread(path), vt.imread(folder / "labels" / f"{path.stem}.png")
        for name, rgb, truth, pixel_size in variants(*given):
            found.setdefault(name, []).append(f1(vt.tissue_nuclei(rgb, pixel_size).labels, truth))
    return found


if __name__ == "__main__":
    for folder in sorted((DATA / "nuclei").iterdir()):
        print(f"{folder.name:28}   F1", *(f"{kind:>9}" for kind in KINDS))
        for version, results in report(labelled(folder), folder.name != "dsb2018"):
            errors = (f"{sum(getattr(score, kind) for score in results):9}" for kind in KINDS)
            print(f"  {version:26}{mean_f1(results):.3f}", *errors)
    for variant, each in tissue_scores(DATA / "he/monuseg").items():
        print(f"monuseg, {variant}: F1 {np.mean(each):.3f} from {np.round(each, 3)}")
