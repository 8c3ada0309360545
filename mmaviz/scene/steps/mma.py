"""Every matrix multiply: dense, sparse or scaled; from registers or through descriptors."""

from typing import Any

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.form import RegisterOperand
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import U4
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats, sparse
from mmaviz.machine.data import Matrix
from mmaviz.machine.machine import Operand
from mmaviz.machine.trace import Registers, Stored
from mmaviz.notation.c_index import evaluate
from mmaviz.scene.defaults import Chain, default_chain
from mmaviz.scene.runner import Runner, check_keys, into, is_zero, run_step
from mmaviz.scene.schema import Document, StepKeys, TileKeys, blame
from mmaviz.scene.values import uniform
lazy from mmaviz.isa.names import hints
lazy from mmaviz.scene.steps.block import run_block_step
lazy from mmaviz.scene.steps.described import described
lazy from mmaviz.scene.steps.tensor_memory import accumulator, side_operand

_ROLES: tuple[str, ...] = ("a", "b", "c", "sfa", "sfb", "metadata")
Packed = tuple[Array, Array]
"""The patterns and the identities of a sparse A as it is stored."""


@default_chain.register
def _(form: Mma, arch: int, document: Document) -> Chain:
    plain = form.threads == WARP and not (form.sparse or form.scale)
    with_c = plain or "C" in document.tiles
    scales: dict[str, Any] = {"sfa": "SFA", "sfb": "SFB"} if form.scale else {}
    hinted: dict[str, Any] = {}
    if form.threads > WARP:
        hinted = {
            key: value
            for key, value in hints(document.instruction or "").items()
            if key in _optional_keys(form) and value != "tensor"
        }
    with_c = with_c or hinted.get("scale_d") == 1
    step = StepKeys(
        run=form.short_name,
        a="A",
        b="B",
        c="C" if with_c else 0,
        into="d" if form.operands else None,
        **scales,
        **hinted,
    )
    return {name: TileKeys() for name in ("A", "B", *"C" * with_c, *scales.values())}, [step]


def _optional_keys(form: Mma) -> tuple[str, ...]:
    keys = ("c", "into" if form.operands else "column", *form.immediates, *["metadata"] * bool(form.sparse))
    return keys + ("k", "a_descriptor", "b_descriptor", *["a_in"] * bool(form.operands)) * (form.threads > WARP)


@run_step.register
def _(form: Mma, keys: StepKeys, runner: Runner) -> Registers | None:
    if keys.warps is not None:
        return run_block_step(form, keys.warps, keys, runner)
    check_keys(form, keys, ("a", "b", *("sfa", "sfb") * bool(form.scale)), _optional_keys(form))
    immediates = _immediates(form, keys)
    logical, packed, sides = None, None, {}
    if form.sparse:
        logical, packed, sides["metadata"] = _sparse(form, keys, runner, form.operands_with(immediates).get("metadata"))
    sources: dict[str, Operand] = {}
    for role in "ba" if keys.b_descriptor is not None else "ab":
        with blame(role):
            sources[role] = _input(form, role, keys, runner, immediates, packed if role == "a" else None)
    for role, matrix in (sides | _scale_factors(form, keys, runner)).items():
        sources[role] = _side(form, role, matrix, runner, immediates)
    sources["c"], target = _accumulator(form, keys, runner)
    in_order = {role: sources[role] for role in _ROLES if role in sources}
    return runner.machine.multiply(form, in_order, target, immediates, logical)


def _immediates(form: Mma, keys: StepKeys) -> dict[str, int]:
    given = {name: value for name in form.immediates if (value := getattr(keys, name)) is not None}
    for name, value in given.items():
        with blame(name):
            form.settle({name: value})
    return form.settle({"scale_d": int(not is_zero(keys.c))} | given)


def _scale_factors(form: Mma, keys: StepKeys, runner: Runner) -> dict[str, Matrix]:
    factors = {}
    if form.scale:
        for role, shape in (("sfa", (form.m, form.scale_vec)), ("sfb", (form.scale_vec, form.n))):
            with blame(role):
                factors[role] = runner.matrix(getattr(keys, role), shape, form.scale)
    return factors


