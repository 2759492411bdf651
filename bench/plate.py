"""`voxtide nuclei` on a generated plate, beside ImageJ: `./run python -m bench.plate`."""

import argparse
import csv
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

import voxtide as vt

from .imagej import java

CORES = len(os.sched_getaffinity(0))
DISTINCT = 48


def link_plate(folder: Path, sources: list[Path], fields: int) -> list[Path]:
    """Lay out a plate of 384 wells, with as many sites as it takes."""
    folder.mkdir()
    files = [
        folder / f"P_{chr(65 + k % 384 // 24)}{k % 24 + 1:02}_s{k // 384 + 1}_w1.tif" for k in range(fields)
    ]
    for k, file in enumerate(files):
        os.link(sources[k % len(sources)], file)
    return files


def run_ours(plate: Path) -> tuple[float, float]:
    """Seconds, and peak MiB."""
    start = time.perf_counter()
    command = ["time", "-f", "%M", "voxtide", "nuclei", str(plate), "-o", f"{plate}-results"]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return time.perf_counter() - start, int(said.split()[-1]) / 2**10


def run_imagej(files: list[Path], processes: int) -> tuple[float, int]:
    """Seconds without the start of Java, and the nuclei found."""

    def share(k: int) -> list[str]:
        return java(
            "NucleiChain.java", files[0].parent.parent / f"imagej{k}.csv", *files[k::processes]
        ).split()

    with ThreadPoolExecutor(processes) as pool:
        said = list(pool.map(share, range(processes)))
    return max(float(seconds) for seconds, _ in said), sum(int(count) for _, count in said)


def seconds_a_field(work: Callable[[int], object]) -> float:
    """With a field on each core, as in a run."""
    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(work, range(DISTINCT)))
    return (time.perf_counter() - start) / DISTINCT


def parts(files: list[Path], results: Path) -> tuple[float, float]:
    """The seconds of computing alone, and of decoding and encoding alone."""
    with open(results / "images.csv", newline="") as table:
        diameter = float(next(csv.DictReader(table))["diameter"])
    images = [vt.imread(file) for file in files[:DISTINCT]]
    labels = [vt.imread(results / "labels" / file.name) for file in files[:DISTINCT]]
    overlays = [np.asarray(Image.open(results / f"overlays/{file.stem}.png")) for file in files[:DISTINCT]]

    def codecs(k: int) -> None:
        vt.imread(files[k], threads=1)
        vt.imwrite(results / f"{k}.tif", labels[k], threads=1)
        vt.imwrite(results / f"{k}.png", overlays[k], threads=1)

    return seconds_a_field(lambda k: vt.nuclei(images[k], diameter, threads=1).count), seconds_a_field(codecs)


def main(folder: Path, compression: str, growth: list[int]) -> None:
    subprocess.run(
        ["voxtide", "sample", "nuclei", "-o", folder, "--size", "2048", "--fields", str(DISTINCT)], check=True
    )
    sources = sorted((folder / "images").iterdir())
    for source in sources:
        vt.imwrite(source, vt.imread(source), spacing=0.65, compression=compression)
    files = link_plate(folder / "plate", sources, 384)
    seconds, _ = run_ours(folder / "plate")
    ours = seconds / len(files)
    compute, codec = parts(files, folder / "plate-results")
    print(f"voxtide: {seconds:.1f} s, {1e3 * ours:.1f} ms a field")
    print(f"compute {1e3 * compute:.1f} ms, codecs {1e3 * codec:.1f} ms: {ours / max(compute, codec):.2f}x")
    truth = sum(int(vt.imread(file).max()) for file in (folder / "truth").iterdir())
    for processes in (1, CORES):
        seconds, count = run_imagej(files[:DISTINCT], processes)
        theirs = seconds / DISTINCT
        print(f"ImageJ in {processes}: {1e3 * theirs:.0f} ms, {theirs / ours:.1f}x; found {count} of {truth}")
    for fields in growth:
        link_plate(folder / str(fields), sources, fields)
        seconds, peak = run_ours(folder / str(fields))
        print(f"{fields} fields: {1e3 * seconds / fields:.1f} ms a field, {peak:.0f} MiB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compression", default="none", help="of the plate's files")
    parser.add_argument("--growth", type=int, nargs="*", default=[40, 400, 4000], help="numbers of fields")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as scratch:
        main(Path(scratch), given.compression, given.growth)
