import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmaviz
from mmaviz.analysis.descriptors import canonical_layout, find_descriptor
from mmaviz.isa.descriptor import REACH, WIDTHS, Descriptor, lines_are_rows, operand_extent, operand_slots
from mmaviz.layout.swizzle import Swizzle
from mmaviz.layout.tile import TileLayout

F16 = mmaviz.instruction("wgmma.m64n64k16.f32.f16.f16").form
FORMS = [F16] + [
    mmaviz.instruction(f"wgmma.{text}").form
    for text in (
        "m64n8k16.f32.bf16.bf16",
        "m64n24k8.f32.tf32.tf32",
        "m64n16k256.s32.b1.b1.and.popc",
        "sp.m64n40k32.f16.f16.f16",
        "sp.m64n32k64.s32.s8.u8",
    )
]
FIELD = st.integers(0, 1023).map(lambda pieces: 16 * pieces)
DESCRIPTORS = st.builds(Descriptor, FIELD, FIELD, FIELD, st.sampled_from(WIDTHS), st.integers(0, 7), st.booleans())


def rows(pitch):
    return TileLayout.row_major(64, 16, pitch).offsets


@given(st.sampled_from(FORMS), st.sampled_from("ab"), DESCRIPTORS, st.booleans())
def test_whatever_a_descriptor_reads_is_found_again(form, role, descriptor, transposed):
    transposed &= "transpose_a" in form.immediates
    slots = operand_slots(form, role, descriptor, transposed, REACH)
    found, mn_major = find_descriptor(form, role, slots, descriptor.tcgen05)
    assert Descriptor.decode(found.value, descriptor.tcgen05) == found
    assert np.array_equal(operand_slots(form, role, found, mn_major, REACH), slots)
    assert found.base_offset <= descriptor.base_offset


@given(st.sampled_from(FORMS), st.sampled_from("ab"), st.sampled_from(WIDTHS), st.booleans(), st.integers(0, 3))
def test_every_k_step_of_a_canonical_tile_has_a_descriptor(form, role, swizzle, transposed, step):
    transposed &= "transpose_a" in form.immediates
    bits, k = form.a.bits, form.stored_k if role == "a" else form.k
    shape = (64, 4 * k) if role == "a" else (4 * k, 64)
    offsets = canonical_layout(shape, bits, lines_are_rows(role, transposed), swizzle).offsets
    assert sorted(offsets.flat) == list(range(offsets.size))
    part = slice(step * k, (step + 1) * k)
    slots = offsets[:, part] if role == "a" else offsets[part, : form.n]
    found, mn_major = find_descriptor(form, role, slots)
    assert (found.swizzle, found.base_offset, mn_major) == (swizzle, 0, transposed)


def test_a_swizzled_tile_at_1024_and_its_next_k_step():
    tile = 512 + Swizzle(3, 3, 3)(TileLayout.row_major(64, 64).offsets)
    assert np.array_equal(512 + canonical_layout((64, 64), 16, True, 128).offsets, tile)
    (first, mn_major), (second, _) = (find_descriptor(F16, "a", tile[:, k : k + 16]) for k in (0, 16))
    assert (first.value, first.stride, mn_major, second.value) == (0x4000004000010040, 1024, False, first.value + 2)
    extent = operand_extent(F16, "a", False)
    assert first.advanced(1, False, extent) == second
    assert [field.name for field in first.fields(False, extent) if field.ignored] == ["LBO"]


def test_a_sparse_b_wider_than_its_swizzle_steps_by_lbo():
    form, tile = FORMS[4], canonical_layout((64, 40), 16, False, 32).offsets
    (first, _), (second, _) = (find_descriptor(form, "b", tile[k : k + 32]) for k in (0, 32))
    extent = operand_extent(form, "b", False)
    assert (first.leading, first.stride, first.swizzle) == (40 * 32, 8 * 32, 32)
    assert first.advanced(1, False, extent) == second
    assert not any(field.ignored for field in first.fields(False, extent))


@pytest.mark.parametrize(
    ("slots", "message"),
    [
        (rows(64), "128 bytes apart with no swizzle.*core matrices must be packed.*128-byte swizzle"),
        (rows(72), "144 bytes apart.*no padding"),
        (rows(68), "row 1 starts at byte 136, which is misaligned"),
        (rows(64) + 4, "it starts at byte 8, which is misaligned"),
        (rows(64) * 2, "not made of contiguous 16-byte pieces"),
        (Swizzle(2, 3, 3)(rows(64)), "no swizzle mode"),
        (Swizzle(3, 3, 3)(rows(64)) + 512 * (np.arange(64)[:, None] >= 32), "piece 0 of row 32, at byte 5,120"),
        (rows(64) + REACH, "first 262,144 bytes"),
        (rows(64)[:8], "64×16 elements of A, not 8×16"),
    ],
)
def test_a_layout_that_no_descriptor_reads_is_explained(slots, message):
    with pytest.raises(mmaviz.Error, match=message):
        find_descriptor(F16, "a", slots)


def test_tf32_cannot_be_mn_major():
    with pytest.raises(mmaviz.Error, match="only K-major"):
        find_descriptor(FORMS[2], "a", canonical_layout((64, 8), 32, False, 128).offsets)


@pytest.mark.parametrize(
    ("shape", "swizzle", "message"),
    [((64, 16), 128, "8×64 atoms"), ((12, 16), 0, "8×8 core matrices"), ((8, 8), 16, "not 16")],
)
def test_a_shape_that_does_not_divide_is_refused(shape, swizzle, message):
    with pytest.raises(mmaviz.Error, match=message):
        canonical_layout(shape, 16, True, swizzle)
