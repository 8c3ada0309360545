"""CuTe's layouts as values, and the operations on them that declarations use."""

import re
from dataclasses import dataclass, replace
from math import prod

from mmaviz.errors import Error
from mmaviz.isa.types import ElementType
from mmaviz.layout.swizzle import Swizzle
from mmaviz.layout.tile import Mode

type Nest = int | tuple[Nest, ...]

ATOM = re.compile(r"Layout_(K|MN)_(?:INTER|SW(32|64|128))(_32B)?_Atom")


@dataclass(frozen=True)
class Pointer:
    bits: int | None = None
    address: int = 0
    dtype: ElementType | None = None


@dataclass(frozen=True)
class CuteLayout:
    """A layout with its top-level modes flattened, and whatever it is composed with."""

    modes: tuple[Mode, ...]
    swizzle: Swizzle | None = None
    start: int = 0
    pointer: Pointer | None = None
    unit: str | None = "elements"
    """What the text says that the swizzle acts on; the DSL's print does not say."""

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(prod(size for size, _ in mode) for mode in self.modes)


def leaves(nest: Nest) -> list[int]:
    return [nest] if isinstance(nest, int) else [leaf for part in nest for leaf in leaves(part)]


def top_modes(nest: Nest) -> tuple[Nest, ...]:
    return (nest,) if isinstance(nest, int) else nest


def strided(shape: Nest, stride: Nest) -> CuteLayout:
    _pairs(shape, stride)
    return CuteLayout(tuple(map(_pairs, top_modes(shape), top_modes(stride), strict=True)))


def _pairs(shape: Nest, stride: Nest) -> Mode:
    if isinstance(shape, int) and isinstance(stride, int):
        return ((shape, stride),)
    if isinstance(shape, int) or isinstance(stride, int) or len(shape) != len(stride):
        raise Error("A layout's shape and stride must nest alike.")
    return tuple(pair for each in zip(shape, stride, strict=True) for pair in _pairs(*each))


def compact(shape: Nest, order: Nest | str = "left") -> CuteLayout:
    """No gaps. The fastest leaf is the "left" one, the "right" one, or the lowest in `order`."""
    sizes = leaves(shape)
    if isinstance(order, str):
        ranks = [-at if order == "right" else at for at in range(len(sizes))]
    else:
        ranks = _ranks(shape, order)
    strides, step = [0] * len(sizes), 1
    for at in sorted(range(len(sizes)), key=ranks.__getitem__):
        strides[at], step = step, step * sizes[at]
    pairs = iter(zip(sizes, strides, strict=True))
    return CuteLayout(tuple(tuple(next(pairs) for _ in leaves(mode)) for mode in top_modes(shape)))


def _ranks(shape: Nest, order: Nest) -> list[int]:
    if isinstance(order, int):
        return [order] * len(leaves(shape))
    if isinstance(shape, int) or len(shape) != len(order):
        raise Error("An order needs one entry for each mode of the shape.")
    return [rank for each in zip(shape, order, strict=True) for rank in _ranks(*each)]


def tile_to_shape(atom: CuteLayout, shape: Nest, order: Nest | str = "left") -> CuteLayout:
    """Copies of the atom, one after another in memory, until they fill the shape."""
    target = [prod(leaves(mode)) for mode in top_modes(shape)]
    sizes = atom.sizes + (1,) * (len(target) - len(atom.modes))
    if len(sizes) > len(target) or any(size < 1 or whole % size for whole, size in zip(target, sizes, strict=True)):
        raise Error(f"A {'×'.join(map(str, atom.sizes))} layout does not tile {'×'.join(map(str, target))}.")
    extent = 1
    for stride, size in sorted((stride, size) for mode in atom.modes for size, stride in mode if size > 1 and stride):
        if not extent <= stride < 2 * extent:
            raise Error("Only a layout with no overlap, and no gap that another copy would fill, can be tiled.")
        extent = size * stride
    repeats = compact(tuple(whole // size for whole, size in zip(target, sizes, strict=True)), order).modes
    modes = [
        own + (((copies, step * extent),) if copies != 1 or not own else ())
        for own, ((copies, step),) in zip(atom.modes + ((),) * len(target), repeats, strict=False)
    ]
    return replace(atom, modes=tuple(modes))


def hardware_atom(name: re.Match[str], dtype: ElementType) -> CuteLayout:
    """A match of `ATOM`: eight lines of 16 to 128 bytes, or four where 32 bytes stay together."""
    major, width, wide_pieces = name[1], int(name[2] or 16), name[3]
    if wide_pieces and (major, width) != ("MN", 128):
        raise Error(f"CuTe has no {name[0]}.")
    line = width * 8 // dtype.bits
    along, across = ((line, 1),), ((4 if wide_pieces else 8, line),)
    swizzle = Swizzle(2, 5, 2) if wide_pieces else Swizzle(width.bit_length() - 5, 4, 3)
    modes = (across, along) if major == "K" else (along, across)
    return CuteLayout(modes, swizzle, pointer=Pointer(dtype.bits, dtype=dtype), unit="bytes")
