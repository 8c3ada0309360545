from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmaviz
from mmaviz.machine import banks
from tests import recordings

MEASURED = defaultdict(list)
for row in recordings.rows("banks.jsonl"):
    MEASURED[row["instruction"]].append(row)


def test_the_recording_is_whole():
    assert sum(map(len, MEASURED.values())) == 1129


@pytest.mark.parametrize("text", MEASURED)
def test_counts_match_the_profiler(text):
    for row in MEASURED[text]:
        access = mmaviz.bank_access(text, row["addresses"], row["active"])
        assert (access.wavefronts, access.conflicts) == (row["wavefronts"], row["conflicts"]), row


@pytest.mark.parametrize("text", MEASURED)
def test_batched_counts_match_the_profiler(text):
    form, rows = mmaviz.instruction(text).form, MEASURED[text]
    used = np.array([banks.used_lanes(form, row["active"] >> np.arange(32) & 1 == 1) for row in rows])
    counts = banks.count_wavefronts(form, np.array([row["addresses"] for row in rows]), used)
    assert counts.tolist() == [row["wavefronts"] for row in rows]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from(["ld.shared.u8", "ld.shared.b32", "ld.shared.v2.b32", "ld.shared.v4.b32", "st.shared.v4.b32"]),
    st.lists(st.integers(0, 300), min_size=32, max_size=32),
    st.integers(0, 0xFFFFFFFF),
)
def test_a_wavefront_takes_one_word_from_a_bank_and_every_active_lane_is_served(text, places, active):
    width = mmaviz.instruction(text).form.width
    addresses = np.array(places) * width
    access = mmaviz.bank_access(text, addresses, active)
    assert (access.wavefront >= 0).tolist() == [bool(active >> lane & 1) for lane in range(32)]
    assert set(access.wavefront.tolist()) - {-1} == set(range(access.wavefronts))
    for wavefront in range(access.wavefronts):
        words = {(address + byte) // 4 for address in addresses[access.wavefront == wavefront] for byte in range(width)}
        assert len({word % 32 for word in words}) == len(words)
