"""The beats of a copy of a whole matrix."""

import numpy as np

from mmaviz.analysis.naming import place_name, register_span
from mmaviz.figure.grid import Grid
from mmaviz.figure.stories.parts import by_element, equal_runs, part_name
from mmaviz.figure.story import EMPTY, NEVER, Story, Timing
from mmaviz.machine.data import ByElement
from mmaviz.machine.trace import (
    CopyStep,
    Trace,
)
from mmaviz.words import numbered


def copy_story(step: CopyStep, trace: Trace) -> Story:
    path = f"from {place_name(step, 'a')} to {place_name(step, 'd')}"
    table, captions = (_by_register if step.registers else _by_line)(step, trace, path)
    source = "registers a" if "a" in step.registers else "memory a"

    def timing(grid: Grid) -> Timing:
        beats = table[grid.cells["element"]]
        if grid.place in ("registers d", "memory d"):
            return Timing(beats, EMPTY, source)
        return Timing(np.where(beats < 0, NEVER, beats))

    return Story(f"{step.form.short_name}: {step.form.summary}.", captions, timing)


def _by_register(step: CopyStep, trace: Trace, path: str) -> tuple[ByElement, list[str]]:
    role = "a" if "a" in step.registers else "d"
    held, coords = step.registers[role], step.operands[role].fragment.coords
    groups = equal_runs(len(held.names), 8)
    beats = groups.repeat(held.per_register)
    captions = [
        f"{part_name(coords[:, beats == group], 'the matrix')} go {path}, "
        f"as {register_span(held, np.flatnonzero(groups == group))}."
        for group in range(groups[-1] + 1)
    ]
    # Backwards, so that an element which is held twice moves with its first copy.
    return by_element(trace, held.elements[:, ::-1], beats[::-1]), captions


def _by_line(step: CopyStep, trace: Trace, path: str) -> tuple[ByElement, list[str]]:
    elements, (most, noun) = step.elements("a")[0], (16, "row") if step.stored["a"].lanes is None else (8, "lane")
    groups = equal_runs(len(elements), most)
    captions = [
        f"The data of {numbered(noun, np.flatnonzero(groups == group))} goes {path}. The order is illustrative."
        for group in range(groups[-1] + 1)
    ]
    return by_element(trace, elements, groups[:, None]), captions
