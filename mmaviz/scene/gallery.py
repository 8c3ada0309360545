"""The scenes that ship with mmaviz. A file's number gives its place in the ladder."""

from pathlib import Path

from mmaviz.files import RESOURCES


def gallery() -> dict[str, Path]:
    return {path.stem.partition("-")[2]: path for path in sorted((RESOURCES / "gallery").glob("*.yaml"))}
