"""A scene's listing once it has been read: which instruction a view means, and that view as a scene's run."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from os.path import getsize

from msgspec.structs import replace

from mmaviz.analysis.listing import issuing, navigation
from mmaviz.analysis.listing.banks import banks
from mmaviz.analysis.listing.shown import Shown, address
from mmaviz.analysis.listing.waiting import waits
from mmaviz.analysis.verdict import Verdict
from mmaviz.errors import Error, quoted
from mmaviz.isa.spelling import find
from mmaviz.machine.trace import Trace
from mmaviz.sass.function import Function
from mmaviz.sass.instruction import Instruction
from mmaviz.sass.issues import Issue
from mmaviz.sass.latency import LATENCY
from mmaviz.sass.listing import Listing
from mmaviz.sass.matrices import matrix_form
from mmaviz.sass.timing import schedule
from mmaviz.scene.build import Run
from mmaviz.scene.code_scenes import refuse_others, waiting, wanted_arch
from mmaviz.scene.kept import current, keep, stamp
from mmaviz.scene.listings.fragments import fragments, has_fragments
from mmaviz.scene.listings.sources import COMPILED, listing_text
from mmaviz.scene.paths import located
from mmaviz.scene.schema import Address, Document, ListingKeys, ListingView, StepKeys, View, blame
from mmaviz.scene.views import check_views
lazy from mmaviz.analysis.listing import studies

FOR_MATRICES = ("fragments", "targets")
_QUICK_BYTES = 400_000
"""A listing of this size is read before a frame is missed."""


class ListingRun:
    def __init__(self, listing: Listing, keys: ListingKeys) -> None:
        self.listing, self.keys = listing, keys
        self._opening = lru_cache(64)(navigation.opening)
        self._schedule = lru_cache(4)(schedule)
        self._shown = lru_cache(8)(self._show)
        self._last: tuple[object, Run] | None = None

    def instruction(self, view: View) -> Instruction:
        with blame("view", "address"):
            given = [read_address(each) for each in (view.address, *(view.span or ())) if each is not None]
        with blame("view", "function"):
            function = self.listing.function(view.function, *given)
        with blame("view", "address"):
            if given:
                return function.at(given[0])
        matrices = filter(has_fragments, function.instructions) if view.show in FOR_MATRICES else iter(())
        return next(matrices, None) or self._opening(function)

    def number(self, function: Function) -> int:
        return self.listing.functions.index(function) + 1

    def showing(self, view: View) -> ListingView:
        return view.show or ("targets" if self.keys.ptx else "waits")

    def issues(self, view: View) -> list[Issue]:
        """Of the view's span, or else of the run around its instruction."""
        instruction = self.instruction(view)
        if not view.span:
            return self._schedule(*navigation.run_around(instruction), view.latency)
        with blame("view", "span"):
            first, last = (instruction.function.at(read_address(each)) for each in view.span)
            if not first.index <= instruction.index <= last.index:
                raise Error(f"The span must run forwards, and include {address(instruction)}.")
            if last.index - first.index >= navigation.LONGEST_RUN:
                raise Error(f"A span is limited to {navigation.LONGEST_RUN:,} instructions.")
        return self._schedule(first, last, view.latency)

    def at(self, document: Document, view: View) -> Run:
        instruction = self.instruction(view)
        if view.span:
            self.issues(view)  # refuses a bad one, whichever view is shown
        place = View(
            function=self.number(instruction.function),
            address=instruction.address,
            span=view.span,
            latency=view.latency,
        )
        if not self._last or self._last[0] != (self.showing(view), place):
            shown, trace = self._shown(self.showing(view), place)
            steps = (StepKeys(run=trace.steps[0].form.name),)
            run = Run(replace(document, steps=steps), trace, {}, None, steps, listing=self, shown=shown)
            self._last = (self.showing(view), place), run
        return self._last[1]

    def _show(self, show: ListingView, view: View) -> tuple[Shown, Trace]:
        instruction = self.instruction(view)
        if show == "waits":
            shown: Shown = waits(instruction)
        elif show == "banks":
            shown = banks(instruction, self.issues(view))
        elif show == "timeline":
            shown = issuing.timeline(instruction, self.issues(view), view.latency or LATENCY)
        else:
            with blame("view", "show"):
                if show == "fragments":
                    found = fragments(instruction)
                    evidence = f"Layouts {found.trace.steps[0].form.layout_evidence}."
                    said = Verdict("plain", f"{found.headline}.", found.detail, evidence)
                    return Shown(instruction=instruction, said=said, marked=found.marked), found.trace
                shown = self._study(show, instruction)
        return shown, shown.trace()

    def _study(self, show: ListingView, instruction: Instruction) -> Shown:
        if show == "bandwidth":
            return studies.bandwidth(instruction)
        if not self.keys.ptx and not has_fragments(instruction):
            raise Error(f"{instruction.name} is not a matrix instruction, so its PTX is not known.")
        form = find(self.keys.ptx) if self.keys.ptx else matrix_form(instruction)
        return studies.targets(instruction, form)


def read_address(given: Address) -> int:
    """A text is hexadecimal, as listings print it."""
    try:
        return given if isinstance(given, int) else int(given.strip(" /*"), 16)
    except ValueError:
        raise Error(f"{quoted(given)} is no address, such as 0x02a0.") from None


def known(document: Document) -> ListingRun | None:
    found = current("listing", (document.listing, document.arch))
    return found if isinstance(found, ListingRun) else None


def read(document: Document, cancelled: Callable[[], bool] = lambda: False) -> ListingRun:
    keys, arch = document.listing, wanted_arch(document)
    assert keys
    if not (found := known(document)):
        stamps = {located(keys.file): stamp(located(keys.file))} if keys.file else {}
        with blame("listing"):
            listing = Listing(listing_text(keys, arch, cancelled))
        if arch and not any(each.arch in (None, arch) for each in listing.functions):
            with blame("arch"):
                raise Error(f"The listing is for sm_{listing.functions[0].arch}, not sm_{arch}.")
        listing.functions = [each for each in listing.functions if not arch or each.arch in (None, arch)]
        for function in listing.functions:
            function.arch = function.arch or arch
        keep("listing", (keys, document.arch), stamps, found := ListingRun(listing, keys))
    return found


def _is_slow(keys: ListingKeys) -> bool:
    with suppress(OSError, ValueError):
        if keys.file:
            return keys.file.lower().endswith(COMPILED) or getsize(located(keys.file)) > _QUICK_BYTES
    return len(keys.text or "") > _QUICK_BYTES


def listing_scene(document: Document, wait: bool) -> Run:
    refuse_others(document, "listing")
    if not wait and document.listing and _is_slow(document.listing) and not known(document):
        return waiting(document)
    listing = read(document)
    check_views(document, lambda view: listing.at(document, view).trace)
    return listing.at(document, document.view)
