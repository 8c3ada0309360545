"""The window's one state, its one change signal and its undo stack."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from mmaviz.errors import Error
from mmaviz.figure.story import Story, story
from mmaviz.machine.trace import Step, Trace
from mmaviz.scene.build import Run, build
from mmaviz.scene.edits import with_view
from mmaviz.scene.opening import Opened
from mmaviz.scene.schema import KERNEL_VIEW, LISTING_VIEW, Document, View
from mmaviz.scene.views import check_view

_ANYWHERE = dict.fromkeys(KERNEL_VIEW)
_LEFT_BEHIND = {"caption": None, "callouts": (), "zoom": None, "play": False}
"""What is about one picture, and does not go along to the next."""


class Session(QObject):
    changed = Signal()
    shot_shown = Signal()

    def __init__(self, opened: Opened, parent: QObject) -> None:
        super().__init__(parent)
        self.history = QUndoStack(self)
        self.history.setUndoLimit(200)
        self.opened, self.saved = _at_start(opened), opened.document
        self.shot = _place(self.opened.document, 0)
        """The index of the shot that was last on view."""
        self.problem: str | None = None
        """Why the last request was refused. The state before it stays up."""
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
    def unsaved(self) -> bool:
        """Whether closing would lose work. Looking around is not work, nor is picking an instruction."""
        now, saved = (
            with_view(each, step=1, time=None, select=None, zoom=None, **_ANYWHERE, **dict.fromkeys(LISTING_VIEW))
            for each in (self.document, self.saved)
        )
        if now.shots:
            now = replace(now, view=saved.view)
        if (now.view.caption, now.view.callouts) != (saved.view.caption, saved.view.callouts):
            return True
        if self.opened.path:
            return now != saved
        bare = Document(
            format=now.format,
            instruction=now.instruction,
            block=now.block,
            arch=now.arch,
            compare=now.compare,
            layout=now.layout,
            kernel=now.kernel if now.kernel and now.kernel.args is None else None,
            view=now.view,
        )
        return now != bare and any(
            getattr(now, key) != getattr(saved, key)
            for key in now.__struct_fields__
            if key not in ("view", "arch", "compare")
        )

    @property
    def has_unsaved_writing(self) -> bool:
        """More than the formulas and choices that a question takes: words, steps or values, or any edit of a file."""
        return self.unsaved and (self.opened.path is not None or _writing(self.document) != _writing(self.saved))

    @property
    def to_save(self) -> Document:
        """A shot on view is in the file already."""
        document = self.document
        if document.view not in document.shots:
            return document
        return replace(document, view=self.saved.view if _fits(self.saved.view, self.trace) else View())

    def open(self, opened: Opened) -> None:
        self.history.clear()
        self.saved, self.shot = opened.document, 0
        self._set(_at_start(opened))

    def look_up(self, what: str, document: Document, run: Run) -> None:
        """Another scene, which is no edit of this one's file. Undo comes back."""
        bare = Document(format=document.format, instruction=document.instruction, layout=document.layout)
        self.history.push(_Swap(self, what, (Opened(document, run), document if document.steps else bare)))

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
        self.history.push(_Edit(self, "reload", document, opened.run, typing=False))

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
            self.history.push(_Edit(self, what, document, self.run, typing=False))

    def edit(self, what: str, document: Document, typing: bool = False) -> bool:
        """Run the changed document and show it, or say why not. Consecutive `typing` is undone as one."""
        if document.kernel:
            document = with_view(document, **_ANYWHERE, select=None, zoom=None)
        try:
            run = build(with_view(document, step=1, select=None, zoom=None, callouts=()), wait=False)
        except Error as error:
            self.refuse(str(error) if typing else f"The {what} is unchanged. {error}" if what.islower() else str(error))
            return False
        if not _fits(document.view, run.trace):
            callouts = tuple(each for each in document.view.callouts if _fits(View(callouts=(each,)), run.trace))
            step = min(document.view.step, len(run.trace.steps))
            document = with_view(document, step=step, select=None, zoom=None, callouts=callouts)
        if document == self.document:
            self._set(self.opened)
        else:
            self.history.push(_Edit(self, what, with_view(document, time=None), run, typing))
        return True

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
        opened = replace(opened, run=opened.run.at(opened.document.view))
        self.opened, self.problem, self.shot = opened, None, _place(opened.document, self.shot)
        self.changed.emit()


def _writing(document: Document) -> object:
    values = {name: keys.edits for name, keys in document.tiles.items() if keys.edits}
    chain = [keys.run for keys in document.steps] if len(document.steps) > 1 else []
    launch = document.kernel and document.kernel.args
    return document.shots, document.view.caption, document.view.callouts, values, chain, launch


def _fits(view: View, trace: Trace) -> bool:
    try:
        check_view(view, trace)
    except Error:
        return False
    return True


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


class _Swap(QUndoCommand):
    def __init__(self, session: Session, what: str, other: tuple[Opened, Document]) -> None:
        super().__init__(what)
        self.session, self.other = session, other

    def redo(self) -> None:
        self.other = self.session.swap(*self.other)

    def undo(self) -> None:
        self.redo()


class _Edit(QUndoCommand):
    def __init__(self, session: Session, what: str, document: Document, run: Run, typing: bool) -> None:
        super().__init__(what)
        self.session, self.typing = session, typing
        self.before, self.after = (session.document, session.run), (document, run)

    def redo(self) -> None:
        self.session.restore(*self.after)

    def undo(self) -> None:
        self.session.restore(*self.before)

    def id(self) -> int:
        return 1 if self.typing else -1

    def mergeWith(self, other: QUndoCommand, /) -> bool:
        if isinstance(other, _Edit) and other.text() == self.text():
            self.after = other.after
            return True
        return False
