import shlex

import pytest

import mmaviz
from tests.scenes import manual_a

COMMANDS = ["render", "list", "gallery", "where", "banks"]


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_and_version(cli, command):
    outcome = cli(*command.split(), "--help")
    assert outcome.status == 0
    assert outcome.out.startswith(f"usage: mmaviz {command}")
    assert cli(*command.split(), "--version") == (0, f"mmaviz {mmaviz.__version__}\n", "")


def test_list_follows_the_architecture(cli):
    def opcodes(arch):
        return {row["name"].split(".")[0] for row in cli("list", "--arch", arch, "--json").json()}

    assert "ldmatrix" in opcodes("sm_75") - opcodes("sm_70")
    assert "stmatrix" in opcodes("sm_90") - opcodes("sm_89")
    assert len(cli("list", "--arch", "sm_75", "ldmatrix").out.splitlines()) == 6  # x1, x2, x4, with or without .trans


def test_gallery(cli):
    names = [row["name"] for row in cli("gallery", "--json").json()]
    assert {"load-multiply-store", "four-products", "permuted-b1", "rows-128"} <= set(names)
    assert [line.split()[0] for line in cli("gallery").out.splitlines()] == names


def test_where(cli):
    assert "lane 5, register 1, bits 0-15" in cli("where", "m16n8k16", "A[9,2]").out
    places = cli("where", "m16n8k16", "--lane", 5, "--json").json()["places"]
    held = {role: [(each["row"], each["column"]) for each in places if each["operand"] == role] for role in "ad"}
    assert held == {"a": [manual_a(5, i) for i in range(8)], "d": [(1, 2), (1, 3), (9, 2), (9, 3)]}


def test_banks_on_128_byte_rows(cli):
    answer = cli("banks", "ldmatrix.x4", "--address", "128 * lane", "--json").json()
    assert (answer["wavefronts"], answer["ideal"], answer["conflicts"]) == (32, 4, 28)
    text = cli("banks", "ldmatrix.x4", "--index", "64 * lane", "--dtype", "f16").out
    for words in ("32 wavefronts", "Nsight Compute", "Swizzle<3,3,3>", "Pad rows by 8", "writes"):
        assert words in text


def test_a_bad_target_does_not_stop_the_others(cli, tmp_path):
    outcome = cli("render", "nonsense", "transpose", "-o", "figures", "--format", "svg")
    assert outcome.status == 2
    assert [each.name for each in (tmp_path / "figures").iterdir()] == ["transpose.svg"]


@pytest.mark.parametrize(
    "line, mention",
    [
        ("ldmatrx.x4", "ldmatrix"),
        ("missing.yaml", "missing.yaml"),
        ("render m16n8k16", "--output"),
        ("render m16n8k16 -o a.bmp", "png"),
        ("render m16n8k16 -o a.png --scale nan", "scale"),
        ("render m16n8k16 -o a.png --theme pink", "dark"),
        ("render m16n8k16 -o a.png --step 2", "1 step"),
        ("render m16n8k16 start -o a.png", "folder"),
        ("render stmatrix.x4 --arch sm_80 -o a.png", "sm_90"),
        ("list --arch pentium", "pentium"),
        ("where m16n8k16", "--lane"),
        ("where m16n8k16 A[16,0]", "16 rows"),
        ("where m16n8k16 --lane 32", "31"),
        ("banks m16n8k16 --address lane", "no address"),
        ("banks ldmatrix.x4 --index lane", "--dtype"),
        ("banks ldmatrix.x4 --address '16 * lane + (lane == 7)'", "lane 7"),
        ("banks ldmatrix.x4 --address '16 * (64 / (lane != 9))'", "lane 9"),
        ("banks ldmatrix.x4 --address '16 * row'", "row"),
    ],
)
def test_bad_input_is_a_message_and_exit_2(cli, tmp_path, line, mention):
    outcome = cli(*shlex.split(line))
    assert (outcome.status, outcome.out) == (2, "")
    assert mention in outcome.err.lower()
    assert not list(tmp_path.iterdir())


def test_no_display_gets_a_one_line_remedy(python):
    outcome = python("-m", "mmaviz")
    assert outcome.status == 2
    [line] = outcome.err.splitlines()
    assert "no display" in line
    assert "mmaviz render" in line
