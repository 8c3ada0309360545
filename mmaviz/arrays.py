"""The array type that every layer uses."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]


def frozen(array: Array) -> Array:
    """Make a cached table read-only, so that no caller can spoil it for the next."""
    array.flags.writeable = False
    return array
