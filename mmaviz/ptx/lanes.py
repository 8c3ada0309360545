"""The threads that execute an instruction together."""

from functools import cached_property

import numpy as np

from mmaviz.arrays import Array
from mmaviz.layout.fragment import WARP


class Lanes:
    """Some threads of a batch. An array "by lane" has one row for each of them, in order."""

    def __init__(self, mask: Array, block_threads: int) -> None:
        self.mask, self.block_threads = mask, block_threads
        self.count = int(np.count_nonzero(mask))
        self.full = self.count == len(mask)
        self._guarded: tuple[Array | None, bool, Lanes | None] = None, False, None

    def like(self, mask: Array) -> Lanes:
        return Lanes(mask, self.block_threads)

    def where(self, predicate: Array, negated: bool = False) -> Lanes:
        """`predicate` has a value for every thread of the batch."""
        if self._guarded[0] is not predicate or self._guarded[1] != negated:
            chosen = self.like(self.mask > predicate if negated else self.mask & predicate)
            self._guarded = predicate, negated, None if chosen.count == self.count else chosen
        return self._guarded[2] or self

    def only(self, chosen: Array) -> Lanes:
        """`chosen` is by lane."""
        mask = np.zeros_like(self.mask)
        mask[self.threads[chosen]] = True
        return self.like(mask)

    def take(self, every: Array) -> Array:
        return every if self.full else every.take(self.threads, axis=0)

    @cached_property
    def threads(self) -> Array:
        return np.flatnonzero(self.mask)

    @cached_property
    def blocks(self) -> Array:
        """By lane."""
        return self.threads // self.block_threads

    @cached_property
    def in_blocks(self) -> Array:
        """[block of the batch]: whether it has any of them."""
        return np.asarray(self.mask.reshape(-1, self.block_threads).any(axis=1))

    @cached_property
    def warps(self) -> Array:
        """Those that have any of them."""
        return np.flatnonzero(self.mask.reshape(-1, WARP).any(axis=1))

    @cached_property
    def whole(self) -> bool:
        """Whether they make up whole warps."""
        return self.full or self.count == WARP * len(self.warps)

    @cached_property
    def active(self) -> Array:
        """[warp, lane]."""
        return np.asarray(self.mask.reshape(-1, WARP)[self.warps])

    @cached_property
    def widened(self) -> Lanes:
        """With every lane of their warps."""
        return self.like(self.mask.reshape(-1, WARP).any(axis=1).repeat(WARP))

    def by_warp(self, values: Array, fill: int = 0) -> Array:
        """From by lane to [warp, lane]."""
        if self.whole:
            return values.reshape(-1, WARP, *values.shape[1:])
        table = np.full((*self.active.shape, *values.shape[1:]), fill, values.dtype)
        table[self.active] = values
        return table

    def by_lane(self, table: Array) -> Array:
        """From [warp, lane] or [warp, 1]."""
        if table.shape[1] == 1:
            table = table.repeat(WARP, axis=1)
        return table.reshape(-1, *table.shape[2:]) if self.whole else table[self.active]
