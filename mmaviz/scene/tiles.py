"""Brings each tile into being at its first use, which supplies whatever its keys leave out."""

import re
from collections.abc import Callable
from dataclasses import replace
from math import prod

from mmaviz.arrays import Array, distinct
from mmaviz.errors import Error, unknown
from mmaviz.isa.types import ElementType, element_type
from mmaviz.layout.swizzle import XorSwizzle
from mmaviz.layout.tile import MAX_ELEMENTS, TileLayout
from mmaviz.machine.banks import CAPACITY, LINE
from mmaviz.machine.data import Matrix
from mmaviz.machine.machine import Machine
from mmaviz.machine.trace import Space, Tile
from mmaviz.notation.cute import read_tile_layout
from mmaviz.scene.schema import TileKeys, blame
from mmaviz.scene.values import EMPTY, tile_patterns

MAX_TOTAL_ELEMENTS = 1 << 22
ORDERS = (None, "row-major", "column-major")
CANONICAL = re.compile(r"(K|MN|M|N)-major(?:[\s,]+(?:(32|64|128)B?|none))?", re.IGNORECASE)


def _check_total(elements: int) -> None:
    if elements > MAX_TOTAL_ELEMENTS:
        raise Error(f"The tiles together are past the limit of {MAX_TOTAL_ELEMENTS:,} elements.")


