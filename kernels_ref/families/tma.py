"""Probes of TMA loads and stores."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from math import prod

import numpy as np

from kernels_ref.case import Case
from kernels_ref.driver import TENSOR_MAP_BYTES, Gpu
from kernels_ref.inputs import random_bits
from kernels_ref.probe import Probe
from kernels_ref.staging import staged
from mmaviz.arrays import Array
from mmaviz.isa.copies import TensorCopy
from mmaviz.isa.descriptor import PIECE
from mmaviz.isa.types import BF16, F16, F32, F64, S32, TF32, U8
from mmaviz.machine.tma import FILLS, SHARED_ALIGNMENT, SWIZZLES, TensorMap

KINDS = ("inside", "overhanging", "negative")


@dataclass(frozen=True)
class TensorProbe(Probe):
    """The kernel reaches global memory only through a tensor map for each trial."""

    def ptx(self, arch: str) -> str:
        return self._kernel(np.zeros((len(self.case.result), TENSOR_MAP_BYTES), np.uint8)).ptx(arch)

    def run(self, gpu: Gpu) -> Case:
        tensors, tensor_map = self.case.inputs["global_memory"].copy(), TensorMap(**self.case.options["tensor_map"])
        with gpu.resident(tensors) as start:
            maps = [gpu.encode(tensor_map, start + trial * tensors[0].nbytes) for trial in range(len(tensors))]
            shared = self._kernel(np.stack(maps)).run(gpu).result
        return replace(self.case, result=tensors if self.case.result_name == "global_after" else shared)

    def _kernel(self, maps: Array) -> Probe:
        shared = self.case.inputs["shared"]
        return Probe(Case(self.case.instruction, {"shared": shared, "map": maps}, "shared_after", shared), self.body)


def probes(form: TensorCopy, rng: np.random.Generator, trials: int) -> Iterator[Probe]:
    # A store with a negative coordinate faults.
    for swizzle, narrow, kind in product(SWIZZLES, (False, True), KINDS[: 2 if form.store else 3]):
        dtype = (U8, F16, BF16, TF32, F32, S32, F64)[rng.integers(7)]
        size = dtype.bits // 8
        piece, pieces = PIECE // size, (swizzle or 96) // PIECE
        outer = rng.integers(1, (0, 20, 6, 4, 3)[form.rank - 1] + 1, form.rank - 1).tolist() if form.rank > 1 else []
        box = (*outer, piece * (int(rng.integers(1, pieces)) if narrow else pieces))
        steps = (*[1] * len(outer), piece)
        at = [step * int(rng.integers(-2 if kind == "negative" else 0, 2)) for step in steps]
        if kind == "negative":
            axis = rng.integers(form.rank)
            at[axis] = -steps[axis]
        spare = [rng.integers(2) if kind == "inside" else -rng.integers(step + 1) for step in steps]
        shape = tuple(max(1, int(start + size + more)) for start, size, more in zip(at, box, spare, strict=True))
        pitch = (-(-shape[-1] // piece) + int(rng.integers(2))) * PIECE
        strides = tuple(pitch * prod(shape[axis + 1 : -1]) for axis in range(form.rank - 1))
        tensor_map = TensorMap(dtype, shape, box, strides, swizzle, FILLS[rng.integers(1 + dtype.is_float)])
        yield probe(form, tensor_map, at, SHARED_ALIGNMENT * int(rng.integers(8)), rng, [kind] * trials)


def probe(
    form: TensorCopy, tensor_map: TensorMap, at: list[int], address: int, rng: np.random.Generator, kinds: list[str]
) -> Probe:
    """Both memories have room to spare, so that a stray write shows."""
    sizes = {"global_memory": tensor_map.tensor_bytes, "shared": address + tensor_map.shared_bytes}
    inputs = {name: random_bits(rng, (len(kinds), (size + 255) // 128 * 128), 8) for name, size in sizes.items()}
    result_name, written = ("global_after", "global_memory") if form.store else ("shared_after", "shared")
    options = {"tensor_map": asdict(tensor_map) | {"dtype": tensor_map.dtype.name}, "at": at, "address": address}
    case = Case(form.name, inputs, result_name, np.zeros_like(inputs[written]), kinds, options)
    box, tile = f"[%map_at, {{{', '.join(map(str, reversed(at)))}}}]", f"[%tile + {address}]"
    if form.store:
        copy = [f"{form.name} {box}, {tile};", "cp.async.bulk.commit_group;", "cp.async.bulk.wait_group 0;"]
    else:
        copy = _load(f"{form.name} {tile}, {box}, [barrier];", prod(tensor_map.box) * tensor_map.element_bytes)
    lines = [
        ".reg .pred %skip;",
        "fence.proxy.async;",
        "bar.sync 0;",
        "setp.ne.u32 %skip, %lane, 0;",
        "@%skip bra copied;",
        "cvta.global.u64 %map_at, %map_at;",
        "fence.proxy.tensormap::generic.acquire.sys [%map_at], 128;",
        *copy,
        "copied:",
    ]
    return TensorProbe(case, staged(inputs["shared"].shape[-1], lines, keep=True))


def _load(instruction: str, expected_bytes: int) -> list[str]:
    """The wait is bounded, so that a wrong count of bytes fails the run and does not hang the card."""
    return [
        ".shared .align 8 .b64 barrier;",
        "mbarrier.init.shared.b64 [barrier], 1;",
        "fence.proxy.async;",
        f"mbarrier.arrive.expect_tx.shared.b64 _, [barrier], {expected_bytes};",
        instruction,
        "mov.u32 %word, 0;",
        "wait:",
        "mbarrier.test_wait.parity.shared.b64 %skip, [barrier], 0;",
        "@%skip bra copied;",
        "add.u32 %word, %word, 1;",
        "setp.lt.u32 %skip, %word, 1000000;",
        "@%skip bra wait;",
        "trap;",
    ]
