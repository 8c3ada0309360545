"""mmaviz banks"""

import json
import re
from argparse import Namespace
from dataclasses import replace

from msgspec import Struct

from mmaviz.analysis.fix_search import find_fixes
from mmaviz.analysis.fixes import WRITER_TOO, Fix, describe_mode
from mmaviz.analysis.guess import covering_layout
from mmaviz.analysis.verdict import range_verdict
from mmaviz.api.instructions import instruction
from mmaviz.errors import Error, quoted
from mmaviz.isa.moves import LaneMove, SharedMove
from mmaviz.isa.types import TYPES, U8, ElementType, element_type
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.banks import CAPACITY, PROFILER_FIGURES, Access
from mmaviz.machine.trace import Tile
from mmaviz.notation.c_source import read_c
from mmaviz.scene.addresses import formula_keys, formula_values, free_access, guessed_layout, ranged_accesses
from mmaviz.scene.schema import StepKeys, Variable
from mmaviz.scene.typed import read_variable
from mmaviz.scene.variables import bound, expression, free_names, implied, swept
from mmaviz.words import count

_MOST_PRINTED = 3


class _Given(Struct, frozen=True):
    """One access on the command line."""

    keys: StepKeys
    """With each free name at its first value."""
    access: Access
    variants: dict[str, Access]
    formula: str
    """With the free names left in."""

    @property
    def every(self) -> list[Access]:
        return list(self.variants.values()) or [self.access]

    @property
    def worst(self) -> Access:
        return max(self.every, key=lambda each: each.wavefronts)

    def rewritten(self, fix: Fix, arch: int) -> str:
        [key], form = formula_keys(self.keys), self.access.form
        values = formula_values(self.keys, key, form, arch)[: form.suppliers]
        return fix.rewrite(
            self.formula,
            values if self.formula == getattr(self.keys, key) else None,
            fix.tile.dtype.bits if key == "index" else 8,
        )


def run(options: Namespace) -> None:
    found = instruction(options.instruction, options.arch)
    form, arch = found.form, found.capability
    key = "address" if options.index is None else "index"
    code = read_c(getattr(options, key)) if expression(getattr(options, key))[0] != getattr(options, key) else None
    if code and code.unit not in (None, "elements" if key == "index" else "bytes"):
        raise Error(f"The code counts {code.unit}, so give it with --{'address' if key == 'index' else 'index'}.")
    variables = dict(map(read_variable, options.let))
    named = (
        options.dtype
        or (code and code.dtype and code.dtype.name)
        or (form.type_name if key == "index" and isinstance(form, LaneMove) and form.type_name in TYPES else None)
    )
    if key == "index" and not named and isinstance(form, SharedMove):
        raise Error("--index counts elements, so it needs --dtype, such as --dtype f16.")
    dtype = element_type(named) if named else U8
    first = StepKeys(run=form.name, index=options.index, address=options.address, active=options.active)
    given = [_given(keys, arch, dtype, variables) for keys in (first, *(_also(text, key) for text in options.also))]
    declared = f"{code.shape[0]}x{code.pitch or code.shape[1]}" if code and code.shape and key == "index" else None
    tile = Tile("", dtype, _layout(given, options.shape or declared, arch, dtype), 0)
    ranking = find_fixes(tile, [access for each in given for access in each.every], arch)
    formulas = [[each.rewritten(fix, arch) for each in given] for fix in ranking.fixes]
    accesses = sum(len(each.every) for each in given)
    verdicts = [range_verdict(each.access, each.variants, arch) for each in given]
    counts = [{name: getattr(each.worst, name) for name in PROFILER_FIGURES} for each in given]
    if options.json:
        rows = [
            {
                "title": fix.title,
                "index": texts[0],
                "also": texts[1:],
                "unit": "elements" if key == "index" else "bytes",
                "wavefronts": fix.wavefronts,
                "growth": round(fix.growth, 4),
                "mode": fix.mode,
                "cute": fix.cute,
            }
            for fix, texts in zip(ranking.fixes, formulas, strict=True)
        ]
        answer, *others = (
            {"instruction": each.access.form.name, **figures, "explanation": said.detail}
            for each, figures, said in zip(given, counts, verdicts, strict=True)
        )
        answer |= {"arch": found.arch, "also": others, "shape": tile.layout.shape, "fixes": rows}
        note = " ".join(filter(None, (ranking.note, WRITER_TOO * bool(rows))))
        print(json.dumps(answer | {"profiler": PROFILER_FIGURES} | ({"note": note} if note else {}), indent=1))
        return
    print(f"{found.name} on {found.arch}\n{verdicts[0].headline} {verdicts[0].detail}\n")
    for name, figure in PROFILER_FIGURES.items():
        print(f"{name:11}{counts[0][name]:3}   Nsight Compute: {figure}")
    print(verdicts[0].evidence)
    for each, said in zip(given[1:], verdicts[1:], strict=True):
        print(f"\n{each.access.form.name}\n{said.headline} {said.detail}")
    for fix, texts in zip(ranking.fixes[:_MOST_PRINTED], formulas, strict=False):
        total = count(fix.wavefronts, "wavefront") + f" in all, over {accesses} accesses" * (accesses > 1)
        print(f"\n{fix.title}, counted in {dtype if named else 'bytes'}: {total}; {describe_mode(fix.mode)}")
        for each, text in zip(given, texts, strict=True):
            print(f"  {key} = {text}" + f"  // {each.access.form.short_name}" * bool(options.also))
        if fix.cute:
            print(f"  CuTe: {fix.cute}")
    for note in filter(None, (ranking.note, WRITER_TOO * bool(ranking.fixes))):
        print(f"\n{note}")


