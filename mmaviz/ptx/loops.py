"""Watches the turns of a batch's loops, to end those that cannot end by themselves."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.flow import Flow, Loop
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.ops import Ops
lazy from mmaviz.ptx.lookahead import outlasts

MAX_STEPS = 200_000
"""Instructions that one block may execute."""
_SCOUT_AFTER = 20_000
_CHECK_EVERY = 8
_LOOK_AHEAD_FROM = 16


class Loops:
    def __init__(self, batch: Batch, flow: Flow, ops: Ops) -> None:
        self.batch, self.flow, self.ops = batch, flow, ops
        self.steps = np.zeros(len(batch.blocks), np.int64)
        self.spun: set[int] = set()
        """The instructions of loops in which a turn has changed nothing."""
        self._turns: dict[int, int] = {}
        self._last_turn: dict[int, tuple[Lanes, list[Array]]] = {}
        self._scouted = len(batch.blocks) == 1

    def turn(self, loop: Loop, lanes: Lanes) -> Lanes | None:
        """Those who should let other threads go first, before they start another turn."""
        self._forget_inner_loops(loop, lanes)
        turns = self._turns[loop.header] = self._turns.get(loop.header, 0) + 1
        if turns % _CHECK_EVERY == 1 and turns > 1 and self._repeats(loop, lanes):
            self._turns[loop.header] -= 2
            self.spun.update(self.flow.members(loop))
            return lanes
        if turns % _CHECK_EVERY:
            return None
        self._last_turn[loop.header] = lanes, self._deciding(loop)
        steps, looks_ahead = self.steps.max(), turns >= _LOOK_AHEAD_FROM and turns.bit_count() == 1
        if steps > MAX_STEPS or (looks_ahead and self._will_pass_the_limit(loop, lanes)):
            raise Error(f"This loop does not end within the limit of {MAX_STEPS:,} instructions for a block.")
        if steps <= _SCOUT_AFTER or self._scouted:
            return None
        self._scouted = True  # one block goes ahead, so that a loop that never ends is found at the cost of one
        return lanes.only(lanes.blocks != lanes.blocks[0])

    def _will_pass_the_limit(self, loop: Loop, lanes: Lanes) -> bool:
        """A run that has bad addresses will soon stop with those, which tell more."""
        left = MAX_STEPS - int(self.steps[lanes.blocks[0]])
        may_tell = bool(loop.body) and not self.batch.tally.faults
        return may_tell and outlasts(self.batch, self.flow, self.ops, loop, lanes.threads[0], left)

    def _forget_inner_loops(self, loop: Loop, lanes: Lanes) -> None:
        """These threads have left them, so a turn like the last one would be a fresh start and no repeat."""
        for header, (inside, _) in list(self._last_turn.items()):
            if header != loop.header and header in loop.body and (inside.mask & lanes.mask).any():
                del self._last_turn[header]

    def _deciding(self, loop: Loop) -> list[Array]:
        return [self.batch.registers.every(each) for each in self.flow.deciders(loop)[0]]

    def _repeats(self, loop: Loop, lanes: Lanes) -> bool:
        """Whether the last turn changed nothing that decides when the loop ends."""
        earlier, values = self._last_turn.pop(loop.header, (None, []))
        if earlier is None or not np.array_equal(earlier.mask, lanes.mask):
            return False
        pairs = zip(values, self._deciding(loop), strict=True)
        if not all(old is new or np.array_equal(lanes.take(old), lanes.take(new)) for old, new in pairs):
            return False
        if not self.flow.deciders(loop)[1]:
            raise Error(f"This loop never ends in {self.batch.warp_name(lanes.threads[0])}: every turn is the same.")
        return True
