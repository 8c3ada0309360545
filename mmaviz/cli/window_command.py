"""mmaviz [TARGET]"""

from argparse import Namespace

from mmaviz.api.scenes import open_scene


def run(options: Namespace) -> None:
    open_scene(options.target, options.arch).show()
