"""One line of a listing."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from mmaviz.sass.opcodes import OPCODES, Opcode
from mmaviz.sass.operands import Operands, read_operands

if TYPE_CHECKING:
    from mmaviz.sass.function import Function

SCOREBOARDS = 6
_NONE = 7
_SHIFT, _BITS = 41, 21


class Control(NamedTuple):
    """What the compiler tells the scheduler."""

    stall: int
    yields: bool
    write_scoreboard: int | None
    """The scoreboard that counts it until its result is written."""
    read_scoreboard: int | None
    """Likewise, until its sources have been read."""
    wait_mask: int
    reuse: int
    """A bit for each source slot."""

    @staticmethod
    def decode(upper_word: int) -> Control:
        return _decoded(upper_word >> _SHIFT & (1 << _BITS) - 1)

    @property
    def waits(self) -> list[int]:
        return [each for each in range(SCOREBOARDS) if self.wait_mask >> each & 1]

    def __str__(self) -> str:
        return _written(self)


@lru_cache(4096)
def _decoded(bits: int) -> Control:
    write, read = (None if each == _NONE else each for each in (bits >> 5 & 7, bits >> 8 & 7))
    return Control(bits & 15, not bits >> 4 & 1, write, read, bits >> 11 & 63, bits >> 17 & 15)


@lru_cache(4096)
def _written(control: Control) -> str:
    """As CuAssembler writes it."""
    waits = "".join(str(each) if each in control.waits else "-" for each in range(SCOREBOARDS))
    read, write = ("-" if each is None else each for each in (control.read_scoreboard, control.write_scoreboard))
    return f"B{waits}:R{read}:W{write}:{'Y' if control.yields else '-'}:S{control.stall:02}"


@dataclass(eq=False, slots=True)
class Instruction:
    function: Function = field(repr=False)
    index: int = field(repr=False)
    """Within its function."""
    address: int
    text: str
    """With its guard, and with no semicolon."""
    control: Control | None = None
    """None where the listing has no encodings."""
    guard: str = field(init=False, repr=False)
    opcode: str = field(init=False, repr=False)
    """With its modifiers."""
    name: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        guard, _, rest = self.text.partition(" ") if self.text[0] == "@" else ("", "", self.text)
        self.guard, self.opcode = guard[1:], rest.partition(" ")[0]
        self.name = self.opcode.partition(".")[0]

    @property
    def modifiers(self) -> list[str]:
        return self.opcode.split(".")[1:]

    @property
    def known(self) -> Opcode | None:
        return OPCODES.get(self.name)

    @property
    def operands(self) -> Operands:
        known = self.function.operands_by_text
        if self.text not in known:
            written = self.text.removeprefix(f"@{self.guard} ").removeprefix(self.opcode)
            known[self.text] = read_operands(self.guard, self.opcode, written)
        return known[self.text]

    @property
    def stall(self) -> int | None:
        return self.control.stall if self.control else None

    @property
    def waits_for(self) -> list[int]:
        """The addresses of those that may have set a scoreboard that it waits on, since that was last waited on."""
        return sorted({wait.setter.address for wait in self.function.waits(self)})
