import re

import mmaviz
from tools.instruction_table import PAGE, page


def test_the_table_is_current():
    assert PAGE.read_text("utf-8") == page(), "run `make docs`"


def test_the_examples_resolve():
    rows = PAGE.read_text("utf-8").partition("| Written as |")[2].partition("\n\n")[0]
    examples = re.findall(r"`([^`]+)`", rows)
    assert examples
    for example in examples:
        mmaviz.instruction(example)
