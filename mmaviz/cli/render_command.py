"""mmaviz render"""

import os
import re
from argparse import Namespace
from pathlib import Path

from mmaviz.api.scenes import open_scene
from mmaviz.cli import report
from mmaviz.errors import Error
from mmaviz.render.qt import painting
from mmaviz.scene.opening import SUFFIXES


def run(options: Namespace) -> int:
    view = {
        key: value
        for key in ("operand", "step", "time", "color", "label", "select")
        if (value := getattr(options, key)) is not None
    }
    failed = False
    outputs = _outputs(options)
    with painting():
        for path, target in outputs.items():
            try:
                scene = open_scene(target, options.arch)
                (scene.changed(**view) if view else scene).export(path, options.theme, options.scale)
                print(path)
            except Error as error:
                report(error)
                failed = True
    return 2 * failed


def _outputs(options: Namespace) -> dict[Path, str]:
    output = Path(options.output)
    if output.suffix and not os.path.isdir(output) and not options.output.endswith(("/", os.sep)):
        if len(options.targets) > 1:
            raise Error(f"{len(options.targets)} targets need a folder as the output, not the file {output}.")
        return {output: options.targets[0]}
    paths: dict[Path, str] = {}
    for target in dict.fromkeys(options.targets):
        name = Path(target).stem if target.lower().endswith(SUFFIXES) else re.sub(r"[^\w.-]+", "_", target)[:120]
        path = output / f"{name}.{options.format.lower()}"
        if path in paths:
            raise Error(f"{paths[path]} and {target} would both be written to {path}.")
        paths[path] = target
    return paths
