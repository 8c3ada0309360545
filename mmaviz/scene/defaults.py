"""The chain of steps that a lone `instruction` stands for."""

from functools import singledispatch

from msgspec.structs import asdict, replace

from mmaviz.errors import Error
from mmaviz.isa.catalogue import forms_of
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import MatrixMove, SharedMove, Transpose
from mmaviz.isa.spelling import resolve
from mmaviz.isa.targets import read_arch
from mmaviz.isa.types import ElementType, element_type
from mmaviz.scene.schema import Document, SceneError, StepKeys, TileKeys, blame

ADDRESS_KEYS = ("index", "address", "active")

Chain = tuple[dict[str, TileKeys], list[StepKeys]]


def expand(document: Document) -> Document:
    """The same scene, with its steps and tiles written out."""
    if (document.instruction is None) == (not document.steps):
        raise SceneError("A scene needs either 'instruction' or 'steps', and not both.", ("instruction",))
    if document.instruction is None:
        _refuse_address_keys(document, "goes on a tile or a step where the scene has 'steps'")
        return document
    with blame("arch"):
        wanted = None if document.arch is None else read_arch(document.arch)
    with blame("instruction"):
        form, arch = resolve(document.instruction, wanted)
    if not isinstance(form, SharedMove):
        _refuse_address_keys(document, f"does not apply to {form.short_name}, which takes no address")
    tiles, steps = _chain(form, arch, document)
    for name, given in document.tiles.items():
        if name not in tiles:
            raise SceneError(
                f"The chain around {form.short_name} has only the tiles {', '.join(tiles)}.", ("tiles", name)
            )
        tiles[name] = replace(tiles[name], **{key: value for key, value in asdict(given).items() if value is not None})
    return Document(
        format=document.format, title=document.title, arch=arch, tiles=tiles, steps=tuple(steps), view=document.view
    )


def _refuse_address_keys(document: Document, why: str) -> None:
    for key in ("dtype", *ADDRESS_KEYS):
        if getattr(document, key) is not None:
            raise SceneError(f"'{key}' {why}.", (key,))


@singledispatch
def _chain(form: Form, arch: int, document: Document) -> Chain:
    raise NotImplementedError(form.name)


@_chain.register
def _(form: Mma, arch: int, document: Document) -> Chain:
    return {name: TileKeys() for name in "ABC"}, [StepKeys(run=form.name, a="A", b="B", c="C", into="d")]


@_chain.register
def _(form: Transpose, arch: int, document: Document) -> Chain:
    return {"A": TileKeys()}, [StepKeys(run=form.name, source="A", into="d")]


@_chain.register
def _(form: SharedMove, arch: int, document: Document) -> Chain:
    with blame("dtype"):
        dtype = element_type(document.dtype) if document.dtype else form.dtype
        if dtype.bits > form.width * 8:
            raise Error(f"{form.short_name} moves {form.width * 8} bits a lane, less than one {dtype}.")
    feeds_b = isinstance(form, MatrixMove) and not form.store and (form.trans or form.matrices == 1)
    name = "B" if feeds_b else "A"
    index = _default_index(form, dtype) if document.index is None and document.address is None else document.index
    move = StepKeys(run=form.name, tile=name, index=index, address=document.address, active=document.active)
    tiles = {name: TileKeys(dtype=dtype.name)}
    if form.store:
        return tiles, [move]
    steps = [replace(move, into=f"f{name.lower()}")]
    if isinstance(form, MatrixMove) and (multiplies := _multiplies(form, dtype, arch, feeds_b)):
        tiles[name] = replace(tiles[name], layout="column-major" if feeds_b and not form.trans else None)
        tiles |= {tile: TileKeys() for step in multiplies for tile in map(str, (step.a, step.b)) if tile[0] in "AB"}
        steps += multiplies
    return tiles, steps


def _default_index(form: SharedMove, dtype: ElementType) -> str:
    """Free of conflicts, and in the order that an mma needs."""
    vector = form.width * 8 // dtype.bits
    if not isinstance(form, MatrixMove):
        return f"lane * {vector}" if vector > 1 else "lane"
    if form.matrices == 4:
        return f"(lane % 16) * {3 * vector} + (lane / 16) * {vector}"
    return f"(lane % {form.suppliers}) * {vector}"


def _multiplies(load: MatrixMove, dtype: ElementType, arch: int, feeds_b: bool) -> list[StepKeys]:
    """As few multiplies as use up the loaded registers."""
    role = "b" if feeds_b else "a"
    fitting = (
        form
        for form in forms_of("mma")
        if isinstance(form, Mma) and arch in form.targets and form.a is form.b is dtype and form.m == 16
        if dtype.bits < 64 and form.operand(role).registers <= load.matrices
    )
    form = next(fitting, None)
    if form is None or (load.trans and dtype.bits != 16):
        return []
    size = form.operand(role).registers
    parts = [f"f{role}" + f"[{at}:{at + size}]" * (size < load.matrices) for at in range(0, load.matrices, size)]
    if feeds_b:
        return [StepKeys(run=form.name, a="A", b=part, c=0, into=f"d{at or ''}") for at, part in enumerate(parts)]
    return [
        StepKeys(run=form.name, a=part, b=f"B{at or ''}", c="d" if at else 0, into="d") for at, part in enumerate(parts)
    ]
