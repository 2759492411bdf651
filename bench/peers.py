"""Calls into the peers that several rows share."""

import ctypes
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import SimpleITK as sitk

from voxtide._arguments import Array

from .harness import Call, SelfTimed


def itk(function: Callable[..., Any], *arrays: Array, **options: Any) -> Call:
    """Time an ITK filter alone: its images are converted outside the clock."""

    def call() -> SelfTimed:
        images = [
            sitk.GetImageFromArray(each.view(np.uint8) if each.dtype == bool else each) for each in arrays
        ]
        times = []
        for _ in range(2):
            start = time.perf_counter()
            result = function(*images, **options)
            times.append(time.perf_counter() - start)
        pixels = sitk.GetArrayFromImage(result) if isinstance(result, sitk.Image) else result
        return SelfTimed(pixels, min(times))

    return call


def leptonica_reconstruct(marker: Array, mask: Array, connectivity: int) -> SelfTimed:
    """Time pixSeedfillGray on 8-bit images whose width is a multiple of 4."""
    library = ctypes.CDLL("liblept.so.5")
    library.pixCreate.restype = ctypes.c_void_p
    library.pixGetData.restype = ctypes.POINTER(ctypes.c_uint32)
    height, width = mask.shape
    handles = [ctypes.c_void_p(library.pixCreate(width, height, 8)) for _ in range(2)]
    # Leptonica packs pixels into words with the first in the top byte.
    words = [np.ctypeslib.as_array(library.pixGetData(handle), (height, width // 4)) for handle in handles]
    times = []
    for _ in range(2):
        words[0][:], words[1][:] = marker.view(">u4"), mask.view(">u4")
        start = time.perf_counter()
        library.pixSeedfillGray(handles[0], handles[1], 4 * connectivity)
        times.append(time.perf_counter() - start)
    result = words[0].astype(">u4").view(np.uint8)
    for handle in handles:
        library.pixDestroy(ctypes.byref(handle))
    return SelfTimed(result, min(times))
