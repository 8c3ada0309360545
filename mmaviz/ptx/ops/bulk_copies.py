"""TMA: bulk copies with and without a tensor map, and the instructions that change a map."""

from collections.abc import Callable

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.copies import TensorCopy
from mmaviz.isa.descriptor import PIECE
from mmaviz.isa.spelling import find
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats
from mmaviz.machine.tma import box_places, fill_pattern
from mmaviz.ptx import tensor_maps, transfers
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.checks.clocks import Agent
from mmaviz.ptx.checks.races import Manner
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.locate import locate, untraced
from mmaviz.ptx.operands import Address, Operand
from mmaviz.ptx.ops.base import Op, Reader, Site, Unmodelled, Wait, address_reader, constant, reader
from mmaviz.ptx.ops.control import group_op, nothing
from mmaviz.ptx.ops.mbarriers import Mbarriers, slot_reader
from mmaviz.ptx.ops.together import gathers, in_full

_QUALIFIERS = "async bulk tensor 1d 2d 3d 4d 5d tile global shared:: L2::cache_hint cta_group::1"
_MAP_ALIGNMENT = 64
_Copier = Callable[[Batch, Lanes, Manner], Array]
"""Returns the bytes that each lane copies."""


def build(site: Site) -> Op:
    site.needs(90)
    if site.words[0] == "tensormap":
        return _replace(site) if site.has("replace") else _copy_map(site)
    if site.has("commit_group", "wait_group", "prefetch"):
        return Op(nothing) if site.has("prefetch") else Op(group_op(site, Agent.TMA_STORE), "barrier")
    stores, is_tensor = site.space == "global", site.has("tensor")
    completion = "bulk_group" if stores else "mbarrier::complete_tx::bytes"
    site.allow(f"{_QUALIFIERS} {completion}")
    if sorted(site.spaces) != ["global", "shared"] or not site.has(completion):
        raise Unmodelled
    target, source, *rest = site.operands(2 + (not stores) + (not is_tensor), 5)
    in_shared, in_global = (source, target) if stores else (target, source)
    slots = None if stores else slot_reader(rest[not is_tensor], "shared")
    shared, _ = address_reader(in_shared, "shared")
    form = _tensor_form(site, stores) if is_tensor else None
    copy = _box_copier(form, in_global, shared) if form else _range_copier(in_global, shared, rest[0])

    def run(batch: Batch, lanes: Lanes) -> None:
        if not slots:
            copy(batch, lanes, Manner(Agent.TMA_STORE))
            return
        barriers, at, numbers = batch.unit(Mbarriers), slots(batch, lanes), np.zeros(batch.threads, np.int64)
        numbers[lanes.threads] = barriers.numbers[at]
        sizes = copy(batch, lanes, Manner(Agent.TMA_LOAD, mbarriers=numbers))
        barriers.post_copy(at)
        barriers.update(at, lanes.threads, expected_bytes=-sizes)

    return Op(run, "copy", form=form)


def _tensor_form(site: Site, stores: bool) -> TensorCopy:
    form = find(f"tma.{'store' if stores else 'load'}.{site.choice('1d 2d 3d 4d 5d')}", site.arch)
    assert isinstance(form, TensorCopy)
    return form


def _transfer(
    batch: Batch, threads: Array, in_global: Array, in_shared: Array, size: int, manner: Manner, fill: int = 0
) -> None:
    """Rows of `size` bytes. Where the global address is negative a load writes `fill`, and a store nothing."""
    inside, stores = in_global >= 0, manner.agent is Agent.TMA_STORE
    used = None if inside.all() else inside
    far = locate(batch, "global", threads, in_global, size, stores, used)
    near = locate(batch, "shared", threads, in_shared, size, not stores, used if stores else None)
    raw, tags = transfers.fetch(batch, near if stores else far, manner)
    if fill and not stores:
        raw.view(formats.unsigned(8 * size))[~inside] = fill
    transfers.store(batch, far if stores else near, raw, tags, manner)


