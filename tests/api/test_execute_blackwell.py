"""Blackwell's instructions on inputs whose results are exact, so that numpy and ml_dtypes can be the oracle."""

import ml_dtypes
import numpy as np
import pytest

import mmaviz
from mmaviz.isa.catalogue import forms_of
from mmaviz.isa.descriptor import Descriptor
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import element_type
from mmaviz.machine import formats
from mmaviz.machine.explain import exact_product, explain
from mmaviz.machine.multiply import arithmetic, multiply
from tests import recordings
from tests.narrow_types import NARROW

ACCEPTED = [row for row in recordings.rows("catalogue.jsonl") if row["targets"] and "wgmma" not in row["instruction"]]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", NARROW)
def test_narrow_types_are_those_of_ml_dtypes(name):
    dtype, oracle = element_type(name), NARROW[name]
    patterns = np.arange(1 << dtype.bits).astype(np.uint8)
    codes = patterns >> (2 if name == "e2m1_b8" else 0) & (1 << dtype.value_bits) - 1
    values = codes.view(oracle).astype(np.float32)
    np.testing.assert_array_equal(formats.decode(patterns, dtype), values)
    finite = np.unique(values[np.isfinite(values)])
    # ml_dtypes rounds every subnormal float32 above 2**-127 up, so ties start in the normal range.
    ties = (finite[:-1] / 2 + finite[1:] / 2)[1:]
    given = np.concatenate([finite, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    np.testing.assert_array_equal(formats.encode(given, dtype), given.astype(oracle).view(np.uint8) << dtype.unused)


@pytest.mark.parametrize(("name", "value"), [("e2m1", 7), ("e3m2", np.nan), ("ue8m0", 0), ("ue4m3", -1)])
def test_a_value_that_a_narrow_type_lacks_is_refused(name, value):
    with pytest.raises(mmaviz.Error, match="holds values from"):
        formats.encode(np.array([value], float), element_type(name))


def exact_problem(form, rng):
    """The patterns of every operand, and those of D."""

    def small(dtype, *shape):
        low, high = (0, 2) if dtype.bits == 1 else (-2 * dtype.signed, 3)
        return rng.integers(low, high, shape).astype(float)

    a, b, c = small(form.a, form.m, form.stored_k), small(form.b, form.k, form.n), small(form.c, form.m, form.n)
    patterns = {role: formats.encode(each, getattr(form, role)) for role, each in zip("abc", (a, b, c), strict=True)}
    if form.sparse:
        upper = rng.integers(0, 2, (form.m, form.k // form.chunk))
        patterns["metadata"] = np.where(upper, 0xE, 0x4).astype(np.uint8)
        halves = a.reshape(*upper.shape, 1, -1) * (upper[..., None] == [0, 1])[..., None]
        a = halves.reshape(form.m, form.k)
    if form.scale:
        sfa, sfb = (2.0 ** rng.integers(-2, 3, shape) for shape in ((form.m, form.scale_vec), (form.scale_vec, form.n)))
        patterns |= {"sfa": formats.encode(sfa, form.scale), "sfb": formats.encode(sfb, form.scale)}
        a, b = a * sfa.repeat(form.k // form.scale_vec, 1), b * sfb.repeat(form.k // form.scale_vec, 0)
    product = (a[:, :, None] != b).sum(axis=1) if form.bit_op == "xor" else a @ b
    return patterns, formats.encode(product + c + 0.0, form.d)


def words(operand, patterns):
    fragment = operand.fragment
    held = fragment.scatter(np.broadcast_to(patterns, (fragment.products, *patterns.shape)))
    packed = formats.pack(np.where(fragment.positions < 0, 0, held), operand.dtype.bits)
    return packed.view(formats.unsigned(operand.register_bits))


def test_every_accepted_warp_spelling_executes(rng):
    for row in ACCEPTED:
        instruction = mmaviz.instruction(row["instruction"], row["targets"][-1])
        form = instruction.form
        assert {role: operand.registers for role, operand in form.operands.items()} == row["registers"]
        if not isinstance(form, Mma):
            given = {"a": np.zeros((32, form.operands["a"].registers), np.uint32)} if "a" in form.operands else {}
            if form.family != "movmatrix":
                given |= {"shared": np.zeros(512, np.uint8), "addresses": np.arange(32) * 16}
            assert not instruction.execute(**given).any()
            continue
        immediates = {name: allowed[-1] for name, allowed in form.immediates.items()}
        operands, (patterns, d) = form.operands_with(immediates), exact_problem(form, rng)
        given = {role: words(operands[role], each) for role, each in patterns.items()}
        given |= {role: each[:, 0] for role, each in given.items() if len(role) > 1}
        np.testing.assert_array_equal(instruction.execute(**given, **immediates), words(operands["d"], d), form.name)


@pytest.mark.parametrize(("kind", "kept"), [("mxf8f6f4", 25), ("mxf4", 35)])
def test_scaled_sums_keep_so_many_bits_of_c(kind, kept):
    """Two products of 1 cancel, and leave what alignment kept of C."""
    form = mmaviz.instruction(f"mma.kind::{kind}").form
    a, b, c = np.zeros((16, form.k)), np.ones((form.k, 8)), np.zeros((16, 8))
    a[:, 0], a[:, -1], c[0, :2] = 1, -1, [2.0**-kept, 2.0 ** -(kept + 1)]
    values = {"a": a, "b": b, "c": c, "sfa": np.ones((16, form.scale_vec)), "sfb": np.ones((form.scale_vec, 8))}
    patterns = {role: formats.encode(each, form.operand(role).dtype) for role, each in values.items()}
    assert multiply(form, 120, patterns).view(np.float32)[0, :2].tolist() == [2.0**-kept, 0]
    assert arithmetic(form, 120).evidence == "modelled"
    patterns["sfa"][3, 0] = 0xFF
    assert (multiply(form, 120, patterns)[3] == 0x7FFFFFFF).all()


@pytest.mark.parametrize("kind", ["mxf8f6f4", "mxf4nvf4"])
def test_a_scaled_sum_can_be_explained(kind, rng):
    form = mmaviz.instruction(f"mma.kind::{kind}").form
    patterns, d = exact_problem(form, rng)
    np.testing.assert_array_equal(exact_product(form, patterns), d.view(np.float32))
    explanation = explain(form, 120, patterns, {}, 9, 5)
    assert explanation.exact == explanation.stages[-1].total == float(d.view(np.float32)[9, 5])


def padded(elements, bits):
    """Each 16 elements as one little-endian number of 16 bytes."""
    numbers = (sum(int(each) << bits * i for i, each in enumerate(piece)) for piece in elements.reshape(-1, 16))
    return np.frombuffer(b"".join(number.to_bytes(16, "little") for number in numbers), np.uint8)


@pytest.mark.parametrize("shape", ["m8n16.x4", "m16n16.x2.trans"])
@pytest.mark.parametrize(("bits", "source"), [(6, "b6x16_p32"), (4, "b4x16_p64")])
def test_ldmatrix_unpacks_into_the_low_bits(shape, bits, source, rng):
    instruction = mmaviz.instruction(f"ldmatrix.{shape}.b8x16.{source}")
    elements, rows = rng.integers(0, 1 << bits, (32, 16)), rng.permutation(32)
    shared = padded(elements, bits).reshape(32, 16).copy()
    shared[:, 2 * bits :] = 0xFF
    loaded = instruction.execute(shared=shared.ravel(), addresses=rows * 16)
    np.testing.assert_array_equal(loaded.view(np.uint8), instruction.fragment("d").scatter(elements[rows][None]))


def test_byte_matrices_take_a_phase_for_every_eight_rows():
    access = mmaviz.bank_access("ldmatrix.m16n16.x1.trans.b8", np.arange(32) * 128)
    assert (access.wavefronts, access.ideal) == (16, 2)


def k_major(lines, dtype, start):
    """Unswizzled: the first 16 bytes of every line, then the next 16 of every line."""
    if dtype.bits == 8 and dtype.value_bits < 8:
        data = padded(lines >> dtype.unused, dtype.value_bits)
    else:
        data = formats.pack(lines, dtype.bits)
    descriptor = Descriptor(start, leading=len(lines) * 16, stride=128, swizzle=0, tcgen05=True)
    return data.reshape(len(lines), -1, 16).swapaxes(0, 1).ravel(), descriptor.value


def test_every_tcgen05_multiply_executes(rng):
    for form in (form.with_width(48) for form in forms_of("tcgen05") if not form.operands):
        patterns, d = exact_problem(form, rng)
        a, a_descriptor = k_major(patterns["a"], form.a, 0)
        b, b_descriptor = k_major(patterns["b"].T, form.b, len(a))
        given = {name: form.immediates[name][-1] for name in ("selector", "byte_id_a") if name in form.immediates}
        tensor = np.zeros((128, 96), np.uint32)
        for column, (role, places) in zip((64, 72, 80), form.side_places(given).items(), strict=False):
            given[f"{role}_column"] = column
            bits, copies = (4, [0]) if role == "metadata" else (8, [0, 32, 64, 96])
            for lane in copies:
                cells = places[..., 0] + lane, places[..., 1] + column
                np.bitwise_or.at(tensor, cells, patterns[role].astype(np.uint32) << places[..., 2].astype("u4") * bits)
        expected, lanes = tensor.copy(), form.accumulator_places[:, 0, 0]
        tensor[lanes, 8:56], expected[lanes, 8:56] = patterns["c"], d
        given |= {"shared": np.concatenate([a, b]), "a_descriptor": a_descriptor, "b_descriptor": b_descriptor}
        after = mmaviz.instruction(form.short_name).execute(tensor=tensor, column=8, **given)
        np.testing.assert_array_equal(after, expected, form.short_name)


def test_tcgen05_transposes_negates_and_uses_the_upper_lanes(rng):
    instruction = mmaviz.instruction("tcgen05.mma.m64n16k32.f32.e2m1.e4m3")
    a, b = rng.integers(-2, 3, (64, 32)), rng.integers(-2, 3, (32, 16))
    a_bytes, a_descriptor = k_major(formats.encode(a, instruction.form.a), instruction.form.a, 0)
    after = instruction.execute(
        shared=np.concatenate([a_bytes, b.astype(ml_dtypes.float8_e4m3fn).view(np.uint8).ravel()]),
        a_descriptor=a_descriptor,
        b_descriptor=Descriptor(len(a_bytes), leading=128, stride=0, swizzle=0, tcgen05=True).value,
        tensor=np.full((128, 16), 7, np.float32).view(np.uint32),
        lane=16,
        scale_a=-1,
        scale_d=0,
        transpose_b=1,
    )
    halves = after.view(np.float32).reshape(4, 2, 16, 16)
    assert (halves[:, 0] == 7).all()
    np.testing.assert_array_equal(halves[:, 1].reshape(64, 16), -a @ b)


def test_tensor_memory_moves(rng):
    tensor = rng.integers(0, 1 << 32, (2, 128, 32), np.uint32)
    rows = mmaviz.instruction("tcgen05.ld.32x32b.x4").execute(tensor=tensor, lane=64, column=3)
    np.testing.assert_array_equal(rows, tensor[:, 64:96, 3:7])
    expected = np.zeros_like(tensor)
    expected[:, 16:32, 1:5], expected[:, 16:32, 11:15] = rows[:, :16], rows[:, 16:]
    store = mmaviz.instruction("tcgen05.st.16x32bx2.x4")
    after = store.execute(tensor=np.zeros((128, 32), np.uint32), a=rows, lane=16, column=1, half_split=10)
    np.testing.assert_array_equal(after, expected)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"lane": 16}, "lane must be 0, 32, 64 or 96"),
        ({"column": 30}, "reaches column 33"),
        ({"column": -1}, "column must be one integer"),
        ({"tensor": np.zeros((64, 32), int)}, "tensor must have the shape"),
    ],
)
def test_a_bad_tensor_memory_address_is_refused(wrong, message):
    with pytest.raises(mmaviz.Error, match=message):
        mmaviz.instruction("tcgen05.ld.32x32b.x4").execute(**{"tensor": np.zeros((128, 32), int)} | wrong)
