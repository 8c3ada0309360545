"""Runs each kind of instruction on raw words."""

from functools import singledispatch

from mmaviz.api import operands as check
from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import SharedMove, Transpose
from mmaviz.layout.fragment import WARP
from mmaviz.machine import banks, formats, moves
from mmaviz.machine.multiply import multiply_fragments

ALL_LANES = 0xFFFFFFFF


@singledispatch
def execute(form: Form, arch: int, given: dict[str, object]) -> Array:
    raise NotImplementedError(form.name)


def _registers(form: Form, role: str, given: dict[str, object]) -> Array:
    operand = form.operands[role]
    return check.words(role, given[role], operand.fragment.threads, operand.registers, operand.register_bits)


@execute.register
def _multiply(form: Mma, arch: int, given: dict[str, object]) -> Array:
    check.expect(form.short_name, given, ("a", "b", "c"))
    a, b, c = check.batched(*((_registers(form, role, given), 2) for role in "abc"))
    return multiply_fragments(form, arch, a, b, c).view(formats.unsigned(form.operands["d"].register_bits))


@execute.register
def _transpose(form: Transpose, arch: int, given: dict[str, object]) -> Array:
    check.expect(form.short_name, given, ("a",))
    held = formats.unpack(_registers(form, "a", given), 8)
    return formats.unpack(held[(..., *moves.transpose_index(form))], 32)


@execute.register
def _move(form: SharedMove, arch: int, given: dict[str, object]) -> Array:
    check.expect(form.short_name, given, ("shared", "addresses", *("a",) * form.store), ("active",))
    shared = check.raw("shared", given["shared"], 8)
    if not shared.ndim or not shared.shape[-1]:
        raise Error("shared must be an array of bytes, [..., byte].")
    addresses, active = check.lane_addresses(given["addresses"]), check.lane_mask(given.get("active", ALL_LANES))
    banks.check_addresses(form, arch, addresses, active, shared.shape[-1], "shared memory")
    places = moves.byte_addresses(form, addresses, banks.used_lanes(form, active))
    if not form.store:
        return formats.unpack(moves.load(form, *check.batched((shared, 1), (places, 2))), form.register_bits)
    held = check.words("a", given["a"], WARP, form.wiring.shape[1] * 8 // form.register_bits, form.register_bits)
    shared, places, held = check.batched((shared, 1), (places, 2), (formats.unpack(held, 8), 2))
    return moves.store(shared, places, held, form)
