"""Offers a scene its fixes, having run each, and writes out the code for one that was applied."""

import numpy as np

from mmaviz.analysis.fix_search import find_fixes
from mmaviz.analysis.fixes import (
    Fix,
    Ranking,
    accesses_of,
    bare,
    cute_layout,
    describe_mode,
    hardware_mode,
    has_conflicts,
    moves_of,
    why_fixed_in_place,
)
from mmaviz.errors import Error
from mmaviz.layout.formula import grouped
from mmaviz.machine.trace import MoveStep, Tile
from mmaviz.scene.addresses import formula_keys
from mmaviz.scene.build import Run, build
from mmaviz.scene.edits import with_fix
from mmaviz.scene.schema import Document
from mmaviz.scene.variables import expression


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
    if not any(access.conflicts for access in accesses):
        return Ranking()
    if reason := why_fixed_in_place(run.trace, tile):
        return Ranking(note=reason)
    found = find_fixes(tile, accesses, run.trace.arch)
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
    before, after = (moves_of(each, each.tiles[fix.tile.name]) for each in (run.trace, trace))
    if before.keys() != after.keys() or not all(
        np.array_equal(before[at].held.elements, after[at].held.elements) for at in before
    ):
        return "It would move other elements."
    if sum(access.wavefronts for access in accesses_of(trace, trace.tiles[fix.tile.name])) != fix.wavefronts:
        return "It costs more than was counted."
    return None


def fixed_code(run: Run, tile: Tile) -> str:
    """C for each load and store of the tile as it now is, for its other users, and its CuTe layout."""
    layout, moves = tile.layout, moves_of(run.trace, tile)
    lines = [f"auto swizzle = [](int i) {{ return {layout.swizzle.formula('i')}; }};"] if layout.swizzle else []
    lines += [f"{_access_code(run, tile, at)}  // {step.form.short_name}" for at, step in moves.items()]
    users = "any other access" if any(step.access.form.store for step in moves.values()) else "the writer"
    lines.append(f"int index = {_element_index(tile, 'row', 'column')};  // {users}, in {tile.dtype} elements")
    if layout.pitch and layout.pitch > layout.shape[not layout.by_columns]:
        lines.append(
            f"// Declare the tile with its padding: {tile.name}[{layout.shape[layout.by_columns]}][{layout.pitch}]"
        )
    cute = cute_layout(layout) or "no Swizzle<B,M,S> expresses this"
    return "\n".join([*lines, f"// CuTe: {cute}; {describe_mode(hardware_mode(layout, tile.dtype.bits))}"])


def _access_code(run: Run, tile: Tile, at: int) -> str:
    given = formula_keys(run.written[at])
    texts = [bare(str(getattr(run.written[at], key))) for key in given]
    if len(given) == 2:
        return f"int index{at + 1} = {_element_index(tile, *texts)};"
    if run.other and given == ("index",) and tile.layout.swizzle:
        earlier = bare(expression(run.other.written[at].index or 0)[0])
        if tile.layout.swizzle.formula(earlier) == texts[0]:
            return f"int index{at + 1} = swizzle({earlier});"
    return f"int {given[0]}{at + 1} = {texts[0]};"


def _element_index(tile: Tile, row: str, column: str) -> str:
    layout, terms = tile.layout, []
    for name, mode in ((grouped(row), layout.rows), (grouped(column), layout.columns)):
        below = 1
        for at, (size, stride) in enumerate(mode):
            terms.append(
                name
                + f" / {below}" * (below > 1)
                + f" % {size}" * (at + 1 < len(mode))
                + f" * {stride}" * (stride != 1)
            )
            below *= size
    offset = " + ".join(terms + [str(layout.start)] * bool(layout.start))
    return f"swizzle({offset})" if layout.swizzle else offset