class Tiles:
    def __init__(self, declared: dict[str, TileKeys], machine: Machine) -> None:
        self.declared, self.machine = declared, machine
        self.matrices: dict[str, Matrix] = {}
        # Before any is filled. One that is too large by itself is refused by name.
        sizes = (prod(keys.shape) for keys in declared.values() if keys.shape and keys.values != EMPTY)
        with blame("tiles"):
            _check_total(sum(size for size in sizes if size <= MAX_ELEMENTS))

    def keys(self, name: str | None) -> TileKeys:
        if name not in self.declared:
            raise unknown("tile", name or "", self.declared)
        return self.declared[name]

    def dtype(self, name: str, default: ElementType) -> ElementType:
        if known := self.machine.trace.tiles.get(name) or self.matrices.get(name):
            return known.dtype
        keys = self.keys(name)
        with blame("tiles", name, "dtype"):
            wanted = element_type(keys.dtype) if keys.dtype else default
        return default if wanted.name == default.name else wanted

    def layout(self, name: str, shape: tuple[int, int] | None = None) -> TileLayout | None:
        """As declared. None where neither the keys nor `shape` say how large the tile is."""
        layout, terms = self._written_layout(name, shape), self.keys(name).xor
        if not terms:
            return layout
        with blame("tiles", name, "xor"):
            if layout is None or layout.swizzle or CANONICAL.fullmatch(self.keys(name).layout or ""):
                raise Error(f"The 'xor' of {name} needs a 'shape', or a 'layout' with no swizzle of its own.")
            return replace(layout, swizzle=XorSwizzle(terms))

    def _written_layout(self, name: str, shape: tuple[int, int] | None) -> TileLayout | None:
        keys = self.keys(name)
        with blame("tiles", name, "layout" if keys.layout else "shape"):
            if keys.layout in ORDERS or CANONICAL.fullmatch(keys.layout or ""):
                shape = keys.shape or (self.matrices[name].shape if name in self.matrices else shape)
                if shape and keys.layout == "column-major":
                    return TileLayout.row_major(*shape[::-1]).transposed()
                return shape and TileLayout.row_major(*shape)
            layout = read_tile_layout(keys.layout or "", element_type(keys.dtype) if keys.dtype else None)
            if keys.shape not in (None, layout.shape):
                raise Error(
                    f"The layout of {name} is {layout.shape[0]}×{layout.shape[1]}, "
                    f"but its shape is {list(keys.shape or ())}."
                )
            if len(distinct(layout.offsets)) < layout.offsets.size:
                raise Error(f"The layout of {name} puts two elements at one offset.")
            return layout

    def matrix(self, name: str, shape: tuple[int, int], dtype: ElementType, keep: Array | None = None) -> Matrix:
        """The tile's own values."""
        if name not in self.matrices:
            keys, dtype = self.keys(name), self.dtype(name, dtype)
            if keys.values == EMPTY:
                raise Error(f"Tile {name} is empty, but its values are needed here.")
            with blame("tiles", name):
                _check_total(self.machine.trace.matrices.size + prod(shape))
                self.matrices[name] = self.machine.trace.matrices.add(
                    name, dtype, tile_patterns(name, keys, shape, dtype, keep)
                )
        return self.matrices[name]

    def existing(self, name: str, space: Space) -> Tile | None:
        self.keys(name)
        tile = self.machine.trace.tiles.get(name)
        if tile and tile.space != space:
            raise Error(f"Tile {name} is in {tile.space} memory, but this step needs it in {space} memory.")
        return tile

    def place(
        self,
        name: str,
        dtype: ElementType,
        layout: TileLayout,
        space: Space = "shared",
        alignment: int = LINE,
        base: int | None = None,
    ) -> Tile:
        """In memory, and still empty."""
        size = Tile(name, dtype, layout, 0).size
        base = self.base(name, size, space, alignment) if base is None else base
        arch = self.machine.trace.arch
        with blame("tiles", name, "base"):
            for other in self.machine.trace.tiles.values():
                if other.space == space and base < other.base + other.size and other.base < base + size:
                    raise Error(
                        f"Tile {name}, from byte {base}, overlaps tile {other.name}, "
                        f"which ends at byte {other.base + other.size}."
                    )
            if base * 8 % dtype.bits:
                raise Error(f"Tile {name} starts at byte {base}, which is misaligned for {dtype}.")
            if space == "shared" and base + size > CAPACITY[arch] * 1024:
                raise Error(
                    f"Tile {name} ends at byte {base + size:,}, but a block on sm_{arch} has {CAPACITY[arch]} KiB."
                )
        self.machine.add_tile(tile := Tile(name, dtype, layout, base, space))
        return tile

    def base(self, name: str, size: int, space: Space = "shared", alignment: int = LINE) -> int:
        """Its own, or the first that is free."""
        if (own := self.keys(name).base) is not None:
            return own
        tiles = self.machine.trace.tiles
        taken = [(tile.base, tile.size) for tile in tiles.values() if tile.space == space]
        for other, keys in self.declared.items():
            if keys.base is not None and other not in tiles and space == "shared":
                # Not used yet, so its type may be open: allow for the widest that is likely.
                layout, bits = self.layout(other), self.dtype(other, element_type("f32")).bits
                taken.append((keys.base, layout.span * bits // 8 if layout else 32 * 1024))
        base = 0
        for start, length in sorted(taken):
            if base + size > start:
                base = max(base, -(-(start + length) // alignment) * alignment)
        return base

    def fill(self, tile: Tile) -> None:
        if self.keys(tile.name).values != EMPTY:
            matrix = self.matrix(tile.name, tile.layout.shape, tile.dtype)
            self.machine.preload(tile.space, tile.slots, tile.dtype, matrix.patterns, matrix.ids)

    def in_memory(
        self,
        name: str,
        default: ElementType,
        fitted: Callable[[ElementType], TileLayout],
        space: Space = "shared",
        written: bool = False,
    ) -> Tile:
        """A tile that is first `written` starts empty, unless it has values of its own."""
        if tile := self.existing(name, space):
            return tile
        dtype, keys = self.dtype(name, default), self.keys(name)
        if CANONICAL.fullmatch(keys.layout or ""):
            raise Error(
                f"The layout {keys.layout} of tile {name} needs a multiply to "
                "say which axis is k. Write it in CuTe's notation."
            )
        tile = self.place(name, dtype, self.layout(name) or fitted(dtype), space)
        if not written or keys.values is not None or keys.edits:
            self.fill(tile)
        return tile
