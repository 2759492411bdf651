"""Draws most pictures of the manual, from generated data: `./run python docs/pictures.py`."""

from pathlib import Path

import numpy as np
from PIL import Image

import voxtide as vt
from voxtide._arguments import Array

SIDE = 300
COLOURS = np.array(
    [[70, 130, 220], [255, 190, 0], [60, 200, 160], [255, 80, 130], [190, 130, 255], [255, 128, 0]]
)


def grey(image: Array) -> Array:
    low, high = np.quantile(image.astype(float), [0.01, 0.995])
    return np.dstack([255 * np.clip((image - low) / (high - low), 0, 1)] * 3)


def coloured(labels: Array) -> Array:
    return COLOURS[(labels - 1) % len(COLOURS)] * (labels > 0)[..., None]


def outlined(picture: Array, labels: Array, colour: Array) -> Array:
    return np.where(((vt.erode(labels, 1) != labels) & (labels > 0))[..., None], colour, picture)


def save(name: str, *panels: Array) -> None:
    sheet = Image.new("RGB", (len(panels) * (SIDE + 4) - 4, SIDE), "white")
    for k, panel in enumerate(panels):
        sheet.paste(Image.fromarray(panel.astype(np.uint8)).resize((SIDE, SIDE)), (k * (SIDE + 4), 0))
    sheet.quantize(256, Image.Quantize.MAXCOVERAGE, 3).save(
        Path(__file__).with_name(f"{name}.png"), optimize=True
    )


field = vt.sample_nuclei((SIDE, SIDE), count=32).image
flat = vt.subtract_background(field, 50)
mask = vt.fill_holes(flat > vt.threshold(flat, "li"))
depth = vt.gaussian(vt.distance(mask), 2)
save(
    "operations",
    grey(field),
    grey(mask),
    grey(depth),
    coloured(vt.watershed(-depth, vt.h_maxima(depth, 1), mask)),
)

volume, seeds, _ = vt.sample_em((64, SIDE, SIDE))
objects = (grey(volume[32]) + coloured(vt.fuzzy_segment(volume, seeds).labels[32])) / 2
save("fuzzy", grey(volume[32]), objects)

tissue = vt.sample_tissue(pixel_size=0.25)[0][:SIDE, :SIDE]
regions = vt.mean_shift_segment(tissue, 20, 8, channel_axis=-1, min_size=40)
save("mean_shift", tissue, regions.modes[regions.labels - 1])

nuclei = vt.nuclei(field).labels
stained = outlined(tissue, vt.tissue_nuclei(tissue, 0.25).labels, np.array([0, 255, 90]))
save("jobs", outlined(grey(field), nuclei, coloured(nuclei)), stained, objects)
