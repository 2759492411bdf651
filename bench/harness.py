"""What a benchmark row is, and how it is timed and checked."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Call = Callable[[], Any]
Check = Callable[[Any, Any], bool]

# The ratio that holds for everything without a target of its own.
USUAL_TARGET = 2.0


def equal(ours: Any, theirs: Any) -> bool:
    return np.array_equal(ours, np.asarray(theirs))


def within(tolerance: float) -> Check:
    return lambda ours, theirs: np.allclose(ours, np.asarray(theirs, np.float64), rtol=0, atol=tolerance)


def mostly_equal(share: float) -> Check:
    """For peers whose definition differs at ties or borders."""
    return lambda ours, theirs: bool(np.mean(ours == np.asarray(theirs)) >= share)


def same_regions(ours: Any, theirs: Any) -> bool:
    """Whether two label images differ only in their numbering."""
    theirs = np.asarray(theirs).astype(np.int64)
    renamed = np.zeros(int(ours.max()) + 1, np.int64)
    renamed[ours] = theirs
    return bool(ours.max() == theirs.max()) and np.array_equal(renamed[ours], theirs)


@dataclass
class SelfTimed:
    """The result of a peer in another process, which leaves out its own start-up and file transfer."""

    result: Any
    seconds: float


@dataclass
class Peer:
    name: str
    call: Call
    check: Check = equal


@dataclass
class Row:
    name: str
    ours: Call
    peers: list[Peer] = field(default_factory=list)
    target: float = USUAL_TARGET


def best_time(call: Call, seconds: float = 1.0) -> tuple[float, Any]:
    """Return the shortest of the calls that fit in `seconds`, allocation included, and the result."""
    times: list[float] = []
    result = None
    while (sum(times) < seconds and len(times) < 200) or (len(times) < 2 and sum(times) < 3 * seconds):
        del result
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        if isinstance(result, SelfTimed):
            return result.seconds, result.result
    return min(times), result
