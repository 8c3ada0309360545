"""Probes of `mma.sp`, one for each selector."""

from collections.abc import Iterator

import numpy as np

from kernels_ref.case import Case
from kernels_ref.families.mma import blank_result, draw, register_words
from kernels_ref.probe import Probe, register_probe
from mmaviz.arrays import Array
from mmaviz.isa.mma import Mma
from mmaviz.machine import formats
from mmaviz.machine.sparse import defined_nibbles


def probes(form: Mma, rng: np.random.Generator, trials: int) -> Iterator[Probe]:
    for selector in form.immediates["selector"]:
        kinds, matrices = draw(form, rng, trials)
        inputs = register_words(form, matrices) | {"metadata": random_metadata(form, rng, len(kinds))}
        case = Case(form.name, inputs, "d", blank_result(form, len(kinds)), kinds, {"selector": selector})
        yield register_probe(case, f"{{d}}, {{a}}, {{b}}, {{c}}, %metadata0, {selector}")


def random_metadata(form: Mma, rng: np.random.Generator, trials: int) -> Array:
    """[trial, thread]. Every thread gets a word of its own, so reading the wrong thread's shows."""
    nibbles = rng.choice(defined_nibbles(form), (trials, form.threads, 8))
    return formats.unpack(formats.pack(nibbles, 4), 32)[..., 0]
