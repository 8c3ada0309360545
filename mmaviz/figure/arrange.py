"""Which panels each kind of step shows. Data flows from left to right: memory, registers, tiles."""

from collections.abc import Collection
from functools import singledispatch

from mmaviz.analysis.links import feeding_loads, related_multiply, touches
from mmaviz.figure.context import PANEL_GAP, Context
from mmaviz.figure.grid import Panel, side_by_side, stacked
from mmaviz.figure.panels import memory, product, registers, tiles
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import CopyStep, LaneStep, LayoutStep, ListingStep, MoveStep, MultiplyStep, Step
lazy from mmaviz.figure.lane_steps import arrange_lanes
lazy from mmaviz.figure.layouts import arrange_layout
lazy from mmaviz.figure.listing.views import arrange_listing
lazy from mmaviz.figure.panels.block import block_panels
lazy from mmaviz.figure.panels.descriptors import descriptors_panel

_WIDEST = 1500
_OVERFLOW_FOR_A_TILE = 0.22
"""Past this share of the room, a tile beside a load would cost the registers their labels."""
_MOST_SHRINKING = 1.35
"""Past it no label would be left, so a multiply shows its tiles alone."""
_WIDEST_LEGIBLE = 1750
"""Of the cells of a picture that is scaled down to the widest page."""


@singledispatch
def arrange(step: Step, index: int, context: Context, shown: Collection[str], room: float) -> Panel:
    """Panels that only give background are left out where they would pass the `room` in width."""
    warp = registers.registers_panel(context, step, {"a": "a", "d": "d"}) if "registers" in shown else Panel()
    return side_by_side([warp, tiles.operand_panel(context, step, "ad") if "tiles" in shown else Panel()], PANEL_GAP)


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
        fits = room - sum(column.width + PANEL_GAP for column in columns)
        panel = product.multiply_panel(context, multiply) if multiply else None
        panel = panel if panel and panel.width <= fits else tiles.stored_tile_panel(context, step)
        spare = room * _OVERFLOW_FOR_A_TILE if len(columns) < 3 else 0
        columns += [panel] * bool(panel.width <= fits + spare or len(columns) < 2 or "registers" not in shown)
    return side_by_side(columns, PANEL_GAP)


@arrange.register
def _(step: MultiplyStep, index: int, context: Context, shown: Collection[str], room: float) -> Panel:
    if step.mma.is_tiled:
        return block_panels(context, step, shown, room)
    if step.threads > WARP:
        return _arrange_wide(step, context, shown, room)
    columns = [product.multiply_panel(context, step, min(room, 900))] if "tiles" in shown else []
    if "registers" in shown:
        left = max(300, min(800, _WIDEST_LEGIBLE - sum(column.width for column in columns)))
        held = registers.registers_panel(context, step, {role: role for role in step.registers}, left)
        if not columns or held.width + columns[0].width <= room * _MOST_SHRINKING:
            columns.insert(0, held)
    if "memory" in shown and (loads := feeding_loads(context.cells.trace, index)):
        origin = memory.memory_panel(context, loads)
        if not columns or origin.width + sum(column.width + PANEL_GAP for column in columns) <= room:
            columns.insert(0, origin)
    return side_by_side(columns, PANEL_GAP)


