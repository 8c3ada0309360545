"""mmaviz [TARGET]"""

import gc
from argparse import Namespace

from mmaviz.render.qt import require_qt_alone
lazy from mmaviz.api.scenes import open_scene


def run(options: Namespace) -> None:
    # Starting makes many objects and no garbage. The window turns collection back on once it is up.
    gc.disable()
    scene = open_scene(options.target, options.arch, wait=False)
    require_qt_alone()
    scene.show()
