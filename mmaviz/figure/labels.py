"""What cells say. A grid has several levels of label, and the zoom picks the finest that is legible."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mmaviz.arrays import Array, distinct
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.machine.data import Matrices
from mmaviz.scene.schema import LabelMode

Owner = Literal["lane", "element", "supplier", "value", "bits", "offset"]
"""What a panel's cells say by default: the part of the mapping that its axes do not show."""
MEANINGS = {
    "lane": "numbers: the lane that holds each element",
    "supplier": "Tn: the lane that gives the address",
    "element": "labels: row,column",
    "value": "labels: values, where they fit",
    "bits": "labels: bits in hex, where they fit",
    "offset": "numbers: the address, in elements",
    "none": "no labels",
}


class Level(Struct, frozen=True):
    """One label to each block of rows × columns cells."""

    rows: int
    columns: int
    chars: int
    texts: Callable[[Array, Array], list[str]]
    """From the first and the last cell of each block."""
    meaning: str | None = None
    """What the subtitle says of these labels, where that is not what it says of the panel's others."""
    plated: bool = False
    """Whether a plain patch lies under each, because the cells there are of many colours."""


def only_touched(level: Level) -> Level:
    """The same, but silent on the elements that the step leaves alone."""

    def texts(first: Array, last: Array) -> list[str]:
        touched = ((first["piece"] >= 0) | (first["lane"] >= 0)).tolist()
        return [text * (shown or text == "fill") for text, shown in zip(level.texts(first, last), touched, strict=True)]

    return replace(level, texts=texts)


def value_text(value: float, dtype: ElementType) -> str:
    """At most five characters for everyday values. 1 is exact, and 1.00 is rounded."""
    if not dtype.is_float or not np.isfinite(value):
        return f"{value:.0f}"
    if value == 0 or 0.1 <= abs(value) < 999.5:
        digits = 3 if abs(value) >= 1 else 2
        is_exact = float(text := f"{value:.{digits}g}") == value
        return text if is_exact else f"{value:#.{digits}g}".rstrip(".")
    return (
        f"{value:.3f}".replace("0.", ".")
        if 0.005 <= abs(value) < 1
        else f"{value:.0e}".replace("e-0", "e-").replace("+0", "")
    )


