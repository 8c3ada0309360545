"""Why one element of D has the bits that it has: its terms aligned, the bits dropped, and the rounding."""

from fractions import Fraction

import numpy as np

from mmaviz.analysis import rounding
from mmaviz.figure.context import HEADING_HEIGHT, NOTE, SUBHEADING, Context
from mmaviz.figure.grid import Item, Panel, side_by_side, stacked
from mmaviz.figure.panels.tiles import operand_panel
from mmaviz.figure.shapes import Boxes, Font, Text
from mmaviz.figure.theme import blend
from mmaviz.isa.types import ElementType
from mmaviz.machine import formats
from mmaviz.machine.explain import Exact, Explanation, Stage
from mmaviz.machine.trace import MultiplyStep
from mmaviz.words import count

_MONO = Font(11, mono=True)
_LEFT, _WIDTH = 190, 640
_MOST_BITS = 80
_STAGE_MARGIN = 62


def rounding_panel(context: Context, step: MultiplyStep, element: int, narrow: bool) -> Panel:
    """A `narrow` one is for one side of a comparison: the table goes under the bits, and the tile is left out."""
    trace = context.cells.trace
    told, name = rounding.explanation(step, trace, element), trace.matrices.name_of(element)
    table = _outcomes(context, step, element, told)
    rest = context.within(context.height - table.height - 20)
    context = rest if narrow else context
    if step.mma.d.is_float:
        body, note = _stages(context, told.stages), "each row is a number in binary · red bits are lost"
        if loss := rounding.input_loss(step, element):
            text = f"First, tf32 drops the low 13 bits of every input, which takes {loss:.6g} off the exact sum."
            body = stacked(
                [
                    Panel(0, 14, [Text(0, 12, text, SUBHEADING, context.theme.bad)]),
                    _stages(context.within(context.height - 24), told.stages),
                ],
                10,
            )
    else:
        body, note = Panel(_LEFT, 0, []), f"an integer sum is exact, then {told.stages[-1].rounding}"
    bits = context.headed(f"Why {name} has these bits", note, body)
    if narrow:
        return stacked([bits, table], 20)
    return side_by_side([bits, stacked([table, operand_panel(rest, step, "d", 440, step.result.name)], 20)], 36)


def _stages(context: Context, stages: list[Stage]) -> Panel:
    """As many of the last stages as stay legible."""
    room = context.height - HEADING_HEIGHT - 16

    def row_height(shown: list[Stage]) -> float:
        return (room - len(shown) * _STAGE_MARGIN) / sum(len(stage.terms) + 2 for stage in shown)

    first = next((at for at in range(len(stages)) if row_height(stages[at:]) >= 11.5), len(stages) - 1)
    shown = stages[first:]
    numbers = [value for stage in shown for value in (stage.total, *(term.value for term in stage.terms))]
    spans = [_span(value) for value in numbers if isinstance(value, Fraction) and value] or [(0, 0)]
    high = max([top for top, _ in spans] + [stage.top or 0 for stage in shown if stage.top is not None and stage.total])
    cuts = [stage.last_kept - 3 for stage in shown if stage.last_kept is not None and stage.total]
    low = max(min([bottom for _, bottom in spans] + cuts + [high - 24]), high - _MOST_BITS + 1)
    panels = [_stage(context, stage, high, low, min(20.0, row_height(shown))) for stage in shown]
    if first:
        panels.insert(
            0, Panel(0, 4, [Text(0, 10, f"After {count(first, 'earlier stage')}:", NOTE, context.theme.muted)])
        )
    return stacked(panels, 14)


def _span(value: Fraction) -> tuple[int, int]:
    """The exponents of its highest and lowest set bit."""
    shift, numerator = value.denominator.bit_length(), abs(value.numerator)
    return numerator.bit_length() - shift, (numerator & -numerator).bit_length() - shift


def _number(value: Exact) -> str:
    return f"{float(value):.9g}" if isinstance(value, float) or abs(value) < 1e308 else "beyond f64"


