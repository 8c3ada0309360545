"""Says what is wrong with one operand of a multiply: which window it was meant to be, and why it is not."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmaviz.analysis.causes import (
    Cause,
    absolute_offsets,
    addressing,
    offsets_now,
    register_order,
    reordering,
    swapped_registers,
    tile_coordinates,
)
from mmaviz.analysis.findings import Finding
from mmaviz.analysis.links import feeding_loads, positions
from mmaviz.analysis.meaning import transposes_other_width
from mmaviz.analysis.placement import Axes, Placed, consecutive
from mmaviz.arrays import Array
from mmaviz.isa.moves import MatrixMove
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.data import NOTHING
from mmaviz.machine.trace import MoveStep, Trace

STORED_AS = {"a": "K×M", "b": "N×K", "c": "N×M"}
"""The shape of a tile that holds the operand's transpose."""


def no_transpose(move: MoveStep) -> tuple[str, str]:
    """A headline and its reason, for `.trans.b16` on elements of another width."""
    dtype = move.tile.dtype
    effect = {8: "byte pairs stay together"}.get(
        dtype.bits, "each element is torn apart" if dtype.bits > 16 else f"runs of {16 // dtype.bits} stay together"
    )
    return f"No transpose of {dtype}", f".trans moves 16-bit units, so {effect}."


class _Box(NamedTuple):
    layout: TileLayout
    origin: tuple[int, int]
    """The row and the column in the matrix of the tile's first element."""
    first_read: tuple[int, int]
    """In the tile, where lane 0 points."""

    def offsets(self, axes: Axes) -> Array:
        """In the tile, of each place of the window; NOTHING outside."""
        return axes.taken_from(self.layout.offsets, self.origin)


