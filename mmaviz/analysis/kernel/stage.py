"""What one instruction of a recording finds and leaves, in the machine's terms."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from mmaviz.analysis.fixes import Fix
from mmaviz.analysis.kernel.block_run import BlockRun
from mmaviz.analysis.kernel.names import Names
from mmaviz.arrays import Array
from mmaviz.isa.descriptor import REACH, Descriptor, operand_slots
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import ElementType
from mmaviz.layout.fragment import WARP
from mmaviz.machine import formats
from mmaviz.machine.data import NOTHING, Data
from mmaviz.machine.machine import Machine
from mmaviz.machine.trace import Tile
from mmaviz.ptx.addresses import SHARED
from mmaviz.ptx.operands import Constant, Operand, Register, constant_bits
from mmaviz.ptx.recording import Stretch
from mmaviz.ptx.tags import UNSET, parts


class Stage:
    """For one warp, or for the warpgroup that it is in."""

    def __init__(self, run: BlockRun, index: int, warp: int) -> None:
        self.run, self.index, self.warp, self.executed = run, index, warp, run.steps[index]
        self.op, self.instruction = run.op(index), run.instruction(index)
        size = getattr(self.op.form, "threads", WARP)
        self.threads = slice(warp * WARP // size * size, (warp * WARP // size + 1) * size)
        self.active = self.executed.active[self.threads]
        self.names = Names(run.outputs)
        widths = [getattr(self.op.form, role, None) for role in ("a", "dtype")]
        bits = min([8, *(each.bits for each in widths if isinstance(each, ElementType))])
        self.machine = Machine(run.launch.arch, min(bits, 4) if getattr(self.op.form, "sparse", "") else bits)
        self.trace = self.machine.trace
        self.trace.matrices, self.trace.warp = self.names.matrices, self.threads.start // WARP

    def includes(self, thread: int) -> bool:
        return bool(self.threads.start <= thread < self.threads.stop)

    @cached_property
    def stretches(self) -> list[tuple[Stretch, Stretch]]:
        """The block's, each with the part that these threads have in it, counted from the first."""
        found = []
        for each in self.executed.stretches:
            rows = slice(*np.searchsorted(each.threads, (self.threads.start, self.threads.stop)))
            if rows.start < rows.stop:
                own = each.threads[rows] - self.threads.start, each.addresses[rows], each.raw[rows], each.tags[rows]
                found.append((each, Stretch(each.region, each.writes, *own)))
        return found

    @property
    def in_shared(self) -> list[tuple[Tile, Stretch]]:
        tiles = self.run.tiles
        return [(tiles.tile(tiles.content(whole)), own) for whole, own in self.stretches if own.region == SHARED]

    def bytes_of(self, operands: Sequence[Operand], size: int, written: bool = False) -> tuple[Array, Array]:
        """Bytes and tags [thread, byte] of operands side by side, each cut or widened to `size` bytes."""
        raw = np.zeros((len(self.active), len(operands), size), np.uint8)
        tags = np.full(raw.shape, NOTHING, np.int32)
        for place, operand in enumerate(operands):
            if isinstance(operand, Register):
                held = self.run.recording.before(operand, self.index + written)
                own = held.values[self.threads, None].view(np.uint8)
                known = parts(None if held.tags is None else held.tags[self.threads], own.shape[1], len(own))
                raw[:, place, : own.shape[1]], tags[:, place, : own.shape[1]] = own[:, :size], known[:, :size]
            elif isinstance(operand, Constant):
                raw[:, place] = list(constant_bits(operand, 8 * size).to_bytes(size, "little"))
        return raw.reshape(len(raw), -1), tags.reshape(len(raw), -1)

    def value(self, operand: Operand) -> int:
        """In the first thread."""
        return int(self.bytes_of([operand], 8)[0][0].view("<u8")[0])

    def data(self, raw: Array, ids: Array) -> Data:
        """From identities [..., slot]."""
        grains = self.machine.grains
        return Data(
            raw, ids.astype(np.int32).repeat(raw.size * grains // ids.size, axis=-1).reshape(*raw.shape, grains)
        )

    def show_shared(self, tiles: Sequence[Tile], after: bool = True) -> Data:
        """Give the machine shared memory as it is after the instruction, with identities in these tiles."""
        raw, tags = self.run.recording.shared_before(self.index + after)
        size = max([len(raw), *(tile.base + tile.size for tile in tiles)])
        self.machine.reserve("shared", size)
        memory = self.machine.memories["shared"]
        memory.raw[: len(raw)] = raw
        tags = np.r_[tags, np.full(len(memory.raw) - len(raw), UNSET, np.int32)]
        for tile in dict.fromkeys(tiles):
            self.machine.add_tile(tile)
            unit = tile.dtype.bits // 8
            own, patterns = tags[::unit][tile.slots], formats.unpack(memory.raw, tile.dtype.bits)[tile.slots]
            ids = self.names.filled(tile.name, tile.dtype, patterns, own, own != UNSET)
            memory.ids.reshape(len(memory.raw) // unit, -1)[tile.slots] = ids[..., None]
        self.trace.initial["shared"] = memory.copy()
        return memory

    def relocate(self, fix: Fix) -> Tile:
        """The same elements of the tile that is shown, in the fix's layout."""
        old, tile = self.machine.fetch("shared", fix.tile.slots, fix.tile.dtype), replace(fix.tile, layout=fix.layout)
        for memories in (self.machine.memories, self.trace.initial):
            memories["shared"] = Data.blank((0,), self.machine.grains)
        self.machine.add_tile(tile)
        self.machine.preload("shared", tile.slots, tile.dtype, old.patterns, old.elements)
        return tile

    def immediates(self, form: Mma) -> dict[str, int]:
        given = {name: self.value(self.op.roles[name][0]) for name in form.immediates if name in self.op.roles}
        return form.settle(
            {
                name: int(bool(value)) if name == "scale_d" else value - (value >> 63 << 64)
                for name, value in given.items()
            }
        )

    def described(self, form: Mma, role: str) -> tuple[Descriptor, Array]:
        """With the operand's slots."""
        descriptor = Descriptor.decode(self.value(self.op.roles[f"{role}_descriptor"][0]))
        return descriptor, operand_slots(
            form, role, descriptor, bool(self.immediates(form).get(f"transpose_{role}")), REACH
        )

    def operand(self, form: Mma, role: str) -> tuple[Array, Array]:
        """Patterns and tags [product, row, column]."""
        if role not in self.op.roles:
            slots, bits = self.described(form, role)[1][None], getattr(form, role).bits
            raw, tags = self.run.recording.shared_before(self.index)
            return formats.unpack(raw, bits).take(slots, mode="clip"), tags.take(slots * bits // 8, mode="clip")
        operand = form.operands_with(self.immediates(form))[role]
        bits, (raw, tags) = operand.dtype.bits, self.bytes_of(self.op.roles[role], operand.register_bits // 8)
        tags = tags[:, :: bits // 8] if bits >= 8 else tags.repeat(8 // bits, axis=1)
        return operand.fragment.gather(formats.unpack(raw, bits)), operand.fragment.gather(tags)


def register_name(operand: Operand) -> str:
    if isinstance(operand, Constant):
        return f"{operand.value:#x}" if operand.bits and operand.value else str(operand.value)
    return str(getattr(operand, "name", "_"))
