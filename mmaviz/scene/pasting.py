"""Puts pasted C into a scene: its unit, its element type, its tile, and a range for each free name."""

import re
from contextlib import suppress

from msgspec.structs import replace

from mmaviz.errors import Error
from mmaviz.notation.c_index import LANE
from mmaviz.scene.build import build
from mmaviz.scene.declarations import KEY_OF_UNIT, declared
from mmaviz.scene.defaults import expand
from mmaviz.scene.edits import with_dtype, with_formulas, with_tile, with_view
from mmaviz.scene.schema import Document, Variable
from mmaviz.scene.variables import FORMULA_KEYS, expression, implied
lazy from mmaviz.notation.c_source import read_c

_STEPS = (1, 2, 4, 8, 16, 32, 64, 128)
_TURNS = 4
"""Values that a name gets where the code does not say."""


def with_code(document: Document, at: int, code: str, key: str = "index") -> Document:
    """`key` is the unit to assume where the code names none."""
    formulas = dict.fromkeys(("index", "address", "row", "column"))
    if expression(code)[0] == code and "[" not in code:
        return with_free_names(with_formulas(document, at, **formulas | {key: code}))
    read = read_c(code)
    ranges = implied(expand(document).steps)
    document = with_formulas(document, at, **formulas | {KEY_OF_UNIT[read.unit] if read.unit else key: code})
    step = expand(document).steps[at]
    name, found = step.tile or "", declared(step)
    if "dtype" in found and (document.instruction or not document.tiles[name].dtype):
        document = with_dtype(document, name, found["dtype"])
    if "layout" in found and document.instruction and expand(document).tiles[name].layout != "column-major":
        document = with_tile(document, name, layout=found["layout"])
    changed = {name for name, loop in implied([step]).items() if ranges.get(name) != loop and name in read.ranges}
    kept = {name: each for name, each in document.variables.items() if name not in changed}
    return with_free_names(replace(document, variables=kept))


def with_free_names(document: Document) -> Document:
    """Forget the names that no formula uses, and give each new one the finest range that runs."""
    texts = [
        text
        for keys in (document, *document.steps)
        for key in FORMULA_KEYS
        if isinstance(text := getattr(keys, key, None), str)
    ]
    # Without the lane, an unknown name is more likely a misspelling of it.
    used = {
        name: text for text in texts for name in expression(text)[1] if LANE.search(text) or name in document.variables
    }
    variables = {name: each for name, each in document.variables.items() if name in used}
    new = [name for name in used if name not in variables]
    if not new:
        return replace(document, variables=variables)
    options = {
        name: _ranges(name, read_c(used[name]).ranges.get(name), name in read_c(used[name]).constants) for name in new
    }
    variables |= {name: _first_only(choices[0]) for name, choices in options.items()}
    for name, choices in options.items():
        for choice in choices:
            with suppress(Error):
                build(
                    with_view(
                        replace(document, variables=variables | {name: choice}, compare=None), step=1, select=None
                    )
                )
                variables[name] = choice
                break
        else:
            variables[name] = choices[0]
    return replace(document, variables=variables)


def _first_only(variable: Variable) -> Variable:
    return replace(variable, all=False)


def _ranges(name: str, loop: tuple[int, int, int] | None, constant: bool) -> list[Variable]:
    if loop:
        first, last, step = loop
        return [Variable(first=min(first, last), last=max(first, last), step=abs(step))]
    if constant:  # a size, to be set rather than ranged over
        return [Variable(first=8, last=256, step=8, value=value, all=False) for value in (64, 32, 16, 8)]
    steps = (1,) if re.search("warp|threadIdx", name, re.IGNORECASE) else _STEPS
    return [Variable(first=0, last=(turns - 1) * step, step=step) for turns in (_TURNS, 2) for step in steps]
