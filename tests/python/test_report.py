"""report.html, in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from batch_support import rows

import voxtide as vt

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

IMAGE = vt.sample_nuclei((96, 128), count=4, seed=1).image


def browse(page, script):
    """Run `script` within the page, and return what it gives."""
    probe = page.with_name("probe.html")
    tail = f"""<script>onload = async () => {{
        const all = selector => [...document.querySelectorAll(selector)];
        const shown = () => new Promise(done => {{ $("overlay").onload = $("overlay").onerror = done }});
        const result = await (async () => {{ {script} }})();
        document.body.innerHTML = "<pre id=result></pre>";
        document.getElementById("result").textContent = JSON.stringify(result);
    }}</script>"""
    probe.write_bytes(page.read_bytes() + tail.encode())
    flags = "--headless --no-sandbox --disable-background-networking --virtual-time-budget=20000 --dump-dom"
    command = ["chromium", *flags.split(), f"--user-data-dir={page.parent / 'profile'}", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search('<pre id="result">(.*)</pre>', dom, re.DOTALL)[1]))


def test_a_whole_plate_with_nine_sites(voxtide, tmp_path):
    (tmp_path / "in").mkdir()
    vt.imwrite(tmp_path / "field.tif", IMAGE)
    for k in range(3456):
        name = f"P_{chr(65 + k // 216)}{k // 9 % 24 + 1:02}_s{k % 9 + 1}_w1.tif"
        os.link(tmp_path / "field.tif", tmp_path / "in" / name)
    vt.imwrite(tmp_path / "in/P_B02_s3_w1.tif", np.zeros_like(IMAGE))
    (tmp_path / "in/P_P24_s9_w1.tif").unlink()
    (tmp_path / "in/P_P24_s9_w1.tif").write_text("broken")
    voxtide("nuclei", "in", "-o", "out", status=1)
    page = tmp_path / "out/report.html"
    assert page.stat().st_size < 1_000_000
    assert not re.search(r"https?:|<link|<script[^>]* src", page.read_text())

    seen = browse(
        page,
        """
        const wells = all("#map button"), titles = wells.map(well => well.title);
        const colours = new Set(wells.map(well => well.style.background)).size;
        const marks = all("#map .flagged, #map .failed").map(one => [one.className, one.title.slice(0, 3)]);
        wells[25].click();
        await shown();
        const width = $("overlay").naturalWidth;
        all("#sites button")[2].click();
        $("measure").selectedIndex = 1;
        $("measure").onchange();
        const bars = all(".bars").map(bars => [...bars.querySelectorAll("i")].map(bar => bar.title));
        return {titles, colours, marks, width, bars, caption: $("caption").textContent,
                area: all("#map button")[0].title, text: document.body.innerText, nodes: all("*").length};
    """,
    )
    wells = rows(tmp_path / "out/wells.csv")
    assert seen["titles"] == [f"{well['well']}: {float(well['count_per_field']):.4g}" for well in wells]
    assert seen["area"] == f"A01: {float(wells[0]['mean_area']):.4g}"
    assert (seen["colours"], seen["marks"]) == (2, [["flagged", "B02"], ["failed", "P24"]])
    assert (seen["width"], seen["caption"]) == (128, "P_B02_s3_w1.tif: 0 nuclei; empty")
    total = sum(int(well["count"]) for well in wells)
    assert [sum(int(bar.split(": ")[1]) for bar in bars) for bars in seen["bars"]] == [total, total]
    assert all(words in seen["text"] for words in ("P_P24_s9_w1.tif", "peak_fraction", "Flagged fields"))
    assert seen["nodes"] < 2000


@pytest.mark.parametrize("ending", ["", "_A01_s1"])
def test_names_stay_text(voxtide, tmp_path, ending):
    names = [f"{stem}{ending}.tif" for stem in ["=1+1 <b>", "<!--<script>", "100% #\"&amp;'?", "caf\udce9"]]
    (tmp_path / "in").mkdir()
    vt.imwrite(tmp_path / "field.tif", np.zeros_like(IMAGE))
    for name in names:
        os.link(tmp_path / "field.tif", tmp_path / "in" / name)
    voxtide("nuclei", "in", "-o", "out", errors="replace")
    seen = browse(
        tmp_path / "out/report.html",
        """
        const opened = {};
        for (const link of all("a[data-field]").slice(0, 4)) {
            link.click();
            await shown();
            opened[link.textContent] = $("overlay").naturalWidth;
        }
        return {opened, bold: all("b").length};
    """,
    )
    assert seen == {"opened": {name.replace("\udce9", "\ufffd"): 128 for name in names}, "bold": 1}
    for name in ("images.csv", "wells.csv"):
        assert not any(cell.startswith("=") for row in rows(tmp_path / "out" / name) for cell in row.values())
