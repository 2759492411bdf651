"""ImageJ, from Debian's libij-java, as a peer for the benchmarks and a reference for the tests."""

import subprocess
import tempfile
from pathlib import Path

import tifffile

from voxtide._arguments import Array

from .harness import SelfTimed

JAR = Path("/usr/share/java/ij.jar")


def java(program: str, *arguments: object) -> str:
    """Run one of the programs beside this file, and return what it printed."""
    command = ["java", "-Djava.awt.headless=true", "-cp", JAR, Path(__file__).with_name(program), *arguments]
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def rolling_ball(cases: list[tuple[Array, float, bool]], repeats: int = 1) -> list[SelfTimed]:
    """Run Subtract Background on each (image, radius, light background), in one start of Java."""
    arguments: list[object] = [repeats]
    with tempfile.TemporaryDirectory() as folder:
        for index, (image, radius, light) in enumerate(cases):
            tifffile.imwrite(f"{folder}/in{index}.tif", image)
            arguments += [f"{folder}/in{index}.tif", f"{folder}/out{index}.tif", radius, light]
        times = java("RollingBall.java", *arguments).split()
        return [
            SelfTimed(tifffile.imread(f"{folder}/out{k}.tif"), float(time)) for k, time in enumerate(times)
        ]
