"""Lets the arithmetic report each rounded sum that it forms to whoever is watching."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from mmaviz.arrays import Array


class Products(NamedTuple):
    """Some of the products of a and b, which are indexed as in `fused`."""

    a: Array
    b: Array
    which: Array | slice = slice(None)
    """Along the stored k."""


class Addition(NamedTuple):
    """One sum, for a whole tile."""

    kind: str
    products: Products | None
    addends: tuple[Array, ...]
    """Each is C, or the very array that an earlier addition gave as its result."""
    result: Array
    rounding: str
    top: Array | None = None
    """The exponent that the terms align to, if they are cut."""
    kept: int = 0
    """Fraction bits that they then keep."""


_watched: ContextVar[list[Addition] | None] = ContextVar("additions", default=None)


@contextmanager
def watch() -> Iterator[list[Addition]]:
    additions: list[Addition] = []
    token = _watched.set(additions)
    try:
        yield additions
    finally:
        _watched.reset(token)


def report(addition: Addition) -> Array:
    """Passes its result on."""
    report_all((addition,))
    return addition.result


def report_all(additions: Iterable[Addition]) -> None:
    """A generator runs only if someone is watching."""
    if (watched := _watched.get()) is not None:
        watched.extend(additions)
