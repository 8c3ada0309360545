"""Puts a listing's controls into the window, and moves the view through the listing."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from mmaviz.analysis.listing.shown import address
from mmaviz.analysis.selection import find_selection
from mmaviz.app import style
from mmaviz.app.listing.bar import TIMED, ListingBar
from mmaviz.app.listing.chart import IssueChart
from mmaviz.app.listing.pane import ListingPane
from mmaviz.app.listing.reader import Reader
from mmaviz.sass.instruction import Instruction
from mmaviz.scene.listings.fragments import has_fragments
from mmaviz.scene.listings.listing_run import FOR_MATRICES

if TYPE_CHECKING:
    from mmaviz.app.window import Window


class ListingParts(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.window, self.session = window, window.session
        self._shown: object = None
        self.reader, self.bar = Reader(window.session), ListingBar(window.session)
        self.pane, self.chart = ListingPane(window.theme), IssueChart()
        window.bars.column.insertWidget(0, self.bar)
        style.layout_around(window.split).addWidget(self.chart)
        window.add_pane(self.pane, 0.3)
        self.pane.picked.connect(self.go)
        self.chart.clicked.connect(lambda at: self.go(self.chart.issues[int(at)].instruction))
        window.player.overrun.connect(self.step)
        window.canvas.edit_requested.connect(self._go_to_selected)

    def refresh(self) -> None:
        session, theme = self.session, self.window.theme
        self.reader.follow()
        if self._shown == (key := (session.run, session.problem, theme)):
            return
        self._shown, listing, shown = key, session.run.listing, session.run.shown
        for part in (self.bar, self.pane):
            part.setVisible(session.document.listing is not None)
        self.bar.refresh()
        self.pane.show_listing(shown, theme)
        is_timed = bool(listing and listing.showing(session.view) in TIMED)
        self.chart.setVisible(is_timed)
        if listing and shown and is_timed:
            self.chart.show_issues(listing.issues(session.view), shown.instruction, theme)

    def go(self, instruction: Instruction, ends_span: bool = False) -> None:
        """The view and the span go along where they apply."""
        listing, shown, view = self.session.run.listing, self.session.run.shown, self.session.view
        if not listing or not shown:
            return
        show, span = listing.showing(view), view.span
        if ends_span:
            first, last = sorted((shown.instruction, instruction), key=lambda each: each.index)
            show, span = "timeline", (address(first), address(last))
        elif span and not any(each.instruction is instruction for each in listing.issues(view)):
            span = None
        if show == "bandwidth" or (show in FOR_MATRICES and not has_fragments(instruction)):
            show = "banks" if show == "bandwidth" else "waits"
        number = listing.number(instruction.function) if len(listing.listing.functions) > 1 else None
        self.session.turn_to(function=number, address=address(instruction), span=span, show=show)

    def step(self, direction: int) -> None:
        if shown := self.session.run.shown:
            lines = shown.instruction.function.instructions
            self.go(lines[min(max(0, shown.instruction.index + direction), len(lines) - 1)])

    def _go_to_selected(self) -> None:
        selection = find_selection(self.session.view.select, self.session.trace)
        if (shown := self.session.run.shown) and shown.lines and selection:
            self.go(shown.line_of(selection.elements))
