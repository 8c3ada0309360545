"""The changes that the window makes to a document. Each returns a new one."""

from copy import replace
from typing import Any

from mmaviz.analysis.fixes import Fix, moves_of, users_of
from mmaviz.errors import Error
from mmaviz.layout.swizzle import NO_SWIZZLE, XorSwizzle
from mmaviz.layout.tile import TileLayout
from mmaviz.machine import formats
from mmaviz.machine.trace import MultiplyStep
from mmaviz.notation.cute import write_tile_layout
from mmaviz.scene.addresses import formula_keys, formula_values
from mmaviz.scene.build import Run, build
from mmaviz.scene.declarations import declared
from mmaviz.scene.schema import Before, Comparison, Document, TileKeys
from mmaviz.scene.variables import expression, guard_of


def with_view(document: Document, **changes: Any) -> Document:
    return replace(document, view=replace(document.view, **changes))


def with_formulas(document: Document, at: int, **formulas: Any) -> Document:
    """Set address keys of a step. The chain around a lone instruction has one access, whose keys are the scene's."""
    document = _without_before(document)
    for name, keys in document.tiles.items():
        if keys.guessed and document.instruction is not None:
            document = with_tile(document, name, layout=None)
    if document.instruction is not None:
        return replace(document, **{key: text for key, text in formulas.items() if key not in ("row", "column")})
    steps = list(document.steps)
    steps[at] = replace(steps[at], **formulas)
    return replace(document, steps=tuple(steps))


def _without_before(document: Document) -> Document:
    """Once the user changes a step, the scene is no longer the outcome of the fix."""
    return replace(document, compare=None) if document.compare and document.compare.before else document


def with_tile(document: Document, name: str, **changes: Any) -> Document:
    if "layout" in changes:
        changes = {"xor": None, "guessed": False} | changes
    if changes.keys() & {"layout", "shape"}:
        document = _without_before(document)
    return replace(document, tiles={**document.tiles, name: replace(document.tiles.get(name, TileKeys()), **changes)})


def with_value(document: Document, name: str, row: int, column: int, value: float) -> Document:
    return with_tile(document, name, edits={**document.tiles.get(name, TileKeys()).edits, f"{row},{column}": value})


def with_steps_written(document: Document, run: Run) -> Document:
    """With the chain that a lone instruction stands for."""
    if document.instruction is None:
        return document
    return replace(run.expanded, steps=run.written, about=document.about, arch=document.arch, view=document.view)


def with_step(document: Document, run: Run, at: int, /, **changes: Any) -> Document:
    """Set any keys of a step."""
    document = with_steps_written(document, run)
    steps = list(document.steps)
    steps[at] = replace(steps[at], **changes)
    return replace(_without_before(document), steps=tuple(steps))


def with_nonzero_toggled(document: Document, run: Run, at: int, element: int) -> Document:
    """Clear an element of a sparse A, or set it to 1 and clear the furthest of its chunk if that is full."""
    step = run.trace.steps[at]
    if not isinstance(step, MultiplyStep) or step.logical is None:
        return document
    matrix, row, column = run.trace.matrices.locate(element)
    name, chunk = run.inputs[matrix.name], step.mma.chunk
    values = formats.decode(matrix.patterns, matrix.dtype)
    if run.expanded.steps[at].metadata is not None:
        listed = tuple(map(tuple, values.astype(float).tolist()))
        document = with_tile(with_step(document, run, at, metadata=None), name, values=listed, edits={})
    if values[row, column]:
        return with_value(document, name, row, column, 0)
    unit, start = max(1, chunk // 4), column // chunk * chunk
    others = {each // unit for each in range(start, start + chunk) if values[row, each]} - {column // unit}
    if len(others) == chunk // unit // 2:
        furthest = max(sorted(others), key=lambda other: abs(other - column // unit))
        for each in range(furthest * unit, (furthest + 1) * unit):
            document = with_value(document, name, row, each, 0)
    return with_value(document, name, row, column, 1)


def with_dtype(document: Document, name: str, dtype: str) -> Document:
    if document.instruction is not None and not (name in document.tiles and document.tiles[name].dtype):
        return replace(document, dtype=dtype)
    return with_tile(document, name, dtype=dtype)


def with_declarations(document: Document, run: Run, at: int) -> Document:
    """What a step's code declares, as keys, so that a plain formula can take the code's place."""
    keys, name = run.written[at], run.written[at].tile or ""
    found, tile = declared(keys), run.expanded.tiles[name]
    if "dtype" in found and found["dtype"] == tile.dtype:
        document = with_dtype(document, name, found["dtype"])
    if "layout" in found and found["layout"] == tile.layout:
        document = with_tile(document, name, layout=tile.layout)
    if guard := guard_of(keys):
        document = with_formulas(document, at, active=guard)
    return replace(document, variables=run.expanded.variables)


def with_fix(document: Document, run: Run, fix: Fix) -> Document:
    """Relocate the tile, and have every step that reads or writes it follow."""
    name = fix.tile.name
    for at, step in moves_of(run.trace, fix.tile).items():
        keys = run.expanded.steps[at]
        if (given := formula_keys(keys)) != ("row", "column"):
            values = formula_values(keys, given[0], step.access.form, run.trace.arch)
            unit = fix.tile.dtype.bits if given == ("index",) else 8
            formula, names = expression(getattr(run.written[at], given[0]))
            text = fix.rewrite(formula, None if names else values[: step.access.form.suppliers], unit)
            document = with_formulas(with_declarations(document, run, at), at, **{given[0]: text})
    for at in _tensor_copies(run, fix):
        document = with_step(document, run, at, swizzle=fix.hardware_width)
    own = document.tiles.get(name, TileKeys())
    guessed = document.instruction is not None and own.shape is None and own.layout is None
    document = _without_before(document)
    if guessed and _guesses(document, fix):
        return document
    return with_tile(document, name, **layout_keys(fix.layout), guessed=guessed)


def _tensor_copies(run: Run, fix: Fix) -> list[int]:
    return [at for at in users_of(run.trace, fix.tile) if run.written[at].box]


def _guesses(document: Document, fix: Fix) -> bool:
    """Whether the rewritten formula alone leads to the fixed tile."""
    try:
        return build(replace(document, compare=None)).trace.tiles[fix.tile.name].layout == fix.layout
    except Error:
        return False


def layout_keys(layout: TileLayout) -> dict[str, Any]:
    """The keys of a tile that give it this layout."""
    if isinstance(layout.swizzle, XorSwizzle):
        return {"layout": write_tile_layout(replace(layout, swizzle=NO_SWIZZLE)), "xor": layout.swizzle.terms}
    return {"layout": write_tile_layout(layout), "xor": None}


def with_fix_compared(document: Document, run: Run, fix: Fix) -> Document:
    """The fixed scene, beside the scene as it was."""
    formulas = tuple(
        (at + 1, getattr(run.written[at], given[0]))
        for at in moves_of(run.trace, fix.tile)
        if len(given := formula_keys(run.written[at])) == 1
    )
    formulas += tuple((at + 1, run.written[at].swizzle or 0) for at in _tensor_copies(run, fix))
    before = Before(tile=fix.tile.name, formulas=formulas, **layout_keys(fix.old))
    return replace(with_fix(document, run, fix), compare=Comparison(before=before))
