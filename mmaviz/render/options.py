"""How a figure is to look, whatever its format."""

from msgspec import Struct

from mmaviz.errors import Error

LARGEST_SCALE = 8
LEAST_WIDTH, MOST_WIDTH = 400, 4000


class Options(Struct, frozen=True):
    theme: str = "light"
    scale: float = 1.0
    """Pixels to each point, in the formats that have pixels."""
    width: int | None = None
    """Of the page, in points. None suits it to the picture."""
    transparent: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.scale, int | float) or not 0.25 <= self.scale <= LARGEST_SCALE:
            raise Error(f"The scale must be from 0.25 to {LARGEST_SCALE}, not {self.scale}.")
        if self.width is not None and not (isinstance(self.width, int) and LEAST_WIDTH <= self.width <= MOST_WIDTH):
            raise Error(f"The width must be a whole number from {LEAST_WIDTH} to {MOST_WIDTH}, not {self.width}.")
