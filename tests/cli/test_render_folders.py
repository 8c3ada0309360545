"""`mmaviz render` over folders, as a doc build uses it."""

import sys
from pathlib import Path

import pytest


@pytest.fixture
def scenes(tmp_path):
    for name, instruction in {"a.yaml": "ldmatrix.x1", "deep/a.v2.yml": "movmatrix", ".git/b.yaml": "?"}.items():
        path = tmp_path / "scenes" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"format: 1\ninstruction: {instruction}\n")
    (tmp_path / "scenes/notes.txt").write_text("Not a scene.")
    return tmp_path / "scenes"


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*.*g")}


def test_a_folder_keeps_its_subfolders(cli, scenes):
    outcome = cli("render", "scenes", "-o", "figures")
    assert (outcome.status, outcome.err) == (0, "")
    assert [Path(line).as_posix() for line in outcome.out.splitlines()] == ["figures/a.png", "figures/deep/a.v2.png"]
    assert sorted(files("figures")) == ["a.png", "deep/a.v2.png"]


def test_processes_go_on_past_a_bad_scene_and_write_the_same_bytes(cli, python, scenes):
    (scenes / "bad.yaml").write_text("format: 1\n\ninstruction: nonsense\n")
    alone = cli("render", "scenes", "-o", "alone", "--jobs", 1)
    pooled = python("-m", "mmaviz", "render", "scenes", "-o", "pooled", "--jobs", "2")
    for outcome in (alone, pooled):
        first, last = outcome.err.splitlines()
        assert (outcome.status, last) == (2, "mmaviz: 1 of 3 targets failed.")
        assert "bad.yaml, line 3" in first
    assert len(files("alone")) == 2
    assert files("alone") == files("pooled")


def test_check_finds_missing_and_stale_figures_and_writes_nothing(cli, scenes):
    command = "render", "scenes", "-o", "figures", "--format", "svg"
    missing = cli(*command, "--check")
    assert (missing.status, missing.err.count("is missing"), Path("figures").exists()) == (1, 2, False)
    cli(*command)
    before = files("figures")
    assert cli(*command, "--check") == (0, "", "")
    assert cli(*command, "--check", "--theme", "dark").err.count("is stale") == 2
    (scenes / "a.yaml").write_text("format: 1\ninstruction: ldmatrix.x2\n")
    assert cli(*command, "--check") == (1, "", f"mmaviz: {Path('figures/a.svg')} is stale.\n")
    assert files("figures") == before


def test_numbered_frames_are_each_named_and_checked(cli):
    command = "render", "ldmatrix.x1", "-o", "step{n}.svg"
    assert cli(*command).out.split()[:2] == ["step1.svg", "step2.svg"]
    Path("step2.svg").unlink()
    assert cli(*command, "--check") == (1, "", "mmaviz: step2.svg is missing.\n")


def test_a_terminal_gets_a_progress_bar_that_is_erased(cli, scenes, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = cli("render", "scenes", "-o", "figures").err
    assert f"[{'#' * 15}{'-' * 15}] 1/2" in shown
    assert shown.endswith(" \r")


def test_panels(cli):
    for panels in ("registers", "memory,registers"):
        assert cli("render", "ldmatrix.x1", "--panels", panels, "-o", f"{panels}.svg").status == 0
    assert "Shared memory" not in Path("registers.svg").read_text("utf-8")
    assert "Shared memory" in Path("memory,registers.svg").read_text("utf-8")


@pytest.mark.parametrize(
    "line, mention",
    [
        ("scenes -o one.png", "folder"),
        ("empty -o figures", "no .yaml"),
        ("scenes -o figures --jobs 0", "1 or more"),
        ("scenes -o figures --scale 99", "scale"),
        ("scenes other/a.yaml -o figures", "both"),
        ("scenes/a.json -o scenes --format json", "overwritten"),
        ("m16n8k16 -o figures --panels walls", "registers"),
    ],
)
def test_refusals(cli, scenes, line, mention):
    Path("empty").mkdir()
    outcome = cli("render", *line.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert mention in outcome.err
