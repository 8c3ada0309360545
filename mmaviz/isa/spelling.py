"""Finds the instruction that a text names: in full or in shorthand, qualifiers in any order and case."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from mmaviz.errors import Error, quoted
from mmaviz.isa import targets
from mmaviz.isa.catalogue import OPCODES, common_forms_of, forms_of
from mmaviz.isa.form import Form
from mmaviz.isa.types import ALIASES
from mmaviz.words import listed, plain

MAX_LENGTH = 20_000

_TYPE = re.compile(r"(?:[bsuf]|bf|tf)\d+(?:x\d+(?:_p\d+)?)?|u?e\dm\d")
_SHAPE = re.compile(r"m\d+n\d+(?:k\d+)?")
# These change what an instruction does, so a shorthand gets them only where no form is without.
_FLAG = re.compile(r"trans|satfinite|r[zmp]|v\d|sp(::.*)?")
# These change nothing that mmaviz shows.
_NEUTRAL = {"sync", "aligned", "shared", "shared::cta", "volatile", "mma_async", "weak", "rn"}


@dataclass(frozen=True)
class _Spelling:
    opcode: str
    types: tuple[str, ...]
    layouts: tuple[str, ...]
    qualifiers: frozenset[str]
    complete: bool
    """Written as for ptxas, so nothing may be left out."""

    @property
    def flags(self) -> frozenset[str]:
        return frozenset(filter(_FLAG.fullmatch, self.qualifiers))

    @property
    def shape(self) -> str | None:
        return next(filter(_SHAPE.fullmatch, self.qualifiers), None)


def resolve(text: str, arch: object = None) -> tuple[Form, int]:
    """The form and the architecture that it will run on."""
    if not isinstance(text, str):
        raise Error(f"An instruction is a text such as 'ldmatrix.x4', not {quoted(text)}.")
    wanted = None if arch is None else targets.read_arch(arch)
    form = find(text, wanted)
    return form, wanted or targets.nearest(form.targets)


@lru_cache(maxsize=512)
def find(text: str, arch: int | None = None) -> Form:
    if len(text) > MAX_LENGTH:
        raise Error(f"An instruction's text is limited to {MAX_LENGTH:,} characters.")
    spelling = _split(plain(text))
    matches = _matches(spelling, rare=False) or _matches(spelling, rare=True)
    if not matches:
        raise _refusal(text, spelling, arch)
    # A shorthand never gains a flag just to suit the architecture.
    fewest = min(len(_split(form.unique_name).flags) for form in matches)
    matches = [form for form in matches if len(_split(form.unique_name).flags) == fewest]
    for form in matches:
        if arch is None or arch in form.targets:
            return form
    form = matches[0]
    raise Error(f"sm_{arch} does not have {form.short_name}: it runs on {targets.describe(form.targets)}.")


@lru_cache(maxsize=8192)
def _split(text: str) -> _Spelling:
    mnemonic = re.split(r"[{\[%$;,]", _respelled(text.lower()), maxsplit=1)[0]
    mnemonic = re.sub(r"(?<![^.\s])(\d+)[x*](\d+)[x*](\d+)\b", r"m\1n\2k\3", mnemonic)
    words = [ALIASES.get(word, word) for word in re.findall(r"[^.\s]+", mnemonic)] or [""]
    if _SHAPE.fullmatch(words[0]):
        words.insert(0, "mma")
    types = tuple(filter(_TYPE.fullmatch, words[1:]))
    layouts = tuple(word for word in words if word in ("row", "col"))
    qualifiers = frozenset(words[1:]) - {*types, *layouts} - _NEUTRAL
    return _Spelling(words[0], types, layouts, qualifiers, complete="aligned" in words and bool(types))


def _respelled(text: str) -> str:
    if re.match(r"\s*(?:cp|tma)\b", text):
        from mmaviz.isa.copies import respelled

        return respelled(text)
    # wmma has the same fragments in either state space.
    return text.replace(".global", "") if text.lstrip().startswith("wmma") else text


@cache
def _known_spellings(opcode: str, rare: bool) -> list[tuple[Form, _Spelling]]:
    return [(form, _split(form.unique_name)) for form in (forms_of if rare else common_forms_of)(opcode)]


def _spellings(opcode: str, rare: bool = True) -> list[tuple[Form, _Spelling]]:
    return _known_spellings(opcode, rare) if opcode in OPCODES else []


def _matches(given: _Spelling, rare: bool) -> list[Form]:
    known = _spellings(given.opcode, rare)
    if width := re.match(r"m\d+n(\d{1,3})k", given.shape or ""):
        resized = ((form, full, form.with_width(int(width[1]))) for form, full in known)
        known = [(new, full if new is form else _split(new.unique_name)) for form, full, new in resized]
    return [form for form, full in known if _fits(given, full)]


def _fits(given: _Spelling, full: _Spelling) -> bool:
    if not given.qualifiers <= full.qualifiers or given.layouts != full.layouts[: len(given.layouts)]:
        return False
    if any(flag.startswith("sp") for flag in full.flags - given.flags):
        return False
    if given.complete and given.types == full.types:
        return given.qualifiers == full.qualifiers
    return given.types in _type_shorthands(full.types)


@cache
def _type_shorthands(types: tuple[str, ...]) -> set[tuple[str, ...]]:
    """A multiply may name only its input type, its result and input types, or all but C's."""
    if len(types) < 3:
        return {(), types}
    d, a, b = types[:3]
    same_inputs = {(a,), (d, a)} if a == b else {(a, b)}
    return {(), types, types[:3], (d,)} - ({(d,)} if d == "f16" else set()) | same_inputs


