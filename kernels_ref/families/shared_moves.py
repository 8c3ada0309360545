"""Probes of `ldmatrix`, `stmatrix`, `ld.shared` and `st.shared`."""

from collections.abc import Iterator

import numpy as np

from kernels_ref.case import Case
from kernels_ref.inputs import random_bits
from kernels_ref.probe import Probe, Vector
from kernels_ref.staging import staged
from mmaviz.api.execute import ALL_LANES
from mmaviz.arrays import Array
from mmaviz.isa.moves import LaneMove, SharedMove
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats

SHARED_BYTES = 512


def probes(form: SharedMove, rng: np.random.Generator, trials: int) -> Iterator[Probe]:
    yield _probe(form, rng, trials, ALL_LANES)
    if isinstance(form, LaneMove):
        yield _probe(form, rng, trials, int(rng.integers(1, ALL_LANES)))


def _probe(form: SharedMove, rng: np.random.Generator, trials: int, active: int) -> Probe:
    kinds = [kind for kind in ("distinct", "colliding") for _ in range(trials)]
    inputs = {
        "shared": random_bits(rng, (len(kinds), SHARED_BYTES), 8),
        "addresses": np.stack([_addresses(form, rng, kind) for kind in kinds]),
    }
    shape = len(kinds), WARP, form.wiring.shape[1] * 8 // form.register_bits
    options = {} if active == ALL_LANES else {"active": active}
    if form.store:
        inputs["a"] = words = random_bits(rng, shape, form.register_bits)
        case = Case(form.name, inputs, "shared_after", np.zeros_like(inputs["shared"]), kinds, options)
    else:
        words = np.zeros(shape, formats.unsigned(form.register_bits))
        case = Case(form.name, inputs, "d", words, kinds, options)
    return Probe(case, _body(form, words, active))


def _addresses(form: SharedMove, rng: np.random.Generator, kind: str) -> Array:
    places = rng.permutation(SHARED_BYTES // form.width)
    chosen = places[:WARP] if kind == "distinct" else rng.choice(places[: rng.integers(1, WARP)], WARP)
    return np.asarray(chosen * form.width, np.uint32)


def _body(form: SharedMove, words: Array, active: int) -> list[str]:
    per_lane = isinstance(form, LaneMove)
    held = Vector.holding(form.role, words, 128 if form.name.endswith(".b128") else None)
    registers = held.registers[0] if per_lane and held.length == 1 else str(held)
    operands = f"[%address], {registers}" if form.store else f"{registers}, [%address]"
    lines = [
        ".reg .pred %active;",
        *held.load(),
        "mad.wide.u32 %at, %lane, 4, %addresses_at;",
        "ld.global.u32 %address, [%at];",
        "add.u32 %address, %address, %tile;",
        f"bfe.u32 %word, {active:#x}, %lane, 1;",
        "setp.ne.u32 %active, %word, 0;",
        f"{'@%active ' * per_lane}{form.name} {operands};",
        *([] if form.store else held.store()),
    ]
    return staged(SHARED_BYTES, lines, keep=form.store)
