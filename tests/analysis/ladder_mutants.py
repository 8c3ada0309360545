"""Mistakes in the GEMM ladder, made in its PTX so that no compiler is needed. `python -m` this to see them all."""

import random
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mmaviz
from kernels_ref import ladder
from mmaviz.ptx.linking import link
from mmaviz.ptx.operands import Address
from mmaviz.ptx.syntax import read_module
from tests.ptx.recorded import launch

INDEXING = re.compile(r"\s*(add|sub|shl|shr|and|or|xor|mul|mad|bfi|bfe)\.[\w.]*\d\d\s+(%\w+), (.*);")
ORDERING = re.compile(r"\s*(bar\.sync|cp\.async\.(wait|commit)_group|wgmma\.(wait|commit)_group|mbarrier\.try_wait)")
"""The ladder's comments say why each of these is needed."""


class Mutant(NamedTuple):
    rung: str
    kind: str
    line: int
    text: str


class Result(NamedTuple):
    is_harmful: bool
    errors: list
    is_named: bool
    """Whether the first finding is at the mutated line, or at an access that it feeds or orders."""


def lines_of(rung):
    return (ladder.FOLDER / f"{rung}.ptx").read_text().split("\n")


def changed_index(found, generator):
    """Another constant, or one term less."""
    name, result, sources = found[1], found[2], found[3].split(", ")
    start, bits = found[0][: found.start(3)], found[0][: found.start(2)].strip()[-2:]
    if sources[-1].lstrip("-").isdigit() and generator.random() < 0.6:
        old = int(sources[-1])
        new = (
            old + generator.choice((-1, 1))
            if name in ("shl", "shr", "bfi", "bfe")
            else generator.choice((old * 2, old // 2))
        )
        return f"{start}{', '.join([*sources[:-1], str(new)])};"
    if name in ("add", "or", "xor", "sub") and (kept := [each for each in sources if each.startswith("%")]):
        return f"mov.b{bits} {result}, {generator.choice(kept)};"
    return None


def swapped(line, generator):
    """Two registers of one vector."""
    vector = generator.choice(
        re.findall(r"\{([^{}]*,[^{}]*)\}", line)[1:3]
        if "mma.sync" in line
        else re.findall(r"\{([^{}]*,[^{}]*)\}", line)
    )
    items = [each.strip() for each in vector.split(",")]
    first, second = generator.sample(range(len(items)), 2)
    items[first], items[second] = items[second], items[first]
    return line.replace(vector, ", ".join(items), 1)


def mutations(line, generator):
    if found := INDEXING.fullmatch(line):
        yield "index", changed_index(found, generator)
    if ORDERING.match(line):
        answer = re.search(r"try_wait\S* (\S+),", line)
        yield "ordering", f"setp.eq.u32 {answer[1]}, 0, 0;" if answer else ""
    if re.match(r"\s*(mma\.sync|ldmatrix|st\.(shared|global)\.v|cp\.async\.bulk\.tensor)", line):
        yield "swap", swapped(line, generator)
    if re.match(r"\s*ldmatrix", line):
        yield "trans", line.replace(".trans", "") if ".trans" in line else line.replace(".x4", ".x4.trans")
    if found := re.search(r"(\d), (\d);", line) if "wgmma.mma_async" in line or "p, 1, 1" in line else None:
        yield (
            "trans",
            line[: found.start()]
            + generator.choice((f"{1 - int(found[1])}, {found[2]};", f"{found[1]}, {1 - int(found[2])};")),
        )


def mutants(seed, each_rung):
    """Every ordering of every rung is dropped. Of the rest, a little over half change an index."""
    generator, found = random.Random(seed), []
    for rung in ladder.RUNGS:
        lines = lines_of(rung)
        every = [
            Mutant(rung, kind, number, text)
            for number, line in enumerate(lines, 1)
            for kind, text in mutations(line, generator)
            if text not in (None, line)
        ]
        for kind, share in (("ordering", 1), ("index", 0.6), ("swap", 0.25), ("trans", 0.15)):
            own = [each for each in every if each.kind == kind]
            found += generator.sample(own, min(len(own), round(share * each_rung)))
    return found


def fed_lines(mutant):
    """The source line of the mutated instruction, and those of the accesses whose addresses it goes into."""
    program = link(read_module("\n".join(lines_of(mutant.rung))))
    start = max((each for each in program.instructions if each.line <= mutant.line), key=lambda each: each.line)
    lines, tainted, waiting = {start.source_line}, set(start.results), list(start.results) * (mutant.kind == "index")
    while waiting:
        for user in program.readers.get(waiting.pop(), ()):
            is_access = user.opcode.startswith("wgmma") or any(isinstance(each, Address) for each in user.operands)
            if is_access:
                lines.add(user.source_line)
            elif fresh := [each for each in user.results if each not in tainted]:
                tainted.update(fresh)
                waiting += fresh
    return lines


def run_mutant(mutant, args, **options):
    lines = lines_of(mutant.rung)
    lines[mutant.line - 1] = mutant.text
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "mutant.ptx")).write_text("\n".join(lines))
        return mmaviz.run_kernel(path, **launch(mutant.rung)[1] | {"args": args}, **options)


def changes_the_result(mutant, args):
    """With the checks off, against numpy. More random rows follow each array, for an index that strays."""
    a, b = (getattr(args[label], "array", args[label]) for label in "ab")
    longer = {"c": np.zeros((2 * len(a), b.shape[1]), np.float32)}
    longer |= {label: np.r_[args[label], args[label][::-1]] for label in "ab" if isinstance(args[label], np.ndarray)}
    try:
        run = run_mutant(mutant, args | longer, checks=False)
        return not np.allclose(run.arrays["c"], np.r_[a.astype(float) @ b, 0 * longer["c"][len(a) :]], atol=1e-3)
    except mmaviz.Error:
        return True


def try_out(mutant):
    args = dict(zip("abcnk", launch(mutant.rung)[1]["args"].values(), strict=True))
    is_harmful = mutant.kind == "ordering" or changes_the_result(mutant, args)
    try:
        findings = run_mutant(mutant, args, expect="c = a @ b").findings
    except mmaviz.Error as error:
        return Result(is_harmful, [error], False)
    errors = [each for each in findings if each.severity == "error"]
    if not errors:
        return Result(is_harmful, errors, False)
    if mutant.kind == "ordering":
        return Result(is_harmful, errors, errors[0].kind == "race")
    return Result(is_harmful, errors, errors[0].source_line in fed_lines(mutant))


if __name__ == "__main__":
    every = mutants(int(sys.argv[1]), int(sys.argv[2]))
    results = [try_out(each) for each in every]
    for mutant, result in zip(every, results, strict=True):
        if result.is_harmful != bool(result.errors) or (result.errors and not result.is_named):
            print(
                *mutant[:3],
                lines_of(mutant.rung)[mutant.line - 1].strip(),
                "->",
                mutant.text.strip(),
                sorted(filter(None, fed_lines(mutant))),
            )
            print("    harmful" if result.is_harmful else "    harmless", result.errors[:1])
    harmful = [each for each in results if each.is_harmful]
    print(
        f"{len(every)} mutants, {len(harmful)} harmful; {sum(bool(each.errors) for each in harmful)} of those get "
        "an error,"
    )
    print(
        f"{sum(each.is_named for each in harmful)} at the right line; "
        f"{sum(bool(each.errors) for each in results if not each.is_harmful)} others get one."
    )
