"""Pastes as people bring them. Expected places are the PTX manual's fragments and Triton's documented examples."""

import random
import time

import numpy as np
import pytest

from mmaviz.errors import Error
from mmaviz.isa.types import BF16, E4M3, F16, F32
from mmaviz.layout.fragment import Fragment
from mmaviz.layout.swizzle import Swizzle
from mmaviz.layout.tile import TableLayout, TileLayout
from mmaviz.notation.read import Ambiguous, Layout
from mmaviz.notation.triton import looks_like_triton, read_triton, write_triton

BLOCKED = "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
SWIZZLED = "#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>"
MMA = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [1, 1], instrShape = [16, 8]}>"
ONE_CTA = "CTAsPerCGA = [1, 1], CTASplitNum = [1, 1], CTAOrder = [1, 0]"
KERNEL = f"""
#blocked = {BLOCKED}
#loc = loc("matmul.py":12:0)
#mma = #ttg.nvidia_mma<{{versionMajor = 2, versionMinor = 0,
                        warpsPerCTA = [2, 2], instrShape = [16, 8]}}>
#shared = {SWIZZLED}
#smem = #ttg.shared_memory
module attributes {{"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, ttg.target = "cuda:80"}} {{
  // CHECK: tensor<3x
  %cst = arith.constant dense<0.000000e+00> : tensor<64x64xf32, #mma> loc(#loc)
  %0 = tt.splat %a : !tt.ptr<bf16> -> tensor<64x64x!tt.ptr<bf16>, #blocked>
  %1 = tt.make_range {{end = 64 : i32, start = 0 : i32}} : tensor<64xi32, #ttg.slice<{{dim = 0, parent = #blocked}}>>
  %2 = ttg.local_alloc : () -> !ttg.memdesc<3x64x64xbf16, #shared, #smem, mutable>
  ttg.local_store %v, %3 : tensor<64x64xbf16, #blocked> -> !ttg.memdesc<64x64xbf16, #shared, #smem, mutable, 3x64x64>
  %4 = ttg.local_load %3 : tensor<64x64xbf16, #ttg.dot_op<{{opIdx = 0, parent = #mma, kWidth = 2}}>>
}}"""
DUMP = """
 - register=1 -> (0, 1)
   register=2 -> (8, 0)
 - lane=1 -> (0, 2)
   lane=2 -> (0, 4)
   lane=4 -> (1, 0)
   lane=8 -> (2, 0)
   lane=16 -> (4, 0)
 - warp is a size 1 dimension
 - block is a size 1 dimension
"""
AXES = "where out dims are: [dim0 (size 16), dim1 (size 8)]"


def held(layout, thread):
    return [tuple(pair) for pair in layout.coords[thread].tolist()]


@pytest.mark.parametrize(
    "text",
    [
        MMA,
        f"#mma = {MMA}",
        f"tensor<16x8xf32, {MMA}>",
        MMA.replace("#ttg", "#triton_gpu").replace("instrShape", f"{ONE_CTA}, instrShape"),
        MMA.replace("}", ', later = {a = [1.5, "x"], b = #ttg.thing<c = 1 : i32>}}'),
        "#triton_gpu.mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [1, 1]}>",
        DUMP,
        DUMP + AXES,
    ],
)
def test_the_accumulator_however_it_is_written(text):
    assert looks_like_triton(text)
    assert held(read_triton(text), 5) == [(1, 2), (1, 3), (9, 2), (9, 3)]


def test_a_dump_may_list_its_axes_in_any_order():
    layout = read_triton(DUMP + "where out dims are: [dim1 (size 16), dim0 (size 8)]")
    assert held(layout, 5) == [(2, 1), (3, 1), (2, 9), (3, 9)]


@pytest.mark.parametrize("text", ["(8,64):(64,1)", "lane * 8", "mma.m16n8k16", "int lane = 1; p->x", "Tensor<half>"])
def test_other_notations_are_not_triton(text):
    assert not looks_like_triton(text)


def test_a_kernel_asks_which_layout_and_every_answer_reads():
    with pytest.raises(Ambiguous) as asked:
        read_triton(KERNEL)
    layouts = {label: read_triton(KERNEL, **arguments) for label, arguments in asked.value.choices.items()}
    assert len(layouts) == 6
    assert layouts["64×64 #blocked"].dtype == BF16
    assert held(layouts["64 slice dim=0 of #blocked"], 9) == [(0, column) for column in range(8, 16)]
    assert held(layouts["64×64 dot_op opIdx=0 of #mma"], 5)[:8] == [
        (row, column + pair) for column in (2, 10) for row in (1, 9) for pair in (0, 1)
    ]
    stage = layouts["3×64×64 #shared"]
    assert stage.tile == TileLayout(((64, 64),), ((64, 1),), Swizzle(3, 3, 3))
    assert "3 stages" in stage.notes[0]
    assert read_triton(KERNEL, part="mma").dtype == F32


