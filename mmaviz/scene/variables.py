"""Free names in formulas. The picture is of each name's value; the verdict covers its range."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from math import prod

import numpy as np
from msgspec.structs import replace

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.moves import LaneMove
from mmaviz.isa.spelling import find
from mmaviz.notation.c_index import LANE
from mmaviz.scene.schema import Document, StepKeys, Variable, blame
lazy from mmaviz.notation.c_source import read_c

MAX_COMBINATIONS = 512
FORMULA_KEYS = ("index", "address", "row", "column", "active", "global_index", "size")

_PLAIN = re.compile(r"(?:[\s\d()+\-*/%^&|<>?:~]|0[xX][0-9a-fA-F]+|\blane\b)*")

Scope = dict[str, Array]
"""For each name, its value in every combination: [combination, 1]."""


def is_plain(text: str) -> bool:
    """Arithmetic on the lane alone, which the reader of C need not be loaded for."""
    return bool(_PLAIN.fullmatch(text)) and "//" not in text and "/*" not in text


def expression(text: str | int) -> tuple[str, tuple[str, ...]]:
    """Any C that mmaviz reads, as one plain expression, and its free names."""
    if is_plain(source := str(text)):
        return source, ()
    read = read_c(source)
    return read.formula, tuple(dict.fromkeys((*read.free, *read.constants)))


def free_names(keys: StepKeys) -> list[str]:
    texts = (getattr(keys, key) for key in FORMULA_KEYS)
    return list(dict.fromkeys(name for text in texts if text is not None for name in expression(text)[1]))


def values_of(variable: Variable | int) -> range:
    if isinstance(variable, int):
        return range(variable, variable + 1)
    return range(variable.first, variable.last + 1, variable.step)


def value_of(variable: Variable | int) -> int:
    return variable if isinstance(variable, int) else variable.first if variable.value is None else variable.value


def implied(steps: Iterable[StepKeys]) -> dict[str, Variable | int]:
    """The ranges that the code itself gives: its loops', and four warps where it splits the thread index."""
    found: dict[str, Variable | int] = {}
    for text in (text for keys in steps for key in FORMULA_KEYS if isinstance(text := getattr(keys, key), str)):
        with suppress(Error):  # reported where the formula is used
            if names := expression(text)[1]:
                if "warp" in names and not re.search(r"\bwarp\b", text):
                    found["warp"] = Variable(first=0, last=3)
                for name, (first, last, step) in read_c(text).ranges.items():
                    found[name] = Variable(first=min(first, last), last=max(first, last), step=abs(step))
    return found


def check_variables(document: Document) -> None:
    for name, variable in document.variables.items():
        with blame("variables", name):
            if value_of(variable) not in values_of(variable):
                raise Error(f"The value of {name}, {value_of(variable)}, is not in its range.")


def guard_of(keys: StepKeys) -> str | None:
    """The active lanes that the code gives, where the step gives none. The other moves need their whole warp."""
    code = keys.address if keys.index is None else keys.index
    if keys.active is not None or not isinstance(code, str) or is_plain(code):
        return None
    with suppress(Error):  # reported where the formula or the instruction is used
        if (guard := read_c(code).guard) and isinstance(find(keys.run), LaneMove):
            return guard if LANE.search(guard) else f"({guard}) ? -1 : 0"
    return None


def bound(keys: StepKeys, variables: dict[str, Variable | int], leave: tuple[str, ...] = ()) -> StepKeys:
    """With plain expressions for formulas, and each name's value in its place unless it is one to `leave`."""
    changes, keys = {}, replace(keys, active=guard_of(keys) or keys.active)
    for key in FORMULA_KEYS:
        if isinstance(text := getattr(keys, key), str):
            with blame(key):
                formula, names = expression(text)
                for name in names:
                    if name not in variables:
                        raise Error(
                            f"The formula uses '{name}', but it knows only lane. Give {name} under 'variables'."
                        )
                    if name not in leave:
                        formula = re.sub(rf"\b{name}\b", f"({value_of(variables[name])})", formula)
            changes[key] = formula
    return replace(keys, **changes)


def swept(keys: StepKeys, variables: dict[str, Variable | int]) -> Scope:
    """The step's names that range over more than one value."""
    ranges = {
        name: values_of(variable)
        for name in free_names(replace(keys, active=None))
        if isinstance(variable := variables.get(name), Variable) and variable.all and len(values_of(variable)) > 1
    }
    if (total := prod(map(len, ranges.values()))) > MAX_COMBINATIONS:
        raise Error(
            f"The ranges of {', '.join(ranges)} make {total:,} combinations, past the limit of {MAX_COMBINATIONS}."
        )
    table = np.array(list(product(*ranges.values())))
    return {name: table[:, at, None] for at, name in enumerate(ranges)}


def combination_name(scope: Scope, at: int) -> str:
    return ", ".join(f"{name} = {values[at, 0]}" for name, values in scope.items())
