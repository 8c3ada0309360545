"""A scene as a tour: a list of shots, each a whole view."""

from mmaviz.scene.schema import Document, View


def shot_views(document: Document) -> list[View]:
    """A scene without shots is a tour of its one view."""
    return list(document.shots or (document.view,))
