"""A new layout for a tile: what it costs, what hardware calls it, and the formulas that follow it."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec import Struct

from mmaviz.arrays import Array
from mmaviz.layout.formula import affine_formula, grouped
from mmaviz.layout.swizzle import NO_SWIZZLE, AnySwizzle, XorSwizzle
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.banks import Access
from mmaviz.machine.trace import MoveStep, Tile, Trace
from mmaviz.notation.cute import write_tile_layout
from mmaviz.words import plain

WRITER_TOO = "Whatever else writes or reads the tile must use the new layout too."
_WGMMA_MODES = {128: 1, 64: 2, 32: 3}


class Fix(Struct, frozen=True, dict=True):
    """A one-to-one relocation of a tile that keeps every vector contiguous and aligned."""

    tile: Tile
    swizzle: AnySwizzle = NO_SWIZZLE
    padding: int = 0
    """Elements added to each line."""
    wavefronts: int = 0
    """Of all the accesses together, as are `before` and `ideal`."""
    before: int = 0
    ideal: int = 0

    @cached_property
    def layout(self) -> TileLayout:
        old = self.tile.layout
        return replace(old.with_pitch((old.pitch or 0) + self.padding) if self.padding else old, swizzle=self.swizzle)

    @property
    def growth(self) -> float:
        return self.layout.span / self.tile.layout.span - 1

    @property
    def title(self) -> str:
        cost = f" (+{max(self.growth, 0.01):.0%})" * (self.growth > 0)
        if self.padding:
            return f"Pad {'columns' if self.tile.layout.by_columns else 'rows'} by {self.padding}{cost}"
        if isinstance(self.swizzle, XorSwizzle):
            return f"Apply a custom XOR{cost}"
        return f"Apply {self.swizzle}{cost}" if self.swizzle else "Remove the swizzle"

    @property
    def hardware_width(self) -> int | None:
        return hardware_width(self.layout, self.tile.dtype.bits)

    @property
    def mode(self) -> str | None:
        return hardware_mode(self.layout, self.tile.dtype.bits)

    @property
    def cute(self) -> str | None:
        return cute_layout(self.layout)

    def __repr__(self) -> str:
        return f"Fix({self.title!r}, tile={self.tile.name!r}, wavefronts={self.wavefronts}, before={self.before})"

    def relocate(self, offsets: Array) -> Array:
        """New element offsets for old ones."""
        linear = self.tile.layout.swizzle(offsets)
        return self.swizzle(linear + linear // (self.tile.layout.pitch or 1) * self.padding)

    def addresses(self, access: Access) -> Array:
        """[lane]: where the access finds the same elements afterwards."""
        bits = self.tile.dtype.bits
        offsets, within = np.divmod((access.addresses - self.tile.base) * access.active * 8, bits)
        return np.asarray(self.tile.base + (self.relocate(offsets) * bits + within) // 8)

    def rewrite(self, formula: str, values: Array | None, unit_bits: int) -> str:
        """The C formula that reaches the same elements afterwards, given its `values` by lane in that unit.

        Without values, as for a formula with free names, the text is only wrapped.
        """
        formula = bare(formula)
        shift = self.tile.dtype.bits.bit_length() - unit_bits.bit_length()
        old, new = (each.rescaled(shift) for each in (self.tile.layout.swizzle, self.swizzle))
        if old:
            values = None if values is None else old(values)
            formula = _short(values) or old.formula(formula)
        if self.padding:
            pitch, padding = (
                size * self.tile.dtype.bits // unit_bits for size in (self.tile.layout.pitch or 1, self.padding)
            )
            values = None if values is None else values + values // pitch * padding
            formula = _short(values) or f"{grouped(formula)} + {grouped(formula)} / {pitch} * {padding}"
        return new.formula(formula)


class Ranking(Struct, frozen=True):
    fixes: tuple[Fix, ...] = ()
    """Best first."""
    note: str = ""
    """Why there is none, or why the best leaves conflicts."""


def _short(values: Array | None) -> str | None:
    return None if values is None else affine_formula(values, ["lane"])


def bare(formula: str) -> str:
    """Without the comments and the semicolon that would break it as part of a larger one."""
    return " ".join(re.sub(r"/\*.*?\*/|//[^\n]*", " ", plain(formula), flags=re.DOTALL).split()).rstrip("; ")


def cute_layout(layout: TileLayout) -> str | None:
    return None if isinstance(layout.swizzle, XorSwizzle) else write_tile_layout(layout)


def hardware_width(layout: TileLayout, bits: int) -> int | None:
    """The bytes of the TMA swizzle that lays a box out exactly so: 0 for packed lines, None where none does."""
    from mmaviz.isa.descriptor import swizzled

    lines = layout.offsets.T if layout.by_columns else layout.offsets
    width = (layout.pitch or 0) * bits // 8
    if not layout.swizzle:
        return 0 if layout.pitch == lines.shape[1] and not width % 16 else None
    if width not in _WGMMA_MODES:
        return None
    places = np.arange(len(lines))[:, None] * width + np.arange(lines.shape[1]) * bits // 8
    return width if np.array_equal(swizzled(places, width), lines * bits // 8) else None


def hardware_mode(layout: TileLayout, bits: int) -> str | None:
    width = hardware_width(layout, bits)
    if not width:
        packed = (layout.pitch or 0) * bits == 128
        return None if width is None else f"TMA SWIZZLE_NONE, {'wgmma mode 0' if packed else 'no wgmma mode'}"
    return f"TMA SWIZZLE_{width}B and wgmma mode {_WGMMA_MODES[width]}, on a {8 * width:,}-byte boundary"


def describe_mode(mode: str | None) -> str:
    return f"equals {mode}" if mode else "no TMA or wgmma mode"


def moves_of(trace: Trace, tile: Tile) -> dict[int, MoveStep]:
    """The tile's loads and stores, by their index in the trace."""
    return {at: step for at, step in enumerate(trace.steps) if isinstance(step, MoveStep) and step.tile is tile}


def accesses_of(trace: Trace, tile: Tile) -> list[Access]:
    """Over the whole range of any free names."""
    return [access for step in moves_of(trace, tile).values() for access in step.variants or (step.access,)]


def has_conflicts(step: MoveStep) -> bool:
    return any(access.conflicts for access in step.variants or (step.access,))


def why_fixed_in_place(trace: Trace, tile: Tile) -> str | None:
    """A descriptor or a copy that uses the tile would not follow a new layout."""
    for at, step in enumerate(trace.steps):
        if any(stored.tile is tile for stored in step.stored.values()):
            return (
                f"No fix is searched for: step {at + 1}, {step.form.short_name}, also uses tile {tile.name} "
                "and would not follow a new layout."
            )
    return None
