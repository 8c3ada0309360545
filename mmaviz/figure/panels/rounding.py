"""Why one element of D has the bits that it has, and what other architectures make of the same sum."""

import numpy as np

from mmaviz.analysis import outcomes, rounding
from mmaviz.figure.context import HEADING_HEIGHT, NOTE, SUBHEADING, Context
from mmaviz.figure.grid import Item, Panel, side_by_side, stacked
from mmaviz.figure.panels.bits import MONO, workings_panel
from mmaviz.figure.panels.tiles import operand_panel
from mmaviz.figure.shapes import MONO_ADVANCE, Boxes, Text
from mmaviz.figure.theme import blend
from mmaviz.machine.explain import Explanation
from mmaviz.machine.trace import MultiplyStep

_LINE, _GAP = 17, 20


def rounding_panel(context: Context, step: MultiplyStep, element: int, narrow: bool) -> Panel:
    """A `narrow` one is for one side of a comparison, and leaves out the tile and the other architectures."""
    trace = context.cells.trace
    told, name = rounding.explanation(step, trace, element), trace.matrices.name_of(element)
    own = outcomes.outcome(step.mma, trace.arch, told.pattern)
    table = _table(context, step, told, [own] if narrow else outcomes.outcomes(step, trace.arch, element))
    if step.mma.d.is_float:
        room = context.within(context.height - HEADING_HEIGHT - 16 - (table.height + _GAP) * narrow)
        body = workings_panel(room, rounding.workings(step, trace, element, told))
        note = "each row is a number in binary · red bits are lost"
    else:
        body, note = Panel(), f"an integer sum is exact, then {told.stages[-1].rounding}"
    bits = context.headed(f"Why {name} has these bits", note, body)
    if narrow:
        return stacked([bits, table], _GAP)
    table = context.headed("On each architecture", "shaded: the same bits as here", table)
    tile = operand_panel(context.within(context.height - table.height - _GAP), step, "d", 440, step.result.name)
    return side_by_side([bits, stacked([table, tile], _GAP)], 36)


def _table(context: Context, step: MultiplyStep, told: Explanation, found: list[outcomes.Outcome]) -> Panel:
    theme, dtype = context.theme, step.mma.d
    rows = [("value", "bits", "error, ulp"), (rounding.decimal(told.exact, whole=True), "", "")]
    for each in found:
        error = outcomes.error_of(each.pattern, told.exact, dtype)
        size = f"{error:+.0f}" if 999 <= abs(error) <= 1e6 else f"{error:+.3g}" if np.isfinite(error) else ""
        value = rounding.decimal(outcomes.decoded(each.pattern, dtype), whole=dtype.bits == 64)
        rows.append((value, f"0x{each.pattern:0{dtype.bits // 4}x}", size))
    names = ["", "exact sum", *(each.where for each in found)]
    widths = [max(map(len, column)) * MONO.size * MONO_ADVANCE + 14 for column in zip(*rows, strict=True)]
    starts = np.cumsum([max(context.measure(name, NOTE) for name in names) + _GAP, *widths]).tolist()
    width = starts[-1] + max(context.measure(each.evidence, NOTE) for each in found) + 4
    lines = np.arange(len(rows)) * _LINE + 12
    same = lines[2:][[each.pattern == told.pattern for each in found]]
    bands = np.stack(np.broadcast_arrays(-4, same - 12, width + 4, _LINE - 1), axis=-1)
    items: list[Item] = [Boxes(bands, np.full(len(same), blend(theme.accent, theme.paper, 0.86)))]
    for at, (y, name, row) in enumerate(zip(lines.tolist(), names, rows, strict=True)):
        font, color = (MONO, theme.ink) if at else (NOTE, theme.muted)
        items.append(Text(0, y, name, SUBHEADING if at == 1 else NOTE, theme.ink))
        items += [Text(x, y, text, font, color) for x, text in zip(starts, row, strict=False)]
    items += [
        Text(starts[-1], y, each.evidence, NOTE, theme.muted) for y, each in zip(lines[2:].tolist(), found, strict=True)
    ]
    return Panel(width, len(rows) * _LINE, items)
