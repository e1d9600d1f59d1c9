"""Normalizes text that mixes GBK, Big5 and UTF-8 line by line, and loses nothing.

>>> Pipeline("halfwidth", "simplify").process("ＧＰＵ顯卡")
'GPU显卡'
"""

from ._detect import Detection, detect
from ._errors import Error, PipelineError, RecordError, Reject, RunError
from ._native import VERSION as __version__
from ._native import Aligned, Column, Pipeline, Processor

__all__ = [
    "Aligned",
    "Column",
    "Detection",
    "Error",
    "Pipeline",
    "PipelineError",
    "Processor",
    "RecordError",
    "Reject",
    "RunError",
    "__version__",
    "detect",
]
