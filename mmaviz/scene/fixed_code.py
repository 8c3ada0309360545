"""The code to paste into a kernel, once a scene's tile has been fixed."""

from mmaviz.analysis.fixes import bare, cute_layout, describe_mode, hardware_mode, moves_of, users_of
from mmaviz.layout.formula import grouped
from mmaviz.machine.trace import Tile
from mmaviz.notation.c_writing import strided_formula
from mmaviz.scene.addresses import formula_keys
from mmaviz.scene.build import Run
from mmaviz.scene.variables import expression


def fixed_code(run: Run, tile: Tile) -> str:
    """C for each load and store of the tile as it now is, for its other users, and its CuTe layout."""
    layout, moves = tile.layout, moves_of(run.trace, tile)
    lines = [f"auto swizzle = [](int i) {{ return {layout.swizzle.formula('i')}; }};"] if layout.swizzle else []
    lines += [f"{_access_code(run, tile, at)}  // {step.form.short_name}" for at, step in moves.items()]
    lines += [
        f"int stride{at + 1} = {layout.pitch};  // {step.form.short_name}"
        for at, step in users_of(run.trace, tile).items()
        if step.registers
    ]
    users = "any other access" if any(step.access.form.store for step in moves.values()) else "the writer"
    lines.append(f"int index = {_element_index(tile, 'row', 'column')};  // {users}, in {tile.dtype} elements")
    if layout.pitch and layout.pitch > layout.shape[not layout.by_columns]:
        lines.append(
            f"// Declare the tile with its padding: {tile.name}[{layout.shape[layout.by_columns]}][{layout.pitch}]"
        )
    cute = cute_layout(layout) or "no Swizzle<B,M,S> expresses this"
    return "\n".join([*lines, f"// CuTe: {cute}; {describe_mode(hardware_mode(layout, tile.dtype.bits))}"])


def _access_code(run: Run, tile: Tile, at: int) -> str:
    given = formula_keys(run.written[at])
    texts = [bare(str(getattr(run.written[at], key))) for key in given]
    if len(given) == 2:
        return f"int index{at + 1} = {_element_index(tile, *texts)};"
    if run.other and given == ("index",) and tile.layout.swizzle:
        earlier = bare(expression(run.other.written[at].index or 0)[0])
        if tile.layout.swizzle.formula(earlier) == texts[0]:
            return f"int index{at + 1} = swizzle({earlier});"
    return f"int {given[0]}{at + 1} = {texts[0]};"


def _element_index(tile: Tile, row: str, column: str) -> str:
    offset = strided_formula(tile.layout, (grouped(row), grouped(column)))
    return f"swizzle({offset})" if tile.layout.swizzle else offset
