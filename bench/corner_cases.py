"""Inputs for the search for slow corners. Nothing else in the benchmarks uses their source images."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import tifffile

import voxtide as vt
from voxtide._arguments import Array

from .inputs import DATA, mosaic

SIDE = 2048
SQUARE = (SIDE, SIDE)


class Case:
    """A grey image, and the other inputs that follow from it, all in one layout."""

    def __init__(self, image: Array, layout: Callable[[Array], Array] = np.asarray) -> None:
        self.layout = layout
        self.image = layout(image)
        self.plain = image
        self.level = vt.threshold(image) if image.max() > image.min() else 0

    @cached_property
    def mask(self) -> Array:
        return self.layout(self.plain > self.level)

    @cached_property
    def outside(self) -> Array:
        return self.layout(self.plain <= self.level)

    @cached_property
    def labels(self) -> Array:
        return self.layout(vt.label(self.mask))

    @cached_property
    def marker(self) -> Array:
        return self.layout(np.maximum(self.plain, self.plain.min() + 10) - 10)


def cells(shape: tuple[int, ...], dtype: str = "uint16") -> Array:
    """Stained cells; in a volume, each plane is the one before, shifted."""
    picture = tifffile.imread(DATA / "hcs/bbbc022/IXMtest_A02_s9.tif")[0]
    if np.dtype(dtype).itemsize == 1:
        picture = picture / picture.max() * 100
    if len(shape) == 3:
        picture = np.stack([np.roll(picture, (2 * z, 3 * z), (0, 1)) for z in range(64)])
    return mosaic(picture.astype(dtype), shape)


def drawn(is_lit: Callable[[Array, Array], Array]) -> Case:
    return Case(np.broadcast_to(is_lit(*np.ogrid[:SIDE, :SIDE]), SQUARE).astype(np.uint16) * 200)


SHAPES = [(256, 256), SQUARE, (8192, 8192), (2047, 2049), (1 << 18, 16), (16, 1 << 18)]
SHAPES += [(3, 1184, 1184), (160, 160, 160), (4096, 32, 32), (720, 720, 8)]
TYPES = ["uint8", "int8", "int16", "uint32", "int32", "float32", "float64"]

CASES: dict[str, Callable[[], Case]] = {
    **{"x".join(map(str, shape)): lambda shape=shape: Case(cells(shape)) for shape in SHAPES},
    **{dtype: lambda dtype=dtype: Case(cells(SQUARE, dtype)) for dtype in TYPES},
    "transposed": lambda: Case(cells(SQUARE), np.asfortranarray),
    "strided": lambda: Case(cells(SQUARE), lambda image: np.repeat(image, 3, -1)[..., ::3]),
    "reversed": lambda: Case(cells(SQUARE), lambda image: image[::-1, ::-1]),
    "empty": lambda: drawn(lambda y, x: y < 0),
    "dots": lambda: drawn(lambda y, x: (y % 701 == 350) & (x % 613 == 300)),
    "one disc": lambda: drawn(lambda y, x: np.hypot(y - SIDE / 2, x - SIDE / 2) < 0.45 * SIDE),
    "tiny objects": lambda: drawn(lambda y, x: (y % 2 == 0) & (x % 2 == 0)),
    "checkerboard": lambda: drawn(lambda y, x: (y + x) % 2 == 0),
    "noise": lambda: Case(np.random.default_rng(0).integers(0, 4096, SQUARE, np.uint16)),
}
