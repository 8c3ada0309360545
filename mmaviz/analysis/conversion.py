"""What it takes to get from one register layout to another."""

from typing import Literal

import numpy as np
from msgspec import Struct

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.layout.fragment import WARP, Fragment

Cost = Literal["free", "within a lane", "within the warp", "through shared memory"]
_COSTS: tuple[Cost, ...] = ("free", "within a lane", "within the warp", "through shared memory")


class Conversion(Struct, frozen=True):
    """Each count is of the target's slots, by the nearest copy of its element in the source."""

    cost: Cost
    total: int
    change_register: int
    """Stay in their lane, in another slot."""
    change_lane: int
    change_warp: int
    group: int
    """The smallest aligned group of threads that no element leaves."""

    @property
    def headline(self) -> str:
        return "Free: nothing moves." if self.cost == "free" else f"{self.cost.capitalize()}."

    @property
    def detail(self) -> str:
        if self.cost == "free":
            return "Every element is already in the lane and the slot where it is needed."
        if self.cost == "within a lane":
            return (
                f"{self.change_register:,} of {self.total:,} elements change "
                "slot and none changes lane, so no shuffle is needed."
            )
        if self.cost == "within the warp":
            groups = f", all within groups of {self.group}" * (self.group < WARP)
            return f"{self.change_lane:,} of {self.total:,} elements change lane{groups}, which takes shuffles."
        return f"{self.change_warp:,} of {self.total:,} elements change warp, and no shuffle crosses warps."


def conversion(source: Fragment, target: Fragment) -> Conversion:
    if source.stacked_shape != target.stacked_shape:
        shapes = [f"{each.stacked_shape[0]}×{each.stacked_shape[1]}" for each in (source, target)]
        raise Error(f"A conversion needs two layouts of one tile, but these are {shapes[0]} and {shapes[1]}.")
    wanted = target.positions >= 0

    def keys(fragment: Fragment, group: int, by_slot: bool = False) -> Array:
        thread, slot = np.indices(fragment.positions.shape)
        return np.asarray((fragment.positions << 11 | thread // group) << 20 | slot * by_slot)

    def missing(group: int, by_slot: bool = False) -> int:
        return int(np.count_nonzero(wanted & ~np.isin(keys(target, group, by_slot), keys(source, group, by_slot))))

    counts = [missing(1, by_slot=True), missing(1), missing(WARP)]
    group = next(1 << bits for bits in range(12) if not missing(1 << bits))
    return Conversion(
        _COSTS[np.count_nonzero(counts)], int(wanted.sum()), counts[0] - counts[1], counts[1], counts[2], group
    )
