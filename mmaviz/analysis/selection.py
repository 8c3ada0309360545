"""What a selection names: `A[1,3]`, `A[0:8,:]`, `lane 5`, `warp 1`, `bank 3`, `wavefront 2` or a register, `fa[2]`."""

import re
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.layout.fragment import WARP
from mmaviz.machine.banks import BANKS
from mmaviz.words import plain

if TYPE_CHECKING:
    from mmaviz.machine.trace import Trace

_INDEX = r"\s*(\d{1,9}|\d{0,9}\s*:\s*\d{0,9})\s*"
_ELEMENTS = re.compile(rf"(\w+)\s*[\[(]{_INDEX}(?:,|\]\s*\[){_INDEX}[\])]")
_NUMBERED = re.compile(r"(lane|thread|t|warp|bank|wavefront)\s*(\d{1,9})", re.IGNORECASE)


class Selection(Struct, frozen=True, eq=False):
    kind: str
    """elements, register, lane, warp, bank or wavefront."""
    text: str
    number: int = 0
    elements: Array | None = None


def read_selection(text: str, trace: Trace) -> Selection:
    text = plain(text)
    if match := _NUMBERED.fullmatch(text):
        kind = "lane" if match[1].lower() in ("t", "thread") else match[1].lower()
        threads = max(step.threads for step in trace.steps)
        first, total = {"lane": (0, threads), "warp": (0, threads // WARP), "bank": (0, BANKS), "wavefront": (1, WARP)}[
            kind
        ]
        if not 0 <= int(match[2]) - first < total:
            raise Error(f"There is no {kind} {match[2]}: they run from {first} to {first + total - 1}.")
        return Selection(kind, text, int(match[2]) - first)
    if named := element_ranges(text):
        matrix = trace.matrices.named(named[0])
        rows, columns = within(text, named[1:], matrix.shape)
        return Selection("elements", text, elements=(matrix.first + rows[:, None] * matrix.shape[1] + columns).ravel())
    if any(text in held.names for step in trace.steps for held in step.registers.values()):
        return Selection("register", text)
    raise Error(
        f"Cannot select {quoted(text)}. Name an element (A[1,3]), a register (fa[0]), lane 5, bank 3 or wavefront 2."
    )


def find_selection(text: str | None, trace: Trace) -> Selection | None:
    """None where there is no text, or the trace has no such thing, as one side of a comparison may not."""
    try:
        return read_selection(text, trace) if text else None
    except Error:
        return None


def looks_like_selection(text: str) -> bool:
    return bool(_NUMBERED.fullmatch(text) or _ELEMENTS.fullmatch(text) or re.fullmatch(r"\w+\[\d+\]", text))


def element_ranges(text: str) -> tuple[str, str, str] | None:
    """The name, the rows and the columns of a text such as A[1, 0:8]."""
    match = _ELEMENTS.fullmatch(plain(text))
    return (match[1], match[2], match[3]) if match else None


def within(text: str, ranges: tuple[str, str], shape: tuple[int, int]) -> tuple[Array, Array]:
    spans = []
    for part, size in zip(ranges, shape, strict=True):
        low, colon, high = (piece.strip() for piece in part.partition(":"))
        start = int(low or 0)
        stop = int(high or size) if colon else start + 1
        if not start < stop <= size:
            raise Error(f"{text} is outside the matrix, which has {shape[0]} rows and {shape[1]} columns.")
        spans.append(np.arange(start, stop))
    return spans[0], spans[1]
