"""Triton's shared-memory layouts, as the bases of the offset."""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.layout.tile import MAX_ELEMENTS
from mmaviz.notation.triton.attribute import MAX_RANK, Attribute
from mmaviz.notation.triton.bases import Basis, Shape, Tiling, covers, extent, positions, row_major_order

TMA_BOX = 256
"""The most elements along one axis that a single TMA copy moves."""


def offsets(layout: Attribute, shape: Shape) -> Array:
    """The offset of each element of a tensor of this shape."""
    bases = KINDS[layout.kind](layout, shape)
    if 1 << len(bases) > 2 * MAX_ELEMENTS:
        raise Error(f"The layout's offsets are past the limit of {MAX_ELEMENTS:,} elements.")
    elements = positions(bases, shape)
    if not covers(elements, shape):
        raise Error("The layout's bases leave some elements of the tensor with no offset.")
    # Where several offsets map to one element, the rest are padding.
    table: Array = np.unique(elements, return_index=True)[1].reshape(shape)
    padded = table.copy()
    for interval, padding in layout.bases("padding", 2):
        if not interval or max(interval, padding) > MAX_ELEMENTS:
            raise layout.refusal("padding", f"intervals and paddings of 1 to {MAX_ELEMENTS:,} elements")
        padded += table // interval * padding
    if padded.max() >= 1 << 31:
        raise Error("The layout's offsets do not fit in 31 bits.")
    return padded


def rank(layout: Attribute) -> int:
    if layout.kind == "nvmma_shared":
        older = len(layout.numbers("CTAOrder")) if layout.has("CTAOrder") else 2
        return layout.number("rank", tuple(range(1, MAX_RANK + 1)), older)
    return len(implied_shape(layout) or layout.order())


def implied_shape(layout: Attribute) -> Shape | None:
    if layout.kind == "shared_linear" or layout.has("offset"):
        if not (bases := layout.bases("offset")):
            raise layout.refusal("offset", "at least one basis")
        return extent(bases, len(bases[0]))
    return layout.sizes("shape", len(layout.order())) if layout.kind == "padded_shared" else None


def swizzled_bases(shape: Shape, order: Sequence[int], vector: int, per_phase: int, phases: int) -> list[Basis]:
    """Lines along `order[0]`, whose vectors are XORed with a phase that steps every `per_phase` lines."""
    tiling = Tiling([1] * len(shape))
    line = tiling.along(order[0], shape[order[0]])
    lines = _shifted(tiling.across(shape, order[1:2]), order[0], lambda n: vector * (n // per_phase % phases), shape)
    return line + lines + tiling.across(shape, order[2:])


def _shifted(lines: list[Basis], axis: int, shift: Callable[[int], int], box: Sequence[int]) -> list[Basis]:
    return [(*basis[:axis], shift(1 << bit) % box[axis], *basis[axis + 1 :]) for bit, basis in enumerate(lines)]


def _swizzled(layout: Attribute, shape: Shape) -> list[Basis]:
    order, vector, phases = layout.order(), layout.size("vec"), layout.size("maxPhase")
    if layout.flag("hasLeadingOffset") and phases > 1:
        # The older spelling of nvmma_shared: lines one swizzle wide, in slabs that span the other axis.
        slab = tuple(min(size, vector * phases) if axis == order[0] else size for axis, size in enumerate(shape))
        slab = tuple(size if axis in order[:2] else 1 for axis, size in enumerate(slab))
    else:
        slab = shape
    return swizzled_bases(slab, order, vector, layout.size("perPhase"), phases) + Tiling(slab).fill(shape, order)


def _nvmma(layout: Attribute, shape: Shape) -> list[Basis]:
    """TMA boxes, each of lines one swizzle wide."""
    width, bits = (
        layout.number("swizzlingByteWidth", (0, 32, 64, 128)),
        layout.number("elementBitWidth", (4, 8, 16, 32, 64)),
    )
    order = row_major_order(len(shape))
    if layout.flag("transposed"):
        if len(shape) > 2:
            raise Error("A transposed nvmma_shared layout can be read only with two axes, after any stages.")
        order.reverse()
    box, inner = [min(size, TMA_BOX) for size in shape], order[0]
    tiling = Tiling([1] * len(shape))
    if not width:
        return tiling.across(box, order) + tiling.fill(shape, range(len(shape)))
    vector = 128 // bits // (2 if layout.flag("fp4Padded") else 1)
    box[inner] = vector * width // 16
    if shape[inner] < box[inner] or prod(box) < 8 * box[inner]:
        raise Error(f"A {width}-byte swizzle needs a tile of at least 8 lines of {box[inner]} elements.")
    line = tiling.along(inner, vector) + tiling.copies(128 // bits // vector) + tiling.along(inner, width // 16)
    lines = _shifted(tiling.across(box, order[1:]), inner, lambda n: vector * (n * width // 128), box)
    return line + lines + tiling.fill(shape, range(len(shape)))


def _listed(layout: Attribute, shape: Shape) -> list[Basis]:
    if (own := implied_shape(layout)) != shape:
        raise Error(f"This {layout.kind} layout is for the shape {'×'.join(map(str, own or ()))} only.")
    return layout.bases("offset") or Tiling([1] * len(shape)).fill(shape, layout.order())


KINDS: dict[str, Callable[[Attribute, Shape], list[Basis]]] = {
    "swizzled_shared": _swizzled,
    "shared": _swizzled,
    "nvmma_shared": _nvmma,
    "shared_linear": _listed,
    "padded_shared": _listed,
}
