"""The product that a kernel is meant to compute, as the tag that each output should have."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product
from math import isqrt

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted, unknown
from mmaviz.machine.data import NOTHING, Matrix
from mmaviz.ptx.addresses import FIRST_ARRAY
from mmaviz.ptx.launch import Launch
from mmaviz.ptx.operands import Register
from mmaviz.ptx.run import Outcome
from mmaviz.ptx.tags import SUM, UNSET, is_sum, matrix_product
from mmaviz.words import plain

_TERM = r"\s*(\w+)\s*(\.\s*[Tt](?:\(\))?)?\s*"
_EXPECTATION = re.compile(rf"{_TERM}={_TERM}@{_TERM}")
_SAMPLED = 64


@dataclass(frozen=True, eq=False)
class Term:
    matrix: Matrix
    shape: tuple[int, ...]
    transposed: bool

    @cached_property
    def ids(self) -> Array:
        """[batch, row, column], as the product takes it."""
        stored = self.matrix.ids.astype(np.int32).reshape(-1, *self.shape[-2:])
        return stored.swapaxes(1, 2) if self.transposed else stored

    def coordinates(self, elements: Array) -> Array:
        """[3, ...]: the batch, the row and the column; -1 for what is not one of its elements."""
        offsets = elements.astype(np.int64) - self.matrix.first
        inside = (offsets >= 0) & (offsets < self.matrix.patterns.size)
        batch, within = np.divmod(offsets, self.shape[-2] * self.shape[-1])
        lines = np.divmod(within, self.shape[-1])[:: -1 if self.transposed else 1]
        return np.where(inside, np.stack([batch, *lines]), NOTHING)

    def __str__(self) -> str:
        return self.matrix.name + ".T" * self.transposed


@dataclass(frozen=True, eq=False)
class Product:
    c: Term
    a: Term
    b: Term
    region: int
    """Of c."""
    is_inferred: bool = False

    @property
    def fits(self) -> bool:
        (batches, m, n), a, b = self.c.ids.shape, self.a.ids.shape, self.b.ids.shape
        return a[1:] == (m, b[1]) and b[2] == n and {a[0], b[0]} <= {1, batches}

    @cached_property
    def tags(self) -> Array:
        """For each element of c, in the order of memory."""
        found = np.empty(self.c.matrix.patterns.size, np.int32)
        found[self.c.ids - self.c.matrix.first] = matrix_product(
            self.a.ids, self.b.ids, np.full(self.c.ids.shape, NOTHING, np.int32)
        )
        return found

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self.tags)

    def places_of(self, tags: Array) -> Array:
        """The element of c in which each sum belongs, or NOTHING."""
        found = self._order[np.searchsorted(self.tags, tags, sorter=self._order).clip(max=len(self.tags) - 1)]
        return np.asarray(np.where(self.tags[found] == tags, found + self.c.matrix.first, NOTHING))

    def matches(self, offsets: Array, tags: Array) -> int:
        """How many of these elements of c have their sums."""
        batch, row, column = self.c.coordinates(offsets + self.c.matrix.first)
        a, b = self.a.ids[batch % len(self.a.ids), row], self.b.ids[batch % len(self.b.ids), :, column]
        return int(
            (
                matrix_product(a[:, None], b[:, :, None], np.full((len(a), 1, 1), NOTHING, np.int32)).ravel() == tags
            ).sum()
        )

    def __str__(self) -> str:
        return f"{self.c} = {self.a} @ {self.b}"


def read_expectation(text: object, launch: Launch) -> Product:
    found = _EXPECTATION.fullmatch(plain(text).rstrip(";")) if isinstance(text, str) and len(text) < 200 else None
    if not found:
        raise Error(
            f"expect must be a product such as 'c = a @ b', 'c = a @ b.T' or 'c = a.T @ b', not {quoted(text)}."
        )
    arrays, names = launch.arguments.arrays, found.groups()[::2]
    for name in set(names) - set(arrays):
        raise unknown("array in expect:", name, arrays)
    flags = [bool(each) for each in found.groups()[1::2]]
    shapes = _unflattened([arrays[name].shape for name in names], flags)
    meant = _product(launch, names, shapes, flags) if min(map(len, shapes)) > 1 else None
    if not meant or not meant.fits:
        sizes = ", ".join(f"{name} is {'×'.join(map(str, arrays[name].shape))}" for name in names)
        raise Error(f"The shapes do not fit {quoted(text)}: {sizes}.")
    return meant


def _unflattened(shapes: list[tuple[int, ...]], flags: list[bool]) -> list[tuple[int, ...]]:
    """The sizes of three flat arrays settle m, n and k."""
    sizes = [int(np.prod(shape)) for shape in shapes]
    k = isqrt(sizes[1] * sizes[2] // max(1, sizes[0]))
    if (
        min(map(len, shapes)) > 1
        or not k
        or sizes[1] % k
        or sizes[2] % k
        or sizes[1] // k * (sizes[2] // k) != sizes[0]
    ):
        return shapes
    m, n = sizes[1] // k, sizes[2] // k
    return [shape[:: -1 if flag else 1] for shape, flag in zip(((m, n), (m, k), (k, n)), flags, strict=True)]


def _product(
    launch: Launch, names: tuple[str, ...], shapes: list[tuple[int, ...]], flags: list[bool], is_inferred: bool = False
) -> Product:
    matrices = launch.arguments.matrices
    c, a, b = (Term(matrices.named(name), shape, flag) for name, shape, flag in zip(names, shapes, flags, strict=True))
    return Product(c, a, b, FIRST_ARRAY + matrices.all.index(c.matrix), is_inferred)


def final_tags(outcome: Outcome, region: int) -> Array:
    """[element, byte]."""
    size = outcome.launch.arguments.matrices.all[region - FIRST_ARRAY].dtype.bits // 8
    return np.asarray(outcome.memory.tags[outcome.memory.span(region)].reshape(-1, size))


def inferred(outcome: Outcome) -> Product | None:
    """Of the products that fit the shapes, the one that most outputs have, or else the mma's plainest."""
    arrays = outcome.launch.arguments.arrays
    names = {
        region: name for region, name in enumerate(arrays, FIRST_ARRAY) if arrays[name].ndim > 1 and arrays[name].size
    }
    outputs = [region for region in names if region in outcome.tally.written]
    if len(outputs) != 1 or (factors := _multiplied_arrays(outcome)) is None:
        return None
    tags = final_tags(outcome, outputs[0])[:, 0]
    offsets = np.flatnonzero(is_sum(tags))
    offsets = offsets[:: max(1, len(offsets) // _SAMPLED) | 1]
    read = [name for region, name in names.items() if region != outputs[0] and region in outcome.tally.read]
    read = [name for name in read if name in factors or not factors][:4]
    best, most = None, -1 if factors else 0
    for (flip_a, flip_b), pair in product(
        product((False, True), repeat=2), permutations(read * (1 + (len(read) == 1)), 2)
    ):
        triple = names[outputs[0]], *pair
        option = _product(
            outcome.launch, triple, [arrays[name].shape for name in triple], [False, flip_a, flip_b], True
        )
        if len(offsets) and option.fits and (matched := option.matches(offsets, tags[offsets])) > most:
            best, most = option, matched
    return best


def _multiplied_arrays(outcome: Outcome) -> set[str] | None:
    """None unless every mma takes whole elements of arrays as they are. Attention's second product, say, does not."""
    recording, matrices, found, seen = outcome.recording, outcome.launch.arguments.matrices, set(), set()
    for index, step in enumerate(recording.steps):
        if step.at in seen or (op := outcome.ops.compile(step.at)).kind != "multiply":
            continue
        seen.add(step.at)
        held = [
            recording.before(each, index).tags
            for role in "ab"
            for each in op.roles.get(role, ())
            if isinstance(each, Register)
        ]
        for tags in [
            *(each[step.active] for each in held if each is not None),
            *(each.tags for each in step.stretches),
        ]:
            if ((tags >= SUM) & (tags < UNSET)).any() or getattr(op.form, "a").bits < 8 or getattr(op.form, "sparse"):  # noqa: B009
                return None
            elements = tags[(tags >= 0) & (tags < SUM)]
            found |= {matrices.locate(each)[0].name for each in (elements[:1].tolist() + elements[-1:].tolist())}
    return None if len(found) > 2 or (seen and not found) else found
