"""What every instruction has in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Literal

from mmaviz.errors import Error, quoted, unknown
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import Fragment
from mmaviz.words import listed

Evidence = Literal["measured", "documented", "modelled"]


@dataclass(frozen=True, eq=False, repr=False)
class RegisterOperand:
    """An operand that threads hold in registers."""

    dtype: ElementType
    fragment: Fragment

    @cached_property
    def register_bits(self) -> int:
        return max(32, self.dtype.bits)

    @property
    def per_register(self) -> int:
        return self.register_bits // self.dtype.bits

    @cached_property
    def registers(self) -> int:
        return self.fragment.slots // self.per_register


@dataclass(frozen=True, kw_only=True, repr=False)
class Form(ABC):
    """One legal spelling of an instruction."""

    targets: frozenset[int]
    unmodelled: frozenset[int] = frozenset()
    """Architectures that have it too, but with layouts that mmaviz does not know."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The full PTX spelling."""

    @property
    @abstractmethod
    def family(self) -> str:
        """Its heading in the catalogue."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """What it does, in a phrase."""

    @property
    @abstractmethod
    def operands(self) -> dict[str, RegisterOperand]:
        """Its register operands, by their PTX letter."""

    @property
    def layout_evidence(self) -> str:
        """How its layouts are known; goes on from the word "Layouts"."""
        return "measured on sm_90"

    @property
    def immediates(self) -> dict[str, tuple[int, ...]]:
        """Its constant operands and the values that each may have, the default first."""
        return {}

    def settle(self, given: Mapping[str, object]) -> dict[str, int]:
        """Every immediate, from those that are given."""
        settled = {}
        for name, allowed in self.immediates.items():
            value = given.get(name, allowed[0])
            if not isinstance(value, Integral) or int(value) not in allowed:
                choices = listed([str(each) for each in sorted(allowed)], "or")
                raise Error(f"The {name} of {self.short_name} must be {choices}, not {quoted(value)}.")
            settled[name] = int(value)
        return settled

    def operands_with(self, immediates: Mapping[str, int]) -> dict[str, RegisterOperand]:
        """Its register operands, with those whose layout an immediate selects."""
        return self.operands

    @property
    def short_name(self) -> str:
        """The name without the qualifiers that every form of its kind has."""
        return self.name.replace(".sync.aligned", "")

    @property
    def unique_name(self) -> str:
        """The full spelling, with whatever tells the form from others that PTX spells alike."""
        return self.name

    def with_width(self, n: int) -> Form:
        """The same form with that N, where the catalogue lists one N for all and this one is legal. Else itself."""
        return self

    def __repr__(self) -> str:
        return f"<{self.short_name}>"

    def operand(self, role: str) -> RegisterOperand:
        operands = self.operands_with(self.settle({}))
        found = operands.get(str(role).lower())
        if found is None:
            raise unknown(f"register operand of {self.short_name}:", role, operands)
        return found


@dataclass(frozen=True, kw_only=True, repr=False)
class Unlisted(Form):
    """An instruction that the catalogue does not list."""

    text: str
    meaning: str = ""

    @property
    def name(self) -> str:
        return self.text

    @property
    def family(self) -> str:
        return self.text.partition(".")[0]

    @property
    def summary(self) -> str:
        return self.meaning

    @property
    def operands(self) -> dict[str, RegisterOperand]:
        return {}
