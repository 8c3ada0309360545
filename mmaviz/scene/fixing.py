"""Offers a scene its fixes, having run each."""

from copy import replace

import numpy as np

from mmaviz.analysis.fix_search import find_fixes
from mmaviz.analysis.fixes import Fix, Ranking, accesses_of, batched, has_conflicts, total_cost
from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.layout.tile import TableLayout
from mmaviz.machine.trace import MoveStep, Tile, Trace
from mmaviz.scene.build import Run, build
from mmaviz.scene.edits import with_fix
from mmaviz.scene.schema import Document
lazy from mmaviz.analysis.fix_limits import limits_of
lazy from mmaviz.notation.strides import tile_of


def tile_to_fix(run: Run, step: int | None) -> Tile | None:
    """That of a step, counted from 1; or else the first with a conflict."""
    moves = {at + 1: each for at, each in enumerate(run.trace.steps) if isinstance(each, MoveStep)}
    if step is None:
        return next((each.tile for each in moves.values() if has_conflicts(each)), None)
    if step not in moves:
        raise Error(f"Step {step} is not a load or a store of shared memory with an address from each lane.")
    return moves[step].tile


def scene_fixes(document: Document, run: Run, tile: Tile) -> Ranking:
    """Those under which the whole scene still runs, moves the same elements and costs what was counted."""
    accesses = accesses_of(run.trace, tile)
    wavefronts, ideal = total_cost(batched(accesses))
    if wavefronts == ideal:
        return Ranking()
    try:
        limits = limits_of(run.trace, tile)
    except Error as error:
        return Ranking(note=str(error))
    strides = tile_of(tile.layout.offsets) if isinstance(tile.layout, TableLayout) else tile.layout
    if strides is None:
        return Ranking(note=f"No fix is searched for: no strides and swizzle describe tile {tile.name}.")
    found = find_fixes(replace(tile, layout=strides), accesses, run.trace.arch, limits)
    found = replace(found, fixes=tuple(replace(fix, tile=tile, strides=strides) for fix in found.fixes))
    faults = [_fault(document, run, fix) for fix in found.fixes]
    fixes = tuple(fix for fix, fault in zip(found.fixes, faults, strict=True) if not fault)
    if faults and faults[0] and not (fixes and fixes[0].wavefronts == found.fixes[0].wavefronts):
        return Ranking(fixes, f"“{found.fixes[0].title}” would help, but is not offered. {faults[0]}")
    return Ranking(fixes, found.note)


def _fault(document: Document, run: Run, fix: Fix) -> str | None:
    try:
        trace = build(with_fix(document, run, fix)).trace
    except Error as error:
        return str(error)
    if not all(map(np.array_equal, _moved(run.trace), _moved(trace), strict=True)):
        return "It would move other elements."
    if total_cost(batched(accesses_of(trace, trace.tiles[fix.tile.name])))[0] != fix.wavefronts:
        return "It costs more than was counted."
    return None


def _moved(trace: Trace) -> list[Array]:
    held = [each.elements for step in trace.steps for each in step.registers.values()]
    return held + [each.elements for step in trace.steps for each in step.stored.values()]
