"""Parses CuTe as it is printed, as C++ declares it and as the Python DSL builds it."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from mmaviz.errors import Error, quoted
from mmaviz.isa.types import ElementType
from mmaviz.notation.cute_algebra import CuteLayout, Pointer, strided
from mmaviz.notation.cute_calls import MAX_DEPTH, NeedsType, Prefix, Value, as_nest, call, composed, nest_of

MAX_LENGTH = 20_000

_NOISE = re.compile(
    r"//[^\n]*|/\*.*?\*/|[`\"\\]|^[ \t]*(?:[+|][-+| \d]*$|# [^\n]*)|\b[A-Za-z]\w*(?:::|\.)(?=[A-Za-z_])(?!value)"
    r"|::value\b|\b(?:using|static|constexpr|const|typename|inline)\b|\b(?:stride|order)\s*=(?=\s*\()",
    re.DOTALL | re.MULTILINE,
)
_GRID_HEADER = re.compile(r"^[ \d]+\n(?= *\+-)|^ *\d+ +\|[^\n]*", re.MULTILINE)
_TOKEN = re.compile(
    r"(?P<pointer>_?(?:[sgrt]mem_)?ptr\[(?P<bits>\d{1,3})b\](?:\((?:unset|(?P<address>0x[0-9a-fA-F]{1,16}))\))?)"
    r"|(?P<number>_?-(?<=_-)\d+|_?\d+)[uUlL]*|(?P<o>o(?![A-Za-z]))|(?P<name>[A-Za-z_]\w*)|\S"
)
_CLOSERS = {"(": ")", "<": ">", "{": "}"}
_OPERATORS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": lambda x, y: abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)},
)


class _Token(NamedTuple):
    text: str
    at: int
    kind: str | None = None
    value: Value = 0


def parse(text: str, dtype: ElementType | None = None, span: tuple[int, int] | None = None) -> dict[str, Value]:
    """The statements in that span of the text that no later one uses, by the name that each declares."""
    if len(text) > MAX_LENGTH:
        raise Error(f"A CuTe layout is limited to {MAX_LENGTH:,} characters.")
    return _Parser(text, dtype, span or (0, len(text))).statements()


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


class _Parser:
    def __init__(self, text: str, dtype: ElementType | None, span: tuple[int, int]) -> None:
        self.text, self.dtype, self.next = text, dtype, 0
        self.declared: dict[str, Value] = {}
        self.unused: dict[str, Value] = {}
        code = _NOISE.sub(_blank, _GRID_HEADER.sub(_blank, text))
        self.tokens = [*map(self.token, _TOKEN.finditer(code, *span)), _Token("", span[1])]
        self.check_brackets()

    def token(self, match: re.Match[str]) -> _Token:
        value: Value = 0
        if match["pointer"]:
            value = Prefix(pointer=Pointer(int(match["bits"]), int(match["address"] or "0", 16)))
        elif match["number"]:
            if len(match["number"]) > 18:
                raise self.fault(match.start(), "The number is too large.")
            value = int(match["number"].lstrip("_"))
        return _Token(match[0], match.start(), match.lastgroup, value)

    def fault(self, at: int, cause: str) -> Error:
        line, column = self.text.count("\n", 0, at) + 1, at - self.text.rfind("\n", 0, at)
        place = f"line {line}, column {column}" if "\n" in self.text else f"column {column}"
        return Error(f"{quoted(self.text, 60)} is not a layout: the fault is at {place}. {cause}")

    def check_brackets(self) -> None:
        """Also bounds the parser's recursion."""
        opened: list[_Token] = []
        for token in self.tokens:
            if token.text in _CLOSERS:
                opened.append(token)
                if len(opened) > MAX_DEPTH:
                    raise self.fault(token.at, f"A layout may nest {MAX_DEPTH} deep.")
            elif token.text in _CLOSERS.values() and (not opened or _CLOSERS[opened.pop().text] != token.text):
                raise self.fault(token.at, f"The brackets do not match: nothing opens this '{token.text}'.")
        if opened:
            raise self.fault(opened[-1].at, f"The brackets do not match: this '{opened[-1].text}' is never closed.")

    def peek(self, ahead: int = 0) -> _Token:
        return self.tokens[min(self.next + ahead, len(self.tokens) - 1)]

    def take(self, text: str) -> bool:
        found = self.peek().text == text
        self.next += found
        return found

    def expected(self, what: str) -> Error:
        token = self.peek()
        return self.fault(token.at, f"Expected {what}, not {quoted(token.text) if token.text else 'the end'}.")

    def at(self, token: _Token, compute: Callable[[], Value]) -> Value:
        try:
            return compute()
        except NeedsType:
            raise
        except Error as error:
            raise self.fault(token.at, str(error)) from None

    def statements(self) -> dict[str, Value]:
        while self.peek().text:
            name = self.declared_name() or f"layout {len(self.declared) + 1}"
            self.declared[name] = self.unused[name] = self.expression()
            # A printed tensor ends in a colon.
            ended = self.take(";") or self.take(":") or not self.peek().text
            if not ended and "\n" not in self.text[self.peek(-1).at : self.peek().at]:
                raise self.expected("':', 'o' or the end")
        return self.unused

    def declared_name(self) -> str | None:
        """Takes `auto name =`, or the `name:` of a labelled print."""
        words = 0
        while self.peek(words).kind == "name":
            words += 1
        if not words or self.peek(words).text not in ("=", ":"):
            return None
        self.next += words + 1
        return self.peek(-2).text

    def expression(self) -> Value:
        first, parts = self.peek(), [self.layout()]
        while self.take("o") or self.peek().kind == "pointer":
            parts.append(self.layout())
        return parts[0] if len(parts) == 1 else self.at(first, lambda: composed(parts))

    def layout(self) -> Value:
        shape, colon = self.arithmetic(), self.peek()
        if isinstance(shape, CuteLayout) or not self.take(":"):
            return shape
        stride = self.arithmetic()
        return self.at(colon, lambda: strided(as_nest(shape), as_nest(stride)))

    def arithmetic(self, level: int = 0) -> Value:
        if level == len(_OPERATORS):
            return self.primary()
        value = self.arithmetic(level + 1)
        while (sign := self.peek()).text in _OPERATORS[level]:
            self.next += 1
            left, right = self.integer(sign, value), self.integer(sign, self.arithmetic(level + 1))
            if sign.text == "/" and not right:
                raise self.fault(sign.at, "It divides by zero.")
            value = _OPERATORS[level][sign.text](left, right)
            if abs(value) >> 62:
                raise self.fault(sign.at, "The number is too large.")
        return value

    def integer(self, sign: _Token, value: Value) -> int:
        value = self.at(sign, lambda: as_nest(value))
        while isinstance(value, tuple) and len(value) == 1:
            value = value[0]
        if not isinstance(value, int):
            raise self.fault(sign.at, f"'{sign.text}' needs integers.")
        return value

    def primary(self) -> Value:
        negative, token = self.take("-"), self.peek()
        value: Value
        if self.take("("):
            parts = self.arguments(")")
            value = self.at(token, lambda: nest_of(parts))
        elif token.kind in ("number", "pointer", "name"):
            self.next += 1
            value = self.named(token) if token.kind == "name" else token.value
        else:
            raise self.expected("a number, a name or '('")
        if self.take("{") and not self.take("}"):
            raise self.expected("'}'")
        return -self.integer(token, value) if negative else value

    def named(self, token: _Token) -> Value:
        arguments = self.arguments(">") if self.take("<") else []
        if "\n" not in self.text[self.peek(-1).at : self.peek().at] and self.take("("):
            arguments += self.arguments(")")
        if token.text in self.declared and not arguments:
            self.unused.pop(token.text, None)
            return self.declared[token.text]
        return self.at(token, lambda: call(token.text, arguments, self.dtype))

    def arguments(self, closer: str) -> list[Value]:
        values = []
        while not self.take(closer):
            values.append(self.expression())
            if not self.take(",") and self.peek().text != closer:
                raise self.expected(f"',' or '{closer}'")
        return values
