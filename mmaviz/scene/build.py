"""Runs a scene's steps on the machine."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from mmaviz.analysis.findings import Finding
from mmaviz.analysis.meaning import check
from mmaviz.errors import Error, unknown
from mmaviz.isa import targets
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import SharedMove
from mmaviz.isa.spelling import find
from mmaviz.isa.types import element_type
from mmaviz.machine.trace import MultiplyStep, Trace
from mmaviz.scene import variables
from mmaviz.scene.addresses import formula_keys
from mmaviz.scene.defaults import ADDRESS_KEYS, expand
from mmaviz.scene.runner import Runner, run_step
from mmaviz.scene.schema import Before, Document, SceneError, StepKeys, TileKeys, View, blame
from mmaviz.scene.steps import load_runners
from mmaviz.scene.tiles import ORDERS
from mmaviz.scene.views import check_views
lazy from mmaviz.isa.packing import find_pack
lazy from mmaviz.scene.kernels.running import kernel_scene
lazy from mmaviz.scene.layouts import TILE, run_layout
lazy from mmaviz.scene.listings.listing_run import listing_scene

if TYPE_CHECKING:
    from mmaviz.analysis.kernel.moments import Moment
    from mmaviz.analysis.listing.shown import Shown
    from mmaviz.scene.kernels.kernel_run import KernelRun
    from mmaviz.scene.listings.listing_run import ListingRun


class Run(Struct, frozen=True, eq=False, dict=True):
    """A scene with its steps written out, and their trace."""

    expanded: Document
    trace: Trace
    inputs: dict[str, str]
    """The tile of each matrix that has its values from one."""
    other: Run | None = None
    """What the scene is compared with."""
    written: tuple[StepKeys, ...] = ()
    """The steps with their formulas as the user wrote them. In `expanded`, each is plain C in `lane` alone."""
    kernel: KernelRun | None = None
    moment: Moment | None = None
    """Of the kernel, which the trace shows. A kernel that has yet to run has neither."""
    listing: ListingRun | None = None
    shown: Shown | None = None
    """Likewise for a listing."""

    def at(self, view: View) -> Run:
        """With the trace for that view, where the scene is a kernel or a listing."""
        return code.at(self.expanded, view) if (code := self.kernel or self.listing) else self

    @property
    def before(self) -> Before | None:
        """Where `other` is the scene before a fix."""
        return self.expanded.compare.before if self.expanded.compare else None

    @cached_property
    def findings(self) -> list[Finding]:
        """Errors first. Their remedies have yet to be tried."""
        if self.expanded.is_of_code:
            return []
        return check(self.trace, [name for name in self.expanded.tiles if self._is_guessed(name)])

    def _is_guessed(self, name: str) -> bool:
        """A store by row and column says where its elements belong, whatever the tile's shape."""
        keys = self.expanded.tiles[name]
        uses = [step for step in self.expanded.steps if step.tile == name]
        by_place = bool(uses) and all(step.source and step.row is not None for step in uses)
        return bool(keys.guessed or (keys.shape is None and keys.layout in ORDERS and not by_place))

    def counterpart(self, index: int) -> int:
        """The step of `other` to show beside this one: the same, or else its first multiply."""
        steps = self.other.trace.steps if self.other else []
        if len(steps) == len(self.trace.steps):
            return index
        return next((at for at, step in enumerate(steps) if isinstance(step, MultiplyStep)), 0)


def build(document: Document, wait: bool = True) -> Run:
    """Without `wait`, code that is slow to run or read gets an empty picture."""
    if document.kernel:
        return kernel_scene(document, wait)
    if document.listing:
        return listing_scene(document, wait)
    if document.layout is not None:
        return _layout_run(document)
    expanded = expand(document)
    try:
        written, expanded = expanded.steps, _bound(expanded)
        runner = _run(expanded, written)
    except SceneError as error:
        if document.instruction is None or error.path[:1] != ("steps",):
            raise
        raise SceneError(str(error), error.path[-1:] if error.path[-1] in ADDRESS_KEYS else ("instruction",)) from None
    check_views(document, lambda view: runner.machine.trace)
    inputs = {matrix.name: name for name, matrix in runner.tiles.matrices.items()}
    try:
        other = build(_compared(document, expanded, runner.arch)) if document.compare else None
        if document.compare and (before := document.compare.before) and before.tile not in runner.machine.trace.tiles:
            raise Error(f"no load or store uses tile {before.tile}.")
    except Error as error:
        raise SceneError(f"In the comparison: {error}", ("compare",)) from None
    return Run(expanded, runner.machine.trace, inputs, other, written)


