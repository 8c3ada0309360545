"""Reads index code as it is pasted from a kernel, and reduces it to one formula."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from mmaviz.isa.types import ElementType
from mmaviz.notation.c_index import _parse
from mmaviz.notation.c_types import LANE_NAMES


@dataclass(frozen=True)
class CIndex:
    formula: str
    """One C expression in `lane` and the free names."""
    unit: Literal["elements", "bytes"] | None = None
    dtype: ElementType | None = None
    shape: tuple[int, int] | None = None
    pitch: int | None = None
    """Elements from one row to the next."""
    free: tuple[str, ...] = ()
    constants: tuple[str, ...] = ()
    """The free names that look like constants whose definition was left out."""
    ranges: dict[str, tuple[int, int, int]] = field(default_factory=dict, hash=False)
    """First, last and step of the free names that are loop counters."""
    instruction: str | None = None
    notes: tuple[str, ...] = ()


@lru_cache(maxsize=256)
def read_c(text: str) -> CIndex:
    names = {node.text for node in _parse(text).walk() if node.kind == "name"} - LANE_NAMES - {"min", "max"}
    free = tuple(sorted(name.replace(".", "_") for name in names))
    return CIndex(text, free=free, constants=tuple(filter(str.isupper, free)))
