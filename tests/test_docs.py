"""The manual's examples run as they are printed."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import mmaviz

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def everywhere(language):
    found = [
        pytest.param(text, id=f"{page.stem}-{at}") for page in PAGES for at, text in enumerate(blocks(page, language))
    ]
    assert found
    return found


WITH_OTHER_PROGRAMS = "README", "architecture", "kernel-instructions"
COMMANDS = [
    line
    for page in PAGES
    if page.stem != "doc-builds"  # its commands build on each other
    for line in "".join(blocks(page, "sh")).splitlines()
    if page.stem not in WITH_OTHER_PROGRAMS or re.match(r"mmaviz \w", line)
]


@pytest.mark.parametrize("code", everywhere("python"))
def test_python_examples(python, code):
    outcome = python("-c", code)
    assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize("line", COMMANDS)
def test_commands(cli, tmp_path, line):
    shutil.copytree(DOCS / "tutorial", tmp_path / "tutorial")
    program, *arguments = shlex.split(line, comments=True)
    outcome = cli(*arguments)
    assert (program, outcome.status, outcome.err) == ("mmaviz", 0, "")
    assert outcome.out
    if "-o" in arguments:
        assert all((tmp_path / written).stat().st_size for written in outcome.out.splitlines())


@pytest.mark.parametrize("text", everywhere("console"))
def test_commands_print_what_is_shown(cli, tmp_path, text):
    shutil.copytree(DOCS / "tutorial", tmp_path / "tutorial")
    command, _, printed = text.rstrip().partition("\n")
    outcome = cli(*shlex.split(command)[2:])
    assert outcome.status == 1
    assert outcome.out.startswith(printed.removesuffix("…"))


@pytest.mark.parametrize("code", everywhere("cpp"))
def test_pasted_code(code):
    """Its rows are 80 bytes apart, so eight of them cover the 32 banks. k takes two values."""
    assert mmaviz.Scene(instruction="ldmatrix.x4", index=code).fixes() == []
    assert mmaviz.Scene(instruction="ldmatrix.x4", index=code.replace("BK + 8", "BK")).fixes()[0].before == 2 * 16


def test_doc_build_commands(cli, tmp_path):
    (tmp_path / "scenes").mkdir()
    mmaviz.Scene(instruction="movmatrix").save("scenes/one.yaml")
    for line in blocks("doc-builds.md", "sh")[0].splitlines():
        assert cli(*shlex.split(line)[1:]).status == 0


@pytest.mark.parametrize("text", everywhere("yaml"))
def test_scenes(cli, tmp_path, text):
    (tmp_path / "in.yaml").write_text(text, "utf-8")
    assert cli("render", "in.yaml", "-o", "out.svg") == (0, "out.svg\n", "")
    mmaviz.load_scene("in.yaml").save("out.yaml")
    assert mmaviz.load_scene("out.yaml") == mmaviz.load_scene("in.yaml")


def test_tutorial_prints_its_first_scene():
    assert blocks("tutorial.md", "yaml") == [(DOCS / "tutorial" / "plain.yaml").read_text("utf-8")]


def test_tutorial_mismatch_is_cured_as_it_says(cli, tmp_path):
    scene = shutil.copytree(DOCS / "tutorial", tmp_path / "tutorial") / "mismatch.yaml"
    arguments = "check", "tutorial/mismatch.yaml"
    assert cli(*arguments).status == 1
    scene.write_text(scene.read_text("utf-8").replace("lane % 4", "lane % 8"), "utf-8")
    assert cli(*arguments) == (0, "tutorial/mismatch.yaml: no findings\n", "")


def test_pictures_are_all_used_and_stay_small():
    used = {
        page.parent / link for page in PAGES for link in re.findall(r"!\[[^]]+]\(([^)]+)\)", page.read_text("utf-8"))
    }
    assert used == set((DOCS / "images").iterdir())
    assert sum(path.stat().st_size for path in used) < 1_500_000
    assert (DOCS / "images" / "start.gif").stat().st_size < 600_000
