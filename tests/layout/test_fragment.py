import numpy as np
import pytest

import mmaviz


@pytest.mark.parametrize("text", ["m16n8k16.f16", "m8n8k4.col.row.f16", "m16n8k256.b1"])
@pytest.mark.parametrize("role", "abcd")
def test_scatter_follows_the_coordinates_and_gather_undoes_it(text, role):
    fragment = mmaviz.instruction(text).fragment(role)
    matrices = np.random.default_rng(0).random((2, fragment.products, *fragment.shape))
    held = fragment.scatter(matrices)
    rows, columns = np.moveaxis(fragment.coords, -1, 0)
    np.testing.assert_array_equal(held, matrices[:, fragment.product[:, None], rows, columns])
    np.testing.assert_array_equal(fragment.gather(held), matrices)


def test_a_caller_cannot_spoil_a_shared_table():
    with pytest.raises(ValueError, match="read-only"):
        mmaviz.instruction("m16n8k16").fragment("a").coords[0, 0] = 1
