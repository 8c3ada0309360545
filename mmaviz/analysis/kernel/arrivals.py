"""Which threads have reached an instruction, which it awaits or refuses, and what its barrier has seen."""

from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from mmaviz.analysis.kernel.block_run import BlockRun
from mmaviz.analysis.kernel.wording import who
from mmaviz.arrays import Array
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import LaneStep
from mmaviz.ptx.addresses import SHARED, region_start
from mmaviz.ptx.flow import ends_thread
from mmaviz.ptx.operands import Address, Constant, Operand, Register, Symbol
from mmaviz.ptx.ops.base import Wait
from mmaviz.ptx.program import Instruction
from mmaviz.words import count

_MOST_EVENTS, _MOST_SEARCHED = 6, 512
_UNKNOWN = -1
_MASKED = ("shfl", "vote", "match", "redux", "elect", "bar.warp")


class Event(NamedTuple):
    place: str
    who: str
    deed: str


class Arrivals(NamedTuple):
    """The masks are [thread]."""

    here: Array
    awaited: Array
    refused: Array
    """Here, but with a bad address."""
    absent: dict[str, Array]
    """The other threads, by where they are, such as "exited"."""
    barrier: str = ""
    events: tuple[Event, ...] = ()
    """The latest on that barrier, up to this one."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ArrivalStep(LaneStep):
    arrivals: Arrivals


def is_stuck(run: BlockRun, index: int) -> bool:
    """Whether threads wait there for ever, or went on without others that the instruction needs."""
    is_short = index in _marked(run, "divergence") and bool(_awaited(run, index).any())
    return is_short or index in _marked(run, "deadlock")


def refused(run: BlockRun, index: int) -> Array:
    """[thread]: whether a load or a store leaves it out for its address."""
    step, op = run.steps[index], run.op(index)
    is_faulty = any((kind, step.at) in run.recording.marks for kind in ("bounds", "alignment"))
    if not is_faulty or op.kind not in ("load", "store"):
        return np.zeros_like(step.active)
    left: Array = step.active & (np.arange(len(step.active)) % WARP < getattr(op.form, "suppliers", WARP))
    for each in step.stretches:
        left[each.threads] = False
    return left


def arrivals(run: BlockRun, index: int, warp: int) -> Arrivals:
    active, absent = run.steps[index].active, {"exited": _exited(run, index)}
    exists = np.arange(len(active)) < np.prod(run.launch.block)
    awaited = _awaited(run, index) & exists if is_stuck(run, index) else np.zeros_like(active)
    here = active & ~awaited  # the warps at one instruction may name different barriers
    deadlocked = _marked(run, "deadlock")
    for other in deadlocked if index in deadlocked else ():
        key = f"waiting at {run.line(other)}"
        absent[key] = absent.get(key, False) | (run.steps[other].active & ~here)
    absent["elsewhere"] = exists & ~here & ~np.any(list(absent.values()), axis=0)
    thread = warp * WARP + int(active[warp * WARP :].argmax())
    return Arrivals(here, awaited, refused(run, index), absent, *_history(run, index, thread))


def _marked(run: BlockRun, kind: str) -> list[int]:
    return [mark.step for (own, _), mark in run.recording.marks.items() if own == kind]


def _executions(run: BlockRun, instructions: list[bool], last: int) -> list[int]:
    """The steps up to that one which execute any of the chosen instructions."""
    return list(np.flatnonzero(np.array(instructions)[run.recording.instructions[: last + 1]]).tolist())


def _exited(run: BlockRun, index: int) -> Array:
    ends = _executions(run, [ends_thread(each) for each in run.program.instructions], index - 1)
    return np.asarray(np.any([np.zeros_like(run.steps[index].active), *(run.steps[each].active for each in ends)], 0))


def _awaited(run: BlockRun, index: int) -> Array:
    """No thread, where the instruction waits for a count, which any threads may make up."""
    op, instruction, here = run.op(index), run.instruction(index), run.steps[index].active
    if instruction.opcode.startswith(_MASKED):
        masks = _values(run, instruction.operands[-1], index) * here
        named = np.bitwise_or.reduce(masks.reshape(-1, WARP), axis=1)[:, None] >> np.arange(WARP) & 1
        return np.asarray((named.ravel() > 0) & ~here & ~_exited(run, index))
    if op.wait is Wait.WARP:
        groups = np.arange(len(here)) // getattr(op.form, "threads", WARP)
        return np.asarray(np.isin(groups, groups[here]) & ~here)
    if index not in _marked(run, "deadlock") or len(_barrier_operands(instruction)) != 1 or op.wait is not Wait.BARRIER:
        return np.zeros_like(here)
    number, awaited = _barriers(run, index)[here.argmax()], ~_exited(run, index)
    for other in _marked(run, "deadlock"):
        if run.op(other).wait is Wait.BARRIER:
            awaited &= ~(run.steps[other].active & (_barriers(run, other) == number))
    return awaited


def _values(run: BlockRun, operand: Operand, index: int) -> Array:
    """[thread], before the step."""
    match operand:
        case Register():
            return np.asarray(run.recording.before(operand, index).values.astype(np.int64))
        case Address():
            return _values(run, operand.base, index) + operand.offset
    value = operand.address if isinstance(operand, Symbol) else operand.value if isinstance(operand, Constant) else None
    return np.full(run.launch.block_threads, _UNKNOWN if value is None else int(value) % (1 << 32))


def _uses_mbarrier(instruction: Instruction) -> bool:
    return "mbarrier" in instruction.opcode


def _barrier_operands(instruction: Instruction) -> tuple[Operand, ...]:
    """The barrier's number or address and any count, where it has a barrier."""
    words, operands = instruction.opcode.split("."), instruction.operands
    if _uses_mbarrier(instruction):
        addresses = [at for at, each in enumerate(operands) if isinstance(each, Address)]
        return operands[addresses[-1] :] if addresses else ()
    if words[0] not in ("bar", "barrier") or {"warp", "cluster"} & set(words):
        return ()
    return operands[1:-1] if "red" in words else operands


