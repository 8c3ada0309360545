"""GIFs are read back with Pillow's decoder and videos with ffmpeg's, and held against the still figures."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageSequence

import mmaviz
from mmaviz.figure.timeline import Moment, Part, timeline
from mmaviz.render.animation import export_animation
from mmaviz.render.gif import Gif
from mmaviz.render.options import Options
from mmaviz.render.palette import Palette
from mmaviz.scene.opening import open_target

pytestmark = pytest.mark.usefixtures("qapp")
SHORT = {"seconds": 1, "fps": 6}
TOUR = [{"step": 2, "select": "A[1,3]", "zoom": "A[1,3]"}, {"step": 1, "play": True}, {"step": 2, "operand": "b"}]


def chain(**keys):
    return mmaviz.Scene(instruction="ldmatrix.x4", **keys)


def frames(source):
    with Image.open(source) as image:
        return [(np.array(each.convert("RGB")), each.info.get("duration")) for each in ImageSequence.Iterator(image)]


def part_unlike(frame, still):
    """Of the still's pixels; a frame may have more paper at its right and below."""
    difference = np.abs(frame[: len(still), : still.shape[1]].astype(np.int16) - still)
    return (difference > 48).any(axis=-1).mean()


def still(scene, folder, **options):
    scene.export(folder / "still.png", **options)
    return frames(folder / "still.png")[0][0]


def test_a_timeline_shares_the_time_out_in_proportion():
    # Two beats of a second and a second's rest, then a rest of three: six seconds, and a frame more for each page.
    assert timeline([Part(2, 1), Part(0, 3, 0.5)], 7, 2) == [
        *(Moment(0, time, 1) for time in (0.25, 0.75, 1.25, 1.75)),
        Moment(0, None, 3),
        Moment(1, 0.5, 7),
    ]


@pytest.mark.parametrize(("seconds", "fps"), [(5, 20), (0.15, 20), (7, 3), (600, 50)])
def test_a_timeline_has_its_length_and_every_page(seconds, fps):
    moments = timeline([Part(16, 1.5), Part(0, 3), Part(1, 1.5)], seconds, fps)
    assert sum(each.ticks for each in moments) == round(seconds * fps)
    assert [each.page for each in moments if each.time is None and each.ticks > 0] == [0, 1, 2]


def test_a_gif_of_few_colours_is_exact_and_keeps_only_what_changed():
    first = np.random.default_rng(1).choice(np.arange(200, dtype=np.uint32) * 83_001, (30, 40))
    second = first.copy()
    second[5:8, 10:14] = 0x123456
    palette = Palette()
    for row in (*first, *second):
        palette.show(row[None])
    list(palette.choose())
    gif = Gif(40, 30, 30, palette)
    for pixels in (first, second, second):
        list(gif.add(pixels, 1))
    read = frames(io.BytesIO(gif.content()))
    for (found, _), wanted in zip(read, (first, second, second), strict=True):
        assert (found @ [1 << 16, 1 << 8, 1] == wanted).all()
    assert [delay for _, delay in read] == [30, 40, 30]
    image = Image.open(io.BytesIO(gif.content()))
    image.seek(1)
    assert (image.tile[0][1], image.info["loop"]) == ((10, 5, 14, 8), 0)


@pytest.mark.parametrize("keys", [{}, {"compare": {"arch": "sm_80"}}], ids=["one side", "two sides"])
def test_a_gif_plays_every_step_and_matches_the_stills(keys, tmp_path):
    scene = mmaviz.Scene(instruction="m16n8k16", **keys) if keys else chain()
    scene.export(tmp_path / "a.gif", "dark", **SHORT)
    read = frames(tmp_path / "a.gif")
    assert sum(delay for _, delay in read) == 1000
    last = still(scene if keys else scene.changed(step=2), tmp_path, theme="dark")
    assert part_unlike(read[-1][0], last) < 1e-4 < part_unlike(read[-2][0], last)


def test_a_frame_in_flight_is_the_still_of_that_time(tmp_path):
    # One frame of play, which is taken at its middle, and one at rest.
    scene = chain(shots=[{"step": 1, "play": True, "time": 3.4}])
    scene.export(tmp_path / "a.gif", seconds=1, fps=2, scale=1.5)
    for (frame, _), time in zip(frames(tmp_path / "a.gif"), (1.7, 3.4), strict=True):
        assert part_unlike(frame, still(chain(view={"time": time}), tmp_path, scale=1.5)) < 1e-4


