"""mmaviz [TARGET]"""

import gc
from argparse import Namespace

lazy from mmaviz.api.scenes import open_scene


def run(options: Namespace) -> None:
    # Starting makes many objects and no garbage. The window turns collection back on once it is up.
    gc.disable()
    open_scene(options.target, options.arch, wait=False).show()
