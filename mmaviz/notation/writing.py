"""Writes any layout in each notation that can express it, working from its table."""

from math import prod

import numpy as np

from mmaviz.arrays import frozen
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import WARP, Fragment
from mmaviz.layout.swizzle import Swizzle
from mmaviz.layout.tile import TableLayout, TileLayout
from mmaviz.notation.c_writing import formula
from mmaviz.notation.cute import write_tile_layout
from mmaviz.notation.read import Layout
from mmaviz.notation.strides import tile_of
from mmaviz.notation.triton import write_triton


def of_tile(tile_layout: TileLayout, dtype: ElementType | None = None) -> Layout:
    return Layout("memory", tile_layout.shape, dtype, tile_layout, unit="elements" if tile_layout.swizzle else None)


def of_fragment(fragment: Fragment, dtype: ElementType | None = None) -> Layout:
    if fragment.products == 1:
        return Layout("thread-value", fragment.shape, dtype, fragment=fragment)
    coords = np.stack(np.divmod(fragment.positions, fragment.shape[1]), axis=-1)
    stacked = Fragment(fragment.stacked_shape, frozen(coords), frozen(np.zeros_like(fragment.product)))
    note = f"Its {fragment.products} independent products lie one above the other."
    return Layout("thread-value", stacked.shape, dtype, fragment=stacked, notes=(note,))


def written(layout: Layout) -> dict[str, str]:
    """By notation: "C", "CuTe" and "Triton". Each reads back the same, given the layout's shape and kind."""
    if layout.fragment and layout.coords.min() < 0:
        return {}
    c, cute = _of_memory(layout.tile) if layout.tile else _of_threads(layout)
    texts = {"C": c, "CuTe": cute and write_tile_layout(cute), "Triton": write_triton(layout)}
    return {notation: text for notation, text in texts.items() if text}


def _of_memory(tile: TileLayout) -> tuple[str | None, TileLayout | None]:
    strided = None if isinstance(tile, TableLayout) else tile
    cute = strided if strided and isinstance(tile.swizzle, Swizzle) else tile_of(tile.offsets)
    return formula(tile.offsets, ("row", "column"), cute or strided), cute


def _of_threads(layout: Layout) -> tuple[str | None, TileLayout | None]:
    rows, columns = np.moveaxis(layout.coords, -1, 0)
    threads, values = rows.shape
    thread = "lane" if threads == WARP else "tid"
    row, column = (formula(table, (thread, "i")) for table in (rows, columns))
    implied = threads == WARP and threads * values == prod(layout.shape)
    bounds = "" if implied else f" // {thread} < {threads}, i < {values}"
    c = f"row = {row}; column = {column};{bounds}" if row and column else None
    return c, tile_of(rows + columns * layout.shape[0])
