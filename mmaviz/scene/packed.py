"""A matrix of exact values as one line of text, for tiles too large to list: `base64 64x256 f32 AACAPw…`."""

import re
from base64 import b64decode, b64encode
from contextlib import suppress

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.types import BF16, F16, F32, F64, S8, S32, U8
from mmaviz.machine import formats
from mmaviz.scene.values import PACKED

_NARROWEST_FIRST = {each.name: each for each in (S8, U8, F16, BF16, F32, S32, F64)}


def pack(values: Array) -> str:
    """In the narrowest type that changes no value, whatever the tile's own type is."""
    wide = values.astype(np.float64)
    for dtype in _NARROWEST_FIRST.values():
        with suppress(Error):
            patterns = formats.encode(wide, dtype)
            # By bits, which tells the zeros apart and lets a NaN equal itself.
            if formats.decode(patterns, dtype).astype(np.float64).tobytes() == wide.tobytes():
                break
    return f"{PACKED}{wide.shape[0]}x{wide.shape[1]} {dtype} {b64encode(patterns.tobytes()).decode()}"


def unpack(text: str) -> Array:
    match = re.fullmatch(rf"{PACKED}(\d{{1,7}})x(\d{{1,7}}) (\w+) (.*)", text, re.DOTALL)
    if match and (dtype := _NARROWEST_FIRST.get(match[3])):
        with suppress(ValueError):
            patterns = np.frombuffer(b64decode("".join(match[4].split()), validate=True), formats.unsigned(dtype.bits))
            return formats.decode(patterns.reshape(int(match[1]), int(match[2])), dtype)
    raise Error(
        f"Packed values read '{PACKED}ROWSxCOLUMNS TYPE BYTES', with just that many elements "
        f"of one of the types {', '.join(_NARROWEST_FIRST)}."
    )
