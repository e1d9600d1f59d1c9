"""Classes of characters. Where an n-gram is unknown, the model backs off to the class of the character before."""

import unicodedata
from functools import cache

# A block of 1,024 characters beyond the BMP counts as one, and takes the place of a surrogate.
FIRST_BLOCK = 0xD800
LAST_BLOCK = 0xD900

RANGES = [
    (0x00B5, 0x00B5, "sign"),
    (0x0192, 0x0192, "sign"),
    (0x0250, 0x02AF, "phonetic"),
    (0x02B0, 0x02FF, "modifier"),
    (0x1D00, 0x1DBF, "phonetic"),
    (0x2100, 0x214F, "sign"),
    (0x2500, 0x259F, "box"),
    (0x25A0, 0x27BF, "shape"),
    (0x3005, 0x3007, "han"),
    (0x3000, 0x303F, "wide punctuation"),
    (0x3041, 0x309F, "hiragana"),
    (0x30FB, 0x30FB, "wide punctuation"),
    (0x30A1, 0x30FF, "katakana"),
    (0x3105, 0x312F, "bopomofo"),
    (0x3131, 0x318E, "jamo"),
    (0x3190, 0x33FF, "sign"),
    (0x3400, 0x9FFF, "han"),
    (0xAC00, 0xD7A3, "hangul"),
    (0xF900, 0xFAFF, "han"),
    (0xFE30, 0xFE6F, "wide punctuation"),
    (0xFF61, 0xFF9F, "half-width kana"),
    (0x1F000, 0x1FBFF, "shape"),
    (0x10000, 0x1EFFF, "other letter"),
    (0x20000, 0x323FF, "han"),
]
SCRIPTS = ["latin", "cyrillic", "greek", "hebrew", "arabic", "thai", "armenian", "syriac", "thaana", "nko"]
CATEGORIES = {
    "Pi": "opener", "Ps": "opener", "Pf": "closer", "Pe": "closer", "Pd": "dash", "Po": "stop", "Zs": "blank",
    "Cf": "blank", "Sc": "currency", "Sm": "operator", "No": "number", "Nl": "number", "Sk": "modifier",
}  # fmt: skip
ASCII = ["edge", "space", "digit", "punctuation", "ascii letter"]
OTHERS = ["junk", "mark", "wide letter"]
CLASSES = list(dict.fromkeys([*ASCII, *SCRIPTS, *(name for *_, name in RANGES), *CATEGORIES.values(), *OTHERS]))
# Text picks its letters by language, but its signs by subject, so counts say less about signs.
SIGNS = {*CATEGORIES.values(), "sign", "box", "shape", "wide punctuation", "wide letter", "jamo", "bopomofo"}


@cache
def class_of(char: str) -> str:
    """The class of a folded character."""
    code = ord(char)
    if FIRST_BLOCK <= code <= LAST_BLOCK:
        code = (code - FIRST_BLOCK) << 10
        return next((name for first, last, name in RANGES if first <= code <= last and code > 0xFFFF), "junk")
    category, name = unicodedata.category(char), unicodedata.name(char, "")
    if char in " \n":
        return "space" if char == " " else "edge"
    if category in ("Cc", "Co", "Cn", "Cs") or char == "\ufffd":
        return "junk"
    if char.isascii():
        return "ascii letter" if char.isalpha() else "digit" if char.isdigit() else "punctuation"
    for first, last, ranged in RANGES:
        if first <= code <= last:
            return ranged
    first_word = name.split(" ")[0].lower()
    if first_word == "fullwidth":
        return "wide letter" if char.isalnum() else "wide punctuation"
    if first_word in SCRIPTS:
        return first_word
    if first_word in ("combining", "variation"):
        return "mark"
    return "other letter" if category[0] in "LM" and code > 0xFF else CATEGORIES.get(category, "sign")


@cache
def folded(char: str) -> str:
    """What n-grams are made of: lower case, one digit, and one character for all that ends a field."""
    if char > "\uffff":
        return chr(min(FIRST_BLOCK + (ord(char) >> 10), LAST_BLOCK))
    if char in "\t\r\n":
        return "\n"
    if char in "0123456789":
        return "0"
    return char.lower()[0] if char.isupper() and char != "İ" else char


@cache
def case_of(char: str) -> int:
    """0 for a character without case, 1 for lower case, and 2 for upper case."""
    if class_of(folded(char)) in SIGNS or char.lower() == char.upper():
        return 0
    return 2 if char.isupper() else 1
