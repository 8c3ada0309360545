"""The warp-level matrix multiply, `mma.sync`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.targets import since
from mmaviz.isa.types import B1, BF16, F16, F32, F64, FP8, S4, S8, S32, TF32, U4, U8, ElementType
from mmaviz.layout.fragment import WARP, Fragment


@dataclass(frozen=True, kw_only=True, repr=False)
class Mma(Form):
    """D = A × B + C, with A of m×k and B of k×n."""

    m: int
    n: int = 8
    k: int
    a: ElementType
    b: ElementType
    c: ElementType
    d: ElementType
    layouts: tuple[str, str] = ("row", "col")
    satfinite: bool = False
    bit_op: str = ""
    rounding: str = ""
    sparse: str = ""
    """sp or sp::ordered_metadata: A keeps half of its k elements, and metadata says which."""
    kind: str = ""
    scale: ElementType | None = None
    """The type of the scale factors of a block-scaled form."""
    scale_vec: int = 0
    """Scale factors to each row of A and column of B."""

    @property
    def stored_k(self) -> int:
        return self.k // 2 if self.sparse else self.k

    @property
    def chunk(self) -> int:
        """Elements of a row of a sparse A that one nibble of metadata describes."""
        return {32: 2, 4: 8}.get(self.a.bits, 4)

    @property
    def sum_type(self) -> ElementType:
        """The type that the tensor core rounds its sums to."""
        return self.d

    @property
    def pass_k(self) -> int:
        """Products that one machine instruction adds up."""
        return self.stored_k

    @property
    def threads(self) -> int:
        return WARP

    @property
    def atom(self) -> Mma:
        """The instruction that runs. Only a form that is tiled over a block has another than itself."""
        return self

    @property
    def is_tiled(self) -> bool:
        return self.atom is not self

    @property
    def can_be_tiled(self) -> bool:
        return self.threads == WARP and not (self.sparse or self.scale or self.has_quad_pairs)

    @property
    def immediates(self) -> dict[str, tuple[int, ...]]:
        return {"selector": tuple(range(16 * self.chunk // self.k))} if self.sparse else {}

    def operands_with(self, immediates: Mapping[str, int]) -> dict[str, RegisterOperand]:
        if not self.sparse:
            return self.operands
        metadata = metadata_fragment(self.m, self.k // self.chunk, self.a.bits > 8, immediates["selector"])
        return self.operands | {"metadata": RegisterOperand(U4, metadata)}

    @property
    def shape_name(self) -> str:
        return f"m{self.m}n{self.n}k{self.k}"

    @property
    def has_quad_pairs(self) -> bool:
        """Volta's form, in which four groups of eight lanes each compute a product of their own."""
        return self.a is F16 and self.m == 8

    @property
    def kind_qualifiers(self) -> list[str]:
        scaling = ["block_scale", f"scale_vec::{self.scale_vec}X"] if self.scale else []
        return [f"kind::{self.kind}", *scaling] if self.kind else []

    @cached_property
    def name(self) -> str:
        parts = ["mma", self.sparse, "sync.aligned", self.shape_name, *self.layouts, "satfinite" * self.satfinite]
        parts += self.kind_qualifiers + [each.ptx_name for each in (self.d, self.a, self.b, self.c, self.scale) if each]
        return ".".join(filter(None, [*parts, self.rounding, self.bit_op and f"{self.bit_op}.popc"]))

    @cached_property
    def short_name(self) -> str:
        return super().short_name if self.has_quad_pairs else super().short_name.replace(".row.col", "")

    @property
    def family(self) -> str:
        inputs = (
            self.a.name if self.a.bits > 8 or self.a is B1 else f"{'fp' if self.a.is_float else 'int'}{self.a.bits}"
        )
        return f"mma{'.sp' * bool(self.sparse)}, {inputs}"

    @property
    def summary(self) -> str:
        a, b = f"{self.m}×{self.k} {self.a.ptx_name}", f"{self.k}×{self.n} {self.b.ptx_name}"
        what = f"{'sparse ' * bool(self.sparse)}{a} times {b} into {self.d}"
        if self.scale:
            return f"{what}, with one {self.scale} scale factor to every {self.k // self.scale_vec} along k"
        return f"four products of {what}" if self.has_quad_pairs else what

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        if self.has_quad_pairs:
            fragments = _quad_pair_inputs(*self.layouts) + tuple(map(_quad_pair_accumulator, (self.c, self.d)))
        else:
            per_register = max(1, 32 // self.a.bits)
            accumulator = accumulator_fragment(self.m, self.n)
            a, b = a_fragment(self.m, self.stored_k, per_register), b_fragment(self.k, per_register)
            fragments = a, b, accumulator, accumulator
        dtypes = self.a, self.b, self.c, self.d
        return dict(zip("abcd", map(RegisterOperand, dtypes, fragments, strict=True), strict=True))


class Kind(NamedTuple):
    """Types that go together in a multiply whose rows of A, as stored, take 256 bits."""

    name: str
    inputs: tuple[ElementType, ...]
    accumulators: tuple[ElementType, ...] = (F32,)
    scale: ElementType | None = None
    scale_vec: int = 0

    def variants(self, sparse: str) -> Iterator[dict[str, Any]]:
        """The fields of an `Mma` that each choice of types settles."""
        common = {"sparse": sparse, "kind": self.name, "scale": self.scale, "scale_vec": self.scale_vec}
        for total, a, b in product(self.accumulators, self.inputs, self.inputs):
            types = {"a": a, "b": b, "c": total, "d": total, "k": 256 // a.bits * (1 + bool(sparse))}
            for satfinite in (False, True)[: 1 + (a in (S8, U8))]:
                yield common | types | {"satfinite": satfinite}


def group_widths(inputs: ElementType) -> list[int]:
    """Every N of wgmma and tcgen05.mma."""
    return [n for n in range(8, 257, 8) if inputs.is_float or n <= 24 or n % 16 == 0]


# Every fragment but Volta's is built from blocks of 8 rows. A group of four lanes holds one row of a
# block, in one register each; further registers take the block below, then the blocks to the right.


@cache
def a_fragment(m: int, k: int, per_register: int) -> Fragment:
    """More than 16 rows are dealt to further warps, 16 each."""
    blocks = min(m, 16) // 8

    def place(thread: Array, slot: Array) -> tuple[Array, Array]:
        register = slot // per_register
        row = thread // WARP * 16 + thread % WARP // 4 + register % blocks * 8
        return row, (thread % 4 + register // blocks * 4) * per_register + slot % per_register

    return Fragment.tabulate((m, k), place, threads=WARP * max(1, m // 16))


@cache
def b_fragment(k: int, per_register: int) -> Fragment:
    rows = a_fragment(8, k, per_register)
    return Fragment((k, 8), rows.coords[..., ::-1], rows.product)


def accumulator_fragment(m: int, n: int) -> Fragment:
    return a_fragment(m, n, 2)


@cache
def metadata_fragment(m: int, chunks: int, wide_elements: bool, selector: int) -> Fragment:
    """Where the nibble for each [row, chunk] is. The selector picks among a group's four lanes."""
    row, chunk = np.ogrid[:m, :chunks]
    first, lower = row // 16 * WARP + row % 8 * 4 + selector * chunks // 4, row // 8 % 2
    if wide_elements:
        return Fragment.held_at(first + chunk // 4, 4 * lower + chunk % 4, m * 2, 8)
    return Fragment.held_at(first + lower + chunk // 8 * 2, chunk % 8, m * 2, 8)


def _quad_pair(shape: tuple[int, int], row: Array, column: Array) -> Fragment:
    return Fragment.tabulate(
        shape, lambda *_: tuple(np.broadcast_arrays(row, column)), product=np.arange(WARP) // 4 % 4
    )


def _quad_pair_inputs(a_layout: str, b_layout: str) -> tuple[Fragment, ...]:
    lane, slot = np.ogrid[:WARP, :4]
    upper = lane // 16 * 4
    along_k, across_k = (lane % 4 + upper, slot), (slot + upper, lane % 4)
    m, a_k = along_k if a_layout == "row" else across_k
    n, b_k = along_k if b_layout == "col" else across_k
    return _quad_pair((8, 4), m, a_k), _quad_pair((4, 8), b_k, n)


def _quad_pair_accumulator(dtype: ElementType) -> Fragment:
    lane, slot = np.ogrid[:WARP, :8]
    upper = lane // 16 * 4
    if dtype is F16:
        return _quad_pair((8, 8), lane % 4 + upper, slot)
    return _quad_pair((8, 8), (lane & 1) + (slot & 2) + upper, (slot & 5) + (lane & 2))


def sparse_forms() -> Iterator[Mma]:
    """A dense form of 16 rows, with twice its k."""
    for sparse, dense in product(("sp", "sp::ordered_metadata"), tuple(forms())):
        if dense.m == 16 and dense.a not in (F64, B1) and (dense.a not in FP8 or dense.k == 32):
            form = replace(dense, sparse=sparse, k=2 * dense.k, targets=dense.targets & since(80))
            if dense.a not in FP8 or dense.d is F32:
                yield form
            elif sparse != "sp":
                yield replace(form, targets=since(120))


def forms() -> Iterator[Mma]:
    """Every dense form. Where a shorthand fits several, the first is meant."""
    # A row of A takes 256 or 128 bits, whatever its type.
    for inputs, accumulators, first in (
        ((F16,), (F32, F16), 80),
        ((BF16,), (F32,), 80),
        ((TF32,), (F32,), 80),
        (FP8, (F32, F16), 89),
    ):
        for row_bits, total, a, b in product((256, 128), accumulators, inputs, inputs):
            targets = since(75 if a is F16 and row_bits == 128 else first)
            yield Mma(m=16, k=row_bits // a.bits, a=a, b=b, c=total, d=total, targets=targets)
    for (a_layout, b_layout), (d, c) in product(
        product(("row", "col"), ("col", "row")), ((F32, F32), (F16, F16), (F32, F16))
    ):
        yield Mma(m=8, k=4, a=F16, b=F16, c=c, d=d, layouts=(a_layout, b_layout), targets=since(70))
    for rounding, (m, k) in product(("", "rz", "rm", "rp"), ((8, 4), (16, 4), (16, 8), (16, 16))):
        yield Mma(m=m, k=k, a=F64, b=F64, c=F64, d=F64, rounding=rounding, targets=since(80 if m == 8 else 90))
    for integers, (m, row_bits) in product(((S8, U8), (S4, U4), (B1,)), ((16, 256), (16, 128), (8, 128))):
        for a, b in product(integers, integers):
            form = Mma(m=m, k=row_bits // a.bits, a=a, b=b, c=S32, d=S32, targets=since(75 if m == 8 else 80))
            if a is B1:
                yield from (replace(form, bit_op="xor"), replace(form, bit_op="and", targets=since(80)))
            else:
                yield from (form, replace(form, satfinite=True))
