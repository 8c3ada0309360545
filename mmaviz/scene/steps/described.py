"""An operand in shared memory: its descriptor from its tile's layout, or its tile from a descriptor."""

from dataclasses import replace

import numpy as np

from mmaviz.analysis.descriptors import canonical_layout, find_descriptor
from mmaviz.arrays import Array, distinct
from mmaviz.errors import Error, quoted
from mmaviz.isa.descriptor import (
    PERIOD,
    REACH,
    Descriptor,
    lines_are_rows,
    operand_extent,
    operand_shape,
    operand_slots,
)
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import ElementType
from mmaviz.layout.tile import TableLayout, TileLayout
from mmaviz.machine.banks import CAPACITY, LINE
from mmaviz.machine.trace import Stored, Tile
from mmaviz.scene.runner import Runner, fits
from mmaviz.scene.schema import StepKeys, blame
from mmaviz.scene.tiles import CANONICAL, ORDERS
from mmaviz.words import count, plain

_K_STEPS = 4
"""Of a tile whose shape is left open: a 128-byte row holds four."""


def read_descriptor(given: str | int, form: Mma) -> Descriptor:
    try:
        value = given if isinstance(given, int) else int(plain(given).replace("'", "").lower().rstrip("ul"), 16)
    except ValueError:
        raise Error(f"{quoted(given)} is not a descriptor. Write 16 hex digits, such as 0x4000004000010040.") from None
    return Descriptor.decode(value, tcgen05=not form.operands)


