"""Between a sparse A's metadata and the columns that it keeps."""

from functools import cache

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.mma import Mma


def kept_columns(form: Mma, nibbles: Array) -> Array:
    """[..., row, stored k] from [..., row, chunk]."""
    _check(form, nibbles)
    columns = _kept_within(form.chunk).take(nibbles, axis=0).reshape(*nibbles.shape[:-1], -1)
    return np.asarray(columns + np.arange(columns.shape[-1]) // (form.chunk // 2) * form.chunk)


@cache
def _kept_within(chunk: int) -> Array:
    """[nibble, kept element]: its column in the chunk. A nibble is two 2-bit indices, the low one first."""
    indices = np.arange(16)[:, None] >> np.array([0, 2]) & 3
    if chunk == 2:  # an index counts halves of a tf32
        return np.asarray(indices[:, :1] // 2)
    pair = chunk // 4  # of 4-bit elements it counts pairs
    return np.asarray(indices[..., None] * pair + np.arange(pair)).reshape(16, -1)


def metadata_for(form: Mma, wanted: Array) -> Array:
    """[row, chunk]: ordered nibbles that keep the wanted elements [row, k], and the lowest others where there
    is room.
    """
    units = wanted.reshape(len(wanted), -1, min(4, form.chunk), max(1, form.chunk // 4)).any(axis=-1)
    room = units.shape[-1] // 2
    for row, chunk in np.argwhere(units.sum(axis=-1) > room):
        what = {2: "1 non-zero", 4: "2 non-zeros", 8: "2 pairs with a non-zero"}[form.chunk]
        columns = f"{chunk * form.chunk}–{(chunk + 1) * form.chunk - 1}"
        raise Error(
            f"A sparse A may have {what} in every {form.chunk} columns, but row {row} has more in columns {columns}."
        )
    chosen = np.sort(np.argsort(~units, axis=-1, kind="stable")[..., :room], axis=-1)
    return np.asarray(4 + 10 * chosen[..., 0] if form.chunk == 2 else chosen[..., 0] | chosen[..., 1] << 2, np.uint8)


def defined_nibbles(form: Mma) -> Array:
    every = np.arange(16)
    return np.asarray(every[~_undefined(form, every)[0]])


def _undefined(form: Mma, nibbles: Array) -> tuple[Array, str]:
    """The nibbles whose result PTX leaves undefined, and the rule that they break."""
    if form.chunk == 2:
        return (nibbles != 4) & (nibbles != 14), "tf32 takes only 0x4 and 0xe"
    if form.sparse != "sp":
        return nibbles & 3 >= nibbles >> 2, "with ordered metadata its low index must be the smaller"
    if form.kind:  # only tcgen05.mma has both a kind and plain .sp
        return (nibbles & 3 >= nibbles >> 2) & (nibbles != 6), "tcgen05 needs the low index to be the smaller, or 0x6"
    return nibbles & 3 == nibbles >> 2, "its two indices must differ"


def _check(form: Mma, nibbles: Array) -> None:
    bad, rule = _undefined(form, nibbles)
    if bad.any():
        at = tuple(np.argwhere(bad)[0])
        raise Error(f"The metadata nibble for row {at[-2]}, chunk {at[-1]} is {nibbles[at]:#x}: {rule}.")
