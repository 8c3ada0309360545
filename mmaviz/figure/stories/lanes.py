"""The one beat of a kernel's instruction that has no story of its own."""

import numpy as np

from mmaviz.figure.grid import Grid
from mmaviz.figure.story import EMPTY, NEVER, Story, Timing
from mmaviz.machine.trace import (
    LaneStep,
)


def lane_story(step: LaneStep) -> Story:
    source = "memory a" if "a" in step.stored | step.excerpts else "registers a"

    def timing(grid: Grid) -> Timing:
        touched = (grid.cells["lane"] >= 0) | (grid.cells["piece"] >= 0)
        if grid.place.endswith(" d"):
            return Timing(np.where(touched, 0, -1), EMPTY, source)
        return Timing(np.where(touched, -1, NEVER))

    return Story(step.summary, [step.summary], timing)
