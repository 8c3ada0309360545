"""What every panel needs to lay itself out."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mmaviz.arrays import Array, distinct
from mmaviz.figure.cells import CellSource
from mmaviz.figure.grid import Axis, Grid, Item, Panel, Subtitle
from mmaviz.figure.labels import Labeler
from mmaviz.figure.shapes import Font, Measure, Text
from mmaviz.figure.theme import Theme

HEADING, NOTE, SUBHEADING = Font(16, bold=True), Font(12), Font(12.5, bold=True)
HEADING_HEIGHT = 44
PANEL_GAP = 30
_FOLD_GAP = 6


class Context(Struct, frozen=True):
    cells: CellSource
    labeler: Labeler
    theme: Theme
    measure: Measure
    height: float
    """That a panel may take, its heading included."""
    stacks: bool = True
    """Whether the banks may go under the memory."""
    rings_conflicts: bool = True
    """Whether the memory rings its worst conflict: not where red marks something else."""
    bank_width: float = 0
    """The least, where the memory has room to spare."""

    def within(self, height: float) -> Context:
        return replace(self, height=height)

    def headed(self, heading: str, note: str, body: Panel, meaning: str = "") -> Panel:
        """The clauses of the note, joined by " · ", and then the labels' meaning, drop from the end until it fits."""
        clauses = [*filter(None, note.split(" · ")), *filter(None, [meaning])]
        wanted = len(clauses)
        while len(clauses) > 1 and self.measure(" · ".join(clauses), NOTE) > body.width + 12:
            clauses.pop()
        explains = bool(meaning) and len(clauses) == wanted
        line = Text(0, 32, " · ".join(clauses[: len(clauses) - explains]), NOTE, self.theme.muted)
        grids = [item for item in body.items if isinstance(item, Grid)]
        texts: list[Item] = [
            Text(0, 14, heading, HEADING, self.theme.ink),
            Subtitle(line, meaning, grids) if explains else line,
        ]
        width = max(body.width, self.measure(heading, HEADING), self.measure("".join(clauses[:1]), NOTE))
        return Panel(width, body.height + HEADING_HEIGHT, [*texts, *body.at(0, HEADING_HEIGHT)])

    def subheading(self, x: float, y: float, name: str, note: str) -> tuple[list[Item], float]:
        """A bold name with a note after it, and where they end."""
        after = x + self.measure(name, SUBHEADING) + 6 * bool(name)
        items: list[Item] = [
            Text(x, y, name, SUBHEADING, self.theme.ink),
            Text(after, y, note, NOTE, self.theme.muted, follows=bool(name)),
        ]
        return items, after + self.measure(note, NOTE)


def folded(total: int, touched: Array, most: int) -> Array:
    """The lines to show: all of them where they fit, else those that are touched."""
    return np.arange(total) if total <= most else distinct(touched) if len(touched) else np.arange(most)


def folded_axis(lines: Array, size: float, room: float = np.inf) -> Axis:
    """With a gap wherever lines are left out. Lines shrink to fit the room."""
    gaps = np.concatenate([[0], np.cumsum(np.diff(lines) > 1)])
    gap = _FOLD_GAP if gaps[-1] < 8 else min(_FOLD_GAP / 3, room / 4 / gaps[-1])
    size = min(size, (room - gaps[-1] * gap) / len(lines))
    return Axis(np.arange(len(lines)) * size + gaps * gap, size)
