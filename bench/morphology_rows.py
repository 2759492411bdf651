"""Reconstruction and its relatives."""

from collections.abc import Iterator

import diplib as dip
import fill_voids
import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from skimage import filters, morphology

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


def two_phase_in_scipy(image: Array, low: float, high: float) -> Array:
    """The definition in whole-image passes: no library offers it."""
    cross = ndimage.generate_binary_structure(image.ndim, 1).astype(np.uint8)
    phases = [image < low, image >= high]

    def votes(mask: Array) -> Array:
        return ndimage.convolve(mask.view(np.uint8), cross, mode="constant")

    neighbours = votes(np.ones(image.shape, bool)) - 1
    for of_all in (True, False):
        while True:
            counts, undecided = [votes(phase) for phase in phases], ~(phases[0] | phases[1])
            won = [
                undecided & (counts[k] > (neighbours - counts[k] if of_all else counts[1 - k]))
                for k in (0, 1)
            ]
            if not any(each.any() for each in won):
                break
            phases = [phase | each for phase, each in zip(phases, won, strict=True)]
    return phases[1] | (~phases[0] & (image >= (low + high) / 2))


def threshold_rows(side: int) -> Iterator[Row]:
    tissue = inputs.tissue(side)
    peers = [
        Peer("DIPlib", lambda: dip.BinaryPropagation(tissue > 170, tissue > 120, 1)),
        Peer("scikit-image", lambda: filters.apply_hysteresis_threshold(tissue, 120, 170)),
    ]
    yield Row("hysteresis", lambda: vt.hysteresis(tissue, 120, 170), peers)
    volume = inputs.ct_volume(round(side ** (2 / 3)))
    low, high = vt.threshold(volume, "two_level_otsu")
    peer = Peer("SciPy", lambda: two_phase_in_scipy(volume, low, high))
    yield Row("two_phase", lambda: vt.two_phase(volume, low, high), [peer])


def skeleton_row(name: str, mask: Array) -> Row:
    def same_objects(ours: Array, theirs: Array) -> bool:
        """Each library has its own skeleton, so all are checked to be thinner, and ours to keep objects."""
        thin = all((each <= mask).all() and each.sum() < mask.sum() for each in (ours, np.asarray(theirs)))
        return thin and vt.label(ours).max() == vt.label(mask).max()

    peers = [
        Peer("DIPlib", lambda: dip.EuclideanSkeleton(mask), same_objects),
        Peer("scikit-image", lambda: morphology.skeletonize(mask), same_objects),
    ]
    return Row(name, lambda: vt.skeleton(mask), peers)


def rows(side: int) -> Iterator[Row]:
    yield from reconstruct_rows(side)
    yield from fill_rows(side)
    yield from threshold_rows(side)
    yield skeleton_row("skeleton, nuclei", inputs.nuclei_mask(side))
    yield skeleton_row("skeleton, tissue", inputs.tissue_mask(side))
    volume = inputs.nuclei_volume(inputs.volume_shape(side))
    yield skeleton_row("skeleton 3-D", volume > vt.threshold(volume))
    tissue = inputs.tissue(side)
    box = {"kernelRadius": [5, 5], "kernelType": sitk.sitkBox, "fullyConnected": True}
    peers = [
        Peer("ITK", itk(sitk.OpeningByReconstruction, tissue, **box)),
        Peer("DIPlib", lambda: dip.OpeningByReconstruction(tissue, dip.SE(11, "rectangular"), 2)),
    ]
    yield Row("opening_by_reconstruction", lambda: vt.opening_by_reconstruction(tissue, 5, "box"), peers)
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