def _arrange_wide(step: MultiplyStep, context: Context, shown: Collection[str], room: float) -> Panel:
    """A multiply through descriptors. With a long N the warps go under the tiles, which both need the width."""
    left = Panel()
    if "memory" in shown:
        fields = descriptors_panel(context, step)
        operands = {role: each for role, each in step.stored.items() if each.descriptor}
        left = stacked(
            [fields, memory.stored_memory_panel(context.within(context.height - fields.height - 18), operands)], 18
        )
    width = min(room, _WIDEST) - (left.width + PANEL_GAP) * bool(left.items)
    both = "registers" in shown and "tiles" in shown
    across = step.mma.n <= 32 or not both or not step.registers
    share = width * (0.55 if step.registers else 0.4) if across and both else width
    height = context.height if across else context.height * 0.44
    holders = Panel()
    if "registers" in shown and step.registers:
        roles = {
            role: role
            for role in step.registers
            if role != "c"
            or (product.shows_c(step) and step.registers["c"].names != step.registers["d"].names and step.mma.n <= 64)
        }
        holders = registers.registers_panel(context.within(height), step, roles, share)
    elif "registers" in shown:
        holders = tiles.tensor_memory_panel(context, step.stored["d"], "d", share - 30)
    if "tiles" not in shown:
        return side_by_side([left, holders], PANEL_GAP)
    if across:
        matrices = product.multiply_panel(context, step, width - holders.width - PANEL_GAP)
        return side_by_side([left, holders, matrices] if step.registers else [left, matrices, holders], PANEL_GAP)
    return side_by_side(
        [
            left,
            stacked([product.multiply_panel(context.within(context.height - height - 18), step, width), holders], 18),
        ],
        PANEL_GAP,
    )


@arrange.register
def _(step: CopyStep, index: int, context: Context, shown: Collection[str], room: float) -> Panel:
    outer = [role for role, each in step.stored.items() if each.space == "global"]
    tall = context.within(context.height * 0.55) if outer and step.stored["a"].lanes is None else context
    ends = []
    for role in "ad":
        if role in step.registers:
            letter = getattr(step.form, "matrix", "")
            ends.append(
                registers.registers_panel(context, step, {role: letter}, 640) if "registers" in shown else Panel()
            )
        elif "memory" not in shown:
            ends.append(Panel())
        elif (stored := step.stored[role]).space == "shared":
            ends.append(memory.stored_memory_panel(context, {role: stored}))
        elif stored.space == "global":
            ends.append(tiles.global_panel(tall, stored, role, 860 if stored.lanes is None else 700))
        else:
            ends.append(tiles.tensor_memory_panel(context, stored, role, 640))
    if "tiles" in shown and tall is not context:
        at = "ad".index(outer[0])
        box = tiles.operand_panel(context.within(context.height - ends[at].height - 20), step, "a", 860, "Box")
        ends[at] = stacked([ends[at], box], 20)
    elif "tiles" in shown and any(each.space == "shared" for each in step.stored.values()) and step.registers:
        ends.append(tiles.operand_panel(context, step, "a", 480, getattr(step.form, "matrix", "a").upper()))
    return side_by_side(ends, PANEL_GAP)


@arrange.register
def _(step: LayoutStep, index: int, context: Context, shown: Collection[str], room: float) -> Panel:
    return arrange_layout(step, context, shown)


@arrange.register
def _(step: LaneStep, index: int, context: Context, shown: Collection[str], room: float) -> Panel:
    return arrange_lanes(step, context, shown, room)


@arrange.register
def _(step: ListingStep, index: int, context: Context, shown: Collection[str], room: float) -> Panel:
    return arrange_listing(step.shown, context, room)


def arrange_operand(step: Step, role: str, context: Context, shown: Collection[str]) -> Panel:
    """One operand alone: its tile and its registers."""
    if isinstance(step, MultiplyStep) and step.mma.is_tiled:
        return block_panels(context, step, shown, 1400, role)
    tile = (
        tiles.stored_tile_panel(context, step)
        if isinstance(step, MoveStep)
        else tiles.operand_panel(context, step, role, 1400 if step.threads > WARP and role in step.registers else 900)
    )
    if role in step.stored:
        holders = (
            memory.stored_memory_panel(context, {role: step.stored[role]})
            if step.stored[role].space == "shared" and "memory" in shown
            else Panel()
        )
    elif step.threads > WARP:
        holders = (
            registers.registers_panel(context.within(context.height * 0.45), step, {role: role}, max(tile.width, 800))
            if "registers" in shown
            else Panel()
        )
        tile = tiles.operand_panel(context.within(context.height - holders.height - 18), step, role, 1400)
        return stacked([tile if "tiles" in shown else Panel(), holders], 18)
    else:
        holders = registers.registers_panel(context, step, {role: role}) if "registers" in shown else Panel()
    return side_by_side([holders, tile if "tiles" in shown else Panel()], PANEL_GAP)
