"""The state of one warp and its units, as it issues one instruction after another."""

from collections import defaultdict, deque
from operator import itemgetter

from mmaviz.sass.demands import WARPGROUP_BOARD, Demand, demand
from mmaviz.sass.function import COPY_SCOREBOARD
from mmaviz.sass.instruction import Instruction
from mmaviz.sass.issues import Cause, Delay, Issue
from mmaviz.sass.parameters import parameters
from mmaviz.sass.register_file import RegisterFile

_SPECIAL_QUEUE = 2
"""The instructions that the special function unit holds until it has read their sources."""
_COUNTER = 63
_Until = tuple[int, Instruction | None]
"""A cycle, and the instruction that holds something until then."""
_FREE: _Until = 0, None


class Warp:
    def __init__(self, arch: int | None, latency: int) -> None:
        self._chip, self._latency = parameters(arch), latency
        self._file = RegisterFile(self._chip.register_file)
        self._last: Issue | None = None
        self._barrier = _FREE
        self._pipes: dict[str, _Until] = {}
        self._queues: dict[str, deque[_Until]] = defaultdict(deque)
        self._boards: dict[int, deque[_Until]] = defaultdict(lambda: deque(maxlen=_COUNTER))
        self._results: dict[str, _Until] = {}
        self._demands: dict[str, Demand] = {}
        self._cycle = 0
        self._delays: list[Delay] = []

    def run(self, instructions: list[Instruction]) -> list[Issue]:
        """Counts cycles from the first of these."""
        issues = [self.issue(each) for each in instructions]
        origin, issues[0].delays = issues[0].cycle, []
        for each in issues if origin else ():
            each.cycle -= origin
            each.done -= origin
            for read in each.reads:
                read.cycle = None if read.cycle is None else read.cycle - origin
        return issues

    def issue(self, instruction: Instruction) -> Issue:
        if not (needs := self._demands.get(instruction.text)):
            needs = self._demands[instruction.text] = demand(instruction, self._chip)
        cost, self._delays = needs.cost, []
        self._wait_for_previous(instruction)
        self._wait_for_results(instruction, needs)
        if cost.release:
            queue, is_memory = self._queues[cost.pipe], cost.pipe == "memory"
            if len(queue) == (_SPECIAL_QUEUE if cost.pipe == "special" else self._chip.queue):
                self._wait("memory queue" if is_memory else "unit busy", *queue.popleft())
            self._wait("memory queue", *(self._barrier if is_memory else _FREE))
            start = max(self._cycle, self._pipes.get(cost.pipe, _FREE)[0], self._file.idle(needs.sources))
            queue.append((start if is_memory else start + cost.release - 1, instruction))
            reads, bubbles = self._file.read_from_queue(needs.sources, start), 0
        else:
            self._wait("unit busy", *self._pipes.get(cost.pipe, _FREE))
            reads, bubbles = self._file.read(needs.sources, self._cycle) if needs.sources else ([], 0)
            start = self._cycle + bubbles
        self._pipes[cost.pipe] = start + cost.interval, instruction
        done = max([start + (self._latency if needs.is_global else cost.latency), *[each.cycle or 0 for each in reads]])
        self._hold(instruction, start + cost.release, done)
        self._last = Issue(instruction, self._cycle, done, self._delays, reads, bubbles)
        return self._last

    def _wait(self, cause: Cause, until: int, culprit: Instruction | None) -> None:
        if until > self._cycle:
            self._delays.append(Delay(cause, until - self._cycle, culprit))
            self._cycle = until

    def _wait_for_previous(self, instruction: Instruction) -> None:
        """A stall count stands still during bubbles, or it would not cover its instruction's latency."""
        if last := self._last:
            self._cycle += 1
            # A clock read straight behind a conflict has the time before the bubbles begin.
            if last.bubbles and not ("SR_CLOCK" in instruction.text and last.instruction.stall == 1):
                self._wait("bank conflict", self._cycle + last.bubbles, last.instruction)
            if control := last.instruction.control:
                self._wait("stall count", self._cycle + max(control.stall, 1 + control.yields) - 1, last.instruction)

    def _wait_for_results(self, instruction: Instruction, needs: Demand) -> None:
        counts, control = needs.counts, instruction.control
        if control and control.wait_mask:
            counts = counts | dict.fromkeys(control.waits, 0)
        for board, count in counts.items():
            if len(pending := self._boards[board]) > count:
                self._wait("scoreboard", *sorted(pending, key=itemgetter(0))[-1 - count])
                if not count:
                    pending.clear()
        if not control and (names := instruction.operands.read):
            self._wait("dependence", *max((self._results.get(each, _FREE) for each in names), key=itemgetter(0)))

    def _hold(self, instruction: Instruction, released: int, done: int) -> None:
        """Note what later instructions may have to wait for."""
        if control := instruction.control:
            if control.write_scoreboard is not None:
                self._boards[control.write_scoreboard].append((done, instruction))
            if control.read_scoreboard is not None:
                self._boards[control.read_scoreboard].append((released, instruction))
        elif instruction.name == "LDGDEPBAR":  # it always counts on this one, so the text alone tells
            self._boards[COPY_SCOREBOARD].append((done, instruction))
        elif not instruction.name.endswith("GMMA"):  # those that share an accumulator follow each other unhindered
            self._results.update(dict.fromkeys(instruction.operands.written, (done, instruction)))
        if instruction.text.endswith("gsb0"):
            self._boards[WARPGROUP_BOARD].append((done, instruction))
        elif instruction.name == "BAR":
            self._barrier = self._cycle + self._chip.barrier, instruction
