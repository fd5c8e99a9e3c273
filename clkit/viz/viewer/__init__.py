"""The viewer: linked panes that the browser draws, and that never wait for Python.

A scene is plain data, which the modules here make and frontend/viewer/scene.ts describes.
"""

from clkit.viz.viewer import layouts, traces  # noqa: F401 (they register their views)
from clkit.viz.viewer.page import Viewer

__all__ = ["Viewer"]
