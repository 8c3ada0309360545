"""mmaviz run"""

import io
import json
import shlex
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from mmaviz.analysis.fixes import Fix
from mmaviz.analysis.kernel.fixes import fix_code
from mmaviz.analysis.kernel.report import Line
from mmaviz.errors import Error, quoted
from mmaviz.files import write_atomically
from mmaviz.ptx.run import collection_paused
from mmaviz.scene.kernels.arguments import launch_words, read_argument, read_sizes
from mmaviz.scene.kernels.kernel_run import KernelRun
from mmaviz.scene.kernels.running import execute
from mmaviz.scene.opening import open_target
from mmaviz.scene.paths import found_from
from mmaviz.scene.schema import Document
from mmaviz.scene.validate import read_keys, write_keys
from mmaviz.words import count

_KINDS = ("load", "store", "async", "atomic")
_MOST_LINES, _MOST_FIXED = 20, 8


@collection_paused()
def run(options: Namespace) -> int:
    document = _document(options)
    kernel = execute(document)
    if options.save:
        content = io.BytesIO()
        arrays: dict[str, Any] = kernel.outcome.arrays()
        np.savez(content, **arrays)
        write_atomically(Path(options.save), content.getvalue())
    fixes = {line: kernel.fixes_of(line).fixes for line in kernel.lines[:_MOST_FIXED] if line.excess}
    guessed = [key for key in ("grid", "block", "args") if getattr(document.kernel, key) is None]
    print((_json if options.json else _text)(kernel, fixes, guessed))
    is_slow = options.max_excess is not None and sum(line.excess for line in kernel.lines) > options.max_excess
    return int(is_slow or any(each.severity == "error" for each in kernel.outcome.findings))


def _document(options: Namespace) -> Document:
    document = open_target(options.file, wait=False).document
    if not (keys := document.kernel):
        raise Error(f"{quoted(options.file)} is not a .cu or .ptx file, nor a scene with a kernel.")
    arguments = dict(keys.args or {})
    for given in options.arg:
        label, equals, text = given.partition("=")
        if not equals:
            raise Error(f"--arg takes LABEL=VALUE, such as n=128 or 'a=64x64 f16', not {quoted(given)}.")
        arguments[label.strip()] = read_argument(text)
    changes = {
        "name": options.kernel,
        "grid": options.grid and read_sizes(options.grid, "grid"),
        "block": options.block and read_sizes(options.block, "block"),
        "dynamic_shared": options.dynamic_shared,
        "expect": options.expect,
        "args": arguments or None,
        "defines": keys.defines | {each.partition("=")[0]: each.partition("=")[2] or "1" for each in options.define},
        "includes": (*keys.includes, *options.include),
    }
    keys = replace(keys, **{key: value for key, value in changes.items() if value is not None})
    return found_from(read_keys(write_keys(replace(document, kernel=keys, arch=options.arch or document.arch))), Path())


def _place(kernel: KernelRun, source_line: int | None, ptx_line: int) -> str:
    loaded = kernel.loaded
    file = (loaded.source_path or Path(loaded.program.source_file or "")) if source_line else loaded.path
    return f"{file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file}:{source_line or ptx_line}"


def _text(kernel: KernelRun, fixes: dict[Line, tuple[Fix, ...]], guessed: list[str]) -> str:
    launch, costs = kernel.outcome.launch, kernel.outcome.tally.costs
    threads = count(int(np.prod(launch.block)), "thread")
    lines = [f"{kernel.name} on sm_{launch.arch}: {count(launch.blocks, 'block')} of {threads}"]
    lines += [f"The launch is guessed ({', '.join(guessed)}): {shlex.join(launch_words(kernel.keys))}"] * bool(guessed)
    lines += [
        f"{_place(kernel, each.source_line, each.ptx_line)}: {each.severity}: {each.message} [{each.kind}]"
        for each in kernel.outcome.findings
    ]
    lines += filter(None, [kernel.checked.summary])
    totals = [f"{costs.total(kind):,} {kind.replace('async', 'cp.async')}" for kind in _KINDS]
    lines.append(f"Shared wavefronts: {', '.join(totals)}; {sum(each.excess for each in kernel.lines):,} in excess.")
    lines += ["", *_table(kernel)] if kernel.lines else []
    for fix in {found[0].tile.name: found[0] for found in fixes.values() if found}.values():
        gain = f"{fix.before:,} wavefronts become {fix.wavefronts:,} in one block"
        lines += ["", f"Fix for {fix.tile.name}: {fix.title}. {gain}.", fix_code(fix)]
    return "\n".join(lines)


def _table(kernel: KernelRun) -> list[str]:
    rows = [("line", "instruction", "wavefronts", "excess", "sectors/request")]
    for each in kernel.lines[:_MOST_LINES]:
        place = Path(_place(kernel, each.source_line, each.ptx_line)).name
        wavefronts, excess = (f"{number:,}" * bool(each.accesses) for number in (each.wavefronts, each.excess))
        sectors = f"{each.sectors_per_request:.1f}" if each.requests else ""
        rows.append((place, each.instruction, wavefronts, excess, sectors))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pattern = "  ".join(f"{{:{side}{width}}}" for side, width in zip("<<>>>", widths, strict=True))
    left_out = len(kernel.lines) - _MOST_LINES
    return [pattern.format(*row).rstrip() for row in rows] + [f"… and {left_out} more; --json has all."] * (
        left_out > 0
    )


def _json(kernel: KernelRun, fixes: dict[Line, tuple[Fix, ...]], guessed: list[str]) -> str:
    outcome, hidden = kernel.outcome, ("at", "worst", "instructions")

    def shown(record: Any) -> dict[str, object]:
        return {key: value for key, value in asdict(record).items() if key not in hidden}

    def fix_keys(fix: Fix) -> dict[str, object]:
        return {
            "title": fix.title,
            "tile": fix.tile.name,
            "before": fix.before,
            "after": fix.wavefronts,
            "code": fix_code(fix),
        }

    keys = {
        "kernel": kernel.name,
        "arch": f"sm_{outcome.launch.arch}",
        "launch": launch_words(kernel.keys),
        "guessed": guessed,
        "product": kernel.checked.product and str(kernel.checked.product),
        "finished": outcome.is_finished,
        **{f"{kind}_wavefronts": outcome.tally.costs.total(kind) for kind in _KINDS},
        "findings": [shown(each) for each in outcome.findings],
        "lines": [
            shown(each)
            | {
                "excess": each.excess,
                "sectors_per_request": each.sectors_per_request,
                "fixes": [*map(fix_keys, fixes.get(each, ()))],
            }
            for each in kernel.lines
        ],
    }
    return json.dumps(keys, indent=1)
