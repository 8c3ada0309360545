"""PTX beside its SASS on each target, and measured rates beside predicted ones."""

import numpy as np

from mmaviz.analysis.listing.studies import Bandwidth, Targets, is_hit
from mmaviz.arrays import Array
from mmaviz.figure.context import NOTE, SUBHEADING, Context
from mmaviz.figure.grid import Item, Panel, stacked
from mmaviz.figure.listing.parts import CODE, SMALL, TOP, code_width, column_heads, key
from mmaviz.figure.shapes import Boxes, Font, Text
from mmaviz.figure.theme import Theme, blend
from mmaviz.words import count

_LINE, _MOST_LINES, _TARGET, _INSET = 17, 5, 84, 8
_BARS, _FIGURES, _MISS, _PATTERN = (130, 250), 48, 80, 44


def _band(theme: Theme, row: int, top: float, width: float, height: float) -> list[Item]:
    """Behind every other row. A rule would vanish where the picture is scaled down."""
    color = blend(theme.empty, theme.paper, 0.3)
    return [Boxes(np.array([[0, top, width, height]]), np.array([color]))] * (row % 2 == 0)


def _shortened(lines: tuple[str, ...]) -> list[str]:
    return list(lines) if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], f"… {len(lines):,} in all"]


def targets_panel(shown: Targets, context: Context) -> Panel:
    """Targets with the same code share a row."""
    theme, alike = context.theme, dict[tuple[tuple[str, ...], tuple[str, ...] | None], list[str]]()
    for each in shown.translations:
        alike.setdefault((each.lines, each.moves), []).append(each.target)
    moves_left = _TARGET + code_width([line for lines, _ in alike for line in _shortened(lines)]) + 20
    moves_width = code_width([line for _, moves in alike for line in _shortened(moves or ())])
    width = max(moves_left + max(220, moves_width), code_width([shown.ptx]))
    items = column_heads(theme, [(_INSET, "target"), (_TARGET, "SASS"), (moves_left, "added by a permuted operand")])
    y = float(TOP)
    for row, ((lines, moves), names) in enumerate(alike.items()):
        added = (_shortened(moves), CODE, theme.bad) if moves else (["nothing"], NOTE, theme.muted)
        columns = {
            float(_INSET): (names, SUBHEADING, theme.ink),
            _TARGET: (_shortened(lines), CODE, theme.ink),
            moves_left: (["it has no vector"], NOTE, theme.muted) if moves is None else added,
        }
        height = max(len(texts) for texts, *_ in columns.values()) * _LINE + 10
        items += _band(theme, row, y, width, height)
        for left, (texts, font, color) in columns.items():
            items += [Text(left, y + 18 + at * _LINE, text, font, color) for at, text in enumerate(texts)]
        y += height
    ptx = Panel(width, 16, [Text(0, 12, shown.ptx, CODE, theme.accent)])
    note = count(len(shown.translations), "target")
    return context.headed("PTX and its SASS", note, stacked([ptx, Panel(width, y, items)], 12))


def bandwidth_panel(shown: Bandwidth, context: Context, room: float) -> Panel:
    theme, font = context.theme, Font(11, mono=True)
    lines = [[" ".join(each.code[at : at + 2]) for at in (0, 2)] for each in shown.rates]
    names_width = max(context.measure(each.name, SUBHEADING) for each in shown.rates)
    left = _INSET + max(code_width([line for each in lines for line in each], font), names_width + 16)
    bar = min(max((room - left - 30 - _FIGURES - _MISS) / 2 - _FIGURES / 2, _BARS[0]), _BARS[1])
    second, colors = left + bar + _FIGURES + _MISS, theme.shades[0, [3, 0]]
    width, items = second + bar + _FIGURES, list[Item]()
    for row, (rate, own) in enumerate(zip(shown.rates, lines, strict=True)):
        y = TOP + row * _PATTERN
        items += [*_band(theme, row, y, width, _PATTERN), Text(_INSET, y + 14, rate.name, SUBHEADING, theme.ink)]
        items += [Text(_INSET, y + 27 + 13 * at, line, font, theme.muted) for at, line in enumerate(own)]
    for x, name, pairs in (
        (left, "GF104, a hypothesis", [(each.gf104_measured, each.gf104_predicted) for each in shown.rates]),
        (second, "Hopper", [(each.hopper_measured, each.hopper_predicted) for each in shown.rates]),
    ):
        items.append(Text(x, TOP - 6, name, SUBHEADING, theme.ink))
        for row, pair in enumerate(pairs):
            items += _pair(pair, x, TOP + 7 + row * _PATTERN, bar / np.max(pairs), colors, theme)
    body = Panel(width, TOP + len(lines) * _PATTERN, items)
    legend = key(context, list(zip(colors.tolist(), ("measured", "predicted"), strict=True)))
    return stacked([context.headed("Operand bandwidth", "FLOP for each SM and cycle", body), legend], 12)


def _pair(pair: tuple[float, float], x: float, y: float, scale: float, colors: Array, theme: Theme) -> list[Item]:
    """A measured rate above the predicted one."""
    measured, predicted = pair
    miss = "" if is_hit(*pair) else f"  a miss: {predicted / measured - 1:+.0%}"
    return [
        Boxes(np.array([[x, y + 16 * at, rate * scale, 14] for at, rate in enumerate(pair)]), colors),
        Text(x + measured * scale + 6, y + 11, f"{measured:.1f}", SMALL, theme.ink),
        Text(x + predicted * scale + 6, y + 27, f"{predicted:.1f}{miss}", SMALL, theme.bad if miss else theme.muted),
    ]
