"""Runs TMA, `cp.async`, `wmma.load` and `wmma.store` on raw bytes."""

from collections.abc import Mapping
from dataclasses import fields

import numpy as np

from mmaviz.api import operands as check
from mmaviz.api.execute import ALL_LANES, execute
from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.isa.copies import AsyncCopy, TensorCopy
from mmaviz.isa.wmma import WmmaMove
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats
from mmaviz.machine.async_copy import async_places
from mmaviz.machine.tma import TensorMap, box_places, fill_pattern, whole_numbers
from mmaviz.machine.wmma import matrix_slots


@execute.register
def _tensor_copy(form: TensorCopy, arch: int, given: dict[str, object]) -> Array:
    check.expect(form.short_name, given, ("tensor_map", "global_memory", "shared", "at"), ("address",))
    tensor_map = _tensor_map(given["tensor_map"])
    if tensor_map.rank != form.rank:
        raise Error(f"{form.short_name} needs a {form.rank}D tensor map, not a {tensor_map.rank}D one.")
    at, bits = whole_numbers("at", given["at"]), tensor_map.dtype.bits
    in_global, in_shared = (
        each.ravel() for each in box_places(tensor_map, at, _number(given, "address", 0), form.store)
    )
    if form.store:
        return _write(given, "global_memory", in_global, _read(given, "shared", in_shared, bits), bits)
    loaded = _read(given, "global_memory", in_global, bits, fill_pattern(tensor_map))
    return _write(given, "shared", in_shared, loaded, bits)


@execute.register
def _async_copy(form: AsyncCopy, arch: int, given: dict[str, object]) -> Array:
    required = "global_memory", "shared", "global_addresses", "addresses"
    check.expect(form.short_name, given, required, ("source_sizes", "active"))
    per_lane = (_per_lane(name, given.get(name, [form.width] * WARP)) for name in (*required[2:], "source_sizes"))
    sources, targets, sizes = check.batched(*((each, 1) for each in per_lane))
    places = async_places(form, sources, targets, sizes, check.lane_mask(given.get("active", ALL_LANES)))
    in_global, in_shared = (_flat(each) for each in places)
    return _write(given, "shared", in_shared, _read(given, "global_memory", in_global, 8), 8)


@execute.register
def _wmma_move(form: WmmaMove, arch: int, given: dict[str, object]) -> Array:
    check.expect(form.short_name, given, ("shared", *("a",) * form.store), ("address", "stride"))
    operand, bits = form.operands[form.role], form.dtype.bits
    slots = matrix_slots(form, _number(given, "address", 0), _number(given, "stride", form.line))
    held_slots = operand.fragment.scatter(slots[None])
    if form.store:
        words = check.words("a", given["a"], WARP, operand.registers, operand.register_bits)
        return _write(given, "shared", held_slots.ravel(), _flat(formats.unpack(words, bits)), bits)
    held = _read(given, "shared", held_slots.ravel(), bits)
    return formats.unpack(formats.pack(held.reshape(*held.shape[:-1], *held_slots.shape), bits), operand.register_bits)


def _tensor_map(given: object) -> TensorMap:
    if isinstance(given, TensorMap):
        return given
    if not isinstance(given, Mapping):
        raise Error(f"tensor_map must be a TensorMap or a dict of its fields, not {quoted(given)}.")
    names = tuple(field.name for field in fields(TensorMap))
    check.expect("A tensor map", dict(given), names[:3], names[3:])
    return TensorMap(**given)


def _number(given: dict[str, object], name: str, default: int) -> int:
    value = check.raw(name, check.integers(name, given.get(name, default)), 32)
    if value.ndim:
        raise Error(f"{name} must be one number, the same for the whole batch.")
    return int(value.astype(np.int32))


def _per_lane(name: str, given: object) -> Array:
    return check.shaped(name, check.integers(name, given), (WARP,), "lane").astype(np.int64)


def _flat(by_lane: Array) -> Array:
    return by_lane.reshape(*by_lane.shape[:-2], by_lane.shape[-2] * by_lane.shape[-1])


def _memory(given: dict[str, object], name: str, slots: Array, bits: int) -> Array:
    memory, end = check.memory(name, given[name]), -(-(int(slots.max(initial=-1)) + 1) * bits // 8)
    if end > memory.shape[-1]:
        raise Error(f"The instruction reaches byte {end - 1:,} of {name}, which has only {memory.shape[-1]:,}.")
    return memory


def _elements(memory: Array, bits: int) -> Array:
    return formats.unpack(memory[..., : memory.shape[-1] - memory.shape[-1] % max(1, bits // 8)], bits)


def _read(given: dict[str, object], name: str, slots: Array, bits: int, fill: int = 0) -> Array:
    """The elements at slots [..., i], and `fill` for a slot of -1."""
    elements, slots = check.batched((_elements(_memory(given, name, slots, bits), bits), 1), (slots, 1))
    index = np.nonzero(slots >= 0)
    found = np.full(slots.shape, fill, elements.dtype)
    found[index] = elements[(*index[:-1], slots[index])]
    return found


def _write(given: dict[str, object], name: str, slots: Array, elements: Array, bits: int) -> Array:
    """That memory with elements [..., i] of whole bytes written to their slots, unless -1."""
    memory, slots, elements = check.batched((_memory(given, name, slots, bits), 1), (slots, 1), (elements, 1))
    after, size, index = memory.copy(), bits // 8, np.nonzero(slots >= 0)
    batch = tuple(axis[:, None] for axis in index[:-1])
    after[(*batch, slots[index][:, None] * size + np.arange(size))] = formats.pack(elements[index][:, None], bits)
    return after
