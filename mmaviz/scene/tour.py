"""A scene as a tour: a list of shots, each a whole view."""

from msgspec.structs import replace

from mmaviz.errors import Error
from mmaviz.scene.schema import MAX_SHOTS, Document, View
from mmaviz.words import count


def shot_views(document: Document) -> list[View]:
    """A scene without shots is a tour of its one view."""
    return list(document.shots or (document.view,))


def at_shot(document: Document, number: int) -> Document:
    """The scene as that shot shows it, without the others. Shots count from 1."""
    views = shot_views(document)
    if not 1 <= number <= len(views):
        raise Error(f"There is no shot {number}: the scene has {count(len(views), 'shot')}.")
    return replace(document, view=views[number - 1], shots=document.shots[number - 1 : number])


def with_shots(document: Document, start: int, stop: int, *views: View) -> Document:
    """With `views` in place of shots[start:stop]; the first of them, or else a neighbour, is on view."""
    shots = (*document.shots[:start], *views, *document.shots[stop:])
    if len(shots) > MAX_SHOTS:
        raise Error(f"A tour has at most {MAX_SHOTS} shots.")
    view = shots[min(start, len(shots) - 1)] if shots else without_words(document.view)
    return replace(document, shots=shots, view=view)


def without_words(view: View) -> View:
    return replace(view, caption=None, callouts=(), play=False)


def hold_seconds(view: View) -> float:
    """How long a shot rests when a tour plays through: the time to read its words."""
    return max(3.0, sum(map(len, (view.caption or "", *(each.text for each in view.callouts)))) / 22)
