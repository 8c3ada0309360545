"""Traces a wrong operand back from the multiply, through its registers, to the load that filled them."""

from collections.abc import Sequence

import numpy as np

from mmaviz.analysis.causes import register_order
from mmaviz.analysis.kernel.blame import Blame, Fault
from mmaviz.analysis.kernel.moments import moment
from mmaviz.analysis.kernel.origins import Origin, origin
from mmaviz.analysis.kernel.shared_blame import from_shared
from mmaviz.analysis.kernel.stage import Stage, register_name
from mmaviz.isa.mma import Mma
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import MultiplyStep
from mmaviz.ptx.addresses import SHARED
from mmaviz.ptx.operands import Operand


def first_mistake(fault: Fault) -> Blame:
    run, at = fault.run, fault.multiply
    factor = run.instruction(at.step).operands[1 + (fault.role == "b") :][:1]
    if not (registers := run.op(at.step).roles.get(fault.role) if fault.form else factor):
        return from_shared(fault, _described(fault))
    thread, register, byte = _holder(fault)
    if swapped := _swapped_registers(fault, registers, thread):
        return swapped
    if (source := origin(run, at.step, registers[register], thread, byte)) is None:
        advice = f"{register_name(registers[register])} is not loaded from {fault.name}"
        return Blame(at.step, thread, "Wrong operand", advice)
    if run.instruction(source.step).opcode.startswith("wmma") and np.array_equal(fault.has.T, fault.needs):
        advice = "the tile is transposed, so exchange row_major and col_major"
        return Blame(source.step, source.thread, "Wrong fragment layout", advice)
    if source.stretch.region == SHARED:
        return from_shared(fault, source)
    return fault.global_index(source.step, source.thread)


def _described(fault: Fault) -> Origin:
    """Where the multiply reads the first wrong element through a descriptor."""
    at, form = fault.multiply, fault.form
    assert isinstance(form, Mma)
    slot = int(Stage(fault.run, at.step, at.thread // WARP).described(form, fault.role)[1][fault.first])
    stretch = fault.run.steps[at.step].stretches[-1 if fault.role == "b" else 0]
    return Origin(at.step, at.thread, stretch, slot * getattr(form, fault.role).bits // 8, 0)


def _holder(fault: Fault) -> tuple[int, int, int]:
    """The thread, the register and the byte of the first wrong element."""
    if not isinstance(fault.form, Mma):
        return fault.multiply.thread, 0, 0
    operand = fault.form.operands[fault.role]
    thread, slot = divmod(int(operand.fragment.holders[0][fault.first]), operand.fragment.slots)
    return (
        fault.multiply.thread + thread,
        slot // operand.per_register,
        slot % operand.per_register * operand.dtype.bits // 8,
    )


def _swapped_registers(fault: Fault, registers: Sequence[Operand], thread: int) -> Blame | None:
    """Unless they are passed just as one load leaves them, which puts the fault in the load."""
    run, at = fault.run, fault.multiply
    step = moment(run, at.step, thread // WARP).trace.steps[0]
    if not isinstance(step, MultiplyStep):
        return None
    needs = fault.in_registers(np.where(fault.needs >= 0, fault.needs, fault.has))
    sources = [origin(run, at.step, each, thread, 0) for each in registers]
    loads, places = {each and each.step for each in sources}, [each.register if each else 0 for each in sources]
    if len(loads) == 1 and set(np.diff(places)) <= {1} and not places[0] % len(places):
        return None
    if order := register_order(step.registers[fault.role], needs):
        numbers = ", ".join(str(step.registers[fault.role].names.index(each) + 1) for each in order)
        return Blame(at.step, thread, "Swapped registers", f"pass them in the order {numbers} ({', '.join(order)})")
    if len(loads) == 1 and len(set(places)) < len(places):
        return Blame(at.step, thread, "Wrong registers", "one of them is passed twice")
    return None
