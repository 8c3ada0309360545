"""Solves for a swizzle over GF(2).

An offset is (line, slot, place within a vector), and a swizzle adds M·line to the slot, for a bit matrix M. Two lanes
of one phase, in different lines and at the same place, then collide exactly when M·(line ^ line') = slot ^ slot'.
Each column of M settles the pairs whose lines differ in that bit and in none higher, so M is built a column at a time.
"""

from collections.abc import Sequence

import numpy as np

from mmaviz.arrays import Array
from mmaviz.layout.swizzle import XorSwizzle
from mmaviz.machine.banks import LINE, WORD, Access

_BEAM = 256
"""Partial matrices kept after each column."""
_ANSWERS = 8


def solve_xor(accesses: Sequence[Access], offsets: Sequence[Array], vector_bytes: int) -> list[XorSwizzle]:
    """Swizzles of byte offsets that leave the fewest colliding pairs, shortest first. `offsets` has each access's
    [lane] before any swizzle.
    """
    low, high = max(WORD, vector_bytes).bit_length() - 1, LINE.bit_length() - 1
    differences = np.concatenate([_differences(*each) for each in zip(accesses, offsets, strict=True)])
    differences, weights = np.unique(
        differences[(differences >= LINE) & (differences % (1 << low) == 0)], return_counts=True
    )
    lines, slots = differences >> high, differences % LINE >> low
    choices = 1 << (high - low)
    matrices, costs = np.zeros((1, 0), int), np.zeros(1)
    shifts = np.zeros(1, int)  # a bit for each shift in use, as each is a term of the formula
    for column in range(int(lines.max(initial=0)).bit_length()):
        settled = lines >> column == 1
        forbidden = np.tile(slots[settled], (len(matrices), 1))
        for earlier in range(column):
            forbidden ^= matrices[:, earlier, None] * (lines[settled] >> earlier & 1)
        places = forbidden + np.arange(len(matrices))[:, None] * choices
        added = np.bincount(places.ravel(), np.tile(weights[settled], len(matrices)), len(matrices) * choices)
        parents, values = np.divmod(np.arange(len(added)), choices)
        costs, shifts = costs[parents] + added, shifts[parents]
        for row in range(high - low):
            shifts = shifts | (values >> row & 1) << (high + column - low - row)
        terms = (shifts[:, None] >> np.arange(32) & 1).sum(axis=1)
        # A column that no pair reads stays zero, or its copies would crowd out the real alternatives.
        useful = np.flatnonzero((values == 0) | (lines >> column & 1).any())
        kept = useful[np.lexsort((terms[useful], costs[useful]))][:_BEAM]
        matrices, costs, shifts = np.column_stack([matrices[parents[kept]], values[kept]]), costs[kept], shifts[kept]
    return [_swizzle(matrix, low, high) for matrix in matrices[:_ANSWERS] if matrix.any()]


def _differences(access: Access, offsets: Array) -> Array:
    """The XOR of the words of each two lanes that are served together."""
    together = (access.phase[:, None] == access.phase) & access.active[:, None] & access.active
    return np.asarray((offsets[:, None] ^ offsets)[np.triu(together, 1)] // WORD * WORD)


def _swizzle(matrix: Array, low: int, high: int) -> XorSwizzle:
    masks: dict[int, int] = {}
    for column, value in enumerate(matrix.tolist()):
        for bit in range(low, high):
            if value >> (bit - low) & 1:
                masks[high + column - bit] = masks.get(high + column - bit, 0) | 1 << bit
    return XorSwizzle(tuple(sorted(masks.items())))