class Operand:
    def __init__(self, trace: Trace, index: int, role: str, guessed: Collection[str]) -> None:
        self.trace, self.index, self.role, self.step = trace, index, role, trace.steps[index]
        self.held = self.step.registers.get(role)
        names = set(self.held.names if self.held else ())
        self.loads = {
            trace.steps.index(load): load for load in feeding_loads(trace, index) if names & set(load.held.names)
        }
        self._guessed = guessed

    def holder(self, row: int, column: int) -> str:
        """Where that place of the operand is, in the reader's terms."""
        if self.held is None:
            return f"Place [{row}, {column}] of operand {self.role.upper()}"
        fragment = self.step.operands[self.role].fragment
        thread, slot = divmod(int(fragment.holders[0, row, column]), fragment.slots)
        return f"{'Lane' if fragment.threads == 32 else 'Thread'} {thread}'s {self.role}{slot}"

    def unwritten(self, rest: Placed | None) -> Finding:
        """Where the `rest` shows why the load strays, that is the finding."""
        if rest and ((found := self.finding(rest)).remedies or found.severity == "note"):
            return found
        empty = self.step.elements(self.role) < 0
        culprits = [at for at, load in self.loads.items() if (load.held.elements < 0).any()]
        detail = (
            f"{empty.sum():,} of {empty.size:,} elements of {self.role.upper()} are bytes that nothing has written."
        )
        return Finding(
            culprits[0] if culprits else self.index, "unwritten", "error", "Unwritten memory.", detail,
            f"{self.holder(*np.argwhere(empty)[0, 1:])} is the first.", (), int(empty.sum()), self.steps,
        )  # fmt: skip

    @property
    def steps(self) -> tuple[int, ...]:
        return *self.loads, self.index

    def order_for(self, placed: Placed, axes: Axes) -> tuple[str, ...] | None:
        return register_order(self.held, self._in_registers(placed.needs(axes))) if self.held else None

    def finding(self, placed: Placed, meant: Axes | None = None) -> Finding:
        """Against the window `meant`, or else the one that the simplest mistake explains."""
        guess = self._guess(placed)
        options = [(axes, self._cause(placed, axes, guess)) for axes in ([meant] if meant else self._windows(placed))]
        # A is seldom stored transposed, so new addresses are likelier there than a transposed tile.
        unlikely = 1.5 if self.role == "a" else 0
        axes, cause = min(options, key=lambda each: each[1].changes + unlikely * each[0].transposed)
        wrong, name = placed.differs(axes), self.role.upper()
        order = self.step.operands[self.role].fragment.holders[0] if self.held else np.arange(wrong.size)
        row, column = np.argwhere(wrong)[order.reshape(wrong.shape)[wrong].argmin()].tolist()
        has, needs = (self._name(placed, *(each[row, column] for each in pair)) for pair in
                      ((placed.rows, placed.columns), axes.coordinates))  # fmt: skip
        has = has if placed.known[row, column] else "unwritten bytes"
        example = (
            f"{self.holder(row, column)} has {has} but needs {needs}; {wrong.sum():,} of {wrong.size:,} are misplaced."
        )
        headline, advice = f"Operand {name}: {cause.headline[0].lower()}{cause.headline[1:]}.", cause.advice
        advice += f" This takes the tile to be stored {STORED_AS[self.role]}." * axes.transposed
        if guess and not self._has_whole_blocks(guess):
            height, width = wrong.shape
            detail = f"In a plain tile, these addresses would not give an mma its {height}×{width} {name}."
            return Finding(cause.step, "other-shape", "note", "", detail, related=self.steps)
        if guess and (other := self._other_use(guess)):
            headline = f"Right for {other}, wrong for {name}."
        return Finding(
            cause.step, cause.kind, "error", headline, advice, example,
            tuple(placed.elements[wrong & placed.known].tolist()), int(wrong.sum()), self.steps, cause.remedies,
        )  # fmt: skip

    def _name(self, placed: Placed, row: int, column: int) -> str:
        matrices = self.trace.matrices
        if 0 <= row < placed.whole.shape[0] and 0 <= column < placed.whole.shape[1] and placed.whole[row, column] >= 0:
            return matrices.name_of(placed.whole[row, column])
        return f"{matrices.locate(placed.whole.max())[0].name}[{row}, {column}]"

    def _guess(self, placed: Placed) -> MoveStep | None:
        """The load of a tile whose shape is only what its addresses suggest."""
        source = getattr(placed.source, "name", None)
        return next((load for load in self.loads.values() if load.tile.name == source in self._guessed), None)

    def _windows(self, placed: Placed) -> list[Axes]:
        if self._guess(placed):
            return [placed.window(False)]
        elements = [each for at in self.loads if (each := self._anchor(at)) >= 0 and each in placed.whole]
        anchors = [None, *(np.argwhere(placed.whole == each)[0] for each in elements)]
        box = next(filter(None, (self._box(at, placed) for at in self.loads)), None)
        origin = box.origin if box else (0, 0)
        if box and not placed.known[0, 0]:  # filler does not say where it is from, but its address does
            anchors.append(np.add(origin, box.first_read))
        windows = [placed.window(transposed, anchor, origin) for transposed in (False, True) for anchor in anchors]
        whole = [axes for axes in windows if (placed.needs(axes) >= 0).all() or (box and box.offsets(axes).min() >= 0)]
        return whole or windows[:1]

    def _box(self, at: int, placed: Placed) -> _Box | None:
        """Where the load's tile is a window of the matrix, as after a copy."""
        tile = self.loads[at].tile
        found = positions(placed.whole.ravel(), self.trace.shared_after(at).elements(tile.dtype.bits)[tile.slots])
        shifts = np.column_stack(np.divmod(found[found >= 0], placed.whole.shape[1])) - np.argwhere(found >= 0)
        if not len(shifts) or (shifts != shifts[0]).any():
            return None
        row, column = tile_coordinates(tile.layout, offsets_now(self.loads[at])[:1])
        return _Box(tile.layout, tuple(shifts[0].tolist()), (int(row[0]), int(column[0])))

    def _anchor(self, at: int) -> int:
        """An element that the load would bring if its XOR took the tile's base into account."""
        load, held = self.loads[at], self.step.registers[self.role]
        if (offsets := absolute_offsets(load)) is None:
            return NOTHING
        register = next(index for index, name in enumerate(load.held.names) if name in held.names)
        slot = (
            load.tile.base * 8 // load.tile.dtype.bits
            + offsets[load.slot_suppliers[0, register * load.held.per_register]]
        )
        memory = self.trace.shared_after(at).elements(load.tile.dtype.bits)
        return int(memory[slot]) if slot < len(memory) else NOTHING

    def _in_registers(self, matrix: Array) -> Array:
        return self.step.operands[self.role].fragment.scatter(matrix[None])

    def _cause(self, placed: Placed, axes: Axes, guess: MoveStep | None) -> Cause:
        if self.held is None:
            advice = "The descriptor does not match how the tile was written."
            return Cause("descriptor", "Wrong elements", advice, self.index, changes=3)
        for at, load in self.loads.items():
            if transposes_other_width(load):
                headline, why = no_transpose(load)
                return Cause("trans-width", headline, f"{why} Store the tile with k contiguous.", at)
        order = self.order_for(placed, axes)
        as_loaded = any(" ".join(self.held.names) in " ".join(load.held.names) for load in self.loads.values())
        if order and not (as_loaded and list(self.held.names) == sorted(self.held.names)):
            return swapped_registers(self.index, self.role, self.held, order)
        for at, load in self.loads.items():
            layout = _widened(load.tile.layout, axes) if load is guess else load.tile.layout
            slots = self._slots(at, placed, axes, layout if load is guess else None) if layout else None
            if layout and slots is not None and (cause := addressing(at, load, slots, layout)):
                remedies = tuple(each for each in cause.remedies if not (load.variants and each.index))
                caveat = " That is at the current values of the free names." * (remedies != cause.remedies)
                remedies += (reordering(self.index, self.role, self.held, order),) if order and not guess else ()
                return Cause(cause.kind, cause.headline, cause.advice + caveat, cause.step, remedies, cause.changes)
        if order:
            return swapped_registers(self.index, self.role, self.held, order)
        return Cause("layout", "Wrong elements", "No order of registers or addresses mends it.", self.index, changes=3)

    def _slots(self, at: int, placed: Placed, axes: Axes, guessed: TileLayout | None) -> Array | None:
        """[lane, slot of the load]: the offset of the element that it should bring, or -1 for any."""
        load, held = self.loads[at], self.step.registers[self.role]
        tile = load.tile
        if held.per_register != load.held.per_register or len(held.elements) != len(load.held.elements):
            return None
        if guessed:
            offsets = guessed.offsets[axes.coordinates]
        else:
            memory = self.trace.shared_after(at)[tile.base : tile.base + tile.size].elements(tile.dtype.bits)
            offsets = positions(memory, needs := placed.needs(axes))
            if needs.min() < 0 and (box := self._box(at, placed)):  # past the matrix's edge, a copy put filler
                offsets = np.where(needs < 0, box.offsets(axes), offsets)
        slots = np.full((len(held.elements), len(load.held.names), held.per_register), -1)
        for name, wanted in zip(held.names, np.split(self._in_registers(offsets), len(held.names), 1), strict=True):
            if name in load.held.names:
                if wanted.min() < 0:
                    return None
                slots[:, load.held.names.index(name)] = wanted
        return slots.reshape(len(slots), -1)

    def _blocks(self, load: MoveStep) -> tuple[Array, Array]:
        """[matrix, lane]: the row and the column that each address points at."""
        first = load.tile.slots.ravel() * load.tile.dtype.bits // 8
        order = np.argsort(first, kind="stable")
        found = order[np.searchsorted(first, load.access.addresses[load.access.active], sorter=order) % len(order)]
        rows, columns = np.divmod(found.reshape(-1, 8), load.tile.layout.shape[1])
        return rows, columns

    def _has_whole_blocks(self, load: MoveStep) -> bool:
        """Only then is the guess sure enough: a column of rows may as well be blocks stored one after another."""
        if not isinstance(load.form, MatrixMove):
            return False
        rows, columns = self._blocks(load)
        whole = all(map(consecutive, rows)) and not np.ptp(columns, axis=1).any() and not (rows[:, 0] % 8).any()
        return bool(whole and np.ptp(columns))

    def _other_use(self, load: MoveStep) -> str | None:
        """The operand that the same load is right for, from a tile stored transposed."""
        rows, columns = (each[:, 0] - each[0, 0] for each in self._blocks(load))
        blocks = list(zip((rows // 8).tolist(), (columns * load.tile.dtype.bits // 128).tolist(), strict=True))
        pairs = all(
            second == (first[0], first[1] + 1) for first, second in zip(blocks[::2], blocks[1::2], strict=False)
        )
        if self.role == "a" and not getattr(load.form, "trans", False):
            return "B stored N×K" if pairs else None
        by_rows = [(0, 0), (0, 1), (1, 0), (1, 1)][: len(blocks)]
        return "A stored K×M" if self.role == "b" and getattr(load.form, "trans", False) and blocks == by_rows else None


def _widened(layout: TileLayout, axes: Axes) -> TileLayout | None:
    """A guessed tile ends where the addresses do, so the window may lie past it."""
    shape = [max(size, int(each.max()) + 1) for size, each in zip(layout.shape, axes.coordinates, strict=True)]
    lines, length = shape[::-1] if layout.by_columns else shape
    if length > (layout.pitch or 0):
        return None
    wide = replace(TileLayout.row_major(lines, length, layout.pitch), swizzle=layout.swizzle)
    return wide.transposed() if layout.by_columns else wide
