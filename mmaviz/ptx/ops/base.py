"""What the families of instructions share: their shape once compiled, and how they read and write operands."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.form import Form
from mmaviz.ptx.addresses import WINDOWS
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.checks.unset import check_unset
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.operands import Address, Constant, Negated, Operand, Register, Special, Symbol, constant_bits, items_of
from mmaviz.ptx.program import Instruction, Program
from mmaviz.ptx.registers import container, filled
from mmaviz.ptx.specials import CLOCKS, special
from mmaviz.ptx.tags import Tags, parts
from mmaviz.words import count

Reader = Callable[[Batch, Lanes], Array]
Gate = Callable[[Batch, Lanes], Array | None]
"""By lane, who may go on. None for all."""
SPACES = "global shared shared:: local param param:: const"


class Unmodelled(Exception):
    """The instruction, or one of its qualifiers, is not known."""


class Wait(Enum):
    """What a gate waits for."""

    WARP = "the other lanes or warps that execute the instruction"
    SYNCWARP = "the other lanes, at this or another instruction"
    BARRIER = "a barrier of the block"
    POLL = "an mbarrier, though the instruction may also give up"


@dataclass(frozen=True, eq=False, slots=True)
class Op:
    run: Callable[[Batch, Lanes], None]
    kind: str = "other"
    """load, store, copy, multiply, exchange, barrier or other."""
    gate: Gate | None = None
    wait: Wait | None = None
    explain: Callable[[Batch, Lanes, int], str] | None = None
    """Why one of the lanes at the gate waits for ever."""
    form: Form | None = None
    roles: Mapping[str, tuple[Operand, ...]] = field(default_factory=dict)
    """Its operands, by the form's names for them."""


class Site:
    """An instruction, ready to be taken apart."""

    def __init__(self, program: Program, instruction: Instruction, arch: int) -> None:
        self.program, self.instruction, self.arch = program, instruction, arch
        self.opcode, self.words = instruction.opcode, instruction.opcode.split(".")

    def has(self, *words: str) -> bool:
        return any(word in self.words for word in words)

    def choice(self, options: str) -> str | None:
        return next((word for word in self.words[1:] if word in options.split()), None)

    def required(self, options: str) -> str:
        """One of them must be there, and no second."""
        chosen = [word for word in self.words[1:] if word in options.split()]
        if len(chosen) != 1:
            raise Unmodelled
        return chosen[0]

    def allow(self, known: str) -> None:
        """Refuse any other qualifier. One with :: may be listed by its stem."""
        allowed = set(known.split())
        if not all(word in allowed or f"{word.partition('::')[0]}::" in allowed for word in self.words[1:]):
            raise Unmodelled

    def needs(self, first: int) -> None:
        if self.arch < first:
            raise Error(f"sm_{self.arch} does not have {self.opcode}: it runs on sm_{first} and later.")

    @cached_property
    def spaces(self) -> list[str]:
        return [stem for word in self.words[1:] if (stem := word.partition("::")[0]) in SPACES.split()]

    @property
    def space(self) -> str:
        return self.spaces[0] if self.spaces else "generic"

    @property
    def vector(self) -> int:
        """The N of its .vN, or 1."""
        return int((self.choice("v2 v4 v8") or "v1")[1])

    def operands(self, least: int, most: int | None = None) -> list[Operand]:
        """Padded with None up to `most`."""
        given, most = self.instruction.operands, most or least
        if not least <= len(given) <= most:
            raise Error(f"{self.opcode} cannot have {count(len(given), 'operand')}.")
        return [*given, *[None] * (most - len(given))]


def reader(operand: Operand, bits: int) -> Reader:
    """By lane, in the container of that width."""
    dtype = container(bits)
    if isinstance(operand, Register):
        if operand.bits == bits:
            return lambda batch, lanes: lanes.take(batch.registers.every(operand))
        return lambda batch, lanes: lanes.take(batch.registers.every(operand)).astype(dtype)
    if isinstance(operand, Constant | Symbol):
        value = constant_bits(operand if isinstance(operand, Constant) else Constant(operand.address), bits)
        return lambda batch, lanes: filled(value, bits, batch.threads)[: lanes.count]
    if isinstance(operand, Special):
        return lambda batch, lanes: lanes.take(_special(batch, operand.name, bits))
    if isinstance(operand, Negated) and bits == 1:
        plain = reader(operand.predicate, 1)
        return lambda batch, lanes: ~plain(batch, lanes)
    if isinstance(operand, Address) and not operand.coordinates:
        base, offset = reader(operand.base, bits), dtype.type(operand.offset % (1 << bits))
        return (lambda batch, lanes: base(batch, lanes) + offset) if offset else base
    raise Error("An operand must be a register or a number here.")


