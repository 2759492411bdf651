"""The nuclei job, measurements and generated data."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as check
from . import _core
from ._arguments import Array, Labels, PerAxis, Progress
from ._devices import takes_device_arrays
from ._tiles import Call, Channel, Image, Memory, is_sliceable

Table = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Nuclei:
    """The labels, the columns of `measure`, and the arguments that give this result again."""

    labels: Labels
    table: Table
    parameters: dict[str, Any]

    @property
    def count(self) -> int:
        return len(self.table["label"])


class Sample(NamedTuple):
    """A generated image and its true objects."""

    image: NDArray[np.uint16]
    labels: Labels


def split_channels(labels: Any, intensity: Image | Mapping[str, Image] | None) -> dict[str, Any]:
    """Name each channel of `intensity`. Nothing is read."""
    if intensity is None:
        return {}
    if isinstance(intensity, Mapping):
        return {str(name): image for name, image in intensity.items()}
    if isinstance(intensity, str | os.PathLike):
        return {"": intensity}
    stack: Any = (
        intensity if is_sliceable(intensity) else check.array("intensity", cast(ArrayLike, intensity))
    )
    if len(stack.shape) != labels.ndim + 1:
        return {"": stack}
    last, first = stack.shape[:-1] == labels.shape, stack.shape[1:] == labels.shape
    if first == last:
        problem = "could have its channels first or last; pass a dict" if first else "does not fit"
        raise ValueError(f"intensity of shape {stack.shape}, for labels of shape {labels.shape}, {problem}")
    axis = 0 if first else labels.ndim
    if isinstance(stack, _core.DeviceArray):
        return {str(index): _core.slice(stack, axis, index) for index in range(stack.shape[axis])}
    if isinstance(stack, np.ndarray) or hasattr(stack, "__dask_graph__"):
        return {str(index): stack[(slice(None),) * axis + (index,)] for index in range(stack.shape[axis])}
    return {str(index): Channel(stack, axis, index) for index in range(stack.shape[axis])}


@takes_device_arrays
def measure(
    labels: Image,
    intensity: Image | Mapping[str, Image] | None = None,
    spacing: PerAxis | None = None,
    *,
    threads: int | None = None,
    device: str | None = None,
    progress: Progress = None,
    tile: int | None = None,
    memory: Memory = None,
) -> Table:
    """Measure each labelled object, and return a dict of columns that `pandas.DataFrame` takes.

    `intensity` is one image, several along a first or last axis, or a dict of named ones, which give columns
    such as `intensity_mean_dapi`. Lengths are in units of `spacing`.

    >>> table = measure([[1, 1, 0, 2]], [[3, 5, 0, 9]])
    >>> table["area"].tolist(), table["intensity_mean"].tolist()
    ([2.0, 1.0], [4.0, 9.0])
    """
    call = Call(threads, device, progress, tile, memory)
    objects = call.array("labels", labels)
    channels = [
        (name, call.grey("intensity", image)) for name, image in split_channels(objects, intensity).items()
    ]
    return call(_core.measure, objects, channels, check.spacing(spacing))


@takes_device_arrays
def nuclei(
    image: ArrayLike,
    diameter: float | None = None,
    spacing: PerAxis | None = None,
    *,
    ball_radius: float | None = None,
    lower: float | None = None,
    upper: float | None = None,
    smoothing: float | None = None,
    peak_fraction: float | None = None,
    floor: float | None = None,
    max_hole_size: float | None = None,
    opening_radius: float | None = None,
    valley_weight: float | None = None,
    distance_smoothing: float | None = None,
    split_depth: float | None = None,
    min_size: float | None = None,
    min_border_size: float | None = None,
    max_size: float | None = None,
    exclude_border: bool = False,
    channel: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    progress: Progress = None,
) -> Nuclei:
    """Find and measure bright nuclei on a dark background, in 2-D or 3-D.

    Whatever is None is chosen from the image, and reported in `.parameters`. Giving `lower`, usually with
    `ball_radius` and `upper`, runs the published pipeline: rolling ball, thresholds, smoothed distance map
    and watershed. Lengths and sizes are in pixels, and `spacing` sets the table's unit. docs/nuclei.md
    explains each parameter.

    >>> image, truth = sample_nuclei((256, 256), count=12)
    >>> nuclei(image).count
    12
    """
    numbers = {
        "diameter": diameter,
        "ball_radius": ball_radius,
        "lower": lower,
        "upper": upper,
        "smoothing": smoothing,
        "peak_fraction": peak_fraction,
        "floor": floor,
        "max_hole_size": max_hole_size,
        "opening_radius": opening_radius,
        "valley_weight": valley_weight,
        "distance_smoothing": distance_smoothing,
        "split_depth": split_depth,
        "min_size": min_size,
        "min_border_size": min_border_size,
        "max_size": max_size,
    }
    given = {name: check.optional_number(name, value) for name, value in numbers.items()}
    colour, sizes = check.optional_integer("channel", channel), check.spacing(spacing)
    labels, table, chosen = _core.nuclei(
        check.run(threads, device, progress),
        check.grey("image", image),
        given,
        bool(exclude_border),
        colour,
        sizes,
    )
    others = {"exclude_border": bool(exclude_border), "channel": colour, "spacing": tuple(sizes) or None}
    return Nuclei(labels, table, {name: chosen[name] for name in numbers} | others)


@takes_device_arrays
def nuclei_diameter(
    image: ArrayLike,
    spacing: PerAxis | None = None,
    *,
    channel: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    progress: Progress = None,
) -> float | None:
    """The diameter that `nuclei` would choose, without segmenting; None for a field without nuclei.

    >>> nuclei_diameter(np.zeros((64, 64))) is None
    True
    """
    return _core.nuclei_diameter(
        check.run(threads, device, progress),
        check.grey("image", image),
        check.optional_integer("channel", channel),
        check.spacing(spacing),
    )


def sample_nuclei(
    shape: tuple[int, int] = (1024, 1024),
    count: int = 150,
    diameter: float = 26,
    seed: int = 0,
    *,
    threads: int | None = None,
    device: str | None = None,
    progress: Progress = None,
) -> Sample:
    """Generate a 16-bit field of stained nuclei with its true labels; fewer than `count` if it is full."""
    height, width = (check.integer("shape", length) for length in shape)
    number, size = check.integer("count", count), check.number("diameter", diameter)
    return Sample(
        *_core.sample_nuclei(
            check.run(threads, device, progress),
            height,
            width,
            number,
            size,
            check.integer("seed", seed, bits=64),
        )
    )
