"""When each instruction of a run issues, what held it back, and when its result is ready."""

from typing import NamedTuple

import numpy as np

from mmaviz.analysis.listing.issuing import Timeline, delay_text, lost
from mmaviz.analysis.listing.shown import PARTS, address
from mmaviz.figure.context import Context
from mmaviz.figure.grid import Axis, Item, Panel, label_width, stacked
from mmaviz.figure.listing import parts
from mmaviz.figure.listing.parts import CODE, ROW, SMALL, TOP, Cell
from mmaviz.figure.shapes import Boxes, Font, Text
from mmaviz.figure.theme import Theme, blend
from mmaviz.sass.issues import Issue

_NARROWEST, _WIDEST, _LEAST_ROW = 240, 700, 14
_ROOM_FOR_CAUSE = 130


class _Scale(NamedTuple):
    """Of the cycles, across the picture."""

    left: float
    width: float
    span: int

    def size(self, cycles: int) -> float:
        return cycles * self.width / self.span

    def x(self, cycle: int) -> float:
        return self.left + self.size(cycle)


def timeline_panel(shown: Timeline, context: Context, room: float) -> Panel:
    theme, issues = context.theme, shown.issues
    rows = Axis.regular(len(issues), min(ROW, parts.room_for_rows(context) / len(issues))).moved(TOP)
    own, idle = shown.lines.index(shown.instruction), [sum(delay.cycles for delay in each.delays) for each in issues]
    named, is_tall, tall = _named(rows, own, idle), rows.size >= _LEAST_ROW, max(rows.size, _LEAST_ROW)
    font = Font(min(CODE.size, tall - 3), mono=True)
    address_width = label_width(len(address(shown.lines[-1]))) + 8
    left = address_width + 16 + parts.code_width([parts.code(shown.lines[row]) for row in named], font)
    span = max(8, issues[-1].cycle + 1, min(max(each.done for each in issues), issues[-1].cycle * 5 // 4 + 8))
    scale = _Scale(left, min(max(room - left - 30, _NARROWEST), _WIDEST), span)
    causes = lost(issues)
    colors = {cause: parts.cause_color(theme, cause) for cause in causes}
    colors |= {"issues": theme.ink, "until its result": int(blend(theme.accent, theme.paper, 0.8))}
    items: list[Item] = [parts.wash(theme, theme.accent, rows.centers[own] - tall / 2, left + scale.width, tall + 1)]
    items += _ticks(scale, rows, theme) + _bars(issues, rows, scale, colors)
    for row in named:
        y, each = rows.centers[row] + 4, issues[row]
        items.append(Text(address_width + 10, y, parts.code(each.instruction), font, theme.ink))
        if not is_tall:
            items.append(Text(address_width, y, address(each.instruction), font, theme.muted, "end"))
        elif scale.size(idle[row]) > _ROOM_FOR_CAUSE:
            longest = max(each.delays, key=lambda delay: delay.cycles)
            said = f"{delay_text(longest)}: {longest.cycles:,}"
            items.append(Text(scale.x(each.cycle) - 5, y, said, SMALL, theme.ink, "end"))
    per_beat = -(-len(issues) // len(shown.captions))
    places = [
        Cell(row, 0, row * PARTS, address(each) if is_tall else "", theme.idle, row // per_beat)
        for row, each in enumerate(shown.lines)
    ]
    column = Axis(np.zeros(1), address_width) if is_tall else Axis(np.array([left - 12]), 8)
    items.append(parts.labelled("lines", rows, column, places, theme.paper))
    note = "one warp, a row for each instruction" + " · named: the longest waits" * (not is_tall)
    body = context.headed("Issue timeline", note, Panel(left + scale.width + 12, rows.end + 6, items))
    entries = [(colors[name], name) for name in ("issues", "until its result")]
    entries += [(colors[cause], f"{cause}: {cycles:,}") for cause, cycles in causes.most_common()]
    return stacked([body, parts.key(context, entries)], 12)


def _ticks(scale: _Scale, rows: Axis, theme: Theme) -> list[Item]:
    stride = next(each * 10**power for power in range(9) for each in (1, 2, 5) if scale.size(each * 10**power) >= 60)
    items: list[Item] = [Text(scale.left - 16, TOP - 6, "cycle", SMALL, theme.muted, "end")]
    for cycle in range(0, scale.span, stride):
        items.append(Boxes(np.array([[scale.x(cycle), TOP, 1, rows.end - TOP]]), np.array([theme.idle])))
        items.append(Text(scale.x(cycle), TOP - 6, f"{cycle:,}", SMALL, theme.muted, "middle"))
    return items


def _bars(issues: list[Issue], rows: Axis, scale: _Scale, colors: dict[str, int]) -> list[Item]:
    """The issues come last, as neighbouring rows overlap where they are thin."""
    stretches, marks = [], []
    for row, each in enumerate(issues):
        stretches.append((row, start := each.cycle, min(scale.span, each.done) - start, colors["until its result"]))
        for delay in reversed(each.delays):
            stretches.append((row, start := start - delay.cycles, delay.cycles, colors[delay.cause]))
        marks.append((row, each.cycle, 1, colors["issues"]))
    inset, boxes = min(3.0, rows.size / 6), list[Item]()
    for table, thinnest in ((stretches, 1), (marks, 2)):
        own, starts, lengths, painted = np.array(table).T
        sizes = np.maximum(lengths * scale.size(1), thinnest), np.full(len(own), max(1, rows.size - 2 * inset))
        corners = scale.left + starts * scale.size(1), rows.starts[own] + inset
        boxes.append(Boxes(np.column_stack([*corners, *sizes]), painted))
    return boxes


def _named(rows: Axis, own: int, idle: list[int]) -> list[int]:
    """All rows or, where they are too thin for text, the one on view and the longest waits that fit."""
    if rows.size >= _LEAST_ROW:
        return list(range(len(idle)))
    taken, reach, found = np.zeros(len(idle), bool), int(_LEAST_ROW / rows.size) + 1, []
    for row in (own, *np.argsort(-np.array(idle), kind="stable").tolist()):
        if not taken[row] and (row == own or rows.centers[row] > TOP + 4):
            taken[max(0, row - reach + 1) : row + reach] = True
            found.append(row)
    return found
