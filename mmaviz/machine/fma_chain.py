"""The f64 multiply: a chain of IEEE fused multiply-adds in increasing k. Arrays are indexed as in `fused`."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mmaviz.arrays import Array
from mmaviz.machine.additions import Addition, Products, report_all
from mmaviz.machine.fma64 import fma, two_product, two_sum

_MODES = {"": "to nearest even", "rz": "toward zero", "rm": "down", "rp": "up"}
_FEW_SUMS = 512
"""Up to here numpy's calls cost more than their arithmetic, so all links are best formed at once."""


def dot(a: Array, b: Array, c: Array, rounding: str) -> Array:
    """`rounding` is as for `fma`."""
    x, y = a.repeat(b.shape[2], axis=2), b.repeat(a.shape[1], axis=1)
    chain = np.empty((len(a) + 1, *c.shape))
    chain[0] = c
    if rounding or c.size > _FEW_SUMS or not _link_at_once(x, y, chain):
        for k in range(len(a)):
            chain[k + 1] = fma(x[k], y[k], chain[k], rounding)
    report_all(_additions(a, b, chain, rounding))
    return np.asarray(chain[-1])


def _link_at_once(x: Array, y: Array, chain: Array) -> bool:
    """Fill the chain from its first row, to nearest even. False if that came out wrong, which is rare.

    A plain running sum stays within a few units of the chain. What it loses in each link is found for all links
    together, which leaves three additions a link: to carry the drift between the two, and to round.
    """
    high, low = two_product(x, y)
    chain[1:] = high
    plain = np.add.accumulate(chain)
    sums, rests, drift = plain[1:], two_sum(plain[:-1], high)[1] + low, np.zeros(chain.shape[1:])
    for total, rest, link in zip(sums, rests, chain[1:], strict=True):
        rest += drift
        drift = np.add(total, rest, link) - total
    # A rest is off by far less than this margin, so only a link this close to a tie, or not finite, can be wrong.
    margin = np.abs(plain).max(axis=0) * 2.0**-90 + 1e-300
    close = (sums + (rests + margin)) - (sums + (rests - margin)) != 0
    return not close.any() or fma(x[close], y[close], chain[:-1][close], "").tobytes() == chain[1:][close].tobytes()


def _additions(a: Array, b: Array, chain: Array, rounding: str) -> Iterator[Addition]:
    for k, (before, after) in enumerate(pairwise(chain)):
        yield Addition("fma", Products(a, b, slice(k, k + 1)), (before,), after, f"{_MODES[rounding]} to f64")
