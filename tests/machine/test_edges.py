"""The recordings hold each edge that they are there for: a model with the other answer fails them."""

from dataclasses import replace

import numpy as np
import pytest

import mmaviz
from mmaviz.isa.descriptor import Descriptor
from mmaviz.isa.types import element_type
from mmaviz.machine.fused import Adder
from tests import recordings

HOPPER, COPIES = recordings.cases("hopper.npz"), recordings.cases("copies.npz")


def form_of(case):
    return mmaviz.instruction(case.instruction).form


def differs(case, **options):
    return bool(replace(case, options=case.options | options).wrong_trials(recordings.ARCH))


@pytest.mark.parametrize("case", HOPPER + COPIES, ids=lambda case: case.instruction)
def test_matches_the_h200_bit_for_bit(case):
    assert case.wrong_trials(recordings.ARCH) == []


@pytest.mark.parametrize("name", ["m16n8k32.s32.s8.s8.s32", "m16n8k64.s32.s4.s4.s32"])
def test_selector_1_reads_other_lanes_whose_metadata_may_be_unordered(name):
    (case,) = (case for case in HOPPER if form_of(case).short_name == f"mma.sp.{name}")
    assert case.options["selector"] == 1 and differs(case, selector=0)
    with pytest.raises(mmaviz.Error, match="low index must be the smaller"):
        replace(case, instruction=f"mma.sp::ordered_metadata.{name}").wrong_trials(recordings.ARCH)


@pytest.mark.parametrize("case", [case for case in HOPPER if "addresses" in case.kinds])
def test_base_offset_counts_under_a_swizzle_and_lbo_past_its_width(case):
    role = "a" if "a_descriptor" in case.options else "b"
    key, sparse_b = f"{role}_descriptor", role == "b"
    descriptor = Descriptor.decode(case.options[key])
    shifted = replace(descriptor, base_offset=descriptor.base_offset ^ 1)
    assert differs(case, **{key: shifted.value}) == bool(descriptor.swizzle)
    if not case.options.get(f"transpose_{role}"):
        line_bytes = 64 if sparse_b else 32
        assert differs(case, **{key: replace(descriptor, leading=16).value}) == (line_bytes > descriptor.swizzle)


@pytest.mark.parametrize(("result", "floor"), [("f16", -18), ("f32", -125)])
def test_fp8_wgmma_has_no_alignment_floor_that_could_drop_a_bit(monkeypatch, result, floor):
    """These are the lowest floors that an input can reveal."""
    monkeypatch.setattr(Adder, "floor", lambda *_: floor)
    assert any(differs(case) for case in HOPPER if f"m64n8k32.{result}.e" in case.instruction)


def test_a_tma_store_writes_past_a_row_that_ends_within_a_piece():
    spills = []
    for case in (case for case in COPIES if case.result_name == "global_after"):
        tensor_map = case.options["tensor_map"]
        if len(tensor_map["shape"]) == 2:
            row = tensor_map["shape"][1] * element_type(tensor_map["dtype"]).bits // 8
            written = np.flatnonzero(case.result[0] != case.inputs["global_memory"][0]) % tensor_map["strides"][0]
            assert (written < -(-row // 16) * 16).all()
            spills.append((written >= row).any())
    assert any(spills)
