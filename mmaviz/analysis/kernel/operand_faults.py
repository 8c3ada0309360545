"""Finds the first multiply whose operand is not what its results need, given where they are stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmaviz.analysis.kernel.block_run import BlockRun
from mmaviz.analysis.kernel.destinations import Destinations, byte_tags
from mmaviz.analysis.kernel.product import Product, Term
from mmaviz.analysis.kernel.stage import Stage
from mmaviz.arrays import Array, distinct
from mmaviz.isa.mma import Mma
from mmaviz.layout.fragment import WARP
from mmaviz.machine.data import NOTHING
from mmaviz.machine.sparse import kept_columns
from mmaviz.ptx.tags import is_element


@dataclass(eq=False)
class Side:
    """An operand with its k along the columns, whichever it is."""

    role: str
    term: Term
    axis: int
    """Which of the term's coordinates is not k."""
    has: Array
    """[line, k]: tags."""
    lines: Array
    """[2, line]: the batch, and the row or column of c, that each feeds; -1 where nothing is stored."""

    @cached_property
    def ks(self) -> Array:
        return np.asarray(self.term.coordinates(self.has)[3 - self.axis])

    @cached_property
    def k(self) -> Array:
        """[k]: as its first used line has it."""
        return np.asarray(self.ks[(self.lines[1] >= 0).argmax()])

    @property
    def is_regular(self) -> bool:
        """Whether it is a window of its array, wherever that lies."""
        own = self.term.coordinates(self.has)[self.axis]
        used = (self.lines[1] >= 0)[:, None] & (self.k >= 0)
        rows, columns = np.nonzero(used)
        return not used.any() or not (np.ptp(own[used] - rows) or np.ptp(self.ks[used] - columns))

    def needs(self, k: Array) -> Array:
        """NOTHING where anything will do."""
        ids = self.term.ids if self.axis == 1 else self.term.ids.swapaxes(1, 2)
        wanted = (self.lines[1] >= 0)[:, None] & (k >= 0) & (k < ids.shape[2])
        return np.asarray(
            np.where(wanted, ids[self.lines[0, :, None] % len(ids), self.lines[1, :, None], k % ids.shape[2]], NOTHING)
        )

    def wrong(self, k: Array) -> Array:
        needs = self.needs(k)
        return np.asarray((needs >= 0) & (needs != self.has))


@dataclass(eq=False)
class Multiply:
    step: int
    thread: int
    """The first of those that execute it."""
    places: Array
    """[row, column]: the element of c that each result goes to."""
    sides: tuple[Side, Side]
    is_aligned: bool
    """Whether each row of its results goes to one line of c, and each column too."""


def multiplies(run: BlockRun, meant: Product, place: int) -> list[Multiply]:
    """Those of the warp that computes that element of c, in order."""
    found = []
    for index, labels in Destinations(run, meant).of_products():
        joined = np.concatenate(labels, axis=1)
        if len(threads := np.flatnonzero((joined == place).any(axis=1))):
            found += [_multiply(meant, index, *each) for each in _operands(run, index, int(threads[0]), joined, place)]
    return found[::-1]


def _operands(
    run: BlockRun, index: int, thread: int, labels: Array, place: int
) -> Iterator[tuple[int, Array, Array, Array]]:
    """The first thread, the places, and the tags of A and B."""
    form = run.op(index).form
    if not isinstance(form, Mma):
        x, y = (byte_tags(run, each, index)[thread, :1] for each in run.instruction(index).operands[1:3])
        if is_element(x) and is_element(y) and not np.ptp(labels[thread]):
            yield thread, np.array([[place]]), x[None], y[None]
        return
    stage = Stage(run, index, thread // WARP)
    places = form.operands["d"].fragment.gather(labels[stage.threads, :: form.d.bits // 8])
    product = int((places == place).any(axis=(1, 2)).argmax())
    a, b = (stage.operand(form, role)[1][product] for role in "ab")
    if form.sparse:
        a, packed = np.full((form.m, form.k), NOTHING, np.int32), a
        np.put_along_axis(a, kept_columns(form, stage.operand(form, "metadata")[0])[0], packed, axis=-1)
    yield stage.threads.start, places[product], a, b


def _multiply(meant: Product, index: int, thread: int, places: Array, a: Array, b: Array) -> Multiply:
    """A kernel may compute the transpose, with b's elements as the mma's A."""
    batch, *lines = meant.c.coordinates(places)
    share = [
        (meant.a.coordinates(x)[0] >= 0).mean() + (meant.b.coordinates(y)[0] >= 0).mean() for x, y in ((a, b), (b, a))
    ]
    order = -1 if share[1] > share[0] else 1
    terms, (rows, columns) = ((meant.a, 1), (meant.b, 2))[::order], lines[::order]
    by_row, by_column = (
        np.stack([batch.max(axis=1), rows.max(axis=1)]),
        np.stack([batch.max(axis=0), columns.max(axis=0)]),
    )
    is_aligned = bool(((rows == by_row[1][:, None]) & (columns == by_column[1]))[places >= 0].all())
    return Multiply(
        index, thread, places, (Side("a", *terms[0], a, by_row), Side("b", *terms[1], b.T, by_column)), is_aligned
    )


def first_fault(chain: list[Multiply]) -> tuple[Multiply, Side, Array] | None:
    """With the k that the operand should have. Where A and B disagree on k, the one that behaves worse is wrong."""
    histories = [np.concatenate([each.sides[side].k for each in chain]) for side in range(2)]
    disorder = [(-len(distinct(each[each >= 0])), int((np.diff(each) != 1).sum())) for each in histories]
    for each in chain:
        alone = [side.wrong(side.k).any() or (side.k < 0).all() for side in each.sides]
        if not any(alone) and not any(side.wrong(other.k).any() for side, other in (each.sides, each.sides[::-1])):
            continue
        ranks = [(alone[at], not side.is_regular, disorder[at]) for at, side in enumerate(each.sides)]
        culprit = int(ranks[1] > ranks[0])
        side, other = each.sides[culprit], each.sides[1 - culprit]
        k = other.k if (other.is_regular and other.k.max() >= 0) or not alone[1 - culprit] else _window(side.k, other.k)
        if side.wrong(k).any():
            return each, side, k
    return None


def _window(*ks: Array) -> Array:
    known = np.concatenate(ks)
    start = known[known >= 0].min() if known.max() >= 0 else 0
    return np.asarray(start // len(ks[0]) * len(ks[0]) + np.arange(len(ks[0])))
