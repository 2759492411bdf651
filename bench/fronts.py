"""Each operation through C++, Python and the command, with its files: `./run python -m bench.fronts`."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import voxtide as vt

from .corner_cases import Case, cells
from .harness import best_time

# The call in Python, and the command's arguments.
CALLS: dict[str, tuple[Callable[[Case], Any], str]] = {
    "nuclei": (lambda c: vt.nuclei(c.image), "image.tif -o results"),
    "measure": (lambda c: vt.measure(c.labels, c.image), "labels.tif --intensity image.tif -o out.csv"),
    "subtract_background": (lambda c: vt.subtract_background(c.image), "image.tif"),
    "gaussian": (lambda c: vt.gaussian(c.image, 2), "image.tif --sigma 2"),
    "erode": (lambda c: vt.erode(c.image, 5), "image.tif --radius 5"),
    "histogram": (lambda c: vt.histogram(c.image), "image.tif -o out.csv"),
    "threshold": (lambda c: vt.binarize(c.image, vt.threshold(c.image)), "image.tif"),
    "hysteresis": (lambda c: vt.hysteresis(c.image, 400, 800), "image.tif --low 400 --high 800"),
    "two_phase": (lambda c: vt.two_phase(c.image), "image.tif"),
    "reconstruct": (lambda c: vt.reconstruct(c.marker, c.image), "marker.tif --mask image.tif"),
    "opening_by_reconstruction": (lambda c: vt.opening_by_reconstruction(c.image, 5), "image.tif --radius 5"),
    "fill_holes": (lambda c: vt.fill_holes(c.image), "image.tif"),
    "h_maxima": (lambda c: vt.h_maxima(c.image, 30), "image.tif --h 30"),
    "regional_maxima": (lambda c: vt.regional_maxima(c.image), "image.tif"),
    "distance": (lambda c: vt.distance(c.mask), "mask.tif"),
    "nearest": (lambda c: vt.nearest(c.mask), "mask.tif"),
    "expand_labels": (lambda c: vt.expand_labels(c.labels, 5), "labels.tif --distance 5"),
    "skeleton": (lambda c: vt.skeleton(c.mask), "mask.tif"),
    "label": (lambda c: vt.label(c.mask), "mask.tif"),
    "clear_border": (lambda c: vt.clear_border(c.labels), "labels.tif"),
    "watershed": (lambda c: vt.watershed(c.image), "image.tif"),
}


def main(folder: Path, side: int) -> None:
    case = Case(cells((side, side)))
    for name in ("image", "marker", "mask", "labels"):
        vt.imwrite(folder / f"{name}.tif", getattr(case, name), compression="none")
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True, text=True)
    native = dict(line.split() for line in run(["voxtide_operations"]).stdout.splitlines())
    print("| Operation | C++ (ms) | Python (ms) | Command (ms) |\n|---|--:|--:|--:|")
    for name, (call, arguments) in CALLS.items():
        words = ["voxtide", name.replace("_", "-"), *arguments.split()]
        words += [] if "-o" in words else ["-o", "out.tif"]
        times = [
            float(native[name]),
            best_time(partial(call, case), 0.3)[0],
            best_time(partial(run, words), 0.3)[0],
        ]
        print(f"| {name} | {' | '.join(f'{1e3 * time:.3g}' for time in times)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=4096)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().side)
