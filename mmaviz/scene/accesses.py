"""Everyday loads and stores, fitted to a tile so that a pasted layout can be tried with them."""

from msgspec.structs import replace

from mmaviz.errors import Error
from mmaviz.layout.tile import TableLayout
from mmaviz.notation.cute import write_tile_layout
from mmaviz.notation.writing import of_tile, written
from mmaviz.scene.build import Run
from mmaviz.scene.layouts import TILE
from mmaviz.scene.schema import Document, StepKeys, TileKeys, View

ACCESSES = {
    "ldmatrix.x4": ("ldmatrix.x4",),
    "ldmatrix.x4.trans": ("ldmatrix.x4.trans",),
    "128-bit store, then ldmatrix.x4": ("st.shared.v4.b32", "ldmatrix.x4"),
    "128-bit store, then ldmatrix.x4.trans": ("st.shared.v4.b32", "ldmatrix.x4.trans"),
    "128-bit loads along the lines": ("ld.shared.v4.b32",),
    "32-bit loads across the lines": ("ld.shared.b32",),
}


def with_access(document: Document, run: Run, access: str) -> Document:
    """A scene of steps on the layout's tile."""
    tile = run.trace.tiles[TILE]
    layout, by_columns = tile.layout, tile.layout.by_columns
    text = (
        written(of_tile(layout, tile.dtype)).get("CuTe")
        if isinstance(layout, TableLayout)
        else write_tile_layout(layout)
    )
    if text is None:
        raise Error("This layout has no CuTe form, which a scene's tile needs.")
    lines, length = layout.shape[::-1] if by_columns else layout.shape
    steps = []
    for name in ACCESSES[access]:
        line, along = _formulas(name, lines, length, max(1, 128 // tile.dtype.bits))
        row, column = (along, line) if by_columns else (line, along)
        steps.append(StepKeys(run=name, tile=TILE, row=row, column=column, into=None if name.startswith("st") else "r"))
    own = replace(document.tiles.get(TILE, TileKeys()), dtype=tile.dtype.name, layout=text, base=tile.base or None)
    own = replace(own, values=own.values or "random")
    return Document(
        format=document.format, arch=document.arch, tiles={TILE: own}, steps=tuple(steps), view=View(step=len(steps))
    )


def _formulas(name: str, lines: int, length: int, vector: int) -> tuple[str, str]:
    """The line, and the place along it, for each lane."""
    vectors = max(1, length // vector)
    if name == "ld.shared.b32":
        return (
            "lane" if lines >= 32 else f"lane % {lines}",
            "0" if lines >= 32 else f"lane / {lines} * {max(1, vector // 4)} % {length}",
        )
    if not name.startswith("ldmatrix"):
        return f"lane / {vectors} % {lines}", f"lane % {vectors} * {vector}"
    tall = 16 if lines >= 16 and vectors >= 2 else 32 if lines >= 32 else 8
    return (
        f"lane % {tall}",
        f"lane / {tall} % {vectors} * {vector}" if vectors * tall < 32 else f"lane / {tall} * {vector}",
    )
