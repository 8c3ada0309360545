"""How the steps of a trace connect, found by following the elements' identities."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.layout.fragment import WARP
from mmaviz.machine.data import NOTHING
from mmaviz.machine.trace import MoveStep, MultiplyStep, Step, Trace


def positions(table: Array, elements: Array) -> Array:
    """Where each element first is in a flat table, or NOTHING."""
    order = np.argsort(table, kind="stable")
    found = order[np.searchsorted(table, elements, sorter=order).clip(max=len(order) - 1)]
    return np.asarray(np.where((table[found] == elements) & (elements >= 0), found, NOTHING))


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


def logical_a(step: MultiplyStep) -> Array:
    """[product, row, k]: the elements of A by their k. Where a sparse A has a zero that no tile gave it, NOTHING."""
    if step.logical:
        return step.logical.ids[None]
    elements = np.full((*step.kept.shape[:2], step.mma.k), NOTHING)
    np.put_along_axis(elements, step.kept, step.elements("a"), axis=-1)
    return elements


def contributors(step: MultiplyStep, results: Array) -> dict[str, Array]:
    """By operand, the elements that go into those of `results` which this step computes."""
    chosen = np.isin(step.elements("d"), results)
    rows, columns = chosen.any(axis=2), chosen.any(axis=1)
    used = np.zeros((*rows.shape, step.mma.k), np.float32)
    np.put_along_axis(used, step.kept, 1, axis=-1)
    masks = {"b": used.swapaxes(1, 2) @ chosen.astype(np.float32) > 0, "c": chosen}
    found = {}
    for role in step.roles:
        elements = step.elements(role)
        if role != "d" and (role != "c" or step.immediates.get("scale_d", 1)):
            found[role] = (
                elements.swapaxes(1, 2)[columns] if role == "sfb" else elements[masks.get(role, rows)]
            ).ravel()
    return found


def first_k(trace: Trace, step: MultiplyStep) -> int:
    """Where along k a step of a block tile starts; 0 for any other."""
    return trace.matrices.locate(step.registers["a"].elements[0, 0])[2] if step.mma.is_tiled else 0


def threads_of_results(step: MultiplyStep, results: Array) -> Array:
    """[thread]: whether its warp computes one of them. Other warps' copies of A and B do not go into them."""
    held = step.registers["d"].elements
    return np.asarray(np.isin(held, results).reshape(len(held) // WARP, -1).any(axis=1)).repeat(WARP)


def in_place(trace: Trace, step: MultiplyStep, elements: Array) -> Array:
    """Where they are sums of another k step in the same registers: what this step leaves there. Else themselves."""
    for other in trace.steps:
        if (
            isinstance(other, MultiplyStep)
            and other.form is step.form
            and other.registers["d"].names == step.registers["d"].names
            and 0 <= elements[0] - other.result.first < other.result.patterns.size
        ):
            return np.asarray(elements - other.result.first + step.result.first)
    return elements


def fed_results(step: MultiplyStep, element: int) -> Array:
    """The elements of D that an element of an input goes into."""
    fed = np.zeros(step.elements("d").shape, bool)
    for role in step.roles:
        here = step.elements(role) == element
        if role == "b":
            fed |= np.take_along_axis(here.any(axis=2, keepdims=True), step.kept.reshape(len(here), -1, 1), 1).reshape(
                step.kept.shape
            ).any(axis=-1, keepdims=True) & here.any(axis=1, keepdims=True)
        elif role == "c":
            fed |= here & bool(step.immediates.get("scale_d", 1))
        elif role != "d":
            fed |= here.any(axis=1 if role == "sfb" else 2, keepdims=True)
    return np.asarray(step.elements("d")[fed])


def companions(step: MultiplyStep, elements: Array) -> Array:
    """The metadata or scale factors of those elements, and the other way round."""
    found = [elements[:0]]
    for side in ("metadata", "sfa", "sfb"):
        if side in step.roles:
            own, factors = (
                (logical_a(step)[0], step.elements(side)[0])
                if side != "sfb"
                else (step.elements("b")[0].T, step.elements(side)[0].T)
            )
            groups = own.reshape(*factors.shape, -1)
            found += [factors[np.isin(groups, elements).any(axis=-1)], groups[np.isin(factors, elements)].ravel()]
    return np.concatenate(found)
