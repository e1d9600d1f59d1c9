"""Kinds of character, and what it costs in bits for one kind to follow another.

These figures are judgement, not counts: the sources hold letters only.
"""

import unicodedata
from enum import IntEnum, auto
from functools import cache


class Kind(IntEnum):
    """Keep the order in step with `Kind` in stages/charset/src/model.rs."""

    EDGE = 0
    SPACE = auto()
    DIGIT = auto()
    PUNCTUATION = auto()
    ASCII_LOWER = auto()
    ASCII_UPPER = auto()
    LATIN_LOWER = auto()
    LATIN_UPPER = auto()
    CYRILLIC_LOWER = auto()
    CYRILLIC_UPPER = auto()
    GREEK_LOWER = auto()
    GREEK_UPPER = auto()
    HEBREW = auto()
    ARABIC = auto()
    THAI = auto()
    OTHER_LETTER = auto()
    HAN = auto()
    HIRAGANA = auto()
    KATAKANA = auto()
    HALF_KANA = auto()
    HANGUL = auto()
    WIDE_PUNCTUATION = auto()
    WIDE_ALNUM = auto()
    OPENER = auto()
    CLOSER = auto()
    JOINER = auto()
    SYMBOL = auto()
    BOX = auto()
    MARK = auto()
    JUNK = auto()
    JAMO = auto()


K = Kind
SCRIPT = {
    K.ASCII_LOWER: "latin",
    K.ASCII_UPPER: "latin",
    K.LATIN_LOWER: "latin",
    K.LATIN_UPPER: "latin",
    K.CYRILLIC_LOWER: "cyrillic",
    K.CYRILLIC_UPPER: "cyrillic",
    K.GREEK_LOWER: "greek",
    K.GREEK_UPPER: "greek",
    K.HEBREW: "hebrew",
    K.ARABIC: "arabic",
    K.THAI: "thai",
    K.OTHER_LETTER: "other",
}
UPPER = {K.ASCII_UPPER, K.LATIN_UPPER, K.CYRILLIC_UPPER, K.GREEK_UPPER}
LOWER = {K.ASCII_LOWER, K.LATIN_LOWER, K.CYRILLIC_LOWER, K.GREEK_LOWER}
ASCII_LETTER = {K.ASCII_LOWER, K.ASCII_UPPER}
ACCENTED = {K.LATIN_LOWER, K.LATIN_UPPER}
CJK = {K.HAN, K.HIRAGANA, K.KATAKANA, K.HALF_KANA, K.HANGUL, K.JAMO}
WIDE = {K.WIDE_PUNCTUATION, K.WIDE_ALNUM}
SEPARATOR = {K.EDGE, K.SPACE, K.DIGIT, K.PUNCTUATION}
SIGN = {K.OPENER, K.CLOSER, K.JOINER, K.SYMBOL}

OPENERS, CLOSERS, JOINERS = "“‘«„‚‹¿¡", "”»›…™®°²³ºª‰", "’–—·\xa0´•\xad\u200b\u200c\u200d\u200e\u200f\u202f"
RANGES = [
    (0x3005, 0x3005, K.HAN),
    (0x3007, 0x3007, K.HAN),
    (0x30FB, 0x30FB, K.WIDE_PUNCTUATION),
    (0x2500, 0x259F, K.BOX),
    (0x3000, 0x303F, K.WIDE_PUNCTUATION),
    (0x3041, 0x3096, K.HIRAGANA),
    (0x30A1, 0x30FC, K.KATAKANA),
    (0x3131, 0x318E, K.JAMO),
    (0x3400, 0x9FFF, K.HAN),
    (0xAC00, 0xD7A3, K.HANGUL),
    (0xF900, 0xFAFF, K.HAN),
    (0xFF61, 0xFF9F, K.HALF_KANA),
    (0xFE30, 0xFE6F, K.WIDE_PUNCTUATION),
    (0x3090, 0x33FF, K.SYMBOL),
    (0x2100, 0x214F, K.SYMBOL),
    (0x02B0, 0x02FF, K.SYMBOL),
    (0x00B5, 0x00B5, K.SYMBOL),
    (0x0192, 0x0192, K.SYMBOL),
]


@cache
def kind(char: str) -> Kind:
    code, category, name = ord(char), unicodedata.category(char), unicodedata.name(char, "")
    if char in " \t\r\n":
        return K.SPACE if char == " " else K.EDGE
    if category in ("Cc", "Co", "Cn", "Cs") or char == "\ufffd":
        return K.JUNK
    if char.isascii():
        letter = K.ASCII_UPPER if char.isupper() else K.ASCII_LOWER
        return letter if char.isalpha() else K.DIGIT if char.isdigit() else K.PUNCTUATION
    for members, sign in ((OPENERS, K.OPENER), (CLOSERS, K.CLOSER), (JOINERS, K.JOINER)):
        if char in members:
            return sign
    for first, last, ranged in RANGES:
        if first <= code <= last:
            return ranged
    if name.startswith("FULLWIDTH"):
        return K.WIDE_ALNUM if char.isalnum() else K.WIDE_PUNCTUATION
    script = name.split(" ")[0]
    if script in ("HEBREW", "ARABIC", "THAI"):
        return Kind[script]
    if category[0] == "L" and script in ("LATIN", "CYRILLIC", "GREEK"):
        return Kind[f"{script}_{'UPPER' if char.isupper() else 'LOWER'}"]
    if script in ("COMBINING", "VARIATION"):
        return K.MARK
    return K.OTHER_LETTER if category[0] in "LM" else K.SYMBOL


