"""The forms of `mma.sync` that name a `.kind`: 6-bit and 4-bit floats, and block scaling."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from mmaviz.isa.form import RegisterOperand
from mmaviz.isa.mma import Kind, Mma
from mmaviz.isa.types import E2M1, F8F6F4, F16, F32, FP8, UE4M3, UE8M0
from mmaviz.layout.fragment import WARP, Fragment

NARROW_KINDS = (
    Kind("f8f6f4", F8F6F4, (F32, F16)),
    Kind("mxf8f6f4", F8F6F4, scale=UE8M0, scale_vec=1),
    Kind("mxf4", (E2M1,), scale=UE8M0, scale_vec=2),
    Kind("mxf4nvf4", (E2M1,), scale=UE4M3, scale_vec=4),
    Kind("mxf4nvf4", (E2M1,), scale=UE8M0, scale_vec=2),
)


@dataclass(frozen=True, kw_only=True)
class KindMma(Mma):
    @property
    def family(self) -> str:
        return f"mma{'.sp' * bool(self.sparse)}, {'block-scaled' if self.scale else 'fp8, fp6 and fp4'}"

    @property
    def layout_evidence(self) -> str:
        return "documented"

    @property
    def immediates(self) -> dict[str, tuple[int, ...]]:
        if not self.scale:
            return super().immediates
        return super().immediates | byte_ids(self) | {"thread_id_a": (0, 1), "thread_id_b": (0, 1, 2, 3)}

    def operands_with(self, immediates: Mapping[str, int]) -> dict[str, RegisterOperand]:
        operands = super().operands_with(immediates)
        if not self.scale:
            return operands
        sfa = _a_scales(self.scale_vec, immediates["byte_id_a"], immediates["thread_id_a"])
        sfb = _b_scales(self.scale_vec, immediates["byte_id_b"], immediates["thread_id_b"])
        return operands | {"sfa": RegisterOperand(self.scale, sfa), "sfb": RegisterOperand(self.scale, sfb)}


def byte_ids(form: Mma) -> dict[str, tuple[int, ...]]:
    """The bytes of a word at which the scale factors of a row of A, or a column of B, may start."""
    return dict.fromkeys(("byte_id_a", "byte_id_b"), tuple(range(0, 4, form.scale_vec)))


@cache
def _a_scales(scale_vec: int, byte_id: int, thread_id: int) -> Fragment:
    """Two lanes of each group of four supply its two rows."""
    row, block = np.ogrid[:16, :scale_vec]
    return Fragment.held_at(row % 8 * 4 + thread_id * 2 + row // 8, byte_id + block, WARP, 4)


@cache
def _b_scales(scale_vec: int, byte_id: int, thread_id: int) -> Fragment:
    """One lane of each group of four supplies its column."""
    block, column = np.ogrid[:scale_vec, :8]
    return Fragment.held_at(column * 4 + thread_id, byte_id + block, WARP, 4)


def forms() -> Iterator[KindMma]:
    """A row of A takes 256 bits. sm_100 has only what it can expand into f16 multiplies."""
    for sparse, kind in product(("", "sp::ordered_metadata"), NARROW_KINDS):
        for fields in kind.variants(sparse):
            expands = {fields["a"], fields["b"]} <= {*FP8} and not kind.scale and (fields["d"] is F32 or not sparse)
            yield KindMma(m=16, **fields, targets=frozenset({100, 120} if expands else {120}))
