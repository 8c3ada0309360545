"""Two views of measured tables: what a PTX instruction becomes on each target, and operand bandwidth."""

from dataclasses import dataclass

from mmaviz.analysis.listing.shown import Shown
from mmaviz.analysis.verdict import Verdict
from mmaviz.errors import Error
from mmaviz.isa.form import Form
from mmaviz.sass import translations as recorded
from mmaviz.sass.bandwidth import Rate, rates
from mmaviz.sass.instruction import Instruction
from mmaviz.words import count, listed

NEAR = 0.03
"""A prediction within this share of the measurement is a hit."""


@dataclass(eq=False, kw_only=True)
class Targets(Shown):
    ptx: str
    translations: list[recorded.Translation]


@dataclass(eq=False, kw_only=True)
class Bandwidth(Shown):
    rates: list[Rate]


def translations_of(form: Form) -> list[recorded.Translation]:
    if not (found := recorded.translations(form)):
        raise Error(
            f"mmaviz has no record of the SASS for {form.short_name}. It has those of mma, ldmatrix, stmatrix, "
            "movmatrix, and wgmma with N = 8, 64, 128 or 256."
        )
    return found


def targets(instruction: Instruction, form: Form) -> Targets:
    found = translations_of(form)
    sizes: dict[int, list[str]] = {}
    for each in found:
        sizes.setdefault(len(each.lines), []).append(each.target)
    headline = "; ".join(
        f"{count(size, 'instruction')} on {listed(names) if len(names) < max(2, len(found)) else 'every target'}"
        for size, names in sizes.items()
    )
    moves = sorted({len(each.moves) for each in found if each.moves is not None})
    cost = count(moves[-1], "move") if len(moves) == 1 else f"{moves[0]} to {moves[-1]} moves" if moves else ""
    detail = (
        f"A vector operand is consecutive registers, so one in another order costs {cost}."
        if any(moves)
        else "Permuting an operand costs no move." * bool(moves)
    )
    if form.name.startswith("wgmma"):
        detail += " This is the form with A in registers, compiled for sm_90a."
    return Targets(
        instruction=instruction,
        said=Verdict("plain", f"{headline}.", detail, recorded.evidence()),
        subject=form.short_name,
        ptx=form.name,
        translations=found,
        columns=("target", "sass", "moves with a permuted operand"),
        make_rows=lambda: [
            (each.target, "; ".join(each.lines), (each.moves and "; ".join(each.moves)) or "") for each in found
        ],
    )


def is_hit(measured: float, predicted: float) -> bool:
    return abs(predicted - measured) <= NEAR * measured


def bandwidth(instruction: Instruction) -> Bandwidth:
    found = rates()
    old = sum(is_hit(each.gf104_measured, each.gf104_predicted) for each in found)
    new = sum(is_hit(each.hopper_measured, each.hopper_predicted) for each in found)
    said = Verdict(
        "plain",
        f"A hypothesis: 96 operand reads a clock explain {old} of GF104's {len(found)} rates.",
        (
            f"The others are missed by more than {NEAR:.0%}. With Hopper's two banks and reuse cache, the same model "
            f"meets {new} of {len(found)}."
        ),
        (
            "GF104: measured by pcchen in a forum thread, with no machine code shown; the 96 reads are Gipsel's "
            "guess there. Hopper: measured on an H200."
        ),
    )
    columns = "pattern", "code", "GF104 measured", "GF104 predicted", "Hopper measured", "Hopper predicted"
    rows = [
        (
            each.name,
            " ".join(each.code),
            each.gf104_measured,
            each.gf104_predicted,
            each.hopper_measured,
            each.hopper_predicted,
        )
        for each in found
    ]
    return Bandwidth(
        instruction=instruction,
        said=said,
        subject="operand bandwidth",
        rates=found,
        columns=columns,
        make_rows=lambda: [*rows],
    )
