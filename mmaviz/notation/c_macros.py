"""C's preprocessor, also for a paste whose newlines became spaces."""

import re
from typing import NamedTuple

from mmaviz.errors import Error
from mmaviz.notation.c_index import constant_value
from mmaviz.notation.c_syntax import MAX_DEPTH
from mmaviz.notation.c_tokens import Token, syntax_error, tokenize
from mmaviz.notation.c_types import INTEGER_WORDS, size_of

MAX_TOKENS = 20_000
_CODE_AFTER_COMMENT = re.compile(
    r"(?<=\s)(?:#\s?(?:define|pragma|if|else|endif)|__(?:shared|device|syncthreads)"
    r"|asm ?(?:volatile ?)?\(|for ?\(\w+ \w+ ?="
    r"|(?:(?:static|const|constexpr|unsigned|long) ){0,4}"
    r"(?:\w{1,20}_t|u?int\d?|unsigned|long|short|auto|_*half\d?|float\d?|char)[ *&]{1,4}\w{1,60} ?(?:\[|=(?!=))"
    r"|\w{1,60} ?[-+*^|&]?=(?!=)[^;=]{1,300};|return [^;]{1,300};|&\w{1,60}\[|\*\(\w{1,20} ?\*\))"
)
_UNFINISHED = {"asm", "__asm__", "volatile", "__volatile__", "do", "while", "sizeof", "const"}
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

_Marked = tuple[Token, frozenset[str]]
"""A token, and the macros that it came out of."""


class _Macro(NamedTuple):
    parameters: list[str] | None
    body: list[Token]


def preprocessed(text: str, notes: list[str]) -> list[Token]:
    tokens = tokenize(text)
    if "\n" not in text.strip() and "//" in text:
        resumed = tokenize(text, _CODE_AFTER_COMMENT)
        if len(resumed) > len(tokens):
            tokens = resumed
            notes.append("The text is one line, so each // comment was taken to end where code resumes.")
    return _Preprocessor(text, notes).run(tokens)


