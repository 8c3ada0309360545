"""Where an element has been, in words."""

import numpy as np

from mmaviz.analysis.links import contributors, fed_results
from mmaviz.arrays import Array, distinct
from mmaviz.machine import formats
from mmaviz.machine.banks import BANKS, WORD
from mmaviz.machine.trace import MoveStep, MultiplyStep, Registers, Step, Trace
from mmaviz.words import numbered

Rows = list[tuple[str, str]]


def value_of(trace: Trace, element: int) -> str:
    """The shortest text that gives back the element's bits."""
    matrix, row, column = trace.matrices.locate(element)
    pattern = matrix.patterns[row, column : column + 1]
    value = formats.decode(pattern, matrix.dtype)[0]
    return str(np.float16(value) if matrix.dtype.name == "f16" else value).removesuffix(".0")


def block_name(trace: Trace, elements: Array) -> str:
    """'A[1, 0–15]' for elements of one matrix."""
    which, rows, columns = trace.matrices.coordinates(elements[elements >= 0])
    names = []
    for matrix in distinct(which):
        spans = [distinct(axis[which == matrix]) for axis in (rows, columns)]
        texts = [f"{span[0]}{f'–{span[-1]}' * (len(span) > 1)}" for span in spans]
        names.append(f"{trace.matrices.all[matrix].name}[{', '.join(texts)}]")
    return ", ".join(names)


def lanes_holding(held: Registers, elements: Array) -> str:
    return numbered("lane", np.flatnonzero(np.isin(held.elements, elements).any(axis=1)))


def slot_name(held: Registers, slot: int) -> str:
    register, part = divmod(slot, held.per_register)
    low = part * held.slot_bits
    bits = f"bit {low}" if held.slot_bits == 1 else f"bits {low}–{low + held.slot_bits - 1}"
    return held.names[register] + f", {bits}" * (held.per_register > 1)


def journey(trace: Trace, index: int, element: int) -> Rows:
    """Seen from one step: the nearest steps have the say."""
    matrix, row, column = trace.matrices.locate(element)
    found = {"bits": f"0x{matrix.patterns[row, column]:0{-(-matrix.dtype.bits // 4)}x} as {matrix.dtype}"}
    for tile in trace.tiles.values():
        if tile.name == matrix.name and tile.layout.shape == matrix.shape:
            found["lies at"] = _shared_place(tile.base + int(tile.layout.offsets[row, column]) * tile.dtype.bits // 8)
    for step in trace.steps[:index:-1] + trace.steps[: index + 1]:
        for role, held in step.registers.items():
            lanes, slots = np.nonzero(held.elements == element)
            if len(lanes):
                found |= _in_step(trace, step, role, element, lanes, int(slots[0]))
    if "came from" in found:
        found.pop("lies at", None)
    order = (
        "held by",
        "bits",
        "lies at",
        "came from",
        "stored to",
        "address",
        "feeds",
        "row of A",
        "column of B",
        "plus",
    )
    return [(key, found[key]) for key in (*order, "i", "row", "column", "product") if key in found]


def _shared_place(address: int) -> str:
    return f"shared 0x{address:03x}, bank {address // WORD % BANKS}"


def _in_step(trace: Trace, step: Step, role: str, element: int, lanes: Array, slot: int) -> dict[str, str]:
    held = step.registers[role]
    found = {"held by": f"{numbered('lane', lanes)}, {'the constant 0' if held.constant else slot_name(held, slot)}"}
    if isinstance(step, MoveStep) and (supplier := step.slot_suppliers[lanes[0], slot]) >= 0:
        address = int(step.places[lanes[0], step.slot_bytes[slot]])
        found["stored to" if step.access.form.store else "came from"] = _shared_place(address)
        found["address"] = (
            f"from lane {supplier}, wavefront {step.access.wavefront[supplier] + 1} of {step.access.wavefronts}"
        )
    if isinstance(step, MultiplyStep):
        if role == "d":
            sources = contributors(step, np.array([element]))
            for key, source in (("row of A", "a"), ("column of B", "b"), ("plus", "c")):
                if source in step.registers:
                    own = np.intersect1d(sources, step.registers[source].elements)
                    found[key] = f"{block_name(trace, own)} in {lanes_holding(step.registers[source], own)}"
        else:
            fed = fed_results(step, element)
            found["feeds"] = f"{block_name(trace, fed)} in {lanes_holding(step.registers['d'], fed)}"
    if role in step.form.operands and not isinstance(step, MoveStep):
        found |= {"i": f"{slot}, that is {role}{slot}", **step.form.operand(role).fragment.formulas}
    return found
