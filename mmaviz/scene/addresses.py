"""Turns a step's formulas into each lane's address."""

from contextlib import suppress
from copy import replace

import numpy as np

from mmaviz.analysis.guess import guess_layout
from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.moves import SharedMove
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.layout.tile import TileLayout
from mmaviz.machine import banks
from mmaviz.machine.banks import Access
from mmaviz.machine.trace import Tile
from mmaviz.notation.c_index import LANE, evaluate, per_lane
from mmaviz.scene.schema import SceneError, StepKeys, blame
from mmaviz.scene.variables import Scope, combination_name, expression


def formula_keys(keys: StepKeys) -> tuple[str, ...]:
    """The keys in which the step gives its addresses."""
    given = tuple(key for key in ("index", "address", "row", "column") if getattr(keys, key) is not None)
    if given not in (("index",), ("address",), ("row", "column")):
        raise Error(
            "A load or store needs one of: 'index' in elements, 'address' in bytes, or both 'row' and 'column'."
        )
    return given


def active_lanes(keys: StepKeys, form: SharedMove, scope: Scope | None = None) -> Array:
    """[lane], or with a scope whose names it has [combination, lane]."""
    with blame("active"):
        if scope and isinstance(keys.active, str) and set(expression(keys.active)[1]) & set(scope):
            shape = len(next(iter(scope.values()))), WARP
            found = evaluate(keys.active, {"lane": np.arange(WARP), **scope}, np.ones(shape, bool))
            values: Array = np.broadcast_to(found, shape)
        else:
            values = np.ones(WARP, int) if keys.active is None else per_lane(keys.active)
        is_mask = keys.active is not None and not LANE.search(str(keys.active))
        active = (values >> np.arange(WARP) & 1 if is_mask else values) != 0
        banks.used_lanes(form, active)
    return np.asarray(active)


def formula_values(keys: StepKeys, key: str, form: SharedMove, arch: int, scope: Scope | None = None) -> Array:
    """[lane], or with a scope [combination, lane]: zero for a lane whose address does not matter."""
    checked = banks.checked_lanes(form, arch, active_lanes(keys, form, scope))
    with blame(key):
        names = {"lane": np.arange(WARP), **(scope or {})}
        live = np.broadcast_to(checked, np.broadcast_shapes(*(each.shape for each in names.values())))
        return np.where(checked, evaluate(getattr(keys, key), names, live).clip(-(1 << 48), 1 << 48), 0)


def free_access(keys: StepKeys, form: SharedMove, arch: int, dtype: ElementType) -> Access:
    """The access of an `index` or an `address` that no tile bounds."""
    [key] = formula_keys(keys)
    offsets = formula_values(keys, key, form, arch) * (dtype.bits if key == "index" else 8)
    return _access(keys, form, arch, offsets, 0, banks.CAPACITY[arch] * 1024, f"shared memory on sm_{arch}")


def guessed_layout(keys: StepKeys, form: SharedMove, arch: int, dtype: ElementType) -> TileLayout:
    """The tile that the formula was written for. Inactive lanes help to show it, where their addresses are valid."""
    access = free_access(keys, form, arch, dtype)
    with suppress(Error):
        access = free_access(replace(keys, active=None), form, arch, dtype)
    return guess_layout(access, dtype)


def covering(
    layout: TileLayout, keys: StepKeys, form: SharedMove, arch: int, dtype: ElementType, scope: Scope
) -> TileLayout:
    """A guessed row-major tile, grown to hold the accesses over the whole range of the names."""
    [key], pitch = formula_keys(keys), layout.pitch or 1
    offsets = formula_values(keys, key, form, arch, scope) * (dtype.bits if key == "index" else 8) // dtype.bits
    rows, columns = np.divmod(layout.swizzle(offsets.clip(0, banks.CAPACITY[arch] * 8192 // dtype.bits)), pitch)
    width = layout.shape[1] if columns.max() < layout.shape[1] else pitch
    return replace(
        TileLayout.row_major(max(layout.shape[0], int(rows.max()) + 1), width, pitch), swizzle=layout.swizzle
    )


def tile_access(keys: StepKeys, form: SharedMove, arch: int, tile: Tile) -> Access:
    return _tile_access(keys, form, arch, tile, [formula_values(keys, key, form, arch) for key in formula_keys(keys)])


def ranged_accesses(keys: StepKeys, form: SharedMove, arch: int, tile: Tile, scope: Scope) -> dict[str, Access]:
    """The distinct accesses, each by the first values of the names that give it."""
    values = np.stack([formula_values(keys, key, form, arch, scope) for key in formula_keys(keys)], axis=1)
    accesses, active = {}, np.broadcast_to(active_lanes(keys, form, scope), (len(values), WARP))
    made = np.flatnonzero(active.any(axis=1)).tolist()
    for at in sorted({(values[at].tobytes(), active[at].tobytes()): at for at in reversed(made)}.values()):
        try:
            accesses[at] = _tile_access(keys, form, arch, tile, list(values[at]), active[at])
        except SceneError as error:
            raise SceneError(f"With {combination_name(scope, at)}: {error}", error.path) from None
    return {combination_name(scope, at): accesses[at] for at in accesses}


def _tile_access(
    keys: StepKeys, form: SharedMove, arch: int, tile: Tile, values: list[Array], active: Array | None = None
) -> Access:
    given = formula_keys(keys)
    if len(given) == 2:
        for key, value, size in zip(given, values, tile.layout.shape, strict=True):
            with blame(key):
                for lane in np.flatnonzero((value < 0) | (value >= size)):
                    raise Error(f"Lane {lane} points at {key} {value[lane]}, but tile {tile.name} has {size} {key}s.")
        values = [tile.layout.offsets[values[0], values[1]]]
    offsets = values[0] * (8 if given == ("address",) else tile.dtype.bits)
    return _access(keys, form, arch, offsets, tile.base, tile.size, f"tile {tile.name}", active)


def _access(
    keys: StepKeys,
    form: SharedMove,
    arch: int,
    bits: Array,
    base: int,
    size: int,
    what: str,
    active: Array | None = None,
) -> Access:
    active = active_lanes(keys, form) if active is None else active
    with blame(formula_keys(keys)[-1]):
        for lane in np.flatnonzero(bits % 8):
            raise Error(f"The address of lane {lane} is misaligned: it is {bits[lane] % 8} bits into a byte.")
        if base % form.width:
            raise Error(
                f"The address of lane 0 is misaligned: {what} starts at byte {base}, no multiple of {form.width}."
            )
        banks.check_addresses(form, arch, bits // 8, active, size, what)
    return banks.access(form, base + bits // 8, active)
