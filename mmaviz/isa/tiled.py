"""A dense `mma` repeated over the warps of a block: one k step of a whole block tile."""

from dataclasses import dataclass, fields
from functools import cache, cached_property

import numpy as np

from mmaviz.arrays import frozen
from mmaviz.errors import Error
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.mma import Mma
from mmaviz.layout.fragment import WARP, Fragment
from mmaviz.words import count

MAX_EXTENT = 256
MAX_WARPS = 32
THREAD_REGISTERS = 255
BLOCK_REGISTERS = 1 << 16
_USUAL_WARPS = ((2, 4), (4, 2), (2, 2), (1, 4), (4, 1), (1, 2), (2, 1))


@dataclass(frozen=True, kw_only=True)
class TiledMma(Mma):
    """m and n are the block's, k is the atom's. Each warp owns one contiguous tile of D.

    Warps are numbered along the rows of D, and so are a warp's atoms, whose registers follow one another.
    """

    repeated: Mma
    warps: tuple[int, int]

    @property
    def atom(self) -> Mma:
        return self.repeated

    @property
    def threads(self) -> int:
        return WARP * self.warps[0] * self.warps[1]

    @property
    def shape_name(self) -> str:
        return self.atom.shape_name

    @property
    def warp_tile(self) -> tuple[int, int]:
        return self.m // self.warps[0], self.n // self.warps[1]

    @property
    def repeats(self) -> tuple[int, int]:
        """A warp's atoms, down and across."""
        return self.warp_tile[0] // self.atom.m, self.warp_tile[1] // self.atom.n

    def sharers(self, role: str) -> range:
        """The warps that hold the same elements of the operand as warp 0 does."""
        down, across = self.warps
        return {"a": range(across), "b": range(0, down * across, across)}.get(role, range(1))

    @cached_property
    def operands(self) -> dict[str, RegisterOperand]:
        d = self._tiled("d", (self.m, self.n), (1, 1))
        a, b = self._tiled("a", (self.m, self.k), (1, 0)), self._tiled("b", (self.k, self.n), (0, 1))
        return {"a": a, "b": b, "c": d, "d": d}

    def _tiled(self, role: str, shape: tuple[int, int], axes: tuple[int, int]) -> RegisterOperand:
        """`axes` says whether the operand extends along M, and along N. Along the other, warps hold copies."""
        own = self.atom.operands[role]
        warps = np.argwhere(np.ones(self.warps)) * self.warp_tile * axes
        atoms = np.argwhere(np.ones(np.where(axes, self.repeats, 1))) * (self.atom.m, self.atom.n)
        coords = warps[:, None, None, None] + atoms[:, None] + own.fragment.coords[:, None]
        fragment = Fragment(shape, frozen(coords.reshape(self.threads, -1, 2)), frozen(np.zeros(self.threads, int)))
        return RegisterOperand(own.dtype, fragment)


def as_atom(form: Form) -> Mma:
    if not isinstance(form, Mma) or not form.can_be_tiled:
        raise Error(
            f"A block repeats a dense mma.sync of one product, with no scale factors; {form.short_name} is not one."
        )
    return form


def usual_warps(atom: Mma, shape: tuple[int, int, int]) -> tuple[int, int]:
    """As many as divide the block, up to eight."""
    m, n, _ = shape
    return next((each for each in _USUAL_WARPS if m % (each[0] * atom.m) == n % (each[1] * atom.n) == 0), (1, 1))


@cache
def tiled(atom: Mma, shape: tuple[int, int, int], warps: tuple[int, int]) -> TiledMma:
    """Raises where the block is past a limit, or the atoms and warps do not divide it."""
    (m, n, k), name = shape, "×".join(map(str, shape))
    if max(shape) > MAX_EXTENT:
        raise Error(f"The block {name} is past the limit of {MAX_EXTENT} along each of M, N and K.")
    if warps[0] * warps[1] > MAX_WARPS:
        raise Error(f"{warps[0]}×{warps[1]} warps are past the limit of {MAX_WARPS} in a block.")
    for axis, size, along, each in (("M", m, warps[0], atom.m), ("N", n, warps[1], atom.n), ("K", k, 1, atom.k)):
        if size % (along * each):
            cause = f"{count(along, 'warp')} × " * (along > 1) + f"the {each} of {atom.shape_name}"
            raise Error(f"The block's {axis} is {size}, but must be a multiple of {along * each}: {cause}.")
    keys = {field.name: getattr(atom, field.name) for field in fields(Mma) if field.name not in ("m", "n")}
    form = TiledMma(**keys, m=m, n=n, repeated=atom, warps=warps)
    if (needed := m * n * atom.d.bits // 32 // form.threads) > THREAD_REGISTERS:
        raise Error(
            f"On {count(form.threads // WARP, 'warp')}, the block {name} needs {needed:,} registers per thread "
            f"for D alone, and a thread has {THREAD_REGISTERS}. Use more warps or a smaller block."
        )
    return form
