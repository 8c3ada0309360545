"""The beats of a bare layout or a conversion."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.figure.grid import Grid
from mmaviz.figure.stories.parts import by_element, equal_runs, whole
from mmaviz.figure.story import EMPTY, NEVER, Story, Timing
from mmaviz.machine.trace import (
    LayoutStep,
    Stored,
    Trace,
)
from mmaviz.words import count, numbered


def layout_story(step: LayoutStep, trace: Trace) -> Story:
    return _placing(step.stored["a"], trace) if "a" in step.stored else _dealing(step)


def _placing(stored: Stored, trace: Trace) -> Story:
    groups = equal_runs(len(stored.slots), 8)
    table = by_element(trace, stored.elements, groups[:, None])

    def timing(grid: Grid) -> Timing:
        beats = table[grid.cells["element"]]
        return Timing(beats, EMPTY, "tile a") if grid.place == "memory a" else Timing(beats)

    captions = [
        f"The layout puts {numbered('row', np.flatnonzero(groups == group))} in memory."
        for group in range(groups[-1] + 1)
    ]
    return Story("The layout gives each element of the tile its offset in memory.", captions, timing)


def _dealing(step: LayoutStep) -> Story:
    role = "d" if "d" in step.registers else "a"
    held = step.registers[role]
    groups = equal_runs(len(held.names), 8)
    beats, captions = groups.repeat(held.per_register), []
    for group in range(groups[-1] + 1):
        origin = _origin(held.elements[:, beats == group], step.registers["a"].elements) if role == "d" else ""
        captions.append(f"Each thread fills its {numbered('register', np.flatnonzero(groups == group))}{origin}.")

    def timing(grid: Grid) -> Timing:
        if grid.place == f"registers {role}":
            return Timing(np.broadcast_to(beats, grid.cells.shape), EMPTY, "registers a" if role == "d" else "tile a")
        return Timing(whole(grid, NEVER if grid.place == "tile d" else -1))

    holding = f"Each thread holds {count(step.layouts[0].coords.shape[1], 'element')} of the tile."
    return Story(step.facts if role == "d" else holding, captions, timing)


def _origin(wanted: Array, source: Array) -> str:
    """From the elements [thread, slot] that the threads are to have, and those that they have."""
    keys = [each.astype(np.int64) * 2048 + np.arange(len(each))[:, None] for each in (wanted, source)]
    foreign = int(np.count_nonzero((wanted >= 0) & ~np.isin(keys[0], keys[1])))
    return f"; {count(foreign, 'element')} must come from another lane" if foreign else ", with what it holds already"
