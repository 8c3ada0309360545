"""Runs loads, stores and `movmatrix` on raw bytes, from each form's wiring."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.moves import LaneMove, SharedMove, Transpose
from mmaviz.machine.banks import narrowest_phase
from mmaviz.machine.formats import unpack_padded


def byte_addresses(form: SharedMove, addresses: Array, used: Array) -> Array:
    """[..., lane, byte of its registers]: the shared-memory address that the byte moves from or to, or -1."""
    supplier, byte = np.divmod(form.wiring, form.width)
    return np.asarray(np.where((form.wiring >= 0) & used[supplier], addresses[..., supplier] + byte, -1))


def load(form: SharedMove, shared: Array, places: Array) -> Array:
    """Register bytes [..., lane, byte] from shared memory [..., byte]. Lanes that load nothing get zeros."""
    if form.packed_bits:
        column = form.operands["d"].fragment.coords[..., 1]
        places = np.where(places >= 0, places - form.wiring % form.width + column, -1)
        shared = unpack_padded(shared, form.packed_bits)
    flat = places.reshape(*places.shape[:-2], form.wiring.size)
    loaded = np.where(flat >= 0, np.take_along_axis(shared, flat, axis=-1), np.uint8(0)).reshape(places.shape)
    if isinstance(form, LaneMove) and form.type_name in ("s8", "s16"):
        unused = 32 - 8 * form.component_bytes
        loaded = (np.ascontiguousarray(loaded).view("<i4") << unused >> unused).view(np.uint8)
    return loaded


def stored_bytes(places: Array, form: SharedMove) -> tuple[Array, ...]:
    """The index of the register bytes that reach memory, in the order of writing."""
    index = np.nonzero(places >= 0)
    order = store_order(form, form.wiring[index[-2:]] // form.width)
    return tuple(axis[order] for axis in index)


def store_order(form: SharedMove, suppliers: Array) -> Array:
    """The order of writing, for data whose addresses these lanes give.

    PTX leaves open which of several stores to one address wins. On an H200 it is the lowest lane of the last
    phase that has the address.
    """
    return np.asarray(len(suppliers) - 1 - np.argsort(suppliers[::-1] // narrowest_phase(form), kind="stable"))


def store(shared: Array, places: Array, held: Array, form: SharedMove) -> Array:
    """Shared memory after the store."""
    index = stored_bytes(places, form)
    after = shared.copy()
    after[(*index[:-2], places[index])] = held[index]
    return after


def transpose_index(form: Transpose) -> tuple[Array, Array]:
    """The lane and byte of `a` that each byte of `d` comes from."""
    return form.wiring // 4, form.wiring % 4
