"""Which panels each kind of step shows. Data flows from left to right: memory, registers, tiles."""

from collections.abc import Collection
from functools import singledispatch

from mmaviz.analysis.links import feeding_loads, related_multiply, touches
from mmaviz.figure.context import Context
from mmaviz.figure.grid import Panel, side_by_side, stacked
from mmaviz.figure.panels import memory, registers, tiles
from mmaviz.machine.trace import MoveStep, MultiplyStep, Step

GAP = 30


@singledispatch
def arrange(step: Step, index: int, context: Context, shown: Collection[str], room: float) -> Panel:
    """Panels that only give background are left out where they would pass the `room` in width."""
    warp = registers.registers_panel(context, step, {"a": "a", "d": "d"}) if "registers" in shown else Panel()
    return side_by_side([warp, tiles.operand_panel(context, step, "ad") if "tiles" in shown else Panel()], GAP)


@arrange.register
def _(step: MoveStep, index: int, context: Context, shown: Collection[str], room: float) -> Panel:
    multiply = related_multiply(context.cells.trace, index)
    letter = next((role for role in "dabc" if multiply and touches(multiply, role, step.held.elements)), "")
    if multiply and letter and multiply.registers[letter].names != step.held.names:
        letter = ""
    columns = []
    if {"memory", "banks"} <= set(shown) and (height := memory.stacked_row_height(context, step)):
        columns.append(
            stacked([memory.memory_panel(context, [step], height), memory.banks_panel(context, step, height)], 24)
        )
    else:
        columns += [memory.memory_panel(context, [step])] if "memory" in shown else []
        columns += [memory.banks_panel(context, step)] if "banks" in shown else []
    if "registers" in shown:
        columns.append(registers.registers_panel(context, step, {step.access.form.role: letter}))
    if "tiles" in shown:
        fits = room - sum(column.width + GAP for column in columns)
        panel = tiles.multiply_panel(context, multiply) if multiply else None
        columns.append(panel if panel and panel.width <= fits else tiles.stored_tile_panel(context, step))
    return side_by_side(columns, GAP)


@arrange.register
def _(step: MultiplyStep, index: int, context: Context, shown: Collection[str], room: float) -> Panel:
    columns = (
        [registers.registers_panel(context, step, {role: role for role in "abcd"})] if "registers" in shown else []
    )
    columns += [tiles.multiply_panel(context, step)] if "tiles" in shown else []
    if "memory" in shown and (loads := feeding_loads(context.cells.trace, index)):
        origin = memory.memory_panel(context, loads)
        if not columns or origin.width + sum(column.width + GAP for column in columns) <= room:
            columns.insert(0, origin)
    return side_by_side(columns, GAP)


def arrange_operand(step: Step, role: str, context: Context, shown: Collection[str]) -> Panel:
    """One operand alone: its tile and its registers."""
    tile = (
        tiles.stored_tile_panel(context, step)
        if isinstance(step, MoveStep)
        else tiles.operand_panel(context, step, role)
    )
    warp = registers.registers_panel(context, step, {role: role}) if "registers" in shown else Panel()
    return side_by_side([warp, tile if "tiles" in shown else Panel()], GAP)
