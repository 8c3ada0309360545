"""Running a kernel, from Python."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmaviz.analysis.kernel.checking import Checked, check_layout
from mmaviz.analysis.kernel.product import read_expectation
from mmaviz.arrays import Array
from mmaviz.errors import Error, quoted
from mmaviz.isa.targets import read_arch
from mmaviz.ptx.launch import prepare
from mmaviz.ptx.loading import Loaded, load, load_module
from mmaviz.ptx.run import Outcome, collection_paused, run
from mmaviz.ptx.tensor_maps import TensorMap
lazy from mmaviz.scene.kernels.kernel_run import KernelRun

if TYPE_CHECKING:
    from mmaviz.analysis.fixes import Fix
    from mmaviz.analysis.kernel.journeys import Hop
    from mmaviz.analysis.kernel.report import Line

__all__ = ["KernelResult", "TensorMap", "run_kernel"]


class KernelResult:
    """Wavefronts are summed over the whole launch."""

    def __init__(self, loaded: Loaded, outcome: Outcome, checked: Checked) -> None:
        self._loaded, self._outcome, self._checked = loaded, outcome, checked
        self.product = checked.product and str(checked.product)
        """That was checked: as expected, or else as inferred."""
        self.arch = f"sm_{outcome.launch.arch}"
        self.findings = outcome.findings
        costs = outcome.tally.costs
        self.load_wavefronts, self.store_wavefronts = costs.total("load"), costs.total("store")
        self.async_wavefronts, self.atomic_wavefronts = costs.total("async"), costs.total("atomic")

    @cached_property
    def _kernel(self) -> KernelRun:
        return KernelRun(self._loaded, self._outcome, self._checked)

    @cached_property
    def arrays(self) -> dict[str, Array]:
        """Every array argument, as the kernel leaves it."""
        return self._outcome.arrays()

    @property
    def lines(self) -> list[Line]:
        """Those that access memory, the most excess wavefronts first."""
        return self._kernel.lines

    def fixes(self, line: Line) -> list[Fix]:
        """New layouts for the tile of one of `lines`, best first."""
        return list(self._kernel.fixes_of(line).fixes)

    def journey(self, element: str, block: int = 0) -> list[Hop]:
        """Of an element such as "a[37, 12]", in one block."""
        return self._kernel.journey_of(element, block)

    def __repr__(self) -> str:
        counts = f"load_wavefronts={self.load_wavefronts}, store_wavefronts={self.store_wavefronts}"
        return f"KernelResult({self._kernel.name}, {self.arch}, {counts}, findings={len(self.findings)})"


@collection_paused()
def run_kernel(
    path: str | PathLike[str],
    kernel: str | None = None,
    grid: int | Sequence[int] = 1,
    block: int | Sequence[int] | None = None,
    dynamic_shared: int = 0,
    args: Mapping[str, Any] = {},
    arch: str | None = None,
    expect: str | None = None,
    *,
    checks: bool = True,
    defines: Mapping[str, str | int] = {},
    includes: Sequence[str | PathLike[str]] = (),
) -> KernelResult:
    """Run a .ptx or .cu file. `args` are bound by position, and are not changed."""
    if not isinstance(path, str | PathLike):
        raise Error(f"run_kernel takes the path of a .ptx or .cu file, not {quoted(path)}.")
    file, wanted = Path(fspath(path)), None if arch is None else read_arch(arch)
    loaded = load(file, load_module(file, wanted, defines, list(map(Path, includes))), kernel)
    launch = prepare(
        loaded.program, wanted or loaded.natural_arch, grid, block, dynamic_shared, args, checks or expect is not None
    )
    meant = None if expect is None else read_expectation(expect, launch)
    outcome = run(launch)
    return KernelResult(loaded, outcome, check_layout(outcome, meant) if launch.checks else Checked())
