"""Runs the session's kernel off the UI thread, and moves the view through its run."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from mmaviz.analysis.kernel import navigation
from mmaviz.analysis.kernel.block_run import BlockRun
from mmaviz.analysis.kernel.navigation import Place
from mmaviz.app.background import Background, Job
from mmaviz.app.file_watch import FileWatch
from mmaviz.app.session import Session
from mmaviz.errors import Error
from mmaviz.scene.code_scenes import waiting
from mmaviz.scene.kept import stamp
from mmaviz.scene.kernels.running import execute, input_files


class Driver(QObject):
    needs_launch = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.background, self._watch = Background(self), FileWatch(self)
        self.failure = ""
        self._subject: object = None
        self._is_tried = False
        self._kernel: object = None
        self._line = 0
        """To go back to once a changed file has run."""
        self._watch.changed.connect(self._run_changed)
        session.changed.connect(self.follow)

    def follow(self) -> None:
        """Start what the session is waiting for, and drop what it no longer needs."""
        document, kernel = self.session.document, self.session.run.kernel
        if (subject := document.kernel and (document.kernel, document.arch)) != self._subject:
            self._subject, self._is_tried, self._kernel = subject, False, None
            self.background.drop()
            self._watch.follow({})
        if kernel and kernel is not self._kernel:
            self._kernel, self._is_tried, self.failure = kernel, False, ""
            self._note_files()
        elif subject and not kernel and not self._is_tried:
            self.run()

    def run(self) -> None:
        document = self.session.document

        def work(job: Job) -> None:
            kernel = execute(document, job.report, job.cancelled.is_set)
            block = kernel.block_of(document.view)
            kernel.block(block if block < kernel.outcome.launch.blocks else 0, job.report).prepare()

        def fail(error: Error) -> None:
            self._fail(error)
            self._offer_launch()

        self._is_tried, self._kernel, self.failure = True, None, ""
        self._note_files()
        self.background.start(work, lambda _: self._show(), fail)

    def cancel(self) -> None:
        if self.background.job:
            self.background.drop()
            self._fail(Error("The run was cancelled."))

    def _fail(self, error: Error) -> None:
        self.failure = str(error)
        self.session.refuse(self.failure)

    def _offer_launch(self) -> None:
        if (keys := self.session.document.kernel) and keys.args is None:
            self.needs_launch.emit()

    def _show(self) -> None:
        session = self.session
        self._is_tried = False  # a file may have changed meanwhile
        session.show_code()
        line, self._line, at = self._line, 0, session.run.moment
        if line and at and not (at.findings or session.problem) and (place := navigation.at_line(at.run, None, line)):
            session.visit(at.run.recording.block, *place)
        self._offer_launch()

    def _note_files(self) -> None:
        keys, kernel = self.session.document.kernel, self.session.run.kernel
        files = [*(input_files(keys) if keys else ()), *(kernel.files if kernel else self._watch.stamps)]
        self._watch.follow({path: stamp(path) for path in files} | (kernel.stamps if kernel else {}))

    def _run_changed(self) -> None:
        self._is_tried, document = False, self.session.document
        if at := self.session.run.moment:
            self._line = int(at.run.lines[at.index])
        view = replace(document.view, moment=None, fix=None, select=None, zoom=None, line=None)
        self.session.restore(replace(document, view=view), waiting(document))

    def go(
        self,
        find: Callable[[BlockRun, Place], Place | None],
        otherwise: str,
        block: int | None = None,
        then: Callable[[], None] = lambda: None,
    ) -> None:
        """In another block, once that has been recorded. `otherwise` says why there is nowhere to go."""
        session, kernel, here = self.session, self.session.run.kernel, self.session.run.moment
        if not kernel or not here:
            return
        number = here.run.recording.block if block is None else block

        def arrive() -> None:
            run = kernel.block(number)
            if run.steps and (place := find(run, Place(min(here.index, len(run.steps) - 1), here.warp))):
                session.visit(number, *place)
                then()
            else:
                limit = "" if run.recording.is_complete else " The block's recording ends early, at its size limit."
                session.refuse(otherwise + limit if run.steps else "The run stopped before that block began.")

        if kernel.has_block(number):
            arrive()
        else:
            self.background.start(
                lambda job: kernel.block(number, job.report).prepare(), lambda _: arrive(), self._fail
            )

    def step(self, direction: int) -> None:
        self.go(lambda run, here: navigation.following(run, here, True, direction), _end(direction))

    def step_line(self, direction: int) -> None:
        self.go(lambda run, here: navigation.next_line(run, here, direction), _end(direction))

    def to_multiply(self, direction: int = 1) -> None:
        self.go(lambda run, here: navigation.next_multiply(run, here, direction), "This block executes no mma.")

    def to_conflict(self, direction: int = 1) -> None:
        self.go(lambda run, here: navigation.next_conflict(run, here, direction), "This block has no bank conflict.")

    def to_line(self, line: int, in_ptx: bool) -> None:
        otherwise = f"This block executes nothing on {'PTX ' * in_ptx}line {line}."
        self.go(lambda run, here: navigation.at_line(run, here, line, in_ptx), otherwise)

    def to_warp(self, warp: int) -> None:
        self.go(lambda run, here: navigation.nearest(run, here.step, warp), f"Warp {warp} executes nothing.")

    def to_block(self, block: int) -> None:
        self.go(lambda run, here: navigation.nearest(run, *here), "That block executes nothing.", block)


def _end(direction: int) -> str:
    return f"This is the warp's {'last' if direction > 0 else 'first'} instruction."
