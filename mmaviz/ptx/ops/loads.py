"""`ld` and `st`, in every state space."""

from functools import cache

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.moves import LaneMove, SharedMove
from mmaviz.isa.targets import since
from mmaviz.layout.fragment import WARP
from mmaviz.machine.moves import store_order
from mmaviz.ptx import costs, transfers
from mmaviz.ptx.addresses import SHARED
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.checks.races import Manner
from mmaviz.ptx.findings import Stopped
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.locate import Located, is_global, locate
from mmaviz.ptx.ops.base import SPACES, Op, Site, Unmodelled, Vectors, address_reader
from mmaviz.ptx.scalar.operands import TYPE_BITS

ORDERING = "weak volatile mmio relaxed acquire release acq_rel cta cluster gpu sys"
_CACHING = "nc ca cg cs lu cv wb wt L1:: L2::"


def build(site: Site) -> Op:
    name = next((word for word in site.words if word in TYPE_BITS and TYPE_BITS[word] >= 8), None)
    if name is None:
        raise Unmodelled
    site.allow(f"{ORDERING} {SPACES} {_CACHING} v2 v4 v8 {name}")
    stores = site.words[0] == "st"
    address, held = site.operands(2, 3)[:2][:: 1 if stores else -1]
    data, (addresses, space) = Vectors(held, min(64, TYPE_BITS[name])), address_reader(address, site.space)
    if 8 * data.width != site.vector * TYPE_BITS[name] or data.width > 32:
        raise Unmodelled
    form = lane_move(stores, name, site.vector)
    is_strong = site.has("volatile", "relaxed", "acquire", "release")
    manner = Manner(is_strong=is_strong, signals=is_strong)
    is_counted = space not in ("param", "const")

    def located(batch: Batch, lanes: Lanes) -> Located:
        found = locate(batch, space, lanes.threads, addresses(batch, lanes), data.width, stores)
        if is_counted:
            count_access(batch, lanes, form, found)
        return found

    def load(batch: Batch, lanes: Lanes) -> None:
        data.write(batch, lanes, *transfers.fetch(batch, located(batch, lanes), manner), signed=name[0] == "s")

    def store(batch: Batch, lanes: Lanes) -> None:
        found = located(batch, lanes)
        raw, tags = data.values(batch, lanes), data.tags(batch, lanes)
        if SHARED in found.regions:
            order = store_order(form, (lanes.threads % WARP).astype(np.uint8))
            found, raw, tags = found.reordered(order), raw.take(order, 0), None if tags is None else tags.take(order, 0)
        transfers.store(batch, found, raw, tags, manner)

    kind = "other" if space == "param" else "store" if stores else "load"
    return Op(store if stores else load, kind, form=form, roles={form.role: data.items})


@cache
def lane_move(stores: bool, type_name: str, vector: int) -> LaneMove:
    plain = type_name if type_name[1:].isdigit() else f"b{TYPE_BITS[type_name]}"
    return LaneMove(store=stores, type_name=plain, vector=vector, targets=since(70))


def count_access(batch: Batch, lanes: Lanes, form: SharedMove, found: Located) -> None:
    """`found` has a row for each lane."""
    if SHARED in found.regions:
        count_shared(batch, lanes, form, lanes.by_warp(found.offsets), used_lanes(lanes, found, SHARED))
    count_global(batch, lanes, found)


def count_shared(batch: Batch, lanes: Lanes, form: SharedMove, offsets: Array, used: Array) -> None:
    """From [warp, lane]."""
    counts = costs.wavefronts(form, shared_addresses(batch, offsets), used, batch.launch.warps)
    batch.count("store" if form.store else "load", lanes, *counts)


def shared_addresses(batch: Batch, offsets: Array) -> Array:
    return np.asarray((offsets - batch.memory.starts[SHARED]) % max(1, batch.memory.shared_stride))


def count_global(batch: Batch, lanes: Lanes, found: Located) -> None:
    if masks := [used_lanes(lanes, found, region) for region in found.regions if is_global(region)]:
        used, block = np.logical_or.reduce(masks), batch.blocks[lanes.threads[0] // lanes.block_threads]
        batch.tally.costs.add_sectors(batch.at, block, lanes.by_warp(found.offsets), used, found.width)


def require_space(batch: Batch, found: Located, space: str, what: str) -> None:
    """For an instruction whose generic address may lead nowhere else."""
    if not all(is_global(region) if space == "global" else region == SHARED for region in found.regions):
        batch.report("bounds", found.threads, lambda _: f"{what} must be in {space} memory.")
        raise Stopped


def used_lanes(lanes: Lanes, found: Located, region: int) -> Array:
    rows = found.regions[region]
    return lanes.active if rows is None else lanes.by_warp(rows)
