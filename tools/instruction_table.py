"""Rewrites the table at the end of docs/instructions.md from the catalogue."""

import re
from collections.abc import Iterable
from pathlib import Path

from mmaviz.isa import targets
from mmaviz.isa.catalogue import catalogue
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.spelling import split
from mmaviz.machine.multiply import arithmetic

PAGE = Path(__file__).parents[1] / "docs" / "instructions.md"
HEADER = "| Family | Shapes | Types | Targets | Layouts | Arithmetic |\n| --- | --- | --- | --- | --- | --- |\n"


def page() -> str:
    families: dict[str, list[Form]] = {}
    for form in catalogue():
        families.setdefault(form.family, []).append(form)
    rows = (f"| {' | '.join(_cells(family, forms))} |\n" for family, forms in families.items())
    return PAGE.read_text("utf-8").partition("| Family |")[0] + HEADER + "".join(rows)


def _cells(family: str, forms: list[Form]) -> list[str]:
    runs_on = targets.describe(frozenset().union(*(form.targets for form in forms)))
    layouts = "; ".join(dict.fromkeys(form.layout_evidence for form in forms))
    return [family, _shapes(forms), _types(forms), runs_on, layouts, _arithmetic(forms)]


def _shapes(forms: list[Form]) -> str:
    sized = {form.with_width(n) for form in forms for n in (8, 256)} | set(forms)
    words = {word for form in sized for word in split(form.unique_name).qualifiers}
    shapes = sorted(filter(re.compile(r"m\d+n\d.*|[xv]?\d+d?|\d+x\d+b.*").fullmatch, words), key=_natural)
    widths: dict[str, list[str]] = {}
    for shape in shapes:
        widths.setdefault(re.sub(r"n\d+", "n{}", shape), []).extend(re.findall(r"n(\d+)", shape))
    folded = (
        [pattern.format(f"({ns[0]}–{ns[-1]})")] if len(ns) > 2 else [pattern.format(n) for n in ns or [""]]
        for pattern, ns in widths.items()
    )
    return _joined(shape for group in folded for shape in group)


def _natural(word: str) -> tuple[str, list[int]]:
    return re.sub(r"\d", "", word), [int(digits) for digits in re.findall(r"\d+", word)]


def _types(forms: list[Form]) -> str:
    multiplies = [form for form in forms if isinstance(form, Mma)]
    if not multiplies:
        return _joined(".".join(split(form.unique_name).types) for form in forms)
    return f"{_joined(form.a.ptx_name for form in multiplies)} into {_joined(form.d.name for form in multiplies)}"


def _arithmetic(forms: list[Form]) -> str:
    """A target is under two headings where the family's forms differ."""
    known: dict[str, set[int]] = {"measured": set(), "documented": set(), "modelled": set()}
    for form in forms:
        if isinstance(form, Mma):
            for arch in form.targets:
                known[arithmetic(form, arch).evidence].add(arch)
    return "; ".join(f"{how} on {targets.describe(archs)}" for how, archs in known.items() if archs)


def _joined(words: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, words)))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
