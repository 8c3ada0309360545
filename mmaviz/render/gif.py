"""Writes a looping GIF frame by frame, keeping only the pixels that change."""

import struct
from collections.abc import Iterator

import numpy as np
from PIL import GifImagePlugin, Image

from mmaviz.arrays import Array
from mmaviz.render.palette import SIZE, Palette

_UNCHANGED = SIZE
_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_GLOBAL_PALETTE_OF_256 = 0xF7
_KEEP = 1


class Gif:
    def __init__(self, width: int, height: int, fps: int, palette: Palette) -> None:
        self.fps, self.palette = fps, palette
        screen = struct.pack("<HHBBB", width, height, _GLOBAL_PALETTE_OF_256, 0, 0)
        self._chunks = [b"GIF89a", screen, palette.channels.astype(np.uint8).tobytes(), bytes(3), _LOOP_FOREVER]
        self._shown = np.full((height, width), 1 << 24, np.uint32)
        self._ticks = 0

    def add(self, pixels: Array, ticks: int) -> Iterator[None]:
        """Pauses between choosing the colours and compressing them."""
        changed, self._shown = pixels != self._shown, pixels
        rows, columns = _extent(changed.any(axis=1)), _extent(changed.any(axis=0))
        changed = changed[rows, columns]
        patch = np.full(changed.shape, _UNCHANGED, np.uint8)
        patch[changed] = self.palette.indices(pixels[rows, columns][changed])
        yield
        # Delays are in hundredths of a second; rounding the clock, not each delay, keeps the total.
        start, end = (round(100 * tick / self.fps) for tick in (self._ticks, self._ticks + ticks))
        self._ticks += ticks
        self._chunks += GifImagePlugin.getdata(
            Image.fromarray(patch),
            (columns.start, rows.start),
            duration=10 * (end - start),
            transparency=_UNCHANGED,
            disposal=_KEEP,
        )

    def content(self) -> bytes:
        return b"".join([*self._chunks, b";"])


def _extent(flags: Array) -> slice:
    """From the first that is set to the last. A frame cannot be empty, so with none it is the first alone."""
    found = np.flatnonzero(flags)
    return slice(int(found[0]), int(found[-1]) + 1) if len(found) else slice(0, 1)
