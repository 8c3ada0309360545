"""Splits C into tokens that remember where the user wrote them."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from mmaviz.errors import Error, quoted
from mmaviz.words import plain

_TOKEN = re.compile(
    r"""[ ]*+(?:(?P<space>\\[ \t]*\n|\\(?=\s)|[^\S\n]+|/\*.*?\*/)
    |(?P<newline>\n)|(?P<comment>//)|(?P<unclosed>/\*)
    |(?P<name>(?:thread|block|grid)(?:Idx|Dim)\s*\.\s*[xyz]\b|[A-Za-z_]\w*(?:::[A-Za-z_]\w*)*)
    |(?P<number>\.?\d(?:'?\w|\.)*)|(?P<string>"(?:[^"\\]|\\.)*")
    |(?P<mark><<=|>>=|[-+*/%&|^<>=!]=|<<|>>|&&|\|\||\+\+|--|->|\#\#|.))""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)


class Token(Struct, frozen=True, gc=False):
    kind: Literal["name", "number", "string", "mark", "newline", "end"]
    text: str
    at: int


def tokenize(text: str, comment_end: re.Pattern[str] | None = None) -> list[Token]:
    """A `//` comment runs to the end of its line, or to the first match of `comment_end`."""
    code, origins = _plain_code(text)
    tokens, at = [], 0
    while match := _TOKEN.match(code, at):
        start, at = match.span(match.lastindex or 0)
        match kind := match.lastgroup:
            case "mark" | "number" | "string" | "newline":
                tokens.append(Token(kind, code[start:at], origins[start]))
            case "comment":
                end = (comment_end or re.compile("\n")).search(code, at)
                at = end.start() if end else len(code)
            case "unclosed":
                raise syntax_error(text, origins[start], "this comment is never closed")
            case "name":
                tokens.append(Token(kind, "".join(match[0].split()), origins[start]))
    return [*tokens, Token("end", "", len(text.rstrip()))]


def _plain_code(text: str) -> tuple[str, Sequence[int]]:
    """The text without typography, and where each of its characters came from."""
    if text.isascii() and "\r" not in text:
        return text, range(len(text))
    replaced = {each: " " if each.isspace() and each not in "\r\n" else plain(f"({each})")[1:-1] for each in set(text)}
    return "".join(map(replaced.__getitem__, text)), [at for at, each in enumerate(text) for _ in replaced[each]]


def position(text: str, at: int) -> str:
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    return f"line {line}, column {column}" if "\n" in text.rstrip() else f"column {column}"


def syntax_error(text: str, at: int, cause: str) -> Error:
    line = text.split("\n")[text.count("\n", 0, at)]
    return Error(f"{quoted(line)} is not valid C at {position(text, at)}: {cause}.")
