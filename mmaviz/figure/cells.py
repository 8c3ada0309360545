"""What is known about each cell of a picture. Colours, labels and selections all read these fields."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.types import ElementType
from mmaviz.machine import formats
from mmaviz.machine.banks import BANKS, WORD
from mmaviz.machine.data import NOTHING, ByElement, Matrix
from mmaviz.machine.trace import CopyStep, MoveStep, Registers, Step, Stored, Tile, Trace

CELL = np.dtype(
    [
        ("element", "i4"),
        ("lane", "i2"),  # the thread that holds it
        ("register", "i2"),  # an index into the sheet's register names
        ("address", "i4"),
        ("supplier", "i2"),  # the lane whose address reaches it
        ("wavefront", "i2"),
        ("piece", "i2"),  # which 16 bytes of its line, where a descriptor or a copy reads it
        ("sharers", "i2"),  # in a block tile: how many warps' copies the cell stands for
        ("pattern", "u8"),
        ("value", "f8"),
    ],
    align=True,
)
_BLANK = np.array((*[NOTHING] * 8, 0, np.nan), CELL)


def blank_cells(shape: tuple[int, ...]) -> Array:
    return np.full(shape, _BLANK)


def banks_of(cells: Array) -> Array:
    return np.asarray(np.where(cells["address"] >= 0, cells["address"] // WORD % BANKS, NOTHING))


class CellSource:
    """Makes the cells of one picture, with one numbering of the registers."""

    def __init__(self, trace: Trace, index: int) -> None:
        self.trace = trace
        self.memories = trace.memories_after(index)
        self.shared = self.memories["shared"]
        self.register_names: list[str] = []
        self._last_move = ByElement(trace.matrices.size, 3)
        # Later steps first, so that the latest move up to this step has the last word.
        for step in trace.steps[:index:-1] + trace.steps[: index + 1]:
            if isinstance(step, MoveStep):
                facts = _move_facts(step)
                moved = (facts[..., 0] >= 0) & (step.held.elements >= 0)
                self._last_move[step.held.elements[moved][::-1]] = facts[moved][::-1]

        self._roles = ByElement(trace.matrices.size, 3)
        self._note_roles(trace.steps[index])

    def _note_roles(self, step: Step) -> None:
        """The lane, the register and the piece that the step gives each element of its operands in memory."""
        for stored in step.stored.values():
            if stored.lanes is not None:
                self._roles[stored.elements, 0] = stored.lanes
            if stored.space == "shared":
                self._roles[stored.elements, 2] = _pieces(stored)
        if isinstance(step, CopyStep):
            for held in step.registers.values():
                cells = self.of_registers(held).ravel()[::-1]
                self._roles[cells["element"], :2] = np.stack([cells["lane"], cells["register"]], axis=-1)
        for matrix in self.trace.matrices.all:
            if matrix.is_filler:
                self._roles[matrix.ids] = NOTHING

    def _with_roles(self, cells: Array, touched: Array) -> None:
        roles = self._roles[np.where(touched, cells["element"], NOTHING)]
        cells["lane"], cells["register"], cells["piece"] = np.moveaxis(roles, -1, 0)

    def of_stored(self, stored: Stored) -> Array:
        """[row, column]."""
        cells = blank_cells(stored.slots.shape)
        cells["element"] = stored.elements
        if stored.space == "shared":
            cells["address"] = stored.slots * stored.dtype.bits // 8
        self._with_roles(cells, np.array(True))
        return with_values(cells, stored.patterns, stored.dtype)

    def of_space(self, stored: Stored, slots: Array) -> Array:
        """The cells at those slots of the memory that the operand lies in."""
        memory, bits = self.memories[stored.space], stored.dtype.bits
        cells = blank_cells(slots.shape)
        cells["element"] = memory.elements(bits)[slots]
        if stored.space == "shared":
            cells["address"] = slots * bits // 8
        touched = np.zeros(len(memory.raw) * 8 // bits + 1, bool)
        touched[stored.slots] = True
        self._with_roles(cells, touched[slots])
        patterns = memory.patterns(bits)[slots]
        if stored.dtype.value_bits < bits == 8:  # a byte holds parts of packed elements, so it has no value of its own
            cells["pattern"] = patterns
            return cells
        return with_values(cells, patterns, stored.dtype)

    def of_matrix(self, matrix: Matrix) -> Array:
        cells = blank_cells(matrix.shape)
        cells["element"] = matrix.ids
        return with_values(cells, matrix.patterns, matrix.dtype)

    def of_registers(self, held: Registers, step: MoveStep | None = None) -> Array:
        """[thread, slot]. Give the step where it is the one that moves these registers."""
        cells = blank_cells(held.elements.shape)
        cells["element"] = held.elements
        cells["lane"] = np.arange(len(cells))[:, None]
        self.register_names += [name for name in dict.fromkeys(held.names) if name not in self.register_names]
        cells["register"] = np.repeat([self.register_names.index(name) for name in held.names], held.per_register)
        facts = _move_facts(step) if step else self._last_move[held.elements]
        cells["piece"] = self._roles[held.elements, 2]
        cells["address"], cells["supplier"], cells["wavefront"] = np.moveaxis(facts, -1, 0)
        return with_values(cells, held.patterns, held.dtype)

    def of_memory(self, tile: Tile, slots: Array, steps: list[MoveStep]) -> Array:
        """The cells at those slots, which count elements from address 0, as the steps touch them."""
        bits = min(tile.dtype.bits, 64)
        cells = blank_cells(slots.shape)
        addresses = slots * bits // 8
        cells["element"] = self.shared.elements(bits)[slots]
        cells["element"][(addresses < tile.base) | (addresses >= tile.base + tile.size)] = NOTHING
        cells["address"] = addresses
        for step in reversed(steps):
            held = self.of_registers(step.held, step).ravel()
            starts, first = np.unique(held["address"], return_index=True)
            at = np.searchsorted(starts, addresses).clip(max=len(starts) - 1)
            touched = starts[at] == addresses
            for field in ("lane", "register", "supplier", "wavefront"):
                cells[field][touched] = held[field][first[at[touched]]]
        return with_values(cells, self.shared.patterns(bits)[slots], tile.dtype)


def _pieces(stored: Stored) -> Array:
    """Counted along the line of the whole tile, where the operand is part of one."""
    slots, tile = stored.slots, stored.tile
    along = np.indices(slots.shape)[int(slots.shape[1] > 1 and abs(slots[0, 1] - slots[0, 0]) == 1)]
    if tile and len(origin := np.argwhere(tile.slots == slots[0, 0])) and stored.lanes is None:
        along = along + origin[0, int(not tile.layout.by_columns)]
    return np.asarray(along * stored.dtype.bits // 128)


def _move_facts(step: MoveStep) -> Array:
    return np.stack([step.places[:, step.slot_bytes], step.slot_suppliers, step.slot_wavefronts], axis=-1)


def with_values(cells: Array, patterns: Array, dtype: ElementType) -> Array:
    cells["pattern"] = patterns
    if patterns.itemsize * 8 >= dtype.bits:
        with np.errstate(invalid="ignore"):
            cells["value"] = np.where(cells["element"] >= 0, formats.decode(patterns, dtype), np.nan)
    return cells
