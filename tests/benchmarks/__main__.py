import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import mmaviz
from tests.benchmarks import display

GROUPS = (
    "frames",
    "actions",
    "processes",
    "arithmetic",
    "fixes",
    "figures",
    "animation",
    "kernels",
    "listings",
    "large",
    "soak",
)
RUN = """
import runpy, sys
from mmaviz.render.qt import require_qt_alone
require_qt_alone()  # as the command does
runpy.run_module(sys.argv.pop(), run_name="__main__")
"""

# An installed package has its bytecode, as the baselines do; a checkout may not.
compileall.compile_dir(Path(mmaviz.__file__).parent, quiet=1)
print("| What | mmaviz | Beside it |\n| --- | --- | --- |", flush=True)
with display(), tempfile.TemporaryDirectory() as settings:
    for group in sys.argv[1:] or GROUPS:
        command = [sys.executable, "-c", RUN, f"tests.benchmarks.{group}"]
        subprocess.run(command, check=True, env=os.environ | {"XDG_CONFIG_HOME": settings})
