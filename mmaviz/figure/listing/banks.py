"""The register file, a row for each cycle: what issues, and what each bank and the reuse cache deliver."""

import numpy as np

from mmaviz.analysis.listing.banks import BANKS, Banks
from mmaviz.analysis.listing.issuing import delay_text
from mmaviz.analysis.listing.shown import PARTS, address
from mmaviz.figure.context import NOTE, Context
from mmaviz.figure.grid import Axis, Item, Panel, side_by_side, stacked
from mmaviz.figure.listing import parts
from mmaviz.figure.listing.parts import CODE, ROW, SMALL, TOP, Cell
from mmaviz.figure.shapes import Text
from mmaviz.figure.theme import Theme, blend

_CELL, _GAP, _CYCLE, _PAGER = 44, 22, 64, 128
_MOST_SOURCES = 10


def banks_panel(shown: Banks, context: Context) -> Panel:
    theme = context.theme
    rows = Axis(TOP + np.arange(len(shown.cycles)) * float(ROW), ROW)
    texts = [f"{address(each.instruction)[-4:]}  {parts.code(each.instruction)}" for each in shown.issues]
    colors = theme.shades[: BANKS + 1, 1].tolist()  # of each bank, then of the reuse cache
    (sources, kept), (ports, wide) = _sources(shown, colors), _ports(shown, colors)
    x, heads = _CYCLE + max(220, parts.code_width(texts)), [(0.0, "cycle"), (_CYCLE, "issues")]
    grids: list[Item] = []
    for place, head, filled, least in (
        ("sources", "its sources", sources, 3),
        ("ports", "", ports, BANKS * wide),
        *[("cache", "kept for reuse", kept, 2)] * bool(kept),
    ):
        total = max([least, *(each.column + 1 for each in filled)])
        columns = Axis.regular(total, _CELL + 8 * (place == "ports"), wide * (place == "ports"), 6).moved(x)
        grids.append(parts.labelled(place, rows, columns, filled, theme.empty))
        heads += [(x, head)] if head else [(columns.starts[bank * wide], f"bank {bank}") for bank in range(BANKS)]
        x = columns.end + _GAP
    items = parts.column_heads(theme, heads) + _cycle_rows(shown, rows, texts, x - _GAP, theme) + grids
    note = "a row for each cycle; the order of the reads is modelled · Rn is in bank n mod 2"
    body = context.headed("Register banks", note, Panel(x - _GAP, rows.end, items))
    used = {each.color for each in sources + ports + kept}
    names = [*(f"bank {bank}" for bank in range(BANKS)), "reuse cache"]
    entries = [(color, name) for color, name in zip(colors, names, strict=True) if color in used]
    return stacked([body, side_by_side([parts.key(context, entries), _pager(shown, context)], 16)], 10)


def _sources(shown: Banks, colors: list[int]) -> tuple[list[Cell], list[Cell]]:
    """What each instruction reads, in the row of its issue, and what it keeps."""
    sources, kept = [], []
    for row, line in ((row, each.line) for row, each in enumerate(shown.cycles) if each.line is not None):
        reads = shown.issues[line].reads[:_MOST_SOURCES]
        own = [
            Cell(row, part, line * PARTS + part, read.register, colors[BANKS if read.cycle is None else read.bank], row)
            for part, read in enumerate(reads)
        ]
        keeps = (cell for cell, read in zip(own, reads, strict=True) if read.is_kept)
        sources += own
        kept += [cell._replace(column=column, color=colors[BANKS]) for column, cell in enumerate(keeps)]
    return sources, kept


def _ports(shown: Banks, colors: list[int]) -> tuple[list[Cell], int]:
    """What the banks deliver, and the columns that each needs."""
    wide = max(
        1, *(sum(read.bank == bank for *_, read in each.reads) for each in shown.cycles for bank in range(BANKS))
    )
    cells = []
    for row, cycle in enumerate(shown.cycles):
        free = [bank * wide for bank in range(BANKS)]
        for line, part, read in cycle.reads:
            cells.append(Cell(row, free[read.bank], line * PARTS + part % PARTS, read.register, colors[read.bank], row))
            free[read.bank] += 1
    return cells, wide


def _cycle_rows(shown: Banks, rows: Axis, texts: list[str], width: float, theme: Theme) -> list[Item]:
    items: list[Item] = []
    for cycle, top in zip(shown.cycles, rows.starts, strict=True):
        y = parts.baseline(top)
        if cycle.line is not None:
            items += [parts.wash(theme, theme.accent, top, width)] * (shown.lines[cycle.line] is shown.instruction)
            items.append(Text(_CYCLE, y, texts[cycle.line], CODE, theme.ink))
        elif cycle.delay:
            is_bubble = cycle.delay.cause == "bank conflict"
            items += [parts.wash(theme, theme.bad, top, width)] * is_bubble
            said = "bubble: bank conflict" if is_bubble else delay_text(cycle.delay)
            length = f", {cycle.length:,} cycles" * (cycle.length > 1)
            items.append(Text(_CYCLE + 45, y, said + length, NOTE, theme.bad if is_bubble else theme.muted))
        items.append(Text(_CYCLE - 22, y, f"{cycle.number:,}", SMALL, theme.muted, "end"))
    return items


def _pager(shown: Banks, context: Context) -> Panel:
    """Cells that stand for the nearest line of the page before and after, so that a double click goes there."""
    ways = [f"< {len(shown.earlier):,} earlier"] * bool(shown.earlier) + [f"{len(shown.later):,} later >"] * bool(
        shown.later
    )
    if not ways:
        return Panel()
    theme, note = context.theme, "instructions of this run"
    columns, color = Axis.regular(len(ways), _PAGER, 1, 6), int(blend(theme.accent, theme.paper, 0.8))
    cells = [Cell(0, at, (len(shown.lines) + at) * PARTS, way, color, -1) for at, way in enumerate(ways)]
    grid = parts.labelled("pages", Axis(np.array([-3.0]), ROW), columns, cells, theme.paper)
    text = Text(columns.end + 8, 11, note, NOTE, theme.muted)
    return Panel(text.x + context.measure(note, NOTE), ROW - 3, [grid, text])
