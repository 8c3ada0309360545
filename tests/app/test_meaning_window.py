from mmaviz.figure.shapes import Boxes


def dots(user):
    bad = user.canvas.sheet.theme.bad
    return sum(int((item.colors == bad).sum()) for item in user.canvas.sheet.items if isinstance(item, Boxes))


def test_a_wrong_formula_is_marked_corrected_and_undone(user):
    before = dots(user)
    user.formula("(lane%8+lane/16*8)*32+lane/8%2*8")
    for text in ("wrong for A", "16 wavefronts, 4 would do", "128 of 256", "lane % 16 * 32 + lane / 16 * 8"):
        assert text in user.verdict
    assert dots(user) >= before + 128
    user.click(user.window.bars.verdict.remedy_buttons[0])
    assert "wrong" not in user.verdict
    assert dots(user) == before
    user.press("Ctrl+Z")
    assert "wrong for A" in user.verdict


def test_a_bank_question_leads_with_the_conflict(start):
    user = start("ldmatrix.x4 lane * 64")
    assert user.verdict.index("32 wavefronts, 4 would do") < user.verdict.index("would not give an mma")
    assert not user.window.bars.verdict.remedy_buttons[0].isVisible()


def test_swapping_b_makes_the_permutation_harmless(start):
    user = start("permuted-b1")
    assert "disagree on k" in user.verdict
    user.click(user.window.bars.verdict.remedy_buttons[0])
    assert "Harmless permutation" in user.verdict
