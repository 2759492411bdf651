"""Every long call under cancellation, threads, processes and repetition."""

import ctypes
import dataclasses
import functools
import gc
import inspect
import multiprocessing
import os
import pickle
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_equal

import voxtide as vt

FIELD = vt.sample_nuclei((600, 600), 60, seed=1).image
IMAGE = vt.sample_nuclei((48, 64), 4, 12, seed=2).image
MASK = vt.binarize(IMAGE, vt.threshold(IMAGE))
LABELS = vt.label(MASK)
SEEDS = np.minimum(LABELS, 2)
RGB = vt.sample_tissue((48, 64), 1).rgb
POINTS = np.random.default_rng(3).normal(size=(60, 2))
SCAN = vt.tomo.Geometry((8, 10), 1, [(90, 4, -9), (90, 4, 19)], (3, 6, 8), (1, 1, 1), (2, 1, 1))
VOLUME = np.random.default_rng(4).random(SCAN.volume_shape, "f4")
VIEWS = vt.tomo.project(VOLUME, SCAN)
BREAST = vt.tomo.Geometry.preset("siemens-inspiration", 20, 16, angles=[-9, 9])


def in_folder(call):
    def run(**options):
        with tempfile.TemporaryDirectory() as folder:
            return call(Path(folder), **options)

    return run


def read_back(name):
    def run(folder, **options):
        vt.imwrite(folder / name, IMAGE)
        return vt.imread(folder / name, **options), vt.info(folder / name)

    return in_folder(run)


@in_folder
def write(folder, **options):
    vt.imwrite(folder / "a.tif", IMAGE, tile=16, pyramid="mean", **options)
    return vt.imread(folder / "a.tif")


@in_folder
def file_to_file(folder, **options):
    vt.imwrite(folder / "a.tif", MASK)
    return vt.imread(vt.label(folder / "a.tif", tile=32, out=folder / "b.tif", **options))


@in_folder
def read_seeds(folder, **options):
    vt.imwrite(folder / "seeds.tif", SEEDS)
    return vt.read_seeds(folder / "seeds.tif", SEEDS.shape, **options)


@in_folder
def batch(folder, **options):
    vt.imwrite(folder / "a.tif", IMAGE)
    return vt.nuclei_batch(folder / "a.tif", folder / "results", **options)


def mean_shift(**options):
    model = vt.MeanShift(1, **options).fit(POINTS)
    return model.cluster_centers_, model.predict(POINTS)


def bound(function, *arguments, **options):
    return function.__name__, functools.partial(function, *arguments, **options)


