"""What a figure is made of. Back ends paint these and know nothing else."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from mmaviz.arrays import Array

MONO_ADVANCE = 0.6
"""The width of a character of the monospaced font, over its size."""
CAP_HEIGHT = 0.7

type Anchor = Literal["start", "middle", "end"]
ANCHOR_SHIFT = {"start": 0.0, "middle": 0.5, "end": 1.0}


class Font(NamedTuple):
    size: float
    bold: bool = False
    mono: bool = False


type Measure = Callable[[str, Font], float]
"""The width of a text."""


class Boxes(NamedTuple):
    rects: Array
    """[n, 4]: x, y, width, height."""
    colors: Array
    opacity: float = 1.0


class Outlines(NamedTuple):
    rects: Array
    color: int
    width: float


class Labels(NamedTuple):
    """Short monospaced texts of one size. Points are at the middle of the capitals' height."""

    points: Array
    texts: Sequence[str]
    size: int
    color: int
    anchor: Anchor = "middle"


class Text(NamedTuple):
    """One line; y is its baseline."""

    x: float
    y: float
    text: str
    font: Font
    color: int
    anchor: Anchor = "start"
    follows: bool = False
    """Whether it goes on from the text before it, which matters where a viewer substitutes the font."""


class Trails(NamedTuple):
    points: Array
    """[n, point, 2]: polylines."""
    colors: Array
    width: float = 1


type Shape = Boxes | Outlines | Labels | Text | Trails


class Picture(Struct, frozen=True):
    width: int
    height: int
    background: int
    shapes: list[Shape]
    title: str = ""
