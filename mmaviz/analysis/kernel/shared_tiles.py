"""Works out which tiles a kernel keeps in shared memory: a variable's bytes that hold one array, or none."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter

import numpy as np

from mmaviz.analysis.guess import guess_layout
from mmaviz.analysis.kernel.names import PLAIN_TYPES, Outputs
from mmaviz.arrays import Array
from mmaviz.isa.copies import AsyncCopy
from mmaviz.isa.moves import MatrixMove, SharedMove
from mmaviz.isa.types import TYPES, ElementType
from mmaviz.isa.wmma import WmmaMove
from mmaviz.layout.fragment import WARP
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.banks import LINE, Access
from mmaviz.machine.trace import Tile
from mmaviz.ptx.addresses import SHARED
from mmaviz.ptx.ops.base import Op, Wait
from mmaviz.ptx.ops.loads import lane_move
from mmaviz.ptx.recording import Recording, Stretch
from mmaviz.ptx.tags import SUM, UNSET
lazy from mmaviz.ptx.ops.wmma_moves import machine_accesses

_SHORTEST_ROW = 32
Use = tuple[int, Stretch]
"""With its step."""


@dataclass(eq=False)
class Content:
    name: str
    start: int
    end: int
    uses: list[Use] = field(default_factory=list)


@dataclass(eq=False)
class _Group:
    variable: int
    array: int
    """From 1; 0 for computed values."""
    addresses: tuple[int, int]
    epochs: tuple[int, int]
    """Counted in barriers."""
    uses: list[Use]

    def absorb(self, other: _Group) -> None:
        self.addresses = min(self.addresses[0], other.addresses[0]), max(self.addresses[1], other.addresses[1])
        self.epochs = min(self.epochs[0], other.epochs[0]), max(self.epochs[1], other.epochs[1])
        self.uses += other.uses

    def belongs_with(self, other: _Group) -> bool:
        """It updates the other in place, or only reads. Memory that is used anew after a barrier is another tile."""
        overlaps = self.addresses[0] < other.addresses[1] and other.addresses[0] < self.addresses[1]
        coincides = self.epochs[0] <= other.epochs[1] and other.epochs[0] <= self.epochs[1]
        is_unwritten = not any(stretch.writes for _, stretch in self.uses)
        return self.variable == other.variable and ((overlaps and coincides) or is_unwritten)


def _merged(groups: list[_Group]) -> list[_Group]:
    kept: list[_Group] = []
    for group in groups:
        if host := next((each for each in kept if group.belongs_with(each)), None):
            host.absorb(group)
        else:
            kept.append(group)
    return kept


class SharedTiles:
    def __init__(self, recording: Recording, ops: list[Op], outputs: Outputs) -> None:
        self.recording, self.ops, self.outputs = recording, ops, outputs
        self._tiles: dict[Content, Tile] = {}

    @cached_property
    def contents(self) -> dict[int, Content]:
        """By the identity of a stretch."""
        program, matrices = self.recording.launch.program, self.outputs.matrices
        variables = {start: (name, size or 0) for name, start, size in program.shared_variables.values()}
        found: dict[int, Content] = {}
        for group in (kept := _merged(self._groups(sorted(variables) or [0]))):
            (name, size), start = variables.get(group.variable, ("shared", 0)), group.variable
            low, high = group.addresses
            if sum(each.variable == start for each in kept) > 1:
                name += f"_{matrices.all[group.array - 1].name}" * bool(group.array)
                start, size = max(start, low - (low - start) % LINE), 0
            content = Content(name, min(start, low), max(high, start + size), sorted(group.uses, key=itemgetter(0)))
            found |= {id(each): content for _, each in content.uses}
        return found

    def _groups(self, starts: list[int]) -> list[_Group]:
        """The uses of each variable, by the array that they move."""
        firsts = [matrix.first for matrix in self.outputs.matrices.all]
        groups: dict[tuple[int, int], _Group] = {}
        holds: dict[int, int] = {}
        epoch = 0
        for index, step in enumerate(self.recording.steps):
            epoch += self.ops[step.at].wait is Wait.BARRIER
            for each in (each for each in step.stretches if each.region == SHARED):
                # Bytes with no tag, such as a copy's zeros, go with what the instruction moved before.
                if 0 <= (strongest := int(each.tags[:, 0].max())) < UNSET:
                    holds[step.at] = bisect_right(firsts, strongest) if strongest < SUM else 0
                low, high = int(each.addresses.min()), int(each.addresses.max()) + each.raw.shape[1]
                key = starts[max(0, bisect_right(starts, low) - 1)], holds.get(step.at, 0)
                new = _Group(*key, (low, high), (epoch, epoch), [(index, each)])
                if groups.setdefault(key, new) is not new:
                    groups[key].absorb(new)
        return list(groups.values())

    def content(self, stretch: Stretch) -> Content:
        return self.contents[id(stretch)]

    def tile(self, content: Content) -> Tile:
        if content not in self._tiles:
            self._tiles[content] = self._infer(content)
        return self._tiles[content]

    def _infer(self, content: Content) -> Tile:
        step = next((index for index, each in content.uses if not each.writes), content.uses[-1][0])
        tags = self.recording.shared_before(step + 1)[1][content.start : content.end]
        forms = [self.ops[self.recording.steps[index].at].form for index, _ in content.uses[:64]]
        narrowest = min(each.raw.shape[1] for _, each in content.uses)
        named = next(filter(None, (TYPES.get(getattr(form, "type_name", "")) for form in forms)), None)
        written = tags[: len(tags) // min(8, narrowest) * min(8, narrowest)].reshape(-1, min(8, narrowest))
        dtype = self.outputs.dtype(written, named or _hint(forms))
        size = dtype.bits // 8
        pitch = self._pitch_of_rows(tags[::size]) or self._pitch_of_access(content, dtype) or LINE // size
        unit = max(each.raw.shape[1] for _, each in content.uses) // size or 1
        pitch = pitch if not pitch % unit and pitch * size >= _SHORTEST_ROW else LINE // size
        rows = -(-(content.end - content.start) // (pitch * size))
        offsets = np.concatenate([each.addresses + each.raw.shape[1] - size for _, each in content.uses])
        columns = int(((offsets - content.start) // size % pitch).max()) + 1
        layout = TileLayout.row_major(rows, columns if rows > 1 and 2 * columns > pitch else pitch, pitch)
        return Tile(content.name, dtype, layout, content.start - content.start % size)

    def _pitch_of_rows(self, tags: Array) -> int | None:
        """From where the rows of an array start or, if it lies transposed, its columns."""
        elements = self.outputs.identities(tags)
        offsets = np.flatnonzero(elements >= 0)
        if not len(offsets):
            return None
        steps = [0]
        for lines in self.outputs.matrices.coordinates(elements[offsets])[1:]:
            numbers, first = np.unique(lines, return_index=True)
            jumps = np.diff(offsets[first])[np.diff(numbers) == 1]
            sizes, counts = np.unique(jumps, return_counts=True)
            if len(jumps) and counts.max() * 3 >= len(jumps) * 2:
                steps.append(int(sizes[counts.argmax()]))
        return max(steps) if max(steps) > 1 else None

    def _pitch_of_access(self, content: Content, dtype: ElementType) -> int | None:
        step, stretch = max(content.uses[:256], key=lambda use: self.recording.excess[use[0]].max())
        for form, addresses, used in accesses(self.ops[self.recording.steps[step].at], stretch)[:1]:
            warp = int(used.sum(axis=1).argmax())
            return guess_layout(Access(form, (addresses[warp] - content.start) * used[warp], used[warp]), dtype).pitch
        return None


def _hint(forms: Sequence[object]) -> ElementType:
    return PLAIN_TYPES[2 if any(isinstance(form, MatrixMove) for form in forms) else 4]


def accesses(op: Op, stretch: Stretch) -> list[tuple[SharedMove, Array, Array]]:
    """What the banks see of it: forms with their addresses and used lanes [warp of the block, lane]."""
    form, warps = op.form, int(stretch.threads[-1]) // WARP + 1
    if isinstance(form, WmmaMove):
        present = np.bincount(stretch.threads // WARP, minlength=warps)
        if len(set(present.tolist()) - {0}) > 1:
            return []
        table = np.zeros((warps, present.max()), np.int64)
        table[present > 0] = stretch.addresses.reshape(-1, present.max())
        return [
            (move, table[:, firsts], (present[:, None] > 0) & (np.arange(WARP) < move.suppliers))
            for move, firsts in machine_accesses(form, True)
        ]
    if isinstance(form, AsyncCopy):
        form = lane_move(True, "b32", form.width // 4)
    if not isinstance(form, SharedMove):
        return []
    addresses, used = np.zeros(warps * WARP, np.int64), np.zeros(warps * WARP, bool)
    addresses[stretch.threads], used[stretch.threads] = stretch.addresses, True
    return [(form, addresses.reshape(-1, WARP), used.reshape(-1, WARP))]
