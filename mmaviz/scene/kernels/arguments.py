"""A launch's arguments: from their keys to arrays, and to and from one line of text."""

import re
from math import prod
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.isa.types import S32, S64, U8, U32, U64, ElementType, element_type
from mmaviz.machine import formats
from mmaviz.ptx.arguments import LONG_TYPES, MAX_ARRAY_BYTES, Typed
from mmaviz.ptx.tensor_maps import TensorMap
from mmaviz.scene.schema import Argument, ArgumentKeys, KernelKeys, TileKeys, blame
from mmaviz.scene.values import tile_patterns
from mmaviz.words import plain

_LONG = LONG_TYPES | {"s64": S64, "u64": U64}
_SHAPE = re.compile(r"\d{1,12}(?:[x*]\d{1,12})*")


def array_type(text: str) -> ElementType:
    dtype = _LONG.get(text.strip().lower()) or element_type(text)
    if dtype.bits < 8:
        raise Error(f"An array's elements are whole bytes. Give packed {dtype} as {U8}.")
    return dtype


def argument_value(label: str, given: Argument) -> Any:
    if not isinstance(given, ArgumentKeys):
        return given
    if given.fields is not None:
        if given != ArgumentKeys(fields=given.fields):
            raise Error("A struct has 'fields' and no other key.")
        return {name: argument_value(name, each) for name, each in given.fields.items()}
    array = _from_file(given) if given.file else _filled(label, given)
    if given.box:
        return TensorMap(array, given.box, given.swizzle or 0, given.fill or "zero")
    if given.swizzle or given.fill:
        raise Error("'swizzle' and 'fill' are for a tensor map, which needs a 'box'.")
    return array


def _sizes(shape: int | tuple[int, ...]) -> tuple[int, ...]:
    return (shape,) if isinstance(shape, int) else shape


def _filled(label: str, given: ArgumentKeys) -> Typed:
    if given.shape is None or given.dtype is None:
        raise Error("An array needs a 'shape' and a 'dtype', or else a 'file'.")
    with blame("dtype"):
        dtype = array_type(given.dtype)
    shape = _sizes(given.shape)
    if prod(shape) * dtype.bits // 8 > MAX_ARRAY_BYTES:
        raise Error(f"The array passes the limit of {MAX_ARRAY_BYTES >> 20} MiB.")
    narrow = {S64: S32, U64: U32}.get(dtype, dtype)
    rows = prod(shape[:-1])
    patterns = tile_patterns(label, TileKeys(values=given.values, seed=given.seed), (rows, shape[-1]), narrow)
    if narrow is not dtype:
        patterns = formats.decode(patterns, narrow).view(np.uint64)
    return Typed(patterns.reshape(shape), dtype)


def _from_file(given: ArgumentKeys) -> Array | Typed:
    path = Path(given.file or "")
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError) as error:
        raise Error(f"Cannot read {path} as a .npy file: {getattr(error, 'strerror', None) or error}.") from None
    if array.nbytes > MAX_ARRAY_BYTES:
        raise Error(f"{path.name} passes the limit of {MAX_ARRAY_BYTES >> 20} MiB.")
    if given.values is not None:
        raise Error("An array has 'values' or a 'file', not both.")
    shape = array.shape if given.shape is None else _sizes(given.shape)
    if prod(shape) != array.size:
        raise Error(f"{path.name} has the shape {list(array.shape)}, which cannot become {list(shape)}.")
    loaded = np.array(array, array.dtype.newbyteorder("<"), order="C").reshape(shape or 1)
    if given.dtype is None:
        return loaded
    dtype = array_type(given.dtype)
    if loaded.itemsize * 8 == dtype.bits and (loaded.dtype.kind in "uV" or (dtype.bits == 64 and not dtype.is_float)):
        return Typed(loaded.view(formats.unsigned(dtype.bits)), dtype)
    if loaded.dtype.kind not in "biuf":
        raise Error(f"{path.name} holds {loaded.dtype}, not numbers.")
    return Typed(formats.encode(loaded, dtype) if dtype not in (S64, U64) else loaded.astype(np.int64), dtype)


def read_sizes(text: str, what: str) -> tuple[int, ...]:
    parts = re.split(r"\s*[,x*]\s*|\s+", plain(text).strip("()[] "))
    if not all(part.isdecimal() and len(part) < 13 and int(part) for part in parts):
        raise Error(f"The {what} must be whole numbers from 1 up, as in 128x64, not {quoted(text)}.")
    return tuple(map(int, parts))


def read_number(text: str) -> int | float:
    """A float is written with a point or an exponent."""
    text = plain(text)
    try:
        return (
            int(text, 0) if re.fullmatch(r"[-+]?(0[xX]\w+|0|[1-9]\d{0,30})", text) else float(text.rstrip("fF") or text)
        )
    except ValueError:
        raise Error(f"{quoted(text)} is not a number.") from None


def read_argument(text: str) -> Argument:
    """`128`, `a.npy`, or a shape and a type, then the values and any `key=value`: `64x64 f16 ones box=32x64`."""
    words = plain(text).replace(":", " ").split() if ".npy" not in text.lower() else []
    if len(words) == 1 and not re.fullmatch(r"[1-9]\d*([x*]\d+)+", words[0]):
        return read_number(words[0])
    keys: dict[str, Any] = {}
    if file := re.match(r"(.*\.npy)\b(.*)", text.strip(), re.IGNORECASE):
        keys["file"], words = file[1], file[2].split()
    for word in words:
        key, equals, value = word.rpartition("=")
        if not equals:
            key = "shape" if _SHAPE.fullmatch(word) and not keys else "values" if "dtype" in keys else "dtype"
        keys[key] = read_sizes(value, key) if key in ("shape", "box") else int(value) if value.isdecimal() else value
    try:
        return msgspec.convert(keys, ArgumentKeys)
    except msgspec.ValidationError as error:
        raise Error(f"{quoted(text)} is not an argument such as '128x64 f16 random': {error}.") from None


def sizes_text(sizes: int | tuple[int, ...] | None, joint: str = "x") -> str:
    return "" if sizes is None else joint.join(map(str, _sizes(sizes)))


def argument_text(given: Argument) -> str:
    if not isinstance(given, ArgumentKeys):
        return str(given)
    if given.fields is not None:
        return "{" + ", ".join(f"{label}={argument_text(each)}" for label, each in given.fields.items()) + "}"
    named = {"seed": given.seed, "box": sizes_text(given.box), "swizzle": given.swizzle, "fill": given.fill}
    words = [given.file, sizes_text(given.shape), given.dtype, None if given.values is None else str(given.values)]
    return " ".join(filter(None, [*words, *(f"{key}={value}" for key, value in named.items() if value)]))


def launch_words(keys: KernelKeys | None) -> list[str]:
    """As options of `mmaviz run`."""
    assert keys
    words = ["--grid", sizes_text(keys.grid, ","), "--block", sizes_text(keys.block, ",")]
    words += ["--dynamic-shared", str(keys.dynamic_shared)] * bool(keys.dynamic_shared)
    for label, each in (keys.args or {}).items():
        words += ["--arg", f"{label}={argument_text(each)}"]
    return words
