"""A labelled field as other microscopes and cameras might record it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image
from scipy import ndimage

import voxtide as vt
from voxtide._arguments import Array

Pair = tuple[Array, Array]


def contrast(image: Array, truth: Array) -> float:
    """The height of a typical nucleus above the background."""
    return float(np.median(image[truth > 0]) - np.median(image[truth == 0]))


def rescaled(factor: float, image: Array, truth: Array) -> Pair:
    size = (round(image.shape[1] * factor), round(image.shape[0] * factor))
    method = Image.Resampling.BOX if factor < 1 else Image.Resampling.BILINEAR
    labels = Image.fromarray(truth.astype(np.int32)).resize(size, Image.Resampling.NEAREST)
    return np.asarray(Image.fromarray(image).resize(size, method)), np.asarray(labels)


def camera(image: Array, truth: Array) -> Pair:
    photons = np.random.default_rng(0).poisson(image * (500 / contrast(image, truth)))
    return np.minimum(photons * 2 + 2000, 65_535).astype(np.uint16), truth


def dimmed(image: Array, truth: Array) -> Pair:
    return np.round(image * (6 / contrast(image, truth))).astype(np.uint8), truth


def noisy(image: Array, truth: Array) -> Pair:
    return np.random.default_rng(0).poisson(image * (8 / contrast(image, truth)) + 2).astype(np.uint16), truth


def saturated(image: Array, truth: Array) -> Pair:
    return np.minimum(image, np.median(image[truth > 0])).astype(image.dtype), truth


def blurred(image: Array, truth: Array) -> Pair:
    radius = np.sqrt(np.median(vt.measure(truth)["area"]) / np.pi)
    return vt.gaussian(image, radius / 6), truth


def shaded(image: Array, truth: Array) -> Pair:
    """A glow as bright as the nuclei, under light that falls to a third in one corner."""
    y, x = np.ogrid[0 : 1 : 1j * image.shape[0], 0 : 1 : 1j * image.shape[1]]  # type: ignore[misc]
    light = np.exp(-1.3 * ((y - 0.4) ** 2 + (x - 0.3) ** 2))
    return ((image + contrast(image, truth)) * light).astype(np.float32), truth


def hot_pixels(image: Array, truth: Array) -> Pair:
    is_hot = np.random.default_rng(0).random(image.shape) < 5e-4
    return np.where(is_hot, 65_535, image * np.uint16(16)).astype(np.uint16), truth


def rotated(image: Array, truth: Array) -> Pair:
    """With a camera's offset, so that the empty corners are far darker than the background."""
    return ndimage.rotate(image + np.uint16(100), 30, order=1), ndimage.rotate(truth, 30, order=0)


DEGRADATIONS: dict[str, Callable[[Array, Array], Pair]] = {
    "half the size": partial(rescaled, 0.5),
    "twice the size": partial(rescaled, 2),
    "16-bit camera": camera,
    "nuclei of 6 grey levels": dimmed,
    "nuclei of 8 photons": noisy,
    "saturated": saturated,
    "out of focus": blurred,
    "shaded": shaded,
    "hot pixels": hot_pixels,
    "rotated by 30 degrees": rotated,
}
