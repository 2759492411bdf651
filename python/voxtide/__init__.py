"""Exact and fast biomedical image analysis.

Axes are in NumPy order, (z, y, x). Inputs are never changed. `connectivity` is 1 to ndim, and None is full.
Every operation takes `threads` (None: every core), `device`, and `progress` (a function of the fraction done,
or True to print it); none of them changes the result. Calls release the GIL, and stop on Ctrl-C.

`device` is "cpu", "gpu", "cuda[:N]", "opencl[:N]" or "all" (the CPU and every GPU together). By default an
operation runs where its images are: on the CPU for NumPy arrays, and on their card for CuPy and PyTorch
arrays, which also come back as such.

Images may be larger than memory: file names, or sliceable arrays such as zarr's. `out` takes the result in
the same way, `memory` is a cap such as "2G", and `tile` forces tiles of that side. The result stays the same.
"""

from . import tomo
from ._batch import Batch, nuclei_batch
from ._core import DeviceArray, release_device_memory, use_vector_target, vector_targets
from ._core import version as __version__
from ._devices import Device, devices, to_device
from ._files import Info, imread, imwrite, info
from ._fuzzy import EmSample, FuzzySegmentation, fuzzy_affinities, fuzzy_segment, read_seeds, sample_em
from ._intensity import (
    Histogram,
    binarize,
    dilate,
    erode,
    gaussian,
    histogram,
    hysteresis,
    subtract_background,
    threshold,
    two_phase,
)
from ._mean_shift import MeanShift, Segments, estimate_bandwidth, mean_shift_segment
from ._morphology import (
    closing_by_reconstruction,
    fill_holes,
    h_maxima,
    h_minima,
    opening_by_reconstruction,
    reconstruct,
    regional_maxima,
    regional_minima,
    skeleton,
)
from ._nuclei import Nuclei, Sample, measure, nuclei, nuclei_diameter, sample_nuclei
from ._regions import clear_border, distance, expand_labels, label, nearest, watershed
from ._score import Score, score
from ._tissue import TissueSample, sample_tissue, tissue_nuclei

__all__ = [
    "Batch",
    "Device",
    "DeviceArray",
    "EmSample",
    "FuzzySegmentation",
    "Histogram",
    "Info",
    "MeanShift",
    "Nuclei",
    "Sample",
    "Score",
    "Segments",
    "TissueSample",
    "__version__",
    "binarize",
    "clear_border",
    "closing_by_reconstruction",
    "devices",
    "dilate",
    "distance",
    "erode",
    "estimate_bandwidth",
    "expand_labels",
    "fill_holes",
    "fuzzy_affinities",
    "fuzzy_segment",
    "gaussian",
    "h_maxima",
    "h_minima",
    "histogram",
    "hysteresis",
    "imread",
    "imwrite",
    "info",
    "label",
    "mean_shift_segment",
    "measure",
    "nearest",
    "nuclei",
    "nuclei_batch",
    "nuclei_diameter",
    "opening_by_reconstruction",
    "read_seeds",
    "reconstruct",
    "regional_maxima",
    "regional_minima",
    "release_device_memory",
    "sample_em",
    "sample_nuclei",
    "sample_tissue",
    "score",
    "skeleton",
    "subtract_background",
    "threshold",
    "tissue_nuclei",
    "to_device",
    "tomo",
    "two_phase",
    "use_vector_target",
    "vector_targets",
    "watershed",
]
