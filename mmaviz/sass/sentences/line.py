"""What the sentences are made from."""

from collections.abc import Callable

from mmaviz.sass.instruction import Instruction
from mmaviz.sass.phrases import total, value
from mmaviz.words import listed


class Line:
    """An instruction with its operands in words."""

    def __init__(self, instruction: Instruction) -> None:
        self.instruction, self.operands = instruction, instruction.operands
        self.name, self.modifiers = instruction.name, instruction.modifiers
        self.results = [value(each) for each in self.operands.results if each.registers]
        self.sources = [value(each) for each in self.operands.sources]

    def has(self, *modifiers: str) -> bool:
        return any(map(self.modifiers.__contains__, modifiers))

    @property
    def target(self) -> str:
        first = self.operands.results[0]
        return value(first) if first.registers else "no register"

    def sum(self, terms: list[str], carries: list[str]) -> str:
        return total(terms + [f"the carry in {each}" for each in carries if each != "false"])

    def sets(self, expression: str, remark: str = "") -> str:
        carries = [value(each) for each in self.operands.results[1:] if each.registers]
        if carries and not self.operands.results[0].registers:
            return f"sets {listed(carries)} to the carry of {expression}{remark}"
        return f"sets {self.target} to {expression}{f', with the carry in {listed(carries)}' * bool(carries)}{remark}"


type Sentences = dict[str, Callable[[Line], str]]
"""By opcodes, with spaces between them."""
