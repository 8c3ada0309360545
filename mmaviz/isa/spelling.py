"""Finds the instruction that a text names: in full or in shorthand, qualifiers in any order and case."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from mmaviz.errors import Error, quoted
from mmaviz.isa import targets
from mmaviz.isa.catalogue import OPCODES, common_forms_of, forms_of
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import ALIASES
from mmaviz.words import plain
lazy from mmaviz.isa import names
lazy from mmaviz.isa.copies import respelled
lazy from mmaviz.isa.refusal import refusal

MAX_LENGTH = 20_000

_TYPE = re.compile(r"(?:[bsuf]|bf|tf)\d+(?:x\d+(?:_p\d+)?)?|u?e\dm\d")
_SHAPE = re.compile(r"m\d+n\d+(?:k\d+)?")
# These change what an instruction does, so a shorthand gets them only where no form is without.
_FLAG = re.compile(r"trans|satfinite|r[zmp]|v\d|sp(::.*)?")
# These change nothing that mmaviz shows.
_WARP = {"sync", "aligned"}
_SHARED = {"shared", "shared::cta"}
_ORDERS, _SCOPES = {"weak", "volatile", "relaxed", "acquire", "release"}, {"cta", "cluster", "gpu", "sys"}
_CACHING = {"ca", "cg", "cs", "lu", "cv", "wb", "wt"}
_COLLECTORS = {f"collector::a::{use}" for use in ("fill", "use", "lastuse", "discard")}
_ACCESS = {*_SHARED, "shared::cluster", *_ORDERS, *_SCOPES, *_CACHING}
_NEUTRAL = {
    "mma": {*_WARP, "rn"},
    "wgmma": {*_WARP, "mma_async"},
    "wmma": {*_WARP, *_SHARED, "global", "rn"},
    "ldmatrix": _WARP | _SHARED,
    "stmatrix": _WARP | _SHARED,
    "ld": _ACCESS - {"release", "wb", "wt"},
    "st": _ACCESS - {"acquire", "ca", "lu", "cv"},
    "cp": {*_SHARED, "shared::cluster", "multicast::cluster", "cta_group::1"},
    "tcgen05": _WARP | _COLLECTORS,
}
_DEFAULT_SCALE_VEC = {"kind::mxf8f6f4": "scale_vec::1x", "kind::mxf4": "scale_vec::2x"}
_JOINERS = str.maketrans("", "", "._:* ")


@dataclass(frozen=True)
class Spelling:
    opcode: str
    types: tuple[str, ...]
    layouts: tuple[str, ...]
    qualifiers: frozenset[str]
    neutral: frozenset[str]
    complete: bool
    """Written as for ptxas, so nothing may be left out."""

    @property
    def flags(self) -> frozenset[str]:
        return frozenset(filter(_FLAG.fullmatch, self.qualifiers))

    @property
    def sparse(self) -> bool:
        return not self.qualifiers.isdisjoint(("sp", "sp::ordered_metadata"))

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
    mnemonic = plain(text)
    if not _is_bare_ptx(mnemonic):
        mnemonic = names.mnemonic(mnemonic)
    given = split(mnemonic)
    form = _choose(given, arch, rare=False) or _choose(given, arch, rare=True)
    if form is None:
        raise refusal(mnemonic, given, arch)
    if cause := _neutral_conflict(given, form, arch):
        raise Error(f"{quoted(mnemonic)} is not a legal instruction: {cause}.")
    if arch in form.unmodelled:
        raise Error(
            f"mmaviz does not model {form.short_name} on sm_{arch}, whose fragments are unspecified and unrecorded. "
            f"It has those of {targets.describe(form.targets)}."
        )
    if arch is not None and arch not in form.targets:
        raise Error(f"sm_{arch} does not have {form.short_name}: it runs on {targets.describe(form.targets)}.")
    return form


def _is_bare_ptx(text: str) -> bool:
    first = text.lower().replace(" ", ".").partition(".")[0]
    return text.translate(_JOINERS).isalnum() and (first in OPCODES or _word(first)[1] == "shape")


@lru_cache(maxsize=8192)
def split(mnemonic: str) -> Spelling:
    words = [_word(word) for word in _respelled(mnemonic.lower()).replace(".", " ").split()] or [("", "")]
    if words[0][1] == "shape":
        words.insert(0, ("mma", ""))
    opcode = words.pop(0)[0]
    types = tuple(word for word, role in words if role == "type")
    layouts = tuple(word for word, role in words if role == "layout")
    others = {word for word, role in words if role in ("", "shape")}
    if opcode == "wmma" and types == ("f16",) and others.isdisjoint(("load", "store", "a", "b", "c", "d", "aligned")):
        types = ("f32", "f32")  # PTX names only D and C where the inputs are f16
    if "block_scale" in others:
        others = _with_scale_vec(opcode, others)
    neutral = frozenset(others & _NEUTRAL.get(opcode, _WARP))
    return Spelling(opcode, types, layouts, frozenset(others - neutral), neutral, "aligned" in others and bool(types))


@lru_cache(maxsize=1024)
def _word(written: str) -> tuple[str, str]:
    """The word as PTX has it, and its role if it has one."""
    sizes = written.replace("*", "x").split("x")
    is_product = len(sizes) == 3 and all(map(str.isdecimal, sizes))
    word = "m{}n{}k{}".format(*sizes) if is_product else ALIASES.get(written, written)
    if _TYPE.fullmatch(word):
        return word, "type"
    return word, "shape" if _SHAPE.fullmatch(word) else "layout" if word in ("row", "col") else ""


def _with_scale_vec(opcode: str, words: set[str]) -> set[str]:
    if opcode == "tcgen05":  # it may give the size of a block in place of their number
        of_32 = "scale_vec::1x" if "kind::mxf8f6f4" in words else "scale_vec::2x"
        words = {{"block16": "scale_vec::4x", "block32": of_32}.get(word, word) for word in words}
    if any(word.startswith("scale_vec") for word in words):
        return words
    return words | {default for kind, default in _DEFAULT_SCALE_VEC.items() if kind in words}


def _respelled(text: str) -> str:
    if text.replace(".", " ").split()[:1] in (["cp"], ["tma"]):
        return respelled(text)
    if text.startswith("wmma") and not re.search(r"\b(?:load|store|[a-d])\b", text):
        # The f16 multiply is spelled with the types of D and C alone, so one type names its inputs.
        words = text.replace(".", " ").split()
        if [word for word, role in map(_word, words) if role == "type"] == ["f16"]:
            return ".".join(["wmma.mma", *(word for word in words[1:] if _word(word)[1] != "type")])
    return text


def _choose(given: Spelling, arch: int | None, rare: bool) -> Form | None:
    """The first with the fewest flags: a shorthand never gains a flag just to suit the architecture."""
    best, best_rank = None, (0, False)
    for form, full in _matches(given, rare):
        rank = len(full.flags - given.flags), arch is not None and arch not in form.targets
        if not any(rank):
            return form
        if best is None or rank < best_rank:
            best, best_rank = form, rank
    return best


@cache
def _lower_names(opcode: str, rare: bool) -> list[tuple[Form, str]]:
    return [(form, form.unique_name.lower()) for form in (forms_of if rare else common_forms_of)(opcode)]


def _matches(given: Spelling, rare: bool) -> Iterator[tuple[Form, Spelling]]:
    # Splitting a name is slow, so only those that hold every word are split.
    known, shape = _lower_names(given.opcode, rare) if given.opcode in OPCODES else [], given.shape
    for word in {*given.types, *given.qualifiers} - {shape or ""}:
        known = [entry for entry in known if word in entry[1]]
    for listed_form, _ in known:
        form = sized(listed_form, shape)
        if (not shape or shape in form.unique_name) and _fits(given, full := split(form.unique_name)):
            yield form, full


def sized(form: Form, shape: str | None) -> Form:
    """The form with the shape's N, if it leaves N open."""
    return form.with_width(_width(shape)) if shape else form


