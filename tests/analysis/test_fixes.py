"""Every offered fix is checked with Python's arithmetic and a bank count written out here."""

import random

import pytest

from mmaviz.analysis.verdict import verdict
from mmaviz.scene.build import build
from mmaviz.scene.edits import with_fix
from tests.scenes import document_of, names

# Instruction, element type, bytes of an element, elements of a vector.
MOVES = [
    ("ldmatrix.x4", "f16", 2, 8),
    ("ldmatrix.x4.trans", "bf16", 2, 8),
    ("stmatrix.x4", "s8", 1, 16),
    ("ld.shared.f32", "f32", 4, 1),
    ("ld.shared.v2.f32", "f32", 4, 2),
    ("st.shared.v4.f32", "f32", 4, 4),
]


def evaluate(formula):
    """C and Python agree on these operators for numbers that are not negative."""
    return [eval(formula.replace("/", "//"), {"lane": lane}) for lane in range(32)]


def wavefronts(addresses, width):
    """For distinct addresses: each 128 bytes of requests take as many turns as their busiest bank."""
    lanes = 128 // width
    phases = [[each // 4 % 32 for each in addresses[at : at + lanes]] for at in range(0, 32, lanes)]
    return sum(max(map(banks.count, banks)) for banks in phases)


def conflicting(seed):
    rng = random.Random(seed)
    name, dtype, size, vector = MOVES[seed % len(MOVES)]
    rows, pitch = rng.choice([8, 16, 32]), rng.choice([64, 128, 192, 256, 512]) // size
    return name, dtype, size, vector, rows, pitch


@pytest.mark.parametrize("unit", ["index", "address"])
@pytest.mark.parametrize("seed", range(24))
def test_offered_formulas_are_one_to_one_and_cost_what_they_say(cli, seed, unit):
    name, dtype, size, vector, rows, pitch = conflicting(seed)
    given, scale = (1, size) if unit == "index" else (size, 1)
    formula = f"lane % {rows} * {pitch * given} + lane / {rows} * {vector * given}"
    answer = cli("banks", name, f"--{unit}", formula, "--dtype", dtype, "--json").json()
    assert answer["wavefronts"] == wavefronts([each * scale for each in evaluate(formula)], size * vector)
    costs = [fix["wavefronts"] for fix in answer["fixes"]]
    assert costs == sorted(costs)
    assert costs[0] == answer["ideal"]
    for fix in answer["fixes"]:
        moved = [each * scale for each in evaluate(fix["index"])]
        assert len(set(moved)) == 32
        assert all(each >= 0 and each % (size * vector) == 0 for each in moved)
        assert wavefronts(moved, size * vector) == fix["wavefronts"] < answer["wavefronts"]
        again = cli("banks", name, f"--{unit}", fix["index"], "--dtype", dtype, "--json").json()
        assert again["wavefronts"] == fix["wavefronts"]


@pytest.mark.parametrize("style", ["instruction", "index", "row"])
@pytest.mark.parametrize("seed", range(18))
def test_an_applied_fix_delivers_the_same_elements(seed, style):
    name, dtype, _, vector, rows, pitch = conflicting(seed)
    place = {"index": f"lane % {rows} * {pitch} + lane / {rows} * {vector}"}
    if style == "row":
        place = {"row": f"lane % {rows}", "column": f"lane / {rows} * {vector}"}
    tiles = {"A": {"shape": [rows, pitch], "dtype": dtype, "values": "random"}}
    keys = {"tiles": tiles, "steps": [{"run": name, "tile": "A", **place}]}
    document = document_of({"instruction": name, "dtype": dtype, **place} if style == "instruction" else keys)
    run = build(document)
    before = run.trace.steps[0]
    fixes = verdict(before, run.trace).fixes
    assert fixes
    for fix in fixes:
        trace = build(with_fix(document, run, fix)).trace
        after = trace.steps[0]
        assert len(set(after.tile.layout.offsets.flat)) == after.tile.layout.offsets.size
        assert after.access.wavefronts == fix.wavefronts
        assert names(trace, after.held.elements) == names(run.trace, before.held.elements)
        assert after.held.patterns.tolist() == before.held.patterns.tolist()
