"""Runs `wmma.load` and `wmma.store` on raw bytes."""

from mmaviz.api import operands as check
from mmaviz.api.byte_memory import flat, read, write
from mmaviz.api.execute import execute, registers
from mmaviz.arrays import Array
from mmaviz.isa.wmma import WmmaMove
from mmaviz.machine import formats
from mmaviz.machine.wmma import matrix_slots


@execute.register
def _wmma_move(form: WmmaMove, arch: int, given: dict[str, object]) -> Array:
    check.expect(form.short_name, given, ("shared", *("a",) * form.store), ("address", "stride"))
    operand, bits = form.operands[form.role], form.dtype.bits
    slots = matrix_slots(form, check.one_integer(given, "address", 0), check.one_integer(given, "stride", form.line))
    held_slots = operand.fragment.scatter(slots[None])
    if form.store:
        words = registers(form, "a", given)
        return write(given, "shared", held_slots.ravel(), flat(formats.unpack(words, bits)), bits)
    held = read(given, "shared", held_slots.ravel(), bits)
    return formats.unpack(formats.pack(held.reshape(*held.shape[:-1], *held_slots.shape), bits), operand.register_bits)
