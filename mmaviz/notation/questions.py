"""The questions that a reader asks where a paste does not settle its meaning."""

from collections.abc import Iterable, Mapping

from mmaviz.errors import unknown
from mmaviz.notation.read import Ambiguous
from mmaviz.words import listed


def which_shape(reason: str, shapes: Iterable[tuple[int, int]]) -> Ambiguous:
    choices: dict[str, dict[str, object]] = {f"{shape[0]}×{shape[1]}": {"shape": shape} for shape in shapes}
    return Ambiguous(f"{reason} Give the tile's shape.", choices)


def which_type(reason: str) -> Ambiguous:
    return Ambiguous(f"{reason} Give a dtype.", {name: {"dtype": name} for name in ("f16", "e4m3", "f32")})


def chosen_part[T](parts: Mapping[str, T], part: str | None) -> T:
    """The one that `part` names, in any letter case, or the only one."""
    if part is None and len(parts) == 1:
        return next(iter(parts.values()))
    if part is None:
        message = f"The text holds {len(parts)} layouts. Give the part: {listed(list(parts), 'or')}."
        raise Ambiguous(message, {name: {"part": name} for name in parts})
    for name in (part, *parts):
        if name in parts and name.lower() == part.lower():
            return parts[name]
    raise unknown("part", part, parts)