class Labeler(Struct, frozen=True):
    mode: LabelMode
    matrices: Matrices
    register_names: list[str]

    def meaning(self, owner: Owner) -> str:
        """For a panel's subtitle."""
        return MEANINGS[owner if self.mode == "owner" else self.mode]

    def levels(
        self, cells: Array, dtype: ElementType, owner: Owner, run: tuple[int, int] = (1, 1)
    ) -> tuple[Level, ...]:
        """Finest first. `run` is the block of cells that travel together, such as a register."""
        what = owner if self.mode == "owner" else self.mode
        if what == "none":
            return ()
        if what in ("value", "bits"):
            return (self._contents(cells, dtype, what),)
        if what == "offset":
            return _offset_levels(cells, dtype)
        if what == "lane":
            return _lane_levels(cells, self.register_names)
        elements = self._elements(cells, run)
        if what == "element":
            return elements
        prefix = "T" * (run[1] * dtype.bits > 32)
        suppliers = Level(*run, 2 + len(prefix), lambda first, _: _numbers(prefix, first["supplier"]))
        return replace(elements[0], meaning=MEANINGS["element"]), replace(suppliers, plated=_striped(cells, run))

    def _contents(self, cells: Array, dtype: ElementType, what: str) -> Level:
        def texts(first: Array, _: Array) -> list[str]:
            if what == "bits":
                known = zip(first["pattern"].tolist(), (first["element"] >= 0).tolist(), strict=True)
                return [f"{pattern:0{-(-dtype.bits // 4)}x}" * present for pattern, present in known]
            known = zip(first["value"].tolist(), (first["element"] >= 0).tolist(), strict=True)
            return [value_text(value, dtype) * present for value, present in known]

        flat = cells.ravel()
        if what == "value" and flat.size > 1024:
            sizes = np.nan_to_num(np.abs(flat["value"]))
            sample = [*np.argsort(sizes)[-64:], *np.argsort(np.where(sizes > 0, sizes, np.inf))[:64], *range(256)]
            flat = flat[sample]
        return Level(
            1,
            1,
            max(1, *map(len, texts(flat[: 1 if what == "bits" and flat[0]["element"] >= 0 else 1024], flat))),
            texts,
        )

    def _elements(self, cells: Array, run: tuple[int, int]) -> tuple[Level, ...]:
        fillers = np.array([matrix.is_filler for matrix in self.matrices.all])

        def texts(first: Array, last: Array) -> list[str]:
            (which, *start), (other, *end) = (self.matrices.coordinates(each["element"]) for each in (first, last))
            known = ((first["element"] >= 0) & (which == other)).tolist()
            pairs = zip(known, *(axis.tolist() for axis in (*start, *end)), strict=True)
            names = [f"{_span(r, r_end)},{_span(c, c_end)}" * shown for shown, r, c, r_end, c_end in pairs]
            for at in np.flatnonzero(fillers[which] & (first["element"] >= 0)):
                names[at] = "fill"
            return names

        present = cells["element"][cells["element"] >= 0]
        if not present.size:
            return (Level(1, 1, 3, lambda first, _: [""] * len(first)),)
        _, rows, columns = self.matrices.coordinates(present)
        digits = len(str(rows.max())), len(str(columns.max()))
        single = Level(1, 1, max(sum(digits) + 1, 4 * int(fillers.any())), texts)
        if run == (1, 1):
            return (single,)
        # A range such as 9,16–19 is true only where each run is a piece of one row or one column.
        blocks = (
            cells["element"]
            .reshape(len(cells) // run[0], run[0], -1, run[1])
            .swapaxes(1, 2)
            .reshape(-1, run[0] * run[1])
        )
        _, rows, columns = self.matrices.coordinates(blocks[blocks[:, 0] >= 0])
        for along, across, extra in ((columns, rows, digits[1]), (rows, columns, digits[0])):
            if (np.diff(along) == 1).all() and not np.diff(across).any():
                return single, Level(*run, single.chars + extra + 1, texts, plated=_striped(cells, run))
        return (single,)


def _striped(cells: Array, run: tuple[int, int]) -> bool:
    """Whether a run goes to more than one group of four lanes, and so has more than one hue."""
    groups = cells["lane"].reshape(-1, run[1]) // 4
    return bool(((groups != groups[:, :1]) & (groups >= 0) & (groups[:, :1] >= 0)).any())


def _span(start: int, end: int) -> str:
    return str(start) if start == end else f"{start}–{end}"


def _numbers(prefix: str, numbers: Array) -> list[str]:
    return [f"{prefix}{number}" if number >= 0 else "" for number in numbers.tolist()]


def _offset_levels(cells: Array, dtype: ElementType) -> tuple[Level, ...]:
    """Each element's, and where they are too small, that of the first in each 16 bytes."""

    def texts(first: Array, _: Array) -> list[str]:
        return _numbers("", first["address"] * 8 // dtype.bits)

    chars = len(str(cells["address"].max() * 8 // dtype.bits))
    piece = Level(*constant_block(cells["address"] // 16), chars, texts)
    return (Level(1, 1, chars, texts), piece) if dtype.bits >= 8 else (piece,)


def _lane_levels(cells: Array, register_names: list[str]) -> tuple[Level, ...]:
    def with_register(first: Array, _: Array) -> list[str]:
        pairs = zip(first["lane"].tolist(), first["register"].tolist(), strict=True)
        return [f"T{lane} {register_names[register]}" if register >= 0 else "" for lane, register in pairs]

    lanes = cells["lane"]
    chars = max(2, len(str(lanes.max())))
    blocks = dict.fromkeys([(1, 1), constant_block(lanes)])
    levels = [Level(*block, chars, lambda first, _: _numbers("", first["lane"])) for block in blocks]
    if lanes.max() >= WARP:
        warps = Level(*constant_block(lanes // WARP), 6, lambda first, _: _numbers("warp ", first["lane"] // WARP))
        levels.append(replace(warps, meaning="", plated=True))
    if len(used := distinct(cells["register"][cells["register"] >= 0])):
        levels.insert(
            0, Level(1, 1, chars + 2 + max(len(register_names[register]) for register in used), with_register)
        )
    return tuple(levels)


def constant_block(table: Array) -> tuple[int, int]:
    """The largest aligned block over which the table never changes."""
    rows, columns = (
        int(np.gcd.reduce([len(lines), *(1 + np.flatnonzero(np.diff(lines, axis=0).any(axis=1)))]))
        for lines in (table, table.T)
    )
    return rows, columns
