"""Runs a scene's steps on the machine."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from mmaviz.analysis.selection import read_selection
from mmaviz.errors import Error
from mmaviz.isa import targets
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import SharedMove
from mmaviz.isa.spelling import find
from mmaviz.isa.types import element_type
from mmaviz.machine.trace import MultiplyStep, Trace
from mmaviz.scene.defaults import ADDRESS_KEYS, expand
from mmaviz.scene.runner import Runner, run_step
from mmaviz.scene.schema import Document, SceneError, TileKeys, View, blame
from mmaviz.scene.steps import load_runners
from mmaviz.words import count


class Run(Struct, frozen=True, eq=False):
    """A scene with its steps written out, and their trace."""

    expanded: Document
    trace: Trace
    inputs: dict[str, str]
    """The tile of each matrix that has its values from one."""
    other: "Run | None" = None
    """What the scene is compared with."""

    def counterpart(self, index: int) -> int:
        """The step of `other` to show beside this one: the same, or else its first multiply."""
        steps = self.other.trace.steps if self.other else []
        if len(steps) == len(self.trace.steps):
            return index
        return next((at for at, step in enumerate(steps) if isinstance(step, MultiplyStep)), 0)


def build(document: Document) -> Run:
    expanded = expand(document)
    try:
        runner = _run(expanded)
    except SceneError as error:
        if document.instruction is None or error.path[:1] != ("steps",):
            raise
        raise SceneError(str(error), error.path[-1:] if error.path[-1] in ADDRESS_KEYS else ("instruction",)) from None
    check_view(document.view, runner.machine.trace)
    inputs = {matrix.name: name for name, matrix in runner.tiles.matrices.items()}
    try:
        other = build(_compared(document, expanded, runner.arch)) if document.compare else None
    except Error as error:
        raise SceneError(f"In the comparison: {error}", ("compare",)) from None
    return Run(expanded, runner.machine.trace, inputs, other)


def check_view(view: View, trace: Trace) -> None:
    with blame("view", "step"):
        if view.step > len(trace.steps):
            raise Error(f"The view is of step {view.step}, but the scene has {count(len(trace.steps), 'step')}.")
    with blame("view", "select"):
        if view.select:
            read_selection(view.select, trace)


def _compared(document: Document, expanded: Document, arch: int) -> Document:
    """Another instruction gets the values of the tiles of the same names, as far as it has those elements."""
    wanted = document.compare
    if wanted is None or wanted.instruction is None:
        if wanted is None or wanted.arch is None:
            raise Error("give an 'instruction', an 'arch' or both.")
        return replace(document, arch=wanted.arch, compare=None, view=View())
    form = find(wanted.instruction)
    other = Document(
        format=document.format,
        instruction=wanted.instruction,
        arch=wanted.arch or (arch if arch in form.targets else None),
    )
    bare = build(replace(other, tiles={"C": TileKeys()} if isinstance(form, Mma) else {}))
    tiles = {"C": TileKeys(values="zeros")} if isinstance(form, Mma) else {}
    for matrix in bare.trace.matrices.all:
        if matrix.name in bare.inputs and (keys := expanded.tiles.get(matrix.name)):
            inside = {
                at: value
                for at, value in keys.edits.items()
                if all(map(int.__lt__, map(int, at.split(",")), matrix.shape))
            }
            tiles[matrix.name] = TileKeys(values=keys.values, seed=keys.seed, edits=inside)
    return replace(other, tiles=tiles)


def _run(document: Document) -> Runner:
    with blame("arch"):
        arch = None if document.arch is None else targets.read_arch(document.arch)
    forms: list[Form] = []
    for at, step in enumerate(document.steps):
        with blame("steps", at, "run"):
            forms.append(find(step.run, arch))
            if not (common := frozenset.intersection(*(form.targets for form in forms))):
                raise Error(f"No architecture has both {forms[-1].short_name} and the instructions before it.")
    runner = Runner(document.tiles, arch or targets.nearest(common), _narrowest(document, forms))
    for at, (form, keys) in enumerate(zip(forms, document.steps, strict=True)):
        load_runners(form)
        with blame("steps", at):
            if (written := run_step(form, keys, runner)) is not None:
                runner.registers.write(written)
    return runner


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
