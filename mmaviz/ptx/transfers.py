"""Reads and writes memory that has been located, under the eyes of the checks."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.ptx.addresses import FIRST_ARRAY, PARAMETERS, SHARED
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.checks.races import PLAIN, Manner, Races
from mmaviz.ptx.checks.unset import check_unset
from mmaviz.ptx.locate import Located
from mmaviz.ptx.tags import UNSET


def fetch(batch: Batch, found: Located, manner: Manner = PLAIN) -> tuple[Array, Array | None]:
    """Bytes and tags [row, byte]."""
    note_read(batch, found, manner)
    raw, tags = batch.memory.read(found.offsets, found.width)
    return raw, blamed(batch, tags) if found.regions.keys() != {PARAMETERS} else None


def note_read(batch: Batch, found: Located, manner: Manner) -> None:
    if SHARED in found.regions and batch.launch.checks:
        rows = _rows(found, SHARED)
        batch.unit(Races).read(found.threads[rows], found.offsets[rows], found.width, manner)


def blamed(batch: Batch, tags: Array) -> Array | None:
    """Tags as they are read: what was never written is put down to the running instruction."""
    strongest = tags.max()
    if strongest >= UNSET:
        tags[tags == UNSET] += 1 + batch.at
    return tags if strongest >= 0 else None


def store(batch: Batch, found: Located, raw: Array, tags: Array | None, manner: Manner = PLAIN) -> None:
    note_write(batch, found, raw, tags, manner)
    batch.memory.write(found.offsets, raw, tags)


def note_write(batch: Batch, found: Located, raw: Array, tags: Array | None, manner: Manner) -> None:
    for region in found.regions if batch.launch.checks else ():
        rows = _rows(found, region)
        threads, offsets = found.threads[rows], found.offsets[rows]
        if region == SHARED:
            batch.unit(Races).write(threads, offsets, raw[rows], manner)
        elif region >= FIRST_ARRAY:
            if tags is not None:
                check_unset(batch, threads, tags[rows], batch.memory.name(region))
            _note_owners(batch, region, threads, offsets, found.width)


def _rows(found: Located, region: int) -> Array | slice:
    rows = found.regions[region]
    return slice(None) if rows is None else rows


def _note_owners(batch: Batch, region: int, threads: Array, offsets: Array, width: int) -> None:
    matrix, owners = batch.launch.arguments.matrices.all[region - FIRST_ARRAY], batch.tally.owners
    if region not in owners:
        owners[region] = np.zeros(matrix.patterns.size, np.int32)
    size = matrix.dtype.bits // 8
    elements = ((offsets - batch.memory.starts[region]) // size)[:, None] + np.arange(max(1, width // size))
    blocks = threads // batch.launch.block_threads + batch.blocks.start
    owners[region].put(elements, (blocks + 1).repeat(elements.shape[1]), mode="clip")
