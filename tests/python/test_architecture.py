"""The #include lines follow the layers of docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# A folder may include its own headers, and those of a lower layer.
LAYERS = {"core": 0, "cpu": 1, "gpu": 1, "tiles": 2, "ops": 3, "io": 3, "jobs": 4}


def includes(folder):
    """Each header that a file in the folder names, as (file, header)."""
    found = [
        (path.relative_to(ROOT).as_posix(), header)
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in {".cpp", ".hpp", ".h", ".cl"}
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text("utf-8"), re.MULTILINE)
    ]
    assert found, f"{folder} has no sources"
    return found


def private_includes(folder, allowed):
    """Those of a folder of src/ that is not allowed, and relative paths, which could lead anywhere."""
    barred = (set(LAYERS) - allowed) | {".."}
    return [(file, header) for file, header in includes(folder) if header.split("/")[0] in barred]


def test_every_folder_has_a_layer():
    assert {path.name for path in (ROOT / "src").iterdir()} == set(LAYERS)


@pytest.mark.parametrize("name", LAYERS)
def test_includes_point_downwards(name):
    below = {other for other in LAYERS if LAYERS[other] < LAYERS[name]}
    assert private_includes(f"src/{name}", below | {name}) == []


@pytest.mark.parametrize("folder", ["include", "cli", "python/src"])
def test_fronts_and_public_headers_use_only_the_public_api(folder):
    assert private_includes(folder, set()) == []


def test_only_scratch_and_the_free_memory_need_files_below_io():
    users = {
        file
        for name in set(LAYERS) - {"io", "jobs"}
        for file, header in includes(f"src/{name}")
        if header
        in {"filesystem", "fstream", "cstdio", "fcntl.h", "voxtide/io.hpp", "voxtide/large_files.hpp"}
    }
    assert users <= {"src/core/memory.cpp", "src/tiles/scratch.cpp", "src/tiles/scratch.hpp"}
