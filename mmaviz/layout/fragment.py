"""Which element of a matrix each thread holds in each slot of its registers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmaviz.arrays import Array, frozen
from mmaviz.layout.formula import affine_formula

WARP = 32


@dataclass(frozen=True, eq=False, repr=False)
class Fragment:
    """A matrix spread over threads. Slots count from the lowest bits of the first register."""

    shape: tuple[int, int]
    coords: Array
    """[thread, slot, 2]: row and column, or -1 in a slot that the instruction does not read."""
    product: Array
    """[thread]: which of the instruction's independent products the thread works on."""

    @classmethod
    def tabulate(
        cls,
        shape: tuple[int, int],
        place: Callable[[Array, Array], tuple[Array, Array]],
        threads: int = WARP,
        product: Array | None = None,
    ) -> Fragment:
        """Build the table from `place(thread, slot) -> (row, column)`."""
        product = np.zeros(threads, int) if product is None else product
        slots = shape[0] * shape[1] * (int(product.max()) + 1) // threads
        thread, slot = np.indices((threads, slots))
        return cls(shape, frozen(np.stack(place(thread, slot), axis=-1)), frozen(product))

    @classmethod
    def held_at(cls, thread: Array, slot: Array, threads: int, slots: int) -> Fragment:
        """From the thread and the slot of each [row, column]. The other slots are not read."""
        thread, slot = np.broadcast_arrays(thread, slot)
        coords = np.full((threads, slots, 2), -1)
        coords[thread, slot] = np.moveaxis(np.indices(thread.shape), 0, -1)
        return cls((thread.shape[0], thread.shape[1]), frozen(coords), frozen(np.zeros(threads, int)))

    @property
    def threads(self) -> int:
        return int(self.coords.shape[0])

    @property
    def slots(self) -> int:
        return int(self.coords.shape[1])

    @cached_property
    def products(self) -> int:
        return int(self.product.max()) + 1

    @property
    def stacked_shape(self) -> tuple[int, int]:
        """The shape with the independent products one above the other."""
        return self.shape[0] * self.products, self.shape[1]

    @cached_property
    def positions(self) -> Array:
        """[thread, slot]: row-major position in the stacked matrix."""
        rows, columns = self.shape
        positions = (self.product[:, None] * rows + self.coords[..., 0]) * columns + self.coords[..., 1]
        return frozen(np.where(self.coords[..., 0] < 0, -1, positions))

    @cached_property
    def holders(self) -> Array:
        """[product, row, column]: thread * slots + slot of the first copy."""
        _, first = np.unique(self.positions, return_index=True)
        return frozen(first[-self.products * self.shape[0] * self.shape[1] :].reshape(self.products, *self.shape))

    @cached_property
    def formulas(self) -> dict[str, str]:
        """C for the row and the column of element `i`, and for the product where there are several."""
        tables = {"row": self.coords[..., 0], "column": self.coords[..., 1]}
        if self.products > 1:
            tables["product"] = self.product[:, None]
        names = "lane" if self.threads == WARP else "tid", "i"
        return {axis: text for axis, table in tables.items() if (text := affine_formula(table, names))}

    def gather(self, held: Array) -> Array:
        """[..., thread, slot] to [..., product, row, column]."""
        return held.reshape(*held.shape[:-2], self.positions.size).take(self.holders, axis=-1)

    def scatter(self, matrices: Array) -> Array:
        """[..., product, row, column] to [..., thread, slot]."""
        return matrices.reshape(*matrices.shape[:-3], self.holders.size).take(self.positions, axis=-1)
