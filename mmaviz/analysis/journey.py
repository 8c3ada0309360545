"""Where an element has been, in words."""

import numpy as np

from mmaviz.analysis.links import companions, contributors, fed_results, first_k, threads_of_results
from mmaviz.arrays import Array, distinct
from mmaviz.isa.targets import TENSOR_COLUMNS
from mmaviz.isa.types import F32, TF32
from mmaviz.machine import formats
from mmaviz.machine.banks import BANKS, WORD
from mmaviz.machine.trace import MoveStep, MultiplyStep, Registers, Step, Stored, Trace
from mmaviz.words import numbered

Rows = list[tuple[str, str]]
_ORDER = (
    "held by", "bits", "read as", "word", "metadata", "global", "tensor", "lies at", "came from", "stored to",
    "address", "feeds", "row of A", "column of B", "plus", "i", "row", "column", "product",
)  # fmt: skip


def value_of(trace: Trace, element: int) -> str:
    """The shortest text that gives back the element's bits."""
    matrix, row, column = trace.matrices.locate(element)
    pattern = matrix.patterns[row, column : column + 1]
    value = formats.decode(pattern, F32 if matrix.dtype is TF32 else matrix.dtype)[0]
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


def lanes_holding(held: Registers, elements: Array, among: Array | bool = True) -> str:
    return numbered("lane", np.flatnonzero(np.isin(held.elements, elements).any(axis=1) & among))


def slot_name(held: Registers, slot: int) -> str:
    register, part = divmod(slot, held.per_register)
    low = part * held.slot_bits
    bits = f"bit {low}" if held.slot_bits == 1 else f"bits {low}–{low + held.slot_bits - 1}"
    return held.names[register] + f", {bits}" * (held.per_register > 1)


def placing_formulas(trace: Trace, step: Step, role: str) -> dict[str, str]:
    """Those of the operand's fragment; in a block tile, moved along to the step's slice of k."""
    formulas = dict(step.operands[role].fragment.formulas)
    axis = {"a": "column", "b": "row"}.get(role, "")
    if isinstance(step, MultiplyStep) and axis in formulas and (start := first_k(trace, step)):
        formulas[axis] += f" + {start}"
    return formulas


def journey(trace: Trace, index: int, element: int) -> Rows:
    """Seen from one step: the nearest steps have the say."""
    matrix, row, column = trace.matrices.locate(element)
    found = {"bits": f"0x{matrix.patterns[row, column]:0{-(-matrix.dtype.bits // 4)}x} as {matrix.dtype}"}
    if matrix.dtype is TF32 and (pattern := matrix.patterns[row, column : column + 1]) % (1 << TF32.unused):
        found["read as"] = str(formats.decode(pattern, TF32)[0]).removesuffix(".0")
    for tile in trace.tiles.values():
        if tile.space == "shared" and tile.name == matrix.name and tile.layout.shape == matrix.shape:
            found["lies at"] = _shared_place(tile.base + int(tile.layout.offsets[row, column]) * tile.dtype.bits // 8)
    for step in trace.steps[:index:-1] + trace.steps[: index + 1]:
        for role, held in step.registers.items():
            lanes, slots = np.nonzero(held.elements == element)
            if len(lanes):
                found |= _in_step(trace, step, role, element, lanes, int(slots[0]))
        for stored in step.stored.values():
            found |= _in_memory(stored, element)
        if isinstance(step, MultiplyStep):
            found |= _in_multiply(trace, step, element)
    if "came from" in found:
        found.pop("lies at", None)
    return [(key, found[key]) for key in _ORDER if key in found]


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
    if role in step.operands and not isinstance(step, MoveStep) and len(role) == 1:
        found |= {"i": str(slot), **placing_formulas(trace, step, role)}
    if role == "metadata":
        found["word"] = f"0x{held.data.patterns(32)[lanes[0], 0]:08x}"
    return found


def _in_memory(stored: Stored, element: int) -> dict[str, str]:
    slots = stored.slots[(stored.elements == element) & (stored.slots >= 0)]
    if not len(slots):
        return {}
    address = int(slots[0]) * stored.dtype.bits // 8
    lane, column = divmod(address // WORD, TENSOR_COLUMNS)
    texts = {
        "shared": _shared_place(address),
        "tensor": f"lane {lane}, column {column}",
        "global": f"byte {address - (stored.tile.base if stored.tile else 0):,}",
    }
    return {"lies at" if stored.space == "shared" else stored.space: texts[stored.space]}


def _in_multiply(trace: Trace, step: MultiplyStep, element: int) -> dict[str, str]:
    def told(role: str, elements: Array, among: Array | bool = True) -> str:
        held = step.registers.get(role)
        return block_name(trace, elements) + (f" in {lanes_holding(held, elements, among)}" if held else "")

    if not 0 <= element - step.result.first < step.result.patterns.size:
        fed = fed_results(step, element)
        found = {"feeds": told("d", fed)} if len(fed) else {}
        if step.mma.sparse and len(others := companions(step, np.array([element]))) == 1:
            nibble = step.patterns("metadata")[step.elements("metadata") == others[0]]
            found |= {"metadata": f"{nibble[0]:#x}, {told('metadata', others)}"} if len(nibble) else {}
        return found
    sources = contributors(step, np.array([element]))
    own = threads_of_results(step, np.array([element])) if step.mma.is_tiled else True
    keys = {"a": "row of A", "b": "column of B", "c": "plus"}
    return {
        key: told(role, sources[role], own)
        for role, key in keys.items()
        if role in sources and (sources[role] >= 0).any()
    }
