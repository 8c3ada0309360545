"""An array whose type contradicts the kernel gets a warning, unless it is converted or only carries bits."""

import ml_dtypes
import numpy as np
import pytest

import mmaviz
from mmaviz.files import KERNELS
from tests.ptx.running import run_lines


def doubts(run):
    return [each.message for each in run.findings if each.kind == "type"]


@pytest.mark.parametrize(
    ("rung", "label", "dtype", "message"),
    [
        ("plain", "a", np.float64, "Array a is f64, but the mma at line 45 reads its bits as f16."),
        ("plain", "b", np.float32, "Array b is f32, but the mma at line 45 reads its bits as f16."),
        ("plain", "a", ml_dtypes.bfloat16, "Array a is bf16, but the mma at line 45 reads its bits as f16."),
        ("plain", "c", np.float64, "Array c is f64, but the st at line 57 stores narrower sums in it."),
        ("wgmma", "b", ml_dtypes.bfloat16, "Array b is bf16, but the wgmma at line 61 reads its bits as f16."),
        ("plain", "a", np.uint16, None),
        ("plain", "c", np.uint64, None),
    ],
)
def test_a_gemm_with_an_array_of_another_type(rung, label, dtype, message):
    types = {"a": np.float16, "b": np.float16, "c": np.float32, label: dtype}
    args = {name: np.ones((64, 64), each) for name, each in types.items()} | {"n": 64, "k": 64}
    args |= {name: mmaviz.TensorMap(args[name], (64, 64), 128) for name in "ab" * (rung == "wgmma")}
    run = mmaviz.run_kernel(KERNELS / "ladder" / f"gemm_{rung}.ptx", block=128 + 32 * (rung == "wgmma"), args=args)
    assert doubts(run) == [message] * bool(message)


@pytest.mark.parametrize(
    ("dtype", "text", "is_wrong"),
    [
        (np.float64, "add.f32 %r1, %a, %b;", True),
        (np.int64, "add.f32 %r1, %a, %b;", True),
        (np.int32, "mul.f32 %r1, %a, %b;", True),
        (np.float32, "mul.f32 %r1, %a, %b;", False),
        (np.int32, "cvt.rn.f32.s32 %r2, %a; mul.f32 %r1, %r2, %r2;", False),
        (np.float32, "cvt.rn.bf16x2.f32 %r2, %a, %b; fma.rn.bf16x2 %r1, %r2, %r2, %r2;", False),
        (ml_dtypes.bfloat16, "shl.b32 %r2, %a, 16; mul.f32 %r1, %r2, %r2;", False),
    ],
)
def test_arithmetic_on_an_array_of_another_type(dtype, text, is_wrong):
    source = (np.arange(32 * 256 // np.dtype(dtype).itemsize) % 7 + 1).astype(dtype)
    assert len(doubts(run_lines(text, source=source))) == is_wrong
