"""A block tile: the k loop that `block` stands for, and one step of it."""

import numpy as np

from mmaviz.errors import Error, quoted
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.tiled import as_atom, tiled, usual_warps
from mmaviz.machine.machine import Operand
from mmaviz.machine.trace import Registers
from mmaviz.scene.defaults import Chain
from mmaviz.scene.runner import Runner, check_keys, into
from mmaviz.scene.schema import BlockKeys, Document, SceneError, StepKeys, TileKeys, blame
from mmaviz.words import count


def block_chain(form: Form, block: BlockKeys, document: Document) -> Chain:
    with blame("block"):
        atom = as_atom(form)
        warps = tiled(atom, block.shape, block.warps or usual_warps(atom, block.shape)).warps
    m, n, k = block.shape
    shapes = {"A": (m, k), "B": (k, n)} | ({"C": (m, n)} if "C" in document.tiles else {})
    for name, shape in shapes.items():
        if document.tiles.get(name, TileKeys()).shape not in (None, shape):
            raise SceneError(f"The block makes {name} {shape[0]}×{shape[1]}.", ("tiles", name, "shape"))
    first = "C" if "C" in shapes else 0
    steps = [
        StepKeys(run=atom.short_name, a="A", b="B", c="acc" if at else first, into="acc", warps=warps, k=at)
        for at in range(k // atom.k)
    ]
    return {name: TileKeys(shape=shape) for name, shape in shapes.items()}, steps


def run_block_step(given: Mma, warps: tuple[int, int], keys: StepKeys, runner: Runner) -> Registers | None:
    with blame("warps"):
        atom = as_atom(given)
    check_keys(atom, keys, ("a", "b"), ("c", "into", "warps", "k"))
    (m, k), (_, n) = (_shape(role, keys, runner) for role in "ab")
    with blame("warps"):
        form = tiled(atom, (m, n, k), warps)
    start = (keys.k or 0) * atom.k
    with blame("k"):
        if start >= k:
            raise Error(
                f"Tile {keys.a} holds {count(k // atom.k, 'k step')}, counted from 0, so there is no step {keys.k}."
            )
    along = slice(start, start + atom.k)
    sources: dict[str, Operand] = {}
    for role, shape, part in (("a", (m, k), np.s_[:, along]), ("b", (k, n), np.s_[along, :])):
        with blame(role):
            matrix = runner.matrix(getattr(keys, role), shape, form.operands[role].dtype)
        sources[role] = runner.dealt(role, matrix.patterns[part], matrix.ids[part], form.operands[role])
    with blame("c"):
        sources["c"] = runner.held("c", form.operands["c"], keys.c or 0)
    return runner.machine.multiply(form, sources, into(keys, form.operands["d"].registers), {})


def _shape(role: str, keys: StepKeys, runner: Runner) -> tuple[int, int]:
    name = getattr(keys, role)
    with blame(role):
        if not runner.is_tile(name) or (layout := runner.tiles.layout(name)) is None:
            raise Error(f"With 'warps', {role} must be a tile that has a 'shape', and {quoted(name)} is not.")
    return layout.shape