def _layout_run(document: Document) -> Run:
    for key in ("instruction", "steps", "compare", "dtype", *ADDRESS_KEYS):
        if getattr(document, key):
            raise SceneError(f"A scene with a 'layout' takes no '{key}'.", (key,))
    trace = run_layout(document).machine.trace
    check_views(document, lambda view: trace)
    steps = (StepKeys(run=trace.steps[0].form.name),)
    return Run(
        replace(document, tiles={TILE: TileKeys(), **document.tiles}, steps=steps), trace, {TILE: TILE}, None, steps
    )


def _unfixed(expanded: Document, before: Before) -> Document:
    if before.tile not in expanded.tiles:
        raise unknown("tile", before.tile, expanded.tiles)
    steps = list(expanded.steps)
    for number, formula in before.formulas:
        if not 1 <= number <= len(steps):
            raise Error(f"there is no step {number}.")
        step = steps[number - 1]
        steps[number - 1] = replace(step, **{"swizzle" if step.box else formula_keys(step)[0]: formula})
    tile = replace(expanded.tiles[before.tile], layout=before.layout, xor=before.xor)
    return replace(
        expanded, tiles={**expanded.tiles, before.tile: tile}, steps=tuple(steps), compare=None, view=View(), shots=()
    )


def _compared(document: Document, expanded: Document, arch: int) -> Document:
    """Another instruction gets the values of the tiles of the same names, as far as it has those elements."""
    wanted = document.compare
    if wanted and wanted.before:
        if wanted.instruction or wanted.arch:
            raise Error("'before' goes with neither 'instruction' nor 'arch'.")
        return _unfixed(expand(document), wanted.before)
    if wanted is None or wanted.instruction is None:
        if wanted is None or wanted.arch is None:
            raise Error("give an 'instruction', an 'arch' or both.")
        return replace(document, arch=wanted.arch, compare=None, view=View(), shots=())
    form = find(wanted.instruction)
    other = Document(
        format=document.format,
        instruction=wanted.instruction,
        block=document.block,
        arch=wanted.arch or (arch if arch in form.targets else None),
    )
    bare = build(replace(other, tiles={"C": TileKeys()} if isinstance(form, Mma) else {}))
    if document.block and len(bare.trace.steps) != len(expanded.steps):
        raise Error("a block is compared step by step, so the other instruction needs the same k.")
    tiles = {"C": TileKeys(values="zeros")} if isinstance(form, Mma) else {}
    for matrix in bare.trace.matrices.all:
        if matrix.name in bare.inputs and (keys := expanded.tiles.get(matrix.name)):
            inside = {
                at: value
                for at, value in keys.edits.items()
                if all(map(int.__lt__, map(int, at.split(",")), matrix.shape, strict=True))
            }
            tiles[matrix.name] = TileKeys(values=keys.values, seed=keys.seed, edits=inside)
    return replace(other, tiles=tiles)


def _bound(document: Document) -> Document:
    variables.check_variables(document)
    document = replace(document, variables=variables.implied(document.steps) | document.variables)
    steps = []
    for at, keys in enumerate(document.steps):
        with blame("steps", at):
            steps.append(variables.bound(keys, document.variables))
    return replace(document, steps=tuple(steps))


def _run(document: Document, as_written: tuple[StepKeys, ...]) -> Runner:
    with blame("arch"):
        arch = None if document.arch is None else targets.read_arch(document.arch)
    forms: list[Form] = []
    for at, step in enumerate(document.steps):
        with blame("steps", at, "run"):
            forms.append(_find_step(step.run, arch))
            if not (common := frozenset.intersection(*(form.targets for form in forms))):
                raise Error(f"No architecture has both {forms[-1].short_name} and the instructions before it.")
    runner = Runner(document.tiles, arch or targets.nearest(common), _narrowest(document, forms))
    for at, (form, keys) in enumerate(zip(forms, document.steps, strict=True)):
        load_runners(form)
        with blame("steps", at):
            scope = variables.swept(as_written[at], document.variables) if document.variables else {}
            runner.ranged = (
                (variables.bound(as_written[at], document.variables, tuple(scope)), scope) if scope else None
            )
            if (written := run_step(form, keys, runner)) is not None:
                runner.registers.write(written)
    return runner


def _find_step(text: str, arch: int | None) -> Form:
    if not text.strip().lower().startswith("cvt."):
        return find(text, arch)
    return find_pack(text, arch)


def _narrowest(document: Document, forms: list[Form]) -> int:
    """The bits of the narrowest element, which is how finely identities are kept."""
    widths = [8, *(operand.dtype.bits for form in forms for operand in form.operands.values())]
    widths += [min(form.a.bits, 4 if form.sparse else 8) for form in forms if isinstance(form, Mma)]
    widths += [2 for form in forms if isinstance(form, SharedMove) and form.packed_bits]
    widths += [2 for form in forms if isinstance(form, Mma) and not form.operands and form.kind.endswith("f6f4")]
    for keys in document.tiles.values():
        with suppress(Error):  # reported where the tile is used
            widths.append(element_type(keys.dtype or "u8").bits)
    return min(widths)
