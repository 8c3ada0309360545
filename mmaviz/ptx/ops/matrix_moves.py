"""Loads, stores and transpositions of whole matrices by a warp."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.moves import MatrixMove, Transpose
from mmaviz.isa.spelling import find
from mmaviz.layout.fragment import WARP
from mmaviz.machine import moves
from mmaviz.ptx import transfers
from mmaviz.ptx.addresses import SHARED
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.locate import locate, untraced
from mmaviz.ptx.ops.base import Op, Site, Unmodelled, Wait, address_reader
from mmaviz.ptx.ops.fragments import registers_of
from mmaviz.ptx.ops.loads import count_shared, require_space
from mmaviz.ptx.ops.together import gathers, in_full


def build(site: Site) -> Op:
    form = find(site.opcode, site.arch)
    if isinstance(form, MatrixMove):
        return _matrix_move(site, form)
    if isinstance(form, Transpose):
        return _transpose(site, form)
    raise Unmodelled


def _matrix_move(site: Site, form: MatrixMove) -> Op:
    address, held = site.operands(2)[:: 1 if form.store else -1]
    data, (addresses, space) = registers_of(form, form.role, held), address_reader(address, site.space)
    wiring, supplies = form.wiring.ravel(), np.arange(WARP) < form.suppliers
    pairs = wiring[::2] // 2 if np.array_equal(wiring[1::2], wiring[::2] // 2 * 2 + 1) else None
    unwiring, order = np.argsort(wiring), moves.store_order(form, np.arange(form.suppliers))

    def run(batch: Batch, lanes: Lanes) -> None:
        if batch.launch.arch == 75 and form.suppliers < WARP:  # there the addresses that it ignores must be valid too
            untraced(batch, space, lanes.threads, addresses(batch, lanes), form.width, False)
        threads, given = (_supplied(each, form) for each in (lanes.threads, addresses(batch, lanes)))
        found = locate(batch, space, threads, given, form.width, form.store)
        require_space(batch, found, "shared", f"The rows of {form.family}")
        if SHARED in found.regions:
            offsets, rows = np.zeros((len(lanes.warps), WARP), np.int64), found.regions[SHARED]
            used = np.tile(supplies, (len(offsets), 1))
            offsets[:, : form.suppliers] = found.offsets.reshape(len(offsets), -1)
            if rows is not None:
                used[:, : form.suppliers] = rows.reshape(len(offsets), -1)
            count_shared(batch, lanes, form, offsets, used)
        if form.store:
            raw, tags = (rows_of(each) for each in (data.values(batch, lanes), data.tags(batch, lanes)))
            assert raw is not None
            rows = np.arange(len(raw)).reshape(-1, form.suppliers)[:, order].ravel()
            transfers.store(batch, found.reordered(rows), raw, tags)
            return
        raw, tags = transfers.fetch(batch, found)
        data.write(batch, lanes, dealt(raw, lanes), None if tags is None else dealt_tags(tags.ravel(), lanes))

    def dealt(raw: Array, lanes: Lanes) -> Array:
        if form.packed_bits:
            places = np.broadcast_to(form.wiring, (len(lanes.warps), *form.wiring.shape))
            return moves.load(form, raw.reshape(len(places), -1), places).reshape(lanes.count, -1)
        return _wired(raw, wiring, lanes) if pairs is None else _wired(raw.view(np.uint16), pairs, lanes)

    def dealt_tags(tags: Array, lanes: Lanes) -> Array:
        """One for every two bytes where that loses nothing, which is what an mma of 16-bit elements reads."""
        if pairs is not None and np.array_equal(tags[::2], tags[1::2]):
            return _wired(tags[::2], pairs, lanes)
        return _wired(tags, wiring, lanes)

    def rows_of(held: Array | None) -> Array | None:
        if held is None:
            return None
        rows = held.reshape(-1, len(wiring)).take(unwiring, axis=1).reshape(-1, form.suppliers, form.width)
        return rows[:, order].reshape(-1, form.width)

    checked, kind = in_full(form.short_name, WARP, run), "store" if form.store else "load"
    return Op(checked, kind, gathers(WARP), Wait.WARP, form=form, roles={form.role: data.items})


def _supplied(by_lane: Array, form: MatrixMove) -> Array:
    return by_lane.reshape(-1, WARP)[:, : form.suppliers].ravel()


def _wired(rows: Array, wiring: Array, lanes: Lanes) -> Array:
    return rows.reshape(len(lanes.warps), -1).take(wiring, axis=1).reshape(lanes.count, -1)


def _transpose(site: Site, form: Transpose) -> Op:
    result, source = (registers_of(form, role, each) for role, each in zip("da", site.operands(2), strict=True))

    def run(batch: Batch, lanes: Lanes) -> None:
        raw, tags, wiring = source.values(batch, lanes), source.tags(batch, lanes), form.wiring.ravel()
        result.write(batch, lanes, _wired(raw, wiring, lanes), None if tags is None else _wired(tags, wiring, lanes))

    roles = {"d": result.items, "a": source.items}
    return Op(in_full(form.short_name, WARP, run), "exchange", gathers(WARP), Wait.WARP, form=form, roles=roles)
