"""The worst bank conflict of an access: where it is, and why."""

import numpy as np
from msgspec import Struct

from mmaviz.arrays import Array, distinct
from mmaviz.isa.moves import LaneMove
from mmaviz.machine.banks import Access
from mmaviz.words import numbered


class Collision(Struct, frozen=True, eq=False):
    phase: int
    lanes: Array
    """Those of the phase that need different words of one bank."""
    banks: Array
    """That bank, and the further ones that a wide access covers."""


def worst_collision(access: Access) -> Collision | None:
    """Of equally bad ones, the first."""
    if not access.conflicts:
        return None
    phase = int(access.costs.argmax())
    members = access.active & (access.phase == phase)
    banks = access.banks[np.where(members, access.turn, -1).argmax()]
    return Collision(phase, np.flatnonzero(members & (access.banks[:, 0] == banks[0])), banks)


def explanation(access: Access, collision: Collision) -> str:
    members = np.flatnonzero(access.active & (access.phase == collision.phase))
    phases = access.phase[access.form.suppliers - 1] + 1
    where = f"In phase {collision.phase + 1} of {phases} ({numbered('lane', members)})"
    if phases == 1:
        where = "In the warp's one phase"
    lanes, bank = numbered("lane", collision.lanes), collision.banks[0]
    strides = distinct(np.abs(np.diff(access.addresses[members]) / np.diff(members)))
    if len(strides) == 1 and not strides[0] % 1:
        subject = "neighbouring lanes" if isinstance(access.form, LaneMove) else "rows"
        every = "both" if len(collision.lanes) == 2 else "all"
        return f"{where}, {subject} are {strides[0]:.0f} bytes apart, so {lanes} {every} start in bank {bank}."
    words = distinct(access.addresses[collision.lanes] // 4 * 4)
    return (
        f"{where}, {lanes} need {len(words)} different words of bank {bank}, "
        f"which are multiples of {np.gcd.reduce(np.diff(words))} bytes apart."
    )
