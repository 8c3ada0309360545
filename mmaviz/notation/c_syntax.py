"""Parses C and C++ expressions."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from mmaviz.errors import Error, quoted
from mmaviz.notation.c_tokens import Token, position, syntax_error
from mmaviz.notation.c_types import INTEGER_WORDS, size_of

MAX_DEPTH = 100
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS, 1) for op in ops.split()}
_ASSIGNMENTS = {f"{op}=" for op in ("", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")}
_POSTFIXES = {"[", "(", ".", "->", "++", "--"}
_CASTS = {"static_cast", "reinterpret_cast", "const_cast"}
QUALIFIERS = {"const", "constexpr", "volatile", "static", "extern", "inline", "register", "typename"} | {
    f"__{word}__" for word in ("shared", "device", "host", "global", "forceinline", "inline", "restrict", "constant")
}
QUALIFIERS |= {"__restrict", "CUTLASS_DEVICE", "CUTLASS_HOST_DEVICE", "CUTE_DEVICE", "CUTE_HOST_DEVICE"}
ATTRIBUTES = {"alignas", "__align__", "__attribute__", "__launch_bounds__"}


class Node(Struct, frozen=True, gc=False):
    kind: str
    text: str
    """The operator, name, literal or type; a pointer type ends in `*`."""
    at: int
    parts: tuple[Node, ...] = ()

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += node.parts


class Parser:
    def __init__(self, source: str, tokens: list[Token]) -> None:
        self.source, self.tokens = source, [token for token in tokens if token.kind != "newline"]
        self.index = self.depth = 0
        self.aliases: dict[str, str] = {}
        self.templates: set[str] = set()

    def peek(self, ahead: int = 0) -> Token:
        try:
            return self.tokens[self.index + ahead]
        except IndexError:
            return self.tokens[-1]

    def take(self) -> Token:
        token = self.peek()
        self.index += 1
        return token

    def accept(self, *texts: str) -> bool:
        found = self.peek().text in texts
        self.index += found
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.expected(quoted(text))

    def name(self) -> Token:
        if self.peek().kind != "name":
            raise self.expected("a name")
        return self.take()

    def expected(self, wanted: str) -> Error:
        found, texts = self.peek(), [token.text for token in self.tokens]
        cause = f"expected {wanted}, " + (f"not {quoted(found.text)}" if found.text else "but the text ends")
        unbalanced = texts.count("(") != texts.count(")")
        return syntax_error(self.source, found.at, cause + "; the parentheses are unbalanced" * unbalanced)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            where = position(self.source, self.peek().at)
            raise Error(f"The code is nested too deeply at {where}: the limit is {MAX_DEPTH} levels.")
        yield
        self.depth -= 1

    def skip_brackets(self, opening: str, closing: str) -> None:
        self.expect(opening)
        depth = 1
        while depth:
            if self.peek().kind == "end":
                raise self.expected(quoted(closing))
            text = self.take().text
            depth += (text == opening) - (text == closing) - 2 * (text == closing * 2)

    def is_type(self, token: Token) -> bool:
        name = token.text.rpartition("::")[2]
        return token.kind == "name" and (name in QUALIFIERS or name in self.aliases or size_of(name) is not None)

    def skip_qualifiers(self) -> None:
        while (text := self.peek().text) in QUALIFIERS or text in ATTRIBUTES:
            self.take()
            if text in ATTRIBUTES:
                self.skip_brackets("(", ")")
            elif text == "extern":
                self.accept('"C"')

    def base_type(self) -> str:
        self.skip_qualifiers()
        name = self.name().text.rpartition("::")[2]
        while name.split()[0] in INTEGER_WORDS and self.peek().text in INTEGER_WORDS:
            name += f" {self.take().text}"
        if self.peek().text == "<":
            self.skip_brackets("<", ">")
        self.skip_qualifiers()
        return self.aliases.get(name, name)

    def stars(self) -> str:
        marks = ""
        while self.peek().text in ("*", "&"):
            marks += self.take().text
            self.skip_qualifiers()
        return marks

    def enclosed_type(self, opening: str, closing: str) -> str:
        self.expect(opening)
        name = self.base_type() + self.stars()
        self.expect(closing)
        return name

    def expression(self) -> Node:
        with self.nested():
            left = self.binary(1)
            token = self.peek()
            if self.accept("?"):
                yes = self.expression()
                self.expect(":")
                return Node("choice", "?", token.at, (left, yes, self.expression()))
            if self.accept(*_ASSIGNMENTS):
                return Node("assign", token.text[:-1], token.at, (left, self.expression()))
            return left

    def binary(self, lowest: int) -> Node:
        left = self.unary()
        while (level := PRECEDENCE.get(self.peek().text, 0)) >= lowest:
            token = self.take()
            left = Node("binary", token.text, token.at, (left, self.binary(level + 1)))
        return left

    def unary(self) -> Node:
        token = self.peek()
        if token.kind != "mark":
            return self.postfix(self.primary())
        if self.at_cast():
            kind, text = "cast", self.enclosed_type("(", ")")
        elif self.accept("+", "-", "~", "!", "*", "&", "++", "--"):
            kind, text = "unary", token.text
        else:
            return self.postfix(self.primary())
        with self.nested():
            operand = self.unary()
        return _stepped(token, operand, "assign") if text in ("++", "--") else Node(kind, text, token.at, (operand,))

    def at_cast(self) -> bool:
        if self.peek().text != "(":
            return False
        if self.is_type(self.peek(1)):
            after = self.peek(2)
            return after.kind == "name" or after.text in (")", "*", "&")
        return self.peek(1).kind == "name" and (self.peek(2).text, self.peek(3).text) == ("*", ")")

    def primary(self) -> Node:
        token = self.peek()
        if token.kind == "number":
            return Node("number", self.take().text, token.at)
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.accept(*_CASTS):
            return Node("cast", self.enclosed_type("<", ">"), token.at, (self.operand(),))
        if self.accept("sizeof"):
            if self.is_type(self.peek(1)):
                return Node("sizeof", self.enclosed_type("(", ")"), token.at)
            return Node("sizeof", "", token.at, (self.operand(),))
        if self.is_type(token) and self.peek(1).text in ("(", "{"):
            return Node("cast", self.base_type(), token.at, (self.operand(),))
        if self.accept("true", "false"):
            return Node("number", str(int(token.text == "true")), token.at)
        if token.kind not in ("name", "string"):
            raise self.expected("a value")
        self.take()
        given = self.listed(">") if token.text in self.templates and self.accept("<") else ()
        return Node(token.kind, token.text, token.at, given)

    def operand(self) -> Node:
        closing = "}" if self.peek().text == "{" else ")"
        self.expect("{" if closing == "}" else "(")
        inner = self.expression()
        self.expect(closing)
        return inner

    def listed(self, closing: str) -> tuple[Node, ...]:
        items: list[Node] = []
        while not self.accept(closing):
            if items and not self.accept(","):
                raise self.expected(f"',' or '{closing}'")
            with self.nested():
                items.append(self.template_argument() if closing == ">" else self.expression())
        return tuple(items)

    def template_argument(self) -> Node:
        return self.binary(PRECEDENCE["<<"])

    def postfix(self, node: Node) -> Node:
        while (token := self.peek()).text in _POSTFIXES:
            if self.accept("["):
                node = Node("index", "", token.at, (node, self.expression()))
                self.expect("]")
            elif node.kind in ("name", "member") and self.accept("("):
                node = Node("call", node.text.rpartition("::")[2], node.at, (node, *self.listed(")")))
            elif self.accept(".", "->"):
                node = Node("member", self.name().text, token.at, (node,))
            elif self.accept("++", "--"):
                node = _stepped(token, node, "assign after")
            else:
                break
        return node


def _stepped(token: Token, target: Node, kind: str) -> Node:
    return Node(kind, token.text[0], token.at, (target, Node("number", "1", token.at)))
