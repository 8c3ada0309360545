"""Reads a shape, an address or a range as a user types it into a field or an option."""

import re
from dataclasses import replace

from mmaviz.errors import Error, quoted
from mmaviz.layout.tile import TileLayout
from mmaviz.scene.schema import Variable


def read_shape(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"[\s\[(]*([1-9]\d{0,6})\s*[x×,* ]\s*([1-9]\d{0,6})[\s\])]*", text)
    if text.strip() and not match:
        raise Error(f"{quoted(text)} is not a shape such as 16×64.")
    return (int(match[1]), int(match[2])) if match else None


def read_base(text: str) -> int:
    if not re.fullmatch(r"\s*(0x[0-9a-f]{1,6}|\d{1,7})\s*", text, re.IGNORECASE):
        raise Error(f"{quoted(text)} is not an address in bytes, such as 1024.")
    return int(text, 16 if "x" in text.lower() else 10)


def shape_text(layout: TileLayout) -> str:
    padding = (layout.pitch or 0) - layout.shape[not layout.by_columns]
    return f"{layout.shape[0]}×{layout.shape[1]}" + f"+{padding}" * (padding > 0)


def read_tile_shape(text: str, like: TileLayout) -> TileLayout:
    """From a text such as 16×32+8, with the order and the swizzle of the other layout."""
    size, _, padding = text.partition("+")
    shape = read_shape(size)
    if shape is None or not re.fullmatch(r"\s*\d{0,6}\s*", padding):
        raise Error(f"{quoted(text)} is not a shape such as 16×64, or 16×64+8 with padding.")
    lines, length = shape[::-1] if like.by_columns else shape
    layout = replace(TileLayout.row_major(lines, length, length + int(padding.strip() or 0)), swizzle=like.swizzle)
    return layout.transposed() if like.by_columns else layout


def read_range(text: str) -> Variable:
    match = re.fullmatch(
        r"\s*(-?\d{1,9})(?:\s*(?:to|\.\.+|–)\s*(-?\d{1,9})(?:\s*(?:by|step|,)\s*([1-9]\d{0,5}))?)?\s*", text
    )
    if not match:
        raise Error(f"{quoted(text)} is not a range. Write 0 to 48 by 16, or one value.")
    first, last = sorted((int(match[1]), int(match[2] or match[1])))
    return Variable(first=first, last=last, step=int(match[3] or 1))


def read_variable(text: str) -> tuple[str, Variable | int]:
    """From NAME=RANGE."""
    name, _, values = text.partition("=")
    return name.strip(), read_range(values)
