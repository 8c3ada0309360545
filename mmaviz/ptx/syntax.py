"""Splits PTX text into functions, declarations and statements."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from mmaviz.errors import Error, quoted

MAX_TEXT = 16 << 20
MAX_INSTRUCTIONS = 200_000
_COMMENT = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_ITEM = re.compile(
    r"""\s*(?:
      (?P<line>\.(?:loc|file|version|target|address_size)\b[^\n]*)
    | (?P<section>\.section\b[^{]*\{[^}]*\})
    | (?P<open>\{) | (?P<close>\})
    | (?P<label>[\w$%]+)\s*:(?!:)
    | (?P<function>(?:\.(?:visible|extern|weak)\s+)*\.(?:entry|func)\b[^{;]*;?)
    | (?P<statement>[^;\s][^;]*|);
    )""",
    re.VERBOSE,
)
_HEADER = re.compile(
    r"\.(entry|func)\s*(?:\.attribute\s*\(.*?\)\s*\)\s*)?(?:\(([^)]*)\))?\s*([\w$%]+)\s*(?:\(([^)]*)\))?(.*)", re.DOTALL
)
_INSTRUCTION = re.compile(r"(?:@\s*(!?)\s*([\w$%]+)\s+)?([a-z][\w.:]*)(.*)", re.DOTALL)
_QUALIFIER = re.compile(r"\s*(?:\.align\s+(\d{1,9})|\.attribute\s*\([^)]*\)|\.([\w:]+))")
_NAME = re.compile(r"\s*([\w$%]+)\s*(?:<(\d{1,9})>|((?:\[\s*\d{0,12}\s*\]\s*)*))\s*")
_TYPE = re.compile(r"pred|(?:b|u|s|f|bf|tf)(8|16|32|64|128)(x2)?")
_DIRECTIVE = re.compile(r"\.(?<![\w:]\.)(?!loc\b)")
_SPACES = ("reg", "param", "shared", "local", "global", "const")


class PtxError(Error):
    """Names the line of the PTX that caused it."""

    def __init__(self, line: int, message: str, source_line: int | None = None) -> None:
        super().__init__(f"PTX line {line}{f' (source line {source_line})' * bool(source_line)}: {message}")
        self.line, self.cause = line, message


class Source(NamedTuple):
    file: int
    line: int


@dataclass(frozen=True, eq=False)
class Declaration:
    name: str
    space: str
    type: str
    bits: int
    """Of one item."""
    items: int | None
    """How many it has: None for a scalar, 0 where the size is left open."""
    align: int
    line: int
    is_pointer: bool = False
    initial: str = ""

    @property
    def unique_name(self) -> str:
        return f"{self.name} {self.line}"

    @property
    def size(self) -> int:
        return self.bits // 8 * (1 if self.items is None else self.items)


@dataclass(eq=False)
class Scope:
    outer: Scope | None = None
    names: dict[str, Declaration] = field(default_factory=dict)
    series: dict[str, Declaration] = field(default_factory=dict)
    """Registers declared as %r<12>, by their prefix."""
    labels: dict[str, int] = field(default_factory=dict)
    """The index of the statement after each."""
    tables: dict[str, str] = field(default_factory=dict)
    """Lists of branch targets."""

    def chain(self) -> list[Scope]:
        scopes = [self]
        while scopes[-1].outer:
            scopes.append(scopes[-1].outer)
        return scopes


class Statement(NamedTuple):
    opcode: str
    operands: str
    guard: str | None
    negated: bool
    line: int
    source: Source | None
    """Where it is inlined, the outermost call."""
    scope: Scope


@dataclass(eq=False)
class Function:
    name: str
    is_kernel: bool
    results: list[Declaration]
    parameters: list[Declaration]
    directives: dict[str, tuple[int, ...]]
    """Such as reqntid and maxntid."""
    line: int
    source: Source | None = None
    statements: list[Statement] = field(default_factory=list)


@dataclass(eq=False)
class Module:
    text: str
    target: str = ""
    scope: Scope = field(default_factory=Scope)
    functions: dict[str, Function] = field(default_factory=dict)
    files: dict[int, str] = field(default_factory=dict)

    @property
    def kernels(self) -> list[Function]:
        return [each for each in self.functions.values() if each.is_kernel]


def check_size(instructions: int) -> None:
    if instructions > MAX_INSTRUCTIONS:
        raise Error(f"With its calls inlined, the kernel passes the limit of {MAX_INSTRUCTIONS:,} instructions.")


def _check_lone_kernel(code: str) -> None:
    """A file's only kernel is the one to run, and its semicolons tell that it is too long sooner than reading does."""
    body = code.partition(".entry")[2]
    if body.count(";") > MAX_INSTRUCTIONS and ".entry" not in body and ".func" not in body:
        check_size(body.count(";") - len(_DIRECTIVE.findall(body)))


def read_module(text: str) -> Module:
    if len(text) > MAX_TEXT:
        raise Error(f"PTX is limited to {MAX_TEXT >> 20} MiB.")
    reader = _Reader(Module(text))
    code = _COMMENT.sub(lambda found: found[0] if found[0][0] == '"' else "\n" * found[0].count("\n") or " ", text)
    code, at, counted = code.rstrip("\0 \t\r\n"), 0, 0
    _check_lone_kernel(code)
    while at < len(code):
        item = _ITEM.match(code, at)
        start = item.start(item.lastgroup or 0) if item else len(code) - len(code[at:].lstrip())
        reader.line += code.count("\n", counted, start)
        if not item or not item.lastgroup:
            raise PtxError(reader.line, f"{quoted(code[at:], 60)} does not end in a semicolon. Is the file cut short?")
        reader.take(item.lastgroup, item[item.lastgroup])
        at, counted = item.end(), start
    if reader.function:
        raise PtxError(reader.function.line, f"{reader.function.name} has no closing brace. Is the file cut short?")
    return reader.module


class _Reader:
    def __init__(self, module: Module) -> None:
        self.module, self.scope, self.line = module, module.scope, 1
        self.function: Function | None = None
        self._source: Source | None = None
        self._callers: dict[tuple[str, ...], Source] = {}
        self._label = ""
        self._depth = 0

    def take(self, kind: str, text: str) -> None:
        if kind == "line":
            self._directive(text)
        elif kind == "function" and not text.endswith(";"):
            self._begin(text)
        elif kind in ("open", "close", "label") and not self.function:
            raise PtxError(self.line, f"{quoted(text)} is outside any function.")
        elif kind == "open":
            self._depth += 1
            if self._depth > 64:
                raise PtxError(self.line, "Braces are nested more than 64 deep.")
            self.scope = Scope(self.scope)
        elif kind == "close":
            self._depth -= 1
            self.scope = self.scope.outer or self.scope
            if self._depth <= 0:
                self.function, self.scope, self._depth = None, self.module.scope, 0
        elif kind == "label" and self.function:
            self.scope.labels[text], self._label = len(self.function.statements), text
        elif kind == "statement" and text:
            self._statement(text)

    def _directive(self, text: str) -> None:
        word, numbers = text.split()[0], re.findall(r"(?<![\w$])\d{1,9}\b", text)
        if word == ".target":
            self.module.target = text[len(word) :].split(",")[0].strip()
        elif word == ".address_size" and numbers != ["64"]:
            raise PtxError(self.line, "mmaviz runs 64-bit PTX only.")
        elif word == ".file" and numbers and (name := re.search(r'"(.*?)"', text)):
            self.module.files[int(numbers[0])] = name[1].replace("\\\\", "\\")
        elif word == ".loc" and len(numbers) >= 3 and self.function:
            caller = tuple(numbers[-3:])
            source = Source(int(caller[0]), int(caller[1]))
            source = self._callers[tuple(numbers[:3])] = (
                self._callers.get(caller, source) if "inlined_at" in text else source
            )
            self.function.source = self.function.source or source
            # Triton marks inlined library code with its own file alone: it stays with the last line of the kernel.
            if source.file == self.function.source.file:
                self._source = source if source.line else None

    def _begin(self, text: str) -> None:
        header = _HEADER.search(text)
        if not header or self.function:
            raise PtxError(self.line, f"{quoted(text, 60)} cannot start a function here.")
        results, parameters = (
            [declared for each in (listed or "").split(",") if each.strip() for declared, _ in self._declared(each)]
            for listed in (header[2], header[4])
        )
        directives = {
            name: tuple(map(int, re.findall(r"\d{1,9}", values)))
            for name, values in re.findall(r"\.(\w+)([\d\s,]*)", header[5])
        }
        self.function = Function(header[3], header[1] == "entry", results, parameters, directives, self.line)
        self.module.functions[header[3]], self._source = self.function, None
        self.scope = Scope(self.scope, {each.name: each for each in results + parameters})

    def _statement(self, text: str) -> None:
        if text.startswith(".branchtargets"):
            self.scope.tables[self._label] = text.removeprefix(".branchtargets")
        elif text.startswith((".pragma", ".callprototype", ".calltargets", ".alias")):
            return
        elif text.startswith("."):
            for declared, is_series in self._declared(text):
                (self.scope.series if is_series else self.scope.names)[declared.name] = declared
        elif self.function and (found := _INSTRUCTION.fullmatch(text)):
            self.function.statements.append(
                Statement(found[3], found[4].strip(), found[2], bool(found[1]), self.line, self._source, self.scope)
            )
        else:
            raise PtxError(self.line, f"{quoted(text, 60)} is not PTX.")

    def _declared(self, text: str) -> list[tuple[Declaration, bool]]:
        text, _, initial = text.partition("=")
        words, align, at = [], 0, 0
        while found := _QUALIFIER.match(text, at):
            at = found.end()
            align = align if "ptr" in words else int(found[1] or align)
            words.append(found[2] or "")
        space = next((word for word in words if word in _SPACES), None)
        kind = next(filter(None, map(_TYPE.fullmatch, words)), None)
        names = [_NAME.fullmatch(each) for each in text[at:].split(",")]
        if not space or not kind or not all(names):
            raise PtxError(self.line, f"mmaviz does not know the declaration {quoted(text, 60)}.")
        bits = int(kind[1] or 1) * (2 if kind[2] or "v2" in words else 4 if "v4" in words else 1)
        declared = []
        for name in filter(None, names):
            items = int(name[2]) if name[2] else None
            for size in re.findall(r"\[\s*(\d*)", name[3] or ""):
                items = (1 if items is None else items) * int(size or (initial.count(",") + 1 if initial else 0))
            fields = items, align or max(1, bits // 8), self.line, "ptr" in words, initial.strip()
            declared.append((Declaration(name[1], space, kind[0], bits, *fields), bool(name[2])))
        return declared
