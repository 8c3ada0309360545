"""Instructions among the lanes that a mask names: shuffles, votes and reductions."""

from collections.abc import Callable

import numpy as np

from mmaviz.arrays import Array
from mmaviz.layout.fragment import WARP
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.operands import Operand, Register, items_of
from mmaviz.ptx.ops.base import Op, Site, Unmodelled, Wait, read_tags, reader, target, write
from mmaviz.ptx.tags import UNSET, parts
from mmaviz.words import numbered

_LANES = np.arange(WARP, dtype=np.int32)
_BITS = np.uint32(1) << _LANES.astype(np.uint32)
_ALL = (1 << WARP) - 1
_REDUCTIONS: dict[str, np.ufunc] = {
    "add": np.add, "min": np.minimum, "max": np.maximum,
    "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor,
}  # fmt: skip

Among = Callable[[Batch, Lanes, Array], None]
"""Given each lane's members: those of its mask that are present."""


def build(site: Site) -> Op:
    name = site.words[0]
    if name == "activemask":
        site.allow("b32")
        result = target(site.operands(1)[0])
        return Op(lambda batch, lanes: write(batch, lanes, result, _ballot(lanes, lanes.active)))
    if not site.has("sync") or not site.instruction.operands:
        raise Unmodelled
    site.needs({"redux": 80, "elect": 90}.get(name, 70))
    builders = {"shfl": _shuffle, "vote": _vote, "match": _match, "redux": _reduce, "elect": _elect, "bar": _sync}
    among, masks = builders[name](site), reader(site.instruction.operands[-1], 32)
    title = "bar.warp.sync" if name == "bar" else f"{name}.sync"

    def run(batch: Batch, lanes: Lanes) -> None:
        members = named = masks(batch, lanes)
        if not lanes.whole:
            members = named & _ballot(lanes, lanes.active)
        if not lanes.whole and name != "bar":  # lanes may meet at different ones of those
            _report(batch, lanes, title, _missing(batch, lanes, named), "names {}, which never reach it")
        if named.min() != _ALL:
            _check_members(batch, lanes, title, members)
        among(batch, lanes, members)

    def gate(batch: Batch, lanes: Lanes) -> Array | None:
        return None if lanes.whole else _missing(batch, lanes, masks(batch, lanes)) == 0

    return Op(run, "barrier" if name == "bar" else "exchange", gate, Wait.SYNCWARP if name == "bar" else Wait.WARP)


def _check_members(batch: Batch, lanes: Lanes, title: str, members: Array) -> None:
    _report(batch, lanes, title, _BITS[lanes.threads % WARP] & ~members, "leaves out {}, which executes it")
    others = _bits(_peers(lanes, members) != members[:, None]) & members
    _report(batch, lanes, title, others, "names {}, whose own mask is another")


def _report(batch: Batch, lanes: Lanes, title: str, culprits: Array, fault: str) -> None:
    """`culprits` is by lane: a bit for each lane that its mask gets wrong."""

    def message(first: int) -> str:
        named = numbered("lane", np.flatnonzero(culprits[rows[first]] & _BITS))
        return f"The mask of {title} {fault.format(f'{named} of {batch.warp_name(lanes.threads[rows[first]])}')}."

    if len(rows := np.flatnonzero(culprits)):
        batch.report("divergence", lanes.threads[rows], message)


def _bits(table: Array) -> Array:
    """A mask for each row of [row, lane]."""
    return np.packbits(table, axis=1, bitorder="little").view("<u4")[:, 0]


def _ballot(lanes: Lanes, table: Array) -> Array:
    """By lane, from [warp, lane]."""
    return lanes.by_lane(_bits(table)[:, None])


def _missing(batch: Batch, lanes: Lanes, masks: Array) -> Array:
    return np.asarray(masks & _ballot(lanes, batch.live.reshape(-1, WARP)[lanes.warps] > lanes.active))


def _results(operand: Operand) -> tuple[Register | None, Register | None]:
    first, second = (*items_of(operand), None)[:2]
    return target(first), target(second)


