"""Decides which threads of a batch run next: those at the lowest rank that nothing makes wait."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.layout.fragment import WARP
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.checks.clocks import Clocks
from mmaviz.ptx.findings import Stopped
from mmaviz.ptx.flow import Flow, Loop, ends_thread
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.loops import Loops
from mmaviz.ptx.ops import Ops
from mmaviz.ptx.ops.base import Op, Wait, reader
from mmaviz.ptx.ops.control import nothing
from mmaviz.ptx.ops.meetings import MEETING, meet
from mmaviz.ptx.program import Instruction, InstructionError
from mmaviz.words import count

_FUTILE_TRIES = 32
_CONVERGING = (Wait.WARP, Wait.SYNCWARP)


class Scheduler:
    def __init__(self, batch: Batch, flow: Flow, ops: Ops, executed: Callable[[Lanes], None]) -> None:
        self.batch, self.flow, self.ops, self.executed = batch, flow, ops, executed
        self.instructions = flow.instructions
        self.ready: dict[tuple[int, int], Lanes] = {(0, 0): batch.lanes(batch.live.copy())}
        """By rank and instruction."""
        self.parked: dict[int, Lanes] = {}
        """At the gate of an instruction."""
        self.held: dict[tuple[int, int], Lanes] = {}
        """Until other lanes of their warps, which wait on an mbarrier, can come along."""
        self.yielded: dict[tuple[int, int], Lanes] = {}
        """In a loop that only other threads can end, or left behind by the scout."""
        self.loops = Loops(batch, flow, ops)
        self._holding: Array | None = None
        self._forced: dict[int, Lanes] = {}
        """They pass that gate unasked."""
        self._met: dict[int, Op] = {}
        self._spinning: tuple[int, Counter[object]] = 0, Counter()
        self._passes = 0
        self._running = self.ready[0, 0]

    def run(self) -> None:
        while True:
            self._drain()
            if not (self.parked or self.held or self.yielded):
                return
            ticks = self.batch.ticks
            self._wake(list(self.parked))
            self._drain()
            if self.batch.ticks == ticks:
                self._unstick()

    def _drain(self) -> None:
        while self.ready:
            key = min(self.ready)
            lanes = self.ready.pop(key)
            if self._holding is not None and key[1] not in self.parked and not self._is_poll(key[1]):
                _add(self.held, key, lanes.where(self._holding))
                lanes = lanes.where(self._holding, negated=True)
            if lanes.count:
                ticks = self.batch.ticks
                try:
                    self._advance(key[1], lanes)
                except Stopped:
                    self.executed(self._running)
                    raise
                except InstructionError:
                    raise
                except Error as error:
                    raise InstructionError(self.instructions[self.batch.at], str(error)) from None
                self.loops.steps += lanes.in_blocks * (self.batch.ticks - ticks)

    def _is_poll(self, at: int) -> bool:
        op = self.ops.compiled[at]
        return op is not None and op.wait is Wait.POLL

    def _advance(self, start: int, lanes: Lanes) -> None:
        """To the end of the basic block, or to where other threads may join."""
        batch, compiled, end = self.batch, self.ops.compiled, self.flow.block_ends[start]
        for at in range(start, end):
            batch.at, instruction = at, self.instructions[at]
            op = compiled[at] or self._compile(at, lanes)
            if op.gate and (at in self.parked or self.ready) and at > start:
                return self._go(at, lanes)
            if op.gate and at in self.parked:
                lanes = lanes.like(lanes.mask | self.parked.pop(at).mask)
            active = lanes
            if instruction.guard:
                active = lanes.where(batch.registers.every(instruction.guard), instruction.negated)
            self._running = active
            if op.gate and active.count and (waiting := self._waiting(op, active)):
                lanes, active = (each.where(waiting.mask, negated=True) for each in (lanes, active))
                self._running = active
            if active.count:
                batch.ticks += 1
                batch.executed.append(at)
                if op.wait in _CONVERGING and batch.launch.shared_size:
                    batch.unit(Clocks).converge(active.warps)
                op = self._met.pop(at, op) if op.gate else op
                op.run(batch, active)
                self.executed(active)
            if not lanes.count:
                return None
            if op.gate and (self.ready or self._holding is not None) and at + 1 < end:
                return self._go(at + 1, lanes)
        return self._leave(end - 1, lanes, active)

    def _compile(self, at: int, lanes: Lanes) -> Op:
        """Only once a thread executes it, as it may be unknown."""
        guard, negated = self.instructions[at].guard, self.instructions[at].negated
        if guard and not lanes.where(self.batch.registers.every(guard), negated).count:
            return Op(nothing)
        return self.ops.compile(at)

    def _waiting(self, op: Op, active: Lanes) -> Lanes | None:
        """Park the threads that the gate stops."""
        at = self.batch.at
        assert op.gate
        if at in self._forced:
            _add(self.parked, at, active.where(self._forced.pop(at).mask, negated=True))
            return self.parked.get(at)
        passing = op.gate(self.batch, active)
        self._passes += op.wait is not Wait.WARP and (passing is None or bool(passing.any()))
        if passing is not None and not passing.all():
            self.parked[at] = active.only(~passing)
        if op.wait is Wait.POLL:
            self._hold()
        return self.parked.get(at)

    def _hold(self) -> None:
        """A warp that has parted at an mbarrier meets again after it, as on a GPU."""
        self._holding = None
        polling = [lanes.mask for at, lanes in self.parked.items() if self._is_poll(at) and not lanes.whole]
        if polling:
            mask = np.logical_or.reduce(polling)
            self._holding = mask.reshape(-1, WARP).any(axis=1).repeat(WARP) & ~mask
        self._resume(self.held)

    def _leave(self, at: int, lanes: Lanes, taken: Lanes) -> None:
        instruction = self.instructions[at]
        if not instruction.targets and not ends_thread(instruction):
            return self._go(at + 1, lanes, at)
        if taken is not lanes:
            self._go(at + 1, lanes.like(lanes.mask > taken.mask) if taken.count else lanes, at)
        if not instruction.targets:
            self.batch.live = self.batch.live > taken.mask
        elif not instruction.operands or not taken.count:
            self._go(instruction.targets[0], taken, at)
        else:
            self._jump_by_table(instruction, taken)
        return None

    def _jump_by_table(self, instruction: Instruction, lanes: Lanes) -> None:
        choice = reader(instruction.operands[0], 32)(self.batch, lanes)
        if choice.max() >= len(instruction.targets):
            raise Error(
                f"The index {choice.max()} is past the {count(len(instruction.targets), 'target')} of the branch."
            )
        for index in np.flatnonzero(np.bincount(choice)):
            self._go(instruction.targets[index], lanes.only(choice == index), self.batch.at)

    def _go(self, to: int, lanes: Lanes, source: int | None = None) -> None:
        rank = self.flow.ranks[to]
        if source is not None and rank <= self.flow.ranks[source] and lanes.count:
            loop = self.flow.loops.get(to) or Loop(to, rank=rank)
            rank = loop.rank
            if yielding := self.loops.turn(loop, lanes):
                _add(self.yielded, (rank, to), yielding)
                lanes = lanes.where(yielding.mask, negated=True)
        _add(self.ready, (rank, to), lanes)

    def _wake(self, gates: list[int]) -> None:
        for at in gates:
            self._go(at, self.parked.pop(at))

    def _resume(self, groups: dict[tuple[int, int], Lanes]) -> None:
        while groups:
            _add(self.ready, *groups.popitem())

    def _unstick(self) -> None:
        """Nothing can go on as things are. Try what a GPU would do next, the most harmless first."""
        self._holding, ticks = None, self.batch.ticks
        while self.held:
            self._resume(self.held)
            self._drain()
            self._holding = None
        if self.batch.ticks > ticks:  # otherwise they have only gone back to their gates
            return None
        waits = {at: self.ops.compile(at).wait for at in sorted(self.parked, key=self.flow.ranks.__getitem__)}
        gates = {wait: [at for at in waits if waits[at] is wait] for wait in Wait}
        tries = self._futile_tries(gates[Wait.POLL])
        if gates[Wait.SYNCWARP]:  # lanes may meet at different ones
            forced = gates[Wait.SYNCWARP]
        elif (gates[Wait.POLL] or self.yielded) and tries < _FUTILE_TRIES:
            forced = gates[Wait.POLL]
            self._resume(self.yielded)
        elif gates[Wait.WARP]:
            forced = self._meet(gates[Wait.WARP])
        else:
            self._report_deadlock(gates[Wait.POLL] + gates[Wait.BARRIER])
            raise Stopped
        self._forced.update({at: self.parked[at] for at in forced})
        return self._wake(forced)

    def _meet(self, gates: list[int]) -> list[int]:
        """The first, with those whose lanes can execute it together with its own."""
        opcode = self.instructions[gates[0]].opcode
        alike = [at for at in gates if self.instructions[at].opcode == opcode and opcode.startswith(MEETING)]
        if len(alike) > 1:
            self._met = meet(self.batch, {at: self.parked[at] for at in alike}, self.ops.build)
        return alike or gates[:1]

    def _futile_tries(self, polls: list[int]) -> int:
        """How often the same threads have only spun, with no barrier passed in between."""
        if self._spinning[0] != self._passes or not self.loops.spun.issuperset(polls):
            self._spinning = self._passes, Counter()
        stuck = frozenset(each.mask.tobytes() for each in (*self.parked.values(), *self.yielded.values()))
        self._spinning[1][stuck] += 1
        return self._spinning[1][stuck]

    def _report_deadlock(self, gates: list[int]) -> None:
        spinning = {self.flow.polled(self.flow.loops[header]): lanes for (_, header), lanes in self.yielded.items()}
        for at, lanes in (spinning | {at: self.parked[at] for at in gates}).items():
            self._report_stuck(at, lanes, self.ops.compile(at).explain or _spinning)

    def _report_stuck(self, at: int, lanes: Lanes, explain: Callable[[Batch, Lanes, int], str]) -> None:
        batch = self.batch
        batch.at = at
        batch.report("deadlock", lanes.threads, lambda row: f"At {batch.line(at)}, {explain(batch, lanes, row)}")
        self.executed(lanes)


def _spinning(batch: Batch, lanes: Lanes, row: int) -> str:
    return f"{batch.warp_name(lanes.threads[row])} spins for ever: no thread that can still run changes what it reads."


def _add[Key](groups: dict[Key, Lanes], key: Key, lanes: Lanes) -> None:
    if lanes.count:
        groups[key] = lanes.like(lanes.mask | groups[key].mask) if key in groups else lanes
