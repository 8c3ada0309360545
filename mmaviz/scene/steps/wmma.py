"""`wmma`: its loads and stores on a tile in shared memory, and the fragments that it may be given."""

from mmaviz.errors import Error
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import ElementType
from mmaviz.isa.wmma import Wmma, WmmaMove
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.trace import Registers, Tile
from mmaviz.machine.wmma import check_address, check_stride
from mmaviz.scene.defaults import Chain, default_chain
from mmaviz.scene.runner import Runner, check_keys, fits, into, run_step
from mmaviz.scene.schema import Document, StepKeys, TileKeys, blame

_ORDERS = {"row": "row-major", "col": "column-major"}


@default_chain.register
def _(form: WmmaMove, arch: int, document: Document) -> Chain:
    name = form.matrix.upper()
    return {name: TileKeys()}, [
        StepKeys(run=form.short_name, tile=name, into=None if form.store else f"f{form.matrix}")
    ]


@run_step.register
def _(form: Wmma, keys: StepKeys, runner: Runner) -> Registers | None:
    result = run_step.dispatch(Mma)(form, keys, runner)
    for role in "abc":
        with blame(role):
            _check_source(form, role, role, runner)
    return result


@run_step.register
def _(form: WmmaMove, keys: StepKeys, runner: Runner) -> Registers | None:
    check_keys(form, keys, ("tile",), ("at", "from" if form.store else "into"))
    operand, (rows, columns), (row, column) = form.operands[form.role], form.shape, keys.at or (0, 0)
    with blame("tile"):
        tile = _tile(form, keys.tile or "", runner)
    with blame("at"):
        slots = tile.slots[row : row + rows, column : column + columns]
        if min(row, column) < 0 or slots.shape != form.shape:
            raise Error(f"A {rows}×{columns} fragment at [{row}, {column}] is outside tile {tile.name}.")
        check_address(form, slots[0, 0] * form.dtype.bits / 8)
    memory = runner.machine.fetch("shared", slots, form.dtype, tile)
    copies = operand.fragment.positions.size // slots.size
    facts = f"The tile is {_ORDERS[form.layout]}, with a stride of {tile.layout.pitch}."
    facts += f" Each element is held {copies} times." * (copies > 1)
    if not form.store:
        return runner.machine.copy(form, memory, into(keys, operand.registers), facts)
    with blame("from"):
        source = runner.held(form.matrix, operand, tile.name if keys.source is None else keys.source)
        runner.machine.copy(form, source, memory, facts)
        _check_source(form, form.role, form.matrix, runner)
    return None


def _tile(form: WmmaMove, name: str, runner: Runner) -> Tile:
    by_columns = form.layout == "col"

    def fitted(dtype: ElementType) -> TileLayout:
        layout = TileLayout.row_major(form.shape[by_columns], form.line, max(form.line, 128 // dtype.bits))
        return layout.transposed() if by_columns else layout

    tile = runner.tiles.in_memory(name, form.dtype, fitted, written=form.store)
    layout = tile.layout
    if not fits(tile.dtype, form.dtype) or layout.swizzle or layout.by_columns != by_columns or layout.pitch is None:
        raise Error(
            f"{form.short_name} needs a {_ORDERS[form.layout]} tile of {form.dtype} "
            f"with no swizzle, and {name} is not one."
        )
    check_stride(form, layout.pitch)
    return tile


def _check_source(form: Wmma | WmmaMove, role: str, matrix: str, runner: Runner) -> None:
    """PTX lets the step that just ran read a fragment only as what an earlier wmma made it."""
    *earlier, last = runner.machine.trace.steps
    held, needed = last.registers[role], _fragment_kind(form, matrix)
    writers = {name: step.form for step in earlier if "d" in step.registers for name in step.registers["d"].names}
    for name in () if held.dealt else held.names:
        if isinstance(writer := writers.get(name), Wmma | WmmaMove):
            made = _fragment_kind(writer, writer.matrix if isinstance(writer, WmmaMove) else "d")
            if made != needed:
                raise Error(f"{form.family} needs {needed}, but {name} holds {made}.")


def _fragment_kind(form: Wmma | WmmaMove, matrix: str) -> str:
    dtype = form.dtype if isinstance(form, WmmaMove) else getattr(form, matrix)
    if matrix in "cd":
        return f"the {dtype} accumulator of {form.shape_name}"
    layout = form.layout if isinstance(form, WmmaMove) else form.layouts[matrix == "b"]
    return f"the {_ORDERS[layout]} {dtype} {matrix.upper()} of {form.shape_name}"
