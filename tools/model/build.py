"""Writes the language model in stages/charset/data. Run `python3 tools/model/corpus.py` first, and then this.

stages/charset/src/model.rs describes the files.
"""

import math
import struct
from collections import Counter
from collections.abc import Iterator

import corpus
import sources
from classes import CLASSES, SIGNS, case_of, class_of, folded
from corpus import LANGUAGES, Source
from ngrams import SYLLABIC, ClassModel, Counts, LanguageModel, Ngram, pooled

BUCKETS = 3 << 16
BUCKET_SLOTS = 4
CLASS_SLOTS = 48
CJK = ["simplified", "traditional", "japanese", "korean"]
CJK_CLASSES = {*SYLLABIC, "hiragana", "katakana", "jamo", "bopomofo", "wide punctuation"}
# The share of a language's counts that comes from the tokenizer's pieces.
PIECES = 0.3
# One line in this many is also counted in capitals, as old systems write.
LINES_PER_CAPITALS = 30


def counted(every: list[Source]) -> dict[str, Counts]:
    counts = {language: Counts() for language in LANGUAGES}
    for source in every:
        total = sum(other.share for other in every if other.language == source.language)
        counts[source.language].add(source, source.share / total)
    return counts


def add_pieces(counts: dict[str, Counts]) -> None:
    """The pieces have no language, so a CJK one is shared out by how well each language explains it."""
    pieces: dict[str, sources.Weights] = {language: {} for language in [*CJK, "signs", "other"]}
    for piece, weight in sources.tokenizer_pieces().items():
        chars = [folded(char) for char in piece.strip() if not char.isascii()]
        classes = set(map(class_of, chars))
        if classes & CJK_CLASSES:
            fits = {name: math.prod(counts[name].seen.get(char, 0) + 1e-8 for char in chars) for name in CJK}
            for name, fit in fits.items():
                pieces[name][piece] = weight * fit / sum(fits.values()) + 1e-30
        elif classes and "junk" not in classes:
            pieces["signs" if classes <= SIGNS else "other"][piece] = weight
    for language, words in pieces.items():
        # Signs are a few in a hundred characters of their lines.
        counts[language].add_words(words, PIECES / 15 if language == "signs" else PIECES)


def quarter_bits(probability: float) -> int:
    return round(-4 * math.log2(probability))


def character_rows() -> Iterator[bytes]:
    for char in map(chr, range(0x10000)):
        its_class = class_of(folded(char))
        yield struct.pack(
            "<HBB", ord(folded(char)), CLASSES.index(its_class), case_of(char) | (its_class in SYLLABIC) << 2
        )


def unigram_rows(models: list[LanguageModel]) -> Iterator[bytes]:
    for char in map(chr, range(0x10000)):
        yield bytes(min(255, quarter_bits(model.classes.unigram(folded(char)))) for model in models)


def back_off_rows(models: list[LanguageModel]) -> Iterator[bytes]:
    for model in models:
        for first in CLASSES:
            after, shares = model.classes.after[first], model.classes.shares
            row = (
                struct.pack(
                    "<hh", quarter_bits(after[second] / shares[second]), quarter_bits(model.left_over[first, second])
                )
                for second in CLASSES
            )
            yield b"".join(row).ljust(4 * CLASS_SLOTS, b"\0")
        yield bytes(4 * CLASS_SLOTS * (CLASS_SLOTS - len(CLASSES)))


def case_table(every: list[Source]) -> bytes:
    lines = [line for source in every for line in source.lines[::20]]
    cases = list(map(case_of, "\n".join(lines + [line.upper() for line in lines[::LINES_PER_CAPITALS]])))
    seen = Counter(zip(cases, cases[1:], cases[2:], strict=False))
    table = bytearray()
    for first, second in ((first, second) for first in range(3) for second in range(3)):
        lower, upper = seen[first, second, 1] + 1, seen[first, second, 2] + 1
        table += bytes([0, quarter_bits(lower / (lower + upper)), quarter_bits(upper / (lower + upper))])
    return bytes(table)


def hashed(language: int, ngram: Ngram) -> int:
    key = language
    for char in ngram.text.rjust(3, "\uffff"):
        key = key << 16 | ord(char)
    return key * 0x9E3779B97F4A7C15 % 2**64


def ngram_table(models: list[LanguageModel]) -> bytes:
    every = [(hashed(number, ngram), ngram) for number, model in enumerate(models) for ngram in model.ngrams()]
    buckets: list[list[int]] = [[] for _ in range(BUCKETS)]
    for code, ngram in sorted(every, key=lambda entry: (-entry[1].worth, entry[0]))[: BUCKETS * BUCKET_SLOTS]:
        check = code >> 16 & 0xFFFFFF | 1
        buckets[(code >> 40) * BUCKETS >> 24].append(check << 8 | min(255, quarter_bits(ngram.probability)))
    print(f"{sum(min(len(bucket), BUCKET_SLOTS) for bucket in buckets)} of {len(every)} n-grams kept")
    return b"".join(struct.pack("<4I", *[*bucket, 0, 0, 0, 0][:BUCKET_SLOTS]) for bucket in buckets)


def main() -> None:
    every = corpus.training()
    counts = counted(every)
    add_pieces(counts)
    pool = ClassModel(pooled(list(counts.values())), None)
    models = [LanguageModel(own, ClassModel(own, pool)) for own in counts.values()]
    data = sources.PROJECT / "stages" / "charset" / "data"
    (data / "characters.bin").write_bytes(b"".join(character_rows()))
    (data / "unigrams.bin").write_bytes(b"".join(unigram_rows(models)))
    (data / "back_off.bin").write_bytes(b"".join(back_off_rows(models)))
    (data / "cases.bin").write_bytes(case_table(every))
    (data / "ngrams.bin").write_bytes(ngram_table(models))


if __name__ == "__main__":
    main()
