"""From a run's tags to the identities of a picture."""

from dataclasses import replace

import numpy as np

from mmaviz.analysis.kernel.product import Product
from mmaviz.arrays import Array
from mmaviz.isa.types import U8, U16, U32, U64, ElementType
from mmaviz.machine.data import NOTHING, Matrices, Matrix
from mmaviz.machine.formats import unsigned
from mmaviz.ptx.addresses import FIRST_ARRAY
from mmaviz.ptx.recording import Recording
from mmaviz.ptx.run import Outcome
from mmaviz.ptx.tags import is_element, is_sum

PLAIN_TYPES = {each.bits // 8: each for each in (U8, U16, U32, U64)}
"""By size, for bits of which no more is known."""


class Outputs:
    """The arrays as the run leaves them. A sum has the name of the place where it is `meant` to be, or else is."""

    def __init__(self, outcome: Outcome, recording: Recording, meant: Product | None = None) -> None:
        self.meant = meant
        given, self.memory = outcome.launch.arguments.matrices, outcome.memory
        self.matrices = Matrices(list(given.all), given.size)
        self.written: dict[int, Matrix] = {}
        """By region."""
        for region in sorted(each for each in outcome.tally.written if each >= FIRST_ARRAY):
            before = given.all[region - FIRST_ARRAY]
            final = self.memory.raw[self.memory.span(region)].view(unsigned(before.dtype.bits)).reshape(before.shape)
            if region in outcome.tally.read:
                self.written[region] = self.matrices.add(f"{before.name}_out", before.dtype, final)
            else:
                self.written[region] = self.matrices.all[region - FIRST_ARRAY] = replace(before, patterns=final)
        found = [(np.zeros(0, np.int32), np.zeros(0, np.int64))]
        for step in recording.steps:
            for each in step.stretches:
                if each.writes and (matrix := self.written.get(each.region)):
                    size = matrix.dtype.bits // 8
                    places = (each.addresses[:, None] + np.arange(0, each.tags.shape[1], size)) // size
                    found.append((each.tags[:, ::size].ravel(), matrix.first + places.ravel()))
        tags, elements = map(np.concatenate, zip(*found, strict=True))
        sums, first = np.unique(np.where(is_sum(tags), tags, NOTHING), return_index=True)
        sums, first = sums[sums >= 0], first[sums >= 0]
        self._sums: Array = np.r_[sums, (1 << 31) - 1]
        self._elements: Array = np.r_[elements[first], NOTHING]

    def identities(self, tags: Array) -> Array:
        """NOTHING for what has no name."""
        at = np.searchsorted(self._sums, tags)
        summed = np.where(self._sums[at] == tags, self._elements[at], NOTHING)
        found: Array = np.where(is_element(tags), tags, summed)
        if not self.meant or self.meant.region not in self.written:
            return found
        homes = self.meant.places_of(tags)
        return np.where(homes >= 0, homes - self.meant.c.matrix.first + self.written[self.meant.region].first, found)

    def tag_of(self, element: int) -> int:
        """For an element of an output, that of what was stored there."""
        for region, matrix in self.written.items():
            if 0 <= element - matrix.first < matrix.patterns.size:
                return int(
                    self.memory.tags[self.memory.starts[region] + (element - matrix.first) * matrix.dtype.bits // 8]
                )
        return element

    def dtype(self, tags: Array, hint: ElementType | None = None) -> ElementType:
        """Of the elements in bytes [row, byte], from how far their tags run."""
        size = next(
            size
            for size in (8, 4, 2, 1)
            if not tags.shape[1] % size and not np.diff(tags.reshape(-1, size), axis=1).any()
        )
        named = self.identities(tags[tags >= 0][:: max(1, tags.size // 64)])
        own = self.matrices.locate(named.max())[0].dtype if named.max(initial=NOTHING) >= 0 else None
        fitting = [each for each in (own, hint) if each and each.bits == 8 * size]
        return next(iter(fitting), hint if hint and hint.bits < 8 * size else PLAIN_TYPES[size])


class Names:
    """One picture's identities. What has no name of its own gets one that holds for this picture."""

    def __init__(self, outputs: Outputs) -> None:
        self.outputs = outputs
        self.matrices = Matrices(list(outputs.matrices.all), outputs.matrices.size)
        self._tags: dict[int, Array] = {}

    def local(self, name: str, dtype: ElementType, patterns: Array, tags: Array) -> Array:
        """The identities of a new matrix."""
        matrix = self.matrices.add(name, dtype, patterns)
        self.remember(matrix, tags)
        return matrix.ids

    def remember(self, matrix: Matrix, tags: Array) -> None:
        self._tags[matrix.first] = tags

    def filled(self, name: str, dtype: ElementType, patterns: Array, tags: Array, wanted: Array | bool = True) -> Array:
        """Identities [row, column], with local ones for the nameless that are `wanted`."""
        found = self.outputs.identities(tags)
        missing = (found < 0) & wanted
        return np.where(missing, self.local(name, dtype, patterns, tags), found) if missing.any() else found

    def tag_of(self, element: int) -> int:
        matrix, row, column = self.matrices.locate(element)
        return (
            int(self._tags[matrix.first][row, column]) if matrix.first in self._tags else self.outputs.tag_of(element)
        )
