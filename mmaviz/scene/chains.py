"""Steps to go on with, each fed by the registers that the chain wrote last."""

import re
from itertools import count
from typing import Any

from msgspec.structs import replace

from mmaviz.scene.schema import Document, StepKeys, TileKeys

_NEW_TILE, _LAST = "<tile>", "<registers>"
_ROWS = {"row": "lane % 16", "column": "lane / 16 * 8"}
_MMA = "mma.m16n8k16.f32.f16.f16.f32"
NEXT_STEPS: dict[str, dict[str, Any]] = {
    "Load with ldmatrix": {"run": "ldmatrix.x4", "tile": _NEW_TILE, **_ROWS, "into": "f"},
    "Multiply, as A": {"run": _MMA, "a": _LAST, "b": _NEW_TILE, "c": 0, "into": "acc"},
    "Multiply two new tiles": {"run": _MMA, "a": _NEW_TILE, "b": _NEW_TILE, "c": 0, "into": "acc"},
    "Pack to f16": {"run": "cvt.f16x2.f32", "source": _LAST, "into": "p"},
    "Transpose with movmatrix": {"run": "movmatrix", "source": f"{_LAST}[0]", "into": "t"},
    "Store with stmatrix": {"run": "stmatrix.x4", "tile": _NEW_TILE, **_ROWS, "source": _LAST},
    "Copy a tile in with TMA": {"run": "tma.load.2d", "outer": _NEW_TILE, "tile": _NEW_TILE, "box": (64, 64)},
    "Multiply with wgmma": {"run": "wgmma.m64n32k16.f32.f16.f16", "a": _NEW_TILE, "b": _NEW_TILE, "into": "acc"},
}


def with_next_step(document: Document, title: str) -> Document:
    """It may not run yet: it is for the user to edit."""
    written = [re.findall(r"\w+", str(each.into))[0] for each in document.steps if each.into]
    tiles, keys = dict(document.tiles), dict(NEXT_STEPS[title])
    for key, value in keys.items():
        if value == _NEW_TILE:
            keys[key] = name = _unused("T", list(tiles))
            tiles[name] = TileKeys(shape=keys["box"], dtype="f16") if key == "outer" else TileKeys()
        elif key == "into":
            keys[key] = _unused(str(value), written)
        elif isinstance(value, str):
            keys[key] = value.replace(_LAST, written[-1] if written else "f1")
    return replace(document, tiles=tiles, steps=(*document.steps, replace(StepKeys(run=""), **keys)))


def _unused(stem: str, used: list[str]) -> str:
    return next(name for number in count(1) if (name := f"{stem}{number}") not in used)
