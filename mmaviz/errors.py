"""The one exception that a user's input can cause."""

from collections.abc import Iterable


class Error(Exception):
    """Bad input. The message names the cause and is fit to show as it is."""


def unknown(what: str, name: object, known: Iterable[str]) -> Error:
    """The error for a name that is not among the known ones; it lists them."""
    return Error(f"Unknown {what} {quoted(name)}. Choose from: {', '.join(known) or 'none so far'}.")


def quoted(value: object, limit: int = 90) -> str:
    """A user's text, cut short enough for a message."""
    text = " ".join(str(value).split())
    return f"'{text}'" if len(text) <= limit else f"'{text[:limit]}…'"