def _also(text: str, key: str) -> StepKeys:
    if len(parts := text.split(None, 1)) < 2:
        raise Error(
            f"--also takes an instruction and a formula, such as 'st.shared.v4.b32 lane * 8', not {quoted(text)}."
        )
    return StepKeys(run=parts[0], index=parts[1]) if key == "index" else StepKeys(run=parts[0], address=parts[1])


def _given(keys: StepKeys, arch: int, dtype: ElementType, variables: dict[str, Variable | int]) -> _Given:
    form = instruction(keys.run, f"sm_{arch}").form
    if not isinstance(form, SharedMove):
        raise Error(f"{form.short_name} takes no address. Try ldmatrix, stmatrix, ld.shared or st.shared.")
    if dtype.bits > form.width * 8:
        raise Error(f"{form.short_name} moves {form.width * 8} bits a lane, less than one {dtype}.")
    [key] = formula_keys(keys)
    if names := free_names(keys):
        variables = implied([keys]) | variables
        for name in (name for name in names if name not in variables):
            raise Error(
                f"The formula uses '{name}', but it knows only lane. Give its value or "
                f"range: --let {name}=64 or --let '{name}=0 to 48 by 16'."
            )
    plain_keys, scope = bound(keys, variables), swept(keys, variables)
    access, room = free_access(plain_keys, form, arch, dtype), CAPACITY[arch] * 8192 // dtype.bits
    anywhere = Tile("of shared memory", dtype, TileLayout.row_major(1, room), 0)
    variants = ranged_accesses(bound(keys, variables, tuple(scope)), form, arch, anywhere, scope) if scope else {}
    return _Given(plain_keys, access, variants, expression(getattr(keys, key))[0])


def _layout(given: list[_Given], shape: str | None, arch: int, dtype: ElementType) -> TileLayout:
    """The access with the most conflicts is the one that walks down the rows, and so shows the pitch."""
    worst = max(given, key=lambda each: each.access.conflicts)
    guess = guessed_layout(worst.keys, worst.access.form, arch, dtype)
    accesses = [access for each in given for access in each.every]
    if shape is None:
        return covering_layout(guess, accesses, dtype)
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[x×,]\s*(\d{1,9})\s*", shape)):
        raise Error(f"--shape takes rows and columns, such as 128x64, not {quoted(shape)}.")
    layout = TileLayout.row_major(int(match[1]), int(match[2]))
    if guess.pitch == layout.pitch:
        layout = replace(layout, swizzle=guess.swizzle)
    if covering_layout(layout, accesses, dtype) != layout:
        raise Error(f"An access reaches past a {match[1]}×{match[2]} tile of {dtype}. Count any padding as columns.")
    return layout
