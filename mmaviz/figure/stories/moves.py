"""The beats of a load or a store: one for each wavefront."""

import numpy as np

from mmaviz.analysis.naming import register_span, tile_name
from mmaviz.figure.grid import Grid
from mmaviz.figure.story import EMPTY, NEVER, Story, Timing
from mmaviz.isa.moves import LaneMove
from mmaviz.machine.trace import (
    MoveStep,
)
from mmaviz.words import count, numbered


def move_story(step: MoveStep) -> Story:
    access, store = step.access, step.access.form.store
    moved = step.held.elements[step.slot_suppliers >= 0]

    def timing(grid: Grid) -> Timing:
        wavefronts = grid.cells["wavefront"]
        beats = np.where(wavefronts >= 0, wavefronts, NEVER)
        if grid.place == "memory" and store and (wavefronts >= 0).any():
            return Timing(wavefronts, EMPTY, "registers a", outlined=True)
        if grid.place == "memory":
            return Timing(beats, outlined=True)
        if grid.place == "banks":
            return Timing(np.broadcast_to(np.arange(len(beats))[:, None], beats.shape), outlined=True)
        if grid.place == "registers d":
            return Timing(wavefronts, EMPTY, "memory")
        beats = np.where(np.isin(grid.cells["element"], moved), beats, NEVER)
        return Timing(beats, outlined=store and grid.place == "registers a")

    captions = [_wavefront_caption(step, wavefront) for wavefront in range(access.wavefronts)]
    size = count(int(access.active.sum()) * access.form.width, "byte")
    registers, tile = register_span(step.held), tile_name(step.tile)
    path = f"from {registers} to {tile}" if store else f"of {tile} into {registers}"
    summary = f"{access.form.short_name} moves {size} {path} in {count(access.wavefronts, 'wavefront')}."
    return Story(summary, captions or ["No lane is active, so nothing moves."], timing)


def _wavefront_caption(step: MoveStep, wavefront: int) -> str:
    access = step.access
    served = np.flatnonzero(access.wavefront == wavefront)
    lanes, slots = np.nonzero(step.slot_wavefronts == wavefront)
    registers = register_span(step.held, slots // step.held.per_register)
    if isinstance(access.form, LaneMove):
        verb = ("store" if access.form.store else "load") + "s" * (len(served) == 1)
        what = f"{numbered('lane', served)} {verb} {registers} through {numbered('bank', access.banks[served].ravel())}"
    else:
        verb = ("leave" if access.form.store else "land") + "s" * (len(served) == 1) + " in" * (not access.form.store)
        rows = f"{numbered('row', served % 8)} of matrix {served[0] // 8}"
        what = f"{rows}, addressed by {numbered('lane', served)}, {verb} {registers} of {numbered('lane', lanes)}"
    return f"Wavefront {wavefront + 1} of {access.wavefronts}: {what}."
