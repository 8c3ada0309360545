"""`wmma.load` and `wmma.store`, on a tile in shared memory."""

from mmaviz.errors import Error
from mmaviz.isa.types import ElementType
from mmaviz.isa.wmma import WmmaMove
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.trace import Registers
from mmaviz.scene.defaults import Chain, default_chain
from mmaviz.scene.runner import Runner, check_keys, fits, into, run_step
from mmaviz.scene.schema import Document, StepKeys, TileKeys, blame


@default_chain.register
def _(form: WmmaMove, arch: int, document: Document) -> Chain:
    name = form.matrix.upper()
    return {name: TileKeys()}, [
        StepKeys(run=form.short_name, tile=name, into=None if form.store else f"f{form.matrix}")
    ]


@run_step.register
def _(form: WmmaMove, keys: StepKeys, runner: Runner) -> Registers | None:
    check_keys(form, keys, ("tile",), ("at", "from" if form.store else "into"))
    operand, by_columns, (rows, columns) = form.operands[form.role], form.layout == "col", form.shape
    name, (row, column) = keys.tile or "", keys.at or (0, 0)

    def fitted(dtype: ElementType) -> TileLayout:
        lines, length = (columns, rows) if by_columns else (rows, columns)
        layout = TileLayout.row_major(lines, length, max(length, 128 // dtype.bits))
        return layout.transposed() if by_columns else layout

    with blame("tile"):
        tile = runner.tiles.in_memory(name, form.dtype, fitted, written=form.store)
        layout, order = tile.layout, "column-major" if by_columns else "row-major"
        if (
            not fits(tile.dtype, form.dtype)
            or layout.swizzle
            or layout.by_columns != by_columns
            or layout.pitch is None
        ):
            raise Error(
                f"{form.short_name} needs a {order} tile of {form.dtype} with no swizzle, and {name} is not one."
            )
        if layout.pitch * form.dtype.bits % 128:
            raise Error(
                f"wmma needs a stride that is a multiple of 16 bytes, but that of {name} is {layout.pitch} elements."
            )
    with blame("at"):
        slots = tile.slots[row : row + rows, column : column + columns]
        if min(row, column) < 0 or slots.shape != form.shape:
            raise Error(f"A {rows}×{columns} fragment at [{row}, {column}] is outside tile {name}.")
        if (address := slots[0, 0] * form.dtype.bits / 8) % (
            alignment := min(32, operand.fragment.slots * form.dtype.bits // 8)
        ):
            raise Error(f"The fragment starts at byte {address:g}, but wmma needs a multiple of {alignment}.")
    memory = runner.machine.fetch("shared", slots, form.dtype, tile)
    copies = operand.fragment.positions.size // (rows * columns)
    facts = f"The tile is {order}, with a stride of {layout.pitch}." + f" Each element is held {copies} times." * (
        copies > 1
    )
    if not form.store:
        return runner.machine.copy(form, memory, into(keys, operand.registers), facts)
    with blame("from"):
        source = runner.held(form.matrix, operand, name if keys.source is None else keys.source)
    return runner.machine.copy(form, source, memory, facts)
