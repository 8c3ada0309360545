"""Qt runs offscreen, and the user's own settings are never read or written."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

import pytest
from PySide6.QtCore import QSettings

from mmaviz.cli import main

os.environ["QT_QPA_PLATFORM"] = "offscreen"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def private_settings(tmp_path_factory, monkeypatch):
    folder = str(tmp_path_factory.mktemp("settings"))
    monkeypatch.setenv("XDG_CONFIG_HOME", folder)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)


@pytest.fixture
def cli(qapp, capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(each) for each in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def no_display(private_settings):
    """The environment of a machine with no screen."""
    return {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}


@pytest.fixture
def python(no_display, tmp_path):
    """Runs a fresh interpreter with no display, in an empty folder."""

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments], env=no_display, cwd=tmp_path, capture_output=True, text=True, timeout=120
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run
