"""The nuclei job on files and whole plates."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from . import _arguments as check
from . import _core
from ._arguments import PerAxis, Progress
from ._files import Path as FileName


class Batch(NamedTuple):
    """The totals of a run, why each failed field failed, and what was recognised or assumed."""

    fields: int
    objects: int
    flagged: int
    resumed: int
    errors: dict[Path, str]
    notes: list[str]


def nuclei_batch(
    inputs: FileName | Iterable[FileName],
    output: FileName,
    *,
    recipe: FileName | None = None,
    channel: str | int | None = None,
    pattern: str | None = None,
    ring: float | None = None,
    names: Literal["voxtide", "cellprofiler"] | None = None,
    spacing: PerAxis | None = None,
    exclude_border: bool | None = None,
    threads: int | None = None,
    device: str | None = None,
    progress: Progress = None,
    **parameters: float | None,
) -> Batch:
    """Run `nuclei` on files, folders or whole plates, and write what `voxtide nuclei` writes into `output`.

    `parameters` are those of `nuclei`, such as `diameter`. What is given wins over the `recipe`. A field that
    fails is listed in `.errors`, and the others go on. docs/plates.md has the details.
    """
    files = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    numbers = parameters | {"ring": ring}
    texts = {"channel": channel, "pattern": pattern, "names": names}
    given: dict[str, object] = {
        name: check.number(name, value) for name, value in numbers.items() if value is not None
    }
    given |= {name: str(value) for name, value in texts.items() if value is not None}
    if spacing is not None:
        given["spacing"] = check.spacing(spacing)
    if exclude_border is not None:
        given["exclude_border"] = bool(exclude_border)
    return Batch(*_core.nuclei_batch(check.run(threads, device, progress), files, output, recipe, given))
