"""Names a layout that is an instruction's fragment, a hardware swizzle or plain lines."""

from collections.abc import Iterator

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.catalogue import common_forms_of
from mmaviz.isa.mma import Mma, a_fragment, accumulator_fragment
from mmaviz.isa.moves import MatrixMove
from mmaviz.layout.fragment import WARP
from mmaviz.layout.swizzle import Swizzle
from mmaviz.notation.read import Layout
from mmaviz.words import count

_WGMMA_INPUTS = {32: "tf32", 16: "f16, bf16", 8: "e4m3, e5m2, s8, u8", 1: "b1"}


def known_name(layout: Layout) -> str | None:
    if layout.kind == "memory":
        return _swizzle_mode(layout) or _lines(layout.offsets)
    names = [*_warp_operands(layout), *_warpgroup_operands(layout)] or list(_matrix_loads(layout))
    return ", and ".join(names) or _side_by_side(layout)


def _warp_operands(layout: Layout) -> Iterator[str]:
    if len(layout.coords) != WARP:
        return
    accumulators: dict[str, None] = {}
    inputs: dict[str, dict[str, None]] = {}
    for form in common_forms_of("mma"):
        if not isinstance(form, Mma) or form.sparse or form.has_quad_pairs:
            continue
        if layout.shape == (form.m, form.n) and _is(layout, accumulator_fragment(form.m, form.n).coords):
            accumulators[f"accumulator of mma.m{form.m}n{form.n}"] = None
        if layout.dtype and layout.dtype.bits != form.a.bits:
            continue
        # Some notations index B as (N, K).
        readings = ("a", (form.m, form.k), 1), ("b", (form.k, form.n), 1), ("b", (form.n, form.k), -1)
        for role, shape, order in readings:
            if layout.shape == shape and _is(layout, form.operands[role].fragment.coords[..., ::order]):
                name = f"{role.upper()}{' as N×K' * (order < 0)} of mma.{form.shape_name}"
                inputs.setdefault(name, {})[form.operands[role].dtype.ptx_name] = None
    yield from accumulators
    yield from (f"{name} ({', '.join(types)})" for name, types in inputs.items())


def _warpgroup_operands(layout: Layout) -> Iterator[str]:
    rows, columns = layout.shape
    if (rows, len(layout.coords)) != (64, 4 * WARP) or columns % 8 or columns > 256:
        return
    if _is(layout, accumulator_fragment(64, columns).coords):
        yield f"accumulator of wgmma.m64n{columns}"
    for bits, types in _WGMMA_INPUTS.items():
        fits = bits * columns == 256 and (layout.dtype is None or layout.dtype.bits == bits)
        if fits and _is(layout, a_fragment(64, columns, 32 // bits).coords):
            yield f"A of wgmma.m64nNk{columns} ({types})"


def _matrix_loads(layout: Layout) -> Iterator[str]:
    for form in common_forms_of("ldmatrix"):
        if type(form) is MatrixMove and _is(layout, form.operands["d"].fragment.coords):
            yield f"result of {form.short_name}"


def _side_by_side(layout: Layout) -> str | None:
    rows, columns = layout.shape
    if rows == 16 and columns % 8 == 0 and columns <= 256 and _is(layout, accumulator_fragment(16, columns).coords):
        return f"{columns // 8} accumulators of mma.m16n8, side by side"
    return None


def _is(layout: Layout, coords: Array) -> bool:
    return np.array_equal(layout.coords, coords)


def _swizzle_mode(layout: Layout) -> str | None:
    """The tile must be whole atoms of eight swizzled lines, each aligned to its size, in any order."""
    for bits in (layout.dtype.bits,) if layout.dtype else (16, 8, 32):
        for major, offsets in (("K", layout.offsets), ("MN", layout.offsets.T)):
            for width in (128, 64, 32, 16):
                line = width * 8 // bits
                if len(offsets) % 8 or offsets.shape[1] % line:
                    continue
                swizzle = Swizzle(width.bit_length() - 5, 8 - bits.bit_length(), 3)
                atom = swizzle(np.arange(8 * line).reshape(8, line))
                if not np.array_equal(offsets[:8, :line] - offsets[0, 0], atom):
                    continue
                bases = offsets.reshape(-1, 8, offsets.shape[1] // line, line) - atom[:, None]
                corners = bases[:, :1, :, :1]
                if (bases != corners).any() or (corners % atom.size).any() or _lines(layout.offsets):
                    continue
                mode = f"TMA and wgmma {width}B swizzle" if swizzle else "wgmma core matrices with no swizzle"
                return f"{mode}, {major}-major" + f", for {bits}-bit elements" * (layout.dtype is None)
    return None


def _lines(offsets: Array) -> str | None:
    for line, table in (("row", offsets), ("column", offsets.T)):
        lines, length = map(int, table.shape)
        pitch: int = int(table[1, 0] - table[0, 0]) if lines > 1 else length
        if pitch >= length and np.array_equal(
            table - table[0, 0], np.arange(lines)[:, None] * pitch + np.arange(length)
        ):
            return f"{line}-major" + f", {line}s padded by {count(pitch - length, 'element')}" * (pitch > length)
    return None
