"""Says why a spelling is not legal, and which legal ones are nearest."""

import re
from difflib import SequenceMatcher, get_close_matches
from functools import cache, lru_cache

from mmaviz.errors import Error, quoted
from mmaviz.isa.catalogue import OPCODES, forms_of
from mmaviz.isa.form import Form
from mmaviz.isa.spelling import Spelling, sized, split, type_shorthands
from mmaviz.words import listed

_Entry = tuple[Form, Spelling]
# These are legal PTX, so a refusal must not call them anything else.
_NOT_MODELLED = {
    "ld": "global|local|const|param",
    "st": "global|local|param|async|bulk",
    "wgmma": "fence|commit_group|wait_group",
    "cp": "commit_group|wait_group|wait_all|reduce|prefetch|mbarrier|im2col.*|tile::.*|cta_group::2",
    "tcgen05": "cp|shift|ws|red|ashift|cta_group::2|(un)?pack::16b|(de)?alloc|relinquish.*|commit|(wait|fence)::.*",
}


def refusal(text: str, given: Spelling, arch: int | None) -> Error:
    if not given.opcode:
        return Error("Give an instruction, such as ldmatrix.x4 or mma.m16n8k16.")
    for word in sorted(given.qualifiers):
        if re.fullmatch(_NOT_MODELLED.get(given.opcode, ""), word):
            return Error(f"mmaviz does not model {given.opcode} with {quoted('.' + word)}.")
    close = [given.opcode] if given.opcode in OPCODES else get_close_matches(given.opcode[:40], OPCODES, 1, 0.5)
    if not close:
        return Error(f"{quoted(text)} is not an instruction that mmaviz knows. It knows {listed(list(OPCODES))}.")
    ranked = _ranked(given, close[0])
    nearest = [form for form in ranked if arch in form.targets] or ranked
    cause = _cause(given) if given.opcode in OPCODES else "the opcode is unknown"
    suggestions = listed([form.short_name for form in nearest[:3]], "or")
    return Error(f"{quoted(text)} is not a legal instruction: {cause}. Nearest: {suggestions}.")


@cache
def _by_types(opcode: str) -> dict[tuple[str, ...], list[_Entry]]:
    groups: dict[tuple[str, ...], list[_Entry]] = {}
    for form in forms_of(opcode):
        full = split(form.unique_name)
        groups.setdefault(full.types, []).append((form, full))
    return groups


@cache
def _vocabulary(opcode: str) -> dict[str, str]:
    """Each word in lower case, and as PTX writes it."""
    words = {word for form in forms_of(opcode) for word in form.unique_name.split(".")}
    implied = {word for group in _by_types(opcode).values() for _, full in group for word in full.qualifiers}
    return {word.lower(): word for word in (*implied, *words)}


def _typed(given: Spelling, opcode: str) -> list[_Entry]:
    groups = _by_types(opcode).items()
    entries = [entry for types, group in groups if given.types in type_shorthands(types) for entry in group]
    shape = given.shape
    resized = ((form, full, sized(form, shape)) for form, full in entries)
    return [(new, full if new is form else split(new.unique_name)) for form, full, new in resized]


@lru_cache(maxsize=16384)
def _likeness(word: str, other: str) -> float:
    if word == other:
        return 1.0
    if _stem(word) == _stem(other) and "::" not in word:
        pairs = list(zip(_numbers(word), _numbers(other), strict=False))
        return 0.4 + 0.4 * sum(min(pair) / max(1, *pair) for pair in pairs) / max(1, len(pairs))
    ratio = SequenceMatcher(None, word[:40], other).quick_ratio()
    return 0.8 * ratio**2 if ratio >= 0.5 else 0


@lru_cache(maxsize=1024)
def _stem(word: str) -> str:
    """What the alternatives to a qualifier have in common with it."""
    return re.sub(r"::.*|\d+", "", word)


def _numbers(word: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,9}", word)]


