"""Reconstruction and its relatives."""

from collections.abc import Iterator

import diplib as dip
import fill_voids
import numpy as np
import SimpleITK as sitk

import voxtide as vt
from voxtide._arguments import Array

from . import inputs
from .harness import Peer, Row, mostly_equal, within
from .nuclei_rows import opencv_fill
from .peers import itk, leptonica_reconstruct


def reconstruct_row(name: str, marker: Array, mask: Array, target: float) -> Row:
    peers = [
        # ITK takes floats that are a few ulps apart for equal.
        Peer("ITK", itk(sitk.ReconstructionByDilation, marker, mask, fullyConnected=True), within(2e-4)),
        Peer("DIPlib", lambda: dip.MorphologicalReconstruction(marker, mask, mask.ndim)),
    ]
    if mask.ndim == 2 and mask.dtype == np.uint8:
        peers += [Peer("Leptonica", lambda: leptonica_reconstruct(marker, mask, 2))]
    return Row(name, lambda: vt.reconstruct(marker, mask), peers, target)


def lowered(image: Array) -> Array:
    return np.maximum(image, 30) - 30


def reconstruct_rows(side: int) -> Iterator[Row]:
    tissue = inputs.tissue(side)
    yield reconstruct_row("reconstruct uint8", lowered(tissue), tissue, 15)
    smooth = vt.gaussian(inputs.tissue(side // 2).astype(np.float32), 1)
    yield reconstruct_row("reconstruct float32", smooth - 30, smooth, 6)
    volume = inputs.electron_volume(inputs.volume_shape(side))
    yield reconstruct_row("reconstruct 3-D", lowered(volume), volume, 20)
    for name, corridor in (("spiral", inputs.spiral(side)), ("serpentine", inputs.serpentine(side))):
        start = np.zeros_like(corridor)
        start[0, 0] = corridor[0, 0]
        yield reconstruct_row(f"reconstruct {name}", start, corridor, 1)


def fill_rows(side: int) -> Iterator[Row]:
    tissue, mask = inputs.tissue(side), inputs.tissue_mask(side)
    border = tissue.copy()
    border[1:-1, 1:-1] = 255
    peers = [
        Peer("ITK", itk(sitk.GrayscaleFillhole, tissue)),
        Peer("DIPlib", lambda: dip.MorphologicalReconstruction(border, tissue, 1, "erosion")),
        Peer(
            "Leptonica",
            lambda: leptonica_reconstruct(~border, ~tissue, 1),
            lambda a, b: np.array_equal(a, ~b),
        ),
    ]
    yield Row("fill_holes grey", lambda: vt.fill_holes(tissue), peers, 50)
    peers = [
        Peer("OpenCV", lambda: opencv_fill(mask.view(np.uint8)), lambda a, b: np.array_equal(a, b != 0)),
        Peer("fill_voids", lambda: fill_voids.fill(mask)),
    ]
    yield Row("fill_holes binary", lambda: vt.fill_holes(mask), peers, 4)


def rows(side: int) -> Iterator[Row]:
    yield from reconstruct_rows(side)
    yield from fill_rows(side)
    tissue = inputs.tissue(side)
    peers = [
        Peer("ITK", itk(sitk.RegionalMaxima, tissue, fullyConnected=True, flatIsMaxima=False)),
        Peer("DIPlib", lambda: dip.Maxima(tissue, 2), mostly_equal(0.999)),
    ]
    yield Row("regional_maxima", lambda: vt.regional_maxima(tissue), peers)
    peers = [
        Peer(
            "ITK",
            itk(
                lambda image: sitk.RegionalMaxima(
                    sitk.ReconstructionByDilation(sitk.Maximum(image, 30) - 30, image, True),
                    fullyConnected=True,
                ),
                tissue,
            ),
        ),
        Peer("DIPlib", lambda: dip.Maxima(dip.HMaxima(tissue, 30, 2), 2), mostly_equal(0.999)),
    ]
    yield Row("h_maxima", lambda: vt.h_maxima(tissue, 30), peers)
