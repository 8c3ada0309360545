"""What every instruction has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from mmaviz.errors import unknown
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import Fragment

Evidence = Literal["measured", "documented", "modelled"]


@dataclass(frozen=True, eq=False)
class RegisterOperand:
    """An operand that threads hold in registers."""

    dtype: ElementType
    fragment: Fragment

    @property
    def register_bits(self) -> int:
        return max(32, self.dtype.bits)

    @property
    def per_register(self) -> int:
        return self.register_bits // self.dtype.bits

    @property
    def registers(self) -> int:
        return self.fragment.slots // self.per_register


@dataclass(frozen=True, kw_only=True)
class Form(ABC):
    """One legal spelling of an instruction."""

    targets: frozenset[int]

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
    def short_name(self) -> str:
        """The name without the qualifiers that every form of its kind has."""
        return self.name.replace(".sync.aligned", "")

    def operand(self, role: str) -> RegisterOperand:
        found = self.operands.get(str(role).lower())
        if found is None:
            raise unknown(f"register operand of {self.short_name}:", role, self.operands)
        return found
