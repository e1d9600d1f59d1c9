"""Spark finds the format "hanpipe" by this package's name."""

from hanpipe.spark._source import Source as DefaultSource

__all__ = ["DefaultSource"]
