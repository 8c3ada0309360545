"""From the addresses that threads give to offsets in memory. A bad address is reported, and leads nowhere."""

from typing import NamedTuple

import numpy as np

from mmaviz.arrays import Array
from mmaviz.ptx.addresses import LOCAL, NULL, PARAMETERS, REGION_BITS, SHARED, VARIABLES, WINDOWS, region_start
from mmaviz.ptx.batch import Batch, Touch
from mmaviz.ptx.checks.variables import home_variables
from mmaviz.ptx.memory import SINK, ZEROS
from mmaviz.words import count


class Located(NamedTuple):
    threads: Array
    offsets: Array
    width: int
    regions: dict[int, Array | None]
    """The rows that go to each; None for all rows."""

    def reordered(self, order: Array) -> Located:
        regions = {region: None if rows is None else rows[order] for region, rows in self.regions.items()}
        return Located(self.threads[order], self.offsets[order], self.width, regions)


def locate(
    batch: Batch, space: str, threads: Array, addresses: Array, width: int, writes: bool,
    used: Array | None = None, reach: Array | None = None,
) -> Located:  # fmt: skip
    """A row is `width` bytes and aligned to them. It counts only where `used`, and only its first `reach` bytes."""
    if space in WINDOWS:
        generic = addresses.astype(np.int32).astype(np.int64) + region_start(WINDOWS[space])
    else:
        generic = addresses.astype(np.int64, copy=False)
    sizes, low, high = batch.memory.sizes, int(generic.min()), int(generic.max())
    region = low >> REGION_BITS
    is_plain = (
        used is None
        and (NULL if space != "global" else PARAMETERS) < region < len(sizes)
        and region_start(region) <= low <= high <= region_start(region) + sizes[region] - width
        and not int(np.bitwise_or.reduce(generic)) & width - 1
    )
    if is_plain:
        found = Located(threads, generic + _base(batch, region, threads), width, {region: None})
    else:
        found = _one_by_one(batch, space, threads, generic, width, writes, used, width if reach is None else reach)
    if SHARED in found.regions and batch.launch.checks:
        _check_variable(batch, found, generic, writes)
    for region, rows in found.regions.items():
        (batch.tally.written if writes else batch.tally.read).add(region)
        chosen = slice(None) if rows is None else rows
        batch.touches.append(Touch(region, writes, threads[chosen], found.offsets[chosen], width))
    return found


def untraced(batch: Batch, space: str, threads: Array, addresses: Array, width: int, writes: bool) -> Array:
    """The offsets of an access that is checked, but that no picture shows."""
    touched = len(batch.touches)
    found = locate(batch, space, threads, addresses, width, writes)
    del batch.touches[touched:]
    return found.offsets


def _check_variable(batch: Batch, found: Located, generic: Array, writes: bool) -> None:
    """An access that leaves its variable lands in another, so it goes ahead, as on a GPU."""
    program = batch.launch.program
    if not (home := program.derived(home_variables).get(program.instructions[batch.at])):
        return
    name, start, size = program.shared_variables[home]
    size, within = batch.launch.dynamic_shared if size is None else size, generic - (region_start(SHARED) + start)
    outside, used = within.view(np.uint64) > max(0, size - found.width), found.regions[SHARED]
    rows = np.flatnonzero(outside if used is None else outside & used)

    def message(first: int) -> str:
        row, what = rows[first], f"{'writes' if writes else 'reads'} {count(found.width, 'byte')}"
        where = f"at byte {within[row]:,} of {name}, which has {count(size, 'byte')}"
        return (
            f"{batch.who(found.threads[row])} {what} {where}: that is {program.shared_name(int(within[row]) + start)}."
        )

    if len(rows):
        batch.report("bounds", found.threads[rows], message)


def _base(batch: Batch, region: int, threads: Array) -> Array | int:
    memory = batch.memory
    start = memory.starts[region] - region_start(region)
    if region == SHARED and len(batch.blocks) > 1:
        return np.asarray(threads // batch.launch.block_threads * memory.shared_stride + start)
    return threads * memory.local_stride + start if region == LOCAL else start


def _one_by_one(
    batch: Batch, space: str, threads: Array, generic: Array, width: int, writes: bool,
    used: Array | None, reach: Array | int,
) -> Located:  # fmt: skip
    sizes = batch.memory.tables[1]
    regions = generic >> REGION_BITS
    regions[(regions < (PARAMETERS if space == "global" else 0)) | (regions >= len(sizes))] = NULL
    within = generic - (regions << REGION_BITS) - region_start(NULL)
    used = np.ones(len(threads), bool) if used is None else used
    outside = used & ((within < 0) | (within + reach > sizes[regions]) | (regions == NULL))
    askew = used & (within & width - 1 != 0) & ~outside

    def sentence(row: int, fault: str) -> str:
        return f"{batch.who(threads[row])} {'writes' if writes else 'reads'} {count(width, 'byte')} {fault}."

    def beyond(row: int) -> str:
        if regions[row] == NULL:
            return sentence(row, f"at {int(generic[row]) % (1 << 64):#x}, which is in none of the arrays")
        name, size = batch.memory.name(regions[row]), count(int(sizes[regions[row]]), "byte")
        advice = ": the launch gives it no dynamic shared memory" * bool(
            regions[row] == SHARED and batch.launch.program.dynamic and not batch.launch.dynamic_shared
        )
        return sentence(row, f"at byte {within[row]:,} of {name}, which has {size}{advice}")

    def misaligned(row: int) -> str:
        name = batch.memory.name(regions[row])
        return sentence(row, f"at byte {within[row]:,} of {name}, which is not a multiple of {width}")

    for kind, bad, message in (("bounds", outside, beyond), ("alignment", askew, misaligned)):
        if len(rows := np.flatnonzero(bad)):
            batch.report(kind, threads[rows], lambda first: message(int(rows[first])))  # noqa: B023
    good, offsets = used & ~outside & ~askew, np.full(len(threads), SINK if writes else ZEROS)
    found = {int(region): good & (regions == region) for region in np.flatnonzero(np.bincount(regions[good]))}
    for region, rows in found.items():
        offsets[rows] = generic[rows] + _base(batch, region, threads[rows])
    return Located(threads, offsets, width, dict(found))


def is_global(region: int) -> bool:
    return region >= VARIABLES
