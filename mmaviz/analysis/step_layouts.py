"""Every layout that a step has, by a name for it."""

from dataclasses import replace

from mmaviz.analysis.naming import tile_name
from mmaviz.machine.trace import LayoutStep, MoveStep, Step
from mmaviz.notation.read import Layout
from mmaviz.notation.writing import of_fragment, of_tile


def step_layouts(step: Step) -> dict[str, Layout]:
    if isinstance(step, LayoutStep):
        return dict(zip(("From", "To") if len(step.layouts) > 1 else ("The layout",), step.layouts, strict=True))
    tiles = [step.tile] if isinstance(step, MoveStep) else [each.tile for each in step.stored.values() if each.tile]
    layouts = {f"{tile_name(tile, 'Tile')} in {tile.space} memory": of_tile(tile.layout, tile.dtype) for tile in tiles}
    for role, operand in step.form.operands.items():
        layouts[f"Registers of {role.upper()}"] = replace(of_fragment(operand.fragment), dtype=operand.dtype)
    return layouts
