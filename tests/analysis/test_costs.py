"""A scene's cp.async costs what the profiler counted for the same addresses."""

import re

import pytest

from mmaviz.analysis.verdict import verdict
from tests import recordings
from tests.scenes import trace_of

ROWS = {}
for row in recordings.rows("async_banks.jsonl"):
    if "global_addresses" in row and row["active"] == 0xFFFFFFFF and min(row["source_sizes"]):
        width = int(row["instruction"].rpartition(".")[2])
        if ("ZFILL" in row["opcode"]) == (min(row["source_sizes"]) < width):
            ROWS[row["instruction"], row["opcode"], row["wavefronts"] > row["ideal"]] = row


def by_lane(numbers):
    return " + ".join(f"(lane == {lane}) * {number}" for lane, number in enumerate(numbers))


@pytest.mark.parametrize("row", ROWS.values(), ids=map(str, ROWS))
def test_the_verdict_has_the_measured_wavefronts(row):
    step = {"run": row["instruction"], "global": "G", "tile": "S", "size": by_lane(row["source_sizes"])}
    step |= {"global_index": by_lane(row["global_addresses"]), "index": by_lane(row["addresses"])}
    lines = {"G": max(row["global_addresses"]) // 128 + 1, "S": max(row["addresses"]) // 128 + 1}
    trace = trace_of(tiles={name: {"shape": [size, 128], "dtype": "u8"} for name, size in lines.items()}, steps=[step])
    said = [int(each) for each in re.findall(r"\d+", verdict(trace.steps[0], trace).headline)]
    assert said == [row["wavefronts"], row["ideal"]][: 1 + (row["wavefronts"] > row["ideal"])]
