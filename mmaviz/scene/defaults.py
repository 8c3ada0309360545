"""The chain of steps that a lone `instruction` stands for."""

from functools import singledispatch

from msgspec.structs import asdict, replace

from mmaviz.isa.form import Form
from mmaviz.isa.moves import SharedMove
from mmaviz.isa.spelling import resolve
from mmaviz.isa.targets import read_arch
from mmaviz.scene.declarations import completed, declared
from mmaviz.scene.schema import Document, SceneError, StepKeys, TileKeys, blame
from mmaviz.scene.steps import load_runners
lazy from mmaviz.scene.steps.block import block_chain

ADDRESS_KEYS = ("index", "address", "active")

Chain = tuple[dict[str, TileKeys], list[StepKeys]]


def expand(document: Document) -> Document:
    """The same scene, with its steps and tiles written out."""
    if (document.instruction is None) == (not document.steps):
        raise SceneError(
            "A scene needs either 'instruction' or 'steps', and not both; or else a 'layout' or a 'kernel'.",
            ("instruction",),
        )
    if document.instruction is None:
        if document.block:
            raise SceneError(
                "'block' goes with 'instruction'. Where the scene has 'steps', they take 'warps'.", ("block",)
            )
        _refuse_address_keys(document, "goes on a tile or a step where the scene has 'steps'")
        return _with_tiles_completed(document)
    with blame("arch"):
        wanted = None if document.arch is None else read_arch(document.arch)
    with blame("instruction"):
        form, arch = resolve(document.instruction, wanted)
    if not isinstance(form, SharedMove):
        _refuse_address_keys(document, f"does not apply to {form.short_name}, which takes no address")
    load_runners(form)
    document = replace(document, dtype=document.dtype or declared(document).get("dtype"))
    if document.block:
        tiles, steps = block_chain(form, document.block, document)
    else:
        tiles, steps = default_chain(form, arch, document)
    for name, given in document.tiles.items():
        if name not in tiles:
            raise SceneError(
                f"The chain around {form.short_name} has only the tiles {', '.join(tiles)}.", ("tiles", name)
            )
        tiles[name] = replace(tiles[name], **{key: value for key, value in asdict(given).items() if value is not None})
    written = Document(
        format=document.format,
        title=document.title,
        arch=f"sm_{arch}",
        variables=document.variables,
        tiles=tiles,
        steps=tuple(steps),
        compare=document.compare,
        view=document.view,
        shots=document.shots,
    )
    return _with_tiles_completed(written)


def _with_tiles_completed(document: Document) -> Document:
    tiles = dict(document.tiles)
    for at, keys in enumerate(document.steps):
        if keys.tile in tiles:
            with blame("steps", at):
                tiles[keys.tile] = completed(tiles[keys.tile], keys)
    return replace(document, tiles=tiles)


def _refuse_address_keys(document: Document, why: str) -> None:
    for key in ("dtype", *ADDRESS_KEYS):
        if getattr(document, key) is not None:
            raise SceneError(f"'{key}' {why}.", (key,))


@singledispatch
def default_chain(form: Form, arch: int, document: Document) -> Chain:
    raise NotImplementedError(form.name)
