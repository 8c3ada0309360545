"""The state of the blocks that run together."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import NamedTuple, cast

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.layout.fragment import WARP
from mmaviz.ptx.costs import Costs
from mmaviz.ptx.findings import Finding, Severity, Stopped, found
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.launch import Launch
from mmaviz.ptx.memory import Memory
from mmaviz.ptx.program import Instruction
from mmaviz.ptx.registers import RegisterFile

_MOST_FAULTS, _MOST_FINDINGS = 2000, 1000


class Touch(NamedTuple):
    """Rows of `width` bytes that the running instruction has read or written."""

    region: int
    writes: bool
    threads: Array
    offsets: Array
    width: int


class Mark(NamedTuple):
    """Where a finding shows in the block on view."""

    kind: str
    at: int
    thread: int
    other: tuple[int, int] | None
    """The tick and the thread of the access that it races with."""


@dataclass(eq=False)
class Tally:
    """What a launch gathers over its batches."""

    costs: Costs = field(default_factory=Costs)
    findings: dict[tuple[str, str, int], Finding] = field(default_factory=dict)
    """One of each kind for a line, the most serious: a warning's advice would not cure an error."""
    faults: int = 0
    read: set[int] = field(default_factory=set)
    written: set[int] = field(default_factory=set)
    """Regions."""
    owners: dict[int, Array] = field(default_factory=dict)
    """By region, for each element: 1 + the block that last wrote it, or 0."""

    def is_new(self, kind: str, severity: str, ptx_line: int, source_line: int | None) -> bool:
        known = any((kind, each, source_line or -ptx_line) in self.findings for each in (severity, "error"))
        return not known and len(self.findings) < _MOST_FINDINGS

    def add(self, finding: Finding) -> None:
        line = finding.source_line or -finding.ptx_line
        self.findings.pop((finding.kind, "warning", line), None)
        self.findings[finding.kind, finding.severity, line] = finding


class Batch:
    def __init__(self, launch: Launch, memory: Memory, tally: Tally, blocks: range, viewed: int) -> None:
        self.launch, self.memory, self.tally, self.blocks = launch, memory, tally, blocks
        self.viewed = viewed - blocks.start if viewed in blocks else None
        self.threads = len(blocks) * launch.block_threads
        self.registers = RegisterFile(self.threads)
        self.live = np.tile(np.arange(launch.block_threads) < prod(launch.block), len(blocks))
        """The threads that exist and have not exited."""
        self.at = 0
        """The index of the running instruction."""
        self.ticks = 0
        self.executed = [0]
        """By tick: the index of the instruction."""
        self.after_each: Callable[[Instruction, Lanes], None] | None = None
        self.touches: list[Touch] = []
        self.counts: Array | None = None
        """[2, warp]: the running instruction's wavefronts and their ideal."""
        self.marks: list[Mark] = []
        self.specials: dict[tuple[str, int], Array] = {}
        self._units: dict[object, object] = {}
        memory.clear()

    def unit[Unit](self, kind: Callable[[Batch], Unit]) -> Unit:
        """State that only some kernels need, such as barriers, made on first use."""
        if kind not in self._units:
            self._units[kind] = kind(self)
        return cast(Unit, self._units[kind])

    def release(self) -> None:
        """Its units refer to it, and kernels run with the garbage collector off."""
        self._units.clear()
        self.after_each = None

    @cached_property
    def places(self) -> tuple[Array, Array]:
        """Each thread's block in the grid, and its place in the block."""
        block, thread = np.divmod(np.arange(self.threads), self.launch.block_threads)
        return block + self.blocks.start, thread

    def who(self, thread: int) -> str:
        """Such as "lane 3 of warp 1"."""
        return f"lane {thread % WARP} of {self.warp_name(thread)}"

    def warp_name(self, thread: int) -> str:
        block, within = divmod(thread, self.launch.block_threads)
        where = f" in {self.launch.block_name(self.blocks[block])}" * (self.launch.blocks > 1)
        return f"warp {within // WARP}{where}"

    def count(self, kind: str, lanes: Lanes, wavefronts: Array, ideal: Array) -> None:
        blocks = lanes.warps // self.launch.warps + self.blocks.start
        self.tally.costs.add_wavefronts(self.at, kind, blocks, wavefronts, ideal)
        if self.viewed is not None:
            self.counts = np.array([wavefronts, ideal]) + (0 if self.counts is None else self.counts)

    def line(self, at: int) -> str:
        return self.launch.program.instructions[at].place

    def report(
        self, kind: str, threads: Array, message: Callable[[int], str], severity: Severity = "error", at: int = -1,
        other: Callable[[int], tuple[int, int]] | None = None,
    ) -> None:  # fmt: skip
        """`threads` are at fault. The message and the `other` access, its tick and thread, are by place in them."""
        at, blocks = self.at if at < 0 else at, threads // self.launch.block_threads
        first, instructions = int((blocks == self.viewed).argmax()), self.launch.program.instructions
        earlier = other(first) if other else None
        if blocks[first] == self.viewed:
            self.marks.append(Mark(kind, at, int(threads[first]) % self.launch.block_threads, earlier))
        if self.tally.is_new(kind, severity, instructions[at].line, instructions[at].source_line):
            text, block = message(first), self.blocks[blocks[first]]
            rival = instructions[self.executed[earlier[0]]] if earlier else None
            self.tally.add(found(kind, severity, text, block, at, instructions[at], rival))
        self.tally.faults += kind in ("bounds", "alignment") and severity == "error"
        if self.tally.faults > _MOST_FAULTS:
            raise Stopped

    @contextmanager
    def faulting(self, kind: str, threads: Array) -> Iterator[None]:
        """What the machine refuses is a fault of the kernel, after which a GPU would stop too."""
        try:
            yield
        except Error as error:
            cause = str(error)
            self.report(kind, threads, lambda _: cause)
            raise Stopped from None

    def lanes(self, mask: Array) -> Lanes:
        return Lanes(mask, self.launch.block_threads)