@lru_cache(maxsize=256)
def _width(shape: str) -> int:
    return int(shape.partition("n")[2].partition("k")[0][:9])


def _neutral_conflict(given: Spelling, form: Form, arch: int | None) -> str:
    """Why ptxas would refuse the qualifiers that change nothing here, if it would."""
    words = given.neutral
    if "rn" in words and ("f64" not in form.name or given.flags):
        return ".rn is for f64, and with no other rounding"
    misplaced = {*_SHARED, "global"} if isinstance(form, Mma) else {"rn", *_COLLECTORS}
    if unwanted := sorted(words & misplaced):
        return f"{form.family} does not take .{unwanted[0]}"
    for group in (_ORDERS, _SCOPES, _CACHING, _CACHING | _ORDERS - {"weak"}, {*_SHARED, "global"}, _COLLECTORS):
        if len(both := sorted(words & group)) > 1:
            return f".{both[0]} and .{both[1]} exclude each other"
    if words.isdisjoint(_SCOPES) != words.isdisjoint(("relaxed", "acquire", "release")):
        return "a scope such as .cta goes with .relaxed, .acquire or .release, and each of those needs one"
    if words & {"cluster", "shared::cluster"} and arch is not None and arch < 90 and arch in form.targets:
        return "clusters need sm_90 or later"
    return ""


def _fits(given: Spelling, full: Spelling) -> bool:
    if not given.qualifiers <= full.qualifiers or given.layouts != full.layouts[: len(given.layouts)]:
        return False
    if full.sparse and not given.sparse:
        return False
    if given.complete and given.types == full.types:
        return given.qualifiers == full.qualifiers
    return given.types in type_shorthands(full.types)


@cache
def type_shorthands(types: tuple[str, ...]) -> set[tuple[str, ...]]:
    """A multiply may name only its input type, its result and input types, or all but C's."""
    if len(types) < 3:
        return {(), types}
    d, a, b = types[:3]
    same_inputs = {(a,), (d, a)} if a == b else {(a, b)}
    return {(), types, types[:3], (d,)} - ({(d,)} if d == "f16" else set()) | same_inputs