def test_a_tour_moves_only_in_the_shots_that_play(tmp_path):
    chain(shots=TOUR).export(tmp_path / "a.gif", seconds=2, fps=5)
    read = frames(tmp_path / "a.gif")
    assert len(read) > len(TOUR)
    for (frame, _), shot in ((read[0], TOUR[0]), (read[-2], {"step": 1}), (read[-1], TOUR[2])):
        assert part_unlike(frame, still(chain(shots=TOUR, view=shot), tmp_path)) < 1e-4


def test_another_process_writes_the_same_bytes(cli, python, tmp_path):
    arguments = "render", "start", "--seconds", "1", "--fps", "5", "--scale", "0.5", "-o"
    assert cli(*arguments, "a.gif").status == python("-m", "mmaviz", *arguments, "b.gif").status == 0
    assert (tmp_path / "a.gif").read_bytes() == (tmp_path / "b.gif").read_bytes()
    assert sum(delay for _, delay in frames(tmp_path / "a.gif")) == 1000


def test_numbered_frames_have_one_size_and_open_at_their_own_shot(tmp_path):
    chain(shots=TOUR).export(tmp_path / "shot-{n}.png")
    paths = sorted(tmp_path.iterdir())
    assert [path.name for path in paths] == ["shot-1.png", "shot-2.png", "shot-3.png"]
    assert len({frames(path)[0][0].shape for path in paths}) == 1
    assert mmaviz.load_scene(paths[2]).keys()["view"] == TOUR[2]
    chain().export(tmp_path / "steps" / "{n}.svg")
    assert [b"mma.sync" in path.read_bytes() for path in sorted((tmp_path / "steps").iterdir())] == [False, True]


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("a.gif", {"seconds": 0}, "length"),
        ("a.gif", {"seconds": float("nan")}, "length"),
        ("a.gif", {"seconds": 0.01}, "too short"),
        ("a.gif", {"fps": 51}, "from 1 to 50"),
        ("a.gif", {"fps": 2.5}, "whole number"),
        ("a.gif", {"transparent": True}, "transparent"),
        ("a.gif", {"scale": 8}, "smaller scale"),
        ("a{n}.gif", {}, "one file"),
        ("a.mp4", {}, "needs ffmpeg"),
    ],
)
def test_a_refusal_leaves_the_file_alone(name, options, said, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(mmaviz.Error, match=said):
        chain().export(tmp_path / name, **options)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_an_interruption_leaves_the_file_alone(tmp_path):
    def progress(done):
        if done > 0.5:
            raise KeyboardInterrupt

    opened, path = open_target("start", None), tmp_path / "a.gif"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        export_animation(opened.document, opened.run, path, Options(**SHORT), progress)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(not shutil.which("sh"), reason="the failing program is a shell script")
def test_a_failing_ffmpeg_is_quoted(tmp_path, monkeypatch):
    (tmp_path / "ffmpeg").write_text(f"#!{shutil.which('sh')}\necho 'Unknown encoder' >&2\nexit 1\n")
    (tmp_path / "ffmpeg").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(mmaviz.Error, match="Unknown encoder"):
        chain().export(tmp_path / "a.mp4", **SHORT)
    assert not (tmp_path / "a.mp4").exists()


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_a_video_has_its_frames_and_the_same_bytes_each_time(tmp_path):
    paths = tmp_path / "-a b;$x.mp4", tmp_path / "b.mp4"
    for path in paths:
        chain().export(path, scale=0.5, **SHORT)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    subprocess.run(["ffmpeg", "-loglevel", "error", "-i", paths[1], tmp_path / "%d.bmp"], check=True)
    assert len(list(tmp_path.glob("*.bmp"))) == 6
    # Video holds colour at half its resolution, so squares of pixels are compared.
    pair = frames(tmp_path / "6.bmp")[0][0], still(chain(view={"step": 2}), tmp_path, scale=0.5)
    assert part_unlike(*(np.array(Image.fromarray(each).reduce(4)) for each in pair)) < 1e-4
