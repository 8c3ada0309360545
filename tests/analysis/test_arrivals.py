"""Who is at a barrier and who is awaited, in kernels whose text says so."""

import numpy as np
import pytest

from mmaviz.analysis.kernel import navigation
from mmaviz.analysis.kernel.moments import moment
from mmaviz.scene.opening import open_target
from tests.ptx.running import run_lines


def at_finding(text, block=64):
    run = run_lines(text, block=block)._kernel.block(0)
    return moment(run, *navigation.of_finding(run, run.outcome.findings[0])).trace.steps[0].arrivals


def of_gallery(name):
    opened = open_target(name)
    return opened.run.at(opened.document.view).trace.steps[0]


def threads(mask):
    return np.flatnonzero(mask).tolist()


def test_a_warp_at_another_barrier_is_awaited():
    met = at_finding("setp.lt.u32 %p1, %t, 32; @%p1 bra first;\nbar.sync 2; ret;\nfirst: bar.sync 1;")
    assert sorted([threads(met.here), threads(met.awaited)]) == [list(range(32)), list(range(32, 64))]
    assert [threads(each) for where, each in met.absent.items() if each.any() and "waiting" in where] == [
        threads(met.awaited)
    ]


def test_one_instruction_with_a_barrier_for_each_warp():
    met = at_finding("shr.u32 %r1, %t, 5; bar.sync %r1;")
    assert threads(met.awaited) == list(range(32, 64))


def test_a_barrier_with_a_count_awaits_no_thread_in_particular():
    met = at_finding("setp.lt.u32 %p1, %t, 32; @%p1 bar.arrive 1, 96;\n@%p1 ret;\nbar.sync 1, 96;")
    assert (threads(met.here), threads(met.absent["exited"])) == (list(range(32, 64)), list(range(32)))
    assert not met.awaited.any()
    assert [each[1:] for each in met.events] == [
        ("warp 0", "arrives, counting 96 threads"),
        ("warp 1", "waits, counting 96 threads"),
    ]


def test_an_mbarrier_shows_the_bytes_that_it_expects_and_those_that_come():
    events = of_gallery("bug-deadlock").arrivals.events
    assert [each.place for each in events] == ["line 9", "line 16", "line 20", "line 22"]
    assert events[1].deed.endswith(f"{16 * 16 * 4:,} bytes")
    assert events[2].deed.endswith(f"{16 * 16 * 2} bytes")


def test_an_ldmatrix_awaits_the_lanes_that_have_left():
    met = of_gallery("bug-divergence").arrivals
    assert threads(met.awaited) == threads(met.absent["exited"]) == [*range(12, 16), *range(28, 32)]


@pytest.mark.parametrize("name, lanes", [("bug-alignment", range(1, 32, 2)), ("bug-bounds", range(1, 32))])
def test_bad_addresses_are_shown_by_lane_and_no_register_is_made_up(name, lanes):
    step = of_gallery(name)
    assert (threads(step.arrivals.refused), step.registers) == (list(lanes), {})
