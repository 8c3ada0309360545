"""Picks one layout out of a paste, with its aliases resolved."""

from collections.abc import Iterator
from dataclasses import replace

from mmaviz.errors import Error, quoted
from mmaviz.notation.questions import chosen_part
from mmaviz.notation.triton.attribute import Alias, Attribute, Candidate
from mmaviz.notation.triton.dump import read_dumps
from mmaviz.notation.triton.syntax import MAX_DEPTH, Scanner

MAX_CHARACTERS = 500_000


class Paste:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise Error(f"The paste is past the limit of {MAX_CHARACTERS:,} characters.")
        scanner = Scanner(text).scan()
        self.aliases = scanner.aliases
        found = scanner.found + read_dumps(text)
        # An alias that a type or another layout uses is part of that one, not a rival to it.
        used = {
            link for each in [*(each.encoding for each in found), *self.aliases.values()] for link in self._chain(each)
        }
        for name, encoding in self.aliases.items():
            if Alias(name) not in used and not (isinstance(encoding, Attribute) and encoding.kind == "shared_memory"):
                found.append(Candidate(Alias(name)))
        self.candidates = self._labelled(found)

    def choose(self, part: str | None) -> Candidate:
        """`part` is a label from an earlier question, or an alias."""
        if not self.candidates:
            raise Error("No Triton layout was found. Paste one such as #ttg.blocked<{...}>, with any aliases it uses.")
        if part is None or (alias := Alias("#" + part.removeprefix("#"))).name not in self.aliases:
            return chosen_part(self.candidates, part)
        uses = {label: each for label, each in self.candidates.items() if each.encoding == alias}
        return chosen_part(uses, None) if uses else Candidate(alias)

    def resolved(self, encoding: Attribute | Alias) -> Attribute:
        chain = list(self._chain(encoding))
        if isinstance(whole := chain.pop(), Alias):
            raise Error(f"{quoted(whole.name)} is not defined. Paste its line from the top of the TTGIR too.")
        whole.require_one_cta()
        for link in reversed(chain):
            if isinstance(link, Attribute):
                link.require_one_cta()
                whole = replace(link, fields=(*link.fields, ("parent", whole)))
        return whole

    def _chain(self, encoding: Attribute | Alias) -> Iterator[Attribute | Alias]:
        """The encoding, then whatever it stands for or has as its parent, and so on."""
        link: object = encoding
        seen: list[Attribute | Alias] = []
        while isinstance(link, Attribute | Alias):
            if isinstance(link, Alias) and link in seen:
                raise Error(f"{quoted(link.name)} is defined in terms of itself.")
            if len(seen) > MAX_DEPTH:
                raise Error(f"The layout's parents are nested past the limit of {MAX_DEPTH} levels.")
            seen.append(link)
            yield link
            link = self.aliases.get(link.name) if isinstance(link, Alias) else link.get("parent", "")

    def _labelled(self, found: list[Candidate]) -> dict[str, Candidate]:
        """Types that differ only in their element are one layout; pointers give way to what they point at."""
        distinct: dict[object, Candidate] = {}
        for each in found:
            known = distinct.setdefault(key := (each.encoding, each.shape, each.allocation), each)
            if (known.element or "").startswith("!"):
                distinct[key] = each
        labelled: dict[str, Candidate] = {}
        for number, each in enumerate(distinct.values(), 1):
            label = " ".join(filter(None, ["×".join(map(str, each.shape or ())), self._name(each.encoding)]))
            labelled[f"{label} ({number})" if label in labelled else label] = each
        return labelled

    def _name(self, encoding: Attribute | Alias) -> str:
        if isinstance(encoding, Alias):
            return encoding.name
        name = " ".join(
            [encoding.kind, *(f"{key}={value}" for key, value in encoding.fields if key in ("opIdx", "dim"))]
        )
        parent = encoding.get("parent", "")
        return f"{name} of {self._name(parent)}" if isinstance(parent, Attribute | Alias) else name
