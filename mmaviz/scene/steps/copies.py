"""Copies between global and shared memory: TMA and `cp.async`."""

from dataclasses import replace

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.copies import AsyncCopy, TensorCopy
from mmaviz.isa.descriptor import PERIOD
from mmaviz.isa.moves import LaneMove
from mmaviz.isa.types import F16, ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.layout.tile import TableLayout, TileLayout
from mmaviz.machine.async_copy import async_places
from mmaviz.machine.data import NOTHING
from mmaviz.machine.tma import TensorMap, box_places, fill_pattern
from mmaviz.machine.trace import Stored, Tile
from mmaviz.notation.c_index import per_lane
from mmaviz.scene import addresses
from mmaviz.scene.defaults import Chain, default_chain
from mmaviz.scene.runner import Runner, check_keys, run_step
from mmaviz.scene.schema import Document, StepKeys, TileKeys, blame
from mmaviz.scene.steps.moves import FORMULAS, fitted_layout
from mmaviz.words import count


@default_chain.register
def _(form: TensorCopy, arch: int, document: Document) -> Chain:
    rows = 1 if form.rank == 1 else 16
    step = StepKeys(run=form.short_name, outer="G", tile="S", box=(rows, 64), at=(rows // 2, 32), swizzle=128)
    return {"G": TileKeys(shape=(2 * rows - (rows == 1), 128)), "S": TileKeys()}, [step]


@default_chain.register
def _(form: AsyncCopy, arch: int, document: Document) -> Chain:
    each = form.width // 2
    step = StepKeys(
        run=form.short_name,
        outer="G",
        tile="S",
        global_index=f"lane / 4 * 64 + lane % 4 * {each}",
        index=f"lane * {each}",
    )
    return {"G": TileKeys(shape=(8, 64)), "S": TileKeys(shape=(8, 4 * each))}, [step]


def _global_tile(keys: StepKeys, runner: Runner, written: bool = False) -> Tile:
    def unknown_shape(_: ElementType) -> TileLayout:
        raise Error(f"Tile {keys.outer} is in global memory, so it needs a 'shape'.")

    with blame("global"):
        tile = runner.tiles.in_memory(keys.outer or "", F16, unknown_shape, "global", written)
        if tile.layout.pitch is None or tile.layout.swizzle or tile.layout.by_columns or tile.dtype.bits < 8:
            raise Error(
                f"Tile {tile.name} is in global memory, so it must be row-major, of whole bytes and with no swizzle."
            )
    return tile


def _filled(runner: Runner, source: Stored, pattern: int, wanted: Array) -> Stored:
    """What is written in place of data gets an identity too, so that it can be followed."""
    if not wanted.any():
        return source
    fill = runner.machine.trace.matrices.add(
        "Fill", source.dtype, np.full(wanted.shape, pattern, source.patterns.dtype), is_filler=True
    )
    return replace(
        source,
        patterns=np.where(wanted, fill.patterns, source.patterns),
        elements=np.where(wanted, fill.ids, source.elements),
    )


@run_step.register
def _(form: TensorCopy, keys: StepKeys, runner: Runner) -> None:
    check_keys(form, keys, ("global", "tile", "box"), ("at", "swizzle", *["fill"] * (not form.store)))
    outer, name, machine = _global_tile(keys, runner, written=form.store), keys.tile or "", runner.machine
    box, at, dtype = keys.box or (1, 1), keys.at or (0, 0), outer.dtype
    with blame("box"):
        if form.rank == 1 and (outer.layout.shape[0], box[0], at[0]) != (1, 1, 0):
            raise Error("A 1D tensor is a tile of one row: its box has one row, and starts in row 0.")
        # Further axes, of one element each, change no address.
        strides = ((outer.layout.pitch or 0) * dtype.bits // 8,) * (form.rank - 1)
        shape, extents, start = (
            ((fill,) * 3 + pair)[-form.rank :] for fill, pair in ((1, outer.layout.shape), (1, box), (0, at))
        )
        tensor_map = TensorMap(dtype, shape, extents, strides, keys.swizzle or 0, keys.fill or "zero")
    with blame("tile"):
        tile = runner.tiles.existing(name, "shared")
        base = tile.base if tile else runner.tiles.base(name, tensor_map.shared_bytes, alignment=PERIOD)
    with blame(*(("tiles", name, "base") if base % 128 else ("at",))):
        far, near = (slots.reshape(box) for slots in box_places(tensor_map, start, base, form.store))
    if tile is None:
        layout = runner.tiles.layout(name) or TableLayout(near - base * 8 // dtype.bits)
        tile = runner.tiles.place(name, runner.tiles.dtype(name, dtype), layout, base=base)
        if form.store:
            runner.tiles.fill(tile)
    with blame("tile"):
        if tile.dtype.bits != dtype.bits or (near.max() + 1) * dtype.bits // 8 > tile.base + tile.size:
            raise Error(
                f"The box is {tensor_map.shared_bytes:,} bytes of {dtype}, but "
                f"tile {name} is {tile.size:,} bytes of {tile.dtype}."
            )
    far = np.where(far >= 0, far + outer.base * 8 // dtype.bits, -1)
    ends = [machine.fetch("global", far, dtype, outer), machine.fetch("shared", near, dtype, tile)]
    source, target = (
        ends[::-1] if form.store else (_filled(runner, ends[0], fill_pattern(tensor_map), far < 0), ends[1])
    )
    facts = _tensor_facts(tensor_map, base, int((far < 0).sum()), form.store)
    if spilt := int((far[:, max(0, shape[-1] - start[-1]) :] >= 0).sum()):
        facts += (
            f" A store writes whole 16-byte pieces, so it overwrites {count(spilt, 'element')} past the last column."
        )
    machine.copy(form, source, target, facts)


def _tensor_facts(tensor_map: TensorMap, base: int, outside: int, store: bool) -> str:
    width = tensor_map.swizzle
    facts = (
        f"The {width}-byte swizzle XORs each 16-byte piece with its line's address."
        if width
        else "Rows are packed, with no swizzle."
    )
    if width and base % (8 * width):
        facts += (
            f" Byte {base:,} is no multiple of {8 * width:,}, so the pattern starts "
            "part-way: an XOR counted from the tile's start would be wrong."
        )
    if outside:
        fate = "not written" if store else f"filled with {'NaN' if tensor_map.fill == 'nan' else 'zero'}"
        facts += f" Outside the tensor: {count(outside, 'element')}, {fate}."
    return facts


@run_step.register
def _(form: AsyncCopy, keys: StepKeys, runner: Runner) -> None:
    check_keys(form, keys, ("global", "tile", "global_index"), (*FORMULAS, "size"))
    outer, machine = _global_tile(keys, runner), runner.machine
    size = outer.dtype.bits // 8
    # Its shared side is addressed as a store of the same width is.
    store = LaneMove(store=True, type_name="b32", vector=form.width // 4, targets=form.targets)
    with blame("tile"):
        tile = runner.tiles.in_memory(
            keys.tile or "", outer.dtype, lambda dtype: fitted_layout(keys, store, runner, dtype), written=True
        )
        if tile.dtype.bits != outer.dtype.bits or size > form.width:
            raise Error(
                f"{form.short_name} cannot copy the {outer.dtype} of tile "
                f"{outer.name} into the {tile.dtype} of tile {tile.name}."
            )
    access = addresses.tile_access(keys, store, runner.arch, tile)
    with blame("size"):
        sizes = np.full(WARP, form.width) if keys.size is None else per_lane(keys.size, access.active)
        for lane in np.flatnonzero((sizes % size != 0) & access.active):
            raise Error(f"Lane {lane} reads {sizes[lane]} bytes, which ends inside an element of {outer.dtype}.")
    with blame("global_index"):
        starts = per_lane(keys.global_index or 0, access.active).clip(-(1 << 48), 1 << 48) * size
        far, near = (
            np.where(each >= 0, each // size, -1)[:, ::size]
            for each in async_places(form, starts, access.addresses, sizes, access.active)
        )
        for lane in np.flatnonzero(far.max(axis=1) >= outer.layout.span):
            raise Error(
                f"Lane {lane} reads element {far[lane].max():,}, but tile {outer.name} has {outer.layout.span:,}."
            )
    lanes = np.where(near >= 0, np.arange(WARP)[:, None], NOTHING)
    source = machine.fetch("global", np.where(far >= 0, far + outer.base // size, -1), outer.dtype, outer)
    zeros = (far < 0) & (near >= 0)
    facts = (
        f"Each lane copies {form.width} bytes, through no register."
        + f" Past a lane's size, {count(int(zeros.sum()), 'element')} become zero." * bool(zeros.any())
    )
    target = machine.fetch("shared", near, tile.dtype, tile)
    machine.copy(form, replace(_filled(runner, source, 0, zeros), lanes=lanes), replace(target, lanes=lanes), facts)
