"""One `#ttg.kind<{key = value}>`, and checked access to its keys."""

from dataclasses import dataclass

from mmaviz.errors import Error
from mmaviz.notation.triton.bases import Basis, Shape, is_power_of_two

MAX_RANK = 6
MAX_BASES = 32


@dataclass(frozen=True)
class Alias:
    name: str


@dataclass(frozen=True)
class Attribute:
    kind: str
    fields: tuple[tuple[str, Value], ...]

    def get(self, key: str, default: Value | None = None) -> Value:
        value = dict(self.fields).get(key, default)
        if value is None:
            raise Error(f"The {self.kind} layout lacks '{key}'.")
        return value

    def has(self, key: str) -> bool:
        return key in dict(self.fields)

    def refusal(self, key: str, expected: str) -> Error:
        return Error(f"In the {self.kind} layout, '{key}' must be {expected}.")

    def flag(self, key: str) -> bool:
        return self.choice(key, ("false", "true"), "false") == "true"

    def choice(self, key: str, allowed: tuple[Value, ...], default: Value | None = None) -> Value:
        if (value := self.get(key, default)) not in allowed:
            raise self.refusal(key, " or ".join(map(str, allowed)))
        return value

    def number(self, key: str, allowed: tuple[int, ...], default: int | None = None) -> int:
        return allowed[allowed.index(self.choice(key, allowed, default))]

    def size(self, key: str) -> int:
        value = self.get(key)
        if not isinstance(value, int) or not is_power_of_two(value):
            raise self.refusal(key, "a power of two")
        return value

    def numbers(self, key: str) -> Shape:
        numbers = _numbers(self.get(key))
        if not numbers:
            raise self.refusal(key, f"a list of 1 to {MAX_RANK} numbers")
        return numbers

    def sizes(self, key: str, rank: int) -> Shape:
        sizes = self.numbers(key)
        if len(sizes) != rank or not all(map(is_power_of_two, sizes)):
            raise self.refusal(key, f"{rank} powers of two, one for each axis")
        return sizes

    def order(self) -> Shape:
        order = self.numbers("order")
        if sorted(order) != list(range(len(order))):
            raise self.refusal("order", "each axis once, fastest first, such as [1, 0]")
        return order

    def bases(self, key: str, rank: int | None = None) -> list[Basis]:
        value = self.get(key, ())
        bases: list[Basis] = [_numbers(each) for each in value] if isinstance(value, tuple) else [()]
        if len(bases) > MAX_BASES or any(not basis or len(basis) != (rank or len(bases[0])) for basis in bases):
            raise self.refusal(key, f"at most {MAX_BASES} bases with one number for each axis, such as [[0, 1]]")
        return bases

    @property
    def parent(self) -> Attribute:
        if not isinstance(parent := self.get("parent"), Attribute):
            raise self.refusal("parent", "a layout")
        return parent

    def require_one_cta(self) -> None:
        several = self.has("CTAsPerCGA") and max(self.numbers("CTAsPerCGA")) > 1
        if several or self.bases("CGALayout") or self.bases("block"):
            raise Error(f"This {self.kind} layout spans more than one CTA. Only layouts within one CTA can be shown.")


type Value = int | str | Alias | Attribute | tuple[Value, ...]


@dataclass(frozen=True)
class Candidate:
    """A layout found in a paste, with what its type says of it."""

    encoding: Attribute | Alias
    shape: Shape | None = None
    element: str | None = None
    allocation: Shape | None = None
    """The shape of the buffer that a memdesc is a view of."""


def _numbers(value: Value) -> Shape:
    """Empty unless the value is a short list of whole numbers."""
    if not isinstance(value, tuple) or len(value) > MAX_RANK:
        return ()
    numbers = tuple(each for each in value if isinstance(each, int) and each >= 0)
    return numbers if len(numbers) == len(value) else ()
