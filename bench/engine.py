"""What each ingredient of the propagation engine buys, and how its time grows: `./run bench --engine`."""

import subprocess
import tempfile
from collections.abc import Callable

import numpy as np

import voxtide as vt
from voxtide._arguments import Array

from . import inputs
from .harness import best_time


def ingredients(side: int) -> None:
    tissue = inputs.tissue(side)
    border = ~tissue
    border[1:-1, 1:-1] = 0
    seeds = tissue * (np.random.default_rng(0).random(tissue.shape) < 1e-5)
    problems = {
        "A few seeds": (seeds, tissue, 2),
        "mask - 30": (np.maximum(tissue, 30) - 30, tissue, 2),
        "Grey fill_holes": (border, ~tissue, 1),
    }
    for name, (marker, mask, connectivity) in problems.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = [f"{folder}/marker.tif", f"{folder}/mask.tif"]
            vt.imwrite(paths[0], marker)
            vt.imwrite(paths[1], mask)
            print(f"\n{name}\n", flush=True)
            subprocess.run(["voxtide_ingredients", *paths, str(connectivity)], check=True)


def nanoseconds_a_pixel(corridor: Array) -> dict[str, float]:
    start = np.zeros_like(corridor)
    start[0, 0] = corridor[0, 0]
    walls, markers = ~corridor, start.astype(np.uint32)
    calls: dict[str, Callable[[], Array]] = {
        "reconstruct": lambda: vt.reconstruct(start, corridor),
        "fill_holes": lambda: vt.fill_holes(walls),
        "watershed": lambda: vt.watershed(walls, markers),
        "label": lambda: vt.label(corridor),
        "skeleton": lambda: vt.skeleton(corridor),
    }
    return {name: 1e9 * best_time(call, 0.5)[0] / corridor.size for name, call in calls.items()}


def growth(side: int) -> None:
    large = round(side * 10**0.5)
    print(f"\n| Operation | Corridor | ns a pixel at {side}² | At {large}² | Growth |\n|---|---|--:|--:|--:|")
    for make in (inputs.spiral, inputs.serpentine):
        before, after = nanoseconds_a_pixel(make(side)), nanoseconds_a_pixel(make(large))
        for name, time in before.items():
            print(
                f"| {name} | {make.__name__} | {time:.1f} | {after[name]:.1f} | {after[name] / time:.2f}x |",
                flush=True,
            )
