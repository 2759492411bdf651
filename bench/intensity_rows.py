"""Filters, histograms and thresholds."""

from collections.abc import Iterator

import cv2
import diplib as dip
import numpy as np
from skimage import filters, morphology

import voxtide as vt
from voxtide._arguments import Array

from . import imagej, inputs
from .harness import Peer, Row, mostly_equal, within


def gaussian_row(image: Array, sigma: int) -> Row:
    # OpenCV rounds its weights to 8 or 16 bits.
    close = within(1 if image.dtype != np.uint16 else 2)
    peers = [Peer("DIPlib", lambda: dip.GaussFIR(image, [sigma], [0], ["zero order"], 4), close)]
    if image.ndim == 2:
        size = (8 * sigma + 1,) * 2
        peers += [
            Peer(
                "OpenCV", lambda: cv2.GaussianBlur(image, size, sigma, borderType=cv2.BORDER_REPLICATE), close
            )
        ]
    return Row(
        f"gaussian {image.ndim}-D {image.dtype}, sigma {sigma}", lambda: vt.gaussian(image, sigma), peers
    )


def erode_row(image: Array, radius: int, shape: str) -> Row:
    side = 2 * radius + 1
    footprint = morphology.disk(radius) if shape == "ball" else np.ones((side, side), np.uint8)
    element = dip.SE(footprint.astype(bool)) if shape == "ball" else dip.SE(side, "rectangular")
    peers = [
        Peer("OpenCV", lambda: cv2.erode(image, footprint)),
        Peer("DIPlib", lambda: dip.Erosion(image, element)),
    ]
    return Row(f"erode {shape}, radius {radius}", lambda: vt.erode(image, radius, shape), peers)


def rows(side: int) -> Iterator[Row]:
    field, tissue = inputs.field(side), inputs.tissue(side)
    ball = Peer("ImageJ", lambda: imagej.rolling_ball([(field, 50, False)], repeats=3)[0], within(1))
    yield Row("subtract_background", lambda: vt.subtract_background(field, 50), [ball], 30)

    def diplib_paraboloid() -> Array:
        opened = dip.Opening(field.astype(np.float32), dip.SE(10, "parabolic"))
        return (field - np.asarray(opened) + 0.5).astype(np.uint16)

    peer = Peer("DIPlib", diplib_paraboloid, mostly_equal(0.9))
    yield Row(
        "subtract_background paraboloid", lambda: vt.subtract_background(field, 50, "paraboloid"), [peer]
    )

    for image in (tissue, field, field.astype(np.float32), inputs.electron_volume(inputs.volume_shape(side))):
        yield gaussian_row(image, 2)
    for shape in ("ball", "box"):
        for radius in (2, 10, 50):
            yield erode_row(field, radius, shape)

    counted = Peer(
        "OpenCV",
        lambda: cv2.calcHist([field], [0], None, [65536], [0, 65536]),
        lambda ours, theirs: np.array_equal(ours.counts, np.trim_zeros(theirs.ravel())),
    )
    yield Row("histogram", lambda: vt.histogram(field), [counted])
    otsu = Peer("OpenCV", lambda: cv2.threshold(field, 0, 1, cv2.THRESH_OTSU)[1])
    yield Row("threshold otsu, with the mask", lambda: vt.binarize(field, vt.threshold(field)), [otsu])
    li = Peer("scikit-image", lambda: filters.threshold_li(field), within(0.01))
    yield Row("threshold li", lambda: vt.threshold(field, "li"), [li])
