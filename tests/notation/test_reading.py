import random

import numpy as np
import pytest

import mmaviz
from mmaviz import Ambiguous, read_layout
from mmaviz.notation.reading import looks_like_layout

ROW, COLUMN = np.indices((8, 64))
SWIZZLED_128B = ROW * 64 + (COLUMN // 8 ^ ROW) * 8 + COLUMN % 8
A_TV = "((4,8),(2,2,2)):((32,1),(16,8,128))"
CPP_BLOCK = """TiledMMA
  ThrLayoutVMNK:  (_32,_2,_2,_1):(_1,_32,_64,_0)
  PermutationMNK: (_,_,_)
MMA_Atom
  ThrID:      _32:_1
  Shape_MNK:  (_16,_8,_16)
  LayoutA_TV: ((_4,_8),(_2,_2,_2)):((_32,_1),(_16,_8,_128))
  LayoutB_TV: ((_4,_8),(_2,_2)):((_16,_1),(_8,_64))
  LayoutC_TV: ((_4,_8),(_2,_2)):((_32,_1),(_16,_8))
"""
DSL_BLOCK = """MMA Atom
  ThrID:           32:1
  Shape MNK:       (16,8,16)
  TV Layout A:     ((4,8),(2,2,2)):((32,1),(16,8,128))
  TV Layout B:     ((4,8),(2,2)):((16,1),(8,64))
  TV Layout C:     ((4,8),(2,2)):((32,1),(16,8))
"""
SPELLINGS_OF_128B = [
    "Sw<3,3,3> o _0 o (_8,_64):(_64,_1)",
    "Sw<3,4,3> o smem_ptr[16b](unset) o (_8,_64):(_64,_1)",
    "Sw<3,4,3>_smem_ptr[16b](0x7f3a00000400) o (_8,_64):(_64,_1):",
    "smem_ptr[16b](0x7f3a00000400) o Sw<3,3,3> o _0 o (_8,_64):(_64,_1)",
    "S<3,4,3> o 0 o (8,64):(64,1)",
    "S<3,3,3> o 0 o (8,(8,8)):(64,(1,8))",
    "sA: Sw<3,3,3>o(8,64):(64,1)",
    "tensor<ptr<f16, smem, align<1024>, S<3,4,3>> o (8,64):(64,1)>",
    "`Sw&lt;3,3,3&gt;\u00a0∘\u00a0(8,\u200b64):(64,1)`",
    "cute::GMMA::Layout_K_SW128_Atom<cutlass::half_t>{}",
    "UMMA::Layout_K_SW128_Atom<bfloat16_t>",
    "composition(Swizzle<3,3,3>{}, Layout<Shape<_8,_64>, Stride<_64,_1>>{})",
    "ComposedLayout<Swizzle<3,4,3>, smem_ptr_flag_bits<sizeof_bits<half_t>::value>, "
    "Layout<Shape<_8,_64>,Stride<_64,_1>>>",
    "cute.make_composed_layout(cute.make_swizzle(3, 3, 3), 0, cute.make_layout((8, 64), stride=(64, 1)))",
    """static constexpr int kBK = 32 * 2;  // halves
    using Atom = decltype(composition(Swizzle<3, 3, 3>{},
        make_layout(make_shape(Int<8>{}, Int<kBK>{}), LayoutRight{})));
    using Smem = decltype(tile_to_shape(Atom{}, Shape<_8, Int<kBK>>{}));""",
]


@pytest.mark.parametrize("text", SPELLINGS_OF_128B)
def test_every_spelling_of_the_128_byte_swizzle_reads_alike(text):
    assert looks_like_layout(text)
    offsets = read_layout(text).offsets
    assert offsets[1, 0] == 72
    np.testing.assert_array_equal(offsets, SWIZZLED_128B)


def test_the_unit_of_a_swizzle_is_shown_and_can_be_changed():
    text = "S<3,4,3> o 0 o (8,64):(64,1)"
    layout = read_layout(text, dtype="bf16")
    assert (layout.unit, layout.dtype.name) == ("bytes", "bf16")
    assert "no unit" in layout.notes[0]
    assert read_layout(text, unit="elements").offsets[1:3, 0].tolist() == [64, 128 + 16]


def test_a_pointers_swizzle_uses_the_absolute_address():
    offsets = read_layout("Sw<3,4,3>_smem_ptr[16b](0x480) o (_8,_64):(_64,_1)").offsets
    np.testing.assert_array_equal(offsets[:7], SWIZZLED_128B[1:])


def test_stages_fold_into_the_columns_and_one_mode_is_a_row():
    assert read_layout("(2,2,2):(2,1,4)").offsets.tolist() == [[0, 1, 4, 5], [2, 3, 6, 7]]
    assert read_layout("_4:_2").offsets.tolist() == [[0, 2, 4, 6]]
    assert read_layout("Layout<Shape<_2,_3>>").offsets.tolist() == [[0, 2, 4], [1, 3, 5]]


def test_the_grid_that_print_layout_draws_is_skipped():
    text = "(_2,_2):(_2,_1)\n      0   1 \n    +---+---+\n 0  | 0 | 1 |\n    +---+---+\n 1  | 2 | 3 |\n    +---+---+"
    assert read_layout(text).offsets.tolist() == [[0, 1], [2, 3]]


def test_lane_5_of_the_accumulator():
    coords = read_layout(CPP_BLOCK, part="C").coords
    assert coords[5].tolist() == [[1, 2], [1, 3], [9, 2], [9, 3]]


def test_a_bare_layout_is_memory_until_told_otherwise():
    memory = read_layout(A_TV)
    assert (memory.kind, memory.shape, memory.other_kind) == ("memory", (32, 8), True)
    coords = read_layout(A_TV, (16, 16), kind="thread-value").coords
    assert {tuple(each) for each in coords[5].tolist()} == {(r, c) for r in (1, 9) for c in (2, 3, 10, 11)}
    with pytest.raises(mmaviz.Error, match="not coords"):
        _ = memory.coords


@pytest.mark.parametrize("block", [CPP_BLOCK, DSL_BLOCK, " ".join(CPP_BLOCK.split())])
@pytest.mark.parametrize("part", "ABC")
def test_a_printed_atom_gives_the_instructions_fragments(block, part):
    expected = mmaviz.instruction("m16n8k16").fragment(part)
    np.testing.assert_array_equal(read_layout(block, part=part).coords, expected.coords)


@pytest.mark.parametrize(
    "heading", ["Tiler_MN: (_16,_64)\n TiledLayout_TV:", "Tiler MN: (16:1,64:1)\n TV Layout tiled:"]
)
def test_a_printed_copy_takes_its_shape_from_the_tiler(heading):
    coords = read_layout(f"TiledCopy\n {heading} ((8,16),8):((128,1),16)\nCopy_Atom").coords
    assert coords[9].tolist() == [[1, column] for column in range(8, 16)]


def test_c_formulas():
    np.testing.assert_array_equal(read_layout("r * 64 + (col ^ r * 8)", (8, 64)).offsets, SWIZZLED_128B)
    text = "int group = lane >> 2; // PTX's groupID\nrow = group + (i >= 2) * 8; col = lane % 4 * 2 + (i & 1);"
    assert read_layout(text, (16, 8)).coords[5].tolist() == [[1, 2], [1, 3], [9, 2], [9, 3]]
    text = "int tid = threadIdx.x; int lane = tid % 32;"
    text += "row = tid / 32 * 16 + lane / 4 + i / 2 * 8; c = lane % 4 * 2 + i % 2"
    expected = mmaviz.instruction("wgmma.m64n8k16").fragment("d").coords
    np.testing.assert_array_equal(read_layout(text, (64, 8)).coords, expected)


@pytest.mark.parametrize(
    ("text", "given"),
    [
        (CPP_BLOCK, {}),
        (A_TV, {"kind": "thread-value"}),
        (A_TV, {"shape": (16, 16)}),
        ("GMMA::Layout_K_SW128_Atom", {}),
        ("GMMA::Layout_MN_SW64_Atom<T>", {}),
        ("auto a = make_layout(8); auto b = make_layout(4);", {}),
        ("row * 72 + column", {}),
        ("row = lane; column = i;", {}),
    ],
)
def test_every_answer_to_a_question_settles_it(text, given):
    with pytest.raises(Ambiguous) as asked:
        read_layout(text, **given)
    assert len(asked.value.choices) > 1
    for answer in asked.value.choices.values():
        read_layout(text, **given | answer)


@pytest.mark.parametrize(
    "text",
    [
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
        'asm volatile("ldmatrix.sync.aligned.x1.m8n8.shared.b16 {%0}, [%1];" : "=r"(a[0]) : "r"(p));',
        "TiledMMA<MMA_Atom<SM80_16x8x16_F32F16F16F32_TN>, Layout<Shape<_2,_2,_1>>>",
        "SM75_U16x8_LDSM_T",
        "lane % 16 * 32 + lane / 16 * 8",
        "lane < 16 ? (lane * 8) : (lane * 4)",
        "lane<16?(8):(4)",
    ],
)
def test_other_pastes_do_not_look_like_layouts(text):
    assert not looks_like_layout(text)


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("(8,64):(64,,1)", {}, "column 12"),
        ("(8,64):(64 1)", {}, "column 12"),
        ("using A =\n  Layout<Shape<_8, kN>>;", {}, "line 2, column 10.*'kN' has no value"),
        ("(8,8):(8,1)" + " " * 30_000 + ";", {}, "limited to"),
        ("(8,8):(8," + "9" * 5000 + ")", {}, "too large"),
        ("make_layout(" * 500 + ")" * 500, {}, "may nest"),
        ("tile_to_shape(make_layout((8,8)), (12,8))", {}, "does not tile"),
        ("Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1)", {"dtype": "f32"}, "16-bit"),
        ("(32,2):(4,1)", {"kind": "thread-value", "shape": (8, 8)}, "no thread holds"),
        (CPP_BLOCK, {"part": "E"}, "Unknown part"),
        ("8:1", {"shape": (8,)}, "two positive integers"),
        ("8:1", {"kind": "registers"}, "Unknown kind"),
        ("row - column", {"shape": (4, 4)}, "row 0, column 1 at -1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_explained(text, given, message):
    with pytest.raises(mmaviz.Error, match=message):
        read_layout(text, **given)


def test_eight_stages_of_256_by_256_are_within_the_limits():
    assert read_layout("tile_to_shape(GMMA::Layout_K_SW128_Atom<half_t>{}, (256,256,8))").offsets.max() == 2**19 - 1


def test_a_damaged_paste_is_read_or_explained():
    rng = random.Random(0)
    for _ in range(1500):
        text = list(rng.choice([*SPELLINGS_OF_128B, DSL_BLOCK, "row = lane / 4; column = lane % 4 + i * 4;"]))
        for _ in range(rng.randint(1, 3)):
            text[rng.randrange(len(text))] = rng.choice(["", "", *"0019-,:()<>_o;=", "()"])
        try:
            read_layout("".join(text), kind=rng.choice([None, "thread-value"]), shape=rng.choice([None, (16, 32)]))
        except mmaviz.Error as error:
            assert str(error)


def test_reading_cute_loads_no_heavy_library(python):
    code = "import sys, mmaviz; mmaviz.read_layout('(8,8):(8,1)'); print({'PySide6', 'msgspec'} & set(sys.modules))"
    assert python("-c", code).out == "set()\n"
