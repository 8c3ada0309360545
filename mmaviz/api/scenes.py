"""Scenes, from Python."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from mmaviz.analysis.findings import Finding, Remedy
from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.machine import formats
from mmaviz.machine.trace import MultiplyStep
from mmaviz.scene.build import Run, build
from mmaviz.scene.opening import Opened, open_file, open_target
from mmaviz.scene.paths import found_from
from mmaviz.scene.schema import FORMAT, Document
from mmaviz.scene.validate import read_keys, write_keys
lazy from mmaviz.api.keys import plain_keys
lazy from mmaviz.app.launch import launch
lazy from mmaviz.render.export import export, figure_bytes
lazy from mmaviz.scene.edits import with_fix, with_fix_compared
lazy from mmaviz.scene.fixing import scene_fixes, tile_to_fix
lazy from mmaviz.scene.remedies import tried, with_remedy
lazy from mmaviz.scene.storage import write_scene
lazy from mmaviz.scene.tour import at_shot

if TYPE_CHECKING:
    from mmaviz.analysis.fixes import Fix


class Scene:
    """Takes the keys of a scene file; `format` may be left out.

    `Tile`, `Step`, `View` and `Shot` may stand for dicts, and an array for a tile or its values.
    """

    def __init__(self, **keys: Any) -> None:
        self._opened = _opened(plain_keys(keys))

    @classmethod
    def _of(cls, opened: Opened) -> Scene:
        scene = cls.__new__(cls)
        scene._opened = opened
        return scene

    def _with(self, document: Document, run: Run | None = None) -> Scene:
        """Of the same file."""
        return Scene._of(msgspec.structs.replace(self._opened, document=document, run=run or build(document)))

    def keys(self) -> dict[str, Any]:
        """What `save` writes, and `Scene(**keys)` takes."""
        return write_keys(self._opened.document)

    def shot(self, number: int) -> Scene:
        """The scene with that shot of its tour on view, and no other. Shots count from 1."""
        return self._with(at_shot(self._opened.document, number), self._opened.run)

    def changed(self, arch: str | None = None, **view: Any) -> Scene:
        """The same scene on another architecture, or with other keys in its view. Shots keep their step and time."""
        keys = self.keys()
        if "line" in view:
            keys.get("view", {}).pop("moment", None)
        keys["view"] = keys.get("view", {}) | view
        if "shots" in keys:
            looks = {key: value for key, value in view.items() if key not in ("step", "time")}
            keys["shots"] = [shot | looks for shot in keys["shots"]]
        new = Scene(**keys | ({"arch": arch} if arch else {}))._opened
        return self._with(new.document, new.run)

    def result(self, name: str | None = None) -> Array:
        """The values of the last multiply's D, or of the matrix of that name, such as "D2" or "A"."""
        trace = self._opened.run.trace
        results = [step.result for step in trace.steps if isinstance(step, MultiplyStep)]
        if name is None and not results:
            raise Error("The scene has no multiply, so it has no D. Name the matrix that you want.")
        matrix = results[-1] if name is None else trace.matrices.named(name)
        return formats.decode(matrix.patterns, matrix.dtype).copy()

    def fixes(self, step: int | None = None) -> list[Fix]:
        """For the tile of a load or store and all its accesses together, best first. Each has been run.

        Steps count from 1. Left out, it is the first whose tile has a conflict.
        """
        document, run = self._opened.document, self._opened.run
        if run.kernel and run.moment:
            return list(run.kernel.fixes(run.moment).fixes)
        tile = tile_to_fix(run, step)
        return list(scene_fixes(document, run, tile).fixes) if tile else []

    def fixed(self, fix: Fix, compare: bool = False) -> Scene:
        """The scene with one of its `fixes` applied; with `compare`, beside the scene as it was."""
        run = self._opened.run
        if run.kernel:
            raise Error("mmaviz does not rewrite a kernel. `changed(fix=1)` shows its first fix beside the access.")
        if not any(getattr(fix, "tile", None) is tile for tile in run.trace.tiles.values()):
            raise Error("That is not one of this scene's fixes(). A changed scene has fixes of its own.")
        return self._with((with_fix_compared if compare else with_fix)(self._opened.document, run, fix))

    @property
    def findings(self) -> list[Finding]:
        """Where an operand or a store gets the wrong elements, errors first. Each remedy has been run."""
        return [tried(self._opened.run, finding) for finding in self._opened.run.findings]

    def remedied(self, remedy: Remedy) -> Scene:
        """The scene with a remedy of one of its `findings` applied."""
        if not any(remedy in finding.remedies for finding in self._opened.run.findings):
            raise Error("That is not a remedy of this scene's findings. A changed scene has findings of its own.")
        return self._with(with_remedy(self._opened.document, self._opened.run, remedy))

    def export(
        self,
        path: str | PathLike[str],
        theme: str = "light",
        scale: float = 1.0,
        width: int | None = None,
        transparent: bool = False,
        seconds: float | None = None,
        fps: int = 20,
    ) -> list[Path]:
        """Write a figure, an animation or the tables behind them, by the path's ending. Returns the files written."""
        document, run = self._opened.document, self._opened.run
        self._opened.refuse_to_replace(Path(path))
        return export(
            document,
            run,
            Path(path),
            theme=theme,
            scale=scale,
            width=width,
            transparent=transparent,
            seconds=seconds,
            fps=fps,
        )

    def save(self, path: str | PathLike[str]) -> None:
        write_scene(self._opened.document, Path(path), self._opened.original)

    def show(self) -> None:
        """Open the window, and return when it is closed."""
        launch(self._opened)

    def _repr_svg_(self) -> str:
        return figure_bytes(self._opened.document, self._opened.run, "svg").decode()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scene) and self._opened.document == other._opened.document

    def __repr__(self) -> str:
        return f"mmaviz.Scene({', '.join(f'{key}={value!r}' for key, value in self.keys().items())})"


def _opened(keys: dict[str, Any]) -> Opened:
    document = found_from(read_keys({"format": FORMAT, **keys}), Path())
    return Opened(document, build(document))


def load_scene(path: str | PathLike[str]) -> Scene:
    return Scene._of(open_file(Path(path)))


def open_scene(target: str, arch: str | None = None, wait: bool = True) -> Scene:
    """A file, a gallery name or an instruction. Without `wait`, a kernel is left for the window to run."""
    opened = open_target(target, arch, wait=False)
    if opened.document.is_of_code:
        if not arch:
            return Scene._of(open_target(target) if wait else opened)
        document = msgspec.structs.replace(opened.document, arch=arch)
        return Scene._of(opened)._with(document, build(document, wait))
    scene = Scene._of(opened)
    return scene.changed(arch) if arch and scene.keys().get("arch") != arch else scene
