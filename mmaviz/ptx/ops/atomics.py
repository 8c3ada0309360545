"""`atom` and `red`. Threads that name one address take their turns in the order of their numbers."""

from collections.abc import Callable

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.machine.async_banks import atomic_wavefronts
from mmaviz.machine.banks import WORD
from mmaviz.ptx import tags, transfers
from mmaviz.ptx.addresses import SHARED
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.checks.races import Manner
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.locate import Located, locate
from mmaviz.ptx.operands import Constant
from mmaviz.ptx.ops.base import Op, Site, Unmodelled, Vectors, address_reader
from mmaviz.ptx.ops.loads import ORDERING, count_global, require_space, shared_addresses, used_lanes
from mmaviz.ptx.registers import container
from mmaviz.ptx.scalar import scalar
from mmaviz.ptx.scalar.operands import TYPE_BITS
from mmaviz.words import count

Update = Callable[..., Array]
"""The new values [row, item], from whether the rows are in global memory, their old values and the operands."""
_OWN: dict[str, Update] = {
    "exch": lambda _, old, new: new,
    "cas": lambda _, old, expected, new: np.asarray(np.where((old == expected).all(1, keepdims=True), new, old)),
    "inc": lambda _, old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda _, old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
}
_ACTIONS = "add min max and or xor " + " ".join(_OWN)


def build(site: Site) -> Op:
    action, name = site.required(_ACTIONS), site.required(" ".join(TYPE_BITS))
    returns, swaps, size = site.words[0] == "atom", action in ("cas", "exch"), TYPE_BITS[name]
    if not 16 <= size <= (128 if swaps else 64) or (swaps and not returns):
        raise Unmodelled
    site.allow(f"{action} {name} {ORDERING} global shared shared:: noftz L2::cache_hint v2 v4 v8")
    site.needs(90 if site.vector > 1 or site.has("bf16", "bf16x2", "b128") else 70)
    least, bits = 2 + returns + (action == "cas"), min(64, size)
    address, *given = site.operands(least, least + 1)[returns:least]
    result = Vectors(site.instruction.operands[0], bits) if returns and site.instruction.operands[0] else None
    sources, (addresses, space) = [Vectors(each, bits) for each in given], address_reader(address, site.space)
    width, dtype = site.vector * size // 8, container(bits)
    elements = len(sources[0].items) * (1 + name.endswith("x2"))
    if any(each.width != width for each in (*sources, result) if each):
        raise Error(f"{site.opcode} takes {count(site.vector, 'value')} in each operand.")
    update = _OWN.get(action) or _computed(action, name)
    is_used = any(each in site.program.readers for each in site.instruction.results)
    is_counting = action == "add" and given == [Constant(1)] and not is_used
    manner = Manner(is_strong=True, signals=swaps or site.has("acquire", "release", "acq_rel"))

    def run(batch: Batch, lanes: Lanes) -> None:
        found = locate(batch, space, lanes.threads, addresses(batch, lanes), width, True)
        if site.vector > 1:
            require_space(batch, found, "global", "The address of a vector atomic")
        batch.tally.read.update(found.regions)
        count_global(batch, lanes, found)
        if SHARED in found.regions:
            table, used = lanes.by_warp(shared_addresses(batch, found.offsets)), used_lanes(lanes, found, SHARED)
            counts = atomic_wavefronts(max(WORD, width), table, used, compare=action == "cas", counting=is_counting)
            batch.count("atomic", lanes, *counts)
        operands = [each.values(batch, lanes).view(dtype) for each in sources]
        own_tags = tags.parts(sources[-1].tags(batch, lanes), elements, lanes.count)
        transfers.note_write(batch, found, operands[-1].view(np.uint8), own_tags, manner)
        queues = _Queues(batch, found, operands, own_tags)
        if action == "add" and name[0] in "us" and queues.lengths.max() > 1:
            queues.add_at_once()
        else:
            queues.take_turns(action, update)
        batch.memory.write(queues.places, queues.values.view(np.uint8), tags.parts(queues.held, width, 0))
        if result:
            result.write(batch, lanes, queues.olds.view(np.uint8), transfers.blamed(batch, queues.old_tags))

    return Op(run, "store")


