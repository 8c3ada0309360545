"""Turns parsed CuTe into a memory or thread-value layout, and says how it was understood."""

import re
from dataclasses import replace
from math import prod
from typing import Literal

import numpy as np

from mmaviz.arrays import Array, frozen
from mmaviz.errors import Error, quoted
from mmaviz.isa.types import B1, F16, F32, F64, U4, U8, ElementType
from mmaviz.layout.fragment import WARP, Fragment
from mmaviz.layout.swizzle import NO_SWIZZLE, Swizzle, XorSwizzle
from mmaviz.layout.tile import TileLayout
from mmaviz.notation.cute_algebra import CuteLayout, tile_to_shape
from mmaviz.notation.cute_blocks import HEADING, Part, printed_parts
from mmaviz.notation.cute_calls import NeedsType
from mmaviz.notation.cute_syntax import parse
from mmaviz.notation.questions import chosen_part, which_shape, which_type
from mmaviz.notation.read import Ambiguous, Layout
from mmaviz.words import plain

_Shape = tuple[int, int] | None
_OF_WIDTH = {each.bits: each for each in (B1, U4, U8, F16, F32, F64)}
_HARDWARE_SWIZZLES = {Swizzle(1, 4, 3): 32, Swizzle(2, 4, 3): 64, Swizzle(3, 4, 3): 128, Swizzle(2, 5, 2): 128}
"""On byte addresses, with the bytes in a line of each."""
_XOR_TERM = re.compile(r"\(i >> (\d\d?) & (0x[0-9a-f]{1,8})\)")
_XOR = re.compile(rf"XOR(?: (?:\^ )?{_XOR_TERM.pattern}){{1,32}} o ")
"""How `write_tile_layout` spells a swizzle that CuTe cannot."""


def read_cute(
    text: str,
    shape: _Shape = None,
    dtype: ElementType | None = None,
    kind: str | None = None,
    unit: str | None = None,
    part: str | None = None,
) -> Layout:
    text = plain(text).translate(str.maketrans("∘◦‹›⟨⟩", "oo<><>")).replace("&lt;", "<").replace("&gt;", ">")
    if xor := _XOR.match(text):
        inner = read_cute(text[xor.end() :], shape, dtype, "memory", None, part)
        if inner.tile is None or inner.tile.swizzle or unit == "bytes":
            raise Error("An XOR of bit fields acts on the elements of a layout that has no other swizzle.")
        swizzle = XorSwizzle(tuple((int(shift), int(mask, 16)) for shift, mask in _XOR_TERM.findall(xor[0])))
        return replace(inner, tile=replace(inner.tile, swizzle=swizzle), unit="elements", other_kind=False)
    if HEADING.search(text):
        return _printed(chosen_part(printed_parts(text), part), shape, dtype, kind, unit)
    try:
        layouts = {name: value for name, value in parse(text, dtype).items() if isinstance(value, CuteLayout)}
    except NeedsType as error:
        raise which_type(str(error)) from None
    if not layouts:
        raise Error(f"{quoted(text)} is not a layout such as (16,64):(64,1) or Sw<3,3,3> o (16,64):(64,1).")
    return _declared(chosen_part(layouts, part), shape, dtype, kind, unit)


def _printed(printed: Part, shape: _Shape, dtype: ElementType | None, kind: str | None, unit: str | None) -> Layout:
    if kind == "memory":
        raise Error("A printed thread-value layout cannot be read as memory.")
    if shape and printed.shape and shape != printed.shape:
        raise Error(f"The block gives the shape {_size(printed.shape)}, not {_size(shape)}.")
    memory = _memory(printed.layout, dtype, unit)
    return replace(_over_threads(memory, printed.shape or shape, printed.transposed), notes=printed.notes)


def _declared(
    parsed: CuteLayout, shape: _Shape, dtype: ElementType | None, kind: str | None, unit: str | None
) -> Layout:
    memory = _memory(parsed, dtype, unit)
    if kind == "thread-value":
        return replace(_over_threads(memory, shape), other_kind=True)
    if shape in (None, memory.shape):
        return replace(memory, other_kind=_could_be_threads(parsed, memory))
    assert shape
    if kind is None and _could_be_threads(parsed, memory) and _covered(memory.offsets) == prod(shape):
        raise Ambiguous(
            f"As memory the layout is {_size(memory.shape)}; as threads and values it fills {_size(shape)}.",
            {"thread-value": {"kind": "thread-value"}, "memory": {"kind": "memory", "shape": memory.shape}},
        )
    tiled = _memory(tile_to_shape(parsed, shape), memory.dtype, unit)
    note = f"The {_size(memory.shape)} layout is repeated to fill {_size(shape)}, as tile_to_shape does."
    return replace(tiled, notes=(*memory.notes, note))


