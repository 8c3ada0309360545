"""Picks the picture for a view of a listing, and plays it."""

from mmaviz.analysis.listing.banks import Banks
from mmaviz.analysis.listing.issuing import Timeline
from mmaviz.analysis.listing.shown import Shown
from mmaviz.analysis.listing.waiting import Waits
from mmaviz.figure.context import Context
from mmaviz.figure.grid import Grid, Panel
from mmaviz.figure.listing.banks import banks_panel
from mmaviz.figure.listing.timeline import timeline_panel
from mmaviz.figure.listing.waits import waits_panel
from mmaviz.figure.story import EMPTY, FADED, Story, Timing
lazy from mmaviz.analysis.listing.studies import Bandwidth, Targets
lazy from mmaviz.figure.listing.studies import bandwidth_panel, targets_panel


def arrange_listing(shown: Shown, context: Context, room: float) -> Panel:
    match shown:
        case Waits():
            return waits_panel(shown, context)
        case Banks():
            return banks_panel(shown, context)
        case Timeline():
            return timeline_panel(shown, context, room)
    assert isinstance(shown, Targets | Bandwidth)
    return targets_panel(shown, context) if isinstance(shown, Targets) else bandwidth_panel(shown, context, room)


def listing_story(shown: Shown) -> Story:
    def timing(grid: Grid) -> Timing:
        if grid.place in ("ports", "cache"):
            return Timing(grid.cells["wavefront"], EMPTY, "sources")
        return Timing(grid.cells["wavefront"], FADED, outlined=True)

    return Story(shown.summary, shown.captions or [shown.summary], timing)
