"""Loads and stores with an address from each lane, and `movmatrix`."""

from copy import replace

from mmaviz.analysis.guess import vector_length
from mmaviz.errors import Error
from mmaviz.isa.catalogue import forms_of
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import MatrixMove, SharedMove, Transpose
from mmaviz.isa.types import ElementType, element_type
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.trace import Registers, Tile
from mmaviz.scene import addresses
from mmaviz.scene.defaults import Chain, default_chain
from mmaviz.scene.runner import Runner, check_keys, into, run_step
from mmaviz.scene.schema import Document, StepKeys, TileKeys, blame

FORMULAS = ("row", "column", "index", "address", "active")


@run_step.register
def _transpose(form: Transpose, keys: StepKeys, runner: Runner) -> Registers:
    check_keys(form, keys, ("from",), ("into",))
    operand = form.operands["a"]
    with blame("from"):
        if runner.is_tile(keys.source) and (dtype := runner.tiles.dtype(str(keys.source), operand.dtype)).bits == 16:
            operand = replace(operand, dtype=dtype)
        source = runner.held("a", operand, keys.source or 0)
    return runner.machine.transpose(form, source, into(keys, 1))


@run_step.register
def _move(form: SharedMove, keys: StepKeys, runner: Runner) -> Registers | None:
    check_keys(form, keys, ("tile",), (*FORMULAS, "from" if form.store else "into"))
    machine, size = runner.machine, form.wiring.shape[1]
    with blame("from"):
        source = None if keys.source is None else runner.registers.read(keys.source, size, form.register_bits)
    tile = _tile(form, keys, runner, source)
    access = addresses.tile_access(keys, form, runner.arch, tile)
    names = into(keys, size * 8 // form.register_bits, default="a" if form.store else "d")
    variants = (
        addresses.ranged_accesses(runner.ranged[0], form, runner.arch, tile, runner.ranged[1]) if runner.ranged else {}
    )
    if not form.store:
        return machine.load(access, tile, names, runner.registers.previous(names, size), variants)
    if source is None:
        own, memory = runner.tiles.matrix(tile.name, tile.layout.shape, tile.dtype), machine.memories["shared"].copy()
        memory.put(tile.slots, tile.dtype.bits, own.patterns, own.ids)
        source = Registers(names, machine.read(access, memory), tile.dtype, dealt=True)
    machine.store(access, tile, source, variants)
    return None


def _tile(form: SharedMove, keys: StepKeys, runner: Runner, source: Registers | None) -> Tile:
    name, tiles = keys.tile or "", runner.tiles
    with blame("tile"):
        if tile := tiles.existing(name, "shared"):
            return tile
    if not form.packed_bits and (source or not form.store):
        default = source.dtype if source else form.dtype
        return tiles.in_memory(
            name, default, lambda dtype: fitted_layout(keys, form, runner, dtype), written=form.store
        )
    dtype = tiles.dtype(name, form.dtype)
    tile = tiles.place(name, dtype, tiles.layout(name) or fitted_layout(keys, form, runner, dtype))
    if form.packed_bits:
        matrix = tiles.matrix(name, tile.layout.shape, dtype)
        if dtype.bits != 8 or (matrix.patterns >> form.packed_bits).any():
            raise Error(
                f"{form.short_name} unpacks {form.packed_bits}-bit elements, so tile "
                f"{name} must be u8 with values below {1 << form.packed_bits}."
            )
        runner.machine.preload_packed(tile, matrix.patterns, matrix.ids, form.packed_bits)
    return tile


def fitted_layout(keys: StepKeys, form: SharedMove, runner: Runner, dtype: ElementType) -> TileLayout:
    """The tile that the step's formulas were written for."""
    given, by_columns = addresses.formula_keys(keys), runner.tiles.keys(keys.tile).layout == "column-major"
    if len(given) == 1:
        layout = addresses.guessed_layout(keys, form, runner.arch, dtype)
        if runner.ranged:
            layout = addresses.covering(layout, runner.ranged[0], form, runner.arch, dtype, runner.ranged[1])
    else:
        own, scope = runner.ranged or (keys, None)
        ends = [max(0, int(addresses.formula_values(own, key, form, runner.arch, scope).max())) for key in given]
        lines, along = ends[::-1] if by_columns else ends
        layout = TileLayout.row_major(lines + 1, along + vector_length(form, dtype))
    return layout.transposed() if by_columns else layout


@default_chain.register
def _(form: Transpose, arch: int, document: Document) -> Chain:
    return {"A": TileKeys()}, [StepKeys(run=form.short_name, source="A", into="d")]


@default_chain.register
def _(form: SharedMove, arch: int, document: Document) -> Chain:
    with blame("dtype"):
        dtype = element_type(document.dtype) if document.dtype else form.dtype
        if dtype.bits > form.width * 8:
            raise Error(f"{form.short_name} moves {form.width * 8} bits a lane, less than one {dtype}.")
    feeds_b = (
        isinstance(form, MatrixMove) and not form.store and (form.trans or form.matrices == 1) and form.dtype.bits == 16
    )
    name = "B" if feeds_b else "A"
    index = _default_index(form, dtype) if document.index is None and document.address is None else document.index
    move = StepKeys(run=form.short_name, tile=name, index=index, address=document.address, active=document.active)
    values = f"(row * 5 + column) % {1 << form.packed_bits}" if form.packed_bits else None
    tiles = {name: TileKeys(dtype=dtype.name, values=values)}
    if form.store:
        return tiles, [move]
    steps = [replace(move, into=f"f{name.lower()}")]
    if (
        isinstance(form, MatrixMove)
        and form.dtype.bits == 16
        and (multiplies := _multiplies(form, dtype, arch, feeds_b))
    ):
        tiles[name] = replace(tiles[name], layout="column-major" if feeds_b and not form.trans else None)
        tiles |= {tile: TileKeys() for step in multiplies for tile in map(str, (step.a, step.b)) if tile[0] in "AB"}
        steps += multiplies
    return tiles, steps


def _default_index(form: SharedMove, dtype: ElementType) -> str:
    """Free of conflicts, and in the order that an mma needs."""
    vector = form.width * 8 // dtype.bits
    if not isinstance(form, MatrixMove):
        return f"lane * {vector}" if vector > 1 else "lane"
    if form.suppliers == 32:
        return f"(lane % 16) * {3 * vector} + (lane / 16) * {vector}"
    return f"(lane % {form.suppliers}) * {vector}"


def _multiplies(load: MatrixMove, dtype: ElementType, arch: int, feeds_b: bool) -> list[StepKeys]:
    """As few multiplies as use up the loaded registers."""
    role = "b" if feeds_b else "a"
    fitting = (
        form
        for form in forms_of("mma")
        if isinstance(form, Mma)
        and arch in form.targets
        and form.a is form.b is dtype
        and form.m == 16
        and not (form.sparse or form.kind)
        if dtype.bits < 64 and form.operand(role).registers <= load.matrices
    )
    form = next(fitting, None)
    if form is None or (load.trans and dtype.bits != 16):
        return []
    size = form.operand(role).registers
    parts = [f"f{role}" + f"[{at}:{at + size}]" * (size < load.matrices) for at in range(0, load.matrices, size)]
    if feeds_b:
        return [StepKeys(run=form.short_name, a="A", b=part, c=0, into=f"d{at or ''}") for at, part in enumerate(parts)]
    return [
        StepKeys(run=form.short_name, a=part, b=f"B{at or ''}", c="d" if at else 0, into="d")
        for at, part in enumerate(parts)
    ]