def described(
    form: Mma, role: str, keys: StepKeys, runner: Runner, immediates: dict[str, int], packed: tuple[Array, Array] | None
) -> Stored:
    """Sets the operand's `transpose` immediate where the layout decides it."""
    name, dtype, step = getattr(keys, role), getattr(form, role), keys.k or 0
    if not runner.is_tile(name):
        raise Error(
            f"{form.short_name} reads {role.upper()} from shared memory, so it must be a tile, not {quoted(name)}."
        )
    told = getattr(keys, f"transpose_{role}")
    descriptor, mn_major = None, bool(told)
    if (given := getattr(keys, f"{role}_descriptor")) is not None:
        with blame("..", f"{role}_descriptor"):
            descriptor = read_descriptor(given, form)
            operand_slots(form, role, descriptor, mn_major, CAPACITY[runner.arch] * 1024)
    tile = runner.tiles.existing(name, "shared") or _new_tile(form, role, name, runner, descriptor, mn_major, packed)
    if not fits(tile.dtype, dtype):
        raise Error(f"Tile {name} is {tile.dtype}, but operand {role} of {form.short_name} is {dtype}.")
    if descriptor is None:
        descriptor, mn_major = find_descriptor(form, role, _window(form, role, tile, step), tcgen05=not form.operands)
        if told not in (None, mn_major):
            raise Error(
                f"Tile {name} is {'MN' if mn_major else 'K'}-major, so transpose_{role} must be {int(mn_major)}."
            )
    else:
        descriptor = descriptor.advanced(step, mn_major, operand_extent(form, role, mn_major))
    if f"transpose_{role}" in immediates:
        immediates[f"transpose_{role}"] = int(mn_major)
    slots = operand_slots(form, role, descriptor, mn_major, CAPACITY[runner.arch] * 1024)
    runner.machine.reserve("shared", (int(slots.max()) + 1) * dtype.bits // 8 + 1)
    machine = runner.machine
    found = machine.fetch_packed(slots, dtype, tile) if dtype.is_padded else machine.fetch("shared", slots, dtype, tile)
    return replace(found, descriptor=descriptor, mn_major=mn_major)


def _window(form: Mma, role: str, tile: Tile, step: int) -> Array:
    """The slots of the tile that k step `step` multiplies."""
    slots = tile.slots if role == "a" else tile.slots.T
    lines, k = operand_shape(form, role)[:: 1 if role == "a" else -1]
    if len(slots) != lines or slots.shape[1] % k:
        needed = (
            f"{lines} rows and a multiple of {k} columns"
            if role == "a"
            else f"{lines} columns and a multiple of {k} rows"
        )
        raise Error(
            f"Tile {tile.name} is {tile.layout.shape[0]}×{tile.layout.shape[1]}, but operand {role} needs {needed}."
        )
    if step >= slots.shape[1] // k:
        raise Error(
            f"Tile {tile.name} holds {count(slots.shape[1] // k, 'k step')}, "
            f"counted from 0, so there is no step {step}."
        )
    window = slots[:, step * k : (step + 1) * k]
    return np.asarray(window if role == "a" else window.T)


def _new_tile(
    form: Mma,
    role: str,
    name: str,
    runner: Runner,
    descriptor: Descriptor | None,
    mn_major: bool,
    packed: tuple[Array, Array] | None,
) -> Tile:
    tiles = runner.tiles
    own, dtype = tiles.keys(name), tiles.dtype(name, getattr(form, role))
    rows, columns = operand_shape(form, role)
    steps = 1 if form.sparse else _K_STEPS
    shape = (rows, columns * steps) if role == "a" else (rows * steps, columns)
    known = tiles.matrices.get(name)
    shape = packed[0].shape if packed else own.shape or (known.shape if known else shape)
    base = None
    if descriptor and own.layout is None and own.shape is None:
        base, layout = _read_by(form, role, descriptor, mn_major, steps, dtype)
    elif own.layout is None or (match := CANONICAL.fullmatch(own.layout)):
        mn_major = mn_major if own.layout is None or not match else match[1].upper() != "K"
        by_rows = lines_are_rows(role, mn_major)
        widest = next((width for width in (128, 64, 32) if shape[by_rows] * dtype.bits // 8 % width == 0), 0)
        layout = canonical_layout(shape, dtype.bits, by_rows, int(match[2] or 0) if own.layout and match else widest)
    elif packed and own.layout in ORDERS:
        by_columns = own.layout == "column-major"
        layout = TileLayout.row_major(*shape[::-1]).transposed() if by_columns else TileLayout.row_major(*shape)
    else:
        layout = tiles.layout(name, shape) or TileLayout.row_major(*shape)
    tile = tiles.place(name, dtype, layout, alignment=PERIOD, base=base)
    if packed and layout.shape != shape:
        raise Error(f"A sparse A is stored packed, so the layout of {name} must be {shape[0]}×{shape[1]}.")
    patterns, ids = packed or ((matrix := tiles.matrix(name, layout.shape, dtype)).patterns, matrix.ids)
    if patterns.shape != layout.shape:
        raise Error(f"Tile {name} has another shape in an earlier use. Give it a 'shape' and a 'layout'.")
    if dtype.is_padded:
        runner.machine.preload_packed(tile, patterns >> dtype.unused, ids, dtype.value_bits)
    else:
        runner.machine.preload("shared", tile.slots, dtype, patterns, ids)
    return tile


def _read_by(
    form: Mma, role: str, descriptor: Descriptor, mn_major: bool, steps: int, dtype: ElementType
) -> tuple[int, TileLayout]:
    """The base and the layout of as many k steps as the descriptor can take without meeting itself."""
    extent = operand_extent(form, role, mn_major)
    slots = operand_slots(form, role, descriptor, mn_major, REACH)
    for step in range(1, steps):
        further = operand_slots(form, role, descriptor.advanced(step, mn_major, extent), mn_major, REACH)
        joined = np.concatenate([slots, further], axis=int(role == "a"))
        if len(distinct(joined)) < joined.size or joined.max() * dtype.bits // 8 >= max(CAPACITY.values()) * 1024:
            break
        slots = joined
    base = int(slots.min()) * dtype.bits // 8 // LINE * LINE
    return base, TableLayout(slots - base * 8 // dtype.bits)
