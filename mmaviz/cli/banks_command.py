"""mmaviz banks"""

import json
from argparse import Namespace

from mmaviz.analysis.fixes import WRITER_TOO, find_fixes
from mmaviz.analysis.verdict import access_verdict
from mmaviz.api.instructions import instruction
from mmaviz.errors import Error
from mmaviz.isa.moves import LaneMove, SharedMove
from mmaviz.isa.types import TYPES, U8, element_type
from mmaviz.machine.banks import PROFILER_FIGURES
from mmaviz.machine.trace import Tile
from mmaviz.scene.addresses import formula_values, free_access, guessed_layout
from mmaviz.scene.schema import StepKeys
from mmaviz.words import count


def run(options: Namespace) -> None:
    found = instruction(options.instruction, options.arch)
    form, arch = found.form, found.capability
    if not isinstance(form, SharedMove):
        raise Error(f"{form.short_name} takes no address. Try ldmatrix, stmatrix, ld.shared or st.shared.")
    key = "address" if options.index is None else "index"
    named = options.dtype or (
        form.type_name if key == "index" and isinstance(form, LaneMove) and form.type_name in TYPES else None
    )
    if key == "index" and not named:
        raise Error("--index counts elements, so it needs --dtype, such as --dtype f16.")
    dtype = element_type(named) if named else U8
    if dtype.bits > form.width * 8:
        raise Error(f"{form.short_name} moves {form.width * 8} bits a lane, less than one {dtype}.")
    keys = StepKeys(run=form.name, index=options.index, address=options.address, active=options.active)
    access = free_access(keys, form, arch, dtype)
    fixes = find_fixes(Tile("", dtype, guessed_layout(keys, form, arch, dtype), 0), [access], arch)
    values = formula_values(keys, key, form, arch)[: form.suppliers]
    formulas = [fix.rewrite(getattr(options, key), values, dtype.bits if key == "index" else 8) for fix in fixes]
    said = access_verdict(access, arch, tuple(fixes))
    counts = {name: getattr(access, name) for name in PROFILER_FIGURES}
    unit = "elements" if key == "index" else "bytes"
    if options.json:
        rows = [
            {
                "title": fix.title,
                "index": formula,
                "unit": unit,
                "wavefronts": fix.wavefronts,
                "growth": round(fix.growth, 4),
            }
            for fix, formula in zip(fixes, formulas, strict=True)
        ]
        answer = {"instruction": found.name, "arch": found.arch, **counts, "explanation": said.detail, "fixes": rows}
        print(json.dumps(answer | {"profiler": PROFILER_FIGURES} | ({"note": WRITER_TOO} if fixes else {}), indent=1))
        return
    print(f"{found.name} on {found.arch}\n{said.headline} {said.detail}\n")
    for name, figure in PROFILER_FIGURES.items():
        print(f"{name:11}{counts[name]:3}   Nsight Compute: {figure}")
    print(said.evidence)
    for fix, formula in zip(fixes, formulas, strict=True):
        print(
            f"\n{fix.title}, counted in {dtype if named else 'bytes'}: "
            f"{count(fix.wavefronts, 'wavefront')}\n  {key} = {formula}"
        )
    if fixes:
        print(f"\n{WRITER_TOO}")
