"""From pasted TTGIR to a `Layout`: settles the shape and the type, and says how."""

import re
from collections.abc import Sequence
from math import prod

from mmaviz.errors import Error, unknown
from mmaviz.isa.types import UNTYPED, ElementType, element_type
from mmaviz.layout.tile import MAX_ELEMENTS, TableLayout
from mmaviz.notation.questions import which_shape
from mmaviz.notation.read import Layout
from mmaviz.notation.strides import tile_of
from mmaviz.notation.triton import distributed, shared
from mmaviz.notation.triton.attribute import Attribute, Candidate
from mmaviz.notation.triton.bases import Shape, is_power_of_two
from mmaviz.notation.triton.dump import BASIS
from mmaviz.notation.triton.elements import element_named
from mmaviz.notation.triton.paste import Paste
from mmaviz.notation.triton.syntax import DIALECT, TYPE

_SIGNS = re.compile(rf"{DIALECT}\w+\s*<|#(?:ttg|triton_gpu)\.|{TYPE}\d+x|{BASIS}")
_USUAL_SHAPES = (64, 64), (128, 32), (128, 64), (64, 128), (128, 128)


def looks_like_triton(text: str) -> bool:
    return _SIGNS.search(text) is not None


def read_triton(
    text: str, shape: Sequence[int] | None = None, dtype: ElementType | str | None = None, part: str | None = None
) -> Layout:
    """`shape` and `dtype` override those of the pasted type; `part` picks one of several layouts."""
    paste = Paste(text)
    found = paste.choose(part)
    layout = paste.resolved(found.encoding)
    element = (element_type(dtype) if isinstance(dtype, str) else dtype) or element_named(found.element)
    if layout.kind in shared.KINDS:
        return _in_memory(layout, found, shape, element)
    if layout.kind not in distributed.KINDS:
        raise unknown("Triton layout", layout.kind, [*distributed.KINDS, *shared.KINDS])
    spread = distributed.spread(layout)
    implied = spread.tile if distributed.implies_shape(layout) else None
    sizes, notes = _settle_shape(len(spread.tile), shape, found.shape, implied)
    fragment = spread.fragment(sizes, _flat(sizes))
    if (copies := fragment.threads * fragment.slots // prod(sizes)) > 1:
        notes.append(f"Each element is held {copies} times.")
    if fragment.threads > 32:
        notes.append("A thread's number is warp * 32 + lane.")
    return Layout("thread-value", fragment.shape, element, fragment=fragment, notation="Triton", notes=tuple(notes))


def _in_memory(layout: Attribute, found: Candidate, asked: Sequence[int] | None, element: ElementType | None) -> Layout:
    rank, typed, notes = shared.rank(layout), found.shape, []
    if typed and (len(typed) == rank + 1 or (len(typed) == rank > 2 and not is_power_of_two(typed[0]))):
        notes.append(f"The leading axis counts {typed[0]} stages, laid out alike; one is shown.")
        typed = (1, *typed[1:])[-rank:]
    sizes, more = _settle_shape(rank, asked, typed, shared.implied_shape(layout))
    whole = sizes
    if found.allocation and sizes == typed and len(found.allocation) >= rank:
        whole = _checked((*sizes[:-2], *found.allocation[-min(rank, 2) :]))
        if any(size > limit for size, limit in zip(sizes, whole, strict=True)):
            raise Error(f"A {_times(sizes)} view does not fit in its {_times(whole)} buffer.")
        if whole != sizes:
            more.append(f"This is a view of a {_times(whole)} buffer, taken to start at its first element.")
    if element is None and layout.kind == "nvmma_shared":
        element = UNTYPED.get(f"b{layout.get('elementBitWidth')}")
    offsets = shared.offsets(layout, whole)[tuple(map(slice, sizes))].reshape(_flat(sizes))
    tile = tile_of(offsets) or TableLayout(offsets)
    return Layout("memory", tile.shape, element, tile=tile, notation="Triton", notes=(*notes, *more))


def _settle_shape(
    rank: int, asked: Sequence[int] | None, typed: Shape | None, implied: Shape | None
) -> tuple[Shape, list[str]]:
    notes = []
    if typed and len(typed) != rank:
        raise Error(f"The layout is of rank {rank}, but its {_times(typed)} tensor is of rank {len(typed)}.")
    if asked is not None:
        shape = _unflattened(tuple(map(int, asked)), rank, typed or implied)
    elif known := typed or implied:
        shape = known
        if not typed:
            notes.append(f"No tensor type is given, so the shape is that of the layout's own tile, {_times(shape)}.")
    else:
        raise which_shape(
            "This layout fits a tensor of any size.", [(1, 128), (1, 1024)] if rank == 1 else _USUAL_SHAPES
        )
    if rank == 1:
        notes.append("The tensor has one axis, shown as a row.")
    elif prod(shape[:-2]) > 1:
        notes.append(f"The {_times(shape)} tensor is shown as {prod(shape[:-2])} matrices, one above the other.")
    return _checked(shape), notes


def _unflattened(asked: Shape, rank: int, known: Shape | None) -> Shape:
    """The tensor's shape, from the rows and columns that show it."""
    if len(_checked(asked)) == rank:
        return asked
    if len(asked) == 2 and rank == 1 and 1 in asked:
        return (prod(asked),)
    if len(asked) == 2 and rank > 2:
        batch = _checked(known[:-2]) if known else (1,) * (rank - 2)
        if asked[0] >= prod(batch):
            return (*batch, asked[0] // prod(batch), asked[1])
    raise Error(f"The shape {_times(asked)} does not suit this layout, which is of rank {rank}.")


def _checked(shape: Shape) -> Shape:
    if prod(shape) > MAX_ELEMENTS:
        raise Error(f"A {_times(shape)} tensor is past the limit of {MAX_ELEMENTS:,} elements.")
    if not all(map(is_power_of_two, shape)):
        raise Error(f"Each side of a Triton tensor is a power of two, so it cannot be {_times(shape)}.")
    return shape


def _flat(shape: Shape) -> tuple[int, int]:
    return prod(shape[:-1]), shape[-1]


def _times(shape: Shape) -> str:
    return "×".join(map(str, shape))
