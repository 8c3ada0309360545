"""Writes or checks many figures, in this process or in several."""

import atexit
import os
import signal
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
lazy from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
lazy from multiprocessing import get_context
lazy from tempfile import TemporaryDirectory

from msgspec import Struct

from mmaviz.api.scenes import Scene, open_scene
from mmaviz.errors import Error
from mmaviz.render.qt import painting, require_qt_alone

_FIGURES_TO_A_PROCESS = 8
"""Starting a process costs about as much as drawing a few."""


class Job(Struct, frozen=True):
    target: str
    path: Path
    arch: str | None
    view: dict[str, Any]
    export: dict[str, Any]
    check: bool
    shot: int | None = None


class Outcome(Struct, frozen=True):
    written: Sequence[Path] = ()
    stale: Sequence[str] = ()
    """A message for each file that is missing or differs."""
    error: str | None = None


def outcomes(jobs: list[Job], processes: int | None) -> Generator[Outcome]:
    """In the order of the jobs, however many processes there are."""
    cores = os.process_cpu_count() or 1
    processes = min(processes, len(jobs)) if processes else min(cores, len(jobs) // _FIGURES_TO_A_PROCESS)
    if processes < 2:
        require_qt_alone()
        with painting():
            yield from map(_outcome, jobs)
        return
    # Spawned, because a fork of a process that runs Qt can hang.
    pool = ProcessPoolExecutor(processes, get_context("spawn"), _start_worker)
    try:
        yield from pool.map(_outcome, jobs)
    except BrokenExecutor:
        raise Error("A process that was drawing figures ended early. Run with --jobs 1 to see why.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl+C
    require_qt_alone()
    lifetime = ExitStack()
    lifetime.enter_context(painting())
    atexit.register(lifetime.close)


def _outcome(job: Job) -> Outcome:
    try:
        scene = open_scene(job.target, job.arch)
        scene = scene if job.shot is None else scene.shot(job.shot)
        scene = scene.changed(**job.view) if job.view else scene
        if job.check:
            return Outcome(stale=_stale(scene, job))
        return Outcome(written=scene.export(job.path, **job.export))
    except Error as error:
        return Outcome(error=str(error) if job.target in str(error) else f"{job.target}: {error}")


def _stale(scene: Scene, job: Job) -> list[str]:
    """A real export to a scratch folder, so that every format and numbered frames are checked alike."""
    messages = []
    with TemporaryDirectory() as scratch:
        for fresh in scene.export(Path(scratch, job.path.name), **job.export):
            kept = job.path.with_name(fresh.name)
            try:
                if kept.read_bytes() != fresh.read_bytes():
                    messages.append(f"{kept} is stale.")
            except FileNotFoundError:
                messages.append(f"{kept} is missing.")
            except OSError as error:
                raise Error(f"Cannot read {kept}: {error.strerror}.") from error
    return messages
