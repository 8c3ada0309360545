"""Runs instructions on raw words. A rarer family registers itself in `execute_` and the name of its `isa` module."""

from functools import singledispatch

import numpy as np

from mmaviz.api import operands as check
from mmaviz.api.byte_memory import whole_elements
from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import SharedMove, Transpose
from mmaviz.layout.fragment import WARP
from mmaviz.machine import banks, formats, moves
from mmaviz.machine.multiply import multiply
lazy from mmaviz.isa.descriptor import Descriptor, operand_slots

ALL_LANES = 0xFFFFFFFF


@singledispatch
def execute(form: Form, arch: int, given: dict[str, object]) -> Array:
    raise NotImplementedError(form.name)


def registers(form: Form, role: str, given: dict[str, object]) -> Array:
    operand = form.operands[role]
    return check.words(role, given[role], operand.fragment.threads, operand.registers, operand.register_bits)


@execute.register
def _multiply(form: Mma, arch: int, given: dict[str, object]) -> Array:
    immediates = form.settle(given)
    operands = form.operands_with(immediates)
    described = [role for role in "ab" if f"{role}_descriptor" in given or role not in operands]
    held = [role for role in operands if role != "d" and role not in described]
    if immediates.get("transpose_a") and "a" in held:
        raise Error(f"{form.short_name} transposes only an A in shared memory, so transpose_a needs a_descriptor.")
    descriptors = [f"{role}_descriptor" for role in described] * (form.threads > WARP)
    check.expect(form.short_name, given, (*held, *descriptors, *["shared"] * bool(descriptors)), tuple(immediates))
    matrices = {role: _matrix(role, operands[role], given[role]) for role in held}
    for role in described:
        matrices[role] = described_matrix(form, role, given, immediates)
    batch = dict(zip(matrices, check.batched(*((matrix, 3) for matrix in matrices.values())), strict=True))
    d = operands["d"].fragment.scatter(multiply(form, arch, batch, immediates))
    return formats.pack(d, form.d.bits).view(formats.unsigned(operands["d"].register_bits))


def _matrix(role: str, operand: RegisterOperand, given: object) -> Array:
    """[..., product, row, column]. A side operand is one word a thread, with no axis of registers."""
    words = check.raw(role, given, 32)[..., None] if len(role) > 1 else given
    held = check.words(role, words, operand.fragment.threads, operand.registers, operand.register_bits)
    return operand.fragment.gather(formats.unpack(held, operand.dtype.bits))


def described_matrix(form: Mma, role: str, given: dict[str, object], immediates: dict[str, int]) -> Array:
    """[..., 1, row, column]: the operand that a descriptor reads from "shared"."""
    shared, dtype = check.memory("shared", given["shared"]), getattr(form, role)
    descriptor = Descriptor.decode(given[f"{role}_descriptor"], tcgen05=90 not in form.targets)
    slots = operand_slots(form, role, descriptor, bool(immediates.get(f"transpose_{role}")), shared.shape[-1])
    if dtype.is_padded:
        return np.asarray(formats.unpack_padded(shared, dtype.value_bits, dtype.unused).take(slots[None], axis=-1))
    return np.asarray(whole_elements(shared, dtype.bits).take(slots[None], axis=-1))


@execute.register
def _transpose(form: Transpose, arch: int, given: dict[str, object]) -> Array:
    check.expect(form.short_name, given, ("a",))
    held = formats.unpack(registers(form, "a", given), 8)
    return formats.unpack(held[(..., *moves.transpose_index(form))], 32)


@execute.register
def _move(form: SharedMove, arch: int, given: dict[str, object]) -> Array:
    check.expect(form.short_name, given, ("shared", "addresses", *("a",) * form.store), ("active",))
    shared = check.memory("shared", given["shared"])
    addresses, active = check.lane_addresses(given["addresses"]), check.lane_mask(given.get("active", ALL_LANES))
    banks.check_addresses(form, arch, addresses, active, shared.shape[-1], "shared memory")
    places = moves.byte_addresses(form, addresses, banks.used_lanes(form, active))
    if not form.store:
        return formats.unpack(moves.load(form, *check.batched((shared, 1), (places, 2))), form.register_bits)
    held = check.words("a", given["a"], WARP, form.wiring.shape[1] * 8 // form.register_bits, form.register_bits)
    shared, places, held = check.batched((shared, 1), (places, 2), (formats.unpack(held, 8), 2))
    return moves.store(shared, places, held, form)
