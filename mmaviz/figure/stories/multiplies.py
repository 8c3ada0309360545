"""The beats of a multiply: its operands arrive, k is swept, and the results go to their places."""

import numpy as np

from mmaviz.analysis.naming import span
from mmaviz.arrays import Array
from mmaviz.figure.grid import Grid
from mmaviz.figure.stories.parts import by_element, equal_runs, part_name, whole
from mmaviz.figure.story import EMPTY, Story, Timing
from mmaviz.isa.targets import TENSOR_COLUMNS
from mmaviz.layout.formula import affine_formula
from mmaviz.layout.fragment import WARP
from mmaviz.machine.data import ByElement
from mmaviz.machine.trace import (
    MultiplyStep,
    Trace,
)
from mmaviz.words import count, numbered, ranges


def multiply_story(step: MultiplyStep, trace: Trace) -> Story:
    form, script = step.mma, _Script(step)
    for role in sorted(step.roles, key=lambda role: (len(role), role)):
        script.bring(role)
    sweeps = script.sweep()
    script.plans["tile d"] = np.array(len(script.captions)), None
    ending = script.return_to_lanes() if "d" in step.registers else script.return_to_tensor_memory(trace)

    def timing(grid: Grid) -> Timing:
        if grid.place not in script.plans:
            return Timing(whole(grid, -1))
        plan, source = script.plans[grid.place]
        beats = plan[grid.cells["element"]] if isinstance(plan, ByElement) else np.broadcast_to(plan, grid.cells.shape)
        return Timing(beats, EMPTY, source)

    who = "warp" if form.threads == WARP else "warpgroup" if step.registers else "tensor core"
    verb = "computes" if form.has_quad_pairs else "multiplies"
    return Story(f"The {who} {verb} {form.summary}; {ending}.", script.captions, timing, sweeps)


class _Script:
    """Adds beat after beat."""

    def __init__(self, step: MultiplyStep) -> None:
        self.step, self.form = step, step.mma
        self.captions: list[str] = []
        self.plans: dict[str, tuple[Array | ByElement, str | None]] = {}
        """For each place that starts empty: the beats of its columns or its elements, and where they come from."""

    def bring(self, role: str) -> None:
        step, beat = self.step, np.array(len(self.captions))
        if role in step.stored and (descriptor := step.stored[role].descriptor):
            size = step.stored[role].slots.size * step.dtype(role).bits // 8
            self.plans[f"tile {role}"] = beat, f"memory {role}"
            self.captions.append(
                f"The descriptor {descriptor} gathers the {size:,} bytes of {role.upper()} from shared memory."
            )
        elif role in step.registers and len(role) > 1:
            lanes = numbered("lane", np.flatnonzero((step.registers[role].elements >= 0).any(axis=1)))
            factors = f"scale factors of {role[-1].upper()}"
            what = "metadata, a nibble for each chunk of a row" if role == "metadata" else factors
            self.plans[f"registers {role}"] = beat, f"tile {role}"
            self.captions.append(f"Only {lanes} supply the {what}.")
        elif role in step.registers and step.registers[role].dealt:
            self._by_register(role, 1 if role == "c" else 4, "each lane takes its")

    def sweep(self) -> dict[int, slice]:
        """The range of k in each of its beats."""
        form, stride, sweeps = self.form, max(1, self.form.k // 8), {}
        for start in range(0, form.k, stride):
            some = f"{'s' * (stride > 1)} {ranges(range(start, start + stride))}"
            progress = f"{count(start + stride, 'product')} of {form.k} for every element of D"
            effect = "only the elements that A keeps make products" if form.sparse else progress
            sweeps[len(self.captions)] = slice(start, start + stride)
            self.captions.append(f"Column{some} of A meet{'s' * (stride == 1)} row{some} of B: {effect}.")
        return sweeps

    def return_to_lanes(self) -> str:
        """Returns how the summary ends."""
        most = 2 if len(self.step.registers["d"].names) <= 8 else 8
        self._by_register("d", most, "the results return to the lanes as")
        return f"each lane ends with {count(self.step.operands['d'].fragment.slots, 'element')} of D"

    def return_to_tensor_memory(self, trace: Trace) -> str:
        step, beats = self.step, len(self.captions) + equal_runs(self.form.m, 4)
        lanes = step.stored["d"].slots[:, 0] * step.dtype("d").bits // 32 // TENSOR_COLUMNS
        self.plans["memory d"] = by_element(trace, step.result.ids, beats[:, None]), "tile d"
        self.captions += [
            f"{numbered('row', rows).capitalize()} of D go to {numbered('lane', lanes[rows])} of tensor memory."
            for rows in np.split(np.arange(self.form.m), 4)
        ]
        return f"row r of D ends in lane {affine_formula(lanes, ['r'])} of tensor memory"

    def _by_register(self, role: str, most: int, deed: str) -> None:
        """A beat for each of up to `most` groups of the operand's registers."""
        held, coords = self.step.registers[role], self.step.operands[role].fragment.coords
        groups = equal_runs(len(held.names), most).repeat(held.per_register)
        name = "the packed A" if role == "a" and self.form.sparse else role.upper()
        self.plans[f"registers {role}"] = len(self.captions) + groups, f"tile {role}"
        for group in range(groups[-1] + 1):
            slots = np.flatnonzero(groups == group)
            elements = span([f"{role}{slot}" for slot in slots])
            self.captions.append(f"{part_name(coords[:, slots], name)}: {deed} {elements}.")
