import pytest

import mmaviz
from tests.fuzz import faults
from tests.fuzz.chains import chain_faults
from tests.fuzz.limits import CASES
from tests.fuzz.readers import READERS


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_input_gives_a_result_or_an_error(name):
    found, accepted = faults(*READERS[name](), inputs=150)
    assert [each for each in found if each.report != "slow"] == []
    assert 0 < accepted < 150


def test_a_random_chain_is_drawn_or_refused(qapp):
    found, drawn = chain_faults(seed=1, chains=15)
    assert found == []
    assert drawn > 30


@pytest.mark.parametrize("name", CASES)
def test_an_input_past_a_limit_is_refused(name):
    figures = r"KiB|nest 16|32-bit|31 bits|400 to 4000|0.25 to 8|thread has 255|64 statements"
    with pytest.raises(mmaviz.Error, match=rf"limit|more than|<= \d|at most|does not know|{figures}"):
        CASES[name]()
