"""Searches for the layouts that take the most conflicts out of all the accesses of a tile."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from mmaviz.analysis.fixes import Fix, Ranking, batched, total_cost
from mmaviz.analysis.guess import swizzles, vector_length
from mmaviz.arrays import Array, distinct
from mmaviz.layout.swizzle import NO_SWIZZLE
from mmaviz.machine.banks import CAPACITY, LINE, WORD, Access, narrowest_phase, phase_costs
from mmaviz.machine.trace import Tile
from mmaviz.words import count
lazy from mmaviz.analysis.xor_solver import solve_xor

_MOST_OF_A_KIND = 4


class Limit(NamedTuple):
    """What another user of the tile asks of its layout."""

    allows: Callable[[Fix], bool]
    reason: str
    piece: int = 0
    """Bytes that a swizzle must keep together."""


def find_fixes(tile: Tile, accesses: Sequence[Access], arch: int, limits: Sequence[Limit] = ()) -> Ranking:
    """The best swizzles and paddings, each better than the tile as it is. Fewest wavefronts first, then least
    memory, then those that hardware knows.
    """
    batches = batched(accesses)
    now, ideal = total_cost(batches)
    if now == ideal:
        return Ranking()
    vector, old = _vector(tile, batches), tile.layout.swizzle
    if old and 1 << old.base < vector:
        return Ranking(note=f"No fix is offered: the tile's {old} splits the vectors that are moved.")
    room = (CAPACITY[arch] * 1024 - tile.base) * 8 // tile.dtype.bits
    tried: list[Fix] = []

    def best(options: list[Fix], below: int) -> list[Fix]:
        tried.extend(better := [fix for fix in _costed(tile, options, batches) if fix.wavefronts < below])
        better = [fix for fix in better if all(limit.allows(fix) for limit in limits)]
        costs = sorted(fix.wavefronts for fix in better)[:_MOST_OF_A_KIND]
        ranked = sorted((fix for fix in better if fix.wavefronts <= costs[-1]), key=_rank)
        checked = (fix for fix in ranked if fix.layout.span <= room and _holds(fix, batches))
        return list(islice(checked, _MOST_OF_A_KIND))

    reach = (tile.layout.span - 1).bit_length()
    named = [each for each in swizzles(vector, tile.dtype) if each.base + each.shift + each.bits <= reach]
    fixes = best([Fix(tile, swizzle) for swizzle in (NO_SWIZZLE, *named)], now)
    if (least := fixes[0].wavefronts if fixes else now) > ideal:
        piece = max([vector * tile.dtype.bits // 8, *(limit.piece for limit in limits)])
        fixes += best(_solved(tile, accesses, piece), least)[:1]
    fixes += best(_paddings(tile, vector)[1:], now)
    fixes = [replace(fix, before=now, ideal=ideal) for fix in sorted(fixes, key=_rank)]
    missed = [fix for fix in tried if not fixes or fix.wavefronts < fixes[0].wavefronts]
    if note := _ruled_out(missed, limits):
        return Ranking(tuple(fixes), note)
    if not fixes and any(fix.padding for fix in missed):
        return Ranking(
            note=f"No swizzle helps, and a padding that does would pass the {CAPACITY[arch]} KiB of a block."
        )
    return Ranking(tuple(fixes), _shortfall(fixes, ideal, accesses))


def pitch_sweep(tile: Tile, accesses: Sequence[Access]) -> list[Fix]:
    """The tile with no swizzle, at its own pitch and at each that keeps vectors aligned, until the banks repeat."""
    batches = batched(accesses)
    return _costed(tile, _paddings(tile, _vector(tile, batches)), batches)


def _rank(fix: Fix) -> tuple[int, int, bool]:
    return fix.wavefronts, fix.layout.span, fix.hardware_width is None


def _vector(tile: Tile, accesses: Sequence[Access]) -> int:
    """Elements that must stay together."""
    return max([8 // tile.dtype.bits, *(vector_length(access.form, tile.dtype) for access in accesses)])


def _paddings(tile: Tile, vector: int) -> list[Fix]:
    if not tile.layout.pitch or tile.layout.pitch % vector:
        return []
    return [Fix(tile, padding=padding) for padding in range(0, LINE * 8 // tile.dtype.bits + 1, vector)]


def _solved(tile: Tile, accesses: Sequence[Access], piece: int) -> list[Fix]:
    plain = [Fix(tile).addresses(access) - tile.base for access in accesses]
    solutions = solve_xor(accesses, plain, piece)
    return [Fix(tile, each.rescaled(4 - tile.dtype.bits.bit_length())) for each in solutions]


def _costed(tile: Tile, options: list[Fix], batches: Sequence[Access]) -> list[Fix]:
    totals = np.zeros(len(options), int)
    for batch in batches if options else ():
        totals += _wavefronts_under(options, tile, batch)
    return [replace(fix, wavefronts=int(total)) for fix, total in zip(options, totals, strict=True)]


def _wavefronts_under(options: list[Fix], tile: Tile, batch: Access) -> list[int]:
    """A relocation leaves every lane in its phase, so an option costs only a tally of each phase's banks."""
    bits, unit = tile.dtype.bits, max(WORD, batch.form.width)
    # Where two phases pair up, the first has the wavefronts of both.
    is_served = phase_costs(batch.form, batch.addresses, batch.active) > 0
    phases = (np.cumsum(is_served) - 1).repeat(narrowest_phase(batch.form))[batch.active.ravel()]
    phases, places = np.divmod(distinct(phases << 32 | batch.addresses[batch.active] - tile.base), 1 << 32)
    offsets, within = np.divmod(places * 8, bits)
    offsets, within = tile.layout.swizzle(offsets), within + tile.base * 8
    banks, total, found = LINE // unit, int(is_served.sum()), []
    for fix in options:
        pieces, own = (fix.from_unswizzled(offsets) * bits + within) // (8 * unit), phases
        if batch.form.width < WORD:  # lanes in one word are served together
            pairs = distinct(phases << 32 | pieces)
            own, pieces = pairs >> 32, pairs & 0xFFFFFFFF
        tally = np.bincount((pieces & banks - 1) * total + own, minlength=banks * total)
        found.append(int(tally.reshape(banks, total).max(axis=0).sum()))
    return found


