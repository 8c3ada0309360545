"""Reads index code as it is pasted from a kernel, and reduces it to one formula."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from msgspec import Struct, field

from mmaviz.errors import Error
from mmaviz.isa.types import ElementType, element_type
from mmaviz.notation.c_index import plain_names
from mmaviz.notation.c_types import integer_type, size_of
lazy from mmaviz.notation.c_guards import guard_formula
lazy from mmaviz.notation.c_macros import preprocessed
lazy from mmaviz.notation.c_pointers import Pointer
lazy from mmaviz.notation.c_program import Program
lazy from mmaviz.notation.c_statements import StatementParser
lazy from mmaviz.notation.c_values import MAX_OPERATIONS, WARP_SIZE_NAMES, TooMuchWork

MAX_LENGTH = 50_000
_CONSTANT = re.compile(
    r"[A-Z][A-Z0-9_]*|(\w+_)?k[A-Z]\w*|blockDim_[xyz]|(smem|shmem|shared)\w*(base|addr|ptr)\w*|base_addr"
)


class CIndex(Struct, frozen=True):
    formula: str
    """One C expression in `lane` and the free names."""
    unit: Literal["elements", "bytes"] | None = None
    dtype: ElementType | None = None
    shape: tuple[int, int] | None = None
    pitch: int | None = None
    """Elements from one row to the next."""
    free: tuple[str, ...] = ()
    constants: tuple[str, ...] = ()
    """The free names that look like constants whose definition was left out."""
    ranges: dict[str, tuple[int, int, int]] = field(default_factory=dict)
    """First, last and step of the free names that are loop counters."""
    instruction: str | None = None
    notes: tuple[str, ...] = ()
    guard: str | None = None
    """The condition under which a lane makes the access."""


@lru_cache(maxsize=256)
def read_c(text: str) -> CIndex:
    if len(text) > MAX_LENGTH:
        raise Error(f"C code is limited to {MAX_LENGTH:,} characters.")
    names = plain_names(text)
    if names is not None and names <= {"lane"} and not re.search(r"tid|threadIdx|//", text):
        return CIndex(text)
    try:
        return _described(_run(text), text if names is not None else None)
    except RecursionError:
        raise Error("The code is nested too deeply.") from None


def _run(text: str) -> Program:
    notes: list[str] = []
    statements = StatementParser(text, preprocessed(text, notes)).program()
    for in_block in (True, False):
        program = Program(text, in_block)
        program.notes += notes
        try:
            program.run(statements)
        except TooMuchWork:
            raise Error(f"The code is limited to {MAX_OPERATIONS:,} operations once its calls are expanded.") from None
        if program.uses_warp:
            program.notes.append("The thread's index is warp * 32 + lane.")
        if program.uses_warp or not program.uses_thread:
            break
    return program


def _described(program: Program, plain_text: str | None) -> CIndex:
    value = program.result.value
    if isinstance(value, Error):
        raise value
    unit: Literal["elements", "bytes"] | None
    if isinstance(value, Pointer):
        term, shape, unit = value.offset, value.shape, "bytes" if value.counts_bytes else "elements"
        type_name = ("" if value.is_raw else value.element) or term.size_of
        pitch = value.extents[-1] if len(value.extents) > 1 else None
        if type_name == value.element and not _element(type_name) and size_of(type_name):
            program.notes.append(f"{type_name} is not a tensor-core type, so the offset is given in bytes.")
            term, shape, pitch, unit = value.as_bytes().offset, None, None, "bytes"
    else:
        term, shape, pitch, type_name, unit = value, None, None, value.size_of, "bytes" if value.size_of else None
    formula = term.text
    if plain_text is not None and not program.notes and not _substitutes(plain_text):
        formula = plain_text
    names = plain_names(formula)
    if names is None:
        raise Error("The code is nested too deeply once its variables are substituted.")
    guard = guard_formula(program.result.guards, {"lane", *names, *program.ranges})
    free = tuple(sorted((names | (plain_names(guard or "0") or set())) - {"lane"}))
    return CIndex(
        formula,
        unit,
        _element(type_name),
        shape,
        pitch,
        free,
        tuple(name for name in free if _CONSTANT.fullmatch(name) and name not in program.ranges),
        {name: program.ranges[name] for name in free if name in program.ranges},
        program.result.instruction,
        tuple(dict.fromkeys(program.notes)),
        guard,
    )


def _substitutes(text: str) -> bool:
    return any(name in WARP_SIZE_NAMES or "::" in name for name in plain_names(text) or ())


def _element(type_name: str | None) -> ElementType | None:
    if type_name:
        kind = integer_type(type_name)
        with suppress(Error):
            return element_type(f"{'s' if kind.signed else 'u'}{kind.bits}" if kind else type_name)
    return None
