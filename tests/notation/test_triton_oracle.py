"""Triton prints each random type and gives its bases; what we read from that text must be the same table."""

import random
from math import prod

import numpy as np
import pytest

from mmaviz.notation.triton import read_triton, write_triton

pytest.importorskip("triton", minversion="3.9")
native = pytest.importorskip("triton._C.libtriton")
gl = pytest.importorskip("triton.experimental.gluon.language")

CASES = 500


@pytest.fixture(scope="module")
def context():
    context = native.ir.context()
    native.ir.load_dialects(context)
    return context


@pytest.fixture(scope="module")
def builder(context):
    return native.gluon_ir.GluonOpBuilder(context)


def split(rng, bits, rank):
    """Powers of two whose product is 2 ** bits."""
    axes = [rng.randrange(rank) for _ in range(bits)]
    return [1 << axes.count(axis) for axis in range(rank)]


def any_shape(rng, rank):
    return [1 << rng.randint(0, {1: 10, 2: 7, 3: 4}[rank]) for _ in range(rank)]


def blocked(rng, rank=None):
    rank = rank or rng.choice([1, 2, 2, 3])
    counts = (split(rng, bits, rank) for bits in (rng.randint(0, 4), 5, rng.randint(0, 3)))
    return gl.BlockedLayout(*counts, rng.sample(range(rank), rank)), any_shape(rng, rank)


def mma_v2(rng):
    rank = rng.choice([2, 2, 3])
    return gl.NVMMADistributedLayout([2, 0], split(rng, rng.randint(0, 3), rank), [1, 16, 8][-rank:]), any_shape(
        rng, rank
    )


def mma_v3(rng):
    warps = [4 << rng.randint(0, 1), 1 << rng.randint(0, 1)]
    return gl.NVMMADistributedLayout([3, 0], warps, [16, 8 << rng.randint(0, 5), 16]), any_shape(rng, 2)


def dot_of_mma(rng):
    parent, shape = rng.choice([mma_v2, mma_v3])(rng)
    operand = rng.randint(0, 1) if parent.version[0] == 2 else 0
    return gl.DotOperandLayout(operand, parent, 1 << rng.randint(0, 3)), shape


def dot_of_blocked(rng):
    parent, shape = blocked(rng, rng.choice([2, 2, 3]))
    return gl.DotOperandLayout(rng.randint(0, 1), parent, 0), shape


def unit_bases(shape):
    steps = [(axis, 1 << bit) for axis, size in enumerate(shape) for bit in range(size.bit_length() - 1)]
    return [[step * (each == axis) for each in range(len(shape))] for axis, step in steps]


def linear(rng):
    own = any_shape(rng, rank := rng.choice([1, 2, 2, 3]))
    bases = unit_bases(own)
    bases += [[0] * rank] * max(5 - len(bases), rng.randint(0, 2))
    rng.shuffle(bases)
    warps = 5 + rng.randint(0, 3)
    layout = gl.DistributedLinearLayout(bases[warps:], bases[:5], bases[5:warps], [], own)
    return layout, rng.choice([own, any_shape(rng, rank)])


def sliced(rng):
    while True:
        parent, shape = rng.choice([blocked, mma_v2, mma_v3, dot_of_mma, dot_of_blocked, linear, sliced])(rng)
        if len(shape) > 1:
            gone = rng.randrange(len(shape))
            return gl.SliceLayout(gone, parent), shape[:gone] + shape[gone + 1 :]


def swizzled_shared(rng):
    rank = rng.choice([1, 2, 2, 2, 3])
    sizes = (1 << rng.randint(0, 3) for _ in range(3))
    shape = any_shape(rng, rank)
    shape[0] = max(shape[0], 2)  # Triton cannot list the bases of a single element.
    return gl.SwizzledSharedLayout(*sizes, rng.sample(range(rank), rank)), shape


