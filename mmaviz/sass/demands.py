"""What one instruction asks of the units and of the register file."""

import re
from functools import lru_cache

from msgspec import Struct

from mmaviz.sass.function import counted_wait, group_wait
from mmaviz.sass.instruction import SCOREBOARDS, Instruction
from mmaviz.sass.operands import Operand
from mmaviz.sass.parameters import Cost, Parameters
from mmaviz.sass.register_file import SLOTS, Source

WARPGROUP_BOARD = SCOREBOARDS
"""gsb0, which counts a warpgroup's groups of multiplies."""
_COLUMNS = re.compile(r"\.64x(\d{1,3})x")
_SLOTS = {"FADD": (0, 2), "DADD": (0, 2), "MOV": (1,), "MUFU": (1,)}
"""Where the encoding does not fill the slots in order."""


class Demand(Struct, frozen=True, gc=False):
    cost: Cost
    sources: tuple[Source, ...]
    is_global: bool
    counts: dict[int, int]
    """For the scoreboards that its operands name, how many may still be pending when it issues."""


def demand(instruction: Instruction, chip: Parameters) -> Demand:
    """An unknown opcode is taken for the ALU's."""
    unit = known.unit if (known := instruction.known) else "alu"
    slots = _SLOTS.get(instruction.name, ())
    sources: tuple[Source, ...] = ()
    for at, each in enumerate(instruction.operands.sources):
        sources += _sources(each, slots[at] if at < len(slots) else min(at, SLOTS - 1))
    counts = _counts(instruction) if unit == "control" else {}
    return Demand(_cost(instruction, unit, sources, chip), sources, unit == "global", counts)


@lru_cache(4096)
def _sources(operand: Operand, slot: int) -> tuple[Source, ...]:
    return tuple(Source(slot, int(name[1:]), operand.reuse) for name in operand.registers if name[0] == "R")


def _cost(instruction: Instruction, unit: str, sources: tuple[Source, ...], chip: Parameters) -> Cost:
    cost = chip.costs[unit]
    if unit == "shared":
        further = max(0, sum(name[0] == "R" for name in instruction.operands.written) - 1)
        stored = sum(each.slot > 0 for each in sources)
        interval = max(cost.interval, 2 * (1 + further + stored))
        return Cost(cost.pipe, interval, cost.latency + chip.per_register * further, cost.release)
    if unit == "multiplier" and "WIDE" in instruction.modifiers:
        return cost._replace(interval=2 * cost.interval)
    if unit == "tensor" and (columns := _COLUMNS.search(instruction.opcode)):
        interval = max(1, int(columns[1]) // 2)  # m64n256k16 takes 128 cycles
        return Cost(cost.pipe, interval, interval + cost.latency, interval)
    if unit == "tensor" and sum(each.slot == 0 for each in sources) < 4:
        return chip.costs["short tensor"]
    return cost


def _counts(instruction: Instruction) -> dict[int, int]:
    if counted := counted_wait(instruction):
        counts = {counted[0]: counted[1]} | dict.fromkeys(counted[2], 0)
        return {board: count for board, count in counts.items() if board < SCOREBOARDS}
    groups = group_wait(instruction)
    return {WARPGROUP_BOARD: groups[1]} if groups else {}
