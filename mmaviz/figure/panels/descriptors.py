"""A step's descriptors, field by field. What the hardware ignores is grey."""

import numpy as np

from mmaviz.figure.context import NOTE, Context
from mmaviz.figure.grid import Item, Panel, stacked
from mmaviz.figure.shapes import Boxes, Font, Text
from mmaviz.figure.theme import blend
from mmaviz.isa.descriptor import Descriptor, operand_extent
from mmaviz.machine.trace import MultiplyStep

_LINE = 15
_BIT = 7.2
_MONO = Font(11, mono=True)


def descriptors_panel(context: Context, step: MultiplyStep) -> Panel:
    described = {role: each for role, each in step.stored.items() if each.descriptor}
    panels = [
        _one(context, role, each.descriptor, each.mn_major, operand_extent(step.mma, role, each.mn_major))
        for role, each in described.items()
        if each.descriptor
    ]
    return stacked(panels, 12)


def _one(context: Context, role: str, descriptor: Descriptor, mn_major: bool, extent: tuple[int, int]) -> Panel:
    theme = context.theme
    advance = descriptor.advanced(1, mn_major, extent).value - descriptor.value
    # A swizzled line ends at the swizzle's width, and where k goes on from there is not in the descriptor.
    has_next = (
        mn_major
        or extent[1] > descriptor.swizzle
        or descriptor.start % descriptor.swizzle + 2 * extent[1] <= descriptor.swizzle
    )
    items: list[Item] = context.subheading(
        0, 12, f"{role.upper()} descriptor", str(descriptor) + f" · a k step adds {advance}" * has_next
    )[0]
    colors, y = np.full(64, theme.empty), 32.0
    for field in descriptor.fields(mn_major, extent):
        ink = int(blend(theme.muted, theme.paper, 0.3)) if field.ignored else theme.ink
        bits = slice(field.low, field.low + field.bits)
        ones = field.value >> np.arange(field.bits) & 1
        colors[bits] = np.where(ones, ink, theme.idle if field.ignored else int(blend(theme.muted, theme.paper, 0.62)))
        y += _LINE
        items += [
            Text(0, y, field.name, NOTE, ink),
            Text(104, y, f"{field.low + field.bits - 1}–{field.low}", _MONO, theme.muted, "end"),
            Text(144, y, str(field.value), _MONO, ink, "end"),
            Text(154, y, "ignored here" if field.ignored else field.meaning, Font(11.5), ink),
        ]
    x = (63 - np.arange(64)) * _BIT
    items.append(Boxes(np.stack(np.broadcast_arrays(x, 20, _BIT - 1.2, 11), axis=-1), colors))
    return Panel(64 * _BIT, y + 3, items)
