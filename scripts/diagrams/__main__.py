"""Draw the lessons' diagrams into notebooks/files, or into another folder.

python scripts/diagrams [FOLDER]
"""

import sys
from pathlib import Path

import foundations  # noqa: F401 (these register their diagrams)
import hosts  # noqa: F401
import language  # noqa: F401
import later  # noqa: F401
from canvas import DIAGRAMS, Canvas

folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "notebooks" / "files"
folder.mkdir(exist_ok=True)
for name, (height, paint) in DIAGRAMS.items():
    paint(canvas := Canvas(height))
    (folder / f"{name}.svg").write_text(canvas.svg(), "utf-8", newline="\n")