@lru_cache(maxsize=64)
def _ranked(given: Spelling, opcode: str) -> list[Form]:
    groups = _by_types(opcode)

    @cache
    def type_score(types: tuple[str, ...]) -> float:
        # People are surer of their inputs than of their accumulator.
        weights = (1, 1.5, 1.5, 1, 1)
        return sum(weight * _likeness(a, b) for weight, a, b in zip(weights, given.types, types, strict=False))

    entries = _typed(given, opcode) or [
        entry for types in sorted(groups, key=type_score, reverse=True)[:4] for entry in groups[types]
    ]
    words = sorted(given.qualifiers)[:12]

    @cache
    def worth(other: str) -> float:
        return max((_likeness(word, other) for word in words), default=0) - 0.3

    def score(entry: _Entry) -> float:
        full = entry[1]
        same_kind = 0.1 * (full.layouts == given.layouts) + 0.5 * (full.sparse == given.sparse)
        usual_types = 0.2 * (not given.types and full.types == entries[0][1].types)
        return usual_types + sum(map(worth, sorted(full.qualifiers))) + type_score(full.types) + same_kind

    return [form for form, _ in sorted(entries, key=score, reverse=True)]


@lru_cache(maxsize=64)
def _cause(given: Spelling) -> str:
    """Narrow the forms down one part at a time, and name the part that leaves none."""
    written = _vocabulary(given.opcode)
    if strange := sorted({*given.qualifiers, *given.types, *given.layouts} - {*written, given.shape}):
        return f"{given.opcode} has no {quoted('.' + strange[0])}"
    forms = {full: form for form, full in _typed(given, given.opcode)}
    left = list(forms)
    if not left:
        return _type_cause(given)
    if not given.sparse:
        left = [full for full in left if not full.sparse] or left
    subject, taken = f"{given.opcode} of .{'.'.join(given.types)}" if given.types else given.opcode, " with "
    order = {"kind": 0, "sp": 1, "mnk": 2, "mn": 2}
    for word in sorted(given.qualifiers, key=lambda word: (order.get(_stem(word), 3), word)):
        remaining = [full for full in left if word in full.qualifiers]
        if not remaining:
            if word == given.shape:
                return f"{subject} has no shape {word[:40]}{_shapes(word, [forms[full] for full in left])}"
            others = {each for full in left for each in full.qualifiers if _stem(each) == _stem(word)}
            choices = [written.get(each, each) for each in sorted(sorted(others), key=_numbers)]
            only = f", only {listed(['.' + each for each in choices], 'or')}" * bool(choices)
            return f"{subject} does not take .{written.get(word, word)}{only}"
        if len(remaining) < len(left):
            subject, taken = f"{subject}{taken}.{written.get(word, word)}", ""
        left = remaining
    fitting = [full for full in left if given.layouts == full.layouts[: len(given.layouts)]]
    if not fitting:
        layouts = dict.fromkeys("." + ".".join(full.layouts) for full in left if full.layouts)
        return f"{subject} takes " + (f"only {listed(list(layouts), 'or')}" if layouts else "no .row or .col")
    missing = min((full.qualifiers - given.qualifiers for full in fitting), key=len)
    return f"it also needs {listed(['.' + written.get(word, word) for word in sorted(missing)])}"


def _shapes(given: str, forms: list[Form]) -> str:
    one_of_each = {split(form.unique_name).shape: form for form in forms}.values()
    names = {form.with_width(n).unique_name for form in one_of_each for n in range(8, 257, 8)}
    shapes = sorted(filter(None, {split(name).shape for name in names}), key=_numbers)
    if len(shapes) <= 6:
        return f", only {listed(shapes)}" * bool(shapes)
    for axis, wanted, column in zip("MNK", _numbers(given), zip(*map(_numbers, shapes), strict=False), strict=False):
        if wanted not in column:
            sizes = [str(size) for size in sorted(set(column))]
            return f"; {axis} is {listed(sizes, 'or') if len(sizes) < 9 else ', '.join([*sizes[:6], '…', sizes[-1]])}"
    return ""


def _type_cause(given: Spelling) -> str:
    known = _by_types(given.opcode)
    if len(given.types) < 3 or max(map(len, known)) < 3:
        return f"no form has the types .{'.'.join(given.types[:6])}"
    a, b = given.types[1:3]
    inputs = a if a == b else f"{a} by {b}"
    same_inputs = [types for types in known if types[1:3] == (a, b)]
    if not same_inputs:
        return f"{given.opcode} does not multiply {inputs} (the types begin D, A, B)"
    same_length = [types for types in same_inputs if len(types) == len(given.types)] or same_inputs
    same_shape = [types for types in same_length if any(full.shape == given.shape for _, full in known[types])]
    choices = ["." + ".".join(types) for types in same_shape or same_length]
    return f"with inputs of {inputs}, the types must be {listed(choices, 'or')}"
