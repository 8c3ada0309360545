"""What each PTX instruction does to a batch. An instruction is compiled when a thread first reaches it."""

from functools import lru_cache
from importlib import import_module

from mmaviz.errors import Error
from mmaviz.ptx.ops.base import Op, Site, Unmodelled
from mmaviz.ptx.program import Instruction, InstructionError, Program

_FAMILIES = {
    "moves": "mov cvta isspacep mapa",
    "loads": "ld ldu st",
    "matrix_moves": "ldmatrix stmatrix movmatrix",
    "wmma_moves": "wmma.load wmma.store",
    "atomics": "atom red",
    "multiplies": "mma wmma.mma wgmma",
    "warps": "shfl vote match redux elect activemask bar.warp",
    "barriers": "bar barrier",
    "cluster": "barrier.cluster",
    "mbarriers": "mbarrier",
    "copies": "cp",
    "bulk_copies": "cp.async.bulk tensormap",
    "control": "bra brx call printf ret exit trap fence membar nanosleep setmaxnreg prefetch prefetchu createpolicy "
    "applypriority griddepcontrol pmevent",
}
_MODULES = {prefix: module for module, prefixes in _FAMILIES.items() for prefix in prefixes.split()}


@lru_cache(maxsize=1024)
def family_of(opcode: str) -> str:
    prefixes = (".".join(opcode.split(".")[:length]) for length in (3, 2, 1))
    return next((_MODULES[prefix] for prefix in prefixes if prefix in _MODULES), "arithmetic")


class Ops:
    def __init__(self, program: Program, arch: int) -> None:
        self.program, self.arch = program, arch
        self.compiled: list[Op | None] = [None] * len(program.instructions)

    def compile(self, at: int) -> Op:
        op = self.compiled[at] = self.compiled[at] or self.build(self.program.instructions[at])
        return op

    def build(self, instruction: Instruction) -> Op:
        site = Site(self.program, instruction, self.arch)
        family = "control" if instruction.refusal else family_of(instruction.opcode)
        try:
            op: Op = import_module(f"{__name__}.{family}").build(site)
        except Unmodelled:
            raise InstructionError(instruction, f"mmaviz does not run {instruction.opcode}.") from None
        except Error as error:
            raise InstructionError(instruction, str(error)) from None
        return op
