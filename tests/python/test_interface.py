"""What every Python operation promises: layouts, errors, threads, progress and Ctrl-C."""

import doctest
import importlib
import multiprocessing
import os
import pkgutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal

import voxtide as vt

IMAGE = vt.sample_nuclei((150, 170), count=12).image
CALLS = {
    "subtract_background": lambda a, **k: vt.subtract_background(a, 12, **k),
    "gaussian": lambda a, **k: vt.gaussian(a, 1.5, **k),
    "erode": lambda a, **k: vt.erode(a, 3, **k),
    "dilate": lambda a, **k: vt.dilate(a, 3, "box", **k),
    "histogram": vt.histogram,
    "threshold": vt.threshold,
    "binarize": lambda a, **k: vt.binarize(a, 0, 600, **k),
    "reconstruct": lambda a, **k: vt.reconstruct(a[::-1], a, **k),
    "fill_holes": vt.fill_holes,
    "h_maxima": lambda a, **k: vt.h_maxima(a, 50, **k),
    "regional_minima": vt.regional_minima,
    "distance": vt.distance,
    "label": vt.label,
    "nearest": vt.nearest,
    "skeleton": vt.skeleton,
    "hysteresis": lambda a, **k: vt.hysteresis(a, 600, 1200, **k),
    "two_phase": vt.two_phase,
    "opening_by_reconstruction": lambda a, **k: vt.opening_by_reconstruction(a, 4, **k),
    "watershed": vt.watershed,
    "measure": lambda a, **k: vt.measure(vt.label(a > 600), a, **k),
    "nuclei": lambda a, **k: vt.nuclei(a, **k).table,
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@every_call
def test_any_layout_gives_the_answer_of_its_copy(call):
    image = IMAGE * (IMAGE > 400)
    unaligned = np.frombuffer(b"\0" + image.tobytes(), image.dtype, offset=1).reshape(image.shape)
    record = np.zeros(image.shape, [("tag", "u1"), ("value", "u2")])
    record["value"] = image
    repeated = np.broadcast_to(image[70], image.shape)
    for view in (
        image.T,
        image[::-1, ::-1],
        image[::2, 3::3],
        image.astype(">u2"),
        unaligned,
        record["value"],
        repeated,
    ):
        before = view.copy()
        assert_equal(call(view), call(np.ascontiguousarray(view, "u2")))
        assert_array_equal(view, before)


@every_call
def test_any_nonzero_byte_is_true(call):
    mask = IMAGE > 600
    assert_equal(call((mask * (1 + IMAGE % 255)).astype("u1").view(bool)), call(mask))


@every_call
def test_nan_is_an_error_that_names_the_argument(call):
    image = IMAGE.astype("f4")
    image[-1, -1] = np.nan
    with pytest.raises(ValueError, match=r"(image|mask|marker|intensity).*NaN"):
        call(image)


@every_call
def test_threads_device_and_progress(call):
    seen = []
    assert_equal(call(IMAGE, threads=1), call(IMAGE, threads=7, device="cpu", progress=seen.append))
    assert seen == sorted(seen)
    assert seen[0] >= 0
    assert seen[-1] == 1
    with pytest.raises(ValueError, match="device 'cuda:99'"):
        call(IMAGE, device="cuda:99")
    with pytest.raises(ValueError, match="threads"):
        call(IMAGE, threads=-1)
    with pytest.raises(ZeroDivisionError):
        call(IMAGE, progress=lambda done: 1 / 0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: vt.gaussian(IMAGE.astype(complex), 1), TypeError, "image.*complex"),
        (lambda: vt.gaussian(None, 1), TypeError, "image"),
        (lambda: vt.gaussian(IMAGE, "wide"), TypeError, "sigma"),
        (lambda: vt.gaussian(IMAGE, (1, 2, 3)), ValueError, "sigma"),
        (lambda: vt.gaussian(np.full((2, 2), 2**40), 1), TypeError, "image is int64"),
        (lambda: vt.gaussian(np.full((2, 2), 3e38, "f4"), 1), ValueError, "image holds 3e"),
        (lambda: vt.nuclei(IMAGE * 1e300), ValueError, "image holds .* limit"),
        (lambda: vt.erode(IMAGE, -1), ValueError, "radius"),
        (lambda: vt.erode(IMAGE, 1, "star"), ValueError, "shape must be one of ball, box, not 'star'"),
        (lambda: vt.label(np.zeros((2,) * 4)), ValueError, r"mask.*\(2, 2, 2, 2\)"),
        (lambda: vt.label(IMAGE, 8), ValueError, "connectivity"),
        (lambda: vt.label(IMAGE, 1.5), TypeError, "connectivity"),
        (lambda: vt.threshold(IMAGE, "yen"), ValueError, "method.*two_level_otsu"),
        (lambda: vt.watershed(IMAGE, IMAGE[1:]), ValueError, "markers has shape"),
        (lambda: vt.watershed(IMAGE, IMAGE / 2), TypeError, "markers"),
        (lambda: vt.measure(IMAGE, IMAGE.T), ValueError, "intensity"),
        (lambda: vt.distance(IMAGE, np.nan), ValueError, "spacing"),
        (lambda: vt.nuclei(IMAGE, diameter=-3), ValueError, "diameter"),
        (lambda: vt.nuclei(IMAGE, lower=9, upper=3), ValueError, "upper"),
        (lambda: vt.nuclei(IMAGE, min_size=9, max_size=3), ValueError, "max_size"),
        (lambda: vt.imread("absent.tif"), OSError, "absent.tif"),
        (lambda: vt.gaussian(np.broadcast_to(np.uint8(0), (2**25, 2**25)), 1), MemoryError, "MiB"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_results_keep_the_type_and_are_the_callers_own():
    for dtype in ("?", "i1", "u2", "i8", "f2", "f8"):
        result = vt.erode(np.ones((3, 3), dtype), 1)
        assert result.dtype == dtype
        assert result.flags.writeable
    assert vt.label(np.zeros((0, 4), bool)).shape == (0, 4)
    assert pd.DataFrame(vt.measure(np.zeros((3, 3), int))).empty


def test_channels_of_measure():
    labels = vt.label(IMAGE > 600)
    mean = vt.measure(labels, IMAGE)["intensity_mean"]
    for stack in (np.stack([0 * IMAGE, IMAGE]), np.stack([0 * IMAGE, IMAGE], -1)):
        assert_array_equal(vt.measure(labels, stack)["intensity_mean_1"], mean)


def test_ctrl_c_stops_a_long_call():
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The signal comes from another thread, which runs only if the call has released the GIL.
    running, seen = threading.Event(), []
    sender = threading.Thread(target=lambda: running.wait() and os.kill(os.getpid(), signal.SIGINT))
    sender.start()
    with pytest.raises(KeyboardInterrupt):
        vt.subtract_background(
            np.zeros((3000, 3000), "u1"),
            300,
            "exact_ball",
            progress=lambda done: (seen.append(done), running.set()),
        )
    sender.join()
    assert seen[-1] < 1


def count_nuclei(seed):
    return vt.nuclei(vt.sample_nuclei((600, 600), 50, seed=seed).image).count


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_calls_from_threads_and_forked_workers():
    expected = [count_nuclei(seed) for seed in range(6)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(count_nuclei, range(6))) == expected
    with multiprocessing.get_context("fork").Pool(2) as workers:
        assert workers.map_async(count_nuclei, range(6)).get(120) == expected


def test_the_examples_in_the_docstrings():
    modules = [importlib.import_module(f"voxtide.{each.name}") for each in pkgutil.iter_modules(vt.__path__)]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.attempted for result in results) > 15
    assert not any(result.failed for result in results)
