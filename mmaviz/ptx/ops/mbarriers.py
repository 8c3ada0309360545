"""Barriers in shared memory, which count arrivals and bytes in phases."""

import numpy as np

from mmaviz.arrays import Array, distinct
from mmaviz.errors import Error
from mmaviz.layout.fragment import WARP
from mmaviz.ptx.addresses import SHARED
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.checks.clocks import MBARRIERS, Agent, Clocks
from mmaviz.ptx.findings import Stopped
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.locate import locate
from mmaviz.ptx.operands import Constant, Operand
from mmaviz.ptx.ops.base import Op, Reader, Site, Unmodelled, Wait, address_reader, reader, target, write
from mmaviz.ptx.ops.loads import require_space
from mmaviz.words import count

_SIZE = 8
_MOST = (1 << 20) - 1
_PENDING_BIT = 32
"""An arrival's state has the phase below it, and the pending count from there up."""
_TOO_MANY = "makes more arrivals at an mbarrier than its phase has pending"
_SINCE_90 = ("try_wait", "expect_tx", "complete_tx", "relaxed", "cluster", "shared::cluster")
_QUALIFIERS = "shared shared:: b64 release acquire relaxed cta cluster parity noComplete expect_tx"


class Mbarriers:
    """Their state lies beside shared memory, as its bits are opaque. A slot is a place of 8 bytes."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        slots = batch.memory.shared_stride * len(batch.blocks) // _SIZE
        self.expected, self.pending, self.bytes, self.phase = np.zeros((4, slots), np.int64)
        self.is_valid = np.zeros(slots, bool)
        self.clocks, self.per_block = batch.unit(Clocks), batch.memory.shared_stride // _SIZE
        self.numbers = np.zeros(slots, np.int64)
        """[slot]: which of its block's mbarriers it is."""
        self._made = np.zeros((2, slots), np.int64)
        """[slot]: the tick and the thread of its mbarrier.init."""
        self._places: dict[int, int] = {}
        self._posted, self._completed = np.zeros(
            (2, len(batch.blocks) * MBARRIERS, self.clocks.known.shape[1]), np.int32
        )
        """The clocks of all arrivals so far, and of those up to the end of the last phase."""

    def _rows(self, slots: Array) -> Array:
        return np.asarray(slots // self.per_block * MBARRIERS + self.numbers[slots])

    def _by_warp(self, slots: Array, threads: Array) -> tuple[Array, Array]:
        """The distinct pairs of a warp and a row of clocks."""
        return np.divmod(distinct(threads // WARP * len(self._posted) + self._rows(slots)), len(self._posted))

    def post(self, slots: Array, lanes: Lanes, finishing: Agent | None = None, relaxed: bool = False) -> None:
        """An arrival passes on what its warp knows and, once they are `finishing`, its copies."""
        warps, rows = self._by_warp(slots, lanes.threads)
        clocks = self.clocks.released(warps, relaxed)
        if finishing:
            clocks[np.arange(len(warps)), self.clocks.column(finishing, warps)] = self.batch.ticks
        np.maximum.at(self._posted, rows, clocks)

    def post_copy(self, slots: Array) -> None:
        self._posted[self._rows(slots), Agent.TMA_LOAD * self.clocks.warps + self.numbers[slots]] = self.batch.ticks

    def acquire(self, slots: Array, threads: Array, relaxed: bool) -> None:
        warps, rows = self._by_warp(slots, threads)
        self.clocks.acquire(warps, self._completed[rows], relaxed)

    def check_made_before(self, slots: Array, threads: Array) -> None:
        batch, (ticks, makers) = self.batch, self._made[:, slots]
        warps, making = threads // WARP, makers // WARP
        early = np.flatnonzero((warps != making) & (self.clocks.known[warps, making % self.clocks.warps] < ticks))

        def message(row: int) -> str:
            who, there = batch.warp_name(int(threads[early[row]])), batch.line(batch.executed[ticks[early[row]]])
            return (
                f"{who} uses an mbarrier that another warp initializes at {there} "
                f"with nothing to order the two: a barrier belongs after {there} and before {batch.line(batch.at)}."
            )

        def maker(row: int) -> tuple[int, int]:
            return int(ticks[early[row]]), int(makers[early[row]]) % batch.launch.block_threads

        if len(early) and batch.launch.checks:
            batch.report("race", threads[early], message, other=maker)

    def initialize(self, slots: Array, threads: Array, counts: Array) -> None:
        if not 1 <= counts.min() <= counts.max() <= _MOST:
            raise Error(f"An mbarrier expects 1 to {_MOST:,} arrivals.")
        self.expected[slots] = self.pending[slots] = counts
        self.bytes[slots], self.phase[slots], self.is_valid[slots] = 0, 0, True
        self._made[0, slots], self._made[1, slots] = self.batch.ticks, threads
        places = (slots % self.per_block).tolist()
        self.numbers[slots] = [self._places.setdefault(each, len(self._places)) % MBARRIERS for each in places]

    def found_by(self, slots: Array, arrivals: Array) -> tuple[Array, Array]:
        """The phase and the pending count that each arrival finds, if the threads take turns."""
        order, earlier = np.argsort(slots, kind="stable"), np.zeros_like(arrivals)
        sums = arrivals[order].cumsum() - arrivals[order]
        earlier[order] = sums - sums[np.searchsorted(slots[order], slots[order])]
        return self._carried(slots, self.pending[slots] - earlier)

    def _carried(self, slots: Array, pending: Array) -> tuple[Array, Array]:
        """The phase and the pending count, once the arrivals that are left over have gone to the next phases."""
        expected = np.maximum(1, self.expected[slots])
        phases = np.where((pending <= 0) & (self.bytes[slots] == 0), -pending // expected + 1, 0)
        return self.phase[slots] + phases, pending + phases * expected

    def update(self, slots: Array, threads: Array, arrivals: Array | int = 0, expected_bytes: Array | int = 0) -> None:
        self.check_made_before(slots, threads)
        np.add.at(self.bytes, slots, expected_bytes)
        self.refuse(threads, abs(self.bytes[slots]) > _MOST, f"takes an mbarrier's count of bytes past {_MOST:,}")
        np.subtract.at(self.pending, slots, arrivals)
        phases, pending = self._carried(slots, self.pending[slots])
        self.refuse(threads, pending < 0, _TOO_MANY)
        rows = self._rows(slots[phases > self.phase[slots]])
        self._completed[rows] = self._posted[rows]
        self.phase[slots], self.pending[slots] = phases, pending

    def refuse(self, threads: Array, at_fault: Array, deed: str) -> None:
        """PTX leaves the result undefined, so the run stops."""
        if len(threads := threads[at_fault]):
            self.batch.report("bounds", threads, lambda row: f"{self.batch.warp_name(threads[row])} {deed}.")
            raise Stopped

    def explain(self, slot: int, thread: int) -> str:
        address = slot * _SIZE % self.batch.memory.shared_stride
        pending, owed = int(self.pending[slot]), int(self.bytes[slot])
        lacks = [f"{pending} of its {count(int(self.expected[slot]), 'arrival')}"] * (pending > 0)
        lacks += [f"{count(owed, 'byte')} that it was told to expect"] * (owed > 0)
        cause = f"lacks {' and '.join(lacks)}" if owed >= 0 else f"has had {count(-owed, 'byte')} more than it expects"
        where = f"the mbarrier at {self.batch.launch.program.shared_name(address)}"
        return f"{self.batch.warp_name(thread)} waits for ever on {where}, whose phase {self.phase[slot]} {cause}."


def slot_reader(operand: Operand, space: str, must_exist: bool = True) -> Reader:
    addresses, space = address_reader(operand, space)

    def slots(batch: Batch, lanes: Lanes) -> Array:
        touched = len(batch.touches)
        found = locate(batch, space, lanes.threads, addresses(batch, lanes), _SIZE, False)
        del batch.touches[touched:]
        require_space(batch, found, "shared", "An mbarrier")
        if not found.regions or ((rows := found.regions[SHARED]) is not None and not rows.all()):
            raise Stopped  # `locate` has said why
        found_slots = (found.offsets - batch.memory.starts[SHARED]) // _SIZE
        if must_exist and not (valid := batch.unit(Mbarriers).is_valid[found_slots]).all():
            threads = lanes.threads[~valid]
            batch.report(
                "uninitialized", threads, lambda n: f"{batch.who(threads[n])} uses an mbarrier before mbarrier.init."
            )
            raise Stopped
        return np.asarray(found_slots)

    return slots


def build(site: Site) -> Op:
    action = site.words[1] if len(site.words) > 1 else ""
    site.allow(f"{action} {_QUALIFIERS}")
    site.needs(90 if site.has(*_SINCE_90) else 80)
    if action == "pending_count":
        return _pending_count(site)
    if action in ("test_wait", "try_wait"):
        return _wait(site)
    if action in ("arrive", "arrive_drop"):
        return _arrive(site, drops=action == "arrive_drop")
    if action not in ("init", "inval", "expect_tx", "complete_tx"):
        raise Unmodelled
    address, amount = [*site.operands(1), None] if action == "inval" else site.operands(2)
    slots, amounts = slot_reader(address, site.space, action != "init"), reader(amount or Constant(0), 32)

    def run(batch: Batch, lanes: Lanes) -> None:
        barriers, at, given = batch.unit(Mbarriers), slots(batch, lanes), amounts(batch, lanes).astype(np.int64)
        if action == "init":
            barriers.initialize(at, lanes.threads, given)
        elif action == "inval":
            barriers.is_valid[at] = False
        else:
            barriers.update(at, lanes.threads, expected_bytes=given if action == "expect_tx" else -given)

    return Op(run, "barrier")


def _arrive(site: Site, drops: bool) -> Op:
    token, address, amount = site.operands(3 if site.has("expect_tx", "noComplete") else 2, 3)
    if amount is not None and not site.has("noComplete"):
        site.needs(90)
    state, slots, amounts = target(token), slot_reader(address, site.space), reader(amount or Constant(1), 32)

    def run(batch: Batch, lanes: Lanes) -> None:
        barriers, at, given = batch.unit(Mbarriers), slots(batch, lanes), amounts(batch, lanes).astype(np.int64)
        arrivals, expected_bytes = (np.ones_like(given), given) if site.has("expect_tx") else (given, 0)
        phases, pending = barriers.found_by(at, arrivals)
        barriers.refuse(lanes.threads, arrivals > pending, _TOO_MANY)
        write(batch, lanes, state, (pending << _PENDING_BIT | phases % (1 << _PENDING_BIT)).astype(np.uint64))
        if drops:
            np.subtract.at(barriers.expected, at, arrivals)
        barriers.post(at, lanes, relaxed=site.has("relaxed"))
        barriers.update(at, lanes.threads, arrivals, expected_bytes)
        if site.has("noComplete"):
            barriers.refuse(lanes.threads, barriers.phase[at] > phases, "completes a phase, which .noComplete forbids")

    return Op(run, "barrier")


def _pending_count(site: Site) -> Op:
    answer, state = site.operands(2)
    result, states = target(answer), reader(state, 64)
    return Op(lambda batch, lanes: write(batch, lanes, result, states(batch, lanes) >> np.uint64(_PENDING_BIT)))


def _wait(site: Site) -> Op:
    """It waits until it can answer yes, unless no thread can go on otherwise."""
    answer, address, phase, _ = site.operands(3, 4)
    result, slots, phases = target(answer), slot_reader(address, site.space), reader(phase, 32)

    def is_over(batch: Batch, lanes: Lanes) -> Array:
        return np.asarray((batch.unit(Mbarriers).phase[slots(batch, lanes)] ^ phases(batch, lanes)) & 1 == 1)

    def explain(batch: Batch, lanes: Lanes, row: int) -> str:
        return batch.unit(Mbarriers).explain(int(slots(batch, lanes)[row]), int(lanes.threads[row]))

    def run(batch: Batch, lanes: Lanes) -> None:
        barriers, at, passes = batch.unit(Mbarriers), slots(batch, lanes), is_over(batch, lanes)
        barriers.check_made_before(at, lanes.threads)
        barriers.acquire(at[passes], lanes.threads[passes], site.has("relaxed"))
        write(batch, lanes, result, passes)

    return Op(run, "barrier", is_over, Wait.POLL, explain)
