"""One function of a listing: its flow, and what each instruction depends on along all paths."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Integral
from typing import NamedTuple

from mmaviz.errors import Error
from mmaviz.sass.instruction import SCOREBOARDS, Instruction
from mmaviz.sass.operands import WIDEST_VECTOR, Operands

_FIRST_REGISTER = re.compile(r"\b(U?R)(\d{1,3})\b")
_TARGET = re.compile(r"(?:0x([0-9a-fA-F]+)|`\((\S+)\))\s*$")
_COUNTED_WAIT = re.compile(r"SB(\d) ?, ?(?:0x)?([0-9a-f]+)(?: ?, ?\{([\d, ]*)\})?|\{(\d)([\d, ]*)\}")
_ENDS = ("BRA", "JMP", "EXIT", "RET", "BRX", "JMX", "BRXU", "JMXU", "KILL")
COPY_SCOREBOARD = 0


class Wait(NamedTuple):
    scoreboard: int
    setter: Instruction
    is_for_read: bool
    """The setter holds the scoreboard until it has read its sources, not until it has written its result."""


@dataclass(eq=False, repr=False)
class Function:
    name: str
    arch: int | None
    instructions: list[Instruction] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    """The index of the instruction after each."""
    operands_by_text: dict[str, Operands] = field(default_factory=dict)
    sentences_by_text: dict[str, str] = field(default_factory=dict)
    """Unrolled code repeats its lines."""
    _writers: dict[str, list[int]] = field(default_factory=dict)

    @cached_property
    def by_address(self) -> dict[int, Instruction]:
        return {each.address: each for each in self.instructions}

    def at(self, address: int) -> Instruction:
        if not isinstance(address, Integral):
            raise Error(f"An address is a number, such as 0x2a0, not {address!r}.")
        if address not in self.by_address:
            first, last = self.instructions[0].address, self.instructions[-1].address
            given = f"{address:#06x}"
            raise Error(f"No instruction is at {given}. They are 16 bytes apart, from {first:#06x} to {last:#06x}.")
        return self.by_address[address]

    def target(self, instruction: Instruction) -> int | None:
        """The index that a branch or a call goes to, if the listing has it."""
        found = _TARGET.search(instruction.text) if instruction.name in ("BRA", "JMP", "CALL") else None
        if found and found[1]:
            return target.index if (target := self.by_address.get(int(found[1], 16))) else None
        index = self.labels.get(found[2]) if found else None
        return index if index is not None and index < len(self.instructions) else None

    @cached_property
    def _joins(self) -> dict[int, list[int]]:
        """In order, the instructions that are not reached just from the one above, each with its predecessors.

        A return may go back after any call, and a branch through a register to wherever nothing else reaches.
        """
        leaving = [each for each in self.instructions if each.name in _ENDS or each.name == "CALL"]
        returns, jumps = (
            [each.index for each in leaving if each.name[:3] in names] for names in (("RET",), ("BRX", "JMX"))
        )
        found: dict[int, list[int]] = {0: []}
        for each in leaving:
            found[each.index + 1] = [each.index] * (not _is_certain(each)) + returns * (each.name == "CALL")
        for each in leaving:
            if (target := self.target(each)) is not None:
                found.setdefault(target, [target - 1]).append(each.index)
        return {at: found[at] or jumps * (at > 0) for at in sorted(found)}

    @cached_property
    def _heads(self) -> list[int]:
        return list(self._joins)

    def _upstream(
        self, start: Instruction, among: Sequence[int], stops: Callable[[Instruction], bool]
    ) -> list[Instruction]:
        """Those of the ordered indices `among` that lie back along any path, up to and including one that `stops`."""
        waiting, ends, found = list(self._joins.get(start.index, [start.index - 1])), set(), set()
        while waiting:
            if (end := waiting.pop()) in ends:
                continue
            ends.add(end)
            head = self._heads[bisect_right(self._heads, end) - 1]
            for at in reversed(range(bisect_left(among, head), bisect_right(among, end))):
                is_known = among[at] in found
                found.add(among[at])
                if is_known or stops(self.instructions[among[at]]):
                    break
            else:
                waiting += self._joins[head]
        return [self.instructions[at] for at in sorted(found)]

    @cached_property
    def _scoreboard_users(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for each in self.instructions:
            boards = (each.control.write_scoreboard, each.control.read_scoreboard) if each.control else ()
            for board in {*boards, *waited_scoreboards(each)}:
                if board is not None:
                    found[board].append(each.index)
        return found

    def waits(self, instruction: Instruction) -> list[Wait]:
        """A DEPBAR that leaves n pending is taken to wait for all, as a listing does not tell how a loop turns."""
        return [
            Wait(board, each, each.control.write_scoreboard != board)
            for board in waited_scoreboards(instruction)
            for each in self._upstream(instruction, self._scoreboard_users[board], partial(_clears, board))
            if each.control and board in (each.control.write_scoreboard, each.control.read_scoreboard)
        ]

    def grouped(self, instruction: Instruction) -> list[Instruction]:
        """The asynchronous copies or multiplies whose groups it waits on, since they were last all waited for."""
        if not (wait := group_wait(instruction)):
            return []
        among = [each.index for each in self.instructions if each.name.endswith((wait[0], "DEPBAR", "WARPGROUP"))]
        found = self._upstream(instruction, among, lambda each: group_wait(each) == (wait[0], 0))
        return [each for each in found if each.name.endswith(wait[0])]

    def producers(self, instruction: Instruction) -> dict[Instruction, list[str]]:
        """The instructions whose results it may read, with those registers."""
        found: dict[Instruction, list[str]] = {}
        for register in dict.fromkeys(instruction.operands.read):
            for each in self._upstream(instruction, self._may_write(register), partial(_overwrites, register)):
                if register in each.operands.written:
                    found.setdefault(each, []).append(register)
        return dict(sorted(found.items(), key=lambda pair: pair[0].index))

    @cached_property
    def _by_first_register(self) -> dict[str, list[int]]:
        """A result is named first. Those that may be longer than any vector go under no name."""
        found = defaultdict(list)
        for each in self.instructions:
            if first := _FIRST_REGISTER.search(each.text):
                found["" if each.name.endswith(("GMMA", "LDTM")) else first[0]].append(each.index)
        return found

    def _may_write(self, register: str) -> list[int]:
        """A register is often set far above, so the lines that cannot have set it are passed without being parsed."""
        if register not in self._writers:
            if named := _FIRST_REGISTER.match(register):
                firsts = ("", *(f"{named[1]}{int(named[2]) - below}" for below in range(WIDEST_VECTOR)))
                self._writers[register] = sorted(at for first in firsts for at in self._by_first_register[first])
            else:
                self._writers[register] = [each.index for each in self.instructions if register in each.text]
        return self._writers[register]


def _is_certain(jump: Instruction) -> bool:
    return jump.name in _ENDS and jump.guard in ("", "PT") and not re.search(r"\bU?P\d|DIV|CONV", jump.text)


def _clears(scoreboard: int, instruction: Instruction) -> bool:
    return scoreboard in waited_scoreboards(instruction, only_to_zero=True)


def _overwrites(register: str, instruction: Instruction) -> bool:
    return instruction.guard in ("", "PT") and register in instruction.operands.written


def counted_wait(instruction: Instruction) -> tuple[int, int, list[int]] | None:
    """For a DEPBAR: its scoreboard, the count that may remain on it, and others that must be zero."""
    found = _COUNTED_WAIT.search(instruction.text) if instruction.name == "DEPBAR" else None
    if not found:
        return None
    others = [int(each) for each in re.findall(r"\d", found[3] or found[5] or "")]
    return int(found[1] or found[4]), int(found[2] or "0", 16), others


def group_wait(instruction: Instruction) -> tuple[str, int] | None:
    """For wgmma.wait_group and cp.async.wait_group: how the awaited opcodes end, and the groups that may remain."""
    if instruction.name == "WARPGROUP" and (found := re.search(r"gsb0, 0x([0-9a-f]{1,2})", instruction.text)):
        return "GMMA", int(found[1], 16)
    counted = counted_wait(instruction)
    return ("LDGSTS", counted[1]) if counted and counted[0] == COPY_SCOREBOARD else None


def waited_scoreboards(instruction: Instruction, only_to_zero: bool = False) -> list[int]:
    boards = instruction.control.waits if instruction.control and instruction.control.wait_mask else []
    if counted := counted_wait(instruction):
        boards = sorted(
            {*boards, *counted[2], *[counted[0]] * (not only_to_zero or not counted[1])} & set(range(SCOREBOARDS))
        )
    return boards