def _accumulator(form: Mma, keys: StepKeys, runner: Runner) -> tuple[Operand, tuple[str, ...] | Stored]:
    """C, and where D goes."""
    with blame("c"):
        if not form.operands:
            return accumulator(form, keys, runner)
        c = runner.held("c", form.operands["c"], keys.c or 0)
    return c, into(keys, form.operands["d"].registers)


def _input(
    form: Mma, role: str, keys: StepKeys, runner: Runner, immediates: dict[str, int], packed: Packed | None
) -> Operand:
    in_shared = keys.a_in == "shared" or keys.a_descriptor is not None or bool(keys.transpose_a)
    if keys.a_in is None and runner.is_tile(keys.a) and form.threads > WARP:
        own = runner.tiles.keys(str(keys.a))
        in_shared |= keys.a in runner.machine.trace.tiles or own.layout is not None or own.base is not None
    if role not in form.operands or (role == "a" and in_shared):
        return described(form, role, keys, runner, immediates, packed)
    if packed:
        return runner.dealt(role, *packed, form.operands[role])
    return runner.held(role, form.operands[role], getattr(keys, role))


def _side(form: Mma, role: str, matrix: Matrix, runner: Runner, immediates: dict[str, int]) -> Operand:
    if (operand := form.operands_with(immediates).get(role)) is None:
        return side_operand(form, role, matrix, runner, immediates)
    return runner.dealt("e" if role == "metadata" else role, matrix.patterns, matrix.ids, operand)


def _sparse(
    form: Mma, keys: StepKeys, runner: Runner, holder: RegisterOperand | None
) -> tuple[Matrix | None, Packed | None, Matrix]:
    """A tile with its zeros is packed, and gives the metadata. A packed A keeps positions 0 and 1 unless told
    otherwise.
    """
    shape, chunks = (form.m, form.k), form.k // form.chunk
    nibbles = None
    with blame("metadata"):
        if keys.metadata is not None:
            if holder is None:
                raise Error(f"{form.short_name} takes its metadata from the zeros of A.")
            words = evaluate(keys.metadata, {"lane": np.arange(form.threads)}).astype(np.uint32)
            nibbles = holder.fragment.gather(formats.unpack(words[:, None], 4))[0]
            sparse.kept_columns(form, nibbles)
    name = str(keys.a)
    with blame("a"):
        layout = runner.tiles.layout(name, shape) if runner.is_tile(keys.a) else None
        if layout is None or layout.shape != shape or name in runner.machine.trace.tiles:
            nibbles = np.full((form.m, chunks), 4, np.uint8) if nibbles is None else nibbles
            return None, None, runner.machine.trace.matrices.add("E", U4, nibbles)
        matrix = runner.matrix(
            name, shape, form.a, _kept_mask(form, _random_nibbles(form, name, runner) if nibbles is None else nibbles)
        )
        present = formats.decode(matrix.patterns, form.a) != 0
        nibbles = sparse.metadata_for(form, present) if nibbles is None else nibbles
        for row, column in np.argwhere(present & ~_kept_mask(form, nibbles)):
            raise Error(f"{name}[{row}, {column}] is not zero, but the metadata does not keep it.")
    kept = sparse.kept_columns(form, nibbles)
    packed = np.take_along_axis(matrix.patterns, kept, 1), np.take_along_axis(matrix.ids, kept, 1)
    return matrix, packed, runner.machine.trace.matrices.add("E", U4, nibbles)


def _random_nibbles(form: Mma, name: str, runner: Runner) -> Array:
    choices = np.array((0x4, 0xE) if form.chunk == 2 else (0x4, 0x8, 0x9, 0xC, 0xD, 0xE), np.uint8)
    draws = uniform(f"{name} zeros", runner.tiles.keys(name).seed, (form.m, form.k // form.chunk))[0]
    return np.asarray(choices[(draws * len(choices)).astype(int)])


def _kept_mask(form: Mma, nibbles: Array) -> Array:
    mask = np.zeros((form.m, form.k), bool)
    np.put_along_axis(mask, sparse.kept_columns(form, nibbles), True, axis=1)
    return mask
