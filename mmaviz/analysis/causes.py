"""Names the mistake that turns what an operand needs into what it has, and works out the remedy."""

from dataclasses import replace

import numpy as np
from msgspec import Struct

from mmaviz.analysis.findings import Remedy
from mmaviz.analysis.guess import guess_layout, swizzles, vector_length
from mmaviz.analysis.naming import tile_name
from mmaviz.arrays import Array
from mmaviz.isa.moves import MatrixMove, SharedMove
from mmaviz.layout.formula import affine_formula, grouped
from mmaviz.layout.swizzle import NO_SWIZZLE, AnySwizzle
from mmaviz.layout.tile import TableLayout, TileLayout
from mmaviz.machine.trace import MoveStep, Registers
from mmaviz.words import listed, numbered

_TMA_ALIGNMENT = 1024


class Cause(Struct, frozen=True):
    kind: str
    headline: str
    advice: str
    step: int
    remedies: tuple[Remedy, ...] = ()
    changes: int = 1
    """How far-fetched it is: 0 for one slip, 1 for new addresses, 2 for both, 3 where nothing explains it."""


def register_order(held: Registers, needs: Array) -> tuple[str, ...] | None:
    """The same registers in the order that gives `needs` [thread, slot], if there is one."""
    has, wanted = (
        [part.astype(int).tobytes() for part in np.split(each, len(held.names), axis=1)]
        for each in (held.elements, needs)
    )
    return tuple(held.names[has.index(each)] for each in wanted) if set(wanted) <= set(has) else None


def reordering(index: int, key: str, held: Registers, order: tuple[str, ...]) -> Remedy:
    moved = [old for old, new in zip(held.names, order, strict=True) if old != new]
    title = (
        f"Swap {listed(moved)}" if len(moved) == 2 else f"Reorder {key.upper() if len(key) == 1 else 'the'} registers"
    )
    return Remedy(title, index, {key: order})


def swapped_registers(index: int, key: str, held: Registers, order: tuple[str, ...]) -> Cause:
    remedy = reordering(index, key, held, order)
    return Cause("registers", "Swapped registers", f"The order must be {', '.join(order)}.", index, (remedy,), 0)


def addressing(index: int, move: MoveStep, slots: Array, layout: TileLayout) -> Cause | None:
    """Why the move misses `slots` [lane, slot]: the offset in the tile that each should have, or -1 for any."""
    form = move.access.form
    now = offsets_now(move)
    offsets, flipped = _offsets_for(form, move, slots), None
    if offsets is None and type(form) is MatrixMove:
        offsets = _offsets_for(flipped := replace(form, trans=not form.trans), move, slots)
    if offsets is None:
        return None
    bound = offsets >= 0
    same = bool((offsets == now)[bound].all())
    if flipped is None:
        return (
            None if same else _swizzling(index, move, now, offsets, layout) or _lanes(index, move, now, offsets, layout)
        )
    verb, headline = ("Add", "Missing .trans") if flipped.trans else ("Remove", "Needless .trans")
    advice = f"Each 8×8 block is transposed in place; use {flipped.short_name}"
    remedy = Remedy(f"{verb} .trans", index, {"run": flipped.short_name})
    if same:
        return Cause("trans", headline, f"{advice}.", index, (remedy,), 0)
    formula, place = _formulas(move, _completed(now, offsets), layout)
    remedies = (Remedy(f"{verb} .trans, new index", index, remedy.keys, formula, place),) if formula else ()
    return Cause("trans", headline, f"{advice} with {formula or 'other addresses'}.", index, remedies, 2)


def offsets_now(move: MoveStep) -> Array:
    return np.asarray((move.access.addresses - move.tile.base) * 8 // move.tile.dtype.bits)[
        : move.access.form.suppliers
    ]


def _own_swizzle(move: MoveStep) -> AnySwizzle:
    """The one that the step's formula applies."""
    return guess_layout(replace(move.access, addresses=move.access.addresses - move.tile.base), move.tile.dtype).swizzle


def absolute_offsets(move: MoveStep) -> Array | None:
    """The offsets with the formula's XOR on absolute addresses, where hardware wrote the tile off its pattern."""
    if not isinstance(move.tile.layout, TableLayout) or not move.tile.base % _TMA_ALIGNMENT:
        return None
    own, start = _own_swizzle(move), move.tile.base * 8 // move.tile.dtype.bits
    return np.asarray(own(start + own(offsets_now(move))) - start) if own else None


def _offsets_for(form: SharedMove, move: MoveStep, slots: Array) -> Array | None:
    """[supplier]: the offsets with which that form reaches the slots, -1 where any will do."""
    bits, bound = move.tile.dtype.bits, slots >= 0
    supplier, byte = np.divmod(form.wiring[:, move.slot_bytes], form.width)
    starts = slots - (byte * 8 + np.arange(slots.shape[1]) * bits % 8) // bits
    offsets = np.full(form.suppliers, -1)
    offsets[supplier[bound]] = starts[bound]
    fits = (offsets[supplier] == starts) & (starts >= 0) & (starts % vector_length(form, move.tile.dtype) == 0)
    return offsets if fits[bound].all() else None


