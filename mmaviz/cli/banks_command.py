"""mmaviz banks"""

import json
import re
from argparse import Namespace
from dataclasses import replace

from msgspec import Struct

from mmaviz.analysis.fix_search import find_fixes
from mmaviz.analysis.fixes import WRITER_TOO, Fix, describe_mode
from mmaviz.analysis.guess import covering_layout
from mmaviz.analysis.verdict import access_verdict
from mmaviz.api.instructions import instruction
from mmaviz.errors import Error, quoted
from mmaviz.isa.moves import LaneMove, SharedMove
from mmaviz.isa.types import TYPES, U8, ElementType, element_type
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.banks import PROFILER_FIGURES, Access
from mmaviz.machine.trace import Tile
from mmaviz.scene.addresses import formula_keys, formula_values, free_access, guessed_layout
from mmaviz.scene.schema import StepKeys
from mmaviz.words import count


class _Given(Struct, frozen=True):
    """One access on the command line."""

    keys: StepKeys
    access: Access

    def rewritten(self, fix: Fix, arch: int) -> str:
        [key], form = formula_keys(self.keys), self.access.form
        values = formula_values(self.keys, key, form, arch)[: form.suppliers]
        return fix.rewrite(getattr(self.keys, key), values, fix.tile.dtype.bits if key == "index" else 8)


def run(options: Namespace) -> None:
    found = instruction(options.instruction, options.arch)
    form, arch = found.form, found.capability
    key = "address" if options.index is None else "index"
    named = options.dtype or (
        form.type_name if key == "index" and isinstance(form, LaneMove) and form.type_name in TYPES else None
    )
    if key == "index" and not named and isinstance(form, SharedMove):
        raise Error("--index counts elements, so it needs --dtype, such as --dtype f16.")
    dtype = element_type(named) if named else U8
    first = StepKeys(run=form.name, index=options.index, address=options.address, active=options.active)
    given = [_given(keys, arch, dtype) for keys in (first, *(_also(text, key) for text in options.also))]
    tile = Tile("", dtype, _layout(given, options.shape, arch, dtype), 0)
    ranking = find_fixes(tile, [each.access for each in given], arch)
    formulas = [[each.rewritten(fix, arch) for each in given] for fix in ranking.fixes]
    verdicts = [access_verdict(each.access, arch) for each in given]
    counts = [{name: getattr(each.access, name) for name in PROFILER_FIGURES} for each in given]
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
    for fix, texts in zip(ranking.fixes, formulas, strict=True):
        total = count(fix.wavefronts, "wavefront") + " in all" * bool(options.also)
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


def _given(keys: StepKeys, arch: int, dtype: ElementType) -> _Given:
    form = instruction(keys.run, f"sm_{arch}").form
    if not isinstance(form, SharedMove):
        raise Error(f"{form.short_name} takes no address. Try ldmatrix, stmatrix, ld.shared or st.shared.")
    if dtype.bits > form.width * 8:
        raise Error(f"{form.short_name} moves {form.width * 8} bits a lane, less than one {dtype}.")
    return _Given(keys, free_access(keys, form, arch, dtype))


def _layout(given: list[_Given], shape: str | None, arch: int, dtype: ElementType) -> TileLayout:
    """The access with the most conflicts is the one that walks down the rows, and so shows the pitch."""
    worst = max(given, key=lambda each: each.access.conflicts)
    guess = guessed_layout(worst.keys, worst.access.form, arch, dtype)
    accesses = [each.access for each in given]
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
