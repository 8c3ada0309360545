"""What the issue model says of each instruction. There are many of these, so the collector is not told of them."""

from typing import Literal

from msgspec import Struct

from mmaviz.sass.instruction import Instruction

Cause = Literal["stall count", "scoreboard", "dependence", "bank conflict", "unit busy", "memory queue"]


class Delay(Struct, frozen=True, gc=False):
    cause: Cause
    cycles: int
    culprit: Instruction | None = None


class Read(Struct, gc=False):
    """Of one general register."""

    slot: int
    register: str
    bank: int
    cycle: int | None
    """In which its bank delivers it; None where the reuse cache does."""
    is_kept: bool = False
    """For the next read in this slot."""


class Issue(Struct, eq=False, gc=False):
    instruction: Instruction
    cycle: int
    done: int
    """The cycle in which its result is ready."""
    delays: list[Delay]
    """In order, they fill the cycles between the issue before it and its own."""
    reads: list[Read]
    bubbles: int
    """The cycles that its reads cost beyond those of reads with no conflict."""
