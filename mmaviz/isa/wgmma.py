"""Hopper's multiply by a warpgroup of four warps, `wgmma.mma_async`. B, and optionally A, stay in shared memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from mmaviz.isa.form import RegisterOperand
from mmaviz.isa.mma import Kind, Mma, a_fragment, accumulator_fragment, group_widths
from mmaviz.isa.types import B1, BF16, F16, F32, FP8, S8, S32, TF32, U8
from mmaviz.layout.fragment import WARP

_KINDS = (
    Kind("", (F16,), (F32, F16)),
    Kind("", (BF16,)),
    Kind("", (TF32,)),
    Kind("", FP8, (F32, F16)),
    Kind("", (S8, U8), (S32,)),
    Kind("", (B1,), (S32,)),
)


@dataclass(frozen=True, kw_only=True)
class Wgmma(Mma):
    @property
    def threads(self) -> int:
        return 4 * WARP

    @cached_property
    def name(self) -> str:
        parts = ["wgmma.mma_async", self.sparse, "sync.aligned", self.shape_name, "satfinite" * self.satfinite]
        return ".".join(filter(None, [*parts, self.d.name, self.a.name, self.b.name, self.bit_op and "and.popc"]))

    @property
    def short_name(self) -> str:
        return super().short_name.replace(".mma_async", "")

    @property
    def family(self) -> str:
        return f"wg{super().family}"

    @property
    def immediates(self) -> dict[str, tuple[int, ...]]:
        immediates = super().immediates | {"scale_d": (1, 0)}
        if self.a.is_float:
            immediates |= {"scale_a": (1, -1), "scale_b": (1, -1)}
        if self.a.bits == 16:
            immediates |= {"transpose_a": (0, 1), "transpose_b": (0, 1)}
        return immediates

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        accumulator = RegisterOperand(self.d, accumulator_fragment(self.m, self.n))
        a = RegisterOperand(self.a, a_fragment(self.m, self.stored_k, 32 // self.a.bits))
        return {"a": a, "c": accumulator, "d": accumulator}


def forms() -> Iterator[Wgmma]:
    """A shorthand with no N means 64."""
    hopper = frozenset({90})
    for sparse, kind in product(("", "sp"), _KINDS):
        bit_op = "and" * (B1 in kind.inputs)
        if sparse and bit_op:
            continue
        widths = sorted(group_widths(kind.inputs[0]), key=lambda n: n != 64)
        for fields, n in product(kind.variants(sparse), widths):
            yield Wgmma(m=64, n=n, **fields, bit_op=bit_op, targets=hopper)
