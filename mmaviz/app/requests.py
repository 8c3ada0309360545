"""Works out what a text in the search box asks for, and does it."""

from collections.abc import Callable

from msgspec.structs import replace

from mmaviz.analysis.selection import looks_like_selection, read_selection
from mmaviz.app.options import options_of
from mmaviz.app.session import Session
from mmaviz.errors import Error
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import SharedMove
from mmaviz.isa.spelling import find
from mmaviz.isa.targets import read_arch
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import MultiplyStep
from mmaviz.scene.blocks import split_block
from mmaviz.scene.build import build
from mmaviz.scene.edits import with_formulas
from mmaviz.scene.gallery import gallery
from mmaviz.scene.opening import DESCRIPTOR, Opened, open_target, split_formula
from mmaviz.scene.schema import FORMAT, Document, View
from mmaviz.words import plain


def answer(session: Session, text: str, formula_step: int | None, may_discard: Callable[[], bool]) -> None:
    """Raises where the text makes no sense. `formula_step` is the step that a lone formula would go to."""
    text = plain(text)
    if looks_like_selection(text):
        read_selection(text, session.trace)
        session.look(select=text)
    elif text.lower() in gallery():
        if may_discard():
            session.open(open_target(text))
    elif DESCRIPTOR.fullmatch(text):
        step = session.step
        if (
            isinstance(step, MultiplyStep)
            and "b" in step.stored
            and (int(text.rstrip("uUlL"), 16) >> 46 & 1) != bool(step.registers)
        ):
            option = next(
                each for each in options_of(session.document, session.run, session.index) if each.name == "B descriptor"
            )
            session.edit("descriptor", option.change(text))
        elif (opened := open_target(text)) and may_discard():
            session.open(opened)
    else:
        instruction, formula = split_formula(text)
        if instruction or not formula:
            _pick(session, instruction, formula, may_discard)
        elif formula_step is None:
            raise Error(f"Name a load or store before the formula, as in: ldmatrix.x4 {formula[:80]}")
        else:
            session.edit(
                "formula",
                with_formulas(session.document, formula_step, index=formula, address=None, row=None, column=None),
            )


def _pick(session: Session, text: str, formula: str | None, may_discard: Callable[[], bool]) -> None:
    from mmaviz.isa.names import hints

    text, block = split_block(text)
    old, form = session.document, find(text)
    # A CuTe atom or an asm block may also say where A comes from.
    name = text if isinstance(form, Mma) and form.threads > WARP and hints(text) else form.short_name
    arch = old.arch if old.instruction and not old.title and old.arch and read_arch(old.arch) in form.targets else None
    view = View(color=old.view.color) if not old.title else View()
    document = Document(format=FORMAT, instruction=name, block=block, arch=arch, index=formula, view=view)
    if (
        session.unsaved
        and old.instruction
        and not old.tiles
        and isinstance(form, SharedMove)
        and not session.opened.path
    ):
        # A formula of the user's own goes along to the next load or store.
        kept = (
            document
            if formula
            else replace(document, dtype=old.dtype, index=old.index, address=old.address, active=old.active)
        )
        if session.edit(form.short_name, kept):
            return
    build(document)
    if may_discard():
        if session.opened.path or session.opened.original:
            bare = replace(document, index=None)
            session.open(Opened(bare, build(bare)))
        session.edit(form.short_name, document)
