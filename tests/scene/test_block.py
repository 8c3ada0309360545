"""Block tiles, against the atom applied by hand and the PTX manual's fragments."""

import numpy as np
import pytest

import mmaviz
from mmaviz.analysis.journey import journey
from mmaviz.analysis.rounding import explanation
from mmaviz.analysis.verdict import verdict
from mmaviz.machine import formats
from mmaviz.scene.blocks import split_block
from mmaviz.scene.build import build
from mmaviz.scene.opening import open_target
from mmaviz.scene.validate import read_keys


def values(trace, name):
    matrix = trace.matrices.named(name)
    return formats.decode(matrix.patterns, matrix.dtype)


@pytest.mark.parametrize(
    ("name", "atom", "arch"),
    [
        ("mma.m16n8k16.f32.f16.f16.f32", (16, 8, 16), "sm_80"),
        ("mma.m16n8k8.f16.f16.f16.f16", (16, 8, 8), "sm_90"),
        ("mma.m16n8k8.f32.tf32.tf32.f32", (16, 8, 8), "sm_90"),
        ("mma.m16n8k32.f32.e4m3.e4m3.f32", (16, 8, 32), "sm_90"),
        ("mma.m8n8k32.s32.s4.s4.s32", (8, 8, 32), "sm_80"),
        ("mma.m8n8k4.f64.f64.f64.f64", (8, 8, 4), "sm_80"),
    ],
)
def test_d_is_the_atom_applied_tile_by_tile(name, atom, arch):
    m, n, k = atom
    block = {"shape": [4 * m, 6 * n, 3 * k], "warps": [2, 3]}
    trace = build(read_keys({"format": 1, "instruction": name, "arch": arch, "block": block, "tiles": {"C": {}}})).trace
    a, b, d = (values(trace, each).copy() for each in "ABC")
    instruction = mmaviz.instruction(name, arch)
    for step, result in enumerate(("D", "D2", "D3")):
        along = slice(step * k, (step + 1) * k)
        for i, j in np.ndindex(4, 6):
            rows, columns = slice(i * m, (i + 1) * m), slice(j * n, (j + 1) * n)
            d[rows, columns] = instruction.multiply(a[rows, along], b[along, columns], d[rows, columns])
        assert values(trace, result).tobytes() == d.tobytes()


def test_registers_hold_what_a_kernel_would_load():
    trace = open_target("m16n8k16 128x128x32 2x4").run.trace

    def places(role):
        held = trace.steps[1].registers[role].elements
        return *np.indices(held.shape), trace.matrices.coordinates(held)[1:]

    tid, i, (row, column) = places("a")
    assert i.shape == (256, 32)
    assert (row == tid // 128 * 64 + i // 8 * 16 + tid % 32 // 4 + i // 2 % 2 * 8).all()
    assert (column == 16 + tid % 4 * 2 + i % 2 + i // 4 % 2 * 8).all()
    tid, i, (row, column) = places("b")
    assert i.shape == (256, 16)
    assert (row == 16 + tid % 4 * 2 + i % 2 + i // 2 % 2 * 8).all()
    assert (column == tid // 32 % 4 * 32 + i // 4 * 8 + tid % 32 // 4).all()
    tid, i, (row, column) = places("d")
    assert i.shape == (256, 64)
    assert (row == tid // 128 * 64 + i // 16 * 16 + tid % 32 // 4 + i // 2 % 2 * 8).all()
    assert (column == tid // 32 % 4 * 32 + i // 4 % 4 * 8 + tid % 4 * 2 + i % 2).all()


def test_what_is_said_of_a_block():
    trace = open_target("block-tile").run.trace
    said = verdict(trace.steps[0], trace)
    assert said.headline == "Warp tile 64×32: 4×4 = 16 atoms per warp and k step."
    assert "64 for D, 16 for A, 8 for B" in said.detail
    of_a, of_d = (dict(journey(trace, 0, trace.matrices.named(name).ids[1, 34 * (name == "D")])) for name in "AD")
    assert of_a["held by"].startswith("lanes 4, 36, 68 and 100,")
    assert dict(journey(trace, 1, trace.matrices.named("A").ids[1, 19]))["column"].endswith(" + 16")
    [stage] = explanation(trace.steps[1], trace, trace.steps[1].result.first).stages
    assert [term.label for term in stage.terms] == ["C", *(f"k={k}" for k in range(16, 32))]
    assert (of_d["row of A"], of_d["column of B"]) == ("A[1, 0–15] in lanes 36–39", "B[0–15, 34] in lanes 40–43")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("m16n8k16 48x128x32 2x4", "M is 48, but must be a multiple of 32"),
        ("m16n8k16 128x128x24", "K is 24, but must be a multiple of 16"),
        ("m16n8k16 128x128x999999 2x4", "limit of 256"),
        ("m16n8k16 256x256x32 8x8", "limit of 32"),
        ("m16n8k16 256x256x32 2x2", "512 registers per thread"),
        ("wgmma.m64n64k16 128x128x32", "dense mma.sync"),
        ("mma.sp.m16n8k32 128x128x32", "dense mma.sync"),
    ],
)
def test_refusals(target, message):
    with pytest.raises(mmaviz.Error, match=message):
        open_target(target)


def test_an_instructions_own_shape_is_no_block():
    assert split_block("s8 16x8x32") == ("s8 16x8x32", None)
    assert split_block("16x8x32 64x64x64 on 2x2 warps s8")[0] == "16x8x32 s8"


@pytest.mark.parametrize("view", [{}, {"operand": "a"}, {"operand": "c"}, {"explain": True}, {"time": 0.5}])
def test_a_block_saves_and_exports(view, tmp_path):
    scene = mmaviz.Scene(instruction="m16n8k16", block={"shape": [32, 64, 32], "warps": [2, 8]}, view=view)
    scene.save(tmp_path / "block.yaml")
    assert mmaviz.load_scene(tmp_path / "block.yaml") == scene
    scene.export(tmp_path / "block.svg")
    assert view.get("explain") or "warp" in (tmp_path / "block.svg").read_text(encoding="utf-8")
