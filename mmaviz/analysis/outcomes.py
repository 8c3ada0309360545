"""One dot product on every architecture, and how far each result is from the exact sum."""

from fractions import Fraction
from functools import cache
from operator import attrgetter

import numpy as np
from msgspec import Struct

from mmaviz.analysis.rounding import isolated, tf32_loss
from mmaviz.arrays import Array
from mmaviz.isa.catalogue import forms_of
from mmaviz.isa.mma import Mma
from mmaviz.isa.targets import GENERATIONS
from mmaviz.isa.types import TF32, ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats
from mmaviz.machine.explain import Exact, exact_product
from mmaviz.machine.multiply import arithmetic, multiply
from mmaviz.machine.trace import MultiplyStep

_TRAITS = attrgetter("k", "a", "b", "c", "d", "satfinite", "bit_op", "scale", "scale_vec")


class Outcome(Struct, frozen=True):
    where: str
    pattern: int
    evidence: str


def outcome(form: Mma, arch: int, pattern: int, remark: str = "") -> Outcome:
    return Outcome(f"sm_{arch} {remark}".strip(), pattern, arithmetic(form, arch).evidence)


def outcomes(step: MultiplyStep, arch: int, element: int) -> list[Outcome]:
    """Where the instruction itself does not exist, the `mma.sync` of the same types and k stands in."""
    form = step.mma.atom
    forms = {"": form}
    if form.threads > WARP and (stand_in := warp_level(form)):
        forms = {form.short_name.partition(".")[0]: form, "mma.sync": stand_in}
    runs = {name: isolated(step, element, each) for name, each in forms.items()}

    def run(target: int, remark: str, narrow: Mma, inputs: dict[str, Array]) -> Outcome:
        return outcome(narrow, target, int(multiply(narrow, target, inputs, step.immediates)[0, 0]), remark)

    found = [run(target, name, *runs[name]) for target in GENERATIONS for name in runs if target in forms[name].targets]
    narrow, inputs = next(iter(runs.values()))
    if form.a is TF32 and any((inputs[role] & 0x1FFF).any() for role in "ab"):
        nudges = {role: np.uint32(0x1000) * np.isfinite(inputs[role].view(np.float32)) for role in "ab"}
        found.append(run(arch, "after cvt.rna", narrow, inputs | {role: inputs[role] + nudges[role] for role in "ab"}))
    return found


@cache
def warp_level(form: Mma) -> Mma | None:
    alike = (each for each in forms_of("mma") if isinstance(each, Mma) and bool(each.sparse) == bool(form.sparse))
    return next((each for each in alike if _TRAITS(each) == _TRAITS(form)), None)


def decoded(pattern: int, dtype: ElementType) -> float:
    return float(formats.decode(np.array([pattern], formats.unsigned(dtype.bits)), dtype)[0])


def _unit_in_last_place(values: Array, dtype: ElementType) -> Array:
    if not dtype.is_float:
        return np.ones(values.shape)
    exponents = np.frexp(np.maximum(np.abs(values), 2.0**dtype.min_exponent))[1] - 1
    return np.asarray(np.ldexp(1.0, exponents - dtype.fraction))


def error_of(pattern: int, exact: Exact, dtype: ElementType) -> float:
    """In units in the last place of the exact value; NaN where either is not finite."""
    value = decoded(pattern, dtype)
    if isinstance(exact, float) or not np.isfinite(value) or abs(exact) > 1e308:
        return float("nan")
    return float((Fraction(value) - exact) / Fraction(_unit_in_last_place(np.array(float(exact)), dtype).item()))


def errors(step: MultiplyStep) -> Array:
    """[row, column] of D: the same, for the whole tile."""
    products = ({role: each[at] for role, each in step.inputs.items()} for at in range(len(step.inputs["a"])))
    exact = np.concatenate([exact_product(step.mma, inputs, step.immediates) for inputs in products])
    with np.errstate(all="ignore"):
        if step.mma.a is TF32:
            exact += tf32_loss(step).sum(axis=1)
        result = formats.decode(step.result.patterns, step.mma.d)
        return np.asarray((result - exact) / _unit_in_last_place(exact, step.mma.d))
