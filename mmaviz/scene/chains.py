"""Steps to go on with, each fed by what the chain wrote last."""

from collections.abc import Callable
from itertools import count, groupby
from typing import Any

from msgspec.structs import replace

from mmaviz.isa.moves import Transpose
from mmaviz.machine.trace import MoveStep, PackStep, Step, Trace
from mmaviz.scene.schema import Document, RegisterList, StepKeys, TileKeys

_NEW_TILE = "<tile>"
_ROWS = {"row": "lane % 16", "column": "lane / 16 * 8"}
_MMA = "mma.m16n8k16.f32.f16.f16.f32"


def _written(steps: list[Step], bits: int | None = None) -> list[str]:
    """The registers that the steps write, in order; with `bits`, those with elements of that width."""
    held = (step.registers["d"] for step in steps if "d" in step.registers)
    return list(dict.fromkeys(name for each in held if bits in (None, each.dtype.bits) for name in each.names))


def _not_yet(names: list[str], steps: list[Step]) -> list[str]:
    """Those that none of the steps has read or written, or else all."""
    used = {name for step in steps for each in step.registers.values() for name in each.names}
    return [name for name in names if name not in used] or names


def _briefly(trace: Trace, names: list[str]) -> RegisterList:
    every = _written(trace.steps)
    parts: list[str] = []
    for stem, own in groupby(names, lambda name: name.partition("[")[0]):
        chosen = list(own)
        parts += [stem] if chosen == [name for name in every if name.startswith(f"{stem}[")] else chosen
    return tuple(parts) if len(parts) > 1 else parts[0] if parts else "f1"


def _last_halves(trace: Trace) -> RegisterList:
    return _briefly(trace, (_written(trace.steps, 16) or _written(trace.steps))[-4:])


def _last_four(trace: Trace) -> RegisterList:
    return _briefly(trace, _written(trace.steps)[-4:])


def _unpacked(trace: Trace) -> RegisterList:
    packs: list[Step] = [step for step in trace.steps if isinstance(step, PackStep)]
    return _briefly(trace, _not_yet(_written(trace.steps, 32), packs)[-8:])


def _untransposed(trace: Trace) -> RegisterList:
    moves = [step for step in trace.steps if isinstance(step.form, Transpose)]
    others = [step for step in trace.steps if step not in moves]
    return _briefly(trace, _not_yet((_written(others, 16) or _written(trace.steps))[-4:], moves)[:1])


def _last_stored(trace: Trace) -> str:
    """The tile in shared memory that the last step filled, or a new one."""
    step = trace.steps[-1]
    stored = step.tile if isinstance(step, MoveStep) and step.access.form.store else None
    tile = stored or (step.stored["d"].tile if "d" in step.stored else None)
    return tile.name if tile and tile.space == "shared" else _NEW_TILE


NEXT_STEPS: dict[str, dict[str, object | Callable[[Trace], RegisterList]]] = {
    "Load with ldmatrix": {"run": "ldmatrix.x4", "tile": _last_stored, **_ROWS, "into": "f"},
    "Multiply, as A": {"run": _MMA, "a": _last_halves, "b": _NEW_TILE, "c": 0, "into": "acc"},
    "Multiply two new tiles": {"run": _MMA, "a": _NEW_TILE, "b": _NEW_TILE, "c": 0, "into": "acc"},
    "Pack to f16": {"run": "cvt.f16x2.f32", "source": _unpacked, "into": "p"},
    "Transpose with movmatrix": {"run": "movmatrix", "source": _untransposed, "into": "t"},
    "Store with stmatrix": {"run": "stmatrix.x4", "tile": _NEW_TILE, **_ROWS, "source": _last_four},
    "Copy a tile in with TMA": {
        "run": "tma.load.2d", "outer": _NEW_TILE, "tile": _NEW_TILE, "box": (64, 64), "swizzle": 128
    },
    "Multiply with wgmma": {"run": "wgmma.m64n32k16.f32.f16.f16", "a": _NEW_TILE, "b": _NEW_TILE, "into": "acc"},
}  # fmt: skip


def with_next_step(document: Document, trace: Trace, title: str) -> Document:
    """It may not run yet: it is for the user to edit."""
    tiles, stems = dict(document.tiles), [name.partition("[")[0] for name in _written(trace.steps)]
    keys: dict[str, Any] = {key: each(trace) if callable(each) else each for key, each in NEXT_STEPS[title].items()}
    for key, value in keys.items():
        if value == _NEW_TILE:
            keys[key] = name = _unused("T", list(tiles))
            tiles[name] = TileKeys(shape=keys["box"], dtype="f16") if key == "outer" else TileKeys()
        elif key == "into":
            keys[key] = _unused(value, stems)
    return replace(document, tiles=tiles, steps=(*document.steps, replace(StepKeys(run=""), **keys)))


def _unused(stem: str, used: list[str]) -> str:
    return next(name for number in count(1) if (name := f"{stem}{number}") not in used)
