"""Completes each tile's keys from its first use, and places the tiles in shared memory."""

from dataclasses import replace

from msgspec import Struct

from mmaviz.analysis.guess import vector_length
from mmaviz.errors import Error, unknown
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.moves import SharedMove
from mmaviz.isa.types import ElementType, element_type
from mmaviz.layout.tile import TileLayout
from mmaviz.machine import banks
from mmaviz.machine.trace import Tile
from mmaviz.notation.cute import read_tile_layout
from mmaviz.scene import addresses
from mmaviz.scene.registers import vector_name
from mmaviz.scene.schema import Document, RegisterList, StepKeys, TileKeys, blame
from mmaviz.scene.values import EMPTY

MAX_TOTAL_ELEMENTS = 1 << 22


class Plan(Struct):
    tile: Tile
    keys: TileKeys
    in_memory: bool = False
    has_values: bool = True
    preloaded: bool = True
    """Whether shared memory holds the values from the start."""


def sources(keys: StepKeys) -> dict[str, tuple[str, RegisterList | None]]:
    """For each operand that a step may read: the key that names it, and its value."""
    return {
        "a": ("from", keys.source) if keys.source is not None else ("a", keys.a),
        "b": ("b", keys.b),
        "c": ("c", keys.c),
    }


def plan_tiles(document: Document, forms: list[Form], arch: int) -> dict[str, Plan]:
    plans: dict[str, Plan] = {}
    written: dict[str, ElementType] = {}
    for at, (step, form) in enumerate(zip(document.steps, forms, strict=True)):
        if isinstance(form, SharedMove):
            with blame("steps", at, "tile"):
                if step.tile not in document.tiles:
                    raise unknown("tile", step.tile or "", document.tiles)
                stored = None if step.source is None else written.get(vector_name(step.source))
            if step.tile not in plans:
                plans[step.tile] = _accessed_plan(document, at, form, arch, stored or form.dtype)
            plans[step.tile].in_memory = True
            result = plans[step.tile].tile.dtype
        else:
            for role, (_, name) in sources(step).items():
                if name in document.tiles and name not in plans and name not in written and role in form.operands:
                    plans[name] = _dealt_plan(name, document.tiles[name], form.operand(role))
            result = form.operand("d").dtype
        if step.into is not None:
            with blame("steps", at, "into"):
                written[vector_name(step.into)] = result
    with blame("tiles"):
        if sum(plan.tile.layout.offsets.size for plan in plans.values()) > MAX_TOTAL_ELEMENTS:
            raise Error(f"The tiles together are past the limit of {MAX_TOTAL_ELEMENTS:,} elements.")
    ordered = {name: plans[name] for name in document.tiles if name in plans}
    _place([plan for plan in ordered.values() if plan.in_memory])
    return ordered


def _declared(name: str, keys: TileKeys, default: ElementType) -> tuple[ElementType, TileLayout | None]:
    """The layout is None where the keys leave the shape open."""
    with blame("tiles", name, "dtype"):
        dtype = element_type(keys.dtype) if keys.dtype else default
    with blame("tiles", name, "layout" if keys.layout else "shape"):
        if keys.layout in (None, "row-major"):
            return dtype, keys.shape and TileLayout.row_major(*keys.shape)
        if keys.layout == "column-major":
            return dtype, keys.shape and TileLayout.row_major(*keys.shape[::-1]).transposed()
        layout = read_tile_layout(keys.layout)
        if keys.shape not in (None, layout.shape):
            raise Error(
                f"The layout of {name} is {layout.shape[0]}×{layout.shape[1]}, "
                f"but its shape is {list(keys.shape or ())}."
            )
        if len(set(layout.offsets.ravel().tolist())) < layout.offsets.size:
            raise Error(f"The layout of {name} puts two elements at one offset.")
        return dtype, layout


def _dealt_plan(name: str, keys: TileKeys, operand: RegisterOperand) -> Plan:
    dtype, layout = _declared(name, keys, operand.dtype)
    tile = Tile(name, dtype, layout or TileLayout.row_major(*operand.fragment.stacked_shape), 0)
    return Plan(tile, keys, has_values=keys.values != EMPTY)


def _accessed_plan(document: Document, at: int, form: SharedMove, arch: int, default: ElementType) -> Plan:
    step = document.steps[at]
    name = step.tile or ""
    keys = document.tiles[name]
    dtype, layout = _declared(name, keys, default)
    with blame("steps", at):
        layout = layout or _fitted_layout(step, form, arch, dtype, by_columns=keys.layout == "column-major")
    is_destination = form.store and step.source is not None
    has_values = keys.values != EMPTY and not (is_destination and keys.values is None and not keys.edits)
    return Plan(Tile(name, dtype, layout, 0), keys, has_values=has_values, preloaded=is_destination or not form.store)


def _fitted_layout(step: StepKeys, form: SharedMove, arch: int, dtype: ElementType, by_columns: bool) -> TileLayout:
    given = addresses.formula_keys(step)
    if len(given) == 1:
        layout = addresses.guessed_layout(step, form, arch, dtype)
    else:
        lines, along = (
            max(0, int(addresses.formula_values(step, key, form, arch).max())) for key in given[:: 1 - 2 * by_columns]
        )
        layout = TileLayout.row_major(lines + 1, along + vector_length(form, dtype))
    return layout.transposed() if by_columns else layout


def _place(plans: list[Plan]) -> None:
    """Tiles with no `base` follow the others, each at the start of a 128-byte line."""
    end = 0
    for plan in sorted(plans, key=lambda plan: (plan.keys.base is None, plan.keys.base or 0)):
        base = -(-end // banks.LINE) * banks.LINE if plan.keys.base is None else plan.keys.base
        with blame("tiles", plan.tile.name, "base"):
            if base < end:
                raise Error(f"Tile {plan.tile.name} starts at byte {base}, inside a tile that ends at byte {end}.")
        plan.tile = replace(plan.tile, base=base)
        end = base + plan.tile.size