def _range_copier(in_global: Operand, shared: Reader, size: Operand) -> _Copier:
    starts, sizes = address_reader(in_global, "global")[0], reader(size, 32)

    def copy(batch: Batch, lanes: Lanes, manner: Manner) -> Array:
        lengths = sizes(batch, lanes).astype(np.int64)
        for row in np.flatnonzero((lengths % PIECE != 0) | (lengths > batch.launch.shared_size)):
            with batch.faulting("alignment" if lengths[row] % PIECE else "bounds", lanes.threads[row:][:1]):
                raise Error(
                    f"A bulk copy takes a multiple of {PIECE} bytes that fits shared memory, not {lengths[row]:,}."
                )
        rows = np.arange(lanes.count).repeat(lengths // PIECE)
        within = np.arange(len(rows)) * PIECE - (lengths.cumsum() - lengths)[rows]
        if len(rows):
            far, near = (read(batch, lanes).astype(np.int64)[rows] + within for read in (starts, shared))
            _transfer(batch, lanes.threads[rows], far, near, PIECE, manner)
        return lengths

    return copy


def _box_copier(form: TensorCopy, mapped: Operand, shared: Reader) -> _Copier:
    maps = _map_reader(mapped, "generic")
    if not isinstance(mapped, Address) or len(mapped.coordinates) != form.rank:
        raise Error(f"{form.short_name} needs a tensor map with {form.rank} coordinates.")
    coordinates = [reader(each, 32) for each in mapped.coordinates[::-1]]

    def copy(batch: Batch, lanes: Lanes, manner: Manner) -> Array:
        corners = np.stack([read(batch, lanes).view(np.int32) for read in coordinates], axis=1).tolist()
        sizes: list[int] = []
        for thread, raw, corner, start in zip(
            lanes.threads, maps(batch, lanes), corners, shared(batch, lanes), strict=True
        ):
            tensor_map, address = tensor_maps.decoded(raw.tobytes())
            size, fill = tensor_map.element_bytes, fill_pattern(tensor_map)
            is_inside = start < batch.launch.shared_size and (min(corner) >= 0 or not form.store)
            with batch.faulting("alignment" if is_inside else "bounds", np.array([thread])):
                far, near = (each.ravel() * size for each in box_places(tensor_map, corner, int(start), form.store))
            sizes.append(len(near) * size)
            far = np.where(far >= 0, far + address, -1)
            pieces = far.reshape(-1, PIECE // size)
            if not fill and np.array_equal(pieces[:, 0] < 0, pieces[:, -1] < 0):
                far, near, size = pieces[:, 0], near[:: PIECE // size], PIECE
            _transfer(batch, np.full(len(near), thread), far, near, size, manner, fill)
        return np.array(sizes)

    return copy


def _map_offsets(operand: Operand, space: str, writes: bool) -> Reader:
    """[lane, half]."""
    addresses, space = address_reader(operand, space)

    def offsets(batch: Batch, lanes: Lanes) -> Array:
        halves = addresses(batch, lanes).astype(np.int64)[:, None] + (0, _MAP_ALIGNMENT)
        return untraced(batch, space, lanes.threads.repeat(2), halves.ravel(), _MAP_ALIGNMENT, writes)

    return offsets


def _map_reader(operand: Operand, space: str) -> Reader:
    """[lane, byte]."""
    offsets = _map_offsets(operand, space, False)
    return lambda batch, lanes: batch.memory.read(offsets(batch, lanes), _MAP_ALIGNMENT)[0].reshape(lanes.count, -1)


def _copy_map(site: Site) -> Op:
    site.allow("cp_fenceproxy global shared:: tensormap:: release cta cluster gpu sys sync aligned")
    target, source, size = site.operands(3)
    if constant(size) != tensor_maps.SIZE:
        raise Error(f"A tensor map has {tensor_maps.SIZE} bytes, not {constant(size)}.")
    goals, maps = _map_offsets(target, "global", True), _map_reader(source, "shared")

    def run(batch: Batch, lanes: Lanes) -> None:
        batch.memory.write(goals(batch, lanes), maps(batch, lanes).reshape(-1, _MAP_ALIGNMENT), None)

    return Op(in_full("tensormap.cp_fenceproxy", WARP, run), "other", gathers(WARP), Wait.WARP)


def _replace(site: Site) -> Op:
    names = " ".join(tensor_maps.FIELDS.names or ())
    site.allow(f"replace tile {names} global shared:: b1024 b32 b64")
    name = site.choice(names)
    if name is None:
        raise Unmodelled
    address, *axis, value = site.operands(3 if tensor_maps.FIELDS[name].shape else 2)
    if axis and not 0 <= constant(axis[0]) < tensor_maps.FIELDS[name].shape[0]:
        raise Error(f"A tensor map has no axis {constant(axis[0])}.")
    offsets, values = _map_offsets(address, site.space, True), reader(value, 64 if site.has("b64") else 32)

    def run(batch: Batch, lanes: Lanes) -> None:
        places = offsets(batch, lanes)
        raw, _ = batch.memory.read(places, _MAP_ALIGNMENT)
        field = raw.reshape(-1).view(tensor_maps.FIELDS)[name]
        field.reshape(lanes.count, -1)[:, constant(axis[0]) if axis else 0] = values(batch, lanes)
        batch.memory.write(places, raw, None)

    return Op(run)
