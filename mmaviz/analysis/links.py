"""How the steps of a trace connect, found by following the elements' identities."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.machine.trace import MoveStep, MultiplyStep, Step, Trace


def touches(step: Step, roles: str, elements: Array) -> bool:
    wanted = elements[elements >= 0]
    return any(np.isin(step.registers[role].elements, wanted).any() for role in roles if role in step.registers)


def related_multiply(trace: Trace, index: int) -> MultiplyStep | None:
    """The step itself, the multiply that a load feeds, or the one whose result a store writes."""
    step = trace.steps[index]
    if not isinstance(step, MoveStep):
        return step if isinstance(step, MultiplyStep) else None
    others, roles = (trace.steps[:index][::-1], "d") if step.access.form.store else (trace.steps[index + 1 :], "abc")
    multiplies = (other for other in others if isinstance(other, MultiplyStep))
    return next((other for other in multiplies if touches(other, roles, step.held.elements)), None)


def feeding_loads(trace: Trace, index: int) -> list[MoveStep]:
    """The loads that last filled the registers which the step reads."""
    sources = [held for role, held in trace.steps[index].registers.items() if role != "d" and not held.dealt]
    wanted = {name for held in sources for name in held.names}
    loads: list[MoveStep] = []
    for step in reversed(trace.steps[:index]):
        written = wanted.intersection(step.registers["d"].names if "d" in step.registers else ())
        wanted -= written
        if written and isinstance(step, MoveStep):
            loads.insert(0, step)
    return loads


def contributors(step: MultiplyStep, results: Array) -> Array:
    """The elements of A, B and C that go into those of `results` which this step computes."""
    chosen = np.isin(step.elements("d"), results)
    a, b, c = (step.elements(role) for role in "abc")
    return np.concatenate([a[chosen.any(axis=2)].ravel(), b.swapaxes(1, 2)[chosen.any(axis=1)].ravel(), c[chosen]])


def fed_results(step: MultiplyStep, element: int) -> Array:
    """The elements of D that an element of A, B or C goes into."""
    a, b, c = (step.elements(role) == element for role in "abc")
    return np.asarray(step.elements("d")[a.any(axis=2)[:, :, None] | b.any(axis=1)[:, None, :] | c])
