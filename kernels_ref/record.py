"""Compares mmaviz's model with this machine's GPU, bit for bit, on fresh random inputs."""

import argparse
import secrets
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from kernels_ref import families, references
from kernels_ref.case import Case, save
from kernels_ref.driver import Gpu
from mmaviz.errors import Error, quoted
from mmaviz.isa.catalogue import search
from mmaviz.isa.targets import read_arch
from mmaviz.words import count


def main(arguments: Sequence[str] | None = None) -> int:
    """0 when everything matches, 1 on a mismatch, 2 when nothing could be compared."""
    options = _parser().parse_args(arguments)
    try:
        return 0 if _compare(Gpu(), options) else 1
    except (Error, OSError) as error:
        print(error, file=sys.stderr)
        return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m kernels_ref.record", description=__doc__)
    parser.add_argument("words", nargs="*", help="record only the instructions that have all these words, such as f64")
    parser.add_argument("--trials", type=_positive, default=8, help="trials for each kind of input (default: 8)")
    parser.add_argument("--seed", type=_positive, default=1 + secrets.randbelow(10**6), help="repeat an earlier run")
    parser.add_argument("--arch", help="the architecture to model (default: the GPU's)")
    parser.add_argument("--save", type=Path, metavar="FILE.npz", help="keep the inputs and the GPU's results")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a positive whole number")
    return int(text)


def _compare(gpu: Gpu, options: argparse.Namespace) -> bool:
    arch, words = options.arch or gpu.arch, " ".join(options.words)
    forms = families.sample(search(words, read_arch(arch)), options.seed)
    if not forms:
        raise Error(f"No instruction that can be recorded on {arch} matches {quoted(words)}.")
    device = f"{gpu.name} ({gpu.arch}), CUDA {gpu.cuda_version // 1000}.{gpu.cuda_version % 1000 // 10}"
    print(f"{device}; seed {options.seed}", flush=True)
    cases = [probe.run(gpu) for form in forms for probe in families.probes(form, options.seed, options.trials)]
    if options.save:
        save(options.save, cases, device)
    wrong, trials = sum(_report(case, arch) for case in cases), sum(len(case.result) for case in cases)
    print(f"{count(len(forms), 'instruction')}: {trials - wrong:,} of {count(trials, 'trial')} match.")
    references_match = bool(words) or _compare_references(gpu, arch, options.seed)
    return references_match and not wrong


def _report(case: Case, arch: str) -> int:
    wrong = Counter(case.kinds[trial] for trial in case.wrong_trials(arch))
    if wrong:
        print(f"MISMATCH {case.instruction}: {', '.join(f'{trials} {kind}' for kind, trials in wrong.items())}")
    return wrong.total()


def _compare_references(gpu: Gpu, arch: str, seed: int) -> bool:
    if not shutil.which("nvcc"):
        print("The reference kernels were skipped: nvcc is not on the PATH.")
        return True
    verdicts = dict(references.compare(gpu, arch, seed))
    for kernel, matches in verdicts.items():
        print(f"Reference kernel {kernel} matches." if matches else f"MISMATCH reference kernel {kernel}")
    return all(verdicts.values())


if __name__ == "__main__":
    sys.exit(main())
