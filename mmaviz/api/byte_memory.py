"""Reads and writes elements in the arrays of bytes that a caller hands in as memory."""

import numpy as np

from mmaviz.api import operands as check
from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.machine import formats


def flat(by_lane: Array) -> Array:
    return by_lane.reshape(*by_lane.shape[:-2], by_lane.shape[-2] * by_lane.shape[-1])


def _memory(given: dict[str, object], name: str, slots: Array, bits: int) -> Array:
    memory, end = check.memory(name, given[name]), -(-(int(slots.max(initial=-1)) + 1) * bits // 8)
    if end > memory.shape[-1]:
        raise Error(f"The instruction reaches byte {end - 1:,} of {name}, which has only {memory.shape[-1]:,}.")
    return memory


def whole_elements(memory: Array, bits: int) -> Array:
    return formats.unpack(memory[..., : memory.shape[-1] - memory.shape[-1] % max(1, bits // 8)], bits)


def read(given: dict[str, object], name: str, slots: Array, bits: int, fill: int = 0) -> Array:
    """The elements at slots [..., i], and `fill` for a slot of -1."""
    elements, slots = check.batched((whole_elements(_memory(given, name, slots, bits), bits), 1), (slots, 1))
    index = np.nonzero(slots >= 0)
    found = np.full(slots.shape, fill, elements.dtype)
    found[index] = elements[(*index[:-1], slots[index])]
    return found


def write(given: dict[str, object], name: str, slots: Array, elements: Array, bits: int) -> Array:
    """That memory with elements [..., i] of whole bytes written to their slots, unless -1."""
    memory, slots, elements = check.batched((_memory(given, name, slots, bits), 1), (slots, 1), (elements, 1))
    after, size, index = memory.copy(), bits // 8, np.nonzero(slots >= 0)
    batch = tuple(axis[:, None] for axis in index[:-1])
    after[(*batch, slots[index][:, None] * size + np.arange(size))] = formats.pack(elements[index][:, None], bits)
    return after
