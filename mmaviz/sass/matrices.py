"""A matrix instruction as the catalogue knows it: its form, its registers by role, and its work."""

import re
from functools import lru_cache

from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.spelling import find
from mmaviz.isa.targets import GENERATIONS
from mmaviz.sass.instruction import Instruction
from mmaviz.sass.operands import Operand

MULTIPLIES = ("HMMA", "IMMA", "BMMA", "DMMA", "QMMA", "OMMA", "HGMMA", "IGMMA", "BGMMA", "QGMMA")
MOVES = ("LDSM", "STSM", "MOVM")
_STEP = re.compile(r"\.STEP([0-3])\b")
_NUMBERS = re.compile(r"(?<=[ \[U]R)\d+(?:\.reuse)?|(?<=0x)\w+")
"""Of registers and offsets, which do not change the form."""
_STEP_REACH = 64
"""How far apart the steps of one multiply are looked for."""


def generation(instruction: Instruction) -> int | None:
    """The catalogue's architecture for the listing's: 86 for sm_87."""
    arch = instruction.function.arch
    return max((each for each in GENERATIONS if each <= arch), default=None) if arch else None


def matrix_form(instruction: Instruction) -> Form:
    return _form(_NUMBERS.sub("0", instruction.text), generation(instruction))


@lru_cache(256)
def _form(text: str, arch: int | None) -> Form:
    return find(text, arch)


def operands_by_role(instruction: Instruction) -> dict[str, Operand]:
    """By the PTX letter. An operand in shared memory has none."""
    results, sources = instruction.operands.results, instruction.operands.sources
    if instruction.name in MOVES:
        roles = ["d", "a"] if instruction.name == "MOVM" else ["d"] if results else ["", "a"]
    elif instruction.name.endswith("GMMA"):
        roles = ["d", *["a"] * (len(sources) > 1 and sources[1].text.startswith("gdesc")), "", "c"]
    else:
        roles = ["d", "a", "b", "c"]
    if "SF" not in instruction.modifiers:  # else one pair of registers has the metadata and scale factors
        roles += ["metadata"] * ("SP" in instruction.modifiers)
    elif "SP" not in instruction.modifiers:
        roles += ["sfa", "sfb"]
    return {role: each for role, each in zip(roles, (*results, *sources), strict=False) if role}


def accumulates(instruction: Instruction) -> bool:
    """A warpgroup's multiply is told to leave C out by a predicate."""
    texts = [each.text for each in instruction.operands.sources]
    return bool(operands_by_role(instruction)["c"].registers) and not (
        instruction.name.endswith("GMMA") and "!UPT" in texts
    )


def step_number(instruction: Instruction) -> int | None:
    """Of Volta's multiply, in which step n writes registers 2n and 2n + 1 of D."""
    found = _STEP.search(instruction.opcode)
    return int(found[1]) if found else None


def step_count(form: Mma) -> int:
    return form.operands["d"].registers // 2


def sibling_step(instruction: Instruction, number: int) -> Instruction | None:
    """That step of the same multiply: the nearest one, on its side, with the same A and B."""
    own, index = step_number(instruction) or 0, instruction.index
    everything = instruction.function.instructions
    nearby = (
        everything[index : index + _STEP_REACH]
        if number >= own
        else everything[max(0, index - _STEP_REACH) : index][::-1]
    )
    opcode = _STEP.sub(f".STEP{number}", instruction.opcode)
    return next((each for each in nearby if each.opcode == opcode and _factors(each) == _factors(instruction)), None)


def _factors(instruction: Instruction) -> list[tuple[str, ...]]:
    return [each.registers for each in instruction.operands.sources[:2]]


def work(form: Mma, parts: int = 1) -> str:
    """Of one of its parts. A multiply and an add count as two, and the zeros that a sparse A leaves out as none."""
    total = 2 * form.m * form.n * form.stored_k * (4 if form.has_quad_pairs else 1) // parts
    return f"{total:,} {'FLOP' if form.a.is_float else 'operations'}"
