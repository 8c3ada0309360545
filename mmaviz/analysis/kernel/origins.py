"""Follows a byte of a register back to the memory that it came from, and to the store that put it there."""

from typing import NamedTuple

import numpy as np

from mmaviz.analysis.kernel.block_run import BlockRun
from mmaviz.analysis.kernel.destinations import byte_tags, register_addresses
from mmaviz.layout.fragment import WARP
from mmaviz.ptx.addresses import SHARED
from mmaviz.ptx.operands import Operand, Register
from mmaviz.ptx.recording import Stretch

Write = tuple[int, int, Stretch, int]
"""A step, a thread, its stretch and an address."""


class Origin(NamedTuple):
    """Where a byte of a register came out of memory."""

    step: int
    thread: int
    stretch: Stretch
    address: int
    register: int
    """Among the load's."""


def origin(run: BlockRun, index: int, register: Operand, thread: int, byte: int) -> Origin | None:
    """Through the moves, conversions and shuffles before that step."""
    while isinstance(register, Register):
        tag = byte_tags(run, register, index)[thread, byte]
        writers = (each for each in reversed(run.recording.history.get(register, ())) if each < index)
        if (writer := next((each for each in writers if run.steps[each].active[thread]), None)) is None:
            return None
        index, loaded = writer, run.op(writer).roles.get("d", ())
        if run.op(index).kind == "load" and run.steps[index].stretches:
            stretch, place = run.steps[index].stretches[0], loaded.index(register)
            addresses = np.array_split(register_addresses(run, index, stretch)[thread], len(loaded))[place]
            return Origin(index, thread, stretch, int(addresses[byte % len(addresses)]), place)
        near = (
            slice(thread // WARP * WARP, thread // WARP * WARP + WARP)
            if run.op(index).kind == "exchange"
            else slice(thread, thread + 1)
        )
        sources = [
            (each, np.argwhere(byte_tags(run, each, index)[near] == tag)) for each in run.instruction(index).inputs
        ]
        register, (lane, byte) = next(
            ((each, found[0].tolist()) for each, found in sources if len(found)), (None, (0, 0))
        )
        thread = near.start + int(lane)
    return None


def shared_stores(run: BlockRun, before: int) -> list[tuple[int, Stretch]]:
    """The latest first."""
    return [
        (index, each)
        for index in reversed(run.recording.shared_writes)
        for each in run.steps[index].stretches
        if index < before and each.writes and each.region == SHARED
    ]


def last_write(run: BlockRun, source: Origin) -> Write | None:
    for index, each in shared_stores(run, source.step):
        if len(rows := np.flatnonzero(each.addresses == source.address - source.address % each.raw.shape[1])):
            return index, int(each.threads[rows[-1]]), each, source.address
    return None
