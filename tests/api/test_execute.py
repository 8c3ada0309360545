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
    recorded = {case.instruction for case in recordings.cases("instructions.npz")}
    assert recorded and recorded == set(filter(recordings.is_modelled, legal))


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
