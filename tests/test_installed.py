"""The wheel, installed outside the checkout, on a real X server."""

import json
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from contextlib import contextmanager
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.mark.skipif(sys.platform != "linux", reason="needs X11")
def test_the_installed_program_opens_its_window(tmp_path, no_display):
    def run(*command):
        done = subprocess.run(command, env=no_display, cwd=tmp_path, capture_output=True, text=True, timeout=180)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert shutil.which("Xvfb") and shutil.which("xdotool"), "Install xvfb and xdotool, or use 'make test'."
    no_display.pop("PYTHONPATH", None)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, CHECKOUT)
    [wheel] = tmp_path.glob("*.whl")
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    run(sys.executable, "-m", "pip", "--python", home / "bin/python", "install", "--no-deps", "--no-index", wheel)
    # The dependencies are lent as plain folders, which leaves the checkout's editable install out.
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    program = home / "bin/mmaviz"
    scenes = json.loads(run(program, "gallery", "--json"))
    assert len(scenes) == len(list(CHECKOUT.glob("resources/gallery/*.yaml")))
    assert all(Path(scene["path"]).is_relative_to(home) for scene in scenes)

    server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]
    with running(server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        number = xvfb.stdout.readline().strip()
        assert number.isdigit()
        no_display["DISPLAY"] = f":{number}"
        with running([program], env=no_display, cwd=tmp_path, stderr=subprocess.PIPE) as app:
            window = run("xdotool", "search", "--sync", "--onlyvisible", "--name", ". mmaviz$").split()[0]
            run("xdotool", "windowfocus", "--sync", window)
            run("xdotool", "key", "ctrl+q")
            _, errors = app.communicate(timeout=60)
            assert app.returncode == 0
            assert "Traceback" not in errors
