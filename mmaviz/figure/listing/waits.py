"""Arrows from a waiting instruction to each that it waits for."""

import numpy as np

from mmaviz.analysis.listing.shown import PARTS, address
from mmaviz.analysis.listing.waiting import Waits
from mmaviz.figure.context import NOTE, Context
from mmaviz.figure.grid import Axis, Item, Panel, label_width, stacked
from mmaviz.figure.listing import parts
from mmaviz.figure.listing.parts import CODE, ROW, SMALL, TOP, Cell
from mmaviz.figure.shapes import Text, Trails
from mmaviz.figure.theme import Theme
from mmaviz.sass.function import counted_wait, waited_scoreboards
from mmaviz.sass.instruction import SCOREBOARDS, Instruction
from mmaviz.words import count

_LANE, _BOARD, _FOLD = 14, 22, 16
_LETTERS = " · W: counted until it has written · R: until it has read · a number: waits for that count"


def waits_panel(shown: Waits, context: Context) -> Panel:
    theme, lines = context.theme, _fitting(shown, parts.room_for_rows(context) // ROW)
    skipped = np.diff([each.index for each in lines], prepend=lines[0].index - 1) - 1
    rows = Axis(TOP + np.arange(len(lines)) * ROW + np.cumsum(skipped > 0) * _FOLD, ROW)
    row_of = {each: row for row, each in enumerate(lines)}
    left = _LANE * (len({each.scoreboard for each in shown.links}) + 1) + 6
    text_left = left + (address_width := label_width(len(address(lines[-1]))) + 8) + 10
    boards_left = text_left + parts.code_width([parts.code(each) for each in lines])
    has_boards = shown.instruction.control is not None
    notes_left = boards_left + (SCOREBOARDS * _BOARD + 14) * has_boards
    notes = {row_of[each]: note for each, note in _notes(shown).items()}
    width = notes_left + max([60, *(context.measure(each, NOTE) for each in notes.values())]) + 8
    own, needed = row_of[shown.instruction], {row_of[each.to] for each in shown.links if each.reason}
    washes = dict.fromkeys(needed, theme.good) | {own: theme.accent}
    items = parts.column_heads(theme, [(left, "address")])
    items += [parts.wash(theme, color, rows.starts[row], width - left, left=left) for row, color in washes.items()]
    beats, places = {own: len(shown.links)} | {row_of[link.to]: beat for beat, link in enumerate(shown.links)}, []
    for row, (each, top) in enumerate(zip(lines, rows.starts, strict=True)):
        y, (ink, ground) = parts.baseline(top), (theme.ink, theme.idle) if row in beats else (theme.muted, theme.empty)
        items.append(Text(text_left, y, parts.code(each), CODE, ink))
        places.append(Cell(row, 0, shown.lines.index(each) * PARTS, address(each), ground, beats.get(row, -1)))
        if skipped[row]:
            items.append(Text(text_left, top - 4, f"… {count(int(skipped[row]), 'instruction')}", SMALL, theme.muted))
        if row in notes:
            items.append(Text(notes_left, y, notes[row], NOTE, theme.good if row in needed else theme.muted))
    items.append(parts.labelled("lines", rows, Axis(np.array([left]), address_width), places, theme.paper))
    if has_boards:
        columns = Axis(boards_left + np.arange(SCOREBOARDS) * _BOARD, _BOARD)
        items.append(parts.labelled("scoreboards", rows, columns, _marks(shown, lines, theme, beats), theme.empty))
        items += [Text(x, TOP - 6, str(board), SMALL, theme.muted, "middle") for board, x in enumerate(columns.centers)]
        items.append(Text(boards_left - 6, TOP - 6, "scoreboard", SMALL, theme.muted, "end"))
    items += _arrows(shown, dict(zip(lines, rows.centers, strict=True)), left, theme)
    note = "arrows: what it waits for" + _LETTERS * has_boards
    body = context.headed("Why does it wait?", note, Panel(max(width, 640), rows.end, items))
    kinds = {bool(each.reason) for each in shown.links}
    entries = [(theme.good, "needed")] * (True in kinds) + [(theme.bad, "waited for, but not needed")] * (
        False in kinds
    )
    return stacked([body, parts.key(context, entries)], 12)


def _notes(shown: Waits) -> dict[Instruction, str]:
    return {
        link.to: (link.reason or "not needed") + " (an earlier turn)" * (link.to.index >= shown.instruction.index)
        for link in sorted(shown.links, key=lambda each: bool(each.reason))
    }


def _arrows(shown: Waits, heights: dict[Instruction, float], left: float, theme: Theme) -> list[Item]:
    """Those of one scoreboard share a trunk, with the needed ones on top."""
    trunks, start = list(dict.fromkeys(each.scoreboard for each in shown.links)), heights[shown.instruction] + 3
    items: list[Item] = []
    for link in sorted(shown.links, key=lambda each: bool(each.reason)):
        x = left - _LANE * (trunks.index(link.scoreboard) + 1) - 6
        end = heights[link.to] - 3 * (link.to is shown.instruction)
        color, weight = (theme.good, 2.0) if link.reason else (theme.bad, 1.2)
        shaft = [(left - 2, start), (x, start), (x, end), (left - 3, end)]
        head = [(left - 8, end - 4), shaft[-1], (left - 8, end + 4)]
        items += [Trails(np.array([each]), np.array([color]), weight) for each in (shaft, head)]
    return items


def _fitting(shown: Waits, rows: float) -> list[Instruction]:
    """Where the lines are too many, the neighbours farthest from an arrow's end are left out."""
    ends = [shown.instruction.index, *(each.to.index for each in shown.links)]
    ranked = sorted(shown.lines, key=lambda each: min(abs(each.index - end) for end in ends))
    most = len(ranked) if len(ranked) <= rows else max(len(set(ends)), int(rows) - 2)
    return sorted(ranked[:most], key=lambda each: each.index)


def _marks(shown: Waits, lines: list[Instruction], theme: Theme, beats: dict[int, int]) -> list[Cell]:
    """In colour where the use of the scoreboard is part of this wait."""
    parts_of_wait = {(each.to, each.scoreboard) for each in shown.links}
    parts_of_wait |= {(shown.instruction, board) for board in waited_scoreboards(shown.instruction)}
    cells = []
    for row, each in enumerate(lines):
        lit = int(theme.shades[0, 2 if each is shown.instruction else 1])
        for board, label in _uses(each).items():
            color = lit if (each, board) in parts_of_wait else theme.idle
            cells.append(Cell(row, board, shown.lines.index(each) * PARTS, label, color, beats.get(row, -1)))
    return cells


def _uses(instruction: Instruction) -> dict[int, str]:
    """By scoreboard: the count that it waits for, then R or W where it holds it."""
    counted, control = counted_wait(instruction), instruction.control
    uses = {
        board: str(counted[1] if counted and board == counted[0] else 0) for board in waited_scoreboards(instruction)
    }
    for letter, board in (("R", control.read_scoreboard), ("W", control.write_scoreboard)) if control else ():
        if board is not None and board < SCOREBOARDS:
            uses[board] = (uses.get(board, "") + letter)[-2:]
    return uses
