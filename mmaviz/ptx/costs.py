"""What each instruction's accesses cost, summed over a launch: wavefronts in shared memory, sectors in global."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.moves import SharedMove
from mmaviz.layout.fragment import WARP
from mmaviz.machine import banks

SECTOR = 32


@dataclass(eq=False)
class Cost:
    kind: str = ""
    """How its wavefronts are counted: load, store, async (cp.async) or atomic."""
    accesses: int = 0
    """Of shared memory, one for each warp each time."""
    wavefronts: int = 0
    ideal: int = 0
    requests: int = 0
    """Of global memory, likewise."""
    sectors: int = 0
    ideal_sectors: int = 0
    worst: int = -1
    """The most excess wavefronts of one access."""
    block: int = -1
    """The first that has so many or, with no shared access, the first that runs the instruction."""

    @property
    def excess(self) -> int:
        return self.wavefronts - self.ideal


class Costs(defaultdict[int, Cost]):
    """By the instruction's index."""

    def __init__(self) -> None:
        super().__init__(Cost)

    def total(self, kind: str) -> int:
        return sum(cost.wavefronts for cost in self.values() if cost.kind == kind)

    def add_wavefronts(self, at: int, kind: str, blocks: Array, wavefronts: Array, ideal: Array) -> None:
        """All by warp."""
        cost, excess = self[at], wavefronts - ideal
        cost.kind = kind
        cost.accesses += int(np.count_nonzero(ideal))
        cost.wavefronts += int(wavefronts.sum())
        cost.ideal += int(ideal.sum())
        if excess[worst := int(excess.argmax())] > cost.worst:
            cost.worst, cost.block = int(excess[worst]), int(blocks[worst])

    def add_sectors(self, at: int, block: int, offsets: Array, used: Array, width: int) -> None:
        """From [warp, lane]."""
        ordered = np.sort(np.where(used, offsets, -SECTOR), axis=-1)
        requests, places, sectors = (
            ordered[:, -1] >= 0,
            np.count_nonzero(ordered[:, 1:] != ordered[:, :-1], axis=-1) + (ordered[:, 0] >= 0),
            ordered >> SECTOR.bit_length() - 1,
        )
        cost = self[at]
        cost.block = block if cost.block < 0 else cost.block
        cost.requests += int(np.count_nonzero(requests))
        cost.sectors += int(np.count_nonzero(sectors[:, 1:] != sectors[:, :-1]) + np.count_nonzero(sectors[:, 0] >= 0))
        cost.ideal_sectors -= int((-places * width // SECTOR).sum())


def wavefronts(form: SharedMove, addresses: Array, used: Array, period: int) -> tuple[Array, Array]:
    """With their ideal, for each warp of [warp, lane]. Blocks mostly repeat each other, every `period` warps."""
    marked = np.where(used, addresses, -1).astype(np.int32)
    if len(marked) > period and not len(marked) % period:
        rounds = marked.reshape(-1, period * WARP)
        if (rounds == rounds[0]).all():
            counts, ideal = _remembered(form, rounds[0].tobytes())
            return np.tile(counts, len(rounds)), np.tile(ideal, len(rounds))
    return _remembered(form, marked.tobytes()) if len(marked) <= WARP else _counted(form, marked)


@lru_cache(maxsize=4096)
def _remembered(form: SharedMove, marked: bytes) -> tuple[Array, Array]:
    return _counted(form, np.frombuffer(marked, np.int32).reshape(-1, WARP))


def _counted(form: SharedMove, marked: Array) -> tuple[Array, Array]:
    costs = banks.phase_costs(form, marked, marked >= 0)
    return costs.sum(axis=-1), np.count_nonzero(costs, axis=-1)
