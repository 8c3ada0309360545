"""Proves that a counting loop has many turns to go, without running them.

Only what decides the loop's end is executed, for thousands of turns side by side, as if each were a thread. Every turn
starts from a guess: that each register goes on changing by a fixed step. The guess is a fact if each turn then ends as
the next one starts.
"""

from copy import copy

import numpy as np

from mmaviz.arrays import Array
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.flow import Flow, Loop, ends_thread, reads_clock
from mmaviz.ptx.operands import Address, Register, Symbol
from mmaviz.ptx.ops import Ops, family_of
from mmaviz.ptx.program import Instruction
from mmaviz.ptx.registers import RegisterFile

_AT_ONCE = 4096


def outlasts(batch: Batch, flow: Flow, ops: Ops, loop: Loop, thread: int, steps: int) -> bool:
    """Whether the thread, at the loop's header, is sure to execute more than so many instructions in it."""
    certain, exits = flow.once_a_turn(loop), flow.exits(loop)
    deciding = sorted(flow.feeding(loop, list(exits)), key=flow.ranks.__getitem__)
    if not certain.issuperset(deciding) or not all(_is_foreseeable(ops, at, exits) for at in deciding):
        return False
    turns = steps // max(1, sum(flow.instructions[at].guard is None for at in certain)) + 1
    state = {
        each: batch.registers.every(each)[[thread]] for each in _carried([flow.instructions[at] for at in deciding])
    }

    def turn(before: dict[Register, Array], count: int) -> tuple[dict[Register, Array], Array]:
        """The registers afterwards, and who has left."""
        twin = copy(batch)
        twin.threads, twin.registers, twin.specials, twin.touches = count, RegisterFile(count), {}, []
        twin.places = np.full(count, batch.places[0][thread]), np.full(count, batch.places[1][thread])
        twin.registers.values.update(before)
        lanes, left = twin.lanes(np.ones(count, bool)), np.zeros(count, bool)
        for at in deciding:
            guard, negated = flow.instructions[at].guard, flow.instructions[at].negated
            active = lanes.where(twin.registers.every(guard), negated) if guard else lanes
            if at in exits:
                left |= active.mask == exits[at]
            elif active.count:
                ops.compile(at).run(twin, active)
        return {each: twin.registers.every(each) for each in before}, left

    for done in range(0, turns, _AT_ONCE):
        second, numbers = turn(state, 1)[0], np.arange(_AT_ONCE, dtype=np.uint64)
        guess = {
            each: (first + numbers * (second[each].astype(np.uint64) - first)).astype(first.dtype)
            for each, first in state.items()
        }
        after, left = turn(guess, _AT_ONCE)
        if left[: turns - done].any() or any((after[each][:-1] != guess[each][1:]).any() for each in state):
            return False
        state = {each: values[-1:] for each, values in after.items()}
    return True


def _is_foreseeable(ops: Ops, at: int, exits: dict[int, bool]) -> bool:
    """Whether its outcome follows from its operands alone. The carry flag is no operand."""
    instruction = ops.program.instructions[at]
    if at in exits:
        return ends_thread(instruction) or not instruction.operands
    if ops.compiled[at] is None or reads_clock(instruction) or instruction.opcode.startswith(("addc", "subc", "madc")):
        return False
    source = instruction.operands[-1]
    is_parameter = isinstance(source, Address) and isinstance(source.base, Symbol) and source.base.space == "param"
    return is_parameter or family_of(instruction.opcode) in ("arithmetic", "moves")


def _carried(instructions: list[Instruction]) -> set[Register]:
    """Those whose values from the turn before may be read."""
    carried: set[Register] = set()
    written: set[Register] = set()
    for each in instructions:
        carried.update(set(each.needs) - written)
        written.update(each.results * (each.guard is None))
    return carried
