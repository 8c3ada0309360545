"""What a zoom or a call-out names: a panel, a selection, or `SELECTION in PANEL`."""

import re
from typing import NamedTuple

from mmaviz.analysis.selection import Selection, read_selection
from mmaviz.errors import Error, unknown
from mmaviz.machine.trace import Trace
from mmaviz.scene.schema import PANELS, View, blame


class Spot(NamedTuple):
    selection: Selection | None
    panel: str | None


def read_spot(text: str, trace: Trace) -> Spot:
    words = " ".join(text.split())
    if words.lower() in PANELS:
        return Spot(None, words.lower())
    if match := re.fullmatch(r"(.+) in (\w+)", words, re.IGNORECASE):
        if match[2].lower() not in PANELS:
            raise unknown("panel", match[2], PANELS)
        return Spot(read_selection(match[1], trace), match[2].lower())
    try:
        return Spot(read_selection(words, trace), None)
    except Error as error:
        if words.isalpha():
            raise Error(f"{error} Or name a panel: {', '.join(PANELS)}.") from None
        raise


def zoom_texts(view: View) -> tuple[str, ...]:
    return (view.zoom,) if isinstance(view.zoom, str) else view.zoom or ()


def check_spots(view: View, trace: Trace) -> None:
    for at, text in enumerate(zoom_texts(view)):
        with blame("zoom", at):
            read_spot(text, trace)
    for at, callout in enumerate(view.callouts):
        with blame("callouts", at, "select"):
            read_spot(callout.select, trace)
