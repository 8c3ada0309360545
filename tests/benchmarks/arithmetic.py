"""Multiplies beside the `mmasim` package, taking turns, once both are seen to give the same bits."""

import os
import sys
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch

import mmaviz
from mmaviz.machine import formats
from tests.benchmarks import ms, row, seconds

# mmasim builds an extension with ninja as it is imported.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
from mmasim import nv_ptx

GENERATIONS = {"sm_89": "Ada Lovelace", "sm_90": "Hopper"}
torch.set_num_threads(1)
torch.manual_seed(0)


def as_numpy(tensor):
    return (tensor if tensor.dtype in (torch.float16, torch.float64) else tensor.float()).numpy()


def words(operand, matrices):
    held = operand.fragment.scatter(formats.encode(matrices, operand.dtype)[..., None, :, :])
    return formats.pack(held, operand.dtype.bits).view(formats.unsigned(operand.register_bits))


def simulate(model, a, b, c):
    """Its call takes one product; `dpa`, which the call uses, takes a batch."""
    if c.ndim == 2:
        return model(a, b, c)
    rows, columns = torch.broadcast_tensors(a[:, :, None], b.mT[:, None])
    return model.dpa(rows, columns, c)


def compare(text, arch="sm_90", batch=(), repeats=200, also_execute=False):
    instruction, (opcode, qualifiers) = mmaviz.instruction(text, arch), text.split(".", 1)
    model, form = getattr(nv_ptx, opcode.upper())(GENERATIONS[arch], qualifiers), instruction.form
    shapes = ((form.m, form.k), model.a_type), ((form.k, form.n), model.b_type), ((form.m, form.n), model.c_type)
    tensors = [torch.randn(*batch, *shape, dtype=torch.float64).to(dtype) for shape, dtype in shapes]
    matrices = dict(zip("abc", map(as_numpy, tensors), strict=True))
    theirs = partial(simulate, model, *tensors)
    expected = as_numpy(theirs())
    ways = {"multiply": (partial(instruction.multiply, *matrices.values()), expected)}
    if also_execute:
        held = {role: words(form.operands[role], matrix) for role, matrix in matrices.items()}
        ways["execute"] = partial(instruction.execute, **held), words(form.operands["d"], expected)
    for method, (ours, result) in ways.items():
        assert ours().tobytes() == result.tobytes(), f"{text}: {method} and mmasim give different bits"
        turns = [(seconds(ours), seconds(theirs)) for _ in range(repeats)]
        mine, other = (median(times) / np.prod(batch) for times in zip(*turns, strict=True))
        what = f"`{method}`, `{text}` on {arch}" + (f", each of {batch[0]:,}" if batch else "")
        row(what, ms(mine), f"mmasim: {ms(other)} ({other / mine:.1f}× as long)")


compare("mma.m16n8k16.f32.f16.f16.f32", also_execute=True)
compare("mma.m16n8k16.f32.f16.f16.f32", batch=(1000,), repeats=9, also_execute=True)
compare("mma.m16n8k16.f32.bf16.bf16.f32")
compare("mma.m16n8k8.f32.tf32.tf32.f32")
compare("mma.m16n8k32.f32.e4m3.e4m3.f32", "sm_89")
compare("mma.m16n8k16.f64.f64.f64.f64")
compare("wgmma.m64n256k16.f32.f16.f16", repeats=25)
