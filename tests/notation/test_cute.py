import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmaviz
from mmaviz.layout.swizzle import NO_SWIZZLE, Swizzle
from mmaviz.layout.tile import TileLayout
from mmaviz.notation.cute import read_tile_layout, write_tile_layout

MODES = st.lists(st.tuples(st.integers(1, 8), st.integers(0, 512)), min_size=1, max_size=3).map(tuple)
SWIZZLES = st.just(NO_SWIZZLE) | st.builds(Swizzle, st.integers(1, 3), st.integers(0, 4), st.sampled_from([3, 4, -3]))


def test_the_128_byte_swizzle_puts_row_1_at_72():
    assert read_tile_layout("Sw<3,3,3> o _0 o (_8,_64):(_64,_1)").offsets[1, 0] == 72


def test_a_nested_mode_splits_its_coordinate_first_part_fastest():
    row, column = np.indices((8, 64))
    offsets = read_tile_layout("(_8,(_8,_8)):(_8,(_1,_64))").offsets
    np.testing.assert_array_equal(offsets, row * 8 + column % 8 + column // 8 * 64)


def test_cutes_thread_value_layout_of_a_is_the_fragment():
    column_major = read_tile_layout("((4,8),(2,2,2)):((32,1),(16,8,128))").offsets
    coords = mmaviz.instruction("m16n8k16").fragment("a").coords
    np.testing.assert_array_equal(column_major, coords[..., 0] + 16 * coords[..., 1])


@settings(derandomize=True, deadline=None)
@given(st.builds(TileLayout, MODES, MODES, SWIZZLES, st.integers(0, 64)))
def test_writing_then_reading_gives_the_layout_back(layout):
    assert read_tile_layout(write_tile_layout(layout)) == layout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("row major", "is not a layout"),
        ("(8,8:(8,1)", "do not match"),
        ("(8,8,2):(8,1)", "nest alike"),
        ("(8,(4,2)):(8,1)", "nest alike"),
        ("(0,8):(8,1)", "at least one row"),
        ("(65536,65536):(1,1)", "past the limit"),
        ("(" * 40 + "1" + ")" * 40 + ":1", "may nest"),
    ],
)
def test_a_bad_layout_is_explained(text, message):
    with pytest.raises(mmaviz.Error, match=message):
        read_tile_layout(text)
