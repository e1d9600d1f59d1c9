"""The named profiles against OpenCC itself, on text made of the keys of every table."""

import random
from pathlib import Path

import opencc
import pytest

import hanpipe

PROJECT = Path(__file__).resolve().parents[2]
PROFILES = {
    "simplify": ["t2s", "tw2s", "tw2sp", "hk2s", "hk2sp"],
    "traditionalize": ["s2t", "s2tw", "s2twp", "s2hk", "s2hkp"],
}


@pytest.fixture(scope="module")
def lines() -> list[str]:
    """Each key and value alone, the sample prose, and random joins in which phrases overlap."""
    tables = [path.read_text("utf-8").split() for path in sorted(PROJECT.glob("stages/builtin/data/*.txt"))]
    prose = [line for path in PROJECT.glob("benches/text/zh-*/*.txt") for line in path.read_text("utf-8").splitlines()]
    rng = random.Random(1)

    def piece() -> str:
        word = rng.choice(rng.choice(tables))
        return rng.choice([word, word, word[1:], word[:-1], "，", "a", "⿰", "の"])

    joined = ["".join(piece() for _ in range(8)) for _ in range(20_000)]
    return sorted({word for table in tables for word in table}) + prose + joined


@pytest.mark.parametrize(("stage", "profile"), [(stage, name) for stage, names in PROFILES.items() for name in names])
def test_a_named_profile_gives_what_opencc_gives(stage: str, profile: str, lines: list[str]) -> None:
    like_opencc = {"converted": "convert", "japanese": "convert", "rare": True}
    ours = hanpipe.Pipeline({"type": stage, "profile": profile, **like_opencc})
    theirs = opencc.OpenCC(profile)
    assert len(lines) > 100_000
    assert [line for line in lines if ours.process(line) != theirs.convert(line)][:10] == []
