"""Which bytes `cp.async` copies."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.copies import AsyncCopy


def async_places(
    form: AsyncCopy, global_addresses: Array, shared_addresses: Array, source_sizes: Array, active: Array
) -> tuple[Array, Array]:
    """The global and the shared address of each [..., lane, byte].

    Both are -1 in an inactive lane. The global one is also -1 past the lane's source size, where zeros are written.
    """
    source, target, sizes, active = np.broadcast_arrays(global_addresses, shared_addresses, source_sizes, active)
    misaligned = f"is misaligned: {form.short_name} needs a multiple of {form.width}"
    for what, values, bad, fault in (
        ("source size", sizes, (sizes < 0) | (sizes > form.width), f"must be from 0 to {form.width}"),
        ("global address", source, (source < 0) & (sizes > 0), "is negative"),
        ("global address", source, source % form.width != 0, misaligned),
        ("shared address", target, target < 0, "is negative"),
        ("shared address", target, target % form.width != 0, misaligned),
    ):
        for at in map(tuple, np.argwhere(bad & active)):
            raise Error(f"The {what} of lane {at[-1]}, {values[at]:,}, {fault}.")
    byte, copies = np.arange(form.width), active[..., None]
    reads = copies & (byte < sizes[..., None])
    sources, targets = source[..., None] + byte, target[..., None] + byte
    return np.where(reads, sources, -1), np.where(copies, targets, -1)
