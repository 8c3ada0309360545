"""Hopper's multiply by a warpgroup of four warps, `wgmma.mma_async`. B, and optionally A, stay in shared memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from mmaviz.isa.form import RegisterOperand
from mmaviz.isa.mma import Mma, a_fragment, accumulator_fragment
from mmaviz.isa.types import B1, BF16, F16, F32, FP8, S8, S32, TF32, U8
from mmaviz.layout.fragment import WARP

_INPUTS = (
    ((F16,), (F32, F16)),
    ((BF16,), (F32,)),
    ((TF32,), (F32,)),
    (FP8, (F32, F16)),
    ((S8, U8), (S32,)),
    ((B1,), (S32,)),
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
    """A row of A takes 256 bits. A shorthand with no N means 64."""
    hopper = frozenset({90})
    for sparse, (inputs, accumulators) in product(("", "sp"), _INPUTS):
        for total, a, b, satfinite in product(accumulators, inputs, inputs, (False, True)[: 1 + (S8 in inputs)]):
            k, bit_op = 256 // a.bits * (1 + bool(sparse)), "and" * (a is B1)
            for n in (64, *range(8, 64, 8), *range(72, 257, 8)):
                if (a.is_float or n <= 24 or n % 16 == 0) and not (sparse and bit_op):
                    yield Wgmma(
                        m=64,
                        n=n,
                        k=k,
                        a=a,
                        b=b,
                        c=total,
                        d=total,
                        sparse=sparse,
                        satfinite=satfinite,
                        bit_op=bit_op,
                        targets=hopper,
                    )
