"""New layouts for a kernel's tile, judged over all that one block does with it."""

import numpy as np
from msgspec.structs import replace

from mmaviz.analysis.fix_limits import limit_of
from mmaviz.analysis.fix_search import Limit, find_fixes
from mmaviz.analysis.fixes import Fix, Ranking, cute_layout, describe_mode
from mmaviz.analysis.kernel.block_run import BlockRun
from mmaviz.analysis.kernel.shared_tiles import Content, accesses
from mmaviz.arrays import Array
from mmaviz.isa.copies import AsyncCopy
from mmaviz.isa.moves import SharedMove
from mmaviz.isa.wmma import WmmaMove
from mmaviz.machine.banks import Access, phase_costs

_SAMPLED = 24


def tile_fixes(run: BlockRun, content: Content) -> Ranking:
    """Their wavefronts are those of the block's loads and stores of the tile. A cp.async only has to stay whole."""
    tile = run.tiles.tile(content)
    tables: dict[tuple[SharedMove, bool], list[Array]] = {}
    for step, stretch in content.uses:
        for form, addresses, used in accesses(run.op(step), stretch):
            is_counted = not isinstance(run.op(step).form, AsyncCopy)
            tables.setdefault((form, is_counted), []).append(np.where(used, addresses, -1)[used.any(axis=1)])
    groups = {key: np.unique(np.concatenate(rows), axis=0, return_counts=True) for key, rows in tables.items()}
    counted = [(form, rows, times) for (form, is_counted), (rows, times) in groups.items() if is_counted]

    def costs(fix: Fix) -> Array:
        """[wavefronts, ideal]."""
        total = np.zeros(2, np.int64)
        for form, rows, times in counted:
            phases = phase_costs(form, fix.addresses(Access(form, rows, rows >= 0)), rows >= 0)
            total += times @ phases.sum(axis=1), times @ np.count_nonzero(phases, axis=1)
        return total

    before, ideal = costs(Fix(tile)).tolist()
    if before == ideal:
        return Ranking()
    sample = [each for (form, _), (rows, _) in groups.items() for each in _sample(form, rows, _SAMPLED // len(groups))]
    found = find_fixes(tile, sample, run.launch.arch, _limits(run, content))
    fixes = [replace(fix, wavefronts=int(costs(fix)[0]), before=before, ideal=ideal) for fix in found.fixes]
    fixes = [fix for fix in fixes if fix.wavefronts < before]
    return Ranking(tuple(sorted(fixes, key=lambda fix: fix.wavefronts)), found.note)


def _limits(run: BlockRun, content: Content) -> list[Limit]:
    users = {run.op(step).form: run.op(step).kind for step, _ in content.uses}
    return [
        limit_of(form, form.short_name if form else "a bulk copy")
        for form, kind in users.items()
        if kind in ("copy", "multiply") or isinstance(form, WmmaMove)
    ]


def _sample(form: SharedMove, rows: Array, most: int) -> list[Access]:
    """The worst, and others spread evenly."""
    worst = int(phase_costs(form, rows, rows >= 0).sum(axis=1).argmax())
    chosen = dict.fromkeys([worst, *np.linspace(0, len(rows) - 1, max(2, most)).astype(int).tolist()])
    return [Access(form, rows[at].clip(0), rows[at] >= 0) for at in chosen]


def fix_code(fix: Fix) -> str:
    """What to change in the kernel."""
    tile, layout = fix.tile, fix.layout
    if fix.padding:
        pitch = tile.layout.pitch or 1
        return (
            f"// Give each row of {tile.name} {pitch + fix.padding} {tile.dtype} elements in place of {pitch}, "
            "in its declaration and in every stride, such as wmma's ldm.\n"
            f"auto padded = [](int i) {{ return i + i / {pitch}{f' * {fix.padding}' * (fix.padding > 1)}; }};"
            "  // for each flat index i"
        )
    return (
        f"// i: today's index into {tile.name}, in {tile.dtype} elements from shared byte {tile.base:,}."
        " Use swizzle(i) in every read and write.\n"
        f"auto swizzle = [](int i) {{ return {layout.swizzle.formula('i')}; }};\n"
        f"// CuTe: {cute_layout(layout) or 'no Swizzle<B,M,S> expresses this'}; {describe_mode(fix.mode)}"
    )
