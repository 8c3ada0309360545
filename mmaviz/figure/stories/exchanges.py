"""The beats of the steps that stay within the registers."""

import numpy as np

from mmaviz.analysis.naming import register_span
from mmaviz.figure.grid import Grid
from mmaviz.figure.stories.parts import by_element, whole
from mmaviz.figure.story import EMPTY, Story, Timing
from mmaviz.machine.trace import (
    PackStep,
    Trace,
)
from mmaviz.words import numbered


def transpose_story() -> Story:
    def timing(grid: Grid) -> Timing:
        rows = grid.cells["lane"] // 4
        if grid.place.endswith(" d"):
            return Timing(rows, EMPTY, grid.place[:-1] + "a" if grid.place == "registers d" else None)
        return Timing(whole(grid, -1))

    captions = [
        f"Column {group} of the matrix gathers in {numbered('lane', range(4 * group, 4 * group + 4))}."
        for group in range(8)
    ]
    return Story("Each group of four lanes gives up a row of the 8×8 matrix and receives a column.", captions, timing)


def pack_story(step: PackStep, trace: Trace) -> Story:
    source, packed = step.registers["a"], step.registers["d"]
    registers = np.arange(len(source.names)) // packed.per_register
    beats = by_element(trace, packed.elements, registers)

    def timing(grid: Grid) -> Timing:
        if not grid.place.endswith(" d"):
            return Timing(whole(grid, -1))
        return Timing(beats[grid.cells["element"]], EMPTY, "registers a" if grid.place == "registers d" else None)

    captions = [
        f"{register_span(source, np.flatnonzero(registers == at))} round to {packed.dtype} and fill {name}."
        for at, name in enumerate(packed.names)
    ]
    return Story(
        f"Each lane rounds its own {len(source.names)} values to {packed.dtype}; none changes lane.", captions, timing
    )
