"""The colours of a picture, as 0xRRGGBB, read from resources/themes."""

import json
from functools import cache, cached_property

import numpy as np
from msgspec import Struct

from mmaviz.arrays import Array
from mmaviz.errors import unknown
from mmaviz.files import RESOURCES

THEMES = ("light", "dark", "print", "colorblind")

_LAB_TO_CONES = np.array([[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]])
_CONES_TO_RGB = np.array([[4.07674, -3.30771, 0.23097], [-1.26844, 2.60976, -0.34132], [-0.00420, -0.70342, 1.70761]])
_SHIFTS = np.array([16, 8, 0])


class Theme(Struct, frozen=True, dict=True):
    paper: int
    chrome: int
    border: int
    ink: int
    muted: int
    empty: int
    """A place that holds nothing."""
    idle: int
    """An element that the step does not touch."""
    accent: int
    good: int
    bad: int
    lightness: tuple[float, float]
    """Oklab, from the faintest shade to the strongest."""
    chroma: tuple[float, float]
    fade: float
    hues: tuple[float, ...] = (255, 55, 158, 355, 98, 305, 205, 25)
    """In degrees. Neighbours in this order are far apart on the colour wheel."""
    lifts: tuple[float, ...] = (0.0,) * 8
    """Added to each hue's lightness, to tell hues apart where colour does not."""
    negative_lift: float = 0.0
    """The same, for values below zero."""
    clear: bool = False
    """Whether the paper is left out, so that fading must let through whatever lies behind."""

    @cached_property
    def shades(self) -> Array:
        """[hue, shade]: eight hues in four shades."""
        return self.tint(np.radians(self.hues)[:, None], np.linspace(0, 1, 4), np.array(self.lifts)[:, None])

    def tint(self, hue: Array, strength: Array, lift: Array | float = 0.0) -> Array:
        lightness, chroma = (low + (high - low) * strength for low, high in (self.lightness, self.chroma))
        lab = np.stack(np.broadcast_arrays(lightness + lift, chroma * np.cos(hue), chroma * np.sin(hue)), axis=-1)
        linear = ((lab @ _LAB_TO_CONES.T) ** 3 @ _CONES_TO_RGB.T).clip(0, 1)
        return _joined(255 * np.where(linear > 0.00313, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear))

    def faded(self, colors: Array) -> Array:
        return blend(colors, self.paper, self.fade)

    def tone(self, name: str) -> int:
        return {"good": self.good, "bad": self.bad}.get(name, self.ink)


def blend(colors: Array | int, toward: int, amount: float) -> Array:
    own, other = (np.asarray(each)[..., None] >> _SHIFTS & 255 for each in (colors, toward))
    return _joined(own + (other - own) * amount)


def _joined(channels: Array) -> Array:
    return np.asarray((np.rint(channels).astype(np.int64) << _SHIFTS).sum(axis=-1))


def css(color: int) -> str:
    return f"#{color:06x}"


@cache
def load_theme(name: str) -> Theme:
    if name not in THEMES:
        raise unknown("theme", name, THEMES)
    keys = json.loads((RESOURCES / "themes" / f"{name}.json").read_bytes())
    colors = {key: int(value[1:], 16) for key, value in keys.items() if isinstance(value, str)}
    return Theme(**keys | colors | {key: tuple(value) for key, value in keys.items() if isinstance(value, list)})
