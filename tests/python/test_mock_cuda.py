"""The CUDA back end's host code, on the mock driver of tests/mock_cuda."""

import shutil
import textwrap
from pathlib import Path

import pytest

FOLDER = Path(shutil.which("voxtide")).parents[1] / "tests/mock_cuda"
pytestmark = pytest.mark.skipif(not (FOLDER / "libcuda.so.1").exists(), reason="the build has no mock driver")

PREAMBLE = '''
import ctypes, os, sys, types
import numpy as np, pytest, voxtide as vt

def count(name):
    return ctypes.c_size_t.in_dll(ctypes.CDLL("libcuda.so.1"), "mock_" + name).value

class Tensor:
    """Another library's array, which knows only DLPack."""
    __module__ = "library.tensors"
    streams = []

    def __init__(self, pixels):
        self.pixels = vt._core.from_cuda(pixels.__dlpack__(stream=7, max_version=(1, 0), copy=None))

    def __dlpack_device__(self):
        return self.pixels.__dlpack_device__()

    def __dlpack__(self, stream):
        self.streams.append(stream)
        return self.pixels.__dlpack__(stream=stream)

sys.modules["library"] = types.SimpleNamespace(from_dlpack=Tensor)
image = vt.sample_nuclei((150, 200), count=9).image
'''


@pytest.fixture
def on_mock(python):
    return lambda script: python(PREAMBLE + textwrap.dedent(script), LD_LIBRARY_PATH=str(FOLDER))


def test_other_libraries_arrays_come_and_go_without_a_copy(on_mock):
    on_mock("""
        tensor = Tensor(vt.to_device(image, "cuda:1"))
        before = count("bytes_up"), count("bytes_down")
        labels = vt.label(vt.binarize(tensor, 900, device="gpu"))
        assert (count("bytes_up"), count("bytes_down")) == before
        assert type(labels) is Tensor and labels.__dlpack_device__() == (2, 1) and Tensor.streams == [1, 1]
        assert np.array_equal(labels.pixels, vt.label(image > 900))

        column = Tensor(vt._core.slice(tensor.pixels, 1, 70))
        assert np.array_equal(vt.dilate(column, 2).pixels, vt.dilate(image[:, 70], 2))
        assert np.array_equal(vt.nuclei(tensor, 26).labels.pixels, vt.nuclei(image, 26).labels)
        with pytest.raises(ValueError, match="mask is on cuda:1, but the operation runs on cuda:0"):
            vt.label(tensor, device="cuda:0")
    """)


def test_the_jobs_run_where_their_arrays_are_and_answer_in_kind(on_mock):
    on_mock("""
        tensor = Tensor(vt.to_device(image[:9, :12], "cuda"))
        assert {type(each) for each in vt.fuzzy_segment(tensor, np.eye(9, 12, dtype=int))} == {Tensor}
        assert type(vt.mean_shift_segment([tensor, tensor], 300, 2).labels) is Tensor
        before = count("launches")
        vt.MeanShift(300).fit(tensor)
        assert count("launches") > before
    """)


def test_memory_that_another_library_has_seen_is_reused_only_after_its_work(on_mock):
    on_mock("""
        vt.to_device(image, "gpu")
        shared = Tensor(vt.to_device(image, "gpu"))
        assert (count("allocations"), count("context_waits")) == (1, 0)
        del shared
        vt.to_device(image, "gpu")
        assert (count("allocations"), count("context_waits")) == (1, 1)
    """)


def test_a_field_is_uploaded_once_and_its_buffers_are_reused(on_mock):
    on_mock("""
        image = vt.sample_nuclei((1200, 1300), count=100).image
        vt.nuclei(image, 26, device="gpu")
        assert image.nbytes <= count("bytes_up") < 1.2 * image.nbytes
        assert 4 * image.size <= count("bytes_down") < 4.2 * image.size
        small = image[:100, :100]
        vt.nuclei(small, 26, device="gpu")
        before = count("allocations")
        vt.nuclei(small, 26, device="gpu")
        assert count("allocations") == before
    """)


def test_nuclei_in_16_bits_need_no_float64(on_mock):
    on_mock("""
        for lower in (None, 300):
            assert vt.nuclei(image, lower=lower, device="gpu").count == vt.nuclei(image, lower=lower).count
        assert count("wide_modules") == 0
        vt.gaussian(image.astype(float), 1, device="gpu")
        assert count("wide_modules") > 0
    """)


def test_a_long_wave_is_not_read_back_at_every_turn(on_mock):
    on_mock("""
        mask = np.ones((2, 40000), np.uint8)
        assert vt.reconstruct(np.eye(*mask.shape, dtype=np.uint8), mask, device="cuda").all()
        assert count("launches") > 150 and count("stream_waits") < 10
    """)


@pytest.mark.parametrize(
    "function", ["cuLaunchKernel", "cuStreamSynchronize", "cuMemAlloc", "cuModuleLoadData", "cuMemcpyDtoH"]
)
def test_a_failed_driver_call_is_an_error(on_mock, function):
    on_mock(f"""
        os.environ["MOCK_CUDA_FAILS"] = "{function}"
        with pytest.raises(RuntimeError, match="CUDA failed to .*CUDA_ERROR_LAUNCH_FAILED"):
            vt.label(image > 900, device="cuda")
        del os.environ["MOCK_CUDA_FAILS"]
        assert np.array_equal(vt.label(image > 900, device="cuda"), vt.label(image > 900))
    """)


def test_short_memory_is_an_error_once_the_pool_is_given_up(on_mock):
    on_mock("""
        os.environ["MOCK_CUDA_MEMORY"] = "1000000"
        for side in (800, 700, 900):
            vt.to_device(np.zeros((side, side), np.uint8), "cuda")
        with pytest.raises(MemoryError, match=r"out of memory on cuda:0: 2.5 MiB were needed"):
            vt.distance(np.zeros((800, 800), np.uint8), device="cuda")
        assert np.array_equal(vt.label(image > 900, device="cuda"), vt.label(image > 900))
    """)


def test_an_image_too_large_for_the_card_goes_by_tiles(on_mock):
    on_mock("""
        os.environ["MOCK_CUDA_MEMORY"] = "6000000"
        large = np.tile(image, (14, 11))
        assert np.array_equal(vt.binarize(large, 900, device="cuda"), large > 900)
        assert count("bytes_up") >= large.nbytes > 6000000
    """)


def test_all_is_the_cpu_and_every_card(on_mock):
    on_mock("""
        # On a busy machine, the CPU can finish before a card's worker has started.
        for _ in range(200):
            assert np.array_equal(vt.fill_holes(image, device="all", tile=16), vt.fill_holes(image))
            if count("bytes_up") > 0:
                break
        assert count("bytes_up") > 0
    """)
