"""How shared memory serves one warp's access: its phases and wavefronts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmaviz.arrays import Array, distinct
from mmaviz.errors import Error
from mmaviz.isa.moves import LaneMove, SharedMove
from mmaviz.layout.fragment import WARP

BANKS = 32
WORD = 4
LINE = BANKS * WORD
CAPACITY = {70: 96, 75: 64, 80: 163, 86: 99, 89: 99, 90: 227, 100: 227, 120: 99}
"""KiB of shared memory that one block can have."""

PROFILER_FIGURES = {
    "wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum; in the Source view, L1 Wavefronts Shared",
    "ideal": "L1 Wavefronts Shared Ideal, in the Source view",
    "conflicts": (
        "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum; in the Source view, L1 Wavefronts Shared Excessive"
    ),
}
"""The Nsight Compute figure that each count compares with, per executed instruction."""

_LANES = np.arange(WARP)


@dataclass(frozen=True, eq=False, repr=False)
class Access:
    """One warp's load or store of shared memory."""

    form: SharedMove
    addresses: Array
    """[lane]: bytes."""
    active: Array
    """[lane]: whether its address is used."""

    @cached_property
    def phase(self) -> Array:
        """[lane]: lanes of different phases never conflict."""
        return _LANES // int(_phase_lanes(self.form, self.addresses, self.active))

    @cached_property
    def turn(self) -> Array:
        """[lane]: its wavefront within its phase, or -1. The count is measured; the order is illustrative."""
        return _turns(self.form, self.addresses, self.active)

    @cached_property
    def costs(self) -> Array:
        """[phase]: its wavefronts."""
        return np.asarray(self.turn.reshape(int(self.phase[-1]) + 1, -1).max(axis=1) + 1)

    @cached_property
    def wavefront(self) -> Array:
        """[lane]: the wavefront that serves it, or -1."""
        return np.asarray(np.where(self.active, (np.cumsum(self.costs) - self.costs)[self.phase] + self.turn, -1))

    @property
    def wavefronts(self) -> int:
        return int(self.costs.sum())

    @property
    def ideal(self) -> int:
        """Phases with an active lane."""
        return int(np.count_nonzero(self.costs))

    @property
    def conflicts(self) -> int:
        return self.wavefronts - self.ideal

    @cached_property
    def banks(self) -> Array:
        """[lane, word]: the banks that it touches."""
        return np.asarray((self.addresses[:, None] // WORD + np.arange(max(1, self.form.width // WORD))) % BANKS)

    @property
    def load(self) -> Array:
        """[bank]: the wavefronts in which it is busy."""
        busy = np.zeros((self.wavefronts, BANKS), bool)
        busy[self.wavefront[self.active, None], self.banks[self.active]] = True
        return np.asarray(busy.sum(axis=0))

    @property
    def contested(self) -> Array:
        """[bank]: whether lanes of one phase want different words of it."""
        words = self.addresses[self.active, None] // WORD + np.arange(self.banks.shape[1])
        wanted = distinct((words * WARP + self.phase[self.active, None]).ravel())
        times = np.bincount(wanted // WARP % BANKS * WARP + wanted % WARP, minlength=BANKS * WARP)
        return np.asarray(times.reshape(BANKS, WARP).max(axis=1) > 1)

    def __repr__(self) -> str:
        counts = f"wavefronts={self.wavefronts}, ideal={self.ideal}, conflicts={self.conflicts}"
        return f"Access({self.form.short_name}, {counts})"


def used_lanes(form: SharedMove, active: Array) -> Array:
    """The lanes whose address counts."""
    if not isinstance(form, LaneMove) and not active.all():
        lane = int(np.argmin(active))
        raise Error(f"Lane {lane} is inactive, but all 32 lanes must execute {form.short_name}.")
    return active & (form.suppliers > _LANES)


def checked_lanes(form: SharedMove, arch: int, active: Array) -> Array:
    """The lanes whose address must be valid: before sm_80, the unused ones too."""
    used = used_lanes(form, active)
    return used if arch >= 80 else active


def check_addresses(form: SharedMove, arch: int, addresses: Array, active: Array, end: int, what: str) -> None:
    """Refuse addresses [..., lane] that are misaligned or outside `what`, which ends at byte `end`."""
    checked = checked_lanes(form, arch, active)
    outside = (addresses < 0) | (addresses > end - form.width)
    bad = checked & (outside | (addresses % form.width != 0))
    if not bad.any():
        return
    at = tuple(np.argwhere(bad)[0])
    lane, address = int(at[-1]), int(addresses[at])
    if outside[at]:
        fault = f"is outside {what} ({end:,} bytes)"
    else:
        fault = f"is misaligned: {form.short_name} needs a multiple of {form.width}"
    unused = f" On sm_{arch} even the lanes that it does not use need a valid address." * (lane >= form.suppliers)
    raise Error(f"The address of lane {lane}, byte {address}, {fault}.{unused}")


def access(form: SharedMove, addresses: Array, active: Array) -> Access:
    used = used_lanes(form, active)
    return Access(form, np.where(used, addresses, 0).astype(np.int64), used)


def count_wavefronts(form: SharedMove, addresses: Array, used: Array) -> Array:
    """The wavefronts of many accesses [..., lane] at once."""
    return np.asarray(phase_costs(form, addresses, used).sum(axis=-1))


def phase_costs(form: SharedMove, addresses: Array, used: Array) -> Array:
    """[..., narrowest phase]: its wavefronts. Where two phases pair up, the first has them all."""
    turns = _turns(form, addresses, used)
    narrow = narrowest_phase(form)
    costs = turns.reshape(*turns.shape[:-1], -1, narrow).max(axis=-1) + 1
    if narrow == WARP:
        return np.asarray(costs)
    paired = (costs.reshape(*costs.shape[:-1], -1, 2).max(axis=-1, keepdims=True) * (1, 0)).reshape(costs.shape)
    is_wide = _phase_lanes(form, addresses, used)[..., None] > narrow
    return np.asarray(np.where(is_wide, paired, costs))


def narrowest_phase(form: SharedMove) -> int:
    """Lanes to a phase, unless they pair up."""
    return min(WARP, LINE // form.width)


def _phase_lanes(form: SharedMove, addresses: Array, used: Array) -> Array:
    """Lanes to a phase. A wide load serves twice as many when neighbours pair up over the whole warp."""
    paired = np.zeros(addresses.shape[:-1], bool)
    if isinstance(form, LaneMove) and not form.store and form.width > WORD:
        for partner in (_LANES ^ 1, _LANES ^ 2):
            paired |= ((addresses == addresses[..., partner]) | ~used | ~used[..., partner]).all(axis=-1)
    return np.asarray(narrowest_phase(form) << paired.astype(int))


def _turns(form: SharedMove, addresses: Array, used: Array) -> Array:
    """A bank serves its distinct words one at a time. Aligned accesses overlap in all their banks or in none."""
    unit = max(WORD, form.width)
    piece = addresses // unit
    queue = _LANES // _phase_lanes(form, addresses, used)[..., None] * BANKS + piece % (LINE // unit)
    rivals = (queue[..., :, None] == queue[..., None, :]) & used[..., None, :]
    leader = (rivals & (piece[..., :, None] == piece[..., None, :])).argmax(axis=-1)
    ahead = rivals & (leader == _LANES)[..., None, :] & (leader[..., :, None] > _LANES)
    return np.asarray(np.where(used, ahead.sum(axis=-1), -1))
