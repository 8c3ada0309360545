"""Runs TMA and `cp.async` on raw bytes."""

from collections.abc import Mapping
from dataclasses import fields

import numpy as np

from mmaviz.api import operands as check
from mmaviz.api.byte_memory import flat, read, write
from mmaviz.api.execute import ALL_LANES, execute
from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.isa.copies import AsyncCopy, TensorCopy
from mmaviz.layout.fragment import WARP
from mmaviz.machine.async_copy import async_places
from mmaviz.machine.tma import TensorMap, box_places, fill_pattern, whole_numbers


@execute.register
def _tensor_copy(form: TensorCopy, arch: int, given: dict[str, object]) -> Array:
    check.expect(form.short_name, given, ("tensor_map", "global_memory", "shared", "at"), ("address",))
    tensor_map = _tensor_map(given["tensor_map"])
    if tensor_map.rank != form.rank:
        raise Error(f"{form.short_name} needs a {form.rank}D tensor map, not a {tensor_map.rank}D one.")
    at, bits = whole_numbers("at", given["at"]), tensor_map.dtype.bits
    in_global, in_shared = (
        each.ravel() for each in box_places(tensor_map, at, check.one_integer(given, "address", 0), form.store)
    )
    if form.store:
        return write(given, "global_memory", in_global, read(given, "shared", in_shared, bits), bits)
    loaded = read(given, "global_memory", in_global, bits, fill_pattern(tensor_map))
    return write(given, "shared", in_shared, loaded, bits)


@execute.register
def _async_copy(form: AsyncCopy, arch: int, given: dict[str, object]) -> Array:
    required = "global_memory", "shared", "global_addresses", "addresses"
    check.expect(form.short_name, given, required, ("source_sizes", "active"))
    per_lane = (_per_lane(name, given.get(name, [form.width] * WARP)) for name in (*required[2:], "source_sizes"))
    sources, targets, sizes = check.batched(*((each, 1) for each in per_lane))
    places = async_places(form, sources, targets, sizes, check.lane_mask(given.get("active", ALL_LANES)))
    in_global, in_shared = (flat(each) for each in places)
    return write(given, "shared", in_shared, read(given, "global_memory", in_global, 8), 8)


def _tensor_map(given: object) -> TensorMap:
    if isinstance(given, TensorMap):
        return given
    if not isinstance(given, Mapping):
        raise Error(f"tensor_map must be a TensorMap or a dict of its fields, not {quoted(given)}.")
    names = tuple(field.name for field in fields(TensorMap))
    check.expect("A tensor map", dict(given), names[:3], names[3:])
    return TensorMap(**given)


def _per_lane(name: str, given: object) -> Array:
    return check.shaped(name, check.integers(name, given), (WARP,), "lane").astype(np.int64)
