"""What an instruction's operands can be, and their text."""

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mmaviz.errors import Error, quoted

_TOKEN = re.compile(r"\d+\.\d*(?:[eE][-+]?\d+)?|[\w$%.]+|\S")
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|0[0-7]{0,22}|[1-9]\d{0,19})U?")
_FLOAT = re.compile(r"0[fF]([0-9a-fA-F]{8})|0[dD]([0-9a-fA-F]{16})|\d+\.\d*(?:[eE][-+]?\d+)?")
_FLOATS = {16: "<e", 32: "<f", 64: "<d"}
_CLOSERS = {"{": "}", "(": ")"}


@dataclass(frozen=True, eq=False, slots=True)
class Register:
    name: str
    bits: int


class Constant(NamedTuple):
    value: int | float
    bits: int = 0
    """The width of a float that was written as its bits, which `value` then holds."""


class Special(NamedTuple):
    """Such as %tid.x."""

    name: str


class Symbol(NamedTuple):
    """The address of a variable, in its own state space."""

    name: str
    space: str
    address: int


class Negated(NamedTuple):
    predicate: Operand


class Vector(NamedTuple):
    """{a, b}, a|b, or the (a, b) of a call."""

    items: tuple[Operand, ...]


class Address(NamedTuple):
    base: Operand
    offset: int = 0
    coordinates: tuple[Operand, ...] = ()


type Operand = Register | Constant | Special | Symbol | Negated | Vector | Address | None
"""None is the sink, `_`."""


def items_of(operand: Operand) -> tuple[Operand, ...]:
    return operand.items if isinstance(operand, Vector) else (operand,)


def leaves(operand: Operand) -> Iterator[Operand]:
    if isinstance(operand, Vector | Address):
        for each in operand.items if isinstance(operand, Vector) else (operand.base, *operand.coordinates):
            yield from leaves(each)
    else:
        yield operand.predicate if isinstance(operand, Negated) else operand


def read_operands(text: str, resolve: Callable[[str], Operand]) -> tuple[Operand, ...]:
    """`resolve` gives the meaning of a name."""
    tokens = ["", *_TOKEN.findall(text)[::-1]]

    def fail() -> Error:
        return Error(f"The operands {quoted(text, 60)} cannot be read.")

    def listed(end: str, depth: int) -> tuple[Operand, ...]:
        found = []
        while tokens[-1] != end:
            found.append(one(depth))
            if tokens[-1] == "|":
                tokens.pop()
                found[-1] = Vector((found[-1], one(depth)))
            if tokens[-1] != end and (not tokens[-1] or tokens.pop() != ","):
                raise fail()
        if end:
            tokens.pop()
        return tuple(found)

    def one(depth: int) -> Operand:
        if not tokens[-1] or depth > 4:
            raise fail()
        token = tokens.pop()
        if token in _CLOSERS:
            if tokens[-1] == _CLOSERS[token]:
                raise fail()
            return Vector(listed(_CLOSERS[token], depth + 1))
        if token == "[":
            base, *rest = listed("]", depth + 1) or (None,)
            address = base if isinstance(base, Address) else Address(base)
            return address._replace(coordinates=tuple(each for part in rest for each in items_of(part)))
        if token == "!":
            return Negated(one(depth + 1))
        if token == "-":
            if not isinstance(number := one(depth + 1), Constant):
                raise fail()
            return Constant(int(number.value) ^ 1 << number.bits - 1 if number.bits else -number.value, number.bits)
        base = _number(token) if token[0].isdigit() else None if token == "_" else resolve(token)
        if tokens[-1] not in ("+", "-"):
            return base
        if tokens[-1] == "+":
            tokens.pop()
        if not isinstance(offset := one(depth + 1), Constant) or not isinstance(offset.value, int):
            raise fail()
        if isinstance(base, Symbol):
            return base._replace(address=base.address + offset.value)
        return Constant(base.value + offset.value) if isinstance(base, Constant) else Address(base, offset.value)

    return listed("", 0)


def _number(token: str) -> Constant:
    if found := _FLOAT.fullmatch(token):
        digits = found[1] or found[2]
        return Constant(int(digits, 16), 4 * len(digits)) if digits else Constant(float(token))
    if found := _INTEGER.fullmatch(token):
        return Constant(int(found[1], 8 if found[1].isdigit() and found[1][0] == "0" else 0))
    raise Error(f"{quoted(token)} is not a number.")


def constant_bits(constant: Constant, bits: int) -> int:
    """A float of another width is converted."""
    value = constant.value
    if constant.bits not in (0, bits):
        (value,) = struct.unpack(_FLOATS[constant.bits], int(value).to_bytes(constant.bits // 8, "little"))
    if isinstance(value, float):
        try:
            return int.from_bytes(struct.pack(_FLOATS[bits], value), "little")
        except KeyError, OverflowError:
            raise Error(f"{value:g} does not fit a {bits}-bit operand.") from None
    return int(value != 0) if bits == 1 else value % (1 << bits)
