"""The beats of one k step of a block tile: A and B reach the warps' registers, then the atoms run."""

import numpy as np

from mmaviz.analysis.block import k_step
from mmaviz.analysis.naming import register_span
from mmaviz.arrays import Array
from mmaviz.figure.grid import Grid
from mmaviz.figure.stories.parts import equal_runs
from mmaviz.figure.story import EMPTY, Story, Timing
from mmaviz.machine.trace import MultiplyStep, Trace
from mmaviz.words import count, numbered, ranges

_MOST_LOADS, _MOST_MULTIPLIES = 4, 16


def block_story(step: MultiplyStep, trace: Trace) -> Story:
    at = k_step(step, trace)
    form, captions = at.form, list[str]()
    beats = np.full(trace.matrices.size + 1, -1)
    down, across = form.repeats

    def span(role: str, atoms: Array) -> str:
        each = form.atom.operands[role].registers
        return register_span(step.registers[role], atoms[:, None] * each + np.arange(each))

    for role, atoms, most in (
        ("a", down, _MOST_LOADS),
        ("b", across, _MOST_LOADS),
        ("d", down * across, _MOST_MULTIPLIES),
    ):
        held, groups = step.registers[role], equal_runs(atoms, most)
        beats[held.elements] = len(captions) + groups.repeat(held.elements.shape[1] // atoms)
        for group in range(groups[-1] + 1):
            own = np.flatnonzero(groups == group)
            if role == "d":
                captions.append(
                    f"Each warp runs {numbered('atom', own + 1)} of {atoms}: {span('a', own // across)} times "
                    f"{span('b', own % across)}, into {span('d', own)}."
                )
                continue
            size, line = (form.atom.m, "row") if role == "a" else (form.atom.n, "column")
            sharers = len(form.sharers(role))
            copies = f"; the {sharers} warps of a {line} take the same" * (sharers > 1)
            captions.append(
                f"Each warp takes {line}s {own[0] * size}–{(own[-1] + 1) * size - 1} of its part of {role.upper()}, "
                f"for k = {ranges(at.k)}, into {span(role, own)}{copies}."
            )

    def timing(grid: Grid) -> Timing:
        place, _, role = grid.place.partition(" ")
        own = beats[grid.cells["element"]]
        if place == "registers" and role in ("a", "b"):
            return Timing(own, EMPTY, f"tile {role}")
        return Timing(own, outlined=True)

    summary = (
        f"k = {ranges(at.k)} of {at.whole['a'].shape[1]}: each warp multiplies its rows of A by its columns of B "
        f"in {count(down * across, form.shape_name + ' atom')}, and leaves the sums in "
        f"{register_span(step.registers['d'])}."
    )
    return Story(summary, captions, timing)
