import pytest

import mmaviz
from mmaviz.analysis.known import known_name
from mmaviz.notation.writing import of_fragment


@pytest.mark.parametrize(
    ("text", "shape", "name"),
    [
        ("((4,8),(2,2,2)):((32,1),(16,8,128))", (16, 16), "A of mma.m16n8k16 (f16, bf16)"),
        ("((4,8),(2,2)):((16,1),(8,64))", (8, 16), "B as N×K of mma.m16n8k16 (f16, bf16)"),
        ("((4,8),(2,2)):((32,1),(16,8))", (16, 8), "accumulator of mma.m16n8, and A of mma.m16n8k8 (f16, bf16)"),
        ("((4,8,4),(2,2,8)):((128,1,16),(64,8,512))", (64, 64), "accumulator of wgmma.m64n64"),
        ("((4,8),(2,2,2)):((32,1),(16,128,8))", (16, 16), None),
    ],
)
def test_fragments(text, shape, name):
    assert known_name(mmaviz.read_layout(text, shape, kind="thread-value")) == name


def test_the_result_of_ldmatrix():
    fragment = mmaviz.instruction("ldmatrix.x4.trans").fragment("d")
    assert known_name(of_fragment(fragment)) == "result of ldmatrix.x4.trans"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Sw<3,4,3> o smem_ptr[16b](unset) o (_8,_64):(_64,_1)", "TMA and wgmma 128B swizzle, K-major"),
        ("tile_to_shape(GMMA::Layout_MN_SW64_Atom<half_t>{}, (128,64,3))", "TMA and wgmma 64B swizzle, MN-major"),
        ("(8,(8,8)):(8,(1,64))", "wgmma core matrices with no swizzle, K-major"),
        ("Sw<3,3,3> o (16,32):(32,1)", None),
        ("Sw<3,4,3>_smem_ptr[16b](0x480) o (8,64):(64,1)", None),
        ("(16,64):(72,1)", "row-major, rows padded by 8 elements"),
        ("(16,64):(1,16)", "column-major"),
    ],
)
def test_tiles(text, name):
    assert known_name(mmaviz.read_layout(text, dtype="f16")) == name
