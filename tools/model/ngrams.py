"""Estimates a back-off model of characters for each language.

P(c | a b) comes from a trigram if there is one, else from a bigram, else from P(class of c | class of b) P(c | class
of c). Each level is smoothed with the one below, and the lowest with all languages pooled.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from classes import CLASSES, SIGNS, class_of, folded
from corpus import Source
from sources import Weights

# Absolute discounting takes this from each n-gram's count in a text. A word list has no counts, and gives up a share.
DISCOUNT = 0.75
WORD_LIST_DISCOUNT = 0.1
# A language's own estimate is trusted half where it rests on this share of its text.
HALF_TRUST = 1e-4
# Users' text is on other subjects than ours. These shares are kept for what our text lacks, however long it is.
UNSEEN_LETTERS = 1 / 256
UNSEEN_SIGNS = 1 / 2
UNSEEN_TRANSITIONS = 1 / 128
UNSEEN_BIGRAMS = 1 / 64
# Logs and tables cut text into fields anywhere. These shares are for a separator after anything, and the reverse.
ANY_SEPARATOR = 1 / 16
ANYTHING_AFTER_A_SEPARATOR = 1 / 4
SEPARATORS = ("edge", "space", "digit", "punctuation")
# After a character this rare, the text is too short to show that a bigram is unlikely.
RARE_CONTEXT = 2.0**-16
# The share of a bigram's probability that a character gets where its trigram is unknown.
TRIGRAM_BACK_OFF = 1 / 4
# There are too many of these for trigrams.
SYLLABIC = ("han", "hangul")
LEGACY_CODECS = ["gb2312", "gbk", "big5", "shift_jis", "euc_kr", "cp1252", "cp1252", "cp1250", "cp437"]
ALPHABET = [char for char in map(chr, range(0x10000)) if folded(char) == char]

ClassPair = tuple[str, str]


def weights() -> Weights:
    return defaultdict(float)


@dataclass
class Counts:
    """Shares of a language's characters."""

    seen: Weights = field(default_factory=weights)
    discounted: Weights = field(default_factory=weights)
    transitions: dict[ClassPair, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, source: Source, share: float) -> None:
        if source.lines:
            self.add_text("".join(map(folded, "\n".join(["", *source.lines, ""]))), share)
        else:
            self.add_words(source.words, share)

    def add_text(self, text: str, share: float) -> None:
        unit = share / len(text)
        for order in (1, 2, 3):
            for chars, count in Counter(zip(*(text[start:] for start in range(order)), strict=False)).items():
                gram = "".join(chars)
                self.seen[gram] += count * unit
                self.discounted[gram] += (count - DISCOUNT) * unit
                if order == 2:
                    self.transitions[class_of(gram[0]), class_of(gram[1])] += count * unit

    def add_words(self, words: Weights, share: float) -> None:
        unit = share / sum(weight * len(word) for word, weight in words.items())
        for spelling, weight in words.items():
            word = "".join(map(folded, spelling))
            for order in (1, 2) if class_of(word[-1]) in SYLLABIC else (1, 2, 3):
                for start in range(len(word) - order + 1):
                    self.seen[word[start : start + order]] += weight * unit
                    self.discounted[word[start : start + order]] += weight * unit * (1 - WORD_LIST_DISCOUNT)
            if class_of(word[0]) in SEPARATORS:
                self.transitions[class_of(word[0]), class_of(word[1])] += weight * unit


def pooled(languages: list[Counts]) -> Counts:
    total = Counts()
    for counts in languages:
        for char in ALPHABET:
            total.seen[char] += counts.seen.get(char, 0) / len(languages)
        for pair, share in counts.transitions.items():
            total.transitions[pair] += share / len(languages)
    return total


def smoothed(own: Weights, below: Weights, unseen: float) -> Weights:
    """A distribution over the keys of `below`, from shares of a language's text."""
    total = sum(own.get(key, 0) for key in below)
    trust = (1 - unseen) * total / (total + HALF_TRUST)
    return {key: trust * own.get(key, 0) / (total or 1) + (1 - trust) * share for key, share in below.items()}


