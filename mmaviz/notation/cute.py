"""A tile's layout as CuTe prints it: `Sw<3,3,3> o (16,64):(64,1)`."""

from mmaviz.isa.types import ElementType
from mmaviz.layout.swizzle import Swizzle
from mmaviz.layout.tile import TileLayout
lazy from mmaviz.notation.reading import read_layout


def read_tile_layout(text: str, dtype: ElementType | None = None, shape: tuple[int, int] | None = None) -> TileLayout:
    """Any notation for a memory layout. The readers load here, since most scenes name no layout."""
    tile = read_layout(text, shape, dtype, "memory").tile
    assert tile
    return tile


def write_tile_layout(layout: TileLayout) -> str:
    """CuTe has no way to write an `XorSwizzle`, so that keeps mmaviz's own spelling, which reads back."""

    def side(which: int) -> str:
        modes = [",".join(str(pair[which]) for pair in mode) for mode in (layout.rows, layout.columns)]
        return "(" + ",".join(f"({mode})" if "," in mode else mode for mode in modes) + ")"

    swizzle = layout.swizzle
    name = f"Sw<{swizzle.bits},{swizzle.base},{swizzle.shift}>" if isinstance(swizzle, Swizzle) else str(swizzle)
    return f"{f'{name} o ' * bool(swizzle)}{f'{layout.start} o ' * bool(layout.start)}{side(0)}:{side(1)}"
