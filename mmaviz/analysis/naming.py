"""Tiles, registers and places, as a sentence names them."""

from collections.abc import Sequence

from mmaviz.arrays import Array, distinct
from mmaviz.machine.trace import Registers, Step, Tile
from mmaviz.words import listed


def tile_name(tile: Tile, noun: str = "tile") -> str:
    """A name such as a_tile says what it is by itself."""
    return tile.name if "tile" in tile.name.lower() else f"{noun} {tile.name}"


def place_name(step: Step, role: str) -> str:
    return f"{step.stored[role].space} memory" if role in step.stored else "registers"


def register_span(held: Registers, registers: Array | None = None) -> str:
    return span(held.names if registers is None else [held.names[at] for at in distinct(registers)])


def span(names: Sequence[str]) -> str:
    return listed(names) if len(names) <= 2 else f"{names[0]} to {names[-1]}"
