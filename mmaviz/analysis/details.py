"""What the inspector says about a step or a selection."""

import numpy as np
from msgspec import Struct

from mmaviz.analysis.journey import Rows, block_name, journey, placing_formulas, value_of
from mmaviz.analysis.selection import Selection
from mmaviz.isa import targets
from mmaviz.layout.fragment import WARP
from mmaviz.machine.banks import PROFILER_FIGURES
from mmaviz.machine.trace import LayoutStep, MoveStep, Registers, Trace
from mmaviz.words import count, numbered
lazy from mmaviz.analysis.step_layouts import step_layouts
lazy from mmaviz.notation.writing import written

_MOST_LISTED = 8


class Details(Struct, frozen=True):
    heading: str
    rows: Rows
    notes: tuple[str, ...] = ()


def step_details(trace: Trace, index: int) -> Details:
    step = trace.steps[index]
    if isinstance(step, LayoutStep):
        named = step_layouts(step)
        forms = [
            (f"{name} " * (len(named) > 1) + notation, text)
            for name, each in named.items()
            for notation, text in written(each).items()
        ]
        return Details(step.form.short_name, [], tuple(f"{key}: {text[:400]}" for key, text in forms))
    rows = [("runs on", targets.describe(step.form.targets))]
    if isinstance(step, MoveStep):
        rows += [(name, str(getattr(step.access, name))) for name in PROFILER_FIGURES]
        notes = tuple(f"{name.capitalize()} in Nsight Compute: {figure}." for name, figure in PROFILER_FIGURES.items())
        return Details(step.form.short_name, rows, notes)
    rows += [
        (f"{role.upper()} descriptor", str(each.descriptor)) for role, each in step.stored.items() if each.descriptor
    ]
    if instruction_descriptor := getattr(step.form, "instruction_descriptor", None):
        rows.append(("idesc", f"{instruction_descriptor(step.immediates):#010x}"))
    rows += [(name, str(value)) for name, value in step.immediates.items()]
    for role, operand in step.form.operands.items():
        if role == "c" and operand.fragment is step.form.operands["d"].fragment:
            continue
        rows += [
            (f"{getattr(step.form, 'matrix', role).upper()} {axis}", formula)
            for axis, formula in placing_formulas(trace, step, role).items()
        ]
    return Details(step.form.short_name, rows, ("The formulas place a lane's element i.",) * bool(step.form.operands))


def selection_details(trace: Trace, index: int, selection: Selection) -> Details:
    step, number = trace.steps[index], selection.number
    if selection.elements is not None:
        if len(selection.elements) > 1:
            return Details(block_name(trace, selection.elements), [("elements", f"{len(selection.elements):,}")])
        element = int(selection.elements[0])
        return Details(
            f"{trace.matrices.name_of(element)} = {value_of(trace, element)}", journey(trace, index, element)
        )
    rows: Rows = []
    if selection.kind == "register":
        for held in (held for held in step.registers.values() if selection.text in held.names):
            slots = held.elements.reshape(len(held.elements), len(held.names), -1)[:, held.names.index(selection.text)]
            rows = [
                ("holds", block_name(trace, slots) or "nothing"),
                ("each lane", f"{held.per_register} × {held.dtype}"),
            ]
        return Details(f"Register {selection.text}", rows)
    if selection.kind == "warp":
        own = slice(number * WARP, (number + 1) * WARP)
        rows = [
            (role.upper(), block_name(trace, held.elements[own]))
            for role, held in step.registers.items()
            if not held.constant
        ]
    if selection.kind == "lane":
        rows = [row for held in step.registers.values() if not held.constant for row in _lane_rows(trace, held, number)]
    if isinstance(step, MoveStep):
        rows = _access_rows(step, selection) + rows
    return Details(f"{selection.kind.capitalize()} {number + (selection.kind == 'wavefront')}", rows)


def _lane_rows(trace: Trace, held: Registers, lane: int) -> Rows:
    if lane >= len(held.elements):
        return []
    if held.names == ("e[0]",) and held.dtype.bits == 4:
        read = (held.elements[lane] >= 0).any()
        return [("metadata", f"0x{held.data.patterns(32)[lane, 0]:08x}" if read else "not read")]
    rows = []
    for name, elements in zip(
        held.names[:_MOST_LISTED], held.elements[lane].reshape(len(held.names), -1), strict=False
    ):
        each = " ".join(trace.matrices.name_of(element) for element in elements[:2] if element >= 0)
        rows.append((name, (each if len(elements) <= 2 else block_name(trace, elements)) or "nothing"))
    return rows + [("and", count(len(held.names) - _MOST_LISTED, "more register"))] * (len(held.names) > _MOST_LISTED)


def _access_rows(step: MoveStep, selection: Selection) -> Rows:
    access, number = step.access, selection.number
    if selection.kind == "lane" and number < WARP:
        if not access.active[number]:
            return [("address", "not used")]
        place = f"0x{access.addresses[number]:03x}, {numbered('bank', access.banks[number])}"
        return [("address", place), ("wavefront", f"{access.wavefront[number] + 1} of {access.wavefronts}")]
    if selection.kind == "bank":
        users = np.flatnonzero(access.active & (access.banks == number).any(axis=1))
        busy = f"{access.load[number]} of {count(access.wavefronts, 'wavefront')}"
        return [("busy in", busy), ("asked by", numbered("lane", users) if len(users) else "no lane")]
    if selection.kind == "wavefront" and len(served := np.flatnonzero(access.wavefront == number)):
        return [("serves", numbered("lane", served)), ("through", numbered("bank", access.banks[served].ravel()))]
    return []
