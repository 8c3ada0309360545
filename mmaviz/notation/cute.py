"""Reads and writes a tile's layout as CuTe prints it: `Sw<3,3,3> o (16,64):(64,1)`."""

import re
from typing import TypeAlias

from mmaviz.errors import Error, quoted
from mmaviz.layout.swizzle import NO_SWIZZLE, Swizzle
from mmaviz.layout.tile import Mode, TileLayout
from mmaviz.words import plain

MAX_LENGTH = 2000
MAX_DEPTH = 16

_Nest: TypeAlias = "int | list[_Nest]"
_LAYOUT = re.compile(r"(?:(?:Sw|Swizzle|S)<(\d+),(\d+),(-?\d+)>o)?(?:(\d+)o)?([\d(),]+):([\d(),]+)", re.IGNORECASE)


def read_tile_layout(text: str) -> TileLayout:
    """Rows are the first mode and columns the second; offsets count elements."""
    match = len(text) <= MAX_LENGTH and _LAYOUT.fullmatch(re.sub(r"[\s_]", "", plain(text)))
    if not match:
        raise Error(f"{quoted(text)} is not a layout such as (16,64):(64,1) or Sw<3,3,3> o (16,64):(64,1).")
    swizzle = Swizzle(*map(int, match.group(1, 2, 3))) if match[1] else NO_SWIZZLE
    shape, stride = _nest(match[5]), _nest(match[6])
    if isinstance(shape, int) and isinstance(stride, int):
        shape, stride = [1, shape], [shape * stride, stride]
    if isinstance(shape, int) or isinstance(stride, int) or not len(shape) == len(stride) == 2:
        raise Error(f"The layout {quoted(text)} must have two modes, rows and columns, in both shape and stride.")
    return TileLayout(_mode(shape[0], stride[0]), _mode(shape[1], stride[1]), swizzle, int(match[4] or 0))


def write_tile_layout(layout: TileLayout) -> str:
    def side(which: int) -> str:
        modes = [",".join(str(pair[which]) for pair in mode) for mode in (layout.rows, layout.columns)]
        return "(" + ",".join(f"({mode})" if "," in mode else mode for mode in modes) + ")"

    swizzle = layout.swizzle
    prefix = f"Sw<{swizzle.bits},{swizzle.base},{swizzle.shift}> o " * bool(swizzle)
    return f"{prefix}{f'{layout.start} o ' * bool(layout.start)}{side(0)}:{side(1)}"


def _nest(text: str) -> _Nest:
    stack: list[list[_Nest]] = [[]]
    for token in re.findall(r"\d+|[()]", text):
        if token == "(":
            stack.append([])
            if len(stack) > MAX_DEPTH:
                raise Error(f"A layout may nest {MAX_DEPTH} deep.")
        elif token != ")":
            stack[-1].append(int(token))
        elif len(stack) > 1 and stack[-1]:
            closed = stack.pop()
            stack[-1].append(closed)
        else:
            stack = []
            break
    if len(stack) != 1 or len(stack[0]) != 1:
        raise Error(f"The parentheses of {quoted(text)} do not match.")
    return stack[0][0]


def _mode(shape: _Nest, stride: _Nest) -> Mode:
    if isinstance(shape, int) and isinstance(stride, int):
        return ((shape, stride),)
    if isinstance(shape, int) or isinstance(stride, int) or len(shape) != len(stride):
        raise Error("A layout's shape and stride must nest alike.")
    return tuple(pair for each in zip(shape, stride, strict=True) for pair in _mode(*each))
