import random

import numpy as np
import pytest

import mmaviz
from mmaviz.layout.fragment import Fragment
from mmaviz.layout.swizzle import NO_SWIZZLE, Swizzle, XorSwizzle
from mmaviz.layout.tile import TableLayout, TileLayout
from mmaviz.notation.cute import read_tile_layout, write_tile_layout
from mmaviz.notation.writing import of_fragment, of_tile, written


def notations_that_read_back(layout):
    texts = written(layout)
    for text in texts.values():
        again = mmaviz.read_layout(text, layout.shape, layout.dtype, layout.kind)
        if layout.kind == "memory":
            np.testing.assert_array_equal(again.offsets, layout.offsets, text)
        else:
            np.testing.assert_array_equal(again.coords, layout.coords, text)
    return set(texts)


def test_random_tiles_read_back():
    rng = random.Random(3)
    for _ in range(200):
        sizes = [rng.choice([1, 2, 3, 4, 4, 8]) for _ in range(4)]
        pairs, step = [None] * 4, 1
        for at in rng.sample(range(4), 4):
            pairs[at] = sizes[at], step
            step = step * sizes[at] + rng.choice([0, 0, 0, 8])
        swizzle = rng.choice([NO_SWIZZLE, Swizzle(rng.randint(1, 3), rng.randint(0, 3), rng.choice([3, 4, -3]))])
        tile = TileLayout(tuple(pairs[:2]), tuple(pairs[2:]), swizzle, rng.choice([0, 0, 0, 24]))
        assert notations_that_read_back(of_tile(tile)) >= {"C", "CuTe"}
        assert notations_that_read_back(of_tile(TableLayout(tile.offsets))) >= {"C", "CuTe"}


def test_random_linear_fragments_read_back():
    rng = random.Random(4)
    for _ in range(100):
        row_bits, column_bits, threads = rng.randint(2, 5), rng.randint(3, 5), rng.choice([32, 32, 128])
        images = [1 << bit for bit in range(row_bits + column_bits)]
        for _ in range(rng.randint(0, 2)):
            target, source = rng.sample(range(len(images)), 2)
            images[target] ^= images[source]
        images += [0] * max(rng.randint(0, 1), threads.bit_length() - 1 - len(images))
        rng.shuffle(images)
        index = np.arange(1 << len(images)).reshape(threads, -1)
        position = np.bitwise_xor.reduce([(index >> bit & 1) * image for bit, image in enumerate(images)])
        coords = np.stack(np.divmod(position, 1 << column_bits), axis=-1)
        fragment = Fragment((1 << row_bits, 1 << column_bits), coords, np.zeros(threads, int))
        assert notations_that_read_back(of_fragment(fragment)) >= {"C", "Triton"}


@pytest.mark.parametrize("name", ["m16n8k16", "m8n8k4.f16", "m16n8k32.s8", "wgmma.m64n24k16"])
@pytest.mark.parametrize("role", "ad")
def test_fragments_of_instructions_read_back(name, role):
    assert notations_that_read_back(of_fragment(mmaviz.instruction(name).fragment(role))) >= {"C", "CuTe"}


def test_a_swizzle_that_cute_lacks_is_written_in_c_and_has_a_spelling_of_its_own():
    tile = TileLayout(((16, 64),), ((64, 1),), XorSwizzle(((3, 0x18), (4, 0x20))))
    assert notations_that_read_back(of_tile(tile)) == {"C", "Triton"}
    assert read_tile_layout(write_tile_layout(tile)) == tile


def test_padded_rows_with_an_xor_are_written_in_c():
    assert notations_that_read_back(mmaviz.read_layout("r * 72 + (c ^ r % 8 * 8)", (16, 64))) == {"C"}


def test_a_table_with_no_pattern_is_not_written():
    assert written(of_tile(TableLayout(np.random.default_rng(0).permutation(256).reshape(16, 16)))) == {}


def test_a_fragment_is_written_as_cute_prints_it():
    layout = of_fragment(mmaviz.instruction("m16n8k16").fragment("a"))
    assert written(layout)["CuTe"] == "((4,8),(2,2,2)):((32,1),(16,8,128))"
