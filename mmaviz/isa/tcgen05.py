"""sm_100's multiply by one CTA, `tcgen05.mma`. A and B stay in shared memory, and D in tensor memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from mmaviz.arrays import Array, frozen
from mmaviz.isa import tensor_memory
from mmaviz.isa.blackwell import NARROW_KINDS, byte_ids
from mmaviz.isa.form import RegisterOperand
from mmaviz.isa.mma import Kind, Mma, group_widths
from mmaviz.isa.targets import TENSOR_LANES
from mmaviz.isa.tensor_memory import TensorMemoryMove
from mmaviz.isa.types import BF16, E2M1, E2M1_B8, E2M3, E3M2, E4M3, E5M2, F16, F32, S8, S32, TF32, U8, UE8M0
from mmaviz.layout.fragment import WARP

_KINDS = (
    Kind("f16", (F16,), (F32, F16)),
    Kind("f16", (BF16,)),
    Kind("tf32", (TF32,)),
    Kind("i8", (S8, U8), (S32,)),
    *NARROW_KINDS,
    Kind("mxf4nvf4", (E2M1,), scale=UE8M0, scale_vec=4),
)
_INPUT_CODES = {F16: 0, BF16: 1, TF32: 2, E4M3: 0, E5M2: 1, E2M3: 3, E3M2: 4, E2M1_B8: 5, E2M1: 1, U8: 0, S8: 1}


@dataclass(frozen=True, kw_only=True)
class Tcgen05Mma(Mma):
    """PTX spells only its kind. The shape and the types go in the instruction descriptor."""

    @property
    def threads(self) -> int:
        """Those that can reach all of D. One thread issues it."""
        return TENSOR_LANES

    @cached_property
    def name(self) -> str:
        return ".".join([self._opcode, "cta_group::1", *self.kind_qualifiers])

    @property
    def short_name(self) -> str:
        return ".".join([self._opcode, self.shape_name, *self.kind_qualifiers * bool(self.scale), *self._types])

    @property
    def unique_name(self) -> str:
        alias = [f"block{self.stored_k // self.scale_vec}"] if self.scale else []
        return ".".join([self.name, *alias, self.shape_name, *self._types])

    @property
    def _opcode(self) -> str:
        return "tcgen05.mma" + ".sp" * bool(self.sparse)

    @property
    def _types(self) -> list[str]:
        types = (each.ptx_name for each in (self.d, self.a, self.b, self.scale) if each)
        return [*["satfinite"] * self.satfinite, *types]

    @property
    def family(self) -> str:
        return f"{self._opcode}, {self.kind}"

    @property
    def layout_evidence(self) -> str:
        return "documented"

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        return {}

    def operands_with(self, immediates: Mapping[str, int]) -> dict[str, RegisterOperand]:
        return {}

    @property
    def immediates(self) -> dict[str, tuple[int, ...]]:
        immediates: dict[str, tuple[int, ...]] = {"scale_d": (1, 0)}
        if self.a.is_float:
            immediates |= {"scale_a": (1, -1), "scale_b": (1, -1)}
        # A transposed tf32 operand needs 32-byte swizzle atoms, which `Descriptor` does not model.
        if self.a.value_bits in (8, 16):
            immediates["transpose_a"] = (0, 1)
        if self.b.value_bits == 16 or (self.b.value_bits == 8 and self.n % 16 == 0):
            immediates["transpose_b"] = (0, 1)
        if self.sparse:
            immediates["selector"] = (0, 1) if self.a.bits > 8 else (0,)
        if self.scale:
            immediates |= byte_ids(self)
        return immediates

    def with_width(self, n: int) -> Tcgen05Mma:
        return replace(self, n=n) if n in group_widths(self.a) else self

    @cached_property
    def accumulator_places(self) -> Array:
        """[m, n, 2]: the lane and the column of tensor memory. Each warp's 32 lanes take a quarter of the rows."""
        row, column = np.indices((self.m, self.n))
        warp, within = np.divmod(row, self.m * WARP // TENSOR_LANES)
        return frozen(np.stack([warp * WARP + within, column], axis=-1))

    def side_places(self, immediates: Mapping[str, int]) -> dict[str, Array]:
        """[row, column, 3] of "metadata", "sfa" and "sfb": the lane, the column from the operand's own address,
        and the nibble or the byte of that cell. Scale factors repeat in each further 32 lanes.
        """
        given, places = self.settle(immediates), {}
        if self.sparse:
            row, chunk = np.indices((self.m, self.k // self.chunk))
            lane, nibble = row, chunk
            if self.a.bits > 8:  # a cell holds four chunks of two rows
                lane, nibble = row // 16 * 16 + chunk // 4 * 8 + row % 8, row // 8 % 2 * 4 + chunk % 4
            places["metadata"] = np.stack([lane, nibble // 8 + given["selector"], nibble % 8], axis=-1)
        if self.scale:
            places["sfa"] = _scale_places(self.m, self.scale_vec, given["byte_id_a"])
            places["sfb"] = _scale_places(self.n, self.scale_vec, given["byte_id_b"]).swapaxes(0, 1)
        return places

    def instruction_descriptor(self, immediates: Mapping[str, int]) -> int:
        """The 32-bit `idesc` operand."""
        given = self.settle(immediates)
        fields = {
            2: bool(self.sparse),
            7: _INPUT_CODES[self.a],
            10: _INPUT_CODES[self.b],
            13: given.get("scale_a", 1) < 0,
            14: given.get("scale_b", 1) < 0,
            15: given.get("transpose_a", 0),
            16: given.get("transpose_b", 0),
            17: self.n >> 3,
            24: self.m >> 4,
        }
        if self.scale:
            fields |= {4: given["byte_id_b"], 23: self.scale is UE8M0, 29: given["byte_id_a"]}
        else:
            fields |= {0: given.get("selector", 0), 3: self.satfinite, 4: (F16, F32, S32).index(self.d)}
        return sum(value << low for low, value in fields.items())


def _scale_places(lines: int, scale_vec: int, byte_id: int) -> Array:
    line, block = np.indices((lines, scale_vec))
    return np.stack([line % WARP, line // WARP, byte_id + block], axis=-1)


def forms() -> Iterator[Tcgen05Mma | TensorMemoryMove]:
    """The multiplies with N = 64, from which `with_width` gives the others, then the loads and the stores."""
    # Neither the manual's text nor CuTe says where metadata lies for M = 64.
    for (sparse, m), kind in product((("", 128), ("", 64), ("sp", 128)), _KINDS):
        if m == TENSOR_LANES or not kind.scale:
            for fields in kind.variants(sparse):
                yield Tcgen05Mma(m=m, n=64, **fields, targets=tensor_memory.TARGETS)
    yield from tensor_memory.forms()
