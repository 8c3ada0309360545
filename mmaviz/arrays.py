"""The array type that every layer uses."""

from collections.abc import Iterable
from typing import Any

import numpy as np

type Array = np.ndarray[Any, Any]


def distinct(values: Array) -> Array:
    """`np.unique`, by the path that does not import numpy.ma, which would slow every start."""
    return np.asarray(np.unique(values, return_counts=True)[0])


def joined(arrays: Iterable[Array]) -> Array:
    return np.concatenate(list(arrays))


def frozen(array: Array) -> Array:
    """Make a cached table read-only, so that no caller can spoil it for the next."""
    array.flags.writeable = False
    return array


def places(mask: Array) -> tuple[Array, Array]:
    """The rows and the columns at which a table is true, several times faster than `nonzero`."""
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    return rows, columns
