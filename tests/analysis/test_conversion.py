import numpy as np
import pytest

import mmaviz
from mmaviz.analysis.conversion import conversion
from mmaviz.layout.fragment import Fragment


def fragment(positions):
    return Fragment((16, 16), np.stack(np.divmod(positions, 16), axis=-1), np.zeros(len(positions), int))


def test_two_accumulators_are_already_an_f16_a():
    assert mmaviz.convert("D of m16n8k16", "A of m16n8k16").cost == "free"


@pytest.mark.parametrize("seed", range(40))
def test_counts_agree_with_following_each_element(seed):
    rng = np.random.default_rng(seed)
    source = rng.permutation(256).reshape(64, 4)
    span = (1, 4, 16, 128, 256)[seed % 5]
    target = rng.permuted(source.reshape(-1, span), axis=1).reshape(64, 4)
    was = {element: place for place, element in np.ndenumerate(source)}
    moves = [(was[element], place) for place, element in np.ndenumerate(target)]
    found = conversion(fragment(source), fragment(target))
    assert found.change_warp == sum(old[0] // 32 != new[0] // 32 for old, new in moves)
    assert found.change_lane == sum(old[0] != new[0] for old, new in moves)
    assert found.change_register == sum(old[0] == new[0] and old[1] != new[1] for old, new in moves)
    costs = {1: "free", 4: "within a lane", 16: "within the warp", 128: "within the warp", 256: "through shared memory"}
    assert found.cost == costs[span]


def test_a_copy_in_the_same_warp_saves_shared_memory():
    one_warp = np.arange(256).reshape(32, 8)
    copied = fragment(np.concatenate([one_warp, one_warp]))
    assert conversion(copied, fragment(np.arange(256).reshape(64, 4))).cost == "within the warp"


def test_tiles_of_different_shapes_are_refused():
    with pytest.raises(mmaviz.Error, match="16×16"):
        mmaviz.convert("A of m16n8k16", "A of m8n8k16 s8", shape=(16, 24))
