"""Distances, labels and the watershed."""

from collections.abc import Iterator

import cc3d
import cv2
import diplib as dip
import edt
import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from skimage import segmentation

import voxtide as vt
from voxtide._arguments import Array

from . import inputs
from .harness import Peer, Row, mostly_equal, same_regions, within
from .peers import itk


def distance_row(name: str, mask: Array, target: float) -> Row:
    peers = [
        Peer("edt", lambda: edt.edt(mask, parallel=0), within(1e-3)),
        Peer("DIPlib", lambda: dip.EuclideanDistanceTransform(mask, "object", "separable"), within(1e-3)),
    ]
    if mask.ndim == 2:
        pixels = mask.view(np.uint8)
        peers += [
            Peer(
                "OpenCV",
                lambda: cv2.distanceTransform(pixels, cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
                within(1e-3),
            )
        ]
    return Row(name, lambda: vt.distance(mask), peers, target)


def label_row(name: str, mask: Array) -> Row:
    peers = [
        Peer("cc3d", lambda: cc3d.connected_components(mask, connectivity=3**mask.ndim - 1), same_regions),
        # DIPlib misses some diagonal contacts in 3-D, so only its foreground is compared.
        Peer(
            "DIPlib",
            lambda: dip.Label(mask, mask.ndim),
            lambda ours, theirs: np.array_equal(ours > 0, np.asarray(theirs) > 0),
        ),
        Peer("SciPy", lambda: ndimage.label(mask, np.ones((3,) * mask.ndim))[0]),
    ]
    if mask.ndim == 2:
        peers += [Peer("OpenCV", lambda: cv2.connectedComponents(mask.view(np.uint8))[1], same_regions)]
    return Row(name, lambda: vt.label(mask), peers)


def distance_rows(side: int) -> Iterator[Row]:
    mask = inputs.nuclei_mask(side)
    yield distance_row("distance, nuclei", mask, 8)
    yield distance_row("distance, background", ~mask, 3)
    volume = inputs.ct_volume(round(side ** (2 / 3)))
    yield distance_row("distance 3-D", volume <= vt.threshold(volume), 5)
    for metric, norm in (("cityblock", cv2.DIST_L1), ("chessboard", cv2.DIST_C)):
        for name, pixels in (("nuclei", mask), ("background", ~mask)):
            peer = Peer("OpenCV", lambda p=pixels, n=norm: cv2.distanceTransform(p.view(np.uint8), n, 3))
            yield Row(
                f"distance {metric}, {name}", lambda p=pixels, m=metric: vt.distance(p, metric=m), [peer]
            )


def nearest_rows(side: int) -> Iterator[Row]:
    labels = vt.label(inputs.nuclei_mask(side))
    outside = labels == 0

    def opencv_nearest() -> tuple[Array, Array]:
        """Only its 5 x 5 approximation returns the nearest pixel."""
        return cv2.distanceTransformWithLabels(
            outside.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )

    def opencv_expand(limit: float) -> Array:
        distance, numbers = opencv_nearest()
        return np.append(np.uint32(0), labels[~outside])[numbers] * (distance <= limit)

    def same_object(ours: Array, indices: Array) -> bool:
        return bool(np.mean(labels.flat[ours] == labels.flat[indices]) > 0.97)

    peers = [
        Peer(
            "OpenCV",
            opencv_nearest,
            lambda ours, found: same_object(ours, np.flatnonzero(~outside)[found[1] - 1]),
        ),
        Peer(
            "SciPy",
            lambda: ndimage.distance_transform_edt(outside, None, False, True),
            lambda ours, found: same_object(ours, np.ravel_multi_index(found, labels.shape)),
        ),
    ]
    yield Row("nearest", lambda: vt.nearest(outside), peers)
    for limit in (5, np.inf):
        peers = [
            Peer("OpenCV", lambda d=limit: opencv_expand(d), mostly_equal(0.97)),
            Peer("scikit-image", lambda d=limit: segmentation.expand_labels(labels, d), mostly_equal(0.99)),
        ]
        yield Row(f"expand_labels, distance {limit}", lambda d=limit: vt.expand_labels(labels, d), peers)


def watershed_rows(side: int) -> Iterator[Row]:
    mask = inputs.nuclei_mask(side)
    relief = -vt.gaussian(vt.distance(mask), 1.5)
    seeds = vt.label(vt.h_minima(relief, 0.5) & mask)
    peers = [
        Peer(
            "DIPlib",
            lambda: dip.SeededWatershed(relief, seeds, mask, 1, -1, 0, {"labels", "no gaps"}),
            mostly_equal(0.99),
        ),
        Peer("scikit-image", lambda: segmentation.watershed(relief, seeds, mask=mask), mostly_equal(0.99)),
    ]
    yield Row("watershed in a mask", lambda: vt.watershed(relief, seeds, mask), peers, 20)

    def as_many(ours: Array, theirs: Array) -> bool:
        return abs(len(np.unique(theirs)) / int(ours.max()) - 1) < 0.02

    tissue = inputs.tissue(side // 2)
    peers = [
        Peer("ITK", itk(sitk.MorphologicalWatershed, tissue, markWatershedLine=False), as_many),
        Peer(
            "DIPlib", lambda: dip.Watershed(tissue, None, 1, 0, 0, {"labels", "correct", "no gaps"}), as_many
        ),
    ]
    yield Row("watershed from all minima", lambda: vt.watershed(tissue), peers, 10)


def rows(side: int) -> Iterator[Row]:
    yield from distance_rows(side)
    yield from nearest_rows(side)
    yield from watershed_rows(side)
    yield label_row("label", inputs.tissue_mask(side))
    volume = inputs.electron_volume(inputs.volume_shape(side))
    yield label_row("label 3-D", volume > vt.threshold(volume))
    labels = vt.label(inputs.nuclei_mask(side))
    peers = [
        Peer("DIPlib", lambda: dip.EdgeObjectsRemove(labels, 2)),
        Peer("scikit-image", lambda: segmentation.clear_border(labels)),
    ]
    yield Row("clear_border", lambda: vt.clear_border(labels), peers)
