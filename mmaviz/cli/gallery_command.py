"""mmaviz gallery"""

import json
from argparse import Namespace

from mmaviz.scene.gallery import gallery
from mmaviz.scene.storage import read_scene


def run(options: Namespace) -> None:
    scenes = {name: read_scene(path) for name, path in gallery().items()}
    if options.json:
        rows = [
            {"name": name, "title": file.document.title, "about": file.document.about, "path": str(file.path)}
            for name, file in scenes.items()
        ]
        print(json.dumps(rows, indent=1))
    else:
        print("\n".join(f"{name:{max(map(len, scenes))}}  {file.document.title}" for name, file in scenes.items()))
