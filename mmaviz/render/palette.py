"""One set of colours for all the frames of a GIF."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from mmaviz.arrays import Array, distinct

SIZE = 255
"""The 256th index is for a pixel that stays as it was."""
_MOST_CANDIDATES = 4096


class Palette:
    """Is shown some frames, chooses its colours, and then maps any pixel to the nearest, with no dithering."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self.channels = np.zeros((SIZE, 3), np.int32)
        # [colour]: its index plus one, once it has been looked for. The pages never touched take no memory.
        self._known = np.zeros(1 << 24, np.uint8)

    def show(self, pixels: Array) -> None:
        colors, counts = np.unique(pixels[::3], return_counts=True)
        self._counts.update(dict(zip(colors.tolist(), counts.tolist(), strict=True)))

    def choose(self) -> Iterator[None]:
        """Each in turn is the colour worst served so far, so flat areas keep their own exactly. Pauses after each."""
        colors, counts = np.array(self._counts.most_common(_MOST_CANDIDATES)).T
        candidates, errors = _channels(colors), np.full(len(colors), 1 << 20)
        for index in range(SIZE):
            self.channels[index] = candidates[np.argmax(errors * counts)]
            errors = np.minimum(errors, (candidates - self.channels[index]) ** 2 @ np.ones(3, np.int32))
            yield

    def indices(self, pixels: Array) -> Array:
        found = self._known.take(pixels)
        if not found.all():
            new = distinct(pixels[found == 0])
            distances = (self.channels**2).sum(axis=1) - 2 * _channels(new) @ self.channels.T
            self._known[new] = distances.argmin(axis=1) + 1
            found = self._known.take(pixels)
        return np.asarray(found - 1)


def _channels(colors: Array) -> Array:
    return np.asarray(colors[:, None] >> np.array([16, 8, 0]) & 255, np.int32)
