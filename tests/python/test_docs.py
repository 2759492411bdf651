"""The manual's examples run, and its references are complete. Blocks of `bash` need the user's own files."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import voxtide as vt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, kinds):
    return re.findall(rf"^```({kinds})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(voxtide, *parents):
    listed = voxtide(*parents, "--help").stdout.partition("Subcommands:")[2]
    return re.findall(r"^  (\S+)", listed, re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh|python")], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    for kind, code in blocks(page, "sh|python"):
        command = ["bash", "-e", "-c", code] if kind == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, code + done.stderr


def test_the_cpp_is_quoted_from_programs_that_run():
    programs = "".join(path.read_text() for path in ROOT.glob("examples/*.cpp"))
    quotes = [code for page in PAGES for _, code in blocks(page, "cpp")]
    assert quotes
    assert [code for code in quotes if code not in programs] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_references_name_everything(voxtide):
    names = {
        "command_line.md": commands(voxtide),
        "python.md": [name for name in vt.__all__ if not name.startswith("_")],
        "cpp.md": [path.name for path in ROOT.glob("include/voxtide/*.hpp")],
    }
    for page, wanted in names.items():
        text = (ROOT / "docs" / page).read_text()
        assert wanted
        assert [name for name in wanted if f"`{name}`" not in text] == []


def test_every_help_has_an_example_with_its_own_options(voxtide):
    for words in [[name] for name in commands(voxtide)] + [
        ["tomo", name] for name in commands(voxtide, "tomo")
    ]:
        text, _, example = voxtide(*words, "--help").stdout.partition(f"Example: voxtide {' '.join(words)}")
        assert example
        assert words == ["tomo"] or all(flag in text for flag in re.findall(r" (--?[a-z][\w-]*)", example))
