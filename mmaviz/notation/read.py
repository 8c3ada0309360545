"""What reading a pasted layout gives: the layout, or a question."""

from dataclasses import dataclass
from typing import Literal

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import Fragment
from mmaviz.layout.tile import TileLayout

type Kind = Literal["memory", "thread-value"]


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a tile's elements lie, in memory or over threads, and how its text was understood."""

    kind: Kind
    shape: tuple[int, int]
    dtype: ElementType | None = None
    tile: TileLayout | None = None
    """Set for the kind "memory"."""
    fragment: Fragment | None = None
    """Set for the kind "thread-value": any number of threads, and an element may have copies."""
    notation: Literal["CuTe", "Triton", "C"] = "CuTe"
    unit: Literal["elements", "bytes"] | None = None
    """What the text's swizzle was taken to act on. `tile` always counts elements."""
    notes: tuple[str, ...] = ()
    """How the text was understood, a sentence each."""
    other_kind: bool = False
    """Whether the text can be read as the other kind too."""

    @property
    def offsets(self) -> Array:
        """[row, column]: the offset in elements."""
        if self.tile is None:
            raise Error("A thread-value layout has coords, not offsets.")
        return self.tile.offsets

    @property
    def coords(self) -> Array:
        """[thread, value, 2]: row and column."""
        if self.fragment is None:
            raise Error('A memory layout has offsets, not coords. For the other reading, give kind="thread-value".')
        return self.fragment.coords


class Ambiguous(Error):
    """The text has several readings, or lacks something that the reader must be told."""

    def __init__(self, message: str, choices: dict[str, dict[str, object]]) -> None:
        super().__init__(message)
        self.choices = choices
        """A short label for each reading, and the arguments of `read_layout` that settle on it."""
