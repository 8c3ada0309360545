"""A new layout for a tile: what it costs, what hardware calls it, and the formulas that follow it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec import Struct

from mmaviz.arrays import Array
from mmaviz.isa.moves import LaneMove, SharedMove
from mmaviz.layout.formula import affine_formula, grouped
from mmaviz.layout.swizzle import NO_SWIZZLE, AnySwizzle, XorSwizzle
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.banks import Access, phase_costs
from mmaviz.machine.trace import MoveStep, Step, Tile, Trace
from mmaviz.notation.cute import write_tile_layout
from mmaviz.words import plain
lazy from mmaviz.isa.descriptor import swizzled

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
    strides: TileLayout | None = None
    """The tile's layout, where the tile has it only as a table."""

    @property
    def old(self) -> TileLayout:
        return self.strides or self.tile.layout

    @cached_property
    def layout(self) -> TileLayout:
        old = self.old
        return replace(old.with_pitch((old.pitch or 0) + self.padding) if self.padding else old, swizzle=self.swizzle)

    @property
    def growth(self) -> float:
        return self.layout.span / self.old.span - 1

    @property
    def title(self) -> str:
        cost = f" (+{max(self.growth, 0.01):.0%})" * (self.growth > 0)
        if self.padding:
            return f"Pad {'columns' if self.old.by_columns else 'rows'} by {self.padding}{cost}"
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
        return self.from_unswizzled(self.old.swizzle(offsets))

    def from_unswizzled(self, offsets: Array) -> Array:
        """New element offsets for those that the tile would have without its swizzle."""
        padded = offsets + offsets // (self.old.pitch or 1) * self.padding if self.padding else offsets
        return self.swizzle(padded) if self.swizzle else padded

    def addresses(self, access: Access) -> Array:
        """[..., lane]: where the access finds the same elements afterwards."""
        bits = self.tile.dtype.bits
        offsets, within = np.divmod((access.addresses - self.tile.base) * access.active * 8, bits)
        return np.asarray(self.tile.base + (self.relocate(offsets) * bits + within) // 8)

    def rewrite(self, formula: str, values: Array | None, unit_bits: int) -> str:
        """The C formula that reaches the same elements afterwards, given its `values` by lane in that unit.

        Without values, as for a formula with free names, the text is only wrapped.
        """
        formula = bare(formula)
        shift = self.tile.dtype.bits.bit_length() - unit_bits.bit_length()
        old, new = (each.rescaled(shift) for each in (self.old.swizzle, self.swizzle))
        if old:
            values = None if values is None else old(values)
            formula = _short(values) or old.formula(formula)
        if self.padding:
            pitch, padding = (size * self.tile.dtype.bits // unit_bits for size in (self.old.pitch or 1, self.padding))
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


def users_of(trace: Trace, tile: Tile) -> dict[int, Step]:
    """The steps that take the tile as a whole, such as copies and multiplies, by their index in the trace."""
    return {at: step for at, step in enumerate(trace.steps) if any(own.tile is tile for own in step.stored.values())}


def moves_of(trace: Trace, tile: Tile) -> dict[int, MoveStep]:
    """The steps in which each lane gives an address in the tile, by their index in the trace."""
    moves = {at: step for at, step in enumerate(trace.steps) if isinstance(step, MoveStep) and step.tile is tile}
    copies = {at: _as_store(step, tile) for at, step in users_of(trace, tile).items()}
    return dict(sorted((moves | {at: step for at, step in copies.items() if step}).items()))


def _as_store(step: Step, tile: Tile) -> MoveStep | None:
    """The shared side of a cp.async is addressed as a store of the same width is."""
    target = step.stored.get("d")
    if target is None or target.lanes is None:
        return None
    size, first = tile.dtype.bits // 8, target.slots[:, 0]
    form = LaneMove(store=True, type_name="b32", vector=target.slots.shape[1] * size // 4, targets=step.form.targets)
    return MoveStep(form=step.form, registers={}, access=Access(form, first.clip(0) * size, first >= 0), tile=tile)


def accesses_of(trace: Trace, tile: Tile) -> list[Access]:
    """Those whose wavefronts a scene counts, over the whole range of any free names."""
    steps = (step for step in trace.steps if isinstance(step, MoveStep) and step.tile is tile)
    return [access for step in steps for access in step.variants or (step.access,)]


def batched(accesses: Iterable[Access]) -> list[Access]:
    """One for each form, whose arrays are [access, lane]."""
    groups: dict[SharedMove, list[Access]] = {}
    for access in accesses:
        groups.setdefault(access.form, []).append(access)
    return [
        Access(form, np.stack([each.addresses for each in own]), np.stack([each.active for each in own]))
        for form, own in groups.items()
    ]


def total_cost(batches: Iterable[Access]) -> tuple[int, int]:
    """The wavefronts, and how many would do."""
    costs = [phase_costs(each.form, each.addresses, each.active) for each in batches]
    return sum(int(each.sum()) for each in costs), sum(int(np.count_nonzero(each)) for each in costs)


def has_conflicts(step: MoveStep) -> bool:
    wavefronts, ideal = total_cost(batched(step.variants or (step.access,)))
    return wavefronts > ideal
