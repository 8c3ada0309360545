"""Numbers in binary, one under the other on one scale of powers of two. Red is for the bits that are lost."""

from fractions import Fraction

import numpy as np

from mmaviz.analysis.rounding import Number, Working, bit_span
from mmaviz.figure.context import NOTE, SUBHEADING, Context
from mmaviz.figure.grid import Item, Panel, stacked
from mmaviz.figure.shapes import MONO_ADVANCE, Boxes, Font, Text
from mmaviz.figure.theme import Theme, blend
from mmaviz.words import count

MONO = Font(11, mono=True)
_WIDTH, _WIDEST_BIT, _MOST_BITS = 640, 15.0, 80
_ROW, _TIGHT_ROW = 20.0, 12.0
_TOP, _RULE, _GAP = 36, 8, 14


def workings_panel(context: Context, workings: list[Working]) -> Panel:
    """As many of the last ones as stay legible."""

    def row_height(shown: list[Working]) -> float:
        return (context.height - len(shown) * (_TOP + _RULE + _GAP)) / sum(len(each.numbers) for each in shown)

    first = next((at for at in range(len(workings)) if row_height(workings[at:]) >= _TIGHT_ROW), len(workings) - 1)
    shown = workings[first:]
    numbers = [number for each in shown for number in each.numbers]
    labels = max(context.measure(each.label, SUBHEADING) for each in numbers)
    left = labels + max(len(each.text) for each in numbers) * MONO.size * MONO_ADVANCE + 26
    exponents, height = _exponents(shown), min(max(row_height(shown), _TIGHT_ROW), _ROW)
    earlier = Panel(0, 4, [Text(0, 10, f"After {count(first, 'earlier stage')}:", NOTE, context.theme.muted)])
    return stacked([earlier] * bool(first) + [_working(context, each, exponents, left, height) for each in shown], _GAP)


def _exponents(workings: list[Working]) -> range:
    """From the highest on view to the lowest."""
    values = [number.value for each in workings for number in each.numbers]
    spans = [bit_span(value) for value in values if isinstance(value, Fraction) and value] or [(0, 0)]
    cuts = [each.cut for each in workings if each.cut]
    high = max(top for top, _ in spans + cuts)
    low = min([high - 24] + [bottom for _, bottom in spans] + [last - 3 for _, last in cuts])
    return range(high, max(low - 1, high - _MOST_BITS), -1)


def _working(context: Context, working: Working, exponents: range, left: float, height: float) -> Panel:
    theme, bit = context.theme, min(_WIDEST_BIT, _WIDTH / len(exponents))
    right, under = left + len(exponents) * bit, _TOP + len(working.terms) * height
    items, end = context.subheading(0, 12, working.title, working.note)
    items += [
        Text(left + (at + 0.5) * bit, _TOP - 5, f"2^{exponent}", Font(10, mono=True), theme.muted, "middle")
        for at, exponent in enumerate(exponents)
        if not exponent % 8
    ]
    for at, number in enumerate(working.numbers):
        is_total = at >= len(working.terms)
        y = _TOP + at * height + _RULE * is_total
        items += [
            Text(0, y + height / 2 + 3, number.label, *((SUBHEADING, theme.ink) if is_total else (NOTE, theme.muted))),
            Text(left - 10, y + height / 2 + 3, number.text, MONO, theme.ink, "end"),
            *_bits(theme, number, exponents, (left, y, bit, height), theme.ink if is_total else theme.accent),
        ]
    rules: list[tuple[float, ...]] = [(0, under + 2, right, 1)] * bool(working.totals)
    if working.cut and working.cut[1] in exponents:
        rules.append((left + (exponents.index(working.cut[1]) + 1) * bit - 1, _TOP - 2, 1.5, under - _TOP + 4))
    items += [Boxes(np.array(rules), np.full(len(rules), theme.muted))] if rules else []
    return Panel(max(end, right + 16), under + _RULE + len(working.totals) * height, items)


def _bits(theme: Theme, number: Number, exponents: range, first: tuple[float, ...], color: int) -> list[Item]:
    """From its highest 1 to its lowest. `first` is the box of the highest exponent on view."""
    if not isinstance(number.value, Fraction) or not number.value:
        return []
    (x, y, width, height), (leading, trailing), low = first, bit_span(number.value), exponents[-1]
    whole, own = int(abs(number.value) / Fraction(2) ** low), np.arange(leading, max(trailing, low) - 1, -1)
    ones = np.array([whole >> (exponent - low) & 1 for exponent in own.tolist()], bool)
    colors = np.where(own < number.lost_below, theme.bad, color)
    rects = np.stack(np.broadcast_arrays(x + (exponents[0] - own) * width, y, width - 1, height - 2), axis=-1)
    items: list[Item] = [Boxes(rects, np.where(ones, colors, blend(colors, theme.paper, 0.82)))] * bool(len(own))
    if trailing < low:
        more = theme.bad if low <= number.lost_below else theme.muted
        items.append(Text(x + len(exponents) * width + 2, y + height / 2 + 2, "…", NOTE, more))
    return items