def _holds(fix: Fix, batches: Sequence[Access]) -> bool:
    """Runs the accesses on the relocated tile: each must be aligned, find its elements and cost what was counted."""
    tile, wavefronts = fix.tile, 0
    if len(distinct(fix.layout.offsets)) < fix.layout.offsets.size:
        return False
    size = max(tile.layout.span, fix.layout.span) + LINE * 8
    before, after = np.full((2, size), -1)
    before[tile.layout.offsets] = after[fix.layout.offsets] = np.arange(tile.layout.offsets.size).reshape(
        tile.layout.shape
    )
    for access in batches:
        moved = Access(access.form, fix.addresses(access) * access.active, access.active)
        if (moved.addresses % access.form.width).any():
            return False
        if not np.array_equal(_found(before, tile, access), _found(after, tile, moved)):
            return False
        wavefronts += total_cost([moved])[0]
    return wavefronts == fix.wavefronts


def _found(memory: Array, tile: Tile, access: Access) -> Array:
    starts = (access.addresses[access.active] - tile.base) * 8 // tile.dtype.bits
    return np.asarray(memory.take(starts[:, None] + np.arange(vector_length(access.form, tile.dtype)), mode="clip"))


def _ruled_out(missed: list[Fix], limits: Sequence[Limit]) -> str:
    """Of the best fix that is not offered, if a limit is the cause."""
    for fix in sorted(missed, key=lambda fix: fix.wavefronts)[:1]:
        for limit in limits:
            if not limit.allows(fix):
                return f"“{fix.title}” would take {count(fix.wavefronts, 'wavefront')}, but {limit.reason}."
    return ""


def _shortfall(fixes: list[Fix], ideal: int, accesses: Sequence[Access]) -> str:
    if fixes and fixes[0].wavefronts == ideal:
        return ""
    widths = [max(WORD, access.form.width) for access in accesses]
    why = "the tile's accesses need different layouts" if len(accesses) > 1 else "the addresses are too irregular"
    if min(widths) < max(widths):
        why = f"the tile's {max(widths)}-byte vectors must stay whole and aligned"
    if fixes:
        return f"No padding or swizzle found reaches {count(ideal, 'wavefront')} in all: {why}."
    return f"No padding or swizzle found helps: {why}."
