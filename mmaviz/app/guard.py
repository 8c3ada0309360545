"""Keeps an exception in an event handler from ending the process, and the user's scene with it."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any


def guarded[Widget: type](widget: Widget) -> Widget:
    """PySide 6.12 crashes on some exceptions that leave an overridden handler, so none may leave."""
    for name, handler in list(vars(widget).items()):
        if name.endswith("Event") or name == "event":
            setattr(widget, name, _reporting(handler))
    return widget


def _reporting(handler: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    @wraps(handler)
    def handle(self: Any, event: Any) -> Any:
        try:
            return handler(self, event)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return False

    return handle
