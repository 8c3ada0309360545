"""What an instruction does, in a sentence or two."""

from contextlib import suppress

from mmaviz.errors import Error
from mmaviz.sass.instruction import Instruction
from mmaviz.sass.phrases import constant_note, value
from mmaviz.sass.sentences import floats, flow, integers, moves, tensor
from mmaviz.sass.sentences.line import Line
from mmaviz.words import listed

_EXPLAINERS = {
    name: explainer
    for family in (integers, floats, moves, flow, tensor)
    for names, explainer in family.SENTENCES.items()
    for name in names.split()
}


def explain(instruction: Instruction) -> str:
    known = instruction.function.sentences_by_text
    if instruction.text not in known or instruction.name == "BRA":  # which way it goes depends on where it is
        known[instruction.text] = _sentence(instruction)
    return known[instruction.text]


def _sentence(instruction: Instruction) -> str:
    if not instruction.known:
        return f"{instruction.name} is an unknown opcode. Its first operand is taken to be its result."
    line = Line(instruction)
    is_uniform = instruction.known.unit == "uniform"
    said = None
    if explainer := _EXPLAINERS.get(instruction.name.removeprefix("U") if is_uniform else instruction.name):
        with suppress(ValueError, LookupError, Error):  # operands that are not this opcode's get the table's words
            said = explainer(line) + ", once for the warp" * is_uniform
    said = said or _from_table(line, instruction.known.meaning)
    guard = instruction.guard
    if guard in ("!PT", "!UPT"):
        return f"Never runs, as {guard} is always false."
    if guard not in ("", "PT", "UPT"):
        said = f"where {guard.lstrip('!')} is {'false' if guard[0] == '!' else 'true'}, {said}"
    return f"{said[0].upper()}{said[1:]}. {constant_note(instruction)}".rstrip()


def _from_table(line: Line, meaning: str) -> str:
    read = list(dict.fromkeys(value(each) for each in line.operands.sources if each.registers))
    uses = [f"{verb} {listed(names)}" for verb, names in (("reads", read), ("writes", line.results)) if names]
    return f"{meaning}: {', and '.join(uses)}" if uses else meaning
