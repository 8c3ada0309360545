"""The controls above a kernel's picture: its launch, the block and the warp, and where to go next."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QSpinBox, QWidget

from mmaviz.app import style
from mmaviz.app.kernel.driver import Driver
from mmaviz.scene.paths import located


class KernelBar(QWidget):
    launch_wanted = Signal()

    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self.driver = driver
        self.launch = style.button("Launch…", "Set the grid, the block and the arguments (Ctrl+R)")
        self.status = style.label(name="note")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setMaximumSize(220, 8)
        style.described(self.progress, "Progress of the run")
        self.cancel, self.again = style.button("Cancel", "Stop the run"), style.button("Run", "Run the kernel again")
        self.block, self.warp = QSpinBox(), QSpinBox()
        for box, name, go in ((self.block, "Block", driver.to_block), (self.warp, "Warp", driver.to_warp)):
            box.setKeyboardTracking(False)
            box.setFixedHeight(self.launch.sizeHint().height() + 4)
            box.setPrefix(f"{name} ")
            style.described(box, name, f"The {name.lower()} on view" + ", counted along x first" * (box is self.block))
            box.valueChanged.connect(go)
        self.buttons = {}
        for name, text, help_text, action in (
            ("previous line", "‹ Line", "Back one source line (Shift+F10)", partial(driver.step_line, -1)),
            ("previous", "‹", "Back one instruction (PgUp)", partial(driver.step, -1)),
            ("next", "›", "Forward one instruction (PgDown)", partial(driver.step, 1)),
            ("next line", "Line ›", "Forward one source line (F10)", partial(driver.step_line, 1)),
            ("multiply", "Next mma", "Run to the next mma (M)", driver.to_multiply),
            ("conflict", "Next conflict", "Run to the next bank conflict (C)", driver.to_conflict),
        ):
            self.buttons[name] = style.button(text, help_text)
            self.buttons[name].clicked.connect(lambda _=False, action=action: action())
        self.moves = style.strip("", self.block, self.warp, *self.buttons.values(), spacing=5)
        style.boxed(
            self, self.launch, self.status, 1, self.progress, self.cancel, self.again, self.moves, margins=(0, 0, 0, 0)
        )
        self.launch.clicked.connect(self.launch_wanted)
        self.cancel.clicked.connect(driver.cancel)
        self.again.clicked.connect(driver.run)
        driver.background.changed.connect(self.refresh)

    def refresh(self) -> None:
        session = self.driver.session
        job, run, keys = self.driver.background.job, session.run, session.document.kernel
        self.progress.setVisible(job is not None)
        self.cancel.setVisible(job is not None)
        self.again.setVisible(not job and not run.kernel)
        self.moves.setEnabled(run.kernel is not None)
        name = located(keys.file).name if keys else ""
        if job:
            done, total, instructions = job.progress or (0, 0, 0)
            self.progress.setRange(0, total * bool(done))
            self.progress.setValue(done)
            running = f"Running {name}: {done:,} of {total:,} blocks done, {instructions:,} instructions into the next"
            self.status.setText(
                running if job.progress else f"{'Compiling' if name.endswith('.cu') else 'Reading'} {name}…"
            )
        elif run.kernel and (at := run.moment):
            launch = at.run.launch
            guessed = " · guessed launch" * (keys is not None and keys.args is None)
            self.status.setText(
                f"{run.kernel.name}{guessed} · {at.place} · moment {at.index + 1:,} of {len(at.run.steps):,}"
            )
            for box, value, total in (
                (self.block, at.run.recording.block, launch.blocks),
                (self.warp, at.warp, launch.warps),
            ):
                box.blockSignals(True)
                box.setMaximum(total - 1)
                box.setValue(value)
                box.blockSignals(False)
        else:
            self.status.setText(f"{name} has not run.")
        self.status.setToolTip(style.tip(self.status.text()))
