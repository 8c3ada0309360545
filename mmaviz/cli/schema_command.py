"""mmaviz schema"""

from argparse import Namespace

from mmaviz.files import RESOURCES


def run(options: Namespace) -> None:
    print((RESOURCES / "scene.schema.json").read_text("utf-8"), end="")
