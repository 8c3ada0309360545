"""The GPU architectures, by compute capability."""

import re
from collections.abc import Collection

from mmaviz.errors import unknown
from mmaviz.words import listed

GENERATIONS = {
    70: "Volta",
    75: "Turing",
    80: "Ampere",
    86: "Ampere",
    89: "Ada",
    90: "Hopper",
    100: "Blackwell",
    120: "Blackwell",
}
TENSOR_LANES, TENSOR_COLUMNS = 128, 512
"""Of Blackwell's tensor memory."""
PREFERRED = 90


def since(first: int) -> frozenset[int]:
    return frozenset(arch for arch in GENERATIONS if arch >= first)


def read_arch(text: object) -> int:
    """'sm_90', 'sm_90a' or '90' as 90. A bare name includes the architecture's `a` features."""
    match = re.fullmatch(r"(?:sm|compute)?[_ -]?(\d{1,2})\.?(\d)[af]?", str(text).strip().lower())
    if not match or int(match[1] + match[2]) not in GENERATIONS:
        raise unknown("architecture", text, (f"sm_{arch}" for arch in GENERATIONS))
    return int(match[1] + match[2])


def nearest(targets: Collection[int]) -> int:
    """The architecture to use when none is asked for."""
    return min(sorted(targets), key=lambda arch: abs(arch - PREFERRED))


def describe(targets: Collection[int]) -> str:
    if len(targets) > 2 and targets == since(min(targets)):
        return f"sm_{min(targets)} and later"
    return listed([f"sm_{arch}" for arch in sorted(targets)])
