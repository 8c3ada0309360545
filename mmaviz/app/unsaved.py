"""Tells work that a user would miss from looking around, or picking an instruction."""

from typing import NamedTuple

from msgspec.structs import replace

from mmaviz.scene.edits import with_view
from mmaviz.scene.schema import KERNEL_VIEW, LISTING_VIEW, Document


class Draft(NamedTuple):
    """Text in the editor that does not run."""

    document: Document
    """The last that did, without its view."""
    text: str
    fault: str


def is_work(document: Document, on_disk: Document, has_file: bool) -> bool:
    """Whether the two differ in a way that closing would lose."""
    now, saved = (
        with_view(each, step=1, time=None, select=None, zoom=None, **dict.fromkeys(KERNEL_VIEW + LISTING_VIEW))
        for each in (document, on_disk)
    )
    if now.shots:
        now = replace(now, view=saved.view)
    if (now.view.caption, now.view.callouts) != (saved.view.caption, saved.view.callouts):
        return True
    if has_file:
        return now != saved
    bare = Document(
        format=now.format,
        instruction=now.instruction,
        block=now.block,
        arch=now.arch,
        compare=now.compare,
        layout=now.layout,
        kernel=now.kernel if now.kernel and now.kernel.args is None else None,
        view=now.view,
    )
    return now != bare and any(
        getattr(now, key) != getattr(saved, key)
        for key in now.__struct_fields__
        if key not in ("view", "arch", "compare")
    )


def writing(document: Document) -> object:
    values = {name: keys.edits for name, keys in document.tiles.items() if keys.edits}
    chain = [keys.run for keys in document.steps] if len(document.steps) > 1 else []
    launch = document.kernel and document.kernel.args
    return document.shots, document.view.caption, document.view.callouts, values, chain, launch
