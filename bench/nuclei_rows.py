"""The nuclei job and its measurements."""

from collections.abc import Iterator
from typing import Any

import cv2
import diplib as dip
import numpy as np
import SimpleITK as sitk

import voxtide as vt
from voxtide._arguments import Array

from . import inputs
from .harness import Peer, Row
from .peers import itk


def opencv_chain(image: Array, radius: int = 12) -> dict[str, Array]:
    """Top-hat, Otsu, fill, distance, peaks, watershed and a small table, each by OpenCV's quickest call.

    It is told the scale, and measures less than `nuclei` does.
    """

    def box(side: int) -> Any:
        return cv2.getStructuringElement(cv2.MORPH_RECT, (side, side))

    flat = cv2.morphologyEx(cv2.GaussianBlur(image, (0, 0), 1), cv2.MORPH_TOPHAT, box(8 * radius + 1))
    mask = cv2.threshold(flat, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1].astype(np.uint8)
    mask = opencv_fill(mask)
    depth = cv2.GaussianBlur(
        cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE), (0, 0), radius / 8
    )
    peaks = cv2.bitwise_and(cv2.compare(depth, cv2.dilate(depth, box(radius + 1)), cv2.CMP_GE), mask)
    count, markers = cv2.connectedComponents(peaks)
    cv2.add(markers, count, markers, cv2.bitwise_not(cv2.dilate(mask, box(3))))
    relief = cv2.cvtColor(cv2.convertScaleAbs(depth, alpha=8), cv2.COLOR_GRAY2BGR)
    labels = cv2.watershed(relief, markers)
    inside = np.flatnonzero((labels > 0) & (labels < count))
    ids = labels.ravel()[inside]
    area = np.maximum(np.bincount(ids, minlength=count), 1)
    y, x = np.divmod(inside, image.shape[1])
    sums = {"centroid_y": y, "centroid_x": x, "intensity_mean": image.ravel()[inside]}
    return {"area": area[1:]} | {
        name: (np.bincount(ids, each, count) / area)[1:] for name, each in sums.items()
    }


def opencv_fill(mask: Array) -> Array:
    outside = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    cv2.floodFill(outside, None, (0, 0), 128)
    return cv2.compare(outside[1:-1, 1:-1], 128, cv2.CMP_NE)


def similar_count(ours: vt.Nuclei, theirs: dict[str, Array]) -> bool:
    return abs(len(theirs["area"]) / ours.count - 1) < 0.25


def itk_measure(labels: Any, image: Any) -> list[int]:
    statistics = sitk.LabelIntensityStatisticsImageFilter()
    statistics.Execute(labels, image)
    return [statistics.GetNumberOfPixels(label) for label in statistics.GetLabels()]


def measure_row(name: str, labels: Array, image: Array, target: float) -> Row:
    size = "area" if labels.ndim == 2 else "volume"
    features = ["Size", "Center", "Inertia", "Minimum", "Maximum", "Statistics", "MinVal", "MaxVal"]
    features += ["Perimeter", "Solidity", "Feret"] if labels.ndim == 2 else ["SurfaceArea"]

    def diplib_sizes() -> Array:
        # A column does not keep its table alive.
        table = dip.MeasurementTool.Measure(labels, image, features)
        return np.array(table["Size"])

    def same_sizes(ours: dict[str, Array], theirs: Any) -> bool:
        return np.array_equal(ours[size], np.ravel(theirs))

    peers = [
        Peer("ITK", itk(itk_measure, labels, image), same_sizes),
        Peer("DIPlib", diplib_sizes, same_sizes),
    ]
    return Row(name, lambda: vt.measure(labels, image), peers, target)


def rows(side: int) -> Iterator[Row]:
    image = inputs.field(side)
    yield Row(
        "nuclei", lambda: vt.nuclei(image), [Peer("OpenCV", lambda: opencv_chain(image), similar_count)], 8
    )
    yield measure_row("measure", vt.nuclei(image).labels, image, 10)
    volume = inputs.nuclei_volume(inputs.volume_shape(side))
    yield measure_row("measure 3-D", vt.label(volume > vt.threshold(volume)), volume, 2)
