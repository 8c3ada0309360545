"""Reads a pasted layout in whichever notation it is written. A notation's parser loads only when needed."""

import re
from collections.abc import Sequence
from numbers import Integral

from mmaviz.errors import Error, quoted, unknown
from mmaviz.isa.types import ElementType, element_type
from mmaviz.layout.tile import MAX_ELEMENTS
from mmaviz.notation.read import Layout
from mmaviz.words import plain
lazy from mmaviz.notation.c_layout import read_c
lazy from mmaviz.notation.cute_reading import read_cute
lazy from mmaviz.notation.triton import looks_like_triton, read_triton

MAX_LENGTH = 1_000_000
"""Of any paste; each notation has its own limit too."""
_SNIFFED = 20_000
"""CuTe and C refuse longer text, so more of it need not be searched."""
KINDS = ("memory", "thread-value")
UNITS = ("elements", "bytes")

_CUTE = re.compile(
    r"(?:,\s*_?\d+|_\d+)[\s)]{1,40}:\s*\(|\A\s*_?\d+\s*:\s*_?\d|(?:\A|\bo)\s*\([\d_,() ]{1,999}:"
    r"|\b(?:Sw|S|Swizzle)\s*<[^<>]{5,40}>\s*[o∘◦_]"
    r"|\b(?:Composed)?Layout\s*<|\bLayout_(?:K|MN)_\w+_Atom\b|\b(?:make_(?:ordered_)?layout|tile_to_shape)\s*\("
    r"|Layout[ABC]?_TV\b|\bTV Layout\b|\b(?:Sw|S)<|\bcomposition\s*\("
)
_NOT_A_LAYOUT = re.compile(r"\b(?:__)?asm(?:__)?\b|\b(?:Tiled_?MMA|MMA_Atom|Copy_Atom)\s*<|\bmake_tiled_\w+\s*\(")
_C_LAYOUT = re.compile(r"\b(?:row|r|column|col|c)\b\s*(?:[-+*/%^&|<>=?)\];]|\Z)")


def looks_like_layout(text: str) -> bool:
    """Whether the text is meant as a CuTe or Triton layout, well formed or not."""
    text = plain(text[:MAX_LENGTH])
    return _is_triton(text) or _is_cute(text)


def read_layout(
    text: str,
    shape: Sequence[int] | None = None,
    dtype: ElementType | str | None = None,
    kind: str | None = None,
    unit: str | None = None,
    part: str | None = None,
) -> Layout:
    """Raises `Ambiguous` where the text has several readings, or lacks something that an argument can give."""
    if not isinstance(text, str):
        raise Error(f"A layout is given as text, not {quoted(text)}.")
    if len(text) > MAX_LENGTH:
        raise Error(f"A paste is limited to {MAX_LENGTH:,} characters.")
    for name, value, allowed in (("kind", kind, KINDS), ("unit", unit, UNITS)):
        if value is not None and (not isinstance(value, str) or value not in allowed):
            raise unknown(name, value, allowed)
    size = None if shape is None else _checked_shape(shape)
    element = dtype if dtype is None or isinstance(dtype, ElementType) else element_type(str(dtype))
    text, part = plain(text), None if part is None else str(part)
    if _is_triton(text):
        layout = read_triton(text, size, element, part)
    elif not _is_cute(text) and _C_LAYOUT.search(text, 0, _SNIFFED):
        layout = read_c(text, size, element)
    else:
        layout = read_cute(text, size, element, kind, unit, part)
    if kind not in (None, layout.kind):
        raise Error(f"This is a {layout.kind} layout; it has no {kind} reading.")
    return layout


def _is_cute(text: str) -> bool:
    head = text[:_SNIFFED].replace("&lt;", "<").replace("&gt;", ">")
    return bool(_CUTE.search(head)) and not _NOT_A_LAYOUT.search(head)


def _is_triton(text: str) -> bool:
    if not any(sign in text for sign in ("#", "->", "=", "Layout(")):
        return False
    return looks_like_triton(text)


def _checked_shape(shape: object) -> tuple[int, int]:
    match shape:
        case [Integral() as rows, Integral() as columns] if min(int(rows), int(columns)) > 0:
            if int(rows) * int(columns) > MAX_ELEMENTS:
                raise Error(f"A {rows}×{columns} tile is past the limit of {MAX_ELEMENTS:,} elements.")
            return int(rows), int(columns)
    raise Error(f"A shape is two positive integers, rows and columns, not {quoted(shape)}.")
