"""Probes of `cp.async`."""

from collections.abc import Iterator

import numpy as np

from kernels_ref.case import Case
from kernels_ref.inputs import random_bits
from kernels_ref.probe import Probe, Vector
from kernels_ref.staging import staged
from mmaviz.api.execute import ALL_LANES
from mmaviz.isa.copies import AsyncCopy
from mmaviz.layout.fragment import WARP

BYTES = 1024


def probes(form: AsyncCopy, rng: np.random.Generator, trials: int) -> Iterator[Probe]:
    for kind, active in (("whole", ALL_LANES), ("partial", ALL_LANES), ("partial", int(rng.integers(1, ALL_LANES)))):
        places = BYTES // form.width
        per_lane = {
            "global_addresses": rng.integers(places, size=(trials, WARP)) * form.width,
            "addresses": np.stack([rng.permutation(places)[:WARP] for _ in range(trials)]) * form.width,
        }
        if kind == "partial":
            per_lane["source_sizes"] = rng.integers(form.width + 1, size=(trials, WARP))
        inputs = {name: random_bits(rng, (trials, BYTES), 8) for name in ("global_memory", "shared")}
        inputs |= {name: values.astype(np.uint32) for name, values in per_lane.items()}
        case = Case(
            form.name, inputs, "shared_after", np.zeros_like(inputs["shared"]), [kind] * trials, {"active": active}
        )
        copy = form.name.replace("dst", "%address").replace("src", "%at") + ", %source_sizes0" * (kind == "partial")
        lines = [
            *(line for name in per_lane for line in Vector(name, 1, 32).load()),
            ".reg .pred %active;",
            f"bfe.u32 %word, {active:#x}, %lane, 1;",
            "setp.ne.u32 %active, %word, 0;",
            "add.u32 %address, %addresses0, %tile;",
            "mad.wide.u32 %at, %global_addresses0, 1, %global_memory_at;",
            f"@%active {copy};",
            "cp.async.wait_all;",
        ]
        yield Probe(case, staged(BYTES, lines, keep=True))