CALLS = dict(
    [
        bound(vt.binarize, IMAGE, 500),
        bound(vt.clear_border, LABELS),
        bound(vt.closing_by_reconstruction, IMAGE, 2),
        bound(vt.dilate, IMAGE, 2),
        bound(vt.distance, MASK),
        bound(vt.erode, IMAGE, 2),
        bound(vt.estimate_bandwidth, POINTS),
        bound(vt.expand_labels, LABELS, 3),
        bound(vt.fill_holes, IMAGE),
        bound(vt.fuzzy_affinities, IMAGE, SEEDS),
        bound(vt.fuzzy_segment, IMAGE, SEEDS),
        bound(vt.gaussian, IMAGE, 2),
        bound(vt.h_maxima, IMAGE, 50),
        bound(vt.h_minima, IMAGE, 50),
        bound(vt.histogram, IMAGE),
        bound(vt.hysteresis, IMAGE, 500, 900),
        bound(vt.label, MASK),
        bound(vt.mean_shift_segment, RGB[:16], 20, 3, -1),
        bound(vt.measure, LABELS, IMAGE),
        bound(vt.nearest, MASK),
        bound(vt.nuclei, IMAGE),
        bound(vt.nuclei_diameter, IMAGE),
        bound(vt.opening_by_reconstruction, IMAGE, 2),
        bound(vt.reconstruct, IMAGE // 2, IMAGE),
        bound(vt.regional_maxima, IMAGE),
        bound(vt.regional_minima, IMAGE),
        bound(vt.sample_em, (8, 32, 32)),
        bound(vt.sample_nuclei, (48, 64), 3, 12),
        bound(vt.sample_tissue, (32, 32), 1),
        bound(vt.score, LABELS, MASK),
        bound(vt.skeleton, MASK),
        bound(vt.subtract_background, IMAGE, 9),
        bound(vt.threshold, IMAGE),
        bound(vt.tissue_nuclei, RGB, 1),
        bound(vt.two_phase, IMAGE),
        bound(vt.watershed, IMAGE, LABELS),
        bound(vt.tomo.backproject, VIEWS, SCAN),
        bound(vt.tomo.bin_views, VIEWS, 2),
        bound(vt.tomo.line_integrals, 100 + VIEWS),
        bound(vt.tomo.project, VOLUME, SCAN),
        bound(vt.tomo.simulate, BREAST),
        bound(vt.tomo.system_matrix, SCAN, 1),
    ],
    MeanShift=mean_shift,
    nuclei_batch=batch,
    imread=read_back("a.tif"),
    imwrite=write,
    read_seeds=read_seeds,
    png=read_back("a.png"),
    mrc=read_back("a.mrc"),
    tomo_reconstruct=functools.partial(vt.tomo.reconstruct, VIEWS, SCAN),
    on_threads=functools.partial(vt.reconstruct, FIELD // 2, FIELD),
    in_tiles=functools.partial(vt.watershed, IMAGE, tile=32),
    file_to_file=file_to_file,
    into_array=lambda **options: vt.distance(MASK, tile=32, out=np.empty(MASK.shape, "f4"), **options),
)
every_call = pytest.mark.parametrize("name", CALLS)


class Stop(Exception):
    pass


def stop(done):
    raise Stop


def plain(result):
    """A result as what `assert_equal` compares, with its types and attributes."""
    if dataclasses.is_dataclass(result):
        return type(result), vars(result)
    if isinstance(result, tuple):
        return type(result), [plain(each) for each in result], getattr(result, "__dict__", None)
    return result


def result_of(name):
    return CALLS[name]()


@pytest.fixture(scope="module")
def expected():
    return {name: plain(call(threads=1)) for name, call in CALLS.items()}


def test_no_call_is_left_out():
    public = {name: getattr(module, name) for module in (vt, vt.tomo) for name in module.__all__}
    long = {
        name
        for name, each in public.items()
        if is_python(each) and "threads" in inspect.signature(each).parameters
    }
    assert "nuclei" in long
    assert long <= CALLS.keys()


def is_python(each):
    return inspect.isfunction(each) or dataclasses.is_dataclass(each)


@every_call
def test_a_call_can_be_stopped_and_then_works(name, expected):
    with pytest.raises(Stop):
        CALLS[name](progress=stop)
    seen = []
    assert_equal(plain(CALLS[name](progress=seen.append)), expected[name])
    assert seen[-1] == 1


def test_many_threads_at_once(expected):
    names = list(np.random.default_rng(5).permutation(4 * list(CALLS)))
    with ThreadPoolExecutor(16) as threads:
        stopped = [threads.submit(CALLS[name], progress=stop) for name in names[::4]]
        for name, result in zip(names, threads.map(result_of, names, timeout=300), strict=True):
            assert_equal(plain(result), expected[name], name)
    assert all(isinstance(each.exception(), Stop) for each in stopped)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_results_and_errors_come_back_from_workers(method, expected):
    with multiprocessing.get_context(method).Pool(2) as workers:
        for name, result in zip(CALLS, workers.map_async(result_of, CALLS).get(300), strict=True):
            assert_equal(plain(result), expected[name], name)
        for function, arguments, error, message in [
            (vt.erode, (IMAGE, -1), ValueError, "radius"),
            (vt.watershed, (IMAGE, IMAGE / 2), TypeError, "markers"),
            (vt.imread, ("absent.tif",), OSError, "absent.tif"),
            (vt.MeanShift().predict, (POINTS,), ValueError, "not fitted"),
        ]:
            with pytest.raises(error, match=message):
                workers.apply_async(function, arguments).get(300)


@pytest.mark.parametrize("options", ["", "progress=time.sleep", "tile=64, out=np.empty_like(image)"])
def test_python_exits_while_a_daemon_thread_is_in_a_call(options, python):
    script = f"""
        import threading, time, numpy as np, voxtide as vt

        def work(image):
            while True:
                vt.gaussian(image, 9, {options})
                started.set()

        class SlowToGo:
            def __del__(self, sleep=time.sleep, say=print):
                sleep(0.3)
                say("ended")

        started, time.last = threading.Event(), SlowToGo()
        threading.Thread(target=work, args=[np.zeros((700, 700))], daemon=True).start()
        started.wait()
    """
    assert python(script) == "ended\n"


def test_models_and_geometries_pickle():
    model = vt.MeanShift(1).fit(POINTS)
    assert_equal(pickle.loads(pickle.dumps(model)).predict(POINTS), model.labels_)
    assert pickle.loads(pickle.dumps(SCAN)) == SCAN


class HeapReport(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


LIBC = ctypes.CDLL(None)
LIBC.mallinfo2.restype = HeapReport
ROUNDS = int(os.environ.get("VOXTIDE_TEST_TRIALS", 20))


def resources():
    # Python's cache of attributes keeps thousands of names alive.
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    gc.collect()
    heap = LIBC.mallinfo2().counts
    return np.array(
        [
            (heap[4] + heap[7]) // 32,  # mapped and in use, in the smallest blocks that malloc gives
            int(Path("/proc/self/statm").read_text().split()[0]),
            len(os.listdir("/proc/self/fd")),
            len(os.listdir("/proc/self/task")),
            sys.getallocatedblocks(),
            sum(map(sys.getrefcount, (IMAGE, MASK, LABELS, SEEDS, RGB, POINTS, VIEWS, stop, Stop))),
        ]
    )


def leaks(action):
    """What grows by one for every other call. Caches and pools grow too, but not in every batch."""
    names = np.array(["heap", "pages", "files", "threads", "objects", "references"])
    growing = np.ones(len(names), bool)
    for _ in range(8):
        before = resources()
        for _ in range(ROUNDS):
            action()
        growing &= resources() - before >= ROUNDS // 2
        if not growing.any():
            break
    return list(names[growing])


@pytest.fixture(scope="module")
def quick_collections():
    gc.freeze()
    yield
    gc.unfreeze()


def test_leaks_would_be_seen(quick_collections):
    kept = []
    assert {"objects", "references"} <= set(leaks(lambda: kept.append([IMAGE])))
    assert "heap" in leaks(lambda: kept.append(vt.label(MASK)))
    assert "pages" in leaks(lambda: kept.append(vt.nearest(FIELD)))


@every_call
def test_repeated_calls_leak_nothing(name, quick_collections):
    def succeed_stop_and_fail():
        CALLS[name]()
        with pytest.raises(Stop):
            CALLS[name](progress=stop)
        with pytest.raises(ValueError, match="threads"):
            CALLS[name](threads=-1)

    assert leaks(succeed_stop_and_fail) == []


class Failing:
    """An array that cannot be read or written."""

    shape, dtype = MASK.shape, MASK.dtype

    def __getitem__(self, key):
        raise Stop

    def __setitem__(self, key, value):
        raise Stop


@pytest.mark.parametrize("suffix", [".tif", ".png", ".mrc"])
def test_errors_in_the_midst_of_work_leak_nothing(suffix, tmp_path, quick_collections):
    cut = tmp_path / f"cut{suffix}"
    vt.imwrite(cut, IMAGE)
    os.truncate(cut, cut.stat().st_size // 2)
    holed = FIELD.astype("f4")
    holed[-1, -1] = np.nan

    def fail():
        with pytest.raises(OSError, match="cut"):
            vt.imread(cut)
        with pytest.raises(ValueError, match="NaN"):
            vt.fill_holes(holed)
        with pytest.raises(Stop):
            vt.label(Failing(), tile=16, out=tmp_path / "labels.tif")
        with pytest.raises(Stop):
            vt.fill_holes(MASK, tile=16, out=Failing())

    assert leaks(fail) == []
    assert list(tmp_path.iterdir()) == [cut]
