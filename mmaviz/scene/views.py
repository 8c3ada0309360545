"""Whether a view fits a trace, and which step it shows."""

from collections.abc import Callable

from mmaviz.analysis.links import related_multiply
from mmaviz.analysis.selection import read_selection
from mmaviz.errors import Error, unknown
from mmaviz.machine.trace import Trace
from mmaviz.scene.schema import KERNEL_VIEW, LISTING_VIEW, Document, SceneError, View, blame
from mmaviz.words import count
lazy from mmaviz.scene.spots import check_spots


def shown_step(trace: Trace, view: View) -> int:
    """The index of the step on view. An operand that the step lacks is looked for in its multiply."""
    index = view.step - 1
    if view.operand is None or view.operand in trace.steps[index].roles:
        return index
    if multiply := related_multiply(trace, index):
        return trace.steps.index(multiply)
    raise unknown(f"operand of {trace.steps[index].form.short_name}:", view.operand, trace.steps[index].roles)


def check_views(document: Document, trace_at: Callable[[View], Trace]) -> None:
    for view in () if document.listing else (document.view, *document.shots):
        _refuse_keys(view, LISTING_VIEW, "listing")
    for at, shot in enumerate(document.shots):
        try:
            check_view(shot, trace := trace_at(shot))
            with blame("view", "operand"):
                shown_step(trace, shot)
        except SceneError as error:
            raise SceneError(f"Shot {at + 1}: {error}", ("shots", at, *error.path[1:])) from None
    check_view(document.view, trace_at(document.view))


def check_view(view: View, trace: Trace) -> None:
    if trace.warp is None:
        _refuse_keys(view, KERNEL_VIEW, "kernel")
    if view.zoom or view.callouts:
        with blame("view"):
            check_spots(view, trace)
    with blame("view", "step"):
        if view.step > len(trace.steps):
            raise Error(f"The view is of step {view.step}, but the scene has {count(len(trace.steps), 'step')}.")
    with blame("view", "select"):
        if view.select:
            read_selection(view.select, trace)


def _refuse_keys(view: View, keys: tuple[str, ...], owner: str) -> None:
    for key in keys:
        if getattr(view, key) is not None:
            raise SceneError(f"'{key}' goes only with a scene that has a '{owner}'.", ("view", key))
