"""Operands as they read in a sentence."""

import re
from functools import lru_cache
from itertools import pairwise

from mmaviz.sass.instruction import Instruction
from mmaviz.sass.operands import Operand

_FIXED = {"RZ": "0", "URZ": "0", "SRZ": "0", "PT": "true", "UPT": "true", "!PT": "false", "!UPT": "false"}
_DECORATION = re.compile(r"\.(?:reuse|ROW|COL|64)\b")
_WORD = re.compile(r"(\w+)")
_SCALED = re.compile(r"\.X(\d+)")
_CONSTANT = re.compile(r"c\[0x0\]\[(0x[0-9a-f]{1,4}|U?RZ)\]")
_SPECIALS = {
    "TID": "threadIdx",
    "CTAID": "blockIdx",
    "LANEID": "the lane's number",
    "CLOCKLO": "the clock",
    "CLOCKHI": "the upper word of the clock",
    "GLOBALTIMERLO": "the global timer",
    "CgaCtaId": "the block's rank in its cluster",
}
_CONSTANT_BANKS = {
    # From an architecture on: where blockDim, gridDim, the stack pointer, the descriptor and the parameters are.
    100: (0x360, 0x370, 0x37C, 0x358, 0x380),
    90: (0x0, 0xC, 0x28, 0x208, 0x210),
    70: (0x0, 0xC, 0x28, 0x118, 0x160),
}


@lru_cache(8192)
def value(operand: Operand) -> str:
    """'R4–R7' for a vector, '0' for RZ, and a small number in decimal."""
    if "[" in operand.text:
        return operand.text
    text = _DECORATION.sub("", operand.text)
    if len(operand.registers) > 1:
        return text.replace(operand.registers[0], span(operand.registers), 1)
    if re.fullmatch(r"-?0x[0-9a-f]{1,2}", text):
        return str(int(text, 16))
    return _FIXED.get(text.removeprefix("-"), "0xffffffff" if text in ("~RZ", "~URZ") else text)


def span(registers: tuple[str, ...]) -> str:
    return f"{registers[0]}–{registers[-1]}" if len(registers) > 1 else "".join(registers)


@lru_cache(8192)
def address(operand: Operand) -> str:
    """'R2–R3 + 0x10' for desc[UR4][R2.64+0x10]."""
    inside = _SCALED.sub(r" × \1", operand.text.rpartition("[")[2].partition("]")[0])
    words, named = _WORD.split(inside), _WORD.findall(operand.text)
    for first, second in pairwise(operand.registers):
        if second not in named:
            words = [span((first, second)) if each == first else each for each in words]
    return total([_FIXED.get(each, each) for each in _DECORATION.sub("", "".join(words)).split("+")])


def total(terms: list[str]) -> str:
    """A sum without its zeros."""
    return " + ".join(each for each in terms if each != "0").replace("+ -", "- ") or "0"


def special(text: str) -> str:
    name, dot, axis = text.removeprefix("SR_").partition(".")
    return _SPECIALS[name] + dot + axis.lower() if name in _SPECIALS else f"the special register {text}"


def constant_note(instruction: Instruction) -> str:
    """What the constant that it reads is, where the architecture tells."""
    found, arch = _CONSTANT.search(instruction.text), instruction.function.arch
    if not found:
        return ""
    offset = int(found[1], 16) if found[1][0] == "0" else 0
    if arch:
        block, grid, stack, descriptor, parameters = next(
            row for since, row in _CONSTANT_BANKS.items() if arch >= since
        )
        names = {stack: "the start of the thread's stack", descriptor: "the descriptor for global memory"}
        for at, axis in enumerate("xyz"):
            names |= {block + 4 * at: f"blockDim.{axis}", grid + 4 * at: f"gridDim.{axis}"}
        if offset >= parameters:
            return f"{found[0]} is byte {offset - parameters} of the kernel's parameters."
        if offset in names:
            return f"{found[0]} is {names[offset]}."
    return f"{found[0]} is in the constant bank of the launch's sizes and parameters."
