"""The working of one element of D: its terms, and which of their bits are lost on the way."""

from dataclasses import replace
from fractions import Fraction
from itertools import groupby

import numpy as np
from msgspec import Struct

from mmaviz.analysis.links import first_k
from mmaviz.arrays import Array
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import F32, TF32
from mmaviz.machine import formats
from mmaviz.machine.explain import Exact, Explanation, Stage, explain
from mmaviz.machine.trace import MultiplyStep, Trace
from mmaviz.words import ranges

_LONGEST_DECIMAL = 16
_NARROWEST = 8


class Number(Struct, frozen=True):
    label: str
    value: Exact
    text: str
    lost_below: float = -np.inf
    """The exponent under which its bits do not survive."""


class Working(Struct, frozen=True):
    title: str
    note: str
    terms: list[Number]
    totals: list[Number]
    """Their sum and its rounding, where they are added."""
    cut: tuple[int, int] | None = None
    """The exponent that the terms align to, and the lowest that they keep."""

    @property
    def numbers(self) -> list[Number]:
        return self.terms + self.totals


def _place_of(step: MultiplyStep, element: int) -> tuple[int, int, int]:
    """The product, the row and the column."""
    row, column = divmod(element - step.result.first, step.mma.n)
    return *divmod(row, step.mma.m), column


def isolated(step: MultiplyStep, element: int, form: Mma) -> tuple[Mma, dict[str, Array]]:
    """The form at its narrowest, which is quick to run, and inputs that make every result that element's sum."""
    form, (product, row, column), inputs = replace(form, n=_NARROWEST), _place_of(step, element), {}
    for role, patterns in step.inputs.items():
        rows = np.s_[:] if role in ("b", "sfb") else [row] * form.m
        columns = [column] * form.n if role in ("b", "sfb", "c") else np.s_[:]
        inputs[role] = np.ascontiguousarray(patterns[product, rows][:, columns])
    return form, inputs


def explanation(step: MultiplyStep, trace: Trace, element: int) -> Explanation:
    """Its exact sum is of the inputs as they are given."""
    form, inputs = isolated(step, element, step.mma.atom)
    told = explain(form, trace.arch, inputs, step.immediates, 0, 0, first_k(trace, step))
    if step.mma.a is TF32 and isinstance(told.exact, Fraction):
        _, row, column = _place_of(step, element)
        losses = tf32_loss(step)[row, :, column]
        if np.isfinite(losses).all():
            return replace(told, exact=told.exact + sum(map(Fraction, losses.tolist())))
    return told


def tf32_loss(step: MultiplyStep) -> Array:
    """[m, k, n], exact: what each product loses because the low 13 bits of its float32 inputs are not read."""
    sign = step.immediates.get("scale_a", 1) * step.immediates.get("scale_b", 1)
    with np.errstate(all="ignore"):
        a, b, read_a, read_b = (
            formats.decode(step.inputs[role][0], dtype).astype(np.float64) for dtype in (F32, TF32) for role in "ab"
        )
        return np.asarray(sign * (a[:, :, None] * b[step.kept[0]] - read_a[:, :, None] * read_b[step.kept[0]]))


def workings(step: MultiplyStep, trace: Trace, element: int, told: Explanation) -> list[Working]:
    stages = [_of_stage(stage, step.mma.d.bits == 64) for stage in told.stages]
    inputs = _truncated_inputs(step, trace, element) if step.mma.a is TF32 else []
    return [Working("Inputs", "tf32 does not read the low 13 bits of a float32", inputs, [])] * bool(inputs) + stages


def _truncated_inputs(step: MultiplyStep, trace: Trace, element: int) -> list[Number]:
    """The factors of the element's products that lose bits."""
    _, row, column = _place_of(step, element)
    ks, start, found = step.kept[0, row], first_k(trace, step), []
    factors = {f"A[{row}, {k + start}]": each for k, each in zip(ks, step.inputs["a"][0, row], strict=True)}
    factors |= {f"B[{k + start}, {column}]": step.inputs["b"][0, k, column] for k in ks}
    patterns = np.array(list(factors.values()))
    for label, given, read in zip(
        factors, *(formats.decode(patterns, each).tolist() for each in (F32, TF32)), strict=True
    ):
        if np.isfinite(given) and given != read:
            lowest = max(bit_span(Fraction(given))[0], TF32.min_exponent) - TF32.fraction
            found.append(Number(label, Fraction(given), decimal(given), lowest))
    return found


def _of_stage(stage: Stage, whole: bool) -> Working:
    def number(label: str, value: Exact, lost_below: float | None = None) -> Number:
        return Number(label, value, decimal(value, whole), -np.inf if lost_below is None else lost_below)

    terms = []
    for is_zero, run in groupby(stage.terms, lambda term: term.label.startswith("k=") and not term.value):
        if is_zero:
            terms.append(number(f"k={ranges(int(term.label[2:]) for term in run)}", Fraction(0)))
        else:
            terms += [number(term.label, term.value, stage.last_kept) for term in run]
    result: Exact = Fraction(stage.result) if np.isfinite(stage.result) else stage.result
    change = stage.total - result if isinstance(stage.total, Fraction) and isinstance(result, Fraction) else None
    totals = [number("sum", stage.total, bit_span(change)[0] + 1 if change else None), number("result", result)]
    title, note = stage.title.capitalize(), f"rounded {stage.rounding}"
    if stage.top is None or stage.last_kept is None or not any(term.value for term in stage.terms):
        return Working(title, note, terms, totals)
    note = f"aligned to 2^{stage.top}, cut below 2^{stage.last_kept}; {note}"
    return Working(title, note, terms, totals, (stage.top, stage.last_kept))


def bit_span(value: Fraction) -> tuple[int, int]:
    """The exponents of its highest and lowest set bit."""
    shift, numerator = value.denominator.bit_length(), abs(value.numerator)
    return numerator.bit_length() - shift, (numerator & -numerator).bit_length() - shift


def decimal(value: Exact, whole: bool = False) -> str:
    """Every digit where they are few or `whole` asks. Else nine, zeros too, so that only 1 itself reads as 1."""
    if isinstance(value, Fraction) and abs(value) >= 1e308:
        return "beyond f64"
    text = repr(float(value)).removesuffix(".0")
    is_exact = isinstance(value, float) or value == float(value)
    if is_exact and (whole or len(text) <= _LONGEST_DECIMAL):
        return text
    return f"{float(value):#.{17 if whole else 9}g}"
