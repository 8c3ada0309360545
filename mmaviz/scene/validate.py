"""Turns plain keys into a document, with errors in the scene's own words."""

import re
from datetime import date
from typing import Any

import msgspec

from mmaviz.errors import quoted
from mmaviz.scene.schema import (
    COLOR_MODES,
    FORMAT,
    LABEL_MODES,
    LISTING_VIEWS,
    PANELS,
    ArgumentKeys,
    Callout,
    Comparison,
    Document,
    KernelKeys,
    KeyPath,
    LayoutKeys,
    ListingKeys,
    SceneError,
    StepKeys,
    TileKeys,
    Variable,
    View,
)

_SECTIONS: dict[object, type[msgspec.Struct]] = {
    "tiles": TileKeys,
    "steps": StepKeys,
    "view": View,
    "shots": View,
    "layout": LayoutKeys,
    "variables": Variable,
    "compare": Comparison,
    "kernel": KernelKeys,
    "listing": ListingKeys,
}
_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,23}"
_CHOICES = {
    "color": COLOR_MODES,
    "label": LABEL_MODES,
    "panels": PANELS,
    "show": LISTING_VIEWS,
    "operand": "abcd",
    "swizzle": ("0", "32", "64", "128"),
    "fill": ("zero", "nan"),
    "a_in": ("registers", "shared"),
}
_TYPE_WORDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "array": "a list",
    "object": "keys and values",
    "bool": "true or false",
    "null": "nothing",
}


def read_keys(keys: object) -> Document:
    if not isinstance(keys, dict) or "format" not in keys:
        raise SceneError(f"A scene starts with the line 'format: {FORMAT}'.", ())
    if keys["format"] == str(FORMAT):
        keys = {**keys, "format": FORMAT}
    if keys["format"] != FORMAT:
        newer = isinstance(keys["format"], int) and keys["format"] > FORMAT
        advice = "It was saved by a newer mmaviz: upgrade to open it." if newer else f"Write 'format: {FORMAT}'."
        raise SceneError(f"This mmaviz reads format {FORMAT}, not {quoted(keys['format'])}. {advice}", ("format",))
    keys = {
        key: str(value) if key == "title" and isinstance(value, int | float | date) else value
        for key, value in keys.items()
    }
    tiles = keys.get("tiles")
    # msgspec's paths do not name a mapping's keys, so each tile is checked by itself first.
    for name, tile in tiles.items() if isinstance(tiles, dict) else ():
        if not re.fullmatch(_NAME, str(name)):
            raise SceneError(f"The tile name {quoted(name)} must be a C name of up to 24 characters.", ("tiles", name))
        _convert(tile, TileKeys, ("tiles", name))
    arguments = kernel.get("args") if isinstance(kernel := keys.get("kernel"), dict) else None
    for name, argument in arguments.items() if isinstance(arguments, dict) else ():
        if not re.fullmatch(_NAME, str(name)):
            raise SceneError(
                f"The label {quoted(name)} must be a C name of up to 24 characters.", ("kernel", "args", name)
            )
        if isinstance(argument, dict):
            _convert(argument, ArgumentKeys, ("kernel", "args", name))
    document: Document = _convert(keys, Document, ())
    return document


def write_keys(document: Document) -> dict[str, Any]:
    keys: dict[str, Any] = msgspec.to_builtins(document)
    if not keys.get("view"):
        keys.pop("view", None)
    return keys


def _convert(keys: object, kind: type[msgspec.Struct], root: KeyPath) -> Any:
    try:
        return msgspec.convert(keys, kind)
    except msgspec.ValidationError as error:
        message, _, where = str(error).rpartition(" - at ") if " - at " in str(error) else (str(error), "", "")
    path = root + tuple(int(index) if index else key for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", where))
    key = next((part for part in reversed(path) if isinstance(part, str)), "scene")
    if stray := re.fullmatch(r"Object contains unknown field `(.*)`", message, re.DOTALL):
        section = Callout if key == "callouts" else _SECTIONS.get(path[0] if path else None, Document)
        section = ArgumentKeys if "args" in path else section
        known = ", ".join(field.encode_name for field in msgspec.structs.fields(section))
        raise SceneError(f"Unknown key {quoted(stray[1])}. The keys here are: {known}.", (*path, stray[1]))
    if missing := re.fullmatch(r"Object missing required field `(.*)`", message):
        raise SceneError(f"The key '{missing[1]}' is missing.", path)
    if message.startswith("Invalid enum value") and key in _CHOICES:
        raise SceneError(f"Unknown {key} {message[19:80]}. Choose from: {', '.join(_CHOICES[key])}.", path)
    wording = re.sub(r"`([^`]*)`", lambda match: _in_words(match[1]), message)
    raise SceneError(f"'{key}': {wording[0].lower()}{wording[1:]}.", path)


def _in_words(types: str) -> str:
    names = types.split(" | ")
    return " or ".join(_TYPE_WORDS.get(name, name) for name in names if name != "null" or len(names) == 1)
