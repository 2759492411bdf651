"""Image files."""

import os
import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as check
from . import _core
from ._arguments import Array, PerAxis, Progress

Path = str | os.PathLike[str]
Compression = Literal["none", "deflate", "lzw", "zstd", "packbits"]


@dataclass(frozen=True)
class Info:
    """What a file holds. `axes` has a letter for each axis: T, Z, C, Y, X, and S for colour samples.

    `origin` is that of an MRC map, along (z, y, x) and in angstroms. `notes` say what was assumed, and
    what was left out.
    """

    shape: tuple[int, ...]
    axes: str
    dtype: np.dtype[Any]
    spacing: tuple[float, ...] | None
    unit: str | None
    format: str
    channel_names: tuple[str, ...]
    origin: tuple[float, ...] | None
    notes: tuple[str, ...]

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


def info(path: Path) -> Info:
    """Describe what `imread` would return, from the file's headers alone."""
    shape, axes, dtype, spacing, unit, file_format, names, origin, notes = _core.info(os.fspath(path))
    return Info(
        tuple(shape),
        axes,
        np.dtype(dtype),
        tuple(spacing) or None,
        unit or None,
        file_format,
        tuple(names),
        tuple(origin) or None,
        tuple(notes),
    )


def imread(
    path: Path,
    channel: int | None = None,
    *,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
) -> Array:
    """Read a TIFF, MRC, NIfTI, DICOM, PNG or JPEG file, or a folder of slices.

    Slices come in numeric order, and those of a DICOM series by position, with a warning if they make no
    even grid. NIfTI and DICOM values are rescaled as the file says. `channel` keeps one channel or colour,
    counted from 0. `info` names the axes.
    """
    image, doubts = _core.imread(
        check.run(threads, device, progress), os.fspath(path), check.optional_integer("channel", channel)
    )
    for doubt in doubts:
        warnings.warn(f"{os.fspath(path)}: {doubt}", stacklevel=2)
    return image


def imwrite(
    path: Path,
    array: ArrayLike,
    spacing: PerAxis | None = None,
    unit: str | None = "um",
    axes: str | None = None,
    compression: Compression = "deflate",
    tile: int | None = None,
    bigtiff: bool = False,
    *,
    pyramid: Literal["none", "subsample", "mean"] = "none",
    like: Path | None = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
) -> None:
    """Write a TIFF, OME-TIFF, MRC, NIfTI (.nii, .nii.gz) or PNG file, which appears whole or not at all.

    Values are never scaled or wrapped: what the format cannot hold raises OSError. `like` names a file whose
    pixel size and MRC origin or NIfTI orientation are taken over, so that the new file lies exactly over it.
    `pyramid` adds levels of half the size each to a TIFF; labels must be subsampled.
    """
    _core.imwrite(
        check.run(threads, device, progress),
        os.fspath(path),
        check.array("array", array),
        check.spacing(spacing),
        check.text("unit", unit or ""),
        check.text("axes", axes or ""),
        check.text("compression", compression),
        check.optional_integer("tile", tile),
        bool(bigtiff),
        check.text("pyramid", pyramid),
        None if like is None else os.fspath(like),
    )
