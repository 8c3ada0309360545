"""What CuTe's types and functions mean, given the values of their arguments."""

import re
from dataclasses import dataclass, replace
from math import prod

from mmaviz.errors import Error, quoted
from mmaviz.isa.types import ElementType, element_type
from mmaviz.layout.swizzle import Swizzle
from mmaviz.notation.cute_algebra import (
    ATOM,
    CuteLayout,
    Nest,
    Pointer,
    compact,
    hardware_atom,
    leaves,
    strided,
    tile_to_shape,
)

MAX_DEPTH = 16
MAX_LEAVES = 256


@dataclass(frozen=True)
class Word:
    """A name with no value of its own, such as an element type."""

    text: str


@dataclass(frozen=True)
class Prefix:
    """What stands before a layout's `o`."""

    swizzle: Swizzle | None = None
    unit: str | None = "elements"
    pointer: Pointer | None = None


type Value = Nest | CuteLayout | Prefix | Word

_ORDERS = {"LayoutLeft": "left", "GenColMajor": "left", "LayoutRight": "right", "GenRowMajor": "right"}
_TUPLES = {"Shape", "Stride", "Step", "Tile", "tuple", "make_shape", "make_stride", "make_step", "make_tuple"}


class NeedsType(Error):
    """The layout depends on an element type that the text does not give."""


def call(name: str, arguments: list[Value], dtype: ElementType | None) -> Value:
    """Template arguments and call arguments count alike."""
    if atom := ATOM.fullmatch(name):
        own = _type(arguments[0]) if arguments else None
        if not (element := own or dtype):
            raise NeedsType(f"The shape of {name} depends on its element type.")
        return hardware_atom(atom, element)
    match name, arguments:
        case _ if name in _TUPLES:
            return nest_of(arguments)
        case "Int" | "C" | "decltype" | "tensor", [value]:
            return value
        case "Swizzle" | "Sw" | "S" | "make_swizzle", [int(bits), int(base), int(shift)]:
            return Prefix(Swizzle(bits, base, shift), None if name in ("S", "make_swizzle") else "elements")
        case "Layout" | "make_layout" | "make_ordered_layout", [int() | tuple() as shape]:
            return compact(shape)
        case "Layout" | "make_layout", [int() | tuple() as shape, int() | tuple() as stride]:
            return strided(shape, stride)
        case "Layout" | "make_layout" | "make_ordered_layout", [int() | tuple() as shape, order]:
            return compact(shape, _order(order))
        case "make_layout", [CuteLayout(), *_] if all(_is_plain(each) for each in arguments):
            layouts = [each for each in arguments if isinstance(each, CuteLayout)]
            return _bounded(CuteLayout(tuple(sum(each.modes, ()) for each in layouts)))
        case "ComposedLayout" | "composition" | "make_composed_layout", [_, _, *_]:
            return composed(arguments)
        case "tile_to_shape", [CuteLayout() as block, int() | tuple() as shape, *rest] if len(rest) < 2:
            return _bounded(tile_to_shape(block, shape, *map(_order, rest)))
        case "smem_ptr_flag_bits", [int(bits)]:
            return Prefix(pointer=Pointer(bits))
        case "sizeof_bits" | "sizeof_bits_v", [word] if element := _type(word) or dtype:
            return element.bits
        case "size", [CuteLayout() as layout]:
            return prod(layout.sizes)
        case "align", _:
            return Word(name)
        case "ptr", [word, *rest] if element := _type(word):
            swizzle = next((each.swizzle for each in rest if isinstance(each, Prefix)), None)
            return Prefix(swizzle, "bytes", Pointer(element.bits, dtype=element))
        case _, []:
            return Word(name)
    for argument in arguments:
        _refuse_word(argument)
    raise Error(f"{quoted(name)} with these arguments is not among the CuTe that mmaviz reads.")


def nest_of(parts: list[Value]) -> Nest:
    nest = tuple(map(as_nest, parts))
    if not nest:
        raise Error("A shape or a stride cannot be empty.")
    if len(leaves(nest)) > MAX_LEAVES or _depth(nest) > MAX_DEPTH:
        raise Error(f"A layout may nest {MAX_DEPTH} deep and have {MAX_LEAVES} sizes.")
    return nest


def as_nest(value: Value) -> Nest:
    _refuse_word(value)
    if not isinstance(value, int | tuple):
        raise Error("A shape or a stride holds only integers.")
    return value


def composed(parts: list[Value]) -> CuteLayout:
    """`pointer o swizzle o offset o layout`. A pointer after the swizzle makes it act on byte addresses."""
    *outer, layout = parts
    if not isinstance(layout, CuteLayout):
        _refuse_word(layout)
        raise Error("A composition must end in a layout such as (8,64):(64,1).")
    for part in reversed(outer):
        _refuse_word(part)
        if isinstance(part, int) and layout.swizzle is None:
            layout = replace(layout, start=layout.start + part)
        elif isinstance(part, Prefix) and not (part.swizzle and layout.swizzle):
            layout = replace(layout, pointer=part.pointer or layout.pointer)
            if part.swizzle is not None and not layout.swizzle:
                layout = replace(layout, swizzle=part.swizzle, unit="bytes" if layout.pointer else part.unit)
        else:
            raise Error("A layout may be composed with one swizzle, one offset and one pointer.")
    return layout


def _is_plain(value: Value) -> bool:
    return isinstance(value, CuteLayout) and value == CuteLayout(value.modes)


def _bounded(layout: CuteLayout) -> CuteLayout:
    if sum(map(len, layout.modes)) > MAX_LEAVES:
        raise Error(f"A layout may have {MAX_LEAVES} sizes.")
    return layout


def _depth(nest: Nest) -> int:
    return 0 if isinstance(nest, int) else 1 + max(map(_depth, nest))


def _order(value: Value) -> Nest | str:
    return _ORDERS[value.text] if isinstance(value, Word) and value.text in _ORDERS else as_nest(value)


def _type(value: Value) -> ElementType | None:
    """None for a template parameter such as `T`."""
    try:
        return element_type(re.sub(r"^float_(\w+)_t$", r"\1", value.text)) if isinstance(value, Word) else None
    except Error:
        return None


def _refuse_word(value: Value) -> None:
    if isinstance(value, Word):
        raise Error(f"{quoted(value.text)} has no value. Write a number, or declare it before the layout.")
