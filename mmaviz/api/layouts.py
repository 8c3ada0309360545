"""Layouts pasted from CuTe, Triton or C."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from mmaviz.api.inline import Drawn
from mmaviz.isa.types import ElementType
from mmaviz.notation import read, reading
from mmaviz.notation.read import Ambiguous
lazy from mmaviz.api.scenes import Scene

__all__ = ["Ambiguous", "Layout", "read_layout"]


@dataclass(frozen=True, eq=False)
class Layout(read.Layout, Drawn):
    """Where a tile's elements lie, in memory or over threads. Get one from `mmaviz.read_layout`."""

    _keys: dict[str, Any] = field(default_factory=dict, repr=False)

    def scene(self) -> Scene:
        """The layout by itself, to export or show."""
        return Scene(layout=self._keys)


def read_layout(
    text: str,
    shape: Sequence[int] | None = None,
    dtype: ElementType | str | None = None,
    kind: str | None = None,
    unit: str | None = None,
    part: str | None = None,
) -> Layout:
    """Raises `Ambiguous` where the text has several readings, or lacks something that an argument can give."""
    found = reading.read_layout(text, shape, dtype, kind, unit, part)
    keys = {"text": text, "shape": None if shape is None else tuple(shape), "kind": kind, "unit": unit}
    keys |= {key: str(value) for key, value in (("dtype", dtype), ("part", part)) if value is not None}
    return Layout(**{each.name: getattr(found, each.name) for each in fields(found)}, _keys=keys)
