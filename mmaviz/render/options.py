"""How a figure is to look, whatever its format."""

import numpy as np
from msgspec import Struct
from msgspec.structs import force_setattr

from mmaviz.errors import Error

LARGEST_SCALE = 8
LONGEST = 600
MOST_FPS = 50  # browsers slow down a GIF that is any faster
LEAST_WIDTH, MOST_WIDTH = 400, 4000


class Options(Struct, frozen=True):
    theme: str = "light"
    scale: float = 1.0
    """Pixels to each point, in the formats that have pixels."""
    width: int | None = None
    """Of the page, in points. None suits it to the picture."""
    transparent: bool = False
    seconds: float | None = None
    """Of a GIF or MP4. None plays at the window's pace."""
    fps: int = 20

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            if isinstance(value := getattr(self, name), np.generic):
                force_setattr(self, name, value.item())
        if self.seconds is not None and not (isinstance(self.seconds, int | float) and 0 < self.seconds <= LONGEST):
            raise Error(f"The length must be above 0 and at most {LONGEST} seconds, not {self.seconds}.")
        if not isinstance(self.fps, int) or not 1 <= self.fps <= MOST_FPS:
            raise Error(f"The frames a second must be a whole number from 1 to {MOST_FPS}, not {self.fps}.")
        if not isinstance(self.scale, int | float) or not 0.25 <= self.scale <= LARGEST_SCALE:
            raise Error(f"The scale must be from 0.25 to {LARGEST_SCALE}, not {self.scale}.")
        if self.width is not None and not (isinstance(self.width, int) and LEAST_WIDTH <= self.width <= MOST_WIDTH):
            raise Error(f"The width must be a whole number from {LEAST_WIDTH} to {MOST_WIDTH}, not {self.width}.")
