"""Turns a step's formulas into each lane's address."""

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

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
from mmaviz.notation.c_index import LANE, per_lane
from mmaviz.scene.schema import StepKeys, blame


def formula_keys(keys: StepKeys) -> tuple[str, ...]:
    """The keys in which the step gives its addresses."""
    given = tuple(key for key in ("index", "address", "row", "column") if getattr(keys, key) is not None)
    if given not in (("index",), ("address",), ("row", "column")):
        raise Error(
            "A load or store needs one of: 'index' in elements, 'address' in bytes, or both 'row' and 'column'."
        )
    return given


def active_lanes(keys: StepKeys, form: SharedMove) -> Array:
    with blame("active"):
        values = np.ones(WARP, int) if keys.active is None else per_lane(keys.active)
        is_mask = keys.active is not None and not LANE.search(str(keys.active))
        active = (values >> np.arange(WARP) & 1 if is_mask else values) != 0
        banks.used_lanes(form, active)
    return np.asarray(active)


def formula_values(keys: StepKeys, key: str, form: SharedMove, arch: int) -> Array:
    """[lane]: zero for a lane whose address does not matter."""
    checked = banks.checked_lanes(form, arch, active_lanes(keys, form))
    with blame(key):
        return np.where(checked, per_lane(getattr(keys, key), checked).clip(-(1 << 48), 1 << 48), 0)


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


def tile_access(keys: StepKeys, form: SharedMove, arch: int, tile: Tile) -> Access:
    given = formula_keys(keys)
    values = [formula_values(keys, key, form, arch) for key in given]
    if len(given) == 2:
        for key, value, size in zip(given, values, tile.layout.shape, strict=True):
            with blame(key):
                for lane in np.flatnonzero((value < 0) | (value >= size)):
                    raise Error(f"Lane {lane} points at {key} {value[lane]}, but tile {tile.name} has {size} {key}s.")
        values = [tile.layout.offsets[values[0], values[1]]]
    offsets = values[0] * (8 if given == ("address",) else tile.dtype.bits)
    return _access(keys, form, arch, offsets, tile.base, tile.size, f"tile {tile.name}")


def _access(keys: StepKeys, form: SharedMove, arch: int, bits: Array, base: int, size: int, what: str) -> Access:
    active = active_lanes(keys, form)
    with blame(formula_keys(keys)[-1]):
        for lane in np.flatnonzero(bits % 8):
            raise Error(f"The address of lane {lane} is misaligned: it is {bits[lane] % 8} bits into a byte.")
        if base % form.width:
            raise Error(
                f"The address of lane 0 is misaligned: {what} starts at byte {base}, no multiple of {form.width}."
            )
        banks.check_addresses(form, arch, bits // 8, active, size, what)
    return banks.access(form, base + bits // 8, active)