def test_two_dumps_ask_which():
    with pytest.raises(Ambiguous) as asked:
        read_triton(DUMP + AXES + DUMP.replace("(8, 0)", "(0, 8)"))
    assert [
        read_triton(DUMP + AXES + DUMP.replace("(8, 0)", "(0, 8)"), **each).shape
        for each in asked.value.choices.values()
    ] == [(16, 8), (8, 16)]


@pytest.mark.parametrize("text", [SWIZZLED, f"#ttg.dot_op<{{opIdx = 0, parent = {BLOCKED}}}>"])
def test_asks_for_a_shape_where_none_is_implied(text):
    with pytest.raises(Ambiguous) as asked:
        read_triton(text)
    for arguments in asked.value.choices.values():
        assert read_triton(text, **arguments).shape == arguments["shape"]


def test_arguments_override_the_type():
    layout = read_triton(f"tensor<16x64xf8E4M3FN, {BLOCKED}>")
    assert (layout.shape, layout.dtype) == ((16, 64), E4M3)
    layout = read_triton(f"tensor<16x64xf8E4M3FN, {BLOCKED}>", (4, 64), F16)
    assert (layout.shape, layout.dtype) == ((4, 64), F16)
    assert held(layout, 32) == held(layout, 0)


def test_the_older_shared_is_the_same_as_its_successors():
    keys = "vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0], hasLeadingOffset = %s"
    older = f"!tt.memdesc<64x128xf16, #triton_gpu.shared<{{{keys}}}>>"
    nvmma = "#ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>"
    for flag, newer in (("false", SWIZZLED), ("true", nvmma)):
        assert np.array_equal(read_triton(older % flag).offsets, read_triton(newer, (64, 128)).offsets)
    assert read_triton(nvmma, (8, 64)).offsets[1, 0] == 72


def test_a_view_keeps_its_buffers_pitch():
    assert read_triton(f"!ttg.memdesc<64x32xf16, {SWIZZLED}, #smem, mutable, 2x64x64>").offsets[1, 0] == 72


def test_padding_as_triton_documents_it():
    summed = read_triton("#ttg.padded_shared<[2:+1, 4:+2] {order = [0], shape = [8]}>")
    assert summed.offsets.tolist() == [[0, 1, 3, 4, 8, 9, 11, 12]]
    listed = read_triton("#ttg.padded_shared<[8:+1] {offset = [[0, 1], [0, 2], [2, 0], [4, 0], [1, 0]], block = []}>")
    assert listed.offsets[:, 0].tolist() == [0, 18, 4, 22, 9, 27, 13, 31]
    assert read_triton("#ttg.padded_shared<[64:+8] {order = [1, 0], shape = [16, 64]}>").tile.pitch == 72


def test_a_large_staged_tile_is_within_the_limits():
    assert read_triton(f"!ttg.memdesc<8x256x256xf16, {SWIZZLED.replace('[1, 0]', '[2, 1, 0]')}>").shape == (2048, 256)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#ttg.blocked<{order = [1, 0}>", "',' or ']' at column 28"),
        ("#a = #b\n#ttg.blocked<{order [1]}>", "'=' at line 2, column 21"),
        ("tensor<64x64xf16, #mma>", "'#mma' is not defined"),
        ("#a = #ttg.slice<{dim = 0, parent = #b}>\n#b = #a", "in terms of itself"),
        (f"#a = {MMA}\n#a = {BLOCKED}", "defined twice"),
        (BLOCKED.replace("order", "CTAsPerCGA = [2, 1], order"), "more than one CTA"),
        (f"#ttg.slice<{{dim = 0, parent = {BLOCKED.replace('order', 'CGALayout = [[1, 0]], order')}}}>", "one CTA"),
        (DUMP + "block=1 -> (16, 0)", "more than one CTA"),
        (DUMP.replace("lane=2 ", "lane=3 "), "Expected lane=2 at line 5"),
        (BLOCKED.replace("[4, 8]", "[8, 8]"), "64 lanes"),
        (BLOCKED.replace("[1, 8]", "[1, 3]"), "sizePerThread"),
        (f"tensor<48x64xf16, {BLOCKED}>", "power of two"),
        (f"tensor<64xf16, {BLOCKED}>", "rank"),
        ("#ttg.amd_mfma<{version = 3}>", "Unknown Triton layout"),
        (
            "tensor<64x2x8xf16, #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = true, "
            "elementBitWidth = 16, rank = 3}>>",
            "only with two axes",
        ),
        pytest.param("#ttg.blocked<{" + "key = 1, " * 10_000, "limit", id="wide"),
        ("tensor<64x64xf16>", "No Triton layout"),
        (f"tensor<65536x65536xf16, {BLOCKED}>", "limit"),
        (BLOCKED.replace("[4, 1]", "[1073741824, 1]"), "limit"),
        pytest.param("#ttg.linear<{lane = " + "[" * 10_000, "limit", id="nested"),
        pytest.param("\n".join(f"#a{n} = #a{n + 1}" for n in range(1000)), "limit", id="chained"),
        pytest.param(BLOCKED * 10_000, "limit", id="long"),
    ],
)
def test_refusals_name_the_cause_at_once(text, cause):
    start = time.process_time()
    with pytest.raises(Error, match=cause):
        read_triton(text)
    assert time.process_time() - start < 0.5


