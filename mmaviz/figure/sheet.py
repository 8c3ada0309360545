"""Everything about a step's picture that neither time nor the pointer changes."""

from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mmaviz.analysis.selection import find_selection
from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.figure.arrange import arrange, arrange_operand
from mmaviz.figure.cells import CellSource, banks_of
from mmaviz.figure.colors import Coloring
from mmaviz.figure.context import Context
from mmaviz.figure.grid import Grid, Item, Panel, Ticks, stacked
from mmaviz.figure.labels import Labeler
from mmaviz.figure.panels.legend import DOT, legend_panel
from mmaviz.figure.panels.memory import bank_width_for
from mmaviz.figure.shapes import Boxes, Font, Measure, Text
from mmaviz.figure.theme import Theme
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import LaneStep, ListingStep, MultiplyStep, Step, Trace
from mmaviz.scene.schema import PANELS, ColorMode, View
from mmaviz.scene.views import shown_step
lazy from mmaviz.figure.panels.mismatch import with_mismatch
lazy from mmaviz.figure.panels.rounding import rounding_panel

_TITLE = Font(15, mono=True)
_LEGEND_LINE = 760
_ROOM_FOR_BANKS = 900
"""For the banks beside the memory, where the two are alone."""
_LABELLED_BANK = 24
"""Wide enough for "T31"."""


class Sheet(Struct, frozen=True, eq=False, dict=True):
    trace: Trace
    step: Step
    theme: Theme
    width: float
    height: float
    items: list[Item]
    coloring: Coloring

    @cached_property
    def grids(self) -> list[Grid]:
        return [item for item in self.items if isinstance(item, Grid)]

    @cached_property
    def colors(self) -> dict[Grid, Array]:
        return {grid: self.coloring(grid.cells) if grid.colors is None else grid.colors for grid in self.grids}

    def cell_at(self, x: float, y: float) -> tuple[Grid, int, int] | None:
        for grid in self.grids:
            row, column = grid.rows.index(y), grid.columns.index(x)
            if row is not None and column is not None:
                return grid, row, column
        return None

    def selection_of(self, grid: Grid, row: int, column: int, kind: str = "element") -> str | None:
        """The text that selects a cell's element, or its lane, register, bank or wavefront."""
        cell = grid.cells[row, column : column + 1]
        number = int((banks_of(cell) if kind == "bank" else cell[kind])[0])
        if number < 0:
            return None
        if kind == "element":
            return self.trace.matrices.name_of(number)
        return (
            self.coloring.register_names[number] if kind == "register" else f"{kind} {number + (kind == 'wavefront')}"
        )

    def selection_at(self, x: float, y: float) -> str | None:
        """What a click there selects."""
        if cell := self.cell_at(x, y):
            return self.selection_of(*cell)
        for ticks in self.items:
            if isinstance(ticks, Ticks) and ticks.selects and (at := ticks.index(x, y)) is not None:
                return ticks.selects[at]
        return None


def color_mode(view: View, step: Step) -> ColorMode:
    """With "auto", by the widest thing that the step deals its elements among."""
    if view.color != "auto":
        return view.color
    if step.threads > WARP:
        return "warp"
    return "lane" if step.registers or all(each.lanes is not None for each in step.stored.values()) else "piece"


def _explained(step: MultiplyStep, view: View, trace: Trace) -> int:
    """The element of D whose rounding is on view: the one selected, or else the first."""
    selection = find_selection(view.select, trace)
    first = step.result.first if selection is None or selection.elements is None else int(selection.elements[0])
    return first if 0 <= first - step.result.first < step.result.patterns.size else step.result.first


class Framing(Struct, frozen=True):
    """What a sheet's place among others adds to it."""

    marked: Array | None = None
    """The elements that get a dot. NOTHING stands for what is touched and holds none."""
    key: str = ""
    """What the legend says that a dot means."""
    title: str = ""
    """Of one side of a comparison."""
    stacks: bool = True


def compose(
    trace: Trace, view: View, theme: Theme, measure: Measure, room: tuple[float, float], framing: Framing
) -> Sheet:
    """Lay the step out within the room's height and, as far as it can be, its width."""
    index, title, shown = shown_step(trace, view), framing.title, set(view.panels or ())
    step, cells = trace.steps[index], CellSource(trace, index)
    marked = np.zeros(0, int) if framing.marked is None else framing.marked
    context = Context(
        cells,
        Labeler(view.label, trace.matrices, cells.register_names),
        theme,
        measure,
        room[1] - 28 - 30 * bool(title),
        stacks=framing.stacks and (bool(title) or shown != {"memory", "banks"} or room[0] < _ROOM_FOR_BANKS),
        rings_conflicts=not len(marked),
        bank_width=min(bank_width_for(room[0]), _LABELLED_BANK) * (shown == {"memory"}),
    )
    body = _body(context, view, index, room[0], narrow=bool(title))
    if not body.items:
        if not view.panels:
            raise Error(f"{step.form.short_name} has nothing to show.")
        return compose(trace, View(step=view.step, color=view.color, label=view.label), theme, measure, room, Framing())
    grids = [item for item in body.items if isinstance(item, Grid)]
    colored = [grid.cells for grid in grids if grid.colors is None]
    reach = _reach(colored) if view.color == "value" and colored else 1.0
    coloring = Coloring(color_mode(view, step), theme, cells.register_names, reach)
    dots = [own for grid in grids if len(marked) and len((own := _dots(grid, marked, theme.bad)).rects)]
    banner = Panel(measure(title, _TITLE), 16, [Text(0, 14, title, _TITLE, theme.accent)] * bool(title))
    width = max(body.width, min(room[0], _LEGEND_LINE))
    legend = legend_panel(theme, measure, coloring, colored, width, framing.key * bool(dots)) if colored else Panel()
    whole = stacked([banner, replace(body, items=[*body.items, *dots]), legend], 14)
    return Sheet(trace, step, theme, whole.width, whole.height, whole.items, coloring)


def _body(context: Context, view: View, index: int, room: float, narrow: bool) -> Panel:
    trace = context.cells.trace
    step, shown = trace.steps[index], view.panels or PANELS
    if view.explain and isinstance(step, MultiplyStep):
        return rounding_panel(context, step, _explained(step, view, trace), narrow)
    if trace.mismatch and "tiles" in shown and not view.operand:
        memory = {"memory"}.intersection(shown)
        return with_mismatch(context, trace.mismatch, room, lambda own: arrange(step, index, own, memory, room))
    if view.operand and not isinstance(step, LaneStep | ListingStep):
        return arrange_operand(step, view.operand, context, shown)
    return arrange(step, index, context, shown, np.inf if view.panels and step.threads == WARP else room)


def _reach(cells: list[Array]) -> float:
    sizes = np.abs(np.concatenate([each["value"].ravel() for each in cells]))
    return float(sizes[np.isfinite(sizes)].max(initial=0)) or 1.0


def _dots(grid: Grid, elements: Array, color: int) -> Boxes:
    present = (grid.cells["element"] >= 0) | (grid.cells["supplier"] >= 0)
    rects = grid.rects(*np.nonzero(np.isin(grid.cells["element"], elements) & present))
    rects[:, 2:] = min(DOT, grid.rows.size * 0.6, grid.columns.size * 0.6)
    return Boxes(rects, np.full(len(rects), color))
