"""Rules on operands that no recording covers. The expected values follow the PTX manual."""

import numpy as np
import pytest

import mmaviz
from kernels_ref.programs import hazards, rules
from tests.ptx.running import line_of, run_lines

LOAD = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
IM2COL = "cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"


@pytest.mark.parametrize(
    ("text", "arch", "first"),
    [
        ("redux.sync.add.u32 %r1, %a, -1;", "sm_75", 80),
        ("elect.sync _|%p1, -1;", "sm_89", 90),
        ("griddepcontrol.wait;", "sm_89", 90),
        ("red.global.add.noftz.bf16x2 [%out], %a;", "sm_89", 90),
        ("red.global.add.v2.f32 [%out], {%a, %b};", "sm_89", 90),
    ],
)
def test_an_instruction_needs_its_architecture(text, arch, first):
    with pytest.raises(mmaviz.Error, match=f"{arch} does not have .* sm_{first} and later"):
        run_lines(text, arch=arch)
    assert run_lines(text, arch=f"sm_{first}").findings == []


@pytest.mark.parametrize(
    ("opcode", "operands"),
    [
        (IM2COL, "[tile], [%d1, {%a, %a, %a}], [tile + 512], {%h1}"),
        (f"{LOAD}.multicast::cluster", "[tile], [%in], 16, [tile + 512], %h1"),
        ("cp.async.bulk.shared::cluster.global.bulk_group", "[tile], [%in], 16, [tile + 512]"),
        ("cp.async.bulk.global.shared::cta", "[%out], [tile], 16"),
        ("cp.async.bulk.global.shared::cta.bulk_group.cp_mask", "[%out], [tile], 16, %h1"),
        ("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32", "[%out], [tile], 16"),
        ("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32", "[tile], %a, [tile + 8]"),
        ("red.global.exch.b32", "[%out], %a"),
        ("atom.global.add.min.u32", "%r1, [%out], %a"),
        ("redux.sync.min.f32", "%r1, %a, -1"),
        ("vote.ballot.b32", "%r1, %p1"),
        ("clusterlaunchcontrol.try_cancel.async.mbarrier::complete_tx::bytes.b128", "[tile], [tile + 16]"),
    ],
)
def test_what_is_illegal_or_not_modelled_is_refused_by_name(opcode, operands):
    with pytest.raises(mmaviz.Error, match=f"PTX line {line_of(opcode, opcode)}: mmaviz does not run {opcode}"):
        run_lines(f"{opcode} {operands};")


def test_an_atomic_may_drop_its_result():
    run = run_lines("atom.global.add.u32 _, [%result], 2; atom.global.add.v2.f32 _, [%result + 8], {1.0, 0.5};")
    assert run.arrays["result"][0, 0] == 64 and run.arrays["result"][0, 2:4].view(np.float32).tolist() == [32, 16]


def test_sm_75_needs_a_valid_address_in_every_lane_of_an_ldmatrix():
    text = "setp.lt.u32 %p1, %t, 8; selp.b32 %r2, 0, 4096, %p1; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r2];"
    assert [each.kind for each in run_lines(text, arch="sm_75").findings] == ["bounds"]
    assert run_lines(text, arch="sm_80").findings == []


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("vote_outside_its_mask", "The mask of vote.sync leaves out lane 16 of warp 0"),
        ("masks_overlap", "The mask of redux.sync names lanes 0–15 of warp 0, whose own mask is another"),
        ("wmma_at_8_bytes", "a multiple of 32 bytes, but it is 8 past one. A GPU faults"),
        ("wmma_stride_of_40_bytes", "a multiple of 8, not 20. A GPU faults"),
        ("wmma_stride_of_0", "at least 16 elements"),
        ("bulk_of_24_bytes", "a multiple of 16 bytes that fits shared memory, not 24"),
        ("map_copied_by_one_lane", "Only lane 0 of warp 0 reaches tensormap.cp_fenceproxy"),
    ],
)
def test_a_finding_gives_the_rule(name, message):
    assert message in run_lines(rules.PROGRAMS[name], block=hazards.BLOCK).findings[0].message


def test_a_wmma_load_with_no_stride_repeats_one_row():
    """As on an H200. Word n of the tile holds 64 n, and lane n has words n % 4 and n % 4 + 4 of two rows."""
    result = run_lines(rules.PROGRAMS["wmma_stride_of_0"], block=hazards.BLOCK).arrays["result"]
    assert result[:32, :4].tolist() == [[64 * (lane % 4 + word) for word in (0, 0, 4, 4)] for lane in range(32)]
