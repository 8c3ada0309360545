"""`wmma`: the multiply, loads and stores behind CUDA's `nvcuda::wmma`, which the compiler builds from `mma` tiles."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

import numpy as np

from mmaviz.arrays import frozen
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.mma import Mma, a_fragment
from mmaviz.isa.targets import since
from mmaviz.isa.types import B1, BF16, F16, F32, F64, S4, S8, S32, TF32, U4, U8, ElementType
from mmaviz.layout.fragment import Fragment

_EVIDENCE = "measured on sm_90; NVIDIA leaves them unspecified"
_LAYOUTS = ("row", "col")
_F16_INPUT_SLOTS = 16
"""Volta's size, which later targets fill with copies."""


@dataclass(frozen=True, kw_only=True)
class Wmma(Mma):
    """`wmma.mma`. Its layouts say how A and B were loaded, and change no fragment."""

    @property
    def has_quad_pairs(self) -> bool:
        return False

    @property
    def sum_type(self) -> ElementType:
        return F32 if self.c is F32 else self.d

    @property
    def pass_k(self) -> int:
        return 4 if self.a is TF32 else self.k

    @cached_property
    def name(self) -> str:
        types = (self.d, self.c) if self.a is F16 else (self.d, self.a, self.b, self.c)
        parts = ["wmma.mma", self.bit_op and f"{self.bit_op}.popc", "sync.aligned", *self.layouts, self.shape_name]
        return ".".join(filter(None, [*parts, self.rounding, *map(str, types), "satfinite" * self.satfinite]))

    @property
    def family(self) -> str:
        return "wmma.mma"

    @property
    def layout_evidence(self) -> str:
        return _EVIDENCE

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        return {role: _operand(role, getattr(self, role), self.m, self.n, self.k) for role in "abcd"}


@dataclass(frozen=True, kw_only=True)
class WmmaMove(Form):
    """`wmma.load` and `wmma.store`: one whole matrix, given its address and the stride of its rows or columns."""

    matrix: str
    layout: str
    dtype: ElementType
    m: int
    n: int
    k: int

    @property
    def store(self) -> bool:
        return self.matrix == "d"

    @property
    def role(self) -> str:
        """The letter of its one register operand."""
        return "a" if self.store else "d"

    @property
    def shape_name(self) -> str:
        return f"m{self.m}n{self.n}k{self.k}"

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of the matrix that it moves."""
        return self.operands[self.role].fragment.shape

    @property
    def line(self) -> int:
        """Elements that are contiguous in memory, and so the default stride."""
        return self.shape[self.layout == "row"]

    @cached_property
    def name(self) -> str:
        return f"{self.family}.{self.matrix}.sync.aligned.{self.layout}.{self.shape_name}.{self.dtype}"

    @property
    def family(self) -> str:
        return "wmma.store" if self.store else "wmma.load"

    @property
    def summary(self) -> str:
        what = f"{self.matrix.upper()}, {self.shape[0]}×{self.shape[1]} {self.dtype}"
        return f"{'stores' if self.store else 'loads'} {what}, {'row' if self.layout == 'row' else 'column'}-major"

    @property
    def layout_evidence(self) -> str:
        return _EVIDENCE

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        return {self.role: _operand(self.matrix, self.dtype, self.m, self.n, self.k)}


@cache
def _operand(matrix: str, dtype: ElementType, m: int, n: int, k: int) -> RegisterOperand:
    """A wide product is computed as its transpose, with B in the place of `mma`'s A."""
    wide, per_register = n > m, max(1, 32 // dtype.bits)
    if matrix == "a":
        fragment = _stacked(m, k, per_register, 16)
    elif matrix == "b":
        fragment = _transposed(_stacked(n, k, per_register, 16 if wide else 8))
    else:
        fragment = _transposed(_stacked(n, m, 2, 16)) if wide else _stacked(m, n, 2, 16)
    if dtype is F16 and matrix in "ab":
        fragment = replace(
            fragment, coords=frozen(np.tile(fragment.coords, (1, _F16_INPUT_SLOTS // fragment.slots, 1)))
        )
    return RegisterOperand(dtype, fragment)


def _stacked(rows: int, columns: int, per_register: int, tile_rows: int) -> Fragment:
    """`mma` tiles one above the other, each in the registers after the last one's."""
    tile = a_fragment(min(rows, tile_rows), columns, per_register)
    coords = np.concatenate([tile.coords + np.array([top, 0]) for top in range(0, rows, tile_rows)], axis=1)
    return Fragment((rows, columns), frozen(coords), tile.product)


def _transposed(fragment: Fragment) -> Fragment:
    return Fragment(fragment.shape[::-1], fragment.coords[..., ::-1], fragment.product)


def _multiplies() -> Iterator[Wmma]:
    """Volta, and Turing for 8-bit m8n32k16, have other fragments. No recording covers them, so they are left out."""
    shapes = ((16, 16, 16), (32, 8, 16), (8, 32, 16))
    for inputs, sums, sizes, first in (
        ((F16,), (F32, F16), shapes, 70),
        ((BF16,), (F32,), shapes, 80),
        ((TF32,), (F32,), ((16, 16, 8),), 80),
        ((F64,), (F64,), ((8, 8, 4),), 80),
        ((S8, U8), (S32,), shapes, 75),
        ((S4, U4), (S32,), ((8, 8, 32),), 75),
        ((B1,), (S32,), ((8, 8, 128),), 75),
    ):
        for a, (m, n, k), d, c, a_layout, b_layout in product(inputs, sizes, sums, sums, _LAYOUTS, _LAYOUTS[::-1]):
            targets = since(max(first, 80 if a.bits == 8 and n > m else 75))
            form = Wmma(m=m, n=n, k=k, a=a, b=a, c=c, d=d, layouts=(a_layout, b_layout), targets=targets)
            form = replace(form, unmodelled=since(first) - targets)
            if a.bits < 8 and form.layouts != _LAYOUTS:
                continue
            if a is B1:
                yield from (replace(form, bit_op="xor"), replace(form, bit_op="and", targets=since(80)))
            elif a is F64:
                yield from (replace(form, rounding=rounding) for rounding in ("", "rz", "rm", "rp"))
            else:
                yield from (form,) if a.is_float else (form, replace(form, satfinite=True))


def forms() -> Iterator[Form]:
    """The multiplies, then the moves that serve them. Where a shorthand fits several, the first is meant."""
    moves: dict[str, WmmaMove] = {}
    for form in _multiplies():
        yield form
        for matrix, layout in (*zip("ab", form.layouts, strict=True), *product("cd", _LAYOUTS)):
            dtype = getattr(form, matrix)
            move = WmmaMove(
                matrix=matrix, layout=layout, dtype=dtype, m=form.m, n=form.n, k=form.k, targets=form.targets
            )
            move = replace(move, unmodelled=form.unmodelled)
            moves.setdefault(move.name, move)
    yield from moves.values()
