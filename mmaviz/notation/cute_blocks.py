"""Finds the thread-value layouts in a printed MMA atom, TiledMMA or TiledCopy."""

import re
from math import prod
from typing import NamedTuple

from mmaviz.errors import Error
from mmaviz.notation.cute_algebra import CuteLayout
from mmaviz.notation.cute_syntax import parse

HEADING = re.compile(r"\b(?:Layout([ABC])_TV|TV Layout ([ABC])|TiledLayout_TV|TV Layout tiled) *:")
_VALUE = re.compile(r"\s*[-\d_(),:\t ]*")
_AXES = {"A": (0, 2), "B": (2, 1), "C": (0, 1)}


class Part(NamedTuple):
    layout: CuteLayout
    shape: tuple[int, int] | None
    transposed: bool
    """Whether CuTe's first index is our column."""
    notes: tuple[str, ...]


def printed_parts(text: str) -> dict[str, Part]:
    parts = {}
    for heading in HEADING.finditer(text):
        name = heading[1] or heading[2] or "copy"
        if name in parts:
            raise Error(f"The text has two layouts of {name}. Paste one block at a time.")
        shape = _tiler(text) if name == "copy" else _operand_shape(text, name)
        notes = ["CuTe indexes B as (N, K); it is shown as K×N."] * (name == "B")
        if name != "copy" and re.search(r"Thr ?Layout ?VMNK", text):
            notes.append("This is one atom; the TiledMMA repeats it over its warps.")
        threads = re.search(r"Thr ?ID *:", text)
        if name != "copy" and threads and len(_layout_after(text, threads).modes) > 1:
            notes.append("Threads are numbered as the atom numbers them; its ThrID gives their lanes.")
        parts[name] = Part(_layout_after(text, heading), shape, name == "B", tuple(notes))
    return parts


def _layout_after(text: str, heading: re.Match[str]) -> CuteLayout:
    value = _VALUE.match(text, heading.end())
    match list(parse(text, span=value.span()).values()) if value else []:
        case [CuteLayout() as layout]:
            return layout
    raise Error(f"A layout must follow '{heading[0]}'.")


def _operand_shape(text: str, name: str) -> tuple[int, int] | None:
    found = re.search(r"Shape[_ ]MNK *: *\( *_?(\d{1,9}) *, *_?(\d{1,9}) *, *_?(\d{1,9}) *\)", text)
    rows, columns = _AXES[name]
    return (int(found[rows + 1]), int(found[columns + 1])) if found else None


def _tiler(text: str) -> tuple[int, int] | None:
    """The DSL prints each size with a stride of 1."""
    found = re.search(r"Tiler[_ ]MN *: *\(((?: *_?\d{1,9}(?::_?1)? *,?){1,2}?)\)", text)
    sizes = [int(size) for size in re.findall(r"(?<![:\d])(?<!:_)\d+", found[1])] if found else []
    return (sizes[0], prod(sizes[1:])) if sizes else None
