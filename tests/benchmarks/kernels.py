"""Whole kernels: through Python, the command line and the window."""

import resource
from functools import partial

import numpy as np
from msgspec.structs import replace

import mmaviz
from kernels_ref import ladder
from mmaviz.scene.opening import open_target
from tests.benchmarks import ms, process_seconds, row, seconds, typical
from tests.benchmarks.driving import frame, open_window, waits
from tests.ptx.recorded import KERNELS, launch

SIZE = 512
generator = np.random.default_rng(0)


def recorded(name, checks=True):
    path, keywords = launch(name)
    return typical(partial(mmaviz.run_kernel, path, **keywords, checks=checks), 5)


times = {name: recorded(name) for name in KERNELS}
slowest = max(times, key=times.get)
figures = f"{ms(np.median([*times.values()]))}; {ms(times[slowest])}"
row(f"The {len(times)} recorded kernels, traced: median; slowest (`{slowest}`)", figures, "limit: 2 s")

ratios = {name: recorded(name) / recorded(name, checks=False) for name in KERNELS}
worst = max(ratios, key=ratios.get)
figures = f"{np.median([*ratios.values()]):.2f}×; {ratios[worst]:.2f}×"
row(f"The same with the checks, against without: median; worst (`{worst}`)", figures, "limit: 2×")

a, b = generator.standard_normal((2, SIZE, SIZE)).astype(np.float16)
for name, threads in (("gemm_plain", 128), ("gemm_pipelined", 128), ("gemm_wgmma", 160)):
    inputs = [mmaviz.TensorMap(each, (64, 64), 128) if threads > 128 else each for each in (a, b)]
    args = dict(zip("abcnk", (*inputs, np.zeros((SIZE, SIZE), np.float32), SIZE, SIZE), strict=True))
    run = partial(mmaviz.run_kernel, ladder.FOLDER / f"{name}.ptx", None, (8, 8), threads, args=args)
    taken, unchecked = seconds(partial(run, expect="c = a @ b")), seconds(partial(run, checks=False))
    figures = f"{ms(taken)} ({taken / unchecked:.2f}×); {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"
    row(f"`{name}` at 512×512×512, checked (against unchecked); peak memory", figures, "limits: 20 s (2×); 1 GB")

row(
    "`mmaviz run gemm-plain`, with its fixes",
    ms(np.median([process_seconds(["-m", "mmaviz", "run", "gemm-plain"]) for _ in range(5)])),
)

window = open_window("gemm-plain")
session = window.session


def seek(step):
    session.visit(0, step, int(session.run.moment.run.recording.warps[step].argmax()))


for target in ("gemm-pipelined", "gemm-wgmma"):
    session.open(open_target(target))
    keys = session.document.kernel
    args = {label: SIZE if each == 128 else replace(each, shape=(SIZE, SIZE)) for label, each in keys.args.items()}
    larger = replace(session.document, kernel=replace(keys, grid=(8, 8), args=args))
    _, longest = waits(window, partial(session.edit, "launch", larger))
    seeks = [frame(seek, step) for step in generator.integers(len(session.run.moment.run.steps), size=200).tolist()]
    figures = f"{ms(np.median(seeks))}, {ms(max(seeks))}; {ms(longest)}"
    row(
        f"`{target}` at 512×512×512 in the window: a seek (median, worst); longest wait while it runs",
        figures,
        "limits: 50 ms; 100 ms",
    )
