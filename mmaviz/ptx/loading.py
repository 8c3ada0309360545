"""From a .ptx or .cu file to a program, with the source that its lines refer to."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath

from mmaviz.errors import Error
from mmaviz.isa import targets
from mmaviz.isa.spelling import find
from mmaviz.isa.targets import PREFERRED
from mmaviz.ptx.linking import link
from mmaviz.ptx.program import Program
from mmaviz.ptx.syntax import MAX_TEXT, Module, read_module
lazy from mmaviz.ptx.compiler import compile_cuda

_SOURCES = (".cu", ".cuh", ".h", ".hpp", ".cpp", ".cc", ".inl", ".py")
_CATALOGUED = ("mma.", "wmma.", "ldmatrix", "stmatrix", "movmatrix", "wgmma.mma_async")


@dataclass(frozen=True, eq=False)
class Loaded:
    path: Path
    program: Program

    @cached_property
    def source_path(self) -> Path | None:
        """Where the PTX says or, as PTX is often moved, beside it."""
        if not (name := self.program.source_file) or "\0" in name:
            return None
        places = self.path.parent / name, self.path.parent / PureWindowsPath(name).name
        with suppress(OSError):
            return next((each for each in places if each.suffix.lower() in _SOURCES and each.is_file()), None)
        return None

    @cached_property
    def source(self) -> list[str]:
        with suppress(Error):
            return read_text(self.source_path).split("\n") if self.source_path else []
        return []

    @cached_property
    def natural_arch(self) -> int:
        """sm_90 if that has all its matrix instructions, or else the nearest that has."""
        common = frozenset(targets.since(70))
        for opcode in {each.opcode for each in self.program.instructions if each.opcode.startswith(_CATALOGUED)}:
            with suppress(Error):  # reported if a thread gets there
                common &= find(opcode).targets
        return targets.nearest(common) if common else PREFERRED


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_TEXT + 1)
    except (OSError, ValueError) as error:
        raise Error(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error


def load_module(
    path: Path, arch: int | None, defines: Mapping[str, str | int] = {}, includes: Sequence[Path] = (),
    cancelled: Callable[[], bool] = lambda: False,
) -> Module:  # fmt: skip
    if path.suffix.lower() == ".cu":
        return read_module(compile_cuda(path, arch or PREFERRED, defines, includes, cancelled))
    if defines or includes:
        raise Error(f"{path.name} is not compiled, so it takes no defines or include folders. Only a .cu file does.")
    text = read_text(path)
    if "\0" in text.rstrip("\0"):
        raise Error(f"{path.name} is not PTX text in UTF-8. Is it a cubin, or saved as UTF-16?")
    return read_module(text.replace("\N{NO-BREAK SPACE}", " "))


def load(path: Path, module: Module, name: str | None) -> Loaded:
    return Loaded(path, link(module, name))