def _size(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


def _memory(parsed: CuteLayout, dtype: ElementType | None, unit: str | None) -> Layout:
    notes: list[str] = []
    dtype = _element_type(parsed, dtype, notes)
    rows, *others = parsed.modes
    if not others:
        rows, others = ((1, max(size * stride for size, stride in rows)),), [rows]
        notes.append("Its one mode is shown as a row.")
    elif len(others) > 1:
        notes.append(f"The modes after the first, {_size(parsed.sizes[1:])}, lie side by side as the columns.")
    tile = TileLayout(rows, sum(others, ()), NO_SWIZZLE, parsed.start)
    if not parsed.swizzle:
        return Layout("memory", tile.shape, dtype, tile, notes=tuple(notes))
    swizzle, start = parsed.swizzle, tile.start
    chosen = _unit(parsed, unit, notes)
    if chosen == "bytes":
        dtype = dtype or _type_that_fills_a_line(parsed, notes)
        base = swizzle.base + 4 - dtype.bits.bit_length()
        if base < 0:
            raise Error(f"On bytes, {swizzle} would split an element of {dtype.bits} bits.")
        period = 1 << (swizzle.bits + swizzle.base + abs(swizzle.shift))
        if skew := (parsed.pointer.address % period if parsed.pointer else 0):
            if skew * 8 % dtype.bits:
                raise Error(f"The pointer is not aligned to an element of {dtype.bits} bits.")
            start += skew * 8 // dtype.bits
            notes.append(f"The pointer is {skew} bytes past a multiple of {period}; offsets count from that multiple.")
        swizzle = replace(swizzle, base=base)
        notes.append(f"On bytes, {parsed.swizzle} equals {swizzle} on {dtype.bits}-bit elements.")
    tile = replace(tile, swizzle=swizzle, start=start)
    return Layout("memory", tile.shape, dtype, tile, unit=chosen, notes=tuple(notes))


def _element_type(parsed: CuteLayout, given: ElementType | None, notes: list[str]) -> ElementType | None:
    pointer = parsed.pointer
    if pointer is None or pointer.bits is None:
        return given
    if given and given.bits != pointer.bits:
        raise Error(f"The layout is of {pointer.bits}-bit elements, but {given} has {given.bits} bits.")
    if given or pointer.dtype:
        return given or pointer.dtype
    if pointer.bits not in _OF_WIDTH:
        raise Error(f"No element type has {pointer.bits} bits.")
    notes.append(
        f"The pointer gives only a width, {pointer.bits} bits; the type is taken as {_OF_WIDTH[pointer.bits]}."
    )
    return _OF_WIDTH[pointer.bits]


def _unit(parsed: CuteLayout, given: str | None, notes: list[str]) -> Literal["elements", "bytes"]:
    unit = given or parsed.unit
    if unit is None:
        unit = "bytes" if parsed.swizzle in _HARDWARE_SWIZZLES else "elements"
        reason = "one" if unit == "bytes" else "none"
        notes.append(f"The DSL gives no unit. This is {reason} of the hardware's swizzles, so it is taken on {unit}.")
    return "bytes" if unit == "bytes" else "elements"


def _type_that_fills_a_line(parsed: CuteLayout, notes: list[str]) -> ElementType:
    """The hardware's atoms have contiguous lines exactly as wide as their swizzle."""
    width = _HARDWARE_SWIZZLES.get(parsed.swizzle or NO_SWIZZLE, 0)
    for mode in parsed.modes:
        line = 1
        for size, stride in mode:
            line *= size if stride == line else 1
        if line > 1 and width * 8 % line == 0 and (found := _OF_WIDTH.get(width * 8 // line)):
            notes.append(f"{line} elements fill the swizzle's {width} bytes, so the type is taken as {found}.")
            return found
    raise which_type("A swizzle on bytes depends on the width of an element.")


def _covered(indices: Array) -> int:
    """How many elements the indices reach, or 0 where they skip one."""
    size = int(indices.max()) + 1
    return size if size <= indices.size and np.bincount(indices.ravel()).all() else 0


def _could_be_threads(parsed: CuteLayout, memory: Layout) -> bool:
    whole_warps = memory.shape[0] in range(WARP, 1025, WARP)
    return len(parsed.modes) == 2 and not parsed.pointer and whole_warps and _covered(memory.offsets) > 0


def _over_threads(memory: Layout, shape: _Shape, transposed: bool = False) -> Layout:
    """The first mode counts threads and the rest values; the result is a column-major index into the tile."""
    size = _covered(memory.offsets)
    if not size:
        raise Error("As a thread-value layout it leaves elements that no thread holds.")
    if shape is None:
        heights = [rows for rows in (1 << bit for bit in range(size.bit_length())) if size % rows == 0]
        squarest = sorted(heights, key=lambda rows: max(rows, size // rows))[:5]
        shapes = [(rows, size // rows) for rows in squarest]
        raise which_shape(f"A thread-value layout does not say how its {size:,} elements form rows.", shapes)
    if prod(shape) != size:
        raise Error(f"The threads hold {size:,} elements, but a {_size(shape)} tile has {prod(shape):,}.")
    slow, fast = np.divmod(memory.offsets, shape[transposed])
    coords = np.stack((slow, fast) if transposed else (fast, slow), axis=-1)
    fragment = Fragment(shape, frozen(coords), frozen(np.zeros(len(coords), int)))
    note = f"{fragment.threads} threads hold {fragment.slots} values each, which index the tile column by column."
    return Layout("thread-value", shape, memory.dtype, fragment=fragment, unit=memory.unit, notes=(note,))
