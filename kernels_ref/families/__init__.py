"""Makes the probes for each kind of instruction. A new kind is a module here and a line in `PROBES`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernels_ref.families import async_copy, mma, movmatrix, shared_moves, sparse, tma, wgmma, wmma
from kernels_ref.probe import Probe
from mmaviz.isa.copies import AsyncCopy, TensorCopy
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import LaneMove, MatrixMove, Transpose
from mmaviz.isa.wgmma import Wgmma
from mmaviz.isa.wmma import Wmma, WmmaMove

PROBES: dict[type[Form], Callable[[Any, np.random.Generator, int], Iterator[Probe]]] = {
    Mma: lambda form, *rest: (sparse if form.sparse else mma).probes(form, *rest),
    Wgmma: wgmma.probes,
    MatrixMove: shared_moves.probes,
    LaneMove: shared_moves.probes,
    Transpose: movmatrix.probes,
    Wmma: wmma.multiply_probes,
    WmmaMove: wmma.move_probes,
    AsyncCopy: async_copy.probes,
    TensorCopy: tma.probes,
}


def sample(forms: Sequence[Form], seed: int) -> list[Form]:
    """The forms that have probes. Of wgmma forms that differ only in N, the narrowest and one other."""
    rng, groups = np.random.default_rng(seed), dict[Wgmma, list[Wgmma]]()
    for form in forms:
        if isinstance(form, Wgmma):
            groups.setdefault(replace(form, n=0), []).append(form)
    kept = set()
    for group in groups.values():
        narrowest, *others = sorted(group, key=lambda form: form.n)
        kept |= {narrowest, others[rng.integers(len(others))] if others else narrowest}
    return [form for form in forms if type(form) in PROBES and (not isinstance(form, Wgmma) or form in kept)]


def probes(form: Form, seed: int, trials: int) -> Iterator[Probe]:
    """`trials` for each kind of input. A form's inputs do not depend on which other forms are recorded."""
    return PROBES[type(form)](form, np.random.default_rng([seed, *form.name.encode()]), trials)