def transition(before: Kind, after: Kind) -> float:
    if after == K.JUNK or before == K.JUNK:
        return 8
    if after == K.MARK:
        return 8 if SCRIPT.get(before) == "latin" or before == K.SYMBOL else 13 if before in SCRIPT else 18
    if before == K.MARK:
        return transition(K.LATIN_LOWER, after) if after not in UPPER else 3
    if after in SEPARATOR:
        return before_separator(before, after)
    if after in SCRIPT:
        return before_letter(before, after)
    if after in CJK or after in WIDE:
        return before_cjk(before, after)
    if after == K.BOX:
        return 0.5 if before == K.BOX else 7 if before in SEPARATOR else 13
    return before_sign(before, after)


def before_separator(before: Kind, after: Kind) -> float:
    if before == K.OPENER:
        return {K.EDGE: 5, K.SPACE: 3.5, K.DIGIT: 4, K.PUNCTUATION: 4}[after]
    if after == K.SPACE:
        return 3.5 if before in CJK - {K.HANGUL} or before in WIDE else 2
    if after == K.DIGIT:
        return 1 if before == K.DIGIT else 7 if before in SCRIPT.keys() - ASCII_LETTER else 4.5
    return 3


def before_letter(before: Kind, after: Kind) -> float:
    accent = 3.5 if after in ACCENTED else 0
    if SCRIPT.get(before) == SCRIPT[after]:
        # The pair table gives this back for pairs that some language uses.
        unseen = 0 if {before, after} <= ASCII_LETTER or after == K.OTHER_LETTER else 1 if after == K.THAI else 2
        if after in UPPER:
            return accent + unseen + (1.5 if before in UPPER else 8)
        return accent + unseen + 0.5
    capital = 1.5 if after in UPPER else 0
    if before in SCRIPT:
        return 13 + accent
    if before in CJK or before in WIDE:
        return 6.5 if after in ASCII_LETTER else 13
    foreign = 0 if after in ASCII_LETTER else 2
    by_kind = {K.DIGIT: 4 + foreign, K.CLOSER: 6 + foreign, K.JOINER: 2, K.SYMBOL: 5 + foreign, K.BOX: 8}
    return by_kind.get(before, 1) + accent + capital


def before_cjk(before: Kind, after: Kind) -> float:
    if after == K.WIDE_PUNCTUATION:
        return 3 if before in CJK else 5.5 if before not in SCRIPT or before in ASCII_LETTER else 12
    if after == K.WIDE_ALNUM:
        return 0.5 if before == after else 8 if before not in SCRIPT else 13
    if before in CJK:
        if before == after:
            return {K.HAN: 1, K.HANGUL: 1.25, K.HIRAGANA: 0.5, K.KATAKANA: -1.5, K.HALF_KANA: 2, K.JAMO: -4}[after]
        if {before, after} & {K.HANGUL, K.JAMO}:
            return 3 if after == K.HANGUL and before == K.HAN else 1 if {before, after} == {K.HANGUL, K.JAMO} else 6
        return 6 if K.HALF_KANA in (before, after) else 0 if after == K.HIRAGANA else 1.5
    if before in SCRIPT:
        return 6 if before in ASCII_LETTER else 13
    return 3 if before in (K.SYMBOL, K.BOX, K.JOINER, K.DIGIT) else 1


def before_sign(before: Kind, after: Kind) -> float:
    if before in SCRIPT:
        return {K.OPENER: 9, K.CLOSER: 6, K.JOINER: 5.5, K.SYMBOL: 12}[after] + (before not in ASCII_LETTER)
    if before in CJK or before in WIDE:
        return {K.OPENER: 6.5, K.CLOSER: 6, K.JOINER: 6.5, K.SYMBOL: 8}[after]
    if before in SIGN:
        return 5 if before == after else 7
    if before == K.BOX:
        return 9
    return {K.OPENER: 5, K.CLOSER: 5.5, K.JOINER: 5.5, K.SYMBOL: 6}[after]


# Bits within its kind, for each character that no source counts.
LISTED = [
    (1.5, "，。“”’─ー"),
    (3, "、«»–—…\xa0：│"),
    (4, "（）！？‘„·°¿「」€━"),
    (5, "；《》【】～\u3000・¡•®™ºª©£×★☆→※●○■┌┐└┘├┤┬┴┼═║█\ufe0f\u0301\u0300\u0303\u0309\u0323"),
    (6.5, "『』〈〉〜％－／．＝＆＋＊＃＠［］´²³‧⋯―□▲△▼▽◆◇◎←↑↓①②③④⑤℃±÷§¥￥№♪♥♡❤√≥≤≠∞µ½✓✔▶ㆍ∼−′″㎡㎞㎏㈜ⅠⅡⅢ"),
    (9, "‚‹›\xad\u200b\u200c\u200d\u200e\u200f\u202f‰"),
]
UNLISTED = {
    K.EDGE: 0,
    K.SPACE: 0,
    K.DIGIT: 3.25,
    K.PUNCTUATION: 3.5,
    K.OTHER_LETTER: 7,
    K.WIDE_PUNCTUATION: 9.5,
    K.WIDE_ALNUM: 5,
    K.SYMBOL: 10,
    K.BOX: 7,
    K.MARK: 8,
    K.JUNK: 16,
}
BITS = {char: bits for bits, chars in LISTED for char in chars} | dict.fromkeys("@[\\]^`{|}~", 5.5)
