"""Finds the padding and the swizzle that take the most conflicts out of a tile's accesses."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import Struct

from mmaviz.analysis.guess import swizzles, vector_length
from mmaviz.arrays import Array
from mmaviz.layout.formula import affine_formula, grouped
from mmaviz.layout.swizzle import NO_SWIZZLE, Swizzle
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.banks import CAPACITY, LINE, Access, count_wavefronts
from mmaviz.machine.trace import MoveStep, Tile, Trace
from mmaviz.words import plain

WRITER_TOO = "Whatever else writes or reads the tile must use the new layout too."


class Fix(Struct, frozen=True):
    """A one-to-one relocation of a tile that keeps every vector contiguous and aligned."""

    tile: Tile
    swizzle: Swizzle = NO_SWIZZLE
    padding: int = 0
    """Elements added to each line."""
    wavefronts: int = 0
    """Of all the accesses together."""

    @property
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
        return f"Apply {self.swizzle}{cost}" if self.swizzle else "Remove the swizzle"

    def relocate(self, offsets: Array) -> Array:
        """New element offsets for old ones."""
        linear = self.tile.layout.swizzle(offsets)
        return self.swizzle(linear + linear // (self.tile.layout.pitch or 1) * self.padding)

    def rewrite(self, formula: str, values: Array, unit_bits: int) -> str:
        """The C formula that reaches the same elements afterwards, given its `values` by lane in that unit."""
        formula = bare(formula)
        shift = self.tile.dtype.bits.bit_length() - unit_bits.bit_length()
        old, new = (each and replace(each, base=each.base + shift) for each in (self.tile.layout.swizzle, self.swizzle))
        if old:
            values = old(values)
            formula = affine_formula(values, ["lane"]) or old.formula(formula)
        if self.padding:
            pitch, padding = (
                size * self.tile.dtype.bits // unit_bits for size in (self.tile.layout.pitch or 1, self.padding)
            )
            general = f"{grouped(formula)} + {grouped(formula)} / {pitch} * {padding}"
            formula = affine_formula(values + values // pitch * padding, ["lane"]) or general
        return new.formula(formula)


def bare(formula: str) -> str:
    """Without the comments and the semicolon that would break it as part of a larger one."""
    return " ".join(re.sub(r"/\*.*?\*/|//[^\n]*", " ", plain(formula), flags=re.DOTALL).split()).rstrip("; ")


def accesses_of(trace: Trace, tile: Tile) -> list[Access]:
    """None where a descriptor or a copy also uses the tile, since those would not follow a new layout."""
    if any(stored.tile is tile for step in trace.steps for stored in step.stored.values()):
        return []
    return [step.access for step in trace.steps if isinstance(step, MoveStep) and step.tile is tile]


def find_fixes(tile: Tile, accesses: Sequence[Access], arch: int) -> list[Fix]:
    """At most one swizzle and one padding, each better than the tile as it is. Fewest wavefronts first, then
    least memory.
    """
    layout, bits = tile.layout, tile.dtype.bits
    vector = max([8 // bits, *(vector_length(access.form, tile.dtype) for access in accesses)])
    if not any(access.conflicts for access in accesses) or (layout.swizzle and 1 << layout.swizzle.base < vector):
        return []
    options = [Fix(tile, swizzle) for swizzle in (NO_SWIZZLE, *swizzles(vector, tile.dtype))]
    swizzled = len(options)
    if layout.pitch and layout.pitch % vector == 0:
        options += [Fix(tile, padding=padding) for padding in range(vector, LINE * 8 // bits + 1, vector)]
    totals = np.zeros(len(options), int)
    for access in accesses:
        offsets, within = np.divmod((access.addresses - tile.base) * access.active * 8, bits)
        moved = (np.stack([fix.relocate(offsets) for fix in options]) * bits + within) // 8
        totals += count_wavefronts(access.form, tile.base + moved, access.active)
    best = [
        int(totals[:swizzled].argmin()),
        *([swizzled + int(totals[swizzled:].argmin())] if options[swizzled:] else []),
    ]
    fixes = [Fix(tile, options[at].swizzle, options[at].padding, int(totals[at])) for at in best]
    now, room = sum(access.wavefronts for access in accesses), (CAPACITY[arch] * 1024 - tile.base) * 8 // bits
    useful = [fix for fix in fixes if fix.wavefronts < now and fix.layout.span <= room]
    return sorted(useful, key=lambda fix: (fix.wavefronts, fix.growth))
