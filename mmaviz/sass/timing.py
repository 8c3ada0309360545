"""When one warp issues each instruction of a straight run."""

from numbers import Integral

from mmaviz.errors import Error
from mmaviz.sass.instruction import Instruction
from mmaviz.sass.issues import Issue
from mmaviz.sass.latency import LATENCY, MAX_LATENCY
from mmaviz.sass.parameters import MEASURED
from mmaviz.sass.warp import Warp

_WARM_UP = 96
"""The most instructions before a run that are issued to find the state in which it starts."""
_LOOP_REACH = 1024


def schedule(first: Instruction, last: Instruction, latency: int | None = None) -> list[Issue]:
    """With `first` at cycle 0 and no branch taken. Inside a loop, it is a later turn's.

    `latency` is that of global memory.
    """
    latency = LATENCY if latency is None else latency
    if not isinstance(latency, Integral) or not 1 <= latency <= MAX_LATENCY:
        raise Error(f"The memory latency is a whole number of cycles from 1 to {MAX_LATENCY:,}, not {latency!r}.")
    if first.function is not last.function:
        raise Error("A run starts and ends in one function.")
    if last.index < first.index:
        raise Error(f"The run would end at {last.address:#06x}, before its start at {first.address:#06x}.")
    warp = Warp(first.function.arch, int(latency))
    for each in _lead_in(first, last):
        warp.issue(each)
    return warp.run(first.function.instructions[first.index : last.index + 1])


def _lead_in(first: Instruction, last: Instruction) -> list[Instruction]:
    """What comes before the run: earlier turns of the innermost loop around it, or else the lines above it."""
    function = first.function
    lines = function.instructions
    for end in lines[last.index : last.index + _LOOP_REACH]:
        start = function.target(end) if end.name == "BRA" else None
        if start is not None and start <= first.index:
            turn = lines[max(start, end.index - _WARM_UP) : end.index + 1]
            return (turn * 3 + lines[start : first.index])[-_WARM_UP:]
    return lines[max(0, first.index - _WARM_UP) : first.index]


def evidence(arch: int | None) -> str:
    if arch is None:
        return "The listing names no GPU, so this is the model of Hopper, for one warp on straight code."
    if arch == MEASURED:
        return "Fitted to cycle counts measured on Hopper, for one warp on straight code."
    return f"Modelled from published parameters for sm_{arch}, for one warp on straight code."
