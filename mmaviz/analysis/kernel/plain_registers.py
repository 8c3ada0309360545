"""The registers that an instruction reads and writes, each as the type that it most likely holds."""

import re
from dataclasses import replace

import numpy as np

from mmaviz.analysis.kernel.stage import Stage
from mmaviz.isa.types import S64, TYPES, U64, ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats
from mmaviz.machine.data import NOTHING, Data
from mmaviz.machine.trace import Registers
from mmaviz.ptx.operands import Register
from mmaviz.ptx.ops.warps import source_lanes
from mmaviz.ptx.program import Instruction
from mmaviz.ptx.tags import UNSET

_MOST_REGISTERS, _MOST_COPIES = 8, 8
_TYPES = TYPES | {"s64": S64, "u64": U64}


def plain_registers(stage: Stage) -> dict[str, Registers]:
    instruction, found = stage.instruction, {}
    inputs = dict.fromkeys([*instruction.inputs, *filter(None, [instruction.guard])])
    for place, register in enumerate(list(inputs)[:_MOST_REGISTERS]):
        hint = _named_types(instruction)[-1:] or _written_type(stage, register, stage.index)
        found[f"a{place or ''}"] = _plain(stage, register, False, hint)
    results = [each for each in instruction.results if each in stage.executed.results][:_MOST_REGISTERS]
    for place, register in enumerate(results):
        found[f"d{place or ''}"] = _plain(stage, register, True, _written_type(stage, register, stage.index + 1))
    if instruction.opcode.startswith("shfl") and isinstance(instruction.operands[1], Register) and results:
        found["d"] = _shuffled(stage, found["a"], found["d"])
    return found


def _named_types(instruction: Instruction) -> list[ElementType]:
    names = (word.removesuffix("x2") for word in instruction.opcode.split("."))
    return [_TYPES[name] for name in names if name in _TYPES]


def _written_type(stage: Stage, register: Register, step: int) -> list[ElementType]:
    """That of the last instruction to compute the value which the register has before the step."""
    for _ in range(_MOST_COPIES):
        if (writer := stage.run.recording.writer(register, step)) is None:
            break
        instruction = stage.run.instruction(writer)
        if (types := _named_types(instruction)) or not instruction.opcode.startswith(("mov", "shfl", "selp")):
            return types[:1]
        register, step = next(iter(instruction.inputs), register), writer
    return []


def _shuffled(stage: Stage, source: Registers, result: Registers) -> Registers:
    """Even a value with no name keeps its identity."""
    b, c = (stage.bytes_of([each], 4)[0].view(np.uint32)[:, 0] for each in stage.instruction.operands[2:4])
    mode = next((word for word in ("up", "down", "bfly") if f".{word}" in stage.instruction.opcode), "idx")
    ids = source.data.ids[source_lanes(mode, np.arange(WARP), b, c)[0]]
    data = Data(result.data.raw, np.where(stage.active[:, None, None], ids, NOTHING))
    return replace(source, names=result.names, data=data) if ids.shape == result.data.ids.shape else result


def _plain(stage: Stage, register: Register, written: bool, types: list[ElementType]) -> Registers:
    size = max(1, register.bits // 8)
    raw, tags = (each[:WARP] for each in stage.bytes_of([register], size, written))
    active = stage.active[:WARP]
    hint = next((each for each in types if each.bits == 8 * size or (each.is_float and each.bits >= 8)), None)
    dtype = stage.run.outputs.dtype(tags[active] if active.any() else tags, hint if register.bits > 1 else None)
    own = tags[:, :: dtype.bits // 8]
    is_nameless = stage.run.outputs.identities(own)[active].max(initial=NOTHING) < 0
    wanted = active[:, None] & (own < UNSET)
    name = re.sub(r"\W", "", register.name) or "register"
    ids = np.where(wanted, stage.names.filled(name, dtype, formats.unpack(raw, dtype.bits), own, wanted), NOTHING)
    return Registers((register.name,), stage.data(raw, ids), dtype, is_nameless=bool(is_nameless))