def _stage(context: Context, stage: Stage, high: int, low: int, height: float) -> Panel:
    theme, bit = context.theme, min(15.0, _WIDTH / (high - low + 1))
    cut = (
        ""
        if stage.last_kept is None or not any(term.value for term in stage.terms)
        else f"aligned to 2^{stage.top}, cut below 2^{stage.last_kept}; "
    )
    items: list[Item] = context.subheading(0, 12, stage.title.capitalize(), f"{cut}rounded {stage.rounding}")[0]
    result: Exact = Fraction(stage.result) if np.isfinite(stage.result) else stage.result
    rows = [(term.label, term.value, term.kept) for term in stage.terms]
    rows += [("sum", stage.total, result), ("result", result, result)]
    rects: list[tuple[float, ...]] = []
    colors, top = [], 36
    for at, (label, value, kept) in enumerate(rows):
        y, last = top + at * height + 8 * (at >= len(stage.terms)), at >= len(stage.terms)
        items += [
            Text(0, y + height / 2 + 4, label, SUBHEADING if last else NOTE, theme.ink if last else theme.muted),
            Text(_LEFT - 10, y + height / 2 + 4, _number(value), _MONO, theme.ink, "end"),
        ]
        if not isinstance(value, Fraction) or not value:
            continue
        leading, trailing = _span(value)
        lost_below = _lost_below(value, kept, stage.last_kept if not last else None)
        whole = int(abs(value) / Fraction(2) ** low)
        for exponent in range(min(leading, high), max(trailing, low) - 1, -1):
            color = theme.bad if exponent < lost_below else theme.ink if label == "result" else theme.accent
            rects.append((_LEFT + (high - exponent) * bit, y, bit - 1, height - 2))
            colors.append(color if whole >> (exponent - low) & 1 else int(blend(color, theme.paper, 0.82)))
        if trailing < low:
            items.append(
                Text(
                    _LEFT + (high - low + 1) * bit + 2,
                    y + height / 2 + 2,
                    "…",
                    NOTE,
                    theme.bad if low <= lost_below else theme.muted,
                )
            )
    bottom = top + len(rows) * height + 8
    rules: list[tuple[float, ...]] = [(0, top + len(stage.terms) * height + 2, _LEFT + (high - low + 1) * bit, 1)]
    if stage.last_kept is not None and low <= stage.last_kept <= high:
        rules.append((_LEFT + (high - stage.last_kept + 1) * bit - 1, top - 2, 1.5, len(stage.terms) * height + 4))
    items.append(Boxes(np.array(rects + rules), np.array(colors + [theme.muted] * len(rules))))
    for exponent in range(high // 8 * 8, low - 1, -8):
        items.append(
            Text(
                _LEFT + (high - exponent + 0.5) * bit,
                top - 5,
                f"2^{exponent}",
                Font(10, mono=True),
                theme.muted,
                "middle",
            )
        )
    return Panel(_LEFT + (high - low + 1) * bit + 16, bottom, items)


def _lost_below(value: Fraction, kept: Exact, last_kept: int | None) -> float:
    """The exponent under which the value's bits do not survive."""
    if value == kept or not isinstance(kept, Fraction):
        return -np.inf
    return _span(value - kept)[0] + 1 if last_kept is None else last_kept


def _outcomes(context: Context, step: MultiplyStep, element: int, told: Explanation) -> Panel:
    theme, dtype = context.theme, step.mma.d
    exact = (
        _number(told.exact) if isinstance(told.exact, float) or abs(told.exact) >= 1e308 else repr(float(told.exact))
    )
    items: list[Item] = [Text(0, 12, "exact sum", SUBHEADING, theme.ink), Text(130, 12, exact, _MONO, theme.ink)]
    bits_at = 130 + (160 if dtype.bits == 64 else 110)
    error_at = bits_at + dtype.bits // 4 * 6.6 + 84
    y = 16.0
    for outcome in rounding.outcomes(step, context.cells.trace.arch, element):
        y += 17
        color = theme.ink if outcome.pattern == told.pattern else theme.bad
        error = rounding.error_of(outcome.pattern, told.exact, dtype)
        items += [
            Text(0, y, outcome.where, NOTE, theme.ink),
            Text(130, y, _value(outcome.pattern, dtype), _MONO, color),
            Text(bits_at, y, f"0x{outcome.pattern:0{dtype.bits // 4}x}", _MONO, color),
            Text(
                error_at,
                y,
                (f"{error:+.3g}" if abs(error) < 999 or abs(error) > 1e6 else f"{error:+.0f}")
                if np.isfinite(error)
                else "",
                _MONO,
                color,
                "end",
            ),
            Text(error_at + 12, y, outcome.evidence, NOTE, theme.muted),
        ]
    note = "value, bits, and error in units in the last place · red differs"
    return context.headed("On each architecture", note, Panel(error_at + 84, y + 4, items))


def _value(pattern: int, dtype: ElementType) -> str:
    value = formats.decode(np.array([pattern], formats.unsigned(dtype.bits)), dtype)[0].item()
    return (
        repr(value)
        if dtype.bits == 64 or not dtype.is_float
        else f"{value:.{11 if abs(value) >= 1 and abs(value) < 1e6 else 9}g}"
    )
