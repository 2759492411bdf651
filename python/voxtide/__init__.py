"""Exact and fast biomedical image analysis.

Axes are in NumPy order, (z, y, x). Inputs are never changed. `connectivity` is 1 to ndim, and None is full.
Every operation takes `threads` (None: every core), `device`, and `progress` (a function of the fraction done,
or True to print it); none of them changes the result. Calls release the GIL, and stop on Ctrl-C.
"""

from ._core import use_vector_target, vector_targets
from ._core import version as __version__
from ._files import Info, imread, imwrite, info
from ._intensity import (
    Histogram,
    binarize,
    dilate,
    erode,
    gaussian,
    histogram,
    subtract_background,
    threshold,
)
from ._morphology import fill_holes, h_maxima, h_minima, reconstruct, regional_maxima, regional_minima
from ._nuclei import Nuclei, Sample, measure, nuclei, sample_nuclei
from ._regions import clear_border, distance, label, watershed

__all__ = [
    "Histogram",
    "Info",
    "Nuclei",
    "Sample",
    "__version__",
    "binarize",
    "clear_border",
    "dilate",
    "distance",
    "erode",
    "fill_holes",
    "gaussian",
    "h_maxima",
    "h_minima",
    "histogram",
    "imread",
    "imwrite",
    "info",
    "label",
    "measure",
    "nuclei",
    "reconstruct",
    "regional_maxima",
    "regional_minima",
    "sample_nuclei",
    "subtract_background",
    "threshold",
    "use_vector_target",
    "vector_targets",
    "watershed",
]
