"""Makes the probes for each kind of instruction. A new kind is a module here and a line in `PROBES`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from kernels_ref.families import async_copy, mma, movmatrix, shared_moves, tma, wmma
from kernels_ref.probe import Probe
from mmaviz.isa.copies import AsyncCopy, TensorCopy
from mmaviz.isa.form import Form
from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import LaneMove, MatrixMove, Transpose
from mmaviz.isa.wmma import Wmma, WmmaMove

PROBES: dict[type[Form], Callable[[Any, np.random.Generator, int], Iterator[Probe]]] = {
    Mma: mma.probes,
    MatrixMove: shared_moves.probes,
    LaneMove: shared_moves.probes,
    Transpose: movmatrix.probes,
    Wmma: wmma.multiply_probes,
    WmmaMove: wmma.move_probes,
    AsyncCopy: async_copy.probes,
    TensorCopy: tma.probes,
}


def probes(form: Form, seed: int, trials: int) -> Iterator[Probe]:
    """`trials` for each kind of input. A form's inputs do not depend on which other forms are recorded."""
    return PROBES[type(form)](form, np.random.default_rng([seed, *form.name.encode()]), trials)
