"""What a byte of a running kernel is: an element of an array, a sum of products, something unset, or nothing.

A sum's tag is a digest of the products in it. Each element has a pseudo-random weight, and the digest is the same sum
formed from the weights. So it depends neither on the data nor on the order, and needs no table.
A register's tags are [thread, part], with as many equal parts as it needs, or None where no thread has any.
"""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.machine.data import NOTHING

SUM = 1 << 28
"""Elements are below this."""
_DIGESTS = 1 << 30
UNSET = SUM + _DIGESTS
"""Memory that was never written. Once read it is UNSET + 1 + the reader's index, which names the culprit."""
_EXACT_TERMS = 1 << 12

Tags = Array | None


def is_element(tags: Array) -> Array:
    return tags.view(np.uint32) < SUM


def is_sum(tags: Array) -> Array:
    return (tags - SUM).view(np.uint32) < _DIGESTS


def parts(tags: Tags, count: int, threads: int) -> Array:
    """With that many parts. Where several become one, the strongest stands for them."""
    if tags is None:
        return np.full((threads, count), NOTHING, np.int32)
    have = tags.shape[1]
    if have <= count:
        return tags if have == count else tags.repeat(count // have, axis=1)
    run = have // count
    return np.maximum(tags[:, ::run], tags[:, run - 1 :: run])


def weights(tags: Array) -> Array:
    """20 bits each, so that thousands of products add exactly in float64."""
    mixed = (tags.view(np.uint32) + np.uint32(1)) * np.uint32(0x9E3779B1)
    mixed ^= mixed >> 15
    mixed *= np.uint32(0x85EBCA6B)
    mixed ^= mixed >> 13
    mixed *= np.uint32(0xC2B2AE35)
    return np.asarray(mixed >> 12 | (tags >= 0))


def _sum_of(digest: Array) -> Array:
    return np.asarray((digest & _DIGESTS - 1).astype(np.int32) + SUM)


def accumulated(digest: Array, onto: Array) -> Array:
    """Adds products to a sum. Anything else that they are added to, such as a bias, leaves no mark."""
    total = _sum_of(digest + np.where(is_sum(onto), onto - SUM, 0))
    return np.where((digest == 0) | (onto >= UNSET), onto, total)


def matrix_product(a: Array, b: Array, c: Array) -> Array:
    """Of tags [..., m, k], [..., k, n] and [..., m, n]."""
    total = c
    for start in range(0, a.shape[-1], _EXACT_TERMS):
        k = slice(start, start + _EXACT_TERMS)
        digest = weights(a[..., k]).astype(np.float64) @ weights(b[..., k, :]).astype(np.float64)
        total = accumulated(digest.astype(np.int64), total)
    if max(a.max(), b.max()) >= UNSET:
        worst = np.maximum(a.max(axis=-1, keepdims=True), b.max(axis=-2, keepdims=True))
        total = np.where(worst >= UNSET, worst, total)
    return total


def added(x: Array, y: Array) -> Array:
    """A value that is added to itself keeps its tag, as it does when it is scaled."""
    total, differ = np.maximum(x, y), x != y
    if np.count_nonzero(sums := is_sum(x) & is_sum(y) & differ):
        total = np.where(sums, _sum_of(x - SUM + (y - SUM)), total)
    if np.count_nonzero(elements := is_element(x) & is_element(y) & differ):
        total = np.where(elements, _sum_of(weights(x) + weights(y)), total)
    return np.asarray(total)


def multiplied(x: Array, y: Array, onto: Array | None = None) -> Array:
    """Two elements make a product. A sum or an element that is scaled keeps its tag."""
    products, scaled = is_element(x) & is_element(y), np.maximum(x, y)
    if not np.count_nonzero(products):
        return scaled if onto is None else added(scaled, onto)
    digest = weights(x) * weights(y)
    if onto is None:
        return np.where(products, _sum_of(digest), scaled)
    total = accumulated(digest, onto)
    return total if products.all() else np.where(products, total, added(scaled, onto))


def totals(onto: Array, terms: Array, firsts: Array) -> Array:
    """Adds to each row of `onto` the run of terms that starts at its place in `firsts`."""
    digest = np.add.reduceat(np.where(is_sum(terms), terms - SUM, 0).astype(np.int64), firsts)
    return np.where(digest != 0, accumulated(digest, onto), np.maximum(onto, np.maximum.reduceat(terms, firsts)))
