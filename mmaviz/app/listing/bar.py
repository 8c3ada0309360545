"""The controls above a listing's picture: the function, the view, the span and the latency."""

import re

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QSpinBox, QTabBar, QWidget

from mmaviz.analysis.listing.shown import address
from mmaviz.app import style
from mmaviz.app.session import Session
from mmaviz.mangling import plain_name
from mmaviz.sass.latency import LATENCY, MAX_LATENCY
from mmaviz.scene.listings.fragments import has_fragments
from mmaviz.scene.listings.listing_run import FOR_MATRICES, ListingRun
from mmaviz.scene.paths import code_name
from mmaviz.scene.schema import ListingView

VIEWS: dict[ListingView, tuple[str, str]] = {
    "waits": ("Why does it wait?", "Arrows to all that the instruction waits for"),
    "banks": ("Register banks", "Its sources' banks and the reuse cache, cycle by cycle"),
    "timeline": ("Timeline", "When one warp issues each instruction of the loop or the run"),
    "fragments": ("Fragments", "Of a matrix instruction: which element each of its registers holds"),
    "targets": ("PTX and targets", "Of a matrix instruction: its PTX, and what that becomes on each target"),
    "bandwidth": ("Operand bandwidth", "Patterns of FMAs on GF104 and on Hopper"),
}
TIMED = ("waits", "banks", "timeline")


class ListingBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._listed: ListingRun | None = None
        self._offers_bandwidth = False
        self.status, self.functions, self.views = style.label(name="note"), style.choice("Function", {}), QTabBar()
        self.functions.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.functions.setMaximumWidth(260)
        self.views.setAccessibleName("View")
        self.views.setUsesScrollButtons(False)
        for text, help_text in VIEWS.values():
            self.views.setTabToolTip(self.views.addTab(text), help_text)
        self.place = style.code_field("Address or span", "Go to")
        self.place.setToolTip("An address to go to, or two to time the span between them")
        self.place.setFixedWidth(150)
        self.latency = QSpinBox(prefix="Memory latency ", minimum=1, maximum=MAX_LATENCY, singleStep=50)
        self.latency.setKeyboardTracking(False)
        self.latency.setFixedHeight(self.place.sizeHint().height() + 4)
        style.described(self.latency, "Memory latency", "The cycles that global memory takes to answer")
        style.boxed(
            self, self.status, self.functions, self.views, QWidget(), 1, self.latency, self.place, margins=(0, 0, 0, 0)
        )
        self.views.currentChanged.connect(lambda at: session.turn_to(show=list(VIEWS)[at]))
        self.functions.activated.connect(
            lambda at: session.turn_to(function=at + 1, address=None, span=None, show=self._anywhere())
        )
        self.latency.valueChanged.connect(lambda cycles: session.turn_to(latency=cycles))
        self.place.returnPressed.connect(self._go)

    def _anywhere(self) -> ListingView | None:
        return None if self.session.view.show in FOR_MATRICES else self.session.view.show

    def _go(self) -> None:
        first, *rest = re.split(r"\s*(?:[-–,]|\.\.|\sto\s|\s)\s*", self.place.text().strip(), maxsplit=1)
        show = "timeline" if rest else self._anywhere()
        self.session.turn_to(address=first or None, span=(first, *rest) if rest else None, show=show)

    def refresh(self) -> None:
        listing, shown, view = self.session.run.listing, self.session.run.shown, self.session.view
        self.status.setText("" if listing or self.session.problem else f"Reading {code_name(self.session.document)}…")
        self.status.setVisible(not listing)
        for part in (self.functions, self.views, self.place, self.latency):
            part.setEnabled(listing is not None)
        if not listing or not shown:
            return
        show, functions = listing.showing(view), listing.listing.functions
        if listing is not self._listed:
            self._listed, self._offers_bandwidth = listing, False
            self.functions.clear()
            has_archs = len({each.arch for each in functions}) > 1 and not listing.keys.ptx
            self.functions.addItems(
                [
                    (plain_name(each.name)[:120] or f"Function {at}") + f" · sm_{each.arch}" * has_archs
                    for at, each in enumerate(functions, 1)
                ]
            )
        self.latency.setVisible(show in TIMED)
        self.functions.setVisible(len(functions) > 1)
        self.functions.setCurrentIndex(listing.number(shown.instruction.function) - 1)
        self._offers_bandwidth |= show == "bandwidth"
        with QSignalBlocker(self.views), QSignalBlocker(self.latency):
            for at, name in enumerate(VIEWS):
                self.views.setTabEnabled(
                    at, name not in FOR_MATRICES or name == show or has_fragments(shown.instruction)
                )
                self.views.setTabVisible(at, name != "bandwidth" or self._offers_bandwidth)
            self.views.setCurrentIndex(list(VIEWS).index(show))
            self.latency.setValue(view.latency or LATENCY)
        if not self.session.problem:
            issues = listing.issues(view) if view.span else []
            self.place.setText("–".join(address(each.instruction) for each in issues[:1] + issues[-1:]))
