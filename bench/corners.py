"""Each operation on odd shapes, types, layouts and contents, beside its quickest peers.

`./run python -m bench.corners` prints the range of the ratios, and every case under `--below`. The
answers are not compared here: `./run bench` and the tests do that.
"""

import argparse
import contextlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import cc3d
import cv2
import diplib as dip
import edt
import fill_voids
import numpy as np
from scipy import ndimage
from skimage import filters, morphology, segmentation

import voxtide as vt
from voxtide._arguments import Array

from .corner_cases import CASES, Case
from .nuclei_rows import opencv_chain, opencv_fill

Work = Callable[[Case], Any]


def flat(image: Array) -> Array:
    """For OpenCV, which would take a volume's last axis for channels."""
    if image.ndim != 2:
        raise ValueError
    return image.view(np.uint8) if image.dtype == bool else image


def cones(metric: str, norm: int) -> tuple[Work, ...]:
    return (
        lambda c: vt.distance(c.outside, metric=metric, **OURS),
        lambda c: cv2.distanceTransform(flat(c.outside), norm, 3),
        lambda c: ndimage.distance_transform_cdt(c.outside, metric.replace("cityblock", "taxicab")),
    )


def euclidean(pick: Work) -> tuple[Work, ...]:
    return (
        lambda c: vt.distance(pick(c), **OURS),
        lambda c: cv2.distanceTransform(flat(pick(c)), cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
        lambda c: edt.edt(pick(c), parallel=OURS.get("threads", 0)),
    )


def erosion(radius: int, shape: str) -> tuple[Work, ...]:
    side = 2 * radius + 1
    footprint = morphology.disk(radius) if shape == "ball" else np.ones((side, side), np.uint8)
    return (
        lambda c: vt.erode(c.image, radius, shape, **OURS),
        lambda c: cv2.erode(flat(c.image), footprint),
        lambda c: dip.Erosion(c.image, dip.SE(side, "elliptic" if shape == "ball" else "rectangular")),
    )


def diplib_measure(c: Case) -> Any:
    features = ["Size", "Center", "Inertia", "Minimum", "Maximum", "Statistics", "MinVal", "MaxVal"]
    features += ["Perimeter", "Solidity", "Feret"] if c.image.ndim == 2 else ["SurfaceArea"]
    return dip.MeasurementTool.Measure(c.labels, c.image, features)


def diplib_fill(c: Case) -> Any:
    border = c.plain.copy()
    border[(slice(1, -1),) * border.ndim] = c.plain.max()
    return dip.MorphologicalReconstruction(border, c.image, 1, "erosion")


def opencv_nearest(c: Case) -> Any:
    return cv2.distanceTransformWithLabels(flat(c.outside), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)


OURS: dict[str, Any] = {}

# Ours first, then the peers.
OPERATIONS: dict[str, tuple[Work, ...]] = {
    "nuclei": (
        lambda c: vt.nuclei(c.image, spacing=(1,) * c.image.ndim, **OURS),
        lambda c: opencv_chain(flat(c.image)),
    ),
    "measure": (lambda c: vt.measure(c.labels, c.image, **OURS), diplib_measure),
    "subtract_background": (
        lambda c: vt.subtract_background(c.image, 50, **OURS),
        lambda c: cv2.morphologyEx(flat(c.image), cv2.MORPH_TOPHAT, np.ones((101, 101), np.uint8)),
        lambda c: dip.Opening(c.image, dip.SE(101, "rectangular")),
    ),
    "gaussian": (
        lambda c: vt.gaussian(c.image, 2, **OURS),
        lambda c: cv2.GaussianBlur(flat(c.image), (17, 17), 2, borderType=cv2.BORDER_REPLICATE),
        lambda c: dip.GaussFIR(c.image, [2], [0], ["zero order"], 4),
    ),
    "erode ball 2": erosion(2, "ball"),
    "erode box 7": erosion(7, "box"),
    "threshold": (
        lambda c: vt.binarize(c.image, vt.threshold(c.image, **OURS), **OURS),
        lambda c: cv2.threshold(flat(c.image), 0, 1, cv2.THRESH_OTSU),
        lambda c: dip.OtsuThreshold(c.image),
    ),
    "hysteresis": (
        lambda c: vt.hysteresis(c.image, c.level / 2, c.level, **OURS),
        lambda c: dip.BinaryPropagation(c.image > c.level, c.image > c.level / 2, 1),
        lambda c: filters.apply_hysteresis_threshold(c.image, c.level / 2, c.level),
    ),
    "reconstruct": (
        lambda c: vt.reconstruct(c.marker, c.image, **OURS),
        lambda c: dip.MorphologicalReconstruction(c.marker, c.image, c.image.ndim),
    ),
    "fill_holes grey": (lambda c: vt.fill_holes(c.image, **OURS), diplib_fill),
    "fill_holes binary": (
        lambda c: vt.fill_holes(c.mask, **OURS),
        lambda c: opencv_fill(flat(c.mask)),
        lambda c: fill_voids.fill(c.mask),
    ),
    "regional_maxima": (
        lambda c: vt.regional_maxima(c.image, **OURS),
        lambda c: dip.Maxima(c.image, c.image.ndim),
    ),
    "distance": euclidean(lambda c: c.mask),
    "distance outside": euclidean(lambda c: c.outside),
    "distance cityblock": cones("cityblock", cv2.DIST_L1),
    "distance chessboard": cones("chessboard", cv2.DIST_C),
    "nearest": (
        lambda c: vt.nearest(c.outside, **OURS),
        opencv_nearest,
        lambda c: ndimage.distance_transform_edt(c.outside, None, False, True),
    ),
    "expand_labels": (
        lambda c: vt.expand_labels(c.labels, 5, **OURS),
        opencv_nearest,
        lambda c: segmentation.expand_labels(c.labels, 5),
    ),
    "label": (
        lambda c: vt.label(c.mask, **OURS),
        lambda c: cv2.connectedComponents(flat(c.mask)),
        lambda c: cc3d.connected_components(c.mask, connectivity=3**c.mask.ndim - 1),
    ),
    "clear_border": (
        lambda c: vt.clear_border(c.labels, **OURS),
        lambda c: dip.EdgeObjectsRemove(c.labels, c.image.ndim),
        lambda c: segmentation.clear_border(c.labels),
    ),
    "watershed": (
        lambda c: vt.watershed(c.image, **OURS),
        lambda c: dip.Watershed(c.image, None, 1, 0, 0, {"labels", "correct", "no gaps"}),
    ),
    "skeleton": (lambda c: vt.skeleton(c.mask, **OURS), lambda c: dip.EuclideanSkeleton(c.mask)),
}


def seconds(work: Work, case: Case, clock: Callable[[], float]) -> float:
    times: list[float] = []
    while sum(times) < 0.08 and len(times) < 30:
        start = clock()
        work(case)
        times.append(clock() - start)
    return min(times)


def ratio(works: tuple[Work, ...], case: Case, clock: Callable[[], float]) -> tuple[float, float] | None:
    """Our seconds, and the ratio to the fastest peer. None if no peer takes the case."""
    theirs = []
    for peer in works[1:]:
        # The peers are listed from quick to slow, and each refuses some types and ranks in its own way.
        with contextlib.suppress(ValueError, TypeError, RuntimeError, cv2.error, dip.Error):
            if not theirs or case.plain.size <= 1 << 23 or theirs[0] > 1:
                theirs.append(seconds(peer, case, clock))
    works[0](case)
    ours = seconds(works[0], case, clock)
    return (ours, min(theirs) / ours) if theirs else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operations", nargs="*", default=OPERATIONS, choices=OPERATIONS)
    parser.add_argument("--cases", nargs="*", default=CASES, choices=CASES)
    parser.add_argument("--below", type=float, default=1)
    parser.add_argument("--vector", choices=vt.vector_targets())
    parser.add_argument("--one-thread", action="store_true", help="by processor time, for a busy machine")
    given = parser.parse_args()
    if given.vector:
        vt.use_vector_target(given.vector)
    if given.one_thread:
        OURS["threads"] = 1
        cv2.setNumThreads(1)
        dip.SetNumberOfThreads(1)
    ratios: dict[str, dict[str, float]] = {name: {} for name in given.operations}
    for label in given.cases:
        case = CASES[label]()
        for name in given.operations:
            if timed := ratio(
                OPERATIONS[name], case, time.process_time if given.one_thread else time.perf_counter
            ):
                ratios[name][label] = timed[1]
                if timed[1] < given.below:
                    print(f"{name}, {label}: {1e3 * timed[0]:.3g} ms, {timed[1]:.2f}x", flush=True)
    print("| Operation | Median | Least | Slower than a peer on |\n|---|--:|--:|---|")
    for name, found in ratios.items():
        slower = ", ".join(f"{label} ({value:.1f}x)" for label, value in found.items() if value < 1)
        print(
            f"| {name} | {statistics.median(found.values()):.1f}x | {min(found.values()):.1f}x | {slower} |"
        )


if __name__ == "__main__":
    main()
