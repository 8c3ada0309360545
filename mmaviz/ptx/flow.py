"""The order in which divergent threads run, so that they meet again where a GPU's would.

Threads at the lowest rank go first. Ranks follow the flow, not the text: a loop's body comes before whatever follows
the loop, and threads that start another turn wait for the rest of the body.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from mmaviz.ptx.operands import Register, Special
from mmaviz.ptx.program import Instruction
from mmaviz.ptx.specials import CLOCKS

_OUTSIDE_INPUT = re.compile(r"ld|atom|mbarrier|bar|wmma\.load|wgmma")
_OUTSIDE_OUTPUT = re.compile(r"st|atom|red\b|mbarrier|cp")
_DEEPEST = 200


@dataclass(eq=False)
class Loop:
    header: int
    body: list[int] = field(default_factory=list)
    """The first instruction of each of its basic blocks."""
    rank: int = 0
    """Of the threads that wait to start another turn."""


class Flow:
    def __init__(self, instructions: list[Instruction]) -> None:
        self.instructions = instructions
        starts = {0}
        for at, each in enumerate(instructions[:-1]):
            if each.targets or ends_thread(each):
                starts.update(each.targets, [at + 1])
        ordered = sorted(starts)
        self.ends = dict(zip(ordered, [*ordered[1:], len(instructions)], strict=True))
        """For the first instruction of each basic block, the one after its last."""
        self.block_ends = [end for start, end in self.ends.items() for _ in range(start, end)]
        """The same, for every instruction."""
        self._deciders: dict[Loop, tuple[list[Register], bool]] = {}
        self.successors = {start: self._successors(end - 1) for start, end in self.ends.items()}
        self.ranks = [0] * len(instructions)
        self.loops: dict[int, Loop] = {}
        self._next_rank = 0
        self._rank([0], set(ordered), None, 0)

    def _successors(self, last: int) -> list[int]:
        instruction = self.instructions[last]
        falls = instruction.guard is not None or not (instruction.targets or ends_thread(instruction))
        return [*instruction.targets, *[last + 1] * (falls and last + 1 < len(self.instructions))]

    def _rank(self, roots: list[int], among: set[int], header: int | None, depth: int) -> None:
        for component in reversed(list(self._components(roots, among - {header}))):
            first = component[0]
            self._rank_block(first)
            if len(component) > 1 or first in self.successors[first]:
                if depth < _DEEPEST:
                    self._rank(self.successors[first], set(component), first, depth + 1)
                self.loops[first] = Loop(first, component, self._next_rank)
                self._next_rank += 1

    def _rank_block(self, start: int) -> None:
        size = self.ends[start] - start
        self.ranks[start : start + size] = range(self._next_rank, self._next_rank + size)
        self._next_rank += size

    def _components(self, roots: list[int], among: set[int]) -> Iterator[list[int]]:
        """Strongly connected, each with its entry first, and each before those that lead to it."""
        index: dict[int, int] = {}
        open_blocks: list[int] = []
        entries: list[int] = []
        done: set[int] = set()
        path = [(-1, iter(roots))]
        while path:
            block, following = path[-1]
            successor = next((each for each in following if each in among and each not in done), None)
            if successor is None:
                path.pop()
                if path and entries[-1] == index[block]:
                    component = open_blocks[entries.pop() :]
                    del open_blocks[index[block] :]
                    done.update(component)
                    yield component
            elif successor in index:
                while entries[-1] > index[successor]:
                    entries.pop()
            else:
                index[successor] = len(open_blocks)
                entries.append(len(open_blocks))
                open_blocks.append(successor)
                path.append((successor, iter(self.successors[successor])))

    def members(self, loop: Loop) -> list[int]:
        return [at for start in loop.body for at in range(start, self.ends[start])]

    def polled(self, loop: Loop) -> int:
        """The instruction by which it waits for another thread."""
        return next(
            (at for at in self.members(loop) if _OUTSIDE_INPUT.match(self.instructions[at].opcode)), loop.header
        )

    def deciders(self, loop: Loop) -> tuple[list[Register], bool]:
        """The registers that decide whether a thread leaves the loop, and whether memory has a say too."""
        if loop not in self._deciders:
            self._deciders[loop] = self._find_deciders(loop)
        return self._deciders[loop]

    def _find_deciders(self, loop: Loop) -> tuple[list[Register], bool]:
        inside = {at: self.instructions[at] for at in self.members(loop)}
        found = self.feeding(loop, [at for at, each in inside.items() if each.targets or ends_thread(each)])
        outside = any(_OUTSIDE_INPUT.match(inside[at].opcode) or reads_clock(inside[at]) for at in found)
        if outside:
            found |= self.feeding(loop, [at for at, each in inside.items() if _OUTSIDE_OUTPUT.match(each.opcode)])
        return list({register for at in found for register in inside[at].needs}), outside

    def feeding(self, loop: Loop, wanted: list[int]) -> set[int]:
        """These instructions, with all of the loop's that their registers depend on."""
        writers: dict[Register, list[int]] = {}
        for at in self.members(loop):
            for result in self.instructions[at].results:
                writers.setdefault(result, []).append(at)
        found, waiting = set(wanted), list(wanted)
        while waiting:
            for register in self.instructions[waiting.pop()].needs:
                waiting += (fresh := writers.pop(register, []))
                found.update(fresh)
        return found

    def exits(self, loop: Loop) -> dict[int, bool]:
        """The instructions that may leave the loop, and whether a thread leaves by executing or by skipping each."""
        body, found = set(loop.body), {}
        for start in loop.body:
            last = self.instructions[at := self.ends[start] - 1]
            if ends_thread(last) or not body.issuperset(self.successors[start]):
                found[at] = ends_thread(last) or not body.issuperset(last.targets)
        return found

    def once_a_turn(self, loop: Loop) -> set[int]:
        """The instructions that no branch jumps over and no inner loop repeats."""
        ordered = sorted(loop.body, key=self.ranks.__getitem__)
        places = {start: place for place, start in enumerate(ordered)}
        changes = [0] * (len(ordered) + 1)
        for start, place in places.items():
            for to in (places[each] or len(ordered) for each in self.successors[start] if each in places):
                changes[min(to, place + 1)] += 1
                changes[max(to, place + 1)] -= 1
        sure = (start for start, jumps in zip(ordered, accumulate(changes), strict=False) if not jumps)
        return {at for start in sure for at in range(start, self.ends[start])}


def reads_clock(instruction: Instruction) -> bool:
    return any(isinstance(each, Special) and each.name in CLOCKS for each in instruction.operands)


def ends_thread(instruction: Instruction) -> bool:
    return instruction.opcode in ("exit", "ret", "ret.uni") and not instruction.targets