def test_damaged_pastes_raise_nothing_but_error():
    rng = random.Random(0)
    texts = [
        f"tensor<32xf16, #ttg.slice<{{dim = 1, parent = #ttg.dot_op<{{opIdx = 1, parent = {MMA}, kWidth = 2}}>}}>>",
        f"tensor<16x64xf16, {BLOCKED}>",
        f"!ttg.memdesc<2x8x32xf16, {SWIZZLED}, #smem, mutable, 2x8x64>",
        "tensor<8x64xf16, #ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>>",
        "#ttg.padded_shared<[8:+1] {offset = [[0, 1], [0, 2], [1, 0]], block = []}>",
        write_triton(read_triton(MMA)),
        DUMP + AXES,
    ]
    for _ in range(3000):
        text = rng.choice(texts)
        at = rng.choice([at for at, character in enumerate(text) if not character.isalpha()])
        damaged = (
            text[:at]
            + rng.choice(["", "0", "1", "3", "-1", "8", ", 1", "[", "]", "x2"])
            + text[at + rng.randint(0, 3) :]
        )
        try:
            write_triton(read_triton(damaged))
        except Error:
            continue


def random_linear_table(rng, bits, copies):
    """Each index bit XORs in a random mixture of position bits; together they reach every position."""
    steps = [1 << bit for bit in range(bits)] + [0] * copies
    rng.shuffle(steps)
    for _ in range(rng.randint(0, 8)):
        changed, other = rng.sample(range(len(steps)), 2)
        steps[changed] ^= steps[other]
    index = np.arange(1 << len(steps))
    return np.bitwise_xor.reduce([(index >> bit & 1) * step for bit, step in enumerate(steps)])


def test_what_is_written_reads_back_the_same():
    rng = random.Random(1)
    for _ in range(500):
        bits = rng.randint(5, 10)
        shape = (rows := 1 << rng.randint(0, bits)), (1 << bits) // rows
        tile = TableLayout(random_linear_table(rng, bits, 0).reshape(shape))
        again = read_triton(write_triton(Layout("memory", shape, BF16, tile=tile)))
        assert np.array_equal(again.offsets, tile.offsets) and again.dtype == BF16
        threads = 32 << rng.randint(0, min(2, bits - 5))
        coords = np.stack(
            np.divmod(random_linear_table(rng, bits, rng.randint(0, 2)).reshape(threads, -1), shape[1]), -1
        )
        fragment = Fragment(shape, coords, np.zeros(threads, int))
        assert np.array_equal(
            read_triton(write_triton(Layout("thread-value", shape, fragment=fragment))).coords, coords
        )


def test_writes_a_swizzle_by_its_parameters():
    tile = TileLayout(((16, 64),), ((64, 1),), Swizzle(3, 3, 3))
    assert (
        write_triton(Layout("memory", tile.shape, F16, tile))
        == f"!ttg.memdesc<16x64xf16, {SWIZZLED}, #ttg.shared_memory>"
    )


@pytest.mark.parametrize(
    "tile",
    [
        TileLayout.row_major(16, 64, 72),
        TileLayout.row_major(3, 8),
        TileLayout(((4, 0),), ((8, 1),)),
        TableLayout(np.array([[0, 1, 2, 3], [5, 6, 7, 4]])),
    ],
)
def test_writes_nothing_for_a_layout_that_is_not_linear(tile):
    assert write_triton(Layout("memory", tile.shape, tile=tile)) is None
