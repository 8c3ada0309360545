"""Questions that kernel authors have asked in public, put to the public API."""

import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import mmaviz

LANES = np.arange(32)


def test_ldmatrix_on_128_byte_rows_takes_32_wavefronts():
    access = mmaviz.bank_access("ldmatrix.x4", 128 * LANES)
    assert (access.wavefronts, access.ideal, access.conflicts) == (32, 4, 28)


@pytest.mark.parametrize(("pitch", "wavefronts"), [(32, 16), (40, 4), (48, 8)])
def test_padding_changes_the_cost_of_ldmatrix(pitch, wavefronts):
    index = LANES % 16 * pitch + LANES // 16 * 8
    assert mmaviz.bank_access("ldmatrix.x4", 2 * index).wavefronts == wavefronts


@pytest.mark.parametrize(("bits", "wavefronts"), [(0, 32), (1, 16), (2, 8), (3, 4)])
def test_each_swizzle_bit_halves_the_cost(bits, wavefronts):
    index = LANES % 16 * 64 + LANES // 16 * 8
    swizzled = index ^ (index >> 6) % (1 << bits) << 3
    assert mmaviz.bank_access("ldmatrix.x4", 2 * swizzled).wavefronts == wavefronts


def test_a_128_bit_load_is_cheaper_only_when_neighbours_share():
    assert mmaviz.bank_access("ld.shared.v4.b32", 16 * (LANES // 2)).wavefronts == 2
    assert mmaviz.bank_access("ld.shared.v4.b32", 16 * (LANES % 8)).wavefronts == 4


def test_lane_5_of_the_accumulator():
    assert mmaviz.instruction("m16n8k16").fragment("d").coords[5].tolist() == [[1, 2], [1, 3], [9, 2], [9, 3]]


def test_m8n8k4_computes_four_independent_products():
    instruction = mmaviz.instruction("mma.m8n8k4.row.col.f32.f16.f16.f32", "sm_70")
    quad_pair = LANES // 4 % 4
    a = np.repeat(quad_pair[:, None] + 1, 4, axis=1).astype(np.float16).view(np.uint32)
    b = np.ones((32, 4), np.float16).view(np.uint32)
    d = instruction.execute(a=a, b=b, c=np.zeros((32, 8), np.uint32)).view(np.float32)
    assert d.tolist() == [[(4, 8, 12, 16)[pair]] * 8 for pair in quad_pair]
    assert np.array_equal(instruction.fragment("a").product, quad_pair)


def test_reversed_a_and_rotated_d_are_right_only_if_b_swaps_too():
    instruction = mmaviz.instruction("mma.m16n8k256.b1.and.popc")
    rng = np.random.default_rng(8)
    left, right = rng.integers(2, size=(16, 256)), rng.integers(2, size=(256, 8))

    def held(matrix, role):
        return matrix[*np.moveaxis(instruction.fragment(role).coords, -1, 0)]

    a, b = (np.packbits(bits, -1, "little").view(np.uint32) for bits in (held(left, "a"), held(right, "b")))

    def permuted(b):
        return np.roll(instruction.execute(a=a[:, ::-1], b=b, c=np.zeros((32, 4), np.uint32)), 2, axis=1)

    assert np.array_equal(permuted(b), held(np.roll(left, 128, axis=1) @ right, "d"))
    assert not np.array_equal(permuted(b), held(left @ right, "d"))
    assert np.array_equal(permuted(b[:, ::-1]), held(left @ right, "d"))


def test_bad_addresses_in_unused_lanes_fault_only_on_turing():
    addresses = np.where(LANES < 16, 16 * LANES, 0xDEADBEEF)
    assert mmaviz.bank_access("ldmatrix.x2", addresses, arch="sm_80").wavefronts == 2
    with pytest.raises(mmaviz.Error, match="lane 16"):
        mmaviz.bank_access("ldmatrix.x2", addresses, arch="sm_75")


def test_tf32_truncates_a_float():
    a, b = np.zeros((16, 8), np.float32), np.ones((8, 8))
    a[0, 0] = 1 + 3 / 4096
    assert mmaviz.instruction("mma.m16n8k8.tf32").multiply(a, b, 0)[0, 0] == 1.0


def test_fp8_mma_on_hopper_keeps_the_low_bits_of_c():
    c = np.uint32(0x40403017).view(np.float32)
    d = mmaviz.instruction("mma.m16n8k32.f32.e4m3", "sm_90").multiply(np.zeros((16, 32)), np.zeros((32, 8)), c)
    assert (d == c).all()


def test_multiply_accepts_ml_dtypes_arrays():
    a, b = np.full((16, 16), 1.5, ml_dtypes.bfloat16), np.full((16, 8), -2, ml_dtypes.bfloat16)
    assert (mmaviz.instruction("m16n8k16.bf16").multiply(a, b, 1) == -47).all()


@pytest.mark.parametrize(
    ("text", "a", "message"),
    [
        ("m16n8k16.f16", np.ones((16, 8)), r"A must have the shape \[..., 16, 16\]"),
        ("m16n8k16.s8", np.full((16, 16), 128), "A: s8 holds whole numbers from -128 to 127, not 128"),
        ("ldmatrix.x4", np.ones((16, 16)), "not a dense matrix multiply"),
    ],
)
def test_multiply_explains_what_it_cannot_take(text, a, message):
    with pytest.raises(mmaviz.Error, match=message):
        mmaviz.instruction(text).multiply(a, np.ones((16, 8)), 0)


@pytest.mark.parametrize(
    ("text", "addresses", "active", "message"),
    [
        ("m16n8k16", 16 * LANES, 0xFFFFFFFF, "takes no shared-memory address"),
        ("ldmatrix.x4", 16 * LANES[:5], 0xFFFFFFFF, "each of the 32 lanes"),
        ("ldmatrix.x4", 8 * LANES, 0xFFFFFFFF, "lane 1, byte 8, is misaligned"),
        ("ldmatrix.x4", 8192 * LANES, 0xFFFFFFFF, "lane 29, byte 237568, is outside"),
        ("ldmatrix.x4", 16 * LANES, 0xFFFFFFF7, "Lane 3 is inactive"),
        ("ld.shared.b32", 4 * LANES, 1 << 32, "32-bit mask"),
    ],
)
def test_bank_access_explains_what_it_cannot_take(text, addresses, active, message):
    with pytest.raises(mmaviz.Error, match=message):
        mmaviz.bank_access(text, addresses, active)


def test_the_model_loads_no_qt():
    script = "import sys, mmaviz; mmaviz.instruction('m16n8k16').fragment('a'); sys.exit('PySide6' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
