"""The block-scaled dot product. No recording covers it: the rules are those of MMA-Sim (arXiv 2511.10909).

Arrays are indexed as in `fused`. The scale factors are sfa[block, m, 1, batch] and sfb[block, 1, n, batch].
"""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.isa.mma import Mma
from mmaviz.isa.types import F32, ElementType
from mmaviz.machine.additions import Addition, Products, report
from mmaviz.machine.fused import Adder, exponents, power_of_two, round_sum

RUN = 16
"""Products of packed 4-bit elements that are summed exactly before they are scaled."""
RUN_ADDER = Adder(block=64, kept=35, lowest=-139)


def dot(a: Array, b: Array, c: Array, sfa: Array, sfb: Array, *, form: Mma, scale: ElementType, adder: Adder) -> Array:
    """(a * sfa) · (b * sfb) + c, as one block."""
    block = np.arange(len(a)) * len(sfa) // len(a)
    products = Products(a * sfa[block].astype(np.float64), b * sfb[block].astype(np.float64))
    terms, scaling = products.a * products.b, (exponents(sfa, scale) + exponents(sfb, scale))[block]
    runs = [slice(start, start + RUN) for start in range(0, len(a), RUN)] * (form.a.bits == 4)
    sums = [report(Addition("run", products._replace(which=k), (), terms[k].sum(axis=0), "exactly")) for k in runs]
    if runs:
        # A run has the exponent of 1, unless all its products are zero.
        own = exponents(np.array([terms[k].any(axis=0) for k in runs], np.float32), F32) + scaling[::RUN]
        terms = np.stack(sums)
    else:
        own = exponents(a, form.a) + exponents(b, form.b) + scaling
    top = np.maximum(own.max(axis=0), exponents(c, F32)).clip(adder.lowest)
    unit = power_of_two(top - adder.kept)
    d = round_sum((np.trunc(terms / unit).sum(axis=0) + np.trunc(c / unit)) * unit, F32, adder)
    return report(Addition("block", None if runs else products, (c, *sums), d, adder.rounding(F32), top, adder.kept))
