"""Writes a layout's tables as a Triton type."""

from collections.abc import Sequence

import numpy as np

from mmaviz.layout.fragment import WARP, Fragment
from mmaviz.layout.tile import TileLayout
from mmaviz.notation.read import Layout
from mmaviz.notation.triton.bases import Basis, bases_of
from mmaviz.notation.triton.elements import element_name
from mmaviz.notation.triton.shared import swizzled_bases


def write_triton(layout: Layout) -> str | None:
    """None unless the layout is linear over GF(2), with sides that are powers of two. With no type, f16 stands in."""
    tensor = f"{layout.shape[0]}x{layout.shape[1]}x{element_name(layout.dtype) if layout.dtype else 'f16'}"
    if layout.fragment and (encoding := _in_registers(layout.fragment)):
        return f"tensor<{tensor}, {encoding}>"
    if layout.tile and (encoding := _in_memory(layout.tile)):
        return f"!ttg.memdesc<{tensor}, {encoding}, #ttg.shared_memory>"
    return None


def _in_registers(fragment: Fragment) -> str | None:
    if fragment.threads < WARP or fragment.products > 1:
        return None
    if (bases := bases_of(fragment.positions.ravel(), fragment.shape)) is None:
        return None
    first_lane = fragment.slots.bit_length() - 1
    first_warp = first_lane + WARP.bit_length() - 1
    register, lane, warp = map(_listed, (bases[:first_lane], bases[first_lane:first_warp], bases[first_warp:]))
    return f"#ttg.linear<{{register = {register}, lane = {lane}, warp = {warp}, block = []}}>"


def _in_memory(tile: TileLayout) -> str | None:
    offsets = tile.offsets.ravel()
    if offsets.min() < 0 or offsets.max() >= len(offsets):
        return None
    elements = np.full(len(offsets), -1)
    elements[offsets] = np.arange(len(offsets))
    if (bases := bases_of(elements, tile.shape)) is None:
        return None
    for order in ([1, 0], [0, 1]):
        # Only the lines that are shifted show the parameters, so there is one guess to check.
        shifted = [basis for basis in bases if all(basis)]
        first = shifted[0] if shifted else (1, 1)
        vector, per_phase, phases = first[order[0]], first[order[1]], 1 << len(shifted)
        if swizzled_bases(tile.shape, order, vector, per_phase, phases) == bases and vector.bit_count() == 1:
            keys = f"vec = {vector}, perPhase = {per_phase}, maxPhase = {phases}, order = {order}"
            return f"#ttg.swizzled_shared<{{{keys}}}>"
    return f"#ttg.shared_linear<{{offset = {_listed(bases)}, block = []}}, alignment = 16>"


def _listed(bases: Sequence[Basis]) -> str:
    return str([list(basis) for basis in bases])
