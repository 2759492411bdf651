"""ImageJ, from Debian's libij-java, as a peer for the benchmarks and a reference for the tests."""

import subprocess
import tempfile
from pathlib import Path

import tifffile

from voxtide._arguments import Array

from .harness import SelfTimed

JAR = Path("/usr/share/java/ij.jar")


def rolling_ball(cases: list[tuple[Array, float, bool]], repeats: int = 1) -> list[SelfTimed]:
    """Run Subtract Background on each (image, radius, light background), in one start of Java."""
    program = Path(__file__).with_name("RollingBall.java")
    command = ["java", "-Djava.awt.headless=true", "-cp", str(JAR), str(program), str(repeats)]
    with tempfile.TemporaryDirectory() as folder:
        for index, (image, radius, light) in enumerate(cases):
            tifffile.imwrite(f"{folder}/in{index}.tif", image)
            command += [f"{folder}/in{index}.tif", f"{folder}/out{index}.tif", str(radius), str(light)]
        times = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
        return [
            SelfTimed(tifffile.imread(f"{folder}/out{k}.tif"), float(time)) for k, time in enumerate(times)
        ]
