"""Registers have no type: a step may be fed any other's, and must then be drawn or refused."""

import numpy as np
import pytest

import mmaviz

READERS = [
    {"run": "movmatrix", "from": "r[0]", "into": "t"},
    {"run": "stmatrix.x4", "tile": "T", "address": "lane * 16", "from": "r"},
    {"run": "st.shared.v4.b32", "tile": "T", "address": "lane * 16", "from": "r"},
    {"run": "cvt.f16x2.f32", "from": "r", "into": "p"},
    {"run": "mma.m16n8k16.f32.f16.f16.f32", "a": "r", "b": "T", "c": "r", "into": "d"},
    {"run": "mma.m8n8k4.f64", "a": "r[0:2]", "b": "T", "c": "r", "into": "d"},
    {"run": "wmma.store.d.m16n16k16.row.f16", "tile": "T", "from": "r"},
]


def chain(dtype, reader):
    load = {"run": "ldmatrix.x4", "tile": "A", "address": "lane * 16", "into": "r"}
    tiles = {"A": {"dtype": dtype, "values": "random"}} | ({"T": {}} if "T" in reader.values() else {})
    return mmaviz.Scene(tiles=tiles, steps=[load, reader], view={"step": 2})


@pytest.mark.parametrize("reader", READERS, ids=lambda keys: keys["run"])
def test_any_type_is_drawn_or_refused(qapp, reader):
    drawn = 0
    for dtype in ("s4", "s8", "f16", "f32", "f64"):
        try:
            scene = chain(dtype, reader)
        except mmaviz.Error:
            continue
        drawn += "<svg" in scene._repr_svg_()
    assert drawn


@pytest.mark.parametrize("dtype", ["s8", "f32"])
def test_movmatrix_transposes_halves_whatever_they_hold(dtype):
    step = chain(dtype, READERS[0])._opened.run.trace.steps[1]
    # Lane l holds row l / 4 of an 8×8 matrix, at columns 2 * (l % 4) and the next.
    source, result = (step.registers[role].patterns.reshape(8, 8) for role in "ad")
    assert np.array_equal(result, source.T)


def test_a_tile_keeps_its_shape_from_registers_to_shared_memory():
    steps = [
        {"run": "wgmma.m64n16k16", "a": "A", "b": "B", "a_in": way, "into": way[0]} for way in ("registers", "shared")
    ]
    trace = mmaviz.Scene(tiles={"A": {}, "B": {}}, steps=steps)._opened.run.trace
    assert np.array_equal(trace.steps[0].patterns("d"), trace.steps[1].patterns("d"))
