"""One kernel as a flat list of instructions, with its calls inlined and its variables placed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from mmaviz.errors import Error, unknown
from mmaviz.mangling import instance_name, plain_name
from mmaviz.ptx.addresses import aligned
from mmaviz.ptx.operands import (
    Operand,
    Register,
    items_of,
    leaves,
)
from mmaviz.ptx.syntax import Declaration, Function, Module, PtxError

_NO_RESULT = re.compile(r"(?:bar|barrier)(?!.*\.red)|nanosleep|bra|brx|setmaxnreg|(?:cp|wgmma).*wait_group")


@dataclass(eq=False, slots=True)
class Instruction:
    opcode: str
    operands: tuple[Operand, ...]
    line: int
    source_line: int | None
    """In the kernel's own body."""
    guard: Register | None = None
    negated: bool = False
    targets: tuple[int, ...] = ()
    refusal: str = ""
    """Why the run stops if a thread gets here."""

    @property
    def place(self) -> str:
        return f"line {self.source_line}" if self.source_line else f"PTX line {self.line}"

    @property
    def results(self) -> list[Register]:
        first = self.operands[0] if self.operands and not _NO_RESULT.match(self.opcode) else None
        return [each for each in items_of(first) if isinstance(each, Register)]

    @property
    def inputs(self) -> list[Register]:
        """A wgmma also reads its results."""
        read = self.operands[bool(self.results) and not self.opcode.startswith("wgmma") :]
        return [each for operand in read for each in leaves(operand) if isinstance(each, Register)]

    @property
    def needs(self) -> list[Register]:
        """Its inputs and its guard."""
        return [*self.inputs, self.guard] if self.guard else self.inputs


class InstructionError(PtxError):
    def __init__(self, instruction: Instruction, message: str) -> None:
        super().__init__(instruction.line, message, instruction.source_line)


@dataclass(eq=False)
class Area:
    """Variables, one after the other."""

    offsets: dict[Declaration, int] = field(default_factory=dict)
    size: int = 0

    def place(self, declared: Declaration) -> int:
        if declared not in self.offsets:
            self.offsets[declared] = aligned(self.size, declared.align)
            self.size = self.offsets[declared] + declared.size
        return self.offsets[declared]


@dataclass(eq=False)
class Program:
    module: Module
    kernel: Function
    instructions: list[Instruction] = field(default_factory=list)
    parameters: Area = field(default_factory=Area)
    shared: Area = field(default_factory=Area)
    variables: Area = field(default_factory=Area)
    """Those of the global and constant spaces."""
    dynamic: list[Declaration] = field(default_factory=list)
    """The names of the dynamic shared memory."""
    local_size: int = 0
    registers: int = 0
    _derived: dict[object, object] = field(default_factory=dict)

    def derived[Result](self, analysis: Callable[[Program], Result]) -> Result:
        """Worked out once."""
        if analysis not in self._derived:
            self._derived[analysis] = analysis(self)
        return cast(Result, self._derived[analysis])

    @property
    def dynamic_start(self) -> int:
        return aligned(self.shared.size, max((max(16, each.align) for each in self.dynamic), default=1))

    @cached_property
    def shared_variables(self) -> dict[str, tuple[str, int, int | None]]:
        """By the name that its symbols have: its name in the source, its address and, unless dynamic, its size."""
        static = {each.unique_name: (plain_name(each.name), at, each.size) for each, at in self.shared.offsets.items()}
        return static | {each.unique_name: (plain_name(each.name), self.dynamic_start, None) for each in self.dynamic}

    def shared_name(self, address: int) -> str:
        """Such as "byte 16 of tile"."""
        before = [(start, name) for name, start, _ in self.shared_variables.values() if start <= address]
        start, name = max(before, default=(0, "shared memory"))
        return f"byte {address - start:,} of {name}"

    @property
    def source_file(self) -> str | None:
        return self.module.files.get(self.kernel.source.file) if self.kernel.source else None

    @cached_property
    def readers(self) -> dict[Register, list[Instruction]]:
        found: dict[Register, list[Instruction]] = {}
        for instruction in self.instructions:
            for register in instruction.inputs:
                found.setdefault(register, []).append(instruction)
        return found

    @cached_property
    def lines(self) -> list[str]:
        return self.module.text.split("\n")


def kernel_names(module: Module) -> list[str]:
    """As in the source, where that tells them apart."""
    plain = [plain_name(each.name) for each in module.kernels]
    return [
        short if plain.count(short) == 1 else instance_name(each.name)
        for short, each in zip(plain, module.kernels, strict=True)
    ]


def find_kernel(module: Module, name: str | None) -> Function:
    kernels, names = module.kernels, kernel_names(module)
    if not kernels:
        raise Error(
            "The file has no kernel: no .entry in PTX, and in CUDA no __global__ function that is instantiated."
        )
    if name is None and len(kernels) > 1:
        raise Error(f"The file has {len(kernels)} kernels. Name one: {', '.join(names)}.")
    for kernel, short in zip(kernels, names, strict=True):
        if name in (None, kernel.name) or str(name).replace(" ", "") == short.replace(" ", ""):
            return kernel
    raise unknown("kernel", name, names)
