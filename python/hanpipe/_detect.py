"""Which encoding is it?"""

from collections import Counter
from typing import NamedTuple

from ._native import detect_lines


class Detection(NamedTuple):
    encoding: str
    """That of most of the lines that are not plain ASCII."""
    confidence: float
    """The estimated share of those lines that are in this encoding."""
    lines: list[str]
    """The encoding of each line. UTF-16 and UTF-32 are one line."""


def detect(data: bytes | bytearray) -> Detection:
    """Detects the encoding of each line. To get the text, use `Pipeline().decode`: Python's codecs are narrower."""
    guesses = detect_lines(data)
    lines = [encoding for encoding, _ in guesses]
    counts = Counter(encoding for encoding in lines if encoding != "ascii")
    if not counts:
        return Detection("ascii", 1.0, lines)
    main = max(counts, key=counts.__getitem__)
    return Detection(main, sum(sure for encoding, sure in guesses if encoding == main) / counts.total(), lines)
