"""Shows what the user asks for: by the search box, the catalogue, the gallery or the clipboard."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtGui import QGuiApplication

from mmaviz.analysis.selection import looks_like_selection, read_selection
from mmaviz.app.options import options_of
from mmaviz.app.search import is_listing
from mmaviz.errors import Error
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.spelling import find
from mmaviz.isa.targets import read_arch
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import MoveStep, MultiplyStep, Step
from mmaviz.scene.blocks import split_block
from mmaviz.scene.build import Run, build
from mmaviz.scene.defaults import ADDRESS_KEYS
from mmaviz.scene.edits import with_view
from mmaviz.scene.gallery import gallery
from mmaviz.scene.opening import KERNELS, LISTINGS, Opened, open_target
from mmaviz.scene.pasting import with_code
from mmaviz.scene.reading import DESCRIPTOR, document_for, layout_document, split_arch, split_formula
from mmaviz.scene.schema import FORMAT, Document, ListingKeys, View
from mmaviz.words import plain
lazy from mmaviz.app.catalogue_dialog import CatalogueDialog
lazy from mmaviz.app.gallery_dialog import GalleryDialog
lazy from mmaviz.app.questions import settle
lazy from mmaviz.isa.names import hints

if TYPE_CHECKING:
    from mmaviz.app.window import Window

_FORMULA_KEYS = "dtype", "variables", *ADDRESS_KEYS


class Requests:
    def __init__(self, window: Window) -> None:
        self.window, self.session = window, window.session

    def ask(self, text: str) -> None:
        with self.session.refusing():
            self._answer(plain(text))
        if not self.session.problem:
            self.window.toolbar.show_subject()
            self.window.canvas.setFocus()

    def browse(self) -> None:
        dialog = CatalogueDialog(self.window)
        dialog.chosen.connect(self.ask)
        dialog.open()

    def show_gallery(self) -> None:
        dialog = GalleryDialog(self.window, self.window.theme)
        dialog.chosen.connect(self.window.documents.open)
        dialog.open()

    def paste_listing(self) -> None:
        self._show_listing(ListingKeys(text=QGuiApplication.clipboard().text()))

    def show_sass(self) -> None:
        """Of the kernel, or else of the step's instruction."""
        if kernel := self.session.document.kernel:
            keys = ListingKeys(file=kernel.file, defines=kernel.defines, includes=kernel.includes)
            self._show_listing(keys, self.session.trace.arch)
        elif not self.session.document.listing:
            self._show_listing(ListingKeys(ptx=self.session.step.form.name))

    def _show_listing(self, keys: ListingKeys, arch: int | None = None) -> None:
        document = Document(format=FORMAT, listing=keys, arch=arch)
        with self.session.refusing():
            self.window.documents.show(Opened(document, build(document, wait=False)))

    def _answer(self, text: str) -> None:
        session = self.session
        if looks_like_selection(text):
            read_selection(text, session.trace)
            session.look(select=text)
        elif text.lower() in gallery() or text.lower().endswith(KERNELS + LISTINGS):
            self.window.documents.show(open_target(text, wait=False))
        elif is_listing(text):
            self._show_listing(ListingKeys(text=text.replace(";", ";\n")))
        elif DESCRIPTOR.fullmatch(text):
            self._descriptor(text)
        elif layout := layout_document(text):
            if settled := settle(self.window, layout):
                self._look_up("layout", settled)
        else:
            instruction, code = split_formula(text)
            if instruction or not code:
                self._pick(instruction, code)
            elif target := self.window.bars.address.target():
                session.edit("formula", with_view(with_code(session.document, target[0], code), step=target[0] + 1))
            else:
                raise Error(f"Name a load or store before the formula, as in: ldmatrix.x4 {code[:80]}")

    def _descriptor(self, text: str) -> None:
        """It goes to the step on view, if that reads descriptors of its kind."""
        session = self.session
        step, for_tcgen05 = session.step, bool(int(text.rstrip("uUlL"), 16) >> 46 & 1)
        if (
            not session.document.is_of_code
            and isinstance(step, MultiplyStep)
            and "b" in step.stored
            and for_tcgen05 != bool(step.registers)
        ):
            options = options_of(session.document, session.run, session.index)
            session.edit("descriptor", next(each for each in options if each.name == "B descriptor").change(text))
        else:
            self._look_up("descriptor", document_for(text, None))

    def _pick(self, text: str, code: str | None) -> None:
        text, named = split_arch(text)
        text, block = split_block(text)
        old, form = self.session.document, find(text)
        # A CuTe atom or an asm block may also say where A comes from.
        name = text if isinstance(form, Mma) and form.threads > WARP and hints(text) else form.short_name
        is_own = old.instruction and not old.title
        arch = old.arch if is_own and old.arch and read_arch(old.arch) in form.targets else None
        view = View(color=old.view.color) if not old.title else View()
        document = Document(format=FORMAT, instruction=name, block=block, arch=named or arch, view=view)
        if code:
            document = with_code(document, 0, code)
        elif is_own and not old.tiles and _takes_same_addresses(self.session.trace.steps, form):
            with suppress(Error):
                build(own := replace(document, **{key: getattr(old, key) for key in _FORMULA_KEYS}))
                document = own
        self._look_up(form.short_name, document)

    def _look_up(self, what: str, document: Document) -> None:
        """Undo brings back what was on view, so only writing that the user might miss is asked about."""
        session = self.session
        session.settling.emit()

        def show(run: Run) -> None:
            if not session.has_unsaved_writing or self.window.documents.may_discard():
                session.look_up(what, document, run)

        session.run_then(document, show, lambda error: session.refuse(str(error)))


def _takes_same_addresses(steps: Sequence[Step], form: Form) -> bool:
    """As ldmatrix.x4 and stmatrix.x2 do, or two widths of ld.shared."""
    return any(isinstance(step, MoveStep) and type(step.form) is type(form) for step in steps)
