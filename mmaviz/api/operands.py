"""Checks the arrays that a caller hands to an instruction."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats


def numbers(name: str, given: object) -> Array:
    """An array of real numbers. Narrow floats from other libraries, such as ml_dtypes, are widened exactly."""
    try:
        array = np.asarray(given)
        if array.dtype.kind in "biu" or array.dtype.type in (np.float16, np.float32, np.float64):
            return array
        if array.dtype.kind in "fV":
            return array.astype(np.float64)
    except TypeError, ValueError:
        pass
    raise Error(f"{name} must be an array of real numbers, not {quoted(given)}.")


def one_integer(given: dict[str, object], name: str, default: int) -> int:
    value = raw(name, integers(name, given.get(name, default)), 32)
    if value.ndim:
        raise Error(f"{name} must be one number, the same for the whole batch.")
    return int(value.astype(np.int32))


def shaped(name: str, array: Array, shape: tuple[int, ...], axes: str) -> Array:
    if array.shape[array.ndim - len(shape) :] != shape:
        raise Error(
            f"{name} must have the shape [..., {', '.join(map(str, shape))}] ({axes}), not {list(array.shape)}."
        )
    return array


def integers(name: str, given: object) -> Array:
    array = numbers(name, given)
    if array.dtype.kind not in "iu":
        raise Error(f"{name} must hold integers, not {array.dtype}.")
    return array


def raw(name: str, given: object, bits: int) -> Array:
    """Unsigned words of that width; signed ones are taken as their bits."""
    array = integers(name, given)
    if array.itemsize * 8 > bits and array.size and not -(1 << (bits - 1)) <= array.min() <= array.max() < 1 << bits:
        raise Error(f"{name} must hold {bits}-bit words.")
    return array.astype(formats.unsigned(bits), copy=False)


def words(name: str, given: object, threads: int, registers: int, bits: int) -> Array:
    return shaped(name, raw(name, given, bits), (threads, registers), "thread, register")


def memory(name: str, given: object) -> Array:
    array = raw(name, given, 8)
    if not array.ndim or not array.shape[-1]:
        raise Error(f"{name} must be an array of bytes, [..., byte].")
    return array


def lane_addresses(given: object) -> Array:
    return shaped("addresses", integers("addresses", given), (WARP,), "lane").astype(np.int64)


def lane_mask(active: object) -> Array:
    """From an integer whose bit i is lane i, or from 32 booleans."""
    array = numbers("active", active)
    if array.shape == (WARP,) and array.dtype == bool:
        return array
    if array.shape or array.dtype.kind not in "iu" or not 0 <= int(array) < 1 << WARP:
        raise Error(f"active must be a 32-bit mask with bit i for lane i, or 32 booleans, not {quoted(active)}.")
    return np.asarray(int(array) >> np.arange(WARP) & 1, bool)


def batched(*arrays: tuple[Array, int]) -> list[Array]:
    """Broadcast the leading axes, given each array with the count of its own trailing axes."""
    batches = [array.shape[: array.ndim - own] for array, own in arrays]
    if len(set(batches)) == 1:
        return [array for array, _ in arrays]
    try:
        batch = np.broadcast_shapes(*batches)
    except ValueError:
        raise Error(f"The operands' leading axes do not make one batch: {', '.join(map(str, batches))}.") from None
    return [np.broadcast_to(array, batch + array.shape[array.ndim - own :]) for array, own in arrays]


def expect(
    instruction: str, given: dict[str, object], required: tuple[str, ...], optional: tuple[str, ...] = ()
) -> None:
    wrong = [f"{name} is missing" for name in required if name not in given]
    wrong += [f"{name} is not one of them" for name in given if name not in required + optional]
    if wrong:
        raise Error(f"{instruction} takes the operands {', '.join(required + optional)}: {wrong[0]}.")
