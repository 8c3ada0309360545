"""Finds the aliases, types and layout attributes in a piece of TTGIR, and passes over the rest."""

import re
from collections.abc import Callable

from mmaviz.errors import Error, quoted
from mmaviz.notation.triton.attribute import MAX_RANK, Alias, Attribute, Candidate, Value
from mmaviz.notation.triton.bases import Shape

MAX_DEPTH = 16
MAX_ITEMS = 64
MAX_TOKENS = 200_000

DIALECT = r"#?\b(?:ttg|triton_gpu|ttng|triton_nvidia_gpu)\."
TYPE = r"\b(?:tensor|memdesc)\s*<\s*(?=\d)"
_START = re.compile(
    rf"//[^\n]*|(?P<alias>#\w+)\s*=\s*(?=#|{DIALECT})|(?P<type>{TYPE})|(?=(?<!!){DIALECT}(?!memdesc)\w+\s*<)"
)
_SPACE = re.compile(r"(?:\s+|//[^\n]*)*+")
_NUMBER = r"-?\d{1,10}(?![\w.])"
_WORD = r'"[^"\n]*"|[\w.-]+'


def place(text: str, at: int) -> str:
    """A position, as a person counts it."""
    column = f"column {at - text.rfind(chr(10), 0, at)}"
    return f"line {text.count(chr(10), 0, at) + 1}, {column}" if "\n" in text.strip() or "\n" in text[:at] else column


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.tokens = 0
        self.aliases: dict[str, Attribute | Alias] = {}
        self.found: list[Candidate] = []

    def scan(self) -> Scanner:
        while start := _START.search(self.text, self.at):
            self.at = start.end()
            if name := start["alias"]:
                encoding = self._encoding(0)
                if self.aliases.setdefault(name, encoding) != encoding:
                    raise Error(f"{quoted(name)} is defined twice, again at {place(self.text, start.start())}.")
            elif start["type"]:
                self._type()
            elif not start[0]:
                self.found.append(Candidate(self._encoding(0)))
        return self

    def _take(self, pattern: str) -> str:
        self.tokens += 1
        if self.tokens > MAX_TOKENS:
            raise Error(f"The paste is past the limit of {MAX_TOKENS:,} tokens. Paste only the layouts of interest.")
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        match = re.compile(pattern).match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def _expect(self, pattern: str, what: str) -> str:
        if taken := self._take(pattern):
            return taken
        rest = self.text[self.at : self.at + 12].split()
        found = quoted(rest[0]) if rest else "the end"
        raise Error(f"Expected {what} at {place(self.text, self.at)}, but found {found}.")

    def _items[Item](self, item: Callable[[], Item], closer: str) -> tuple[Item, ...]:
        items: list[Item] = []
        while not self._take(re.escape(closer)):
            if len(items) == MAX_ITEMS:
                raise Error(f"The list is past the limit of {MAX_ITEMS} items at {place(self.text, self.at)}.")
            items.append(item())
            if self._expect(f",|{re.escape(closer)}", f"',' or '{closer}'") == closer:
                break
        return tuple(items)

    def _shape(self, sizes: str) -> Shape:
        shape = tuple(map(int, re.findall(r"\d+", sizes)))
        if len(shape) > MAX_RANK:
            raise Error(f"The shape that ends at {place(self.text, self.at)} is past the limit of {MAX_RANK} axes.")
        return shape

    def _type(self) -> None:
        shape = self._shape(self._expect(r"(?:\d{1,10}\s*x\s*)+", "a shape such as 64x64xf16"))
        element = self._expect(r"![\w.]+<[^<>]*>|[A-Za-z]\w*", "an element type")
        if self._expect("[,>]", "',' or '>'") == ">":
            return
        encoding, allocation = self._encoding(0), None
        while self._expect("[,>]", "',' or '>'") == ",":
            if sizes := self._take(r"\d{1,10}(?:x\d{1,10})*\b"):
                allocation = self._shape(sizes)
            else:
                self._value(0)
        self.found.append(Candidate(encoding, shape, element, allocation))

    def _encoding(self, depth: int) -> Attribute | Alias:
        name = self._expect(rf"{DIALECT}\w+|#[\w.]+", "a layout such as #ttg.blocked<{...}>")
        if "." not in name:
            return Alias(name)
        fields: tuple[tuple[str, Value], ...] = ()
        if self._take("<"):
            if self._take(r"\["):
                fields = (("padding", self._items(self._padding, "]")),)
            if self._take(r"\{"):
                fields += self._items(lambda: self._field(depth), "}")
                self._items(lambda: self._field(depth), ">") if self._take(",") else self._expect(">", "'>'")
            else:
                fields += self._items(lambda: self._field(depth), ">")
        return Attribute(name.rpartition(".")[2], fields)

    def _padding(self) -> Value:
        interval = self._expect(_NUMBER, "an interval")
        self._expect(r":\s*\+", "':+'")
        return int(interval), int(self._expect(_NUMBER, "a padding"))

    def _field(self, depth: int) -> tuple[str, Value]:
        key = self._expect(_WORD, "a key")
        self._expect("=", "'='")
        value = self._value(depth + 1)
        self._take(r":\s*\w+")
        return key, value

    def _value(self, depth: int) -> Value:
        if depth > MAX_DEPTH:
            raise Error(f"The layout is nested past the limit of {MAX_DEPTH} levels at {place(self.text, self.at)}.")
        if number := self._take(_NUMBER):
            return int(number)
        if self._take(r"\["):
            return self._items(lambda: self._value(depth + 1), "]")
        if self._take(r"\{"):
            return Attribute("", self._items(lambda: self._field(depth), "}"))
        if self.text.startswith("#", self.at) or re.compile(DIALECT).match(self.text, self.at):
            return self._encoding(depth)
        return self._expect(_WORD, "a value")