def _completed(now: Array, offsets: Array) -> Array:
    """Lanes that feed another operand take over the rows that these give up, or else move as these do."""
    free = offsets < 0
    spare = now[~np.isin(now, offsets)]
    filled = offsets.copy()
    if len(spare) == free.sum():
        filled[free] = spare
    else:
        filled[free] = (now + np.resize((offsets - now)[~free], len(now)))[free]
    return filled


def _swizzling(index: int, move: MoveStep, now: Array, offsets: Array, layout: TileLayout) -> Cause | None:
    tile, bound = move.tile, offsets >= 0
    own = _own_swizzle(move)
    linear, start = own(now), tile.base * 8 // tile.dtype.bits
    if (plain := affine_formula(linear, ["lane"])) is None:
        return None
    if (absolute := absolute_offsets(move)) is not None and (absolute == offsets)[bound].all():
        aligned = -(-tile.base // _TMA_ALIGNMENT) * _TMA_ALIGNMENT
        formula = f"{grouped(own.formula(f'{start} + {plain}'))} - {start}"
        advice = (
            f"The writer's swizzle uses the absolute address, but this XOR counts from byte {tile.base:,}, "
            f"where {tile_name(tile)} starts."
        )
        remedies = Remedy(f"Move to byte {aligned:,}", index, base=aligned), _readdressing(index, formula, None)
        return Cause("base", "Misaligned base", advice, index, remedies, -1)
    if _is_block_order(move, now, offsets) and not (layout.swizzle or own):
        return None
    others = (layout.swizzle, NO_SWIZZLE, *swizzles(vector_length(move.access.form, tile.dtype), tile.dtype))
    written = next((each for each in others if (each(linear) == offsets)[bound].all()), None)
    if written is None or (layout.swizzle and written != layout.swizzle):
        return None
    formula, place = written.formula(plain), _formulas(move, written(linear), layout)[1]
    who = "store" if move.access.form.store else "load"
    advice = f"{tile_name(tile, 'Tile')} has {_named(written)}, but the {who} uses {_named(own)}. Index: {formula}."
    return Cause("swizzle", "Swizzle mismatch", advice, index, (_readdressing(index, formula, place),), 0)


def _named(swizzle: AnySwizzle) -> str:
    return str(swizzle) if swizzle else "no swizzle"


def _is_block_order(move: MoveStep, now: Array, offsets: Array) -> bool:
    if not isinstance(move.form, MatrixMove):
        return False
    has, needs = ({tuple(block) for block in each.reshape(-1, 8).tolist() if block[0] >= 0} for each in (now, offsets))
    return needs <= has


def _lanes(index: int, move: MoveStep, now: Array, offsets: Array, layout: TileLayout) -> Cause:
    reordered, offsets = _is_block_order(move, now, offsets), _completed(now, offsets)
    formula, place = _formulas(move, offsets, layout)
    lanes = np.flatnonzero(offsets != now)
    total = len(lanes)
    lanes = lanes[lanes // 8 == lanes[0] // 8] if isinstance(move.form, MatrixMove) else lanes[:1]
    rows, columns = tile_coordinates(layout, offsets[lanes])
    advice = f"{numbered('lane', lanes).capitalize()} must point at " + (
        f"{numbered('row', rows)}, {numbered('column', columns)}"
        if rows.min() >= 0
        else f"{numbered('offset', offsets[lanes])}"
    )
    advice += ", and so on." if total > len(lanes) else "."
    kind, headline = ("block-order", "Wrong block order") if reordered else ("addresses", "Wrong addresses")
    if formula is None:
        return Cause(kind, headline, advice, index, (), int(not reordered))
    remedies = (_readdressing(index, formula, place),)
    return Cause(kind, headline, f"{advice} Index: {formula}.", index, remedies, int(not reordered))


def _readdressing(index: int, formula: str, place: tuple[str, str] | None) -> Remedy:
    return Remedy("Correct the formula", index, index=formula, place=place)


def tile_coordinates(layout: TileLayout, offsets: Array) -> tuple[Array, Array]:
    """The row and the column at each offset; the row is -1 in padding."""
    positions = np.full(layout.span + 1, -1)
    positions[layout.offsets.ravel()] = np.arange(layout.offsets.size)
    rows, columns = np.divmod(positions[offsets.clip(-1, layout.span)], layout.shape[1])
    return rows, columns


def _formulas(move: MoveStep, offsets: Array, layout: TileLayout) -> tuple[str | None, tuple[str, str] | None]:
    rows, columns = tile_coordinates(layout, offsets)
    row, column = affine_formula(rows, ["lane"]), affine_formula(columns, ["lane"])
    place = (row, column) if row and column and rows.min() >= 0 else None
    dtype = move.tile.dtype
    for swizzle in (layout.swizzle, NO_SWIZZLE, *swizzles(vector_length(move.access.form, dtype), dtype)):
        if plain := affine_formula(swizzle(offsets), ["lane"]):
            return swizzle.formula(plain), place
    return None, place
