"""Searches for the layouts that take the most conflicts out of all the accesses of a tile."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from msgspec.structs import replace

from mmaviz.analysis.fixes import Fix, Ranking
from mmaviz.analysis.guess import swizzles, vector_length
from mmaviz.analysis.xor_solver import solve_xor
from mmaviz.arrays import Array, distinct
from mmaviz.layout.swizzle import NO_SWIZZLE
from mmaviz.machine.banks import CAPACITY, LINE, WORD, Access, count_wavefronts
from mmaviz.machine.trace import Tile
from mmaviz.words import count

_MOST_OF_A_KIND = 4


def find_fixes(tile: Tile, accesses: Sequence[Access], arch: int) -> Ranking:
    """The best swizzles and paddings, each better than the tile as it is. Fewest wavefronts first, then least
    memory, then those that hardware knows.
    """
    now, ideal = sum(access.wavefronts for access in accesses), sum(access.ideal for access in accesses)
    if now == ideal:
        return Ranking()
    vector, old = _vector(tile, accesses), tile.layout.swizzle
    if old and 1 << old.base < vector:
        return Ranking(note=f"No fix is offered: the tile's {old} splits the vectors that are moved.")
    room = (CAPACITY[arch] * 1024 - tile.base) * 8 // tile.dtype.bits

    def best(options: list[Fix], below: int) -> list[Fix]:
        better = [fix for fix in _costed(options, accesses) if fix.wavefronts < below]
        costs = sorted(fix.wavefronts for fix in better)[:_MOST_OF_A_KIND]
        ranked = sorted((fix for fix in better if fix.wavefronts <= costs[-1]), key=_rank)
        checked = (fix for fix in ranked if fix.layout.span <= room and _holds(fix, accesses))
        return list(islice(checked, _MOST_OF_A_KIND))

    reach = (tile.layout.span - 1).bit_length()
    named = [each for each in swizzles(vector, tile.dtype) if each.base + each.shift + each.bits <= reach]
    fixes = best([Fix(tile, swizzle) for swizzle in (NO_SWIZZLE, *named)], now)
    if (least := fixes[0].wavefronts if fixes else now) > ideal:
        fixes += best(_solved(tile, accesses, vector), least)[:1]
    paddings = _paddings(tile, vector)[1:]
    fixes += best(paddings, now)
    fixes = [replace(fix, before=now, ideal=ideal) for fix in sorted(fixes, key=_rank)]
    if not fixes and any(fix.wavefronts < now for fix in _costed(paddings, accesses)):
        return Ranking(
            note=f"No swizzle helps, and a padding that does would pass the {CAPACITY[arch]} KiB of a block."
        )
    return Ranking(tuple(fixes), _shortfall(fixes, ideal, accesses))


def pitch_sweep(tile: Tile, accesses: Sequence[Access]) -> list[Fix]:
    """The tile with no swizzle, at its own pitch and at each that keeps vectors aligned, until the banks repeat."""
    return _costed(_paddings(tile, _vector(tile, accesses)), accesses)


def _rank(fix: Fix) -> tuple[int, int, bool]:
    return fix.wavefronts, fix.layout.span, fix.hardware_width is None


def _vector(tile: Tile, accesses: Sequence[Access]) -> int:
    """Elements that must stay together."""
    return max([8 // tile.dtype.bits, *(vector_length(access.form, tile.dtype) for access in accesses)])


def _paddings(tile: Tile, vector: int) -> list[Fix]:
    if not tile.layout.pitch or tile.layout.pitch % vector:
        return []
    return [Fix(tile, padding=padding) for padding in range(0, LINE * 8 // tile.dtype.bits + 1, vector)]


def _solved(tile: Tile, accesses: Sequence[Access], vector: int) -> list[Fix]:
    plain = [Fix(tile).addresses(access) - tile.base for access in accesses]
    solutions = solve_xor(accesses, plain, vector * tile.dtype.bits // 8)
    return [Fix(tile, each.rescaled(4 - tile.dtype.bits.bit_length())) for each in solutions]


def _costed(options: list[Fix], accesses: Sequence[Access]) -> list[Fix]:
    totals = np.zeros(len(options), int)
    for access in accesses if options else ():
        totals += count_wavefronts(access.form, np.stack([fix.addresses(access) for fix in options]), access.active)
    return [replace(fix, wavefronts=int(total)) for fix, total in zip(options, totals, strict=True)]


def _holds(fix: Fix, accesses: Sequence[Access]) -> bool:
    """Runs the accesses on the relocated tile: each must be aligned, find its elements and cost what was counted."""
    tile, wavefronts = fix.tile, 0
    if len(distinct(fix.layout.offsets)) < fix.layout.offsets.size:
        return False
    size = max(tile.layout.span, fix.layout.span) + LINE * 8
    before, after = np.full((2, size), -1)
    before[tile.layout.offsets] = after[fix.layout.offsets] = np.arange(tile.layout.offsets.size).reshape(
        tile.layout.shape
    )
    for access in accesses:
        moved = Access(access.form, fix.addresses(access) * access.active, access.active)
        if (moved.addresses % access.form.width).any():
            return False
        if not np.array_equal(_found(before, tile, access), _found(after, tile, moved)):
            return False
        wavefronts += moved.wavefronts
    return wavefronts == fix.wavefronts


def _found(memory: Array, tile: Tile, access: Access) -> Array:
    starts = (access.addresses[access.active] - tile.base) * 8 // tile.dtype.bits
    return np.asarray(memory.take(starts[:, None] + np.arange(vector_length(access.form, tile.dtype)), mode="clip"))


def _shortfall(fixes: list[Fix], ideal: int, accesses: Sequence[Access]) -> str:
    if fixes and fixes[0].wavefronts == ideal:
        return ""
    widths = [max(WORD, access.form.width) for access in accesses]
    why = "the tile's accesses need different layouts" if len(accesses) > 1 else "the addresses are too irregular"
    if min(widths) < max(widths):
        why = f"the tile's {max(widths)}-byte vectors must stay whole and aligned"
    if fixes:
        return f"No padding or swizzle found reaches {count(ideal, 'wavefront')}: {why}."
    return f"No padding or swizzle found helps: {why}."