def _barriers(run: BlockRun, index: int) -> Array:
    """[thread]: the number of the step's barrier, or the shared address of its mbarrier."""
    operands = _barrier_operands(run.instruction(index))
    values = _values(run, operands[0] if operands else None, index)
    return np.where(values >= region_start(SHARED), values - region_start(SHARED), values)


def _history(run: BlockRun, index: int, thread: int) -> tuple[str, tuple[Event, ...]]:
    """Of a barrier that counts. One that takes the whole block has no past that matters."""
    in_memory, number = _uses_mbarrier(run.instruction(index)), int(_barriers(run, index)[thread])
    if number == _UNKNOWN or not (in_memory or len(_barrier_operands(run.instruction(index))) > 1):
        return "", ()
    alike = [_uses_mbarrier(each) == in_memory and bool(_barrier_operands(each)) for each in run.program.instructions]
    users = (
        (step, run.steps[step].active & (_barriers(run, step) == number))
        for step in _executions(run, alike, index)[: -_MOST_SEARCHED - 1 : -1]
    )
    told = (Event(run.line(step), who(threads), _deed(run, step, threads)) for step, threads in users if threads.any())
    events = [event for event, _ in islice(groupby(told), _MOST_EVENTS)]  # a wait that spins is told once
    name = f"The mbarrier at {run.program.shared_name(number)}" if in_memory else f"Barrier {number}"
    return name, tuple(reversed(events))


def _deed(run: BlockRun, index: int, threads: Array) -> str:
    instruction = run.instruction(index)
    words, rest = set(instruction.opcode.split(".")), _barrier_operands(instruction)[1:]
    amount = int(_values(run, rest[0], index)[threads.argmax()]) if rest else 0
    if not _uses_mbarrier(instruction):
        return ("arrives" if "arrive" in words else "waits") + f", counting {count(amount, 'thread')}" * bool(amount)
    if "bulk" in words:
        written = (each for each in run.steps[index].stretches if each.writes and each.region == SHARED)
        size = sum(each.raw[threads[each.threads]].size for each in written)
        return f"starts a copy that brings {count(size, 'byte')}"
    if "expect_tx" in words:
        return "arrives, and " * bool(words & {"arrive", "arrive_drop"}) + f"expects {count(amount, 'byte')}"
    deeds = {
        "async": "arrives once its copies are done",
        "init": f"sets it to expect {count(amount, 'arrival')}",
        "inval": "invalidates it",
        "complete_tx": f"reports {count(amount, 'byte')} as done",
        "arrive": "arrives" + f" {amount:,} times" * (amount > 1),
        "arrive_drop": "arrives, and drops out",
        "parity": f"waits for the phase of parity {amount & 1} to end",
    }
    return next((deed for word, deed in deeds.items() if word in words), "waits for a phase to end")
