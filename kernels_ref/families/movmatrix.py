"""Probes of `movmatrix`."""

from collections.abc import Iterator

import numpy as np

from kernels_ref.case import Case
from kernels_ref.inputs import random_bits
from kernels_ref.probe import Probe, register_probe
from mmaviz.isa.moves import Transpose
from mmaviz.layout.fragment import WARP


def probes(form: Transpose, rng: np.random.Generator, trials: int) -> Iterator[Probe]:
    a = random_bits(rng, (trials, WARP, 1), 32)
    case = Case(form.name, {"a": a}, "d", np.zeros_like(a), ["bits"] * trials)
    yield register_probe(case, "{d.registers[0]}, {a.registers[0]}")
