"""Triton's register layouts, as the bases of register, lane and warp."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mmaviz.arrays import frozen
from mmaviz.errors import Error
from mmaviz.layout.fragment import WARP, Fragment
from mmaviz.layout.tile import MAX_ELEMENTS
from mmaviz.notation.triton.attribute import Attribute
from mmaviz.notation.triton.bases import Basis, Shape, Tiling, covers, extent, positions, row_major_order


@dataclass(frozen=True)
class Spread:
    """One tile of a layout, before it is fitted to a tensor."""

    register: list[Basis]
    lane: list[Basis]
    warp: list[Basis]
    repeat_order: Sequence[int]
    """The axes along which further registers repeat the tile, fastest first."""
    trimmed_axes: Sequence[int] = ()
    """Registers that fall outside a small tensor along these axes are dropped; along others they hold copies."""

    def __post_init__(self) -> None:
        if 1 << len(self.lane) != WARP:
            raise Error(f"The layout has {1 << len(self.lane)} lanes to a warp; an NVIDIA warp has {WARP}.")

    @property
    def bases(self) -> list[Basis]:
        return self.register + self.lane + self.warp

    @property
    def tile(self) -> Shape:
        return extent(self.bases, len(self.repeat_order))

    def mapped(self, change: Callable[[Basis], Basis]) -> Spread:
        register, lane, warp = (list(map(change, each)) for each in (self.register, self.lane, self.warp))
        return replace(self, register=register, lane=lane, warp=warp)

    def fitted(self, shape: Shape) -> Spread:
        """A larger tensor takes more registers; in a smaller one, coordinates wrap round."""
        grown = replace(self, register=self.register + Tiling(self.tile).fill(shape, self.repeat_order))
        fitted = grown.mapped(lambda basis: tuple(at % size for at, size in zip(basis, shape, strict=True)))
        pairs = zip(grown.register, fitted.register, strict=True)
        kept = [new for old, new in pairs if any(new) or not any(old[axis] for axis in self.trimmed_axes)]
        return replace(fitted, register=kept)

    def fragment(self, shape: Shape, flat_shape: tuple[int, int]) -> Fragment:
        fitted = self.fitted(shape)
        if 1 << len(fitted.bases) > MAX_ELEMENTS:
            raise Error(f"The layout's threads hold more than the limit of {MAX_ELEMENTS:,} values in all.")
        table = positions(fitted.bases, shape)
        if not covers(table, shape):
            raise Error("The layout's bases leave some elements of the tensor with no thread.")
        coords = np.stack(np.divmod(table.reshape(-1, 1 << len(fitted.register)), flat_shape[1]), axis=-1)
        return Fragment(flat_shape, frozen(coords), frozen(np.zeros(len(coords), int)))


def spread(layout: Attribute) -> Spread:
    if layout.kind not in KINDS:
        raise Error(f"A {layout.kind} layout cannot be a parent here. Choose from: {', '.join(KINDS)}.")
    return KINDS[layout.kind](layout)


def implies_shape(layout: Attribute) -> bool:
    """An operand of a blocked product holds all of K, however long that is."""
    if layout.kind == "slice":
        return implies_shape(layout.parent)
    return layout.kind != "dot_op" or layout.parent.kind != "blocked"


def _blocked(layout: Attribute) -> Spread:
    order = layout.order()
    tiling = Tiling([1] * len(order))
    keys = "sizePerThread", "threadsPerWarp", "warpsPerCTA"
    register, lane, warp = (tiling.across(layout.sizes(key, len(order)), order) for key in keys)
    return Spread(register, lane, warp, order, trimmed_axes=order)


def _mma_warps(mma: Attribute) -> tuple[Shape, Sequence[int]]:
    """How many warps lie along each axis, and the order in which they count."""
    warps = mma.sizes("warpsPerCTA", rank := len(mma.numbers("warpsPerCTA")))
    if rank not in (2, 3):
        raise mma.refusal("warpsPerCTA", "two or three numbers")
    order = row_major_order(rank)
    return warps, order if mma.number("versionMajor", (2, 3)) == 2 else [order[1], order[0], *order[2:]]


def _quads(mma: Attribute, order: Sequence[int], run: int, lines: int, length: int, k: int | None = None) -> Spread:
    """The tensor core's pattern: four lanes side by side with `run` elements each, in 8 lines."""
    warps, warp_order = _mma_warps(mma)
    tiling = Tiling([1] * len(warps))
    inner, outer = order[:2]
    register = tiling.along(inner, run)
    lane = tiling.along(inner, 4) + tiling.along(outer, 8)
    register += tiling.along(outer, lines // 8) + tiling.along(inner, length // (4 * run))
    return Spread(register, lane, tiling.across(warps, warp_order, k), order)


def _accumulator(mma: Attribute) -> Spread:
    rank = len(_mma_warps(mma)[0])
    if mma.get("versionMajor") == 3:
        lines, length, _ = mma.sizes("instrShape", 3)
    else:
        lines, length = mma.sizes("instrShape", rank)[-2:] if mma.has("instrShape") else (16, 8)
    if lines not in (8, 16) or length < 8:
        raise mma.refusal("instrShape", "16 or 8 rows by at least 8 columns")
    return _quads(mma, row_major_order(rank), 2, lines, length)


def _dot_operand(layout: Attribute) -> Spread:
    parent, is_b = layout.parent, layout.number("opIdx", (0, 1))
    if parent.kind not in ("blocked", "nvidia_mma", "mma"):
        raise layout.refusal("parent", "a blocked or nvidia_mma layout")
    rank = len(spread(parent).repeat_order)
    if rank < 2:
        raise layout.refusal("parent", "a layout with two or three axes")
    order, k = row_major_order(rank), rank - 1 - is_b
    if parent.kind == "blocked":
        return _fma_operand(parent, k)
    if is_b:
        order[:2] = order[1], order[0]
    run = layout.size("kWidth")
    return _quads(parent, order, run, 8 if is_b else 16, 8 * run, k)


def _fma_operand(blocked: Attribute, k: int) -> Spread:
    """Each thread holds all of K: registers for the longest, of which a tensor keeps those that it needs."""
    order = blocked.order()
    held = list(blocked.sizes("sizePerThread", len(order)))
    held[k] = MAX_ELEMENTS
    tiling = Tiling([1] * len(order))
    register = tiling.across(held, order)
    lane, warp = (tiling.across(blocked.sizes(key, len(order)), order, k) for key in ("threadsPerWarp", "warpsPerCTA"))
    return Spread(register, lane, warp, order, trimmed_axes=[k])


def _slice(layout: Attribute) -> Spread:
    parent = spread(layout.parent)
    if len(parent.repeat_order) < 2:
        raise layout.refusal("parent", "a layout with at least two axes")
    gone = layout.number("dim", tuple(range(len(parent.repeat_order))))
    sliced = parent.mapped(lambda basis: basis[:gone] + basis[gone + 1 :])
    order = [axis - (axis > gone) for axis in parent.repeat_order if axis != gone]
    return Spread(list(filter(any, sliced.register)), sliced.lane, sliced.warp, order, trimmed_axes=order)


def _linear(layout: Attribute) -> Spread:
    lane = layout.bases("lane")
    rank = len(lane[0]) if lane else None
    register = layout.bases("register", rank)
    moved = [axis for basis in register for axis, step in enumerate(basis) if step]
    order = list(dict.fromkeys(moved + row_major_order(rank or 0)))
    return Spread(register, lane, layout.bases("warp", rank), order, trimmed_axes=order)


KINDS: dict[str, Callable[[Attribute], Spread]] = {
    "blocked": _blocked,
    "nvidia_mma": _accumulator,
    "mma": _accumulator,
    "dot_op": _dot_operand,
    "slice": _slice,
    "linear": _linear,
    "generic_linear": _linear,
}
