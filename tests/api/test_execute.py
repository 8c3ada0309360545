import numpy as np
import pytest

import mmaviz
from tests import recordings

MMA = "mma.m16n8k16.f32.f16.f16.f32"
SHARED = np.arange(512).astype(np.uint8)
LANES = np.arange(32)


def words(registers, *batch):
    return np.zeros((*batch, 32, registers), np.uint32)


@pytest.mark.parametrize(
    "case", recordings.cases("instructions.npz") + recordings.cases("probes.npz"), ids=lambda case: case.instruction
)
def test_matches_the_h200_bit_for_bit(case):
    assert case.wrong_trials(recordings.ARCH) == []


def test_every_spelling_that_hopper_accepts_is_recorded():
    legal = {row["instruction"] for row in recordings.rows("catalogue.jsonl") if "sm_90a" in row["targets"]}
    cases = recordings.cases("instructions.npz")
    recorded = {case.instruction for case in cases}
    assert len(cases) == 413 and recorded <= legal
    assert all(name.startswith("wgmma") for name in legal - recorded)


def test_wgmma_cuts_an_fp8_accumulator_that_mma_keeps():
    c = 0x40403017
    by_warp = mmaviz.instruction("mma.m16n8k32.f32.e4m3.e4m3.f32").execute(a=words(4), b=words(2), c=words(4) + c)
    by_warpgroup = mmaviz.instruction("wgmma.m64n8k32.f32.e4m3.e4m3").execute(
        a=np.zeros((128, 4), np.uint32), shared=0 * SHARED, b_descriptor=0, c=np.full((128, 4), c)
    )
    assert (by_warp == c).all() and (by_warpgroup == c >> 10 << 10).all()


@pytest.mark.parametrize("after_cvt_rna", [False, True])
def test_tf32_drops_low_bits_unless_they_were_rounded_first(after_cvt_rna):
    a = np.zeros((16, 8), np.float32)
    a[:, 0] = 1 + 3 / 4096
    if after_cvt_rna:
        a = ((a.view(np.uint32) + 0x1000) >> 13 << 13).view(np.float32)
    d = mmaviz.instruction("m16n8k8.tf32").multiply(a, np.ones((8, 8)))
    assert (d == (1.0009765625 if after_cvt_rna else 1.0)).all()


@pytest.mark.parametrize(("k", "selector", "suppliers"), [(16, 0, [0]), (16, 3, [3]), (32, 0, [0, 1]), (32, 1, [2, 3])])
def test_only_the_selected_lanes_supply_metadata_and_4_keeps_positions_0_and_1(k, selector, suppliers):
    instruction = mmaviz.instruction(f"mma.sp.m16n8k{k}.f32.f16.f16.f32")
    b = (2.0 ** (instruction.fragment("b").coords[..., 0] % 4)).astype(np.float16).view(np.uint32)
    ones = np.ones((32, k // 4), np.float16).view(np.uint32)
    metadata = np.where(np.isin(LANES % 4, suppliers), 0x44444444, 0xEEEEEEEE)
    d = instruction.execute(a=ones, b=b, c=words(4), metadata=metadata, selector=selector)
    assert (d.view(np.float32) == (1 + 2) * k // 4).all()


def test_leading_axes_are_a_batch_and_broadcast():
    case = next(
        case for case in recordings.cases("instructions.npz") if ".m16n8k16.row.col.f32.f16" in case.instruction
    )
    execute = mmaviz.instruction(case.instruction).execute
    a, b, c = (case.inputs[role][5] for role in "abc")
    assert np.array_equal(execute(a=a, b=b, c=c), case.result[5])
    batch = execute(a=np.tile(a, (3, 1, 1, 1)), b=np.tile(b, (200, 1, 1)), c=c)
    assert np.array_equal(batch, np.tile(case.result[5], (3, 200, 1, 1)))


def test_an_empty_batch_gives_an_empty_result():
    assert mmaviz.instruction(MMA).execute(a=words(4, 0), b=words(2, 0), c=words(4, 0)).shape == (0, 32, 4)


def test_a_store_leaves_the_callers_memory_alone():
    shared = SHARED.copy()
    after = mmaviz.instruction("st.shared.b32").execute(shared=shared, addresses=4 * LANES, a=words(1))
    assert np.array_equal(shared, SHARED)
    assert after.tolist() == [0] * 128 + SHARED[128:].tolist()


@pytest.mark.parametrize(
    ("address", "message"),
    [(8, "lane 13, byte 8, is misaligned"), (512, "lane 13, byte 512, is outside"), (-16, "lane 13, .* is outside")],
)
def test_a_bad_address_names_its_lane(address, message):
    with pytest.raises(mmaviz.Error, match=message):
        mmaviz.instruction("ldmatrix.x4").execute(shared=SHARED, addresses=np.where(LANES == 13, address, 16 * LANES))


def test_lanes_that_ldmatrix_does_not_use_fault_only_on_turing():
    addresses = np.where(LANES < 16, 16 * LANES, 0xDEADBEEF)
    loaded = mmaviz.instruction("ldmatrix.x2", "sm_80").execute(shared=SHARED, addresses=addresses)
    assert np.array_equal(loaded, SHARED[:256].view("<u4").reshape(2, 32).T)
    with pytest.raises(mmaviz.Error, match=r"lane 16.*sm_75"):
        mmaviz.instruction("ldmatrix.x2", "sm_75").execute(shared=SHARED, addresses=addresses)


@pytest.mark.parametrize(
    ("operands", "message"),
    [
        ({"a": words(4), "b": words(2)}, "c is missing"),
        ({"a": words(4), "b": words(2), "c": words(4), "e": 0}, "e is not one of them"),
        ({"a": words(2), "b": words(2), "c": words(4)}, r"a must have the shape \[..., 32, 4\]"),
        ({"a": words(4) + 0.5, "b": words(2), "c": words(4)}, "a must hold integers"),
        ({"a": np.full((32, 4), 1 << 32), "b": words(2), "c": words(4)}, "a must hold 32-bit words"),
        ({"a": "text", "b": words(2), "c": words(4)}, "a must be an array"),
        ({"a": words(4, 2), "b": words(2, 3), "c": words(4)}, "do not make one batch"),
    ],
)
def test_wrong_operands_are_explained(operands, message):
    with pytest.raises(mmaviz.Error, match=message):
        mmaviz.instruction(MMA).execute(**operands)


def test_wgmma_does_not_transpose_an_a_in_registers():
    words = np.zeros((128, 4), np.uint32)
    operands = {"a": words, "c": words, "b_descriptor": 0, "shared": np.zeros(1024, np.uint8), "transpose_a": 1}
    with pytest.raises(mmaviz.Error, match="only an A in shared memory"):
        mmaviz.instruction("wgmma.m64n8k16").execute(**operands)
