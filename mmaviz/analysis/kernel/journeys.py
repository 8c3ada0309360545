"""Where a value goes in one block's run, hop by hop."""

from typing import NamedTuple

import numpy as np

from mmaviz.analysis.kernel.block_run import BlockRun
from mmaviz.analysis.kernel.navigation import Place
from mmaviz.analysis.kernel.wording import who
from mmaviz.arrays import Array
from mmaviz.isa.mma import Mma
from mmaviz.layout.fragment import WARP
from mmaviz.machine.banks import BANKS, WORD
from mmaviz.ptx.addresses import FIRST_ARRAY, SHARED
from mmaviz.ptx.operands import Operand, Register
from mmaviz.ptx.recording import Stretch
from mmaviz.ptx.tags import SUM, UNSET, parts

_MOST_HOPS = 60


class Hop(NamedTuple):
    place: Place
    line: int
    """Of the source where the PTX names any, else of the PTX."""
    instruction: str
    text: str
    times: int = 1
    """Further hops by the same instruction of that line are only counted."""


def journey(run: BlockRun, tag: int) -> list[Hop]:
    """A sum's begins with the instructions that built it up."""
    if not 0 <= tag < UNSET:
        return []
    hops: list[Hop] = []
    holders: dict[Operand, Array] = {}
    for index, step in enumerate(run.steps):
        said, threads = [], None
        if holders and run.ops[step.at].kind == "multiply":
            roles = run.ops[step.at].roles
            for role in "ab":
                for operand in holders.keys() & roles.get(role, ()):
                    if (users := holders[operand] & step.active).any():
                        said, threads = [f"is multiplied, as part of {role.upper()}"], users
        for each in step.stretches:
            if len(rows := np.flatnonzero(each.tags == tag)):
                said.append(_in_memory(run, each, int(rows[0])))
                threads = np.arange(len(step.active)) == each.threads[rows[0] // each.tags.shape[1]]
        for register, held in step.results.items():
            if held.tags is not None and tag in held.tags and (found := (held.tags == tag).any(axis=1)).any():
                holders[register] = found
                if (own := found & step.active).any() and not any(text.startswith("into") for text in said):
                    if tag >= SUM and not hops:
                        hops += _building(run, index, register, int(own.argmax()), tag)
                    said, threads = [*said, f"into {register.name} of {who(own)}"], own
            else:
                holders.pop(register, None)
        if said and threads is not None:
            hops.append(_hop(run, index, int(threads.argmax()), ", ".join(said)))
    return _folded(hops)[:_MOST_HOPS]


def _hop(run: BlockRun, index: int, thread: int, text: str) -> Hop:
    instruction, form = run.instruction(index), run.op(index).form
    name = form.family.partition(",")[0] if isinstance(form, Mma) else ".".join(instruction.opcode.split(".")[:2])
    return Hop(Place(index, thread // WARP), int(run.lines[index]), name.removesuffix(".sync"), text)


def _folded(hops: list[Hop]) -> list[Hop]:
    firsts: dict[tuple[int, str], Hop] = {}
    for hop in hops:
        first = firsts.get((hop.line, hop.instruction))
        firsts[hop.line, hop.instruction] = first._replace(times=first.times + 1) if first else hop
    return list(firsts.values())


def _in_memory(run: BlockRun, stretch: Stretch, byte: int) -> str:
    row, within = divmod(byte, stretch.tags.shape[1])
    address, way = int(stretch.addresses[row]) + within, "to" if stretch.writes else "from"
    if stretch.region == SHARED:
        return f"{way} shared 0x{address:03x} (bank {address // WORD % BANKS})"
    if stretch.region < FIRST_ARRAY:
        return f"{way} {run.outcome.memory.name(stretch.region)}"
    matrices = run.launch.arguments.matrices
    matrix = matrices.all[stretch.region - FIRST_ARRAY]
    return f"{way} {matrices.name_of(matrix.first + address * 8 // matrix.dtype.bits)}"


def _building(run: BlockRun, index: int, register: Register, thread: int, tag: int) -> list[Hop]:
    """Back from the step that completes a sum, along the registers of its thread."""
    hops: list[Hop] = []
    held = run.steps[index].results[register].tags
    assert held is not None
    part = int((held[thread] == tag).argmax()) * 4 // held.shape[1]
    while True:
        roles, inputs = run.op(index).roles, run.instruction(index).inputs
        if run.op(index).kind == "multiply":
            inputs = [each for each in roles["c"][roles["d"].index(register) :][:1] if isinstance(each, Register)]
        earlier = [
            (writer, each)
            for each in inputs
            if (writer := run.recording.writer(each, index)) is not None
            and (tags := run.steps[writer].results[each].tags) is not None
            and SUM <= parts(tags[thread : thread + 1], 4, 1)[0, part] < UNSET
        ]
        if not earlier:
            return hops[::-1]
        index, register = max(earlier, key=lambda pair: pair[0])
        holder = who(np.arange(len(run.steps[index].active)) == thread)
        hops.append(_hop(run, index, thread, f"builds up in {register.name} of {holder}"))