def _refusal(text: str, spelling: _Spelling, arch: int | None) -> Error:
    from difflib import SequenceMatcher, get_close_matches

    if not spelling.opcode:
        return Error("Give an instruction, such as ldmatrix.x4 or mma.m16n8k16.")
    close = get_close_matches(spelling.opcode[:40], OPCODES, n=1, cutoff=0.5)
    if not close:
        return Error(f"{quoted(text)} is not an instruction that mmaviz knows. It knows {listed(list(OPCODES))}.")
    known = _spellings(close[0])
    given = [*sorted(spelling.qualifiers), *spelling.layouts, *spelling.types][:16]

    @cache
    def likeness(word: str, other: str) -> float:
        return 1.0 if word == other else 0.8 * SequenceMatcher(None, word[:40], other).ratio()

    def score(entry: tuple[Form, _Spelling]) -> float:
        form, full = entry
        words = [*full.qualifiers, *full.layouts, *full.types, *_NEUTRAL]
        in_place = sum(likeness(a, b) for a, b in zip(spelling.types, full.types, strict=False))
        closeness = sum(max(likeness(word, other) for other in words) for word in given)
        return (
            closeness
            + 0.3 * in_place
            - 0.2 * len(full.flags - spelling.flags)
            - 2 * (arch not in (None, *form.targets))
        )

    nearest = [form.short_name for form, _ in sorted(known, key=score, reverse=True)[:3]]
    cause = _cause(spelling, [full for _, full in known]) if spelling.opcode in OPCODES else "the opcode is unknown"
    return Error(f"{quoted(text)} is not a legal instruction: {cause}. Nearest: {listed(nearest, 'or')}.")


def _cause(given: _Spelling, known: list[_Spelling]) -> str:
    """Narrow the forms down one part at a time, and name the part that leaves none."""
    vocabulary = {word for full in known for word in (*full.qualifiers, *full.types, *full.layouts)}
    if strange := sorted({*given.qualifiers, *given.types, *given.layouts} - vocabulary):
        return f"{given.opcode} has no {quoted('.' + strange[0])}"
    types = "." + ".".join(given.types)
    typed = [full for full in known if given.types in _type_shorthands(full.types)]
    if not typed:
        return f"no form has the types {types}" + " (their order is D, A, B, C)" * (len(given.types) > 2)
    subject = f"{given.opcode} of {types}" if given.types else given.opcode
    for qualifier in sorted(given.qualifiers, key=lambda word: (word == given.shape, word)):
        remaining = [full for full in typed if qualifier in full.qualifiers]
        if not remaining and qualifier == given.shape:
            shapes = list(dict.fromkeys(full.shape or "" for full in typed))
            return f"{subject} has no shape {qualifier}" + f", only {listed(shapes)}" * (len(shapes) <= 6)
        if not remaining:
            return f"{subject} does not take .{qualifier}"
        typed, subject = (
            remaining,
            f"{subject} with .{qualifier}" if " with " not in subject else f"{subject}.{qualifier}",
        )
    if all(given.layouts != full.layouts[: len(given.layouts)] for full in typed):
        return f"{subject} takes only .{'.'.join(typed[0].layouts)}"
    missing = min((full.qualifiers - given.qualifiers for full in typed), key=len)
    return f"it also needs {listed(['.' + word for word in sorted(missing)])}"
