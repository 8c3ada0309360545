"""The window's one state, its one change signal and its undo stack."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from mmaviz.app.background import Background
from mmaviz.app.history import Edit, Swap
from mmaviz.app.unsaved import Draft, is_work, writing
from mmaviz.errors import Error
from mmaviz.figure.story import Story, story
from mmaviz.machine.trace import Step, Trace
from mmaviz.scene.build import Run, build
from mmaviz.scene.edits import with_view
from mmaviz.scene.opening import Opened
from mmaviz.scene.schema import KERNEL_VIEW, Document, View
from mmaviz.scene.views import check_view, shown_step

_MOST_PRODUCTS_AT_ONCE = 128 * 128 * 64
_ANYWHERE = dict.fromkeys(KERNEL_VIEW)
_LEFT_BEHIND = {"caption": None, "callouts": (), "zoom": None, "play": False}
"""What is about one picture, and does not go along to the next."""


class Session(QObject):
    changed = Signal()
    shot_shown = Signal()
    settling = Signal()
    """It is about to be saved or left, so what has just been typed should take effect."""

    def __init__(self, opened: Opened, parent: QObject) -> None:
        super().__init__(parent)
        self.history = QUndoStack(self)
        self.history.setUndoLimit(200)
        self.building = Background(self)
        self.opened, self.saved = _with_its_operand(_at_start(opened)), opened.document
        self.shot = _place(self.opened.document, 0)
        """The index of the shot that was last on view."""
        self.problem: str | None = None
        """Why the last request was refused. The state before it stays up."""
        self.last_draft: Draft | None = None
        self._stories: tuple[Trace | None, dict[int, Story]] = None, {}

    @property
    def document(self) -> Document:
        return self.opened.document

    @property
    def run(self) -> Run:
        return self.opened.run

    @property
    def trace(self) -> Trace:
        return self.opened.run.trace

    @property
    def view(self) -> View:
        return self.opened.document.view

    @property
    def index(self) -> int:
        return self.view.step - 1

    @property
    def step(self) -> Step:
        return self.trace.steps[self.index]

    def story(self, index: int) -> Story:
        trace = self.trace
        if self._stories[0] is not trace:
            self._stories = trace, {}
        if index not in self._stories[1]:
            self._stories[1][index] = story(trace.steps[index], trace)
        return self._stories[1][index]

    @property
    def draft(self) -> Draft | None:
        """It waits with its scene, so Undo brings it back."""
        draft = self.last_draft
        return draft if draft and draft.document == replace(self.document, view=View()) else None

    @property
    def unsaved(self) -> bool:
        return self.draft is not None or is_work(self.document, self.saved, self.opened.path is not None)

    @property
    def has_unsaved_writing(self) -> bool:
        """More than the formulas and choices that a question takes: words, steps or values, or any edit of a file."""
        is_written = self.draft or self.opened.path or writing(self.document) != writing(self.saved)
        return self.unsaved and bool(is_written)

    @property
    def to_save(self) -> Document:
        """A shot on view is in the file already."""
        document = self.document
        if document.view not in document.shots:
            return document
        return replace(document, view=self.saved.view if _fits(self.saved.view, self.trace) else View())

    def open(self, opened: Opened) -> None:
        self.history.clear()
        self.saved, self.shot, self.last_draft = opened.document, 0, None
        self._set(_at_start(opened))

    def look_up(self, what: str, document: Document, run: Run) -> None:
        """Another scene, which is no edit of this one's file. Undo comes back."""
        bare = Document(format=document.format, instruction=document.instruction, layout=document.layout)
        self.history.push(Swap(self, what, (Opened(document, run), document if document.steps else bare)))

    def swap(self, opened: Opened, saved: Document) -> tuple[Opened, Document]:
        """Returns what was there."""
        before, self.saved = (self.opened, self.saved), saved
        self._set(opened)
        return before

    def show_code(self) -> None:
        """Once it has been run or read. A view that it no longer has gives way to its start."""
        try:
            self.restore(self.document, build(self.document, wait=False))
        except Error as error:
            document = replace(self.document, view=View())
            self.restore(document, build(replace(document, shots=()), wait=False))
            self.refuse(str(error))

    def reload(self, opened: Opened) -> None:
        """Show the file as it now is, at the same shot or, unless its view changed, the same place. Undoable."""
        document, view = opened.document, self.view
        if document.shots:
            document = replace(document, view=document.shots[min(self.shot, len(document.shots) - 1)])
        elif document.view == self.saved.view:
            kept = with_view(document, step=view.step, time=view.time, select=view.select, zoom=view.zoom)
            document = kept if _fits(kept.view, opened.run.trace) else document
        self.saved = opened.document
        self.keep_text(opened.original)
        self.history.push(Edit(self, "reload", document, opened.run, typing=False))

    def keep_text(self, original: bytes | None) -> None:
        """The file's text, whose comments Save keeps."""
        self.opened = replace(self.opened, original=original)

    def show_shot(self, index: int) -> None:
        self.shot = index
        self.restore(replace(self.document, view=self.document.shots[index]), self.run)
        self.shot_shown.emit()

    def mark_saved(self, path: Path) -> None:
        self.saved = self.to_save
        self._set(replace(self.opened, path=path))

    def look(self, **view: Any) -> None:
        """Move in time or select. Neither is undone."""
        if self.document.shots and view.get("step", self.view.step) != self.view.step:
            # These are about the shot's own step, and the shot keeps them.
            view |= _LEFT_BEHIND
        self._set(replace(self.opened, document=with_view(self.document, **view)))

    def visit(self, block: int, step: int, warp: int) -> None:
        """Go to a moment of the kernel. The selection goes along if it can."""
        place = {"block": block, "moment": step + 1, "warp": warp}
        document = with_view(self.document, **_ANYWHERE | place, time=None, **_LEFT_BEHIND)
        run = self.run.at(document.view)
        is_kept = _fits(document.view, run.trace) and (run.moment is None or run.moment.keeps(document.view.select))
        self.restore(document if is_kept else with_view(document, select=None), run)

    def turn_to(self, **place: Any) -> None:
        """Go to a line or a view of the listing, or say why not."""
        document = with_view(self.document, **place, time=None, select=None, **_LEFT_BEHIND)
        with self.refusing():
            self.restore(document, self.run)

    def restyle(self, what: str, **view: Any) -> None:
        self.rewrite(what, with_view(self.document, **view))

    def rewrite(self, what: str, document: Document) -> None:
        """An edit of the view or the shots, which needs no new run."""
        if document != self.document:
            self.history.push(Edit(self, what, document, self.run, typing=False))

    def edit(self, what: str, document: Document, typing: bool = False) -> bool:
        """Run the changed document and show it, or say why not. Consecutive `typing` is undone as one."""
        if document.kernel:
            document = with_view(document, **_ANYWHERE, select=None, zoom=None)

        def refuse(error: Error) -> None:
            self.refuse(f"The {what} is unchanged. {error}" if what.islower() and not typing else str(error))

        bare = with_view(document, step=1, select=None, zoom=None, callouts=())
        return self.run_then(bare, partial(self._show_edit, what, document, typing), refuse)

    def run_then(self, document: Document, then: Callable[[Run], None], failed: Callable[[Error], None]) -> bool:
        """At once, or off the UI thread if it is large. False if it has failed already."""
        self.building.drop()
        if document.block and prod(document.block.shape) > _MOST_PRODUCTS_AT_ONCE:
            self.building.start(lambda _: build(document), then, failed)
            return True
        try:
            run = build(document, wait=False)
        except Error as error:
            failed(error)
            return False
        then(run)
        return True

    def _show_edit(self, what: str, document: Document, typing: bool, run: Run) -> None:
        if not _fits(document.view, run.trace):
            callouts = tuple(each for each in document.view.callouts if _fits(View(callouts=(each,)), run.trace))
            step = min(document.view.step, len(run.trace.steps))
            document = with_view(document, step=step, select=None, zoom=None, callouts=callouts)
        if document == self.document:
            self._set(self.opened)
        else:
            self.history.push(Edit(self, what, with_view(document, time=None), run, typing))

    def refuse(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """An error of the user's becomes the message above the picture."""
        try:
            yield
        except Error as error:
            self.refuse(str(error))

    def restore(self, document: Document, run: Run) -> None:
        self._set(replace(self.opened, document=document, run=run))

    def _set(self, opened: Opened) -> None:
        opened = _with_its_operand(replace(opened, run=opened.run.at(opened.document.view)))
        if opened.run is not self.run:
            self.building.drop()
        self.opened, self.problem, self.shot = opened, None, _place(opened.document, self.shot)
        self.changed.emit()


def _fits(view: View, trace: Trace) -> bool:
    try:
        check_view(view, trace)
    except Error:
        return False
    return True


def _with_its_operand(opened: Opened) -> Opened:
    """A step that lacks the operand on view is shown whole."""
    document, run = opened.document, opened.run
    if document.view.operand and (run.moment or run.shown or not document.is_of_code):
        try:
            shown_step(run.trace, document.view)
        except Error:
            return replace(opened, document=with_view(document, operand=None))
    return opened


def _at_start(opened: Opened) -> Opened:
    """A tour with no view of its own starts at its first shot."""
    document = opened.document
    if document.shots and document.view == View():
        return replace(opened, document=replace(document, view=document.shots[0]), run=opened.run.at(document.shots[0]))
    return opened


def _place(document: Document, shot: int) -> int:
    """The nearest shot that is on view, as after an undo; otherwise the same one."""
    same = [at for at, each in enumerate(document.shots) if each == document.view]
    return min(same, key=lambda at: abs(at - shot), default=max(0, min(shot, len(document.shots) - 1)))
