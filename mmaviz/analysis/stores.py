"""Checks that what is stored, and not read again, lies in its tile as it does in its matrix."""

from collections.abc import Collection, Iterator

import numpy as np

from mmaviz.analysis.causes import Cause, addressing, register_order, swapped_registers, tile_coordinates
from mmaviz.analysis.findings import Finding
from mmaviz.analysis.naming import tile_name
from mmaviz.analysis.placement import Origins, Placed, is_shifted
from mmaviz.arrays import Array, distinct
from mmaviz.machine.trace import MoveStep, Trace


def store_findings(trace: Trace, origins: Origins, guessed: Collection[str]) -> Iterator[Finding]:
    """A tile that is read again is judged by its readers, since any order will do that both sides agree on."""
    groups: dict[object, dict[int, MoveStep]] = {}
    for at, step in enumerate(trace.steps):
        if isinstance(step, MoveStep) and step.access.form.store and not step.held.dealt and not _is_read(trace, at):
            matrices = origins.matrices_in(step.held.elements)
            if matrices and all(origins.has_width(matrix, step.tile.dtype.bits) for matrix in matrices):
                # The stores of one result are judged together; a copy may rearrange a tile piece by piece.
                together = len(matrices) == 1 and matrices[0] in origins.results
                groups.setdefault((step.tile, matrices[0]) if together else at, {})[at] = step
    for stores in groups.values():
        moved = np.concatenate([step.held.elements[step.slot_suppliers >= 0] for step in stores.values()])
        for part in [stores] if len(distinct(moved)) == len(moved) else [{at: step} for at, step in stores.items()]:
            if finding := _judge(trace, origins, part, guessed):
                yield finding


def _is_read(trace: Trace, index: int) -> bool:
    tile = getattr(trace.steps[index], "tile", None)
    return any(
        (isinstance(step, MoveStep) and step.tile is tile and not step.access.form.store)
        or any(stored.tile is tile for role, stored in step.stored.items() if role != "d")
        for step in trace.steps[index + 1 :]
    )


def _offsets(step: MoveStep) -> Array:
    """[lane, slot]: the offset in the tile that it is stored at, or -1."""
    bits, places = step.tile.dtype.bits, step.places[:, step.slot_bytes]
    return np.asarray(
        np.where(places >= 0, ((places - step.tile.base) * 8 + np.arange(places.shape[1]) * bits % 8) // bits, -1)
    )


def _judge(trace: Trace, origins: Origins, stores: dict[int, MoveStep], guessed: Collection[str]) -> Finding | None:
    first, tile = min(stores), stores[min(stores)].tile
    offsets = np.concatenate([_offsets(step) for step in stores.values()], axis=1)
    elements = np.where(offsets >= 0, np.concatenate([step.held.elements for step in stores.values()], axis=1), -1)
    placed = origins.place(elements)
    matrices = origins.matrices_in(elements)
    if placed is None or (
        len(matrices) > 1 and placed.source != getattr(origins.results.get(matrices[0]), "source", 0)
    ):
        return None
    known, (rows, columns) = placed.known, tile_coordinates(tile.layout, offsets)
    if rows[known].min() >= 0 and is_shifted(rows[known], columns[known], placed.rows[known], placed.columns[known]):
        return None
    if rows[known].min() >= 0 and is_shifted(columns[known], rows[known], placed.rows[known], placed.columns[known]):
        detail = f"{tile_name(tile, 'Tile')} gets the transpose of {matrices[0].name}."
        return Finding(first, "transposed", "note", "", detail, related=tuple(stores))
    options = [(*_meant(placed, rows, columns, stores, transposed), transposed) for transposed in (False, True)]
    cause, wrong, to_rows, to_columns, transposed = min(
        options, key=lambda each: (each[0].changes, each[0].kind != "registers")
    )
    advice = cause.advice + " This takes the tile to be the transpose." * transposed
    # A copy may be meant to shuffle, and a guessed tile to be in the order of the registers.
    sure = tile.name not in guessed and (matrices[0] in origins.results or cause.kind == "registers")
    if not sure or not wrong.any():
        detail = f"{tile_name(tile, 'Tile')} gets the elements of {matrices[0].name} in another order."
        return Finding(first, "reordered", "note", "", detail, related=tuple(stores))
    lane, slot = np.argwhere(wrong)[0]
    example = (
        f"Lane {lane} stores {trace.matrices.name_of(elements[lane, slot])} "
        + (f"at [{rows[lane, slot]}, {columns[lane, slot]}]" if rows[lane, slot] >= 0 else "in padding")
        + f" but it belongs at [{to_rows[lane, slot]}, {to_columns[lane, slot]}]; "
        f"{wrong.sum():,} of {known.sum():,} are misplaced."
    )
    return Finding(
        cause.step, cause.kind, "error", f"{cause.headline} in the store.", advice, example,
        tuple(elements[wrong].tolist()), int(wrong.sum()), tuple(stores), cause.remedies,
    )  # fmt: skip


def _meant(
    placed: Placed, rows: Array, columns: Array, stores: dict[int, MoveStep], transposed: bool
) -> tuple[Cause, Array, Array, Array]:
    """The cause, the wrong slots, and the row and column in the tile where each slot belongs."""
    known, layout = placed.known, stores[min(stores)].tile.layout
    to_rows, to_columns = (
        own - own[known].min() + max(0, has[known].min()) // (np.ptp(own[known]) + 1) * (np.ptp(own[known]) + 1)
        for own, has in zip((placed.rows, placed.columns)[:: -1 if transposed else 1], (rows, columns), strict=True)
    )
    wrong = ((to_rows != rows) | (to_columns != columns)) & known
    cause = Cause("layout", "Wrong places", "The tile is not in the order of the result.", min(stores), changes=3)
    if to_rows[known].max() >= layout.shape[0] or to_columns[known].max() >= layout.shape[1]:
        return cause, wrong, to_rows, to_columns
    slots = np.where(known, layout.offsets[to_rows * known, to_columns * known], -1)
    contents = np.full(layout.span + 1, -1)
    contents[slots[known]] = placed.elements[known]
    ends = np.cumsum([step.held.elements.shape[1] for step in stores.values()])
    for (at, step), own in zip(stores.items(), np.split(slots, ends[:-1], axis=1), strict=True):
        if ((own != _offsets(step)) & (own >= 0)).any():
            order = register_order(step.held, contents[_offsets(step)])
            found = swapped_registers(at, "source", step.held, order) if order else addressing(at, step, own, layout)
            return found or cause, wrong, to_rows, to_columns
    return cause, wrong, to_rows, to_columns
