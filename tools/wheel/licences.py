"""Adds to an unpacked wheel the licences of all that is bundled or compiled in, or says why it must not ship.

usage: licences.py WHEEL_FOLDER BUILD_FOLDER
"""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import tomllib

LICENCES: dict[str, str] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
PERMISSIVE = {"Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "BSL-1.0", "IJG", "MIT", "Zlib"}
PERMISSIVE |= {"libpng-2.0", "libtiff", "LicenseRef-Public-Domain"}
# Their headers set no terms for a program, and their libraries are the user's own.
PLATFORM = re.compile(r"glibc|linux|gcc-\d+|llvm-toolchain-\d+|python3\.\d+|nvidia-cuda-toolkit|cuda-.*")


class Refused(Exception):
    pass


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def packages_of(files: list[str]) -> dict[str, str]:
    """Name Debian's source package of each file or pattern, with one of its binary packages."""
    try:
        lines = output("dpkg-query", "-S", *files).splitlines()
    except subprocess.CalledProcessError as error:
        raise Refused(f"a file of unknown origin has no licence: {error.stderr.strip()}") from None
    binaries = {name for line in lines for name in line.partition(": ")[0].split(", ")}
    pairs = output("dpkg-query", "-W", "-f=${source:Package} ${Package}\n", *sorted(binaries))
    return {source: binary for source, binary in map(str.split, pairs.splitlines())}


def bundled(wheel: Path) -> dict[str, str]:
    """auditwheel adds a hash to the name of each library that it copies."""
    names = [re.sub(r"-[0-9a-f]{8}\.so", ".so", each.name) for each in wheel.glob("*.libs/*")]
    if not names:
        raise Refused(f"{wheel} holds no libraries")
    return packages_of([f"*/{sysconfig.get_config_var('MULTIARCH')}/{name}" for name in names])


def compiled_in(build: Path) -> dict[str, str]:
    """Go by the headers that the compiler read, other than those of voxtide, nanobind, Python and CUDA."""
    lines = output("ninja", "-C", build, "-t", "deps").splitlines()
    headers = {(build / line.strip()).resolve() for line in set(lines) if line.startswith(" ")}
    nanobind = Path(str(importlib.metadata.distribution("nanobind").locate_file("nanobind")))
    known = [Path(__file__).parents[2], build, nanobind, Path(sysconfig.get_path("include"))]
    known = [folder.resolve() for folder in known]
    others = [each for each in headers if not any(map(each.is_relative_to, known)) and each.name != "cuda.h"]
    packages = packages_of([str(each) for each in others])
    return {source: binary for source, binary in packages.items() if not PLATFORM.fullmatch(source)}


def notice_of(source: str, binary: str) -> Path:
    if source not in LICENCES:
        raise Refused(f"the licence of {source} is missing from tools/wheel/licences.toml")
    if not PERMISSIVE.issuperset(LICENCES[source].split(" AND ")):
        raise Refused(f"{source} is under {LICENCES[source]}, which the wheel must not hold")
    notice = Path("/usr/share/doc", binary, "copyright")
    if not notice.is_file():
        raise Refused(f"the licence of {source} is missing: there is no {notice}")
    return notice


def nanobind_notices() -> dict[str, str]:
    """It ships robin-map, whose licence is the opening comment of a header."""
    package = importlib.metadata.distribution("nanobind")
    texts = {file.name: file for file in package.files or []}
    robin_map = texts["robin_map.h"].read_text()
    return {
        "nanobind (BSD-3-Clause)": texts["LICENSE"].read_text(),
        "robin-map (MIT)": robin_map[: robin_map.index("*/") + 3],
    }


def add_licences(wheel: Path, packages: dict[str, str]) -> None:
    notices = nanobind_notices()
    for source, binary in packages.items():
        text = notice_of(source, binary).read_text()
        notices[f"{source} ({LICENCES[source]})"] = text
    folder = next(wheel.glob("*.dist-info")) / "licenses/third-party"
    folder.mkdir(parents=True)
    for title, text in notices.items():
        (folder / f"{title.split()[0]}.txt").write_text(text)
    shutil.copy("/usr/share/common-licenses/Apache-2.0", folder / "Apache-2.0.txt")
    preface = Path(__file__).with_name("preface.txt").read_text()
    (folder / "README.txt").write_text(preface + "".join(f"  {title}\n" for title in sorted(notices)))


if __name__ == "__main__":
    wheel_folder, build_folder = map(Path, sys.argv[1:])
    try:
        add_licences(wheel_folder, compiled_in(build_folder) | bundled(wheel_folder))
    except Refused as reason:
        sys.exit(f"No wheel was made: {reason}")