def _special(batch: Batch, name: str, bits: int) -> Array:
    if name in CLOCKS:
        return np.full(batch.threads, batch.ticks).astype(container(bits))
    if (name, bits) not in batch.specials:
        values = np.broadcast_to(special(name, batch.launch, *batch.places), batch.threads)
        batch.specials[name, bits] = values.astype(container(bits))
    return batch.specials[name, bits]


def address_reader(operand: Operand, space: str) -> tuple[Reader, str]:
    """With the state space that it is in: a variable's name says so itself."""
    if not isinstance(operand, Address):
        raise Error("An address must be written in [brackets].")
    if isinstance(operand.base, Symbol):
        space = operand.base.space
    read, base = reader(operand._replace(coordinates=()), 32 if space in WINDOWS else 64), operand.base

    def checked(batch: Batch, lanes: Lanes) -> Array:
        if batch.launch.checks and (tags := read_tags(batch, lanes, base)) is not None:
            check_unset(batch, lanes.threads, tags, "an address")
        return read(batch, lanes)

    return checked, space


def constant(operand: Operand) -> int:
    if not isinstance(operand, Constant) or not isinstance(operand.value, int) or operand.bits:
        raise Error("An operand must be a constant whole number here.")
    return operand.value


def read_tags(batch: Batch, lanes: Lanes, operand: Operand) -> Tags:
    return batch.registers.read_tags(operand, lanes, batch.at) if isinstance(operand, Register) else None


def target(operand: Operand) -> Register | None:
    if operand is not None and not isinstance(operand, Register):
        raise Error("A result must go to a register.")
    return operand


def write(
    batch: Batch, lanes: Lanes, register: Register | None, values: Array, tags: Tags = None, signed: bool = False
) -> None:
    """A register that is wider than the value is filled with its sign, or with zeros."""
    if register is None:
        return
    dtype = container(register.bits)
    if values.dtype != dtype:
        if tags is not None and not signed and dtype.itemsize > values.itemsize:
            low, tags = parts(tags, values.itemsize, 0), parts(None, dtype.itemsize, lanes.count)
            tags[:, : values.itemsize] = low
        elif tags is not None:
            tags = parts(tags, 1, 0)
        values = (values.view(f"i{values.itemsize}") if signed else values).astype(dtype)
    batch.registers.write(register, lanes, values, tags)


def byte_tags(batch: Batch, lanes: Lanes, operand: Operand, size: int) -> Tags:
    """Of its lowest bytes."""
    tags = read_tags(batch, lanes, operand)
    if tags is None or not isinstance(operand, Register):
        return None
    return parts(tags, max(size, operand.bits // 8), 0)[:, :size]


class Vectors:
    """Operands side by side, as bytes."""

    def __init__(self, operand: Operand, bits: int) -> None:
        self.items, self.bits, self.size = items_of(operand), bits, bits // 8
        self.width = len(self.items) * self.size

    @cached_property
    def _readers(self) -> list[Reader]:
        return [reader(Constant(0) if each is None else each, self.bits) for each in self.items]

    def values(self, batch: Batch, lanes: Lanes) -> Array:
        """[lane, byte]."""
        table = np.empty((lanes.count, len(self.items)), container(self.bits))
        for column, read in enumerate(self._readers):
            table[:, column] = read(batch, lanes)
        return table.view(np.uint8)

    def tags(self, batch: Batch, lanes: Lanes, each_has: int = 0) -> Tags:
        """[lane, part], with so many parts to an item, or else one to a byte."""
        if each_has:
            found = [read_tags(batch, lanes, item) for item in self.items]
        else:
            found, each_has = [byte_tags(batch, lanes, item, self.size) for item in self.items], self.size
        if all(each is None for each in found):
            return None
        return np.concatenate([parts(each, each_has, lanes.count) for each in found], axis=1)

    def write(self, batch: Batch, lanes: Lanes, raw: Array, tags: Tags, signed: bool = False) -> None:
        """From [lane, byte] and [lane, part]."""
        rows = np.ascontiguousarray(np.ascontiguousarray(raw).view(container(self.bits)).T)
        split = None if tags is None else tags.reshape(lanes.count, len(self.items), -1)
        for column, item in enumerate(self.items):
            write(batch, lanes, target(item), rows[column], None if split is None else split[:, column], signed)
