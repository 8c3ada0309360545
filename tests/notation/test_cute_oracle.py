"""Against `tensor-layouts`, an independent implementation of CuTe's algebra."""

import random
from math import prod

import numpy as np
import pytest
import tensor_layouts as oracle
from tensor_layouts import atoms_nv, layout_utils

import mmaviz
from mmaviz.isa.descriptor import WIDTHS


def random_shape(rng, depth):
    if depth == 0 or rng.random() < 0.5:
        return rng.choice([1, 2, 2, 3, 4])
    return tuple(random_shape(rng, depth - 1) for _ in range(2))


def like(shape, leaf):
    return leaf() if isinstance(shape, int) else tuple(like(part, leaf) for part in shape)


def spelled(nest, number, group):
    if isinstance(nest, int):
        return number.format(nest)
    return group.format(",".join(spelled(part, number, group) for part in nest))


def spellings(shape, stride):
    yield f"{shape}:{stride}"
    yield f"{spelled(shape, '_{}', '({})')}:{spelled(stride, '_{}', '({})')}"
    yield f"Layout<{spelled(shape, '_{}', 'Shape<{}>')}, {spelled(stride, 'Int<{}>', 'Stride<{}>')}>"
    sizes, steps = spelled(shape, "Int<{}>{{}}", "make_shape({})"), spelled(stride, "{}", "make_stride({})")
    yield f"make_layout({sizes}, {steps})"


def table(layout, function=None):
    rows = oracle.size(oracle.mode(layout, 0))
    return np.array([(function or layout)(index) for index in range(oracle.size(layout))]).reshape(-1, rows).T


def test_600_random_layouts():
    rng, checked = random.Random(1), 0
    while checked < 600:
        shape = tuple(random_shape(rng, 2) for _ in range(rng.choice([2, 2, 3])))
        if oracle.size(shape) > 200:
            continue
        stride = like(shape, lambda: rng.choice([0, 1, 2, 3, 8, 16, 40, 64, 256]))
        layout, text = oracle.Layout(shape, stride), rng.choice(list(spellings(shape, stride)))
        expected = table(layout)
        if rng.random() < 0.6:
            bits, base, shift = rng.randint(0, 3), rng.randint(0, 3), rng.choice([3, 4, -3])
            swizzle, start = np.vectorize(oracle.Swizzle(bits, base, shift), [int]), rng.choice([0, 0, 8, 13])
            if rng.random() < 0.5:
                text, expected = f"Sw<{bits},{base},{shift}> o _{start} o {text}", swizzle(expected + start)
            else:
                size = rng.choice([1, 2, 4])
                on_bytes = np.vectorize(oracle.Swizzle(bits, base + 2, shift), [int])
                text = f"Sw<{bits},{base + 2},{shift}> o smem_ptr[{8 * size}b](unset) o {text}"
                expected = on_bytes(expected * size) // size
        np.testing.assert_array_equal(mmaviz.read_layout(text).offsets, expected, text)
        checked += 1


def test_default_strides_and_tile_to_shape():
    rng = random.Random(2)
    for _ in range(100):
        shape = random_shape(rng, 1), random_shape(rng, 1)
        np.testing.assert_array_equal(mmaviz.read_layout(f"make_layout({shape})").offsets, table(oracle.Layout(shape)))
        rows, columns = rng.choice([2, 4]), rng.choice([2, 3, 4])
        stride = rng.choice([(1, rows), (columns, 1)])
        target, order = (rows * rng.randint(1, 3), columns * rng.randint(1, 3)), rng.choice([(0, 1), (1, 0)])
        expected = layout_utils.tile_to_shape(oracle.Layout((rows, columns), stride), target, order)
        text = f"tile_to_shape({(rows, columns)}:{stride}, {target}, Step<_{order[0]},_{order[1]}>{{}})"
        np.testing.assert_array_equal(mmaviz.read_layout(text).offsets, table(expected), text)


@pytest.mark.parametrize("name", ["SM80_16x8x8_F32TF32TF32F32_TN", "SM80_16x8x32_S32S8S8S32_TN"])
def test_the_oracles_atoms_are_the_instructions_fragments(name):
    atom = getattr(atoms_nv, name)
    layouts = {"A": atom.a_layout, "B": atom.b_layout, "C": atom.c_layout}
    block = f"Shape_MNK: {atom.shape_mnk}\n" + "\n".join(f"Layout{part}_TV: {each}" for part, each in layouts.items())
    for part in layouts:
        expected = mmaviz.instruction(name).fragment(part).coords
        np.testing.assert_array_equal(mmaviz.read_layout(block, part=part).coords, expected)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize(("dtype", "size"), [("float_e4m3_t", 1), ("half_t", 2), ("tfloat32_t", 4)])
def test_an_atom_xors_the_16_byte_piece_with_the_128_byte_line(width, dtype, size):
    line, mode = width or 16, f"SW{width}" if width else "INTER"
    shape = 8, line // size
    address = np.arange(prod(shape)).reshape(shape) * size
    expected = (address ^ address // 128 % (line // 16) * 16) // size
    np.testing.assert_array_equal(mmaviz.read_layout(f"GMMA::Layout_K_{mode}_Atom<{dtype}>").offsets, expected)
    np.testing.assert_array_equal(mmaviz.read_layout(f"GMMA::Layout_MN_{mode}_Atom<{dtype}>").offsets, expected.T)
