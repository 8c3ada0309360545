"""The colour modes. In each, a colour means one thing in every panel."""

import numpy as np
from msgspec import Struct

from mmaviz.arrays import Array, distinct, joined
from mmaviz.figure.cells import banks_of
from mmaviz.figure.theme import Theme, blend
from mmaviz.layout.fragment import WARP
from mmaviz.scene.schema import ColorMode

_NEGATIVE, _POSITIVE = np.radians([255, 45])
_HUES, _FLAT = 8, 1


class Coloring(Struct, frozen=True):
    mode: ColorMode
    theme: Theme
    register_names: list[str]
    reach: float
    """The size of value that gets the strongest colour."""

    def __call__(self, cells: Array) -> Array:
        present = (cells["element"] >= 0) | (cells["supplier"] >= 0)
        if self.mode == "value":
            known = ~np.isnan(cells["value"])
            colors = self._of_values(np.nan_to_num(cells["value"]))
        else:
            keys = self._keys(cells)
            known, colors = keys >= 0, self._of_keys(keys)
            if self.mode in ("lane", "warp", "register"):
                # What no lane holds shows its 16-byte pieces instead, in colours that this mode leaves free.
                apart = ~known & (cells["piece"] >= 0)
                known, colors = known | apart, np.where(apart, self._of_pieces(cells["piece"]), colors)
            if self.mode == "warp":
                # A block tile is flat, so that the borders of its atoms stand out.
                shade = np.where(cells["sharers"] > 0, _FLAT, cells["lane"] % 4)
                own = self.theme.shades[keys % _HUES, shade]
                own = np.where(cells["sharers"] > 1, self._shared, own)
                colors = np.where(keys >= 0, own, colors)
        return np.where(present, np.where(known, colors, self.theme.idle), self.theme.empty)

    def legend(self, cells: list[Array]) -> list[tuple[Array, str]]:
        """Swatches with their meaning, for what those cells show."""
        if self.mode == "value":
            return [
                (self._of_values(np.array([value])), f"{value:.3g}") for value in np.linspace(-1, 1, 5) * self.reach
            ]
        keys = distinct(joined(self._keys(each).ravel() for each in cells))
        keys = keys[keys >= 0]
        pieces = distinct(joined(each["piece"][each["lane"] < 0] for each in cells))
        if self.mode in ("lane", "warp", "register") and len(pieces := pieces[pieces >= 0]):
            return [*self._entries(keys), (self._of_pieces(pieces[:8]), "in memory: 16-byte pieces of a line")]
        if self.mode == "warp" and (sharers := max(each["sharers"].max() for each in cells)) > 0:
            flat = [(shades[_FLAT, None], name) for shades, name in self._entries(keys)]
            return flat + [(self._shared[None], "held by several warps")] * int(sharers > 1)
        return self._entries(keys)

    @property
    def _shared(self) -> Array:
        """No warp's colour, and stronger than what is idle."""
        return blend(self.theme.muted, self.theme.paper, 0.5)

    def _of_pieces(self, pieces: Array) -> Array:
        if self.mode == "warp":
            return np.asarray(self.theme.shades[[4, 6, 5, 7]][:, [2, 0]].T.take(pieces, mode="wrap"))
        return np.asarray(
            np.array([blend(self.theme.muted, self.theme.paper, part) for part in (0.72, 0.48)]).take(
                pieces, mode="wrap"
            )
        )

    def _entries(self, keys: Array) -> list[tuple[Array, str]]:
        if self.mode == "warp":
            return [
                (self.theme.shades[hue], ", ".join(map(str, keys[keys % _HUES == hue])))
                for hue in distinct(keys % _HUES)
            ]
        if self.mode in ("lane", "bank"):
            groups = distinct(keys % WARP // 4) * 4
            return [(self._of_keys(first + np.arange(4)), f"{first}–{first + 3}") for first in groups]
        names = [
            self.register_names[key] if self.mode == "register" else str(key + (self.mode == "wavefront"))
            for key in keys
        ]
        entries = [(self._of_keys(np.array([key])), name) for key, name in zip(keys, names, strict=True)]
        return entries if len(entries) <= 16 else [*entries[:12], (self._of_keys(keys[12:16]), f"… {names[-1]}")]

    def _keys(self, cells: Array) -> Array:
        if self.mode == "bank":
            return banks_of(cells)
        return np.asarray(cells["lane"] // WARP if self.mode == "warp" else cells[self.mode])

    def _of_keys(self, keys: Array) -> Array:
        if self.mode in ("lane", "bank"):
            return np.asarray(self.theme.shades.take(keys, mode="wrap"))
        return np.asarray(self.theme.shades[:, [2, 0, 3, 1]].T.take(keys, mode="wrap"))

    def _of_values(self, values: Array) -> Array:
        steps = np.arange(-16, 17)
        hues, lifts = np.where(steps < 0, _NEGATIVE, _POSITIVE), (steps < 0) * self.theme.negative_lift
        ramp = self.theme.tint(hues, np.abs(steps) / 11 - 0.45, lifts)
        ramp[16] = self.theme.idle
        level = np.ceil(np.abs(values).clip(0, self.reach) / self.reach * 16) * np.sign(values)
        return np.asarray(ramp[level.astype(int) + 16])
