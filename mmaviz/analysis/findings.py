"""What a check has to say about a chain, and the changes that would mend it."""

from typing import Literal

from msgspec import Struct, field


class Remedy(Struct, frozen=True):
    """A change to one step, or to the base of its tile."""

    title: str
    step: int
    keys: dict[str, str | tuple[str, ...]] = field(default_factory=dict)
    """New values of the step's keys: its instruction or its registers."""
    index: str | None = None
    """C for each lane's new offset in the tile, in elements."""
    place: tuple[str, str] | None = None
    """The same as a row and a column, where those have formulas."""
    base: int | None = None


class Finding(Struct, frozen=True):
    step: int
    """The index of the step to change."""
    kind: str
    severity: Literal["error", "note"]
    headline: str
    detail: str
    example: str = ""
    """The first wrong element: what is there, and what should be."""
    wrong: tuple[int, ...] = ()
    """The identities of the misplaced elements."""
    misplaced: int = 0
    """How many places hold the wrong element, or none."""
    related: tuple[int, ...] = ()
    """The steps through which the elements pass."""
    remedies: tuple[Remedy, ...] = ()

    @property
    def message(self) -> str:
        return " ".join(filter(None, (self.headline, self.example, self.detail)))

    def concerns(self, step: int) -> bool:
        return step == self.step or step in self.related
