"""Found labels against true ones."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from . import _arguments as check
from . import _core
from ._arguments import Progress


@dataclass(frozen=True)
class Score:
    """Each true object is matched, missed, merged, split or misshapen. docs/nuclei.md defines the kinds."""

    f1: float
    precision: float
    recall: float
    found: int
    truth: int
    matched: int
    missed: int
    merged: int
    split: int
    misshapen: int
    spurious: int


def score(
    found: ArrayLike,
    truth: ArrayLike,
    iou: float = 0.5,
    *,
    threads: int | None = None,
    device: str | None = None,
    progress: Progress = None,
) -> Score:
    """Match objects one to one where their intersection over union exceeds `iou`, and count the errors.

    Each image holds labels, a mask, or RGB colours on black, in 2-D or 3-D.

    >>> result = score([[1, 1, 1, 1, 0, 2]], [[1, 1, 2, 2, 0, 3]])
    >>> result.f1, result.merged
    (0.4, 2)
    """
    f1, precision, recall, counts = _core.score(
        check.run(threads, device, progress),
        check.array("found", found),
        check.array("truth", truth),
        check.number("iou", iou),
    )
    return Score(f1, precision, recall, **counts)
