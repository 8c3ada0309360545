"""Runs a launch, batch after batch."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.ptx.batch import Batch, Tally
from mmaviz.ptx.checks.types import check_types
from mmaviz.ptx.findings import Finding, Stopped
from mmaviz.ptx.flow import Flow
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.launch import Launch
from mmaviz.ptx.locate import is_global
from mmaviz.ptx.memory import Memory
from mmaviz.ptx.ops import Ops
from mmaviz.ptx.recording import Recorder, Recording
from mmaviz.ptx.scheduler import Scheduler

_REPORT_EVERY = 0.01

Progress = Callable[[int, int, int], None]
"""Told the blocks that are done, all blocks, and the instructions of those that are running. It may raise to cancel."""


@dataclass(eq=False, repr=False)
class Outcome:
    launch: Launch
    ops: Ops
    memory: Memory
    tally: Tally
    recording: Recording
    is_finished: bool

    @property
    def findings(self) -> list[Finding]:
        """The most serious first."""
        return sorted(self.tally.findings.values(), key=lambda each: each.rank)

    def arrays(self) -> dict[str, Array]:
        if not self.is_finished:
            raise Error(f"The kernel did not finish, so it has no results. {self.findings[0].message}")
        arrays = {name: self.memory.array(name) for name in self.launch.arguments.arrays}
        return {label: arrays[name] for label, name in self.launch.arguments.aliases.items()} | arrays

    def record(self, block: int, progress: Progress | None = None) -> Recording:
        """Of another block. It runs alone where no block can have read what another wrote."""
        if block == self.recording.block:
            return self.recording
        crossed = any(map(is_global, self.tally.read & self.tally.written))
        return run(self.launch, block, progress, alone=not crossed).recording


@contextmanager
def collection_paused() -> Iterator[None]:
    """A run keeps nearly all the objects that it makes, and searching them for garbage can take a third of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def run(launch: Launch, viewed: int = 0, progress: Progress | None = None, alone: bool = False) -> Outcome:
    if not 0 <= viewed < launch.blocks:
        raise Error(f"The grid has blocks 0 to {launch.blocks - 1:,}, and no block {viewed:,}.")
    blocks, size = (range(viewed, viewed + 1), 1) if alone else (range(launch.blocks), launch.batch_blocks)
    ops, flow = Ops(launch.program, launch.arch), Flow(launch.program.instructions)
    outcome = Outcome(launch, ops, Memory(launch, size), Tally(), Recording(launch, viewed), False)
    try:
        with np.errstate(all="ignore"):
            for first in range(0, len(blocks), size):
                batch = Batch(launch, outcome.memory, outcome.tally, blocks[first : first + size], viewed)
                Scheduler(batch, flow, ops, _Watcher(batch, outcome.recording, progress).executed).run()
                batch.release()
        outcome.is_finished = True
    except Stopped:
        pass
    if launch.checks:
        check_types(outcome.recording, ops, outcome.tally)
    return outcome


class _Watcher:
    def __init__(self, batch: Batch, recording: Recording, progress: Progress | None) -> None:
        self.batch, self.progress = batch, progress
        self.recorder = None if batch.viewed is None else Recorder(recording, batch, batch.viewed)
        self._reported = 0.0

    def executed(self, lanes: Lanes) -> None:
        batch = self.batch
        if batch.after_each:
            batch.after_each(batch.launch.program.instructions[batch.at], lanes)
        if self.recorder:
            self.recorder.add(lanes)
        batch.touches.clear()
        batch.marks.clear()
        batch.counts = None
        if self.progress and monotonic() > self._reported + _REPORT_EVERY:
            self.progress(batch.blocks.start, batch.launch.blocks, batch.ticks)
            self._reported = monotonic()