def _peers(lanes: Lanes, read: Array) -> Array:
    """[lane, lane of its warp]."""
    return np.asarray(lanes.by_warp(read)[np.searchsorted(lanes.warps, lanes.threads // WARP)])


def _sync(site: Site) -> Among:
    site.allow("warp sync")
    return lambda batch, lanes, members: None


def source_lanes(mode: str, lane: Array, b: Array, c: Array) -> tuple[Array, Array]:
    """The lane that each reads, and whether it is in range."""
    b, clamp, segment = (each.astype(np.int32) & WARP - 1 for each in (b, c, c >> 8))
    limit = lane & segment | clamp & ~segment
    wanted = {"up": np.subtract, "down": np.add, "bfly": np.bitwise_xor}.get(mode)
    source = wanted(lane, b) if wanted else lane & segment | b & ~segment
    in_range = source >= limit if mode == "up" else source <= limit
    return np.where(in_range, source, lane), in_range


def _shuffle(site: Site) -> Among:
    site.allow("sync up down bfly idx b32")
    results, a, b, c, _ = site.operands(5)
    (result, in_range), mode = _results(results), site.required("up down bfly idx")
    read_a, read_b, read_c = (reader(each, 32) for each in (a, b, c))

    def run(batch: Batch, lanes: Lanes, members: Array) -> None:
        lane = (lanes.threads & WARP - 1).astype(np.int32)
        source, valid = source_lanes(mode, lane, read_b(batch, lanes), read_c(batch, lanes))
        whole = lanes if lanes.whole else lanes.widened
        rows = (np.arange(lanes.count) if lanes.whole else np.flatnonzero(lanes.active)) - lane + source
        tags = read_tags(batch, whole, a)
        tags = None if tags is None else tags.take(rows, axis=0)
        if not lanes.whole and (absent := ~lanes.active.ravel()[rows]).any():
            tags = np.where(absent[:, None], np.int32(UNSET + 1 + batch.at), parts(tags, 4, lanes.count))
        write(batch, lanes, result, read_a(batch, whole)[rows], tags)
        write(batch, lanes, in_range, valid)

    return run


def _vote(site: Site) -> Among:
    site.allow("sync all any uni ballot pred b32")
    result, source, _ = site.operands(3)
    register, read, mode = _results(result)[0], reader(source, 1), site.required("all any uni ballot")

    def run(batch: Batch, lanes: Lanes, members: Array) -> None:
        ayes = _ballot(lanes, lanes.by_warp(read(batch, lanes))) & members
        outcomes = {"all": ayes == members, "any": ayes != 0, "uni": (ayes == members) | (ayes == 0), "ballot": ayes}
        write(batch, lanes, register, outcomes[mode])

    return run


def _match(site: Site) -> Among:
    site.allow(f"sync {site.required('any all')} b32 b64")
    results, source, _ = site.operands(3)
    (result, agreed), read = _results(results), reader(source, 64 if site.has("b64") else 32)

    def run(batch: Batch, lanes: Lanes, members: Array) -> None:
        own = read(batch, lanes)
        alike = _bits(_peers(lanes, own) == own[:, None]) & members
        write(batch, lanes, result, alike * (alike == members) if site.has("all") else alike)
        write(batch, lanes, agreed, alike == members)

    return run


def _reduce(site: Site) -> Among:
    site.allow(f"sync {' '.join(_REDUCTIONS)} u32 s32 b32")
    result, source, _ = site.operands(3)
    register, read, dtype = _results(result)[0], reader(source, 32), "i4" if site.has("s32") else "u4"
    function = _REDUCTIONS[site.required(" ".join(_REDUCTIONS))]

    def run(batch: Batch, lanes: Lanes, members: Array) -> None:
        own = read(batch, lanes).view(dtype)
        neutral = 0 if function in (np.add, np.bitwise_xor) else own[:, None]
        table = np.where(members[:, None] & _BITS != 0, _peers(lanes, own), neutral)
        write(batch, lanes, register, function.reduce(table, axis=1, dtype=own.dtype).view(np.uint32))

    return run


def _elect(site: Site) -> Among:
    site.allow("sync")
    leader, elected = _results(site.operands(2)[0])

    def run(batch: Batch, lanes: Lanes, members: Array) -> None:
        lowest = np.bitwise_count(~members & members - np.uint32(1)).astype(np.uint32)
        write(batch, lanes, leader, lowest)
        write(batch, lanes, elected, lowest == lanes.threads % WARP)

    return run
