"""Probes of dense `mma.sync`."""

from collections.abc import Iterator

import numpy as np

from kernels_ref.case import Case
from kernels_ref.inputs import Source, kinds_for
from kernels_ref.probe import Probe, register_probe
from mmaviz.isa.mma import Mma
from mmaviz.machine import formats


def probes(form: Mma, rng: np.random.Generator, trials: int) -> Iterator[Probe]:
    operands = {role: form.operands[role] for role in "abc"}
    sources = [Source(rng, each.dtype, each.fragment.holders.shape) for each in operands.values()]
    kinds = [kind for kind in kinds_for(form) for _ in range(trials)]
    drawn = zip(*(kind(*sources) for kind in kinds), strict=True)
    inputs = {}
    for (role, operand), matrices in zip(operands.items(), drawn, strict=True):
        packed = formats.pack(operand.fragment.scatter(np.stack(matrices)), operand.dtype.bits)
        inputs[role] = formats.unpack(packed, operand.register_bits)
    d = form.operands["d"]
    blank = np.zeros((len(kinds), d.fragment.threads, d.registers), formats.unsigned(d.register_bits))
    case = Case(form.name, inputs, "d", blank, [kind.__name__ for kind in kinds])
    yield register_probe(case, "{d}, {a}, {b}, {c}")
