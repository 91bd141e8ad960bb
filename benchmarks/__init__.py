"""Measurements of qd-arena. Run each from the repository root: `python -m benchmarks.NAME`."""

import sys
from pathlib import Path

# The practice files import each other by bare name, so that they also run as scripts.
sys.path.append(str(Path(__file__).parent / "practice"))
