"""One element of D beside the exact sum and the same dot product on every other architecture."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from msgspec import Struct

from mmaviz.analysis.links import first_k
from mmaviz.arrays import Array
from mmaviz.isa.catalogue import forms_of
from mmaviz.isa.mma import Mma
from mmaviz.isa.targets import GENERATIONS
from mmaviz.isa.types import F32, TF32, ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats
from mmaviz.machine.explain import Explanation, exact_product, explain
from mmaviz.machine.multiply import arithmetic, multiply
from mmaviz.machine.trace import MultiplyStep, Trace


class Outcome(Struct, frozen=True):
    where: str
    pattern: int
    evidence: str


def _inputs(step: MultiplyStep, product: int) -> dict[str, Array]:
    return {role: patterns[product] for role, patterns in step.inputs.items()}


def _place(step: MultiplyStep, element: int) -> tuple[int, int, int]:
    row, column = divmod(element - step.result.first, step.mma.n)
    return *divmod(row, step.mma.m), column


def explanation(step: MultiplyStep, trace: Trace, element: int) -> Explanation:
    product, row, column = _place(step, element)
    told = explain(step.mma, trace.arch, _inputs(step, product), step.immediates, row, column, first_k(trace, step))
    if step.mma.a is TF32 and isinstance(told.exact, Fraction):
        given, read = (each[row, :, column].tolist() for each in _tf32_products(step))
        if np.isfinite(given).all():
            return replace(told, exact=told.exact + sum(map(Fraction, given)) - sum(map(Fraction, read)))
    return told


def _tf32_products(step: MultiplyStep) -> tuple[Array, Array]:
    """[m, k, n], exact: of the float32 inputs as given, and of what is left once their low 13 bits are dropped."""
    sign = step.immediates.get("scale_a", 1) * step.immediates.get("scale_b", 1)

    def products(dtype: ElementType) -> Array:
        a, b = (formats.decode(step.inputs[role][0], dtype).astype(np.float64) for role in "ab")
        return np.asarray(sign * a[:, :, None] * b[step.kept[0]])

    with np.errstate(all="ignore"):
        return products(F32), products(TF32)


def input_loss(step: MultiplyStep, element: int) -> float:
    """What the exact sum loses before any arithmetic, because tf32 does not read its inputs whole."""
    if step.mma.a is not TF32:
        return 0.0
    _, row, column = _place(step, element)
    given, read = _tf32_products(step)
    return float(np.nan_to_num((given - read)[row, :, column].sum()))


def outcomes(step: MultiplyStep, arch: int, element: int) -> list[Outcome]:
    """Where the instruction itself does not exist, the `mma.sync` of the same types and k stands in."""
    form, (product, row, column) = step.mma.atom, _place(step, element)
    inputs = _inputs(step, product)
    alone = {
        role: each[None, row, None, column]
        if role == "c"
        else each[:, column, None]
        if role in ("b", "sfb")
        else each[row, None]
        for role, each in inputs.items()
    }

    def run(other: Mma, target: int, where: str, given: dict[str, Array]) -> Outcome:
        shapes = {
            role: (
                other.m if role not in ("b", "sfb") else len(each),
                other.n if role in ("b", "sfb", "c") else each.shape[1],
            )
            for role, each in given.items()
        }
        matrices = {role: np.broadcast_to(each, shapes[role]) for role, each in given.items()}
        return Outcome(
            where, int(multiply(other, target, matrices, step.immediates)[0, 0]), arithmetic(other, target).evidence
        )

    stand_in = warp_level(form) if form.threads > WARP else None
    found = []
    for target in GENERATIONS:
        if target in form.targets:
            found.append(
                run(form, target, f"sm_{target}" + f" {form.short_name.split('.')[0]}" * bool(stand_in), alone)
            )
        if stand_in and target in stand_in.targets:
            found.append(run(stand_in, target, f"sm_{target} mma.sync", alone))
    if form.a is TF32 and any((alone[role] & 0x1FFF).any() for role in "ab"):
        finite = {role: np.isfinite(alone[role].view(np.float32)) for role in "ab"}
        rounded = {role: alone[role] + np.uint32(0x1000) * finite[role] for role in "ab"}
        found.append(run(form, arch, f"sm_{arch} after cvt.rna", alone | rounded))
    return found


def warp_level(form: Mma) -> Mma | None:
    def traits(each: Mma) -> tuple[object, ...]:
        return (
            each.k,
            each.a,
            each.b,
            each.c,
            each.d,
            bool(each.sparse),
            each.satfinite,
            each.bit_op,
            each.scale,
            each.scale_vec,
        )

    return next((each for each in forms_of("mma") if isinstance(each, Mma) and traits(each) == traits(form)), None)


def unit_in_last_place(values: Array, dtype: ElementType) -> Array:
    if not dtype.is_float:
        return np.ones(values.shape)
    exponents = np.frexp(np.maximum(np.abs(values), 2.0**dtype.min_exponent))[1] - 1
    return np.asarray(np.ldexp(1.0, exponents - dtype.fraction))


def error_of(pattern: int, exact: Fraction | float, dtype: ElementType) -> float:
    """In units in the last place of the exact value; NaN where either is not finite."""
    value = formats.decode(np.array([pattern], formats.unsigned(dtype.bits)), dtype)[0].item()
    if isinstance(exact, float) or not np.isfinite(value) or abs(exact) > 1e308:
        return float("nan")
    return float((Fraction(value) - exact) / Fraction(unit_in_last_place(np.array(float(exact)), dtype).item()))


def errors(step: MultiplyStep) -> Array:
    """[row, column] of D: the same, for the whole tile."""
    exact = np.concatenate(
        [exact_product(step.mma, _inputs(step, at), step.immediates) for at in range(len(step.inputs["a"]))]
    )
    with np.errstate(all="ignore"):
        if step.mma.a is TF32:
            exact += np.subtract(*_tf32_products(step)).sum(axis=1)
        return np.asarray(
            (formats.decode(step.result.patterns, step.mma.d) - exact) / unit_in_last_place(exact, step.mma.d)
        )
