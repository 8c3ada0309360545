"""Cuts a step into beats, and says for each cell in which beat it arrives and from where."""

from collections.abc import Callable

from msgspec import Struct, field

from mmaviz.arrays import Array
from mmaviz.figure.grid import Grid
from mmaviz.machine.trace import (
    CopyStep,
    LaneStep,
    LayoutStep,
    ListingStep,
    MoveStep,
    MultiplyStep,
    PackStep,
    Step,
    Trace,
)
lazy from mmaviz.figure.listing.views import listing_story
lazy from mmaviz.figure.stories import blocks, copies, exchanges, lanes, layouts, moves, multiplies

EMPTY, FADED, LIT = 0, 1, 2
NEVER = 1 << 14


class Timing(Struct, frozen=True):
    beats: Array
    """[row, column]: the cell is lit from that beat on. -1 is from the start; NEVER is only once the step is over."""
    waiting: int = FADED
    """How it looks until then."""
    source: str | None = None
    """The place that its data flies in from. It is then lit at the end of the beat, not the start."""
    outlined: bool = False


class Story(Struct, frozen=True):
    summary: str
    captions: list[str]
    """One for each beat."""
    timing: Callable[[Grid], Timing]
    sweeps: dict[int, slice] = field(default_factory=dict)
    """For the beats of a multiply: the range of k."""


def story(step: Step, trace: Trace) -> Story:
    match step:
        case MoveStep():
            return moves.move_story(step)
        case MultiplyStep():
            return (blocks.block_story if step.mma.is_tiled else multiplies.multiply_story)(step, trace)
        case CopyStep():
            return copies.copy_story(step, trace)
        case PackStep():
            return exchanges.pack_story(step, trace)
        case LayoutStep():
            return layouts.layout_story(step, trace)
        case LaneStep():
            return lanes.lane_story(step)
        case ListingStep():
            return listing_story(step.shown)
    return exchanges.transpose_story()