def nvmma_shared(rng):
    width, bits, transposed = rng.choice([0, 32, 64, 128]), rng.choice([8, 16, 32, 64]), rng.random() < 0.5
    padded = bits == 8 and width == 128 and rng.random() < 0.5
    line = max(8 * width // bits, 16) << rng.choice([0, 0, 1, 2] if width else [0, 1, 5])
    shape = [8 << rng.choice([0, 1, 2, 3, 6] if line <= 64 else [0, 1]), line]
    if not transposed and rng.random() < 0.4:  # A transposed one with three axes is refused.
        shape.insert(0, 2)
    layout = gl.NVMMASharedLayout(width, bits, len(shape), transposed, padded)
    return layout, shape[::-1] if transposed else shape


def shared_linear(rng):
    shape = [2 << rng.randint(0, 5) for _ in range(2)]
    bases = unit_bases(shape)
    rng.shuffle(bases)
    for _ in range(rng.randint(0, 4)):
        changed, other = rng.sample(range(len(bases)), 2)
        bases[changed] = [a ^ b for a, b in zip(bases[changed], bases[other], strict=True)]
    return gl.SharedLinearLayout(bases), shape


def applied(bases, shape):
    """[index]: the row-major position, by the definition: XOR the bases of the index's set bits."""
    index = np.arange(1 << len(bases))
    coordinates = np.zeros((len(shape), len(index)), int)
    for bit, basis in enumerate(bases):
        coordinates ^= np.outer(basis, index >> bit & 1)
    return np.ravel_multi_index(tuple(coordinates), shape)


def printed(builder, layout, shape):
    attribute = layout._to_ir(builder)
    if "Shared" not in type(layout).__name__:
        return str(builder.get_distributed_ty(builder.get_half_ty(), shape, attribute))
    types = {8: builder.get_int8_ty, 16: builder.get_half_ty, 32: builder.get_float_ty, 64: builder.get_double_ty}
    element = types[getattr(layout, "element_bitwidth", 16)]()
    return str(builder.get_shared_mem_desc_ty(element, shape, attribute, shape))


def assert_same(ours, theirs, shape, text):
    assert ours.shape == (prod(shape[:-1]), shape[-1]), text
    if ours.kind == "memory":
        elements = applied(theirs.offset_bases, shape)
        assert np.array_equal(elements[ours.offsets.ravel()], np.arange(prod(shape))), (text, theirs)
    else:
        table = applied(theirs.reg_bases + theirs.lane_bases + theirs.warp_bases, shape)
        assert np.array_equal(ours.fragment.positions, table.reshape(32 << len(theirs.warp_bases), -1)), (text, theirs)


KINDS = [
    blocked,
    mma_v2,
    mma_v3,
    dot_of_mma,
    dot_of_blocked,
    linear,
    sliced,
    swizzled_shared,
    nvmma_shared,
    shared_linear,
]


@pytest.mark.parametrize("make", KINDS)
def test_reads_what_triton_prints_and_writes_it_back(builder, make):
    rng = random.Random(make.__name__)
    for _ in range(CASES):
        layout, shape = make(rng)
        text, theirs = printed(builder, layout, shape), builder.to_linear_layout(layout._to_ir(builder), shape)
        ours = read_triton(text)
        assert_same(ours, theirs, shape, text)
        if not getattr(layout, "fp4_padded", False):
            assert_same(read_triton(write_triton(ours)), theirs, shape, text)


@pytest.mark.parametrize("make", KINDS)
def test_triton_parses_what_we_write(builder, context, tmp_path, make):
    rng = random.Random(make.__name__)
    for _ in range(30):
        layout, shape = make(rng)
        ours = read_triton(printed(builder, layout, shape))
        if written := write_triton(ours):
            warps = ours.fragment.threads // 32 if ours.fragment else 4
            function = f"tt.func private @f(%x: {written}) {{ tt.return }}"
            module = f'module attributes {{"ttg.num-warps" = {warps} : i32}} {{ {function} }}'
            (path := tmp_path / "written.ttgir").write_text(module)
            again = read_triton(str(native.ir.parse_mlir_module(str(path), context)))
            assert np.array_equal(*(each.offsets if each.tile else each.coords for each in (again, ours))), written