def _computed(action: str, name: str) -> Update:
    """In global memory an addition of f32 flushes subnormal numbers to zero."""
    plain, flushing = (scalar(f"{action}{ftz}.{name}", 2) for ftz in ("", ".ftz" * (f"{action}.{name}" == "add.f32")))
    if plain is None or flushing is None:
        raise Unmodelled

    def update(in_global: Array, old: Array, new: Array) -> Array:
        forms = (flushing,) if in_global.all() else (flushing, plain) if in_global.any() else (plain,)
        results = [each.compute(old.ravel(), new.ravel())[0].reshape(old.shape) for each in forms]
        return np.where(in_global[:, None], results[0], results[-1])

    return update


class _Queues:
    """The lanes in line at each place. `values` and `held` are by place; `olds` and `old_tags` are by lane."""

    def __init__(self, batch: Batch, found: Located, operands: list[Array], own_tags: Array) -> None:
        self.operands, self.own_tags = operands, own_tags
        self.in_global = found.offsets < batch.memory.starts[SHARED]
        self.order = np.argsort(found.offsets, kind="stable")
        self.firsts = np.flatnonzero(np.diff(found.offsets[self.order], prepend=-1))
        self.lengths = np.diff(self.firsts, append=len(self.order))
        self.places = found.offsets[self.order[self.firsts]]
        raw, held = batch.memory.read(self.places, found.width)
        transfers.blamed(batch, held)
        self.values, self.held = raw.view(operands[0].dtype), tags.parts(held, own_tags.shape[1], 0).copy()
        self.olds, self.old_tags = np.empty_like(operands[0]), np.empty_like(own_tags)

    def add_at_once(self) -> None:
        terms = self.operands[0][self.order]
        earlier = terms.cumsum(axis=0, dtype=terms.dtype) - terms
        self.olds[self.order] = earlier + (self.values - earlier[self.firsts]).repeat(self.lengths, axis=0)
        self.old_tags[self.order] = self.held.repeat(self.lengths, axis=0)
        self.values += np.add.reduceat(terms, self.firsts, dtype=terms.dtype)
        self.held = tags.totals(self.held, self.own_tags[self.order], self.firsts)

    def take_turns(self, action: str, update: Update) -> None:
        places, may_settle = np.arange(len(self.places)), action != "add" and self.own_tags.max() < 0
        combine = tags.added if action == "add" else np.maximum
        for turn in range(self.lengths.max()):
            if may_settle and turn > 1 and turn.bit_count() == 1 and self._settle(turn, update):
                return
            places = places[self.lengths[places] > turn]
            rows = self.order[self.firsts[places] + turn]
            self.olds[rows], self.old_tags[rows] = self.values[places], self.held[places]
            self.values[places] = self._updated(update, rows, self.olds[rows])
            own = self.own_tags[rows]
            if action != "exch":
                own = combine(self.old_tags[rows], own)
            self.held[places] = own

    def _settle(self, turn: int, update: Update) -> bool:
        """A lock that thousands want: once no thread can change a place, the rest need no turns."""
        late = np.arange(len(self.order)) - self.firsts.repeat(self.lengths) >= turn
        rows, now = self.order[late], self.values.repeat(self.lengths, axis=0)[late]
        if (self._updated(update, rows, now) != now).any():
            return False
        self.olds[rows], self.old_tags[rows] = now, self.held.repeat(self.lengths, axis=0)[late]
        return True

    def _updated(self, update: Update, rows: Array, old: Array) -> Array:
        return update(self.in_global[rows], old, *(each[rows] for each in self.operands))
