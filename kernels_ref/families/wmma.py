"""Probes of `wmma.mma`, `wmma.load` and `wmma.store`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kernels_ref.case import Case
from kernels_ref.families import mma
from kernels_ref.inputs import random_bits
from kernels_ref.probe import Probe, Vector
from kernels_ref.staging import staged
from mmaviz.arrays import Array
from mmaviz.isa.types import F16
from mmaviz.isa.wmma import Wmma, WmmaMove
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats


def multiply_probes(form: Wmma, rng: np.random.Generator, trials: int) -> Iterator[Probe]:
    for probe in mma.probes(form, rng, trials):
        yield probe
        if form.a is F16:
            # Random words make the copies of an element differ, which shows the one that counts.
            case = probe.case
            inputs = {role: _small_halves(rng, words[:trials].shape) for role, words in case.inputs.items()}
            yield replace(
                probe, case=replace(case, inputs=inputs, result=case.result[:trials], kinds=["copies"] * trials)
            )


def _small_halves(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return random_bits(rng, shape, 32) & 0xBFFF_BFFF


def move_probes(form: WmmaMove, rng: np.random.Generator, trials: int) -> Iterator[Probe]:
    operand, bits = form.operands[form.role], form.dtype.bits
    address, stride = 32 * int(rng.integers(4)), form.line + 128 // bits * int(rng.integers(3))
    size = -(-(address + form.shape[form.layout == "col"] * stride * bits // 8) // 128) * 128
    inputs, options = {"shared": random_bits(rng, (trials, size), 8)}, {"address": address, "stride": stride}
    words = np.zeros((trials, WARP, operand.registers), formats.unsigned(operand.register_bits))
    held = Vector.holding(form.role, words)
    name, place = form.name.replace(form.shape_name, f"{form.shape_name}.shared"), f"[%tile + {address}]"
    if form.store:
        inputs["a"] = random_bits(rng, words.shape, operand.register_bits)
        case = Case(form.name, inputs, "shared_after", np.zeros_like(inputs["shared"]), ["bits"] * trials, options)
        lines = [f"{name} {place}, {held}, {stride};"]
    else:
        case = Case(form.name, inputs, "d", words, ["bits"] * trials, options)
        lines = [f"{name} {held}, {place}, {stride};", *held.store()]
    yield Probe(case, staged(size, [*held.load(), *lines], keep=form.store))
