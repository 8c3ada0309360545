"""How one element of D came about, term by term, and the exact product to hold it against."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import F64
from mmaviz.machine.additions import Addition, Products, watch
from mmaviz.machine.fma64 import two_product, two_sum
from mmaviz.machine.multiply import multiply
from mmaviz.machine.sparse import kept_columns

Exact = Fraction | float
"""A float only for an infinity or a NaN."""


@dataclass(frozen=True)
class Term:
    label: str
    """Such as k=3 (the logical k), C, or the title of an earlier stage."""
    value: Exact
    kept: Exact
    """What alignment leaves of it."""


@dataclass(frozen=True)
class Stage:
    """Terms that are summed exactly and rounded once."""

    title: str
    terms: list[Term]
    top: int | None
    """The exponent that the terms align to; None where they are not cut."""
    last_kept: int | None
    """The exponent of the lowest bit that they keep."""
    total: Exact
    result: float
    rounding: str


@dataclass(frozen=True)
class Explanation:
    stages: list[Stage]
    exact: Exact
    pattern: int


def explain(
    form: Mma,
    arch: int,
    matrices: Mapping[str, Array],
    immediates: Mapping[str, int],
    row: int,
    column: int,
    first_k: int = 0,
) -> Explanation:
    """`matrices` are those of `multiply`, with no leading axes."""
    if not (0 <= row < form.m and 0 <= column < form.n):
        raise Error(f"D is {form.m}×{form.n}, so it has no element [{row}, {column}].")
    with watch() as additions:
        pattern = int(multiply(form, arch, matrices, immediates)[row, column])
    ks = kept_columns(form, matrices["metadata"])[row] if form.sparse else first_k + np.arange(form.k)
    titles = {id(addition.result): title for addition, title in zip(additions, _titles(additions), strict=True)}
    stages = []
    for addition in additions:
        values = [(titles.get(id(each), "C"), _exact(each[row, column].item())) for each in addition.addends]
        if addition.products:
            values += _products(form, addition.products, ks, row, column)
        stages.append(_stage(titles[id(addition.result)], values, addition, row, column))
    inputs = (term.value for stage in stages for term in stage.terms if term.label not in titles.values())
    return Explanation(stages, _sum(inputs), pattern)


def exact_product(form: Mma, matrices: Mapping[str, Array], immediates: Mapping[str, int] = {}) -> Array:
    """float64 [m, n]: A × B + C, summed with twice float64's precision."""
    with watch() as additions:
        multiply(form, max(form.targets), matrices, immediates)
    total, error = np.zeros((2, form.m, form.n))
    with np.errstate(all="ignore"):
        for part, correction in _parts(form, additions):
            total, lost = two_sum(total, part)
            error += lost + correction
        return np.where(np.isfinite(error), total + error, total)


def _titles(additions: list[Addition]) -> Iterator[str]:
    kinds, seen = Counter(addition.kind for addition in additions), Counter[str]()
    for addition in additions:
        seen[addition.kind] += 1
        yield f"{addition.kind} {seen[addition.kind]}" if kinds[addition.kind] > 1 else addition.kind


def _products(form: Mma, products: Products, ks: Array, row: int, column: int) -> Iterator[tuple[str, Exact]]:
    a, b = (each[products.which, row, column, 0].tolist() for each in np.broadcast_arrays(products.a, products.b))
    for k, x, y in zip(ks[products.which], a, b, strict=True):
        if form.bit_op == "xor":
            yield f"k={k}", Fraction(x ^ y)
        else:
            yield f"k={k}", Fraction(x) * Fraction(y) if math.isfinite(x) and math.isfinite(y) else x * y


def _stage(title: str, values: list[tuple[str, Exact]], addition: Addition, row: int, column: int) -> Stage:
    top = last_kept = None
    if addition.top is not None:
        top = int(addition.top[row, column].item())
        last_kept = top - addition.kept
    terms = [Term(label, value, _cut(value, last_kept)) for label, value in values]
    result = float(addition.result[row, column].item())
    return Stage(title, terms, top, last_kept, _sum(term.kept for term in terms), result, addition.rounding)


def _exact(value: float) -> Exact:
    return Fraction(value) if math.isfinite(value) else value


def _cut(value: Exact, last_kept: int | None) -> Exact:
    if last_kept is None or isinstance(value, float):
        return value
    unit = Fraction(2) ** last_kept
    return math.trunc(value / unit) * unit


def _sum(values: Iterable[Exact]) -> Exact:
    every = list(values)
    specials = [value for value in every if isinstance(value, float)]
    return sum(specials or every, Fraction(0))


def _parts(form: Mma, additions: list[Addition]) -> Iterator[tuple[Array, Array | float]]:
    """Every input term [m, n], with what float64 cannot hold of it."""
    results = {id(addition.result) for addition in additions}
    for addition in additions:
        yield from ((each[..., 0].astype(np.float64), 0.0) for each in addition.addends if id(each) not in results)
        if not addition.products:
            continue
        a, b = (each[addition.products.which, ..., 0] for each in (addition.products.a, addition.products.b))
        if not form.a.is_float:
            yield (a ^ b).sum(axis=0) if form.bit_op == "xor" else np.einsum("kmn,kmn->mn", a, b), 0.0
            continue
        for x, y in zip(a.astype(np.float64), b.astype(np.float64), strict=True):
            yield _wide_product(x, y) if form.a is F64 else (x * y, 0.0)


def _wide_product(x: Array, y: Array) -> tuple[Array, Array]:
    """Splitting a large factor would overflow, so the exponents stay aside."""
    (x, x_exponent), (y, y_exponent) = np.frexp(x), np.frexp(y)
    high, low = np.ldexp(two_product(x, y), x_exponent + y_exponent)
    return high, low
