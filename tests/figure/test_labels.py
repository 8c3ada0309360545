import pytest

from mmaviz.figure.labels import value_text
from mmaviz.isa.types import F32


@pytest.mark.parametrize(
    "value, text", [(1, "1"), (1 + 3 / 4096, "1.00"), (0.5, "0.5"), (0.5001, "0.50"), (-100.2, "-100"), (0, "0")]
)
def test_a_rounded_label_does_not_pass_for_an_exact_one(value, text):
    assert value_text(value, F32) == text