def mixed(main: Weights, other: Weights, share: float) -> Weights:
    return {key: (1 - share) * weight + share * other.get(key, 0) for key, weight in main.items()}


@cache
def standard_shares(name: str) -> Weights:
    """The members of a class. Those that more national standards chose to include are the likelier."""
    members = [char for char in ALPHABET if class_of(char) == name]
    votes = {char: 0.1 + sum(bool(char.encode(codec, "ignore")) for codec in LEGACY_CODECS) ** 2 for char in members}
    total = sum(votes.values())
    return {char: count / total for char, count in votes.items()}


class ClassModel:
    """The lowest level. `pool` is the one of all languages together, unless this is that."""

    def __init__(self, counts: Counts, pool: "ClassModel | None") -> None:
        self.within: dict[str, Weights] = {}
        self.after: dict[str, Weights] = {}
        own_shares = weights()
        for name in CLASSES:
            below = standard_shares(name)
            if pool:
                below = {char: (share + pool.within[name][char]) / 2 for char, share in below.items()}
            self.within[name] = smoothed(counts.seen, below, UNSEEN_SIGNS if name in SIGNS else UNSEEN_LETTERS)
            own_shares[name] = sum(counts.seen.get(char, 0) for char in below)
        even = dict.fromkeys(CLASSES, 1 / len(CLASSES))
        self.shares: Weights = smoothed(own_shares, pool.shares if pool else even, UNSEEN_TRANSITIONS)
        for name in CLASSES:
            # With nothing to go by, a character is as likely to be like the one before as not.
            stay = {other: (share + (other == name)) / 2 for other, share in self.shares.items()}
            own = {other: counts.transitions.get((name, other), 0) for other in CLASSES}
            after = smoothed(own, pool.after[name] if pool else stay, UNSEEN_TRANSITIONS)
            if name in SEPARATORS:
                self.after[name] = mixed(after, self.shares, ANYTHING_AFTER_A_SEPARATOR)
            else:
                self.after[name] = mixed(after, dict.fromkeys(SEPARATORS, 1 / len(SEPARATORS)), ANY_SEPARATOR)

    def unigram(self, char: str) -> float:
        return self.shares[class_of(char)] * self.within[class_of(char)][char]


@dataclass
class Ngram:
    text: str
    probability: float
    # The bits that it saves for each character of the language, which decide what is pruned.
    worth: float


class LanguageModel:
    def __init__(self, counts: Counts, classes: ClassModel) -> None:
        self.counts, self.classes = counts, classes
        # All candidates read ASCII alike, so its n-grams tell nothing.
        self.grams = [gram for gram in counts.discounted if len(gram) > 1 and not gram.isascii()]
        of_class, explained = weights(), defaultdict[ClassPair, float](float)
        for char in ALPHABET:
            of_class[class_of(char)] += counts.seen.get(char, 0)
        for gram in (gram for gram in self.grams if len(gram) == 2):
            first, second = map(class_of, gram)
            explained[first, second] += counts.discounted[gram] / (of_class[first] + HALF_TRUST)
        # The share of each transition that the known bigrams leave to the others.
        self.left_over = {
            (first, second): max(1 - explained[first, second] / share, UNSEEN_BIGRAMS)
            for first in CLASSES
            for second, share in classes.after[first].items()
        }

    def without_bigram(self, gram: str) -> float:
        first, second = map(class_of, gram)
        left_over = max(self.left_over[first, second], min(1, RARE_CONTEXT / self.classes.unigram(gram[0])))
        return left_over * self.classes.after[first][second] * self.classes.within[second][gram[1]]

    def own_share(self, gram: str) -> float:
        return self.counts.discounted.get(gram, 0) / self.counts.seen[gram[:-1]] if not gram.isascii() else 0

    def ngrams(self) -> Iterator[Ngram]:
        for gram in self.grams:
            below = self.without_bigram(gram[-2:])
            if len(gram) == 3:
                if any(class_of(char) in SYLLABIC for char in gram):
                    continue
                below = (below + self.own_share(gram[1:])) * TRIGRAM_BACK_OFF
            probability = min(1, self.own_share(gram) + below)
            yield Ngram(gram, probability, self.counts.discounted[gram] * math.log2(probability / below))
