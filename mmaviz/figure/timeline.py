"""When a recording shows which page, and at what time within its step."""

from collections.abc import Sequence
from typing import NamedTuple

from mmaviz.errors import Error
from mmaviz.figure.frame import beat_seconds

_LONGEST_UNASKED = 60


class Part(NamedTuple):
    """A page plays its beats, if any, and then stands still."""

    beats: float
    still_seconds: float
    still_time: float | None = None


class Moment(NamedTuple):
    page: int
    time: float | None
    ticks: int
    """How many frames it lasts."""


def timeline(parts: Sequence[Part], seconds: float | None, fps: int) -> list[Moment]:
    """At the window's pace, or stretched evenly to last that many seconds. Every page stands for a frame at least."""
    playing = [part.beats * beat_seconds(part.beats) if part.beats else 0 for part in parts]
    natural = sum(playing) + sum(part.still_seconds for part in parts)
    if seconds is None:
        ticks = max(len(parts), round(min(natural, max(_LONGEST_UNASKED, natural - sum(playing))) * fps))
    elif (ticks := round(seconds * fps)) < len(parts):
        raise Error(
            f"{seconds:g} s at {fps} frames a second is too short for this scene, which needs {len(parts) / fps:.3g} s."
        )
    pace = (ticks - len(parts)) / natural
    moments: list[Moment] = []
    clock = 0.0
    for index, (part, length) in enumerate(zip(parts, playing, strict=True)):
        start, stop = round(clock * pace), round((clock + length) * pace)
        clock += length + part.still_seconds
        # Mid-frame, so that no rate lands only on the ends of beats, where nothing is in flight.
        moments += [Moment(index, part.beats * (tick + 0.5) / (stop - start), 1) for tick in range(stop - start)]
        moments.append(Moment(index, part.still_time, round(clock * pace) - stop + 1))
    return moments
