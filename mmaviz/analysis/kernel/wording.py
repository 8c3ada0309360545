"""Instructions and threads, in a phrase."""

import numpy as np

from mmaviz.arrays import Array
from mmaviz.layout.fragment import WARP
from mmaviz.words import numbered

_MEANINGS = {
    "add sub mul mad fma div rem neg abs min max dp4a dp2a": "computes within each lane",
    "ex2 lg2 rcp sqrt rsqrt sin cos tanh": "computes a function within each lane",
    "and or xor not lop3 shl shr shf bfe bfi prmt popc clz brev": "works on the bits of each lane's registers",
    "setp set": "compares, within each lane",
    "selp slct": "picks one of two values in each lane",
    "cvt": "converts each lane's value, which keeps its name",
    "mov": "copies, packs or unpacks registers",
    "cvta": "converts an address between a state space and the generic space",
    "ld ldu": "loads each lane's own bytes",
    "ld.param": "reads a parameter",
    "st": "stores each lane's own bytes",
    "atom red": "updates memory atomically, lane after lane",
    "shfl": "hands each lane the value of another",
    "vote match redux elect activemask": "combines the lanes of the warp",
    "movmatrix": "transposes an 8×8 matrix between lanes",
    "bra brx": "branches; the lanes on view take the branch",
    "call": "calls a function",
    "ret exit": "ends the function",
    "bar barrier": "waits for the other warps at a barrier",
    "bar.warp": "waits for the other lanes of the warp",
    "bar.arrive barrier.arrive": "arrives at a barrier without waiting",
    "mbarrier": "updates a barrier in shared memory",
    "mbarrier.try_wait mbarrier.test_wait": "waits for a phase of a barrier in shared memory",
    "cp.async": "starts a copy from global to shared memory",
    "cp.async.bulk": "has TMA start a copy between global and shared memory",
    "cp.async.commit_group cp.async.bulk.commit_group wgmma.commit_group": "closes a group of asynchronous operations",
    "cp.async.wait_group cp.async.wait_all cp.async.bulk.wait_group wgmma.wait_group": "waits for earlier groups",
    "fence membar wgmma.fence": "orders accesses",
    "wmma.load": "loads a whole matrix into the warp's registers",
    "wmma.store": "stores a whole matrix from the warp's registers",
}
_BY_PREFIX = {prefix: phrase for prefixes, phrase in _MEANINGS.items() for prefix in prefixes.split()}


def who(threads: Array) -> str:
    """From a mask over the block."""
    warps, lanes = np.divmod(np.flatnonzero(threads), WARP)
    return f"{numbered('lane', lanes)}, " * (len(set(lanes.tolist())) < WARP) + numbered("warp", warps)


def meaning(opcode: str) -> str:
    words = opcode.split(".")
    return next(filter(None, (_BY_PREFIX.get(".".join(words[:length])) for length in (4, 3, 2, 1))), "")
