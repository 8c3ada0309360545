"""Shows objects as pictures in Jupyter."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from mmaviz.errors import Error

if TYPE_CHECKING:
    from mmaviz.api.scenes import Scene


class Drawn(ABC):
    """Something that has a scene of its own, and appears in a notebook as that scene does."""

    @abstractmethod
    def scene(self) -> Scene: ...

    def _repr_svg_(self) -> str | None:
        try:
            scene = self.scene()
        except Error:  # past the limits of a picture, so the notebook falls back on the text
            return None
        return scene._repr_svg_()
