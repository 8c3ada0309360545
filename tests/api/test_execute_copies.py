"""Limits are those of cuda.h and the PTX manual."""

import numpy as np
import pytest

import mmaviz
from mmaviz.machine.tma import TensorMap, box_places
from tests import recordings

TILE = {"dtype": "f16", "shape": (64, 64), "box": (8, 8)}
LANES = np.arange(32)
BYTES = np.arange(1024).astype(np.uint8)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"box": (8, 4)}, "multiple of 16"),
        ({"box": (257, 8)}, "1 to 256"),
        ({"box": (0, 8)}, "1 to 256"),
        ({"box": (8,)}, "each axis"),
        ({"box": (8, 32), "swizzle": 32}, "at most 16 elements"),
        ({"box": (256, 256), "dtype": "f32"}, "shared memory"),
        ({"swizzle": 16}, "swizzle"),
        ({"strides": (136,)}, "multiples of 16"),
        ({"strides": (1 << 40,)}, "2\\^40"),
        ({"strides": (128, 4)}, "contiguous"),
        ({"shape": (4, 60)}, "multiples of 16"),
        ({"shape": (0, 64)}, "2\\^32"),
        ({"shape": (2,) * 6}, "1 to 5 axes"),
        ({"shape": "64"}, "whole numbers"),
        ({"dtype": "s32", "fill": "nan"}, "only for floats"),
    ],
)
def test_a_bad_tensor_map_is_refused(change, cause):
    with pytest.raises(mmaviz.Error, match=cause):
        TensorMap(**TILE | change)


@pytest.mark.parametrize(
    ("at", "address", "store", "cause"),
    [
        ((0, 0), 64, False, "multiple of 128"),
        ((0, 4), 0, False, "multiple of 8"),
        ((-1, 0), 0, True, "negative"),
        ((0,), 0, False, "each axis"),
    ],
)
def test_a_start_that_faults_is_refused(at, address, store, cause):
    with pytest.raises(mmaviz.Error, match=cause):
        box_places(TensorMap(**TILE), at, address, store)


def test_a_load_is_a_slice_of_the_padded_tensor():
    tensor = np.arange(1, 5 * 16 + 1, dtype=np.uint16).reshape(5, 16)
    shared = mmaviz.instruction("tma.load").execute(
        tensor_map=TensorMap("f16", tensor.shape, (8, 16)),
        global_memory=tensor.view(np.uint8).ravel(),
        shared=BYTES[:256],
        at=(-1, 8),
    )
    np.testing.assert_array_equal(shared.view(np.uint16).reshape(8, 16), np.pad(tensor, 8)[7:15, 16:32])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"addresses": LANES * 16 + 8 * (LANES == 5)}, "shared address of lane 5"),
        ({"global_addresses": LANES * 8}, "global address of lane 1"),
        ({"source_sizes": LANES}, "source size of lane 17"),
        ({"global_memory": BYTES[:100]}, "byte 511 of global_memory"),
    ],
)
def test_cp_async_names_what_is_wrong(change, cause):
    operands = {"global_memory": BYTES, "shared": BYTES, "global_addresses": LANES * 16, "addresses": LANES * 16}
    with pytest.raises(mmaviz.Error, match=cause):
        mmaviz.instruction("cp.async").execute(**operands | change)


@pytest.mark.parametrize(
    ("operands", "cause"),
    [({"stride": 8}, "at least 16"), ({"stride": 20}, "multiple of 8"), ({"address": 16}, "multiple of 32 bytes")],
)
def test_wmma_load_refuses_a_bad_place(operands, cause):
    with pytest.raises(mmaviz.Error, match=cause):
        mmaviz.instruction("wmma.load.a").execute(shared=BYTES, **operands)


@pytest.mark.parametrize("shape", [(16, 16), (32, 8), (8, 32)])
def test_wmma_loads_multiply_and_store_make_a_product(shape):
    (m, n), rng = shape, np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, size).astype(np.float16) for size in ((m, 16), (16, n)))

    def run(name, types, **operands):
        return mmaviz.instruction(f"wmma.{name}.m{m}n{n}k16.{types}").execute(**operands)

    held_a = run("load.a.row", "f16", shared=a.ravel().view(np.uint8))
    held_b = run("load.b.col", "f16", shared=b.T.ravel().view(np.uint8))
    d = run("mma", "f32.f32", a=held_a, b=held_b, c=np.zeros((32, 8), np.uint32))
    np.testing.assert_array_equal(run("store.d.row", "f32", shared=BYTES, a=d).view(np.float32), (a @ b).ravel())


@pytest.mark.parametrize("case", recordings.cases("wmma_moves.npz"), ids=lambda case: case.instruction)
def test_wmma_moves_do_what_the_machine_code_does(case):
    assert case.wrong_trials(recordings.ARCH) == []
