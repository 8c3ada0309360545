"""The PTX kernel around one instruction: a block for each trial, and a pointer for each array."""

from dataclasses import dataclass, replace

from kernels_ref.case import Case
from kernels_ref.driver import Gpu
from mmaviz.arrays import Array
from mmaviz.layout.fragment import WARP


@dataclass(frozen=True)
class Probe:
    """A case whose result is still blank, with the PTX lines that fill it.

    The lines find the thread's index in `%lane`, and the address of the trial's part of an array `a` in `%a_at`.
    """

    case: Case
    body: list[str]
    threads: int = WARP
    specific: bool = False
    """Whether it needs the features of one architecture alone, as sm_90a has."""

    def ptx(self, arch: str) -> str:
        arrays = {**self.case.inputs, self.case.result_name: self.case.result}
        lines = [".reg .b32 %lane, %trial;", ".reg .b64 %at;", "mov.u32 %lane, %tid.x;", "mov.u32 %trial, %ctaid.x;"]
        for name, array in arrays.items():
            lines += [
                f".reg .b64 %{name}_at;",
                f"ld.param.u64 %at, [{name}];",
                "cvta.to.global.u64 %at, %at;",
                f"mad.wide.u32 %{name}_at, %trial, {array[0].nbytes}, %at;",
            ]
        parameters = ", ".join(f".param .u64 {name}" for name in arrays)
        target = f".target {arch}{'a' * self.specific}"
        header = [".version 8.7", target, ".address_size 64", f".visible .entry probe({parameters})", "{"]
        return "\n".join([*header, *lines, *self.body, "ret;", "}", ""])

    def run(self, gpu: Gpu) -> Case:
        case = self.case
        image = self.ptx(gpu.arch).encode()
        result = gpu.launch(image, "probe", list(case.inputs.values()), case.result, len(case.result), self.threads)
        return replace(case, result=result)


@dataclass(frozen=True)
class Vector:
    """The registers in which each thread holds its part of the array of that name."""

    name: str
    length: int
    bits: int

    @classmethod
    def holding(cls, name: str, words: Array, bits: int | None = None) -> Vector:
        """For words [trial, thread, register]; `bits` where a PTX register is wider than a word."""
        bits = bits or words.itemsize * 8
        return cls(name, words[0, 0].nbytes * 8 // bits, bits)

    @property
    def registers(self) -> list[str]:
        return [f"%{self.name}{index}" for index in range(self.length)]

    def __str__(self) -> str:
        return "{" + ", ".join(self.registers) + "}"

    def load(self) -> list[str]:
        declaration = f".reg .b{self.bits} %{self.name}<{self.length}>;"
        return [declaration, *self._each("ld.global.b{bits} {register}, [%at + {offset}];")]

    def store(self) -> list[str]:
        return self._each("st.global.b{bits} [%at + {offset}], {register};")

    def _each(self, template: str) -> list[str]:
        size = self.bits // 8
        return [f"mad.wide.u32 %at, %lane, {self.length * size}, %{self.name}_at;"] + [
            template.format(bits=self.bits, register=register, offset=index * size)
            for index, register in enumerate(self.registers)
        ]


def register_probe(case: Case, operands: str) -> Probe:
    """For an instruction that reads and writes only registers. `operands` is a template such as "{d}, {a}"."""
    vectors = {name: Vector.holding(name, words) for name, words in {**case.inputs, "d": case.result}.items()}
    loads = [line for vector in vectors.values() for line in vector.load()]
    return Probe(case, [*loads, f"{case.instruction} {operands.format(**vectors)};", *vectors["d"].store()])
