"""Probes of dense `mma.sync`, and the operands that every multiply's probes start from."""

from collections.abc import Iterator

import numpy as np

from kernels_ref.case import Case
from kernels_ref.inputs import Source, kinds_for
from kernels_ref.probe import Probe, register_probe
from mmaviz.arrays import Array
from mmaviz.isa.mma import Mma
from mmaviz.machine import formats


def probes(form: Mma, rng: np.random.Generator, trials: int) -> Iterator[Probe]:
    kinds, matrices = draw(form, rng, trials)
    case = Case(form.name, register_words(form, matrices), "d", blank_result(form, len(kinds)), kinds)
    yield register_probe(case, "{d}, {a}, {b}, {c}")


def draw(form: Mma, rng: np.random.Generator, trials: int) -> tuple[list[str], dict[str, Array]]:
    """The kind of each trial, and the patterns of A, B and C [trial, product, row, column]."""
    shapes = {"a": (form.m, form.stored_k), "b": (form.k, form.n), "c": (form.m, form.n)}
    products = 4 if form.has_quad_pairs else 1
    sources = [Source(rng, getattr(form, role), (products, *shape)) for role, shape in shapes.items()]
    kinds = [kind for kind in kinds_for(form) for _ in range(trials)]
    drawn = zip(*(kind(*sources) for kind in kinds), strict=True)
    return [kind.__name__ for kind in kinds], {role: np.stack(each) for role, each in zip(shapes, drawn, strict=True)}


def register_words(form: Mma, matrices: dict[str, Array]) -> dict[str, Array]:
    words = {}
    for role, patterns in matrices.items():
        operand = form.operands[role]
        packed = formats.pack(operand.fragment.scatter(patterns), operand.dtype.bits)
        words[role] = formats.unpack(packed, operand.register_bits)
    return words


def blank_result(form: Mma, trials: int) -> Array:
    d = form.operands["d"]
    return np.zeros((trials, d.fragment.threads, d.registers), formats.unsigned(d.register_bits))