class _Preprocessor:
    def __init__(self, source: str, notes: list[str]) -> None:
        self.source, self.notes = source, notes
        self.macros: dict[str, _Macro] = {}
        self.branches: list[list[bool]] = []
        """For each open `#if`, the conditions of its branches so far."""
        self.produced = 0

    def run(self, tokens: list[Token]) -> list[Token]:
        done: list[Token] = []
        at, last = 0, len(tokens) - 1
        while last and tokens[last - 1].kind == "newline":
            last -= 1
        while at < last:
            if tokens[at].text == "#":
                end = next((end for end in range(at, last) if tokens[end].kind == "newline"), last)
                whole_line = end < last or (at > 0 and tokens[at - 1].kind == "newline")
                at += 1 + self.directive(tokens[at + 1 : end], whole_line)
                continue
            end = next((end for end in range(at, last) if tokens[end].text == "#"), last)
            done += self.expanded(tokens[at:end]) if self.active else []
            at = end
        return [*done, tokens[-1]]

    @property
    def active(self) -> bool:
        return all(conditions[-1] and not any(conditions[:-1]) for conditions in self.branches)

    def directive(self, line: list[Token], whole_line: bool) -> int:
        """How many tokens it takes."""
        words = [token.text for token in line] + ["", "", ""]
        length = 1 if words[0] in ("else", "endif") else 2
        match words[0]:
            case "define":
                return self.define(line, whole_line)
            case "undef" if self.active:
                self.macros.pop(words[1], None)
            case "ifdef" | "ifndef":
                self.branches.append([(words[1] in self.macros) == (words[0] == "ifdef")])
            case "if" | "elif":
                length = len(line) if whole_line else _expression_end(line, 1)
                if words[0] == "if" or not self.branches:
                    self.branches.append([])
                self.branches[-1].append(self.condition(line[1:length]))
            case "else" if self.branches:
                self.branches[-1].append(True)
            case "endif":
                self.branches = self.branches[:-1]
            case "include" if ">" in words and words[1] == "<":
                length = words.index(">") + 1
            case "pragma" if words[2] == "(" and ")" in words:
                length = words.index(")") + 1
            case "pragma":
                length += words[2].isdigit() or words[2] in self.macros
        if len(self.branches) > MAX_DEPTH:
            raise Error(f"#if is nested too deeply: the limit is {MAX_DEPTH} levels.")
        return len(line) if whole_line else min(length, len(line))

    def condition(self, tokens: list[Token]) -> bool:
        text = " ".join(token.text for token in tokens)
        if "__CUDA_ARCH__" in text:
            self.notes.append("__CUDA_ARCH__ was taken to be 900.")
        known = {*self.macros, "__CUDA_ARCH__"}
        text = re.sub(r"defined (?:\( (\w+) \)|(\w+))", lambda match: str(int((match[1] or match[2]) in known)), text)
        expanded = self.expanded(tokenize(text.replace("__CUDA_ARCH__", "900")))
        self.notes += [f"{each.text} is not defined, so #if reads it as 0." for each in expanded if each.kind == "name"]
        return bool(constant_value(" ".join("0" if each.kind == "name" else each.text for each in expanded)))

    def define(self, line: list[Token], whole_line: bool) -> int:
        if len(line) < 2 or line[1].kind != "name":
            raise syntax_error(self.source, line[0].at, "#define needs a name")
        name, parameters, start = line[1], None, 2
        if line[2:] and line[2].text == "(" and line[2].at == name.at + len(name.text):
            start = next((at + 1 for at, token in enumerate(line) if token.text == ")"), 0)
            if not start:
                raise syntax_error(self.source, line[2].at, "this parenthesis is never closed")
            parameters = [token.text for token in line[3:start] if token.kind == "name"]
        end = len(line) if whole_line else _expression_end(line, start)
        if self.active:
            self.macros[name.text] = _Macro(parameters, line[start:end])
        return end

    def expanded(self, tokens: list[Token]) -> list[Token]:
        outside = frozenset[str]()
        return [token for token, _ in self.expand([(each, outside) for each in tokens if each.kind != "newline"], 0)]

    def expand(self, tokens: list[_Marked], depth: int) -> list[_Marked]:
        done, pending = [], tokens[::-1]
        while pending:
            token, inside = pending.pop()
            macro = None if token.text in inside else self.macros.get(token.text)
            if not macro or (macro.parameters is not None and not (pending and pending[-1][0].text == "(")):
                done.append((token, inside))
                continue
            if max(depth, len(inside)) >= MAX_DEPTH:
                raise Error(f"The macro {token.text} is nested too deeply: the limit is {MAX_DEPTH} levels.")
            given = {} if macro.parameters is None else self.arguments(token, macro.parameters, pending, depth)
            inside |= {token.text}
            for part in reversed(macro.body):
                self.spend(len(replacement := given.get(part.text, [(part, inside)])))
                pending += [(each, marks | inside) for each, marks in reversed(replacement)]
        return done

    def spend(self, tokens: int) -> None:
        self.produced += tokens
        if self.produced > MAX_TOKENS:
            raise Error(f"Macros are limited to {MAX_TOKENS:,} tokens once expanded.")

    def arguments(self, name: Token, names: list[str], pending: list[_Marked], depth: int) -> dict[str, list[_Marked]]:
        pending.pop()
        given: list[list[_Marked]] = [[]]
        level = 1
        while pending:
            text = (marked := pending.pop())[0].text
            level += (text == "(") - (text == ")")
            if not level:
                break
            if text == "," and level == 1:
                given.append([])
            else:
                given[-1].append(marked)
        if level or len(given) != max(len(names), 1):
            raise syntax_error(self.source, name.at, f"the macro is used as {name.text}({', '.join(names)})")
        self.spend(sum(map(len, given)))
        return {each: self.expand(tokens, depth + 1) for each, tokens in zip(names, given, strict=False)}


def _expression_end(line: list[Token], start: int) -> int:
    """With no newline to end it, a directive ends where its expression cannot go on."""
    depth, complete = 0, False
    for at in range(start, len(line)):
        token, before = line[at], line[at - 1]
        if not depth and (token.text in ("#", ";") or (complete and _starts_anew(before, line[at : at + 4]))):
            return at
        depth += _DEPTH.get(token.text, 0)
        closes_cast = token.text == ")" and line[at - 2].text != "sizeof" and _ends_type(before)
        is_operand = token.kind != "mark" or token.text in (")", "]")
        complete = is_operand and not closes_cast and token.text not in _UNFINISHED
    return len(line)


def _ends_type(token: Token) -> bool:
    return token.text == "*" or size_of(token.text) is not None


def _starts_anew(before: Token, following: list[Token]) -> bool:
    token, text = following[0], "".join(each.text for each in following)
    if token.text == "(":
        return before.kind != "name" or token.at > before.at + len(before.text)
    if token.kind != "mark":
        return not {before.text, token.text} <= INTEGER_WORDS
    return bool(re.match(r"&\w+\[|\*\(\w+\*|\*reinterpret_cast", text))
