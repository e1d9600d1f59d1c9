"""Writes the language model in stages/charset/data. Run it as `python3 tools/model/build.py`.

It needs cargo, and `pip install brotli`. stages/charset/src/model.rs describes the files.
"""

import math
import struct
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import sources
from classes import ACCENTED, ASCII_LETTER, BITS, CJK, SCRIPT, UNLISTED, Kind, kind, transition
from sources import Weights

# Languages that share their accented letters, with the bits that it costs to be in that group.
LATIN_GROUPS = [
    (0, ["french"]),
    (0, ["german"]),
    (0, ["spanish"]),
    (0.5, ["portuguese"]),
    (1, ["italian", "catalan", "dutch"]),
    (1, ["swedish", "finnish"]),
    (1.5, ["danish", "bokmal"]),
    (5, ["icelandic"]),
    (1, ["czech", "slovak"]),
    (1, ["polish"]),
    (1.5, ["hungarian"]),
    (1.5, ["romanian"]),
    (1.5, ["croatian", "slovene"]),
    (1, ["turkish"]),
    (2, ["lithuanian", "latvian", "estonian"]),
    (1, ["vietnamese"]),
]
# Each language's own accented letters. The counts have others too, much of it mojibake (õ for ő).
ACCENTS = {
    "french": "àâçèéêëîïôùûüœ",
    "german": "äöüßé",
    "spanish": "áéíñóúü",
    "portuguese": "àáâãçéêíóôõúü",
    "italian": "àèéìòù",
    "catalan": "àçèéíïòóúü",
    "dutch": "éèëïöüó",
    "swedish": "åäöé",
    "finnish": "äöšž",
    "danish": "åæøé",
    "bokmal": "åæøé",
    "icelandic": "áæðéíóöúýþ",
    "czech": "áčďéěíňóřšťúůýž",
    "slovak": "áäčďéíĺľňóôŕšťúýž",
    "polish": "ąćęłńóśźż",
    "hungarian": "áéíóöőúüű",
    "romanian": "âăîşșţț",
    "croatian": "čćđšž",
    "slovene": "čšž",
    "turkish": "âçğıîöşûü",
    "lithuanian": "ąčęėįšūųž",
    "latvian": "āčēģīķļņšūž",
    "estonian": "äõöšüž",
}
# Other alphabets, with the bits that each language costs beside the first of its script.
ALPHABETS = {"russian": 0, "ukrainian": 1, "bulgarian": 1, "serbian": 2, "belarusian": 3, "macedonian": 3}
ALPHABETS |= {"kazakh": 4, "greek": 0, "hebrew": 0, "arabic": 0, "persian": 1, "thai": 0}
LATIN = [language for _, group in LATIN_GROUPS for language in group]
# Written Cantonese is missing from the sources. These lists are model-made.
CANTONESE = {
    10: "嘅咗喺啲唔佢哋嘢咁冇嚟睇嗰啦係咩呢",
    13: "喇㗎囉噉乜諗攞搵俾畀啱餸嘥噃喎嘞啩瞓攰嗌揀靚咪吓嘛啫嚿喐掂嬲黐囖嗮曬燶腍揾嚡埗邨脷",
}
PAIR_BUCKETS = 1 << 18


def normalized(weights: Weights) -> Weights:
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}


def mixed(*parts: tuple[float, Weights]) -> Weights:
    total: Weights = defaultdict(float)
    for share, weights in parts:
        for key, weight in weights.items():
            total[key] += share * weight
    return dict(total)


def converted(weights: Weights, characters: dict[str, str], phrases: dict[str, str]) -> Weights:
    total: Weights = defaultdict(float)
    for word, weight in weights.items():
        total[phrases.get(word) or "".join(characters.get(char, char) for char in word)] += weight
    return dict(total)


def letter_shares(words: Weights) -> tuple[Weights, Weights]:
    """How often each CJK letter, and each pair within a word, occurs per letter of text."""
    letters: Weights = defaultdict(float)
    pairs: Weights = defaultdict(float)
    for word, weight in words.items():
        if all(kind(char) in CJK for char in word):
            for char in word:
                letters[char] += weight
            for first, second in pairwise(word):
                pairs[first + second] += weight
    total = sum(letters.values())
    return normalized(letters), {pair: weight / total for pair, weight in pairs.items()}


def cjk_languages() -> list[tuple[Weights, Weights]]:
    """Letters and pairs of Simplified Chinese, Traditional Chinese, Japanese and Korean."""
    simplified = sources.chinese_words()
    traditional = converted(simplified, sources.opencc("STCharacters"), sources.opencc("STPhrases"))
    hans, hans_pairs = letter_shares(simplified)
    hant, hant_pairs = letter_shares(converted(traditional, sources.opencc("TWVariants"), {}))
    hong_kong = converted(letter_shares(traditional)[0], sources.opencc("HKVariants"), {})
    cantonese = {char: 2.0**-bits for bits, chars in CANTONESE.items() for char in chars}
    news = sources.lingua("chinese", "unigrams")
    hans = mixed((0.6, hans), (0.4, converted(news, sources.opencc("TSCharacters"), {})))
    hant = mixed((0.4, hant), (0.1, hong_kong), (0.5, news), (1, cantonese))
    japanese_letters, japanese_pairs = letter_shares(sources.japanese_words())
    japanese = mixed((0.8, sources.lingua("japanese", "unigrams")), (0.2, japanese_letters), (1, {"ー": 0.008}))
    korean_letters, korean_pairs = letter_shares(sources.korean_words())
    chat = dict.fromkeys("ㅋㅎㅠㅜ", 2.0**-11)
    korean = mixed((0.9, sources.lingua("korean", "unigrams")), (0.1, korean_letters), (1, chat))
    return [(hans, hans_pairs), (hant, hant_pairs), (japanese, japanese_pairs), (korean, korean_pairs)]


def bits(share: float, limit: float) -> float:
    return -math.log2(share + 2.0**-limit)


def cjk_costs(char: str, letters: list[Weights]) -> list[float]:
    own = [language.get(char, 0) for language in letters]
    hans, hant, japanese, korean = own
    if kind(char) == Kind.HALF_KANA:
        wide = unicodedata.normalize("NFKC", char)
        cost = {"ﾞ": 3.5, "ﾟ": 5.5}.get(char) or bits(letters[2].get(wide, 0) * 7, 9)
        return [cost + 3, cost + 3, cost, cost + 3]
    if kind(char) != Kind.HAN:
        return [bits(share + max(own) / 256, 22) for share in own]
    limit = 22 if "\u4e00" <= char <= "\u9fff" else 25
    shares = [hans + hant / 128 + japanese / 1024, hant + hans / 256 + japanese / 512, japanese + hant / 256]
    return [bits(share, limit) for share in [*shares, korean + hant / 32]]


def alphabet_cost(char: str, alphabets: dict[str, Weights]) -> float:
    share = max(letters.get(char.lower(), 0) * 2.0 ** -ALPHABETS[name] for name, letters in alphabets.items())
    if unicodedata.category(char) in ("Mn", "Nd") and share < 2**-7:
        # lingua leaves out digits, and vowel and tone marks. Thai always has the marks; Hebrew and Arabic seldom.
        return 8 if char.isdigit() else 4 if kind(char) == Kind.THAI else 5.5
    return bits(share, 8 if char in "،؛؟׳״־ـฯๆ" else 15)


def own_letters(language: str) -> Weights:
    letters = sources.lingua(language, "unigrams")
    return {char: share for char, share in letters.items() if char.isascii() or char in ACCENTS.get(language, char)}


def latin_rows() -> dict[str, list[float]]:
    """For each accented letter, its cost in each group, given that an accented letter comes."""
    groups = []
    for _, languages in LATIN_GROUPS:
        accents = [
            normalized({c: w for c, w in own_letters(name).items() if kind(c) in ACCENTED}) for name in languages
        ]
        groups.append({char: max(shares.get(char, 0) for shares in accents) for own in accents for char in own})
    romanian = groups[[languages for _, languages in LATIN_GROUPS].index(["romanian"])]
    for comma, cedilla in ("șş", "țţ"):
        romanian[comma] = romanian[cedilla] = romanian.get(comma, 0) + romanian.get(cedilla, 0)
    anywhere = mixed(*((1 / len(groups), group) for group in groups))
    used = sorted(char for char, share in anywhere.items() if share > 2**-14)
    return {char: [bits(group.get(char, 0) + anywhere[char] / 64, 15) for group in groups] for char in used}


def quarters(costs: list[float]) -> bytes:
    return bytes(max(0, round(cost * 4)) for cost in costs)


def folded(char: str) -> str:
    return "i" if char == "İ" else char.lower()[0]


def character_table(letters: list[Weights], rows: list[str]) -> Iterator[bytes]:
    alphabets = {name: sources.lingua(name, "unigrams") for name in ALPHABETS}
    ascii_letters = sources.lingua("english", "unigrams")
    for char in map(chr, range(0x10000)):
        its_kind, lower, row = kind(char), folded(char), 0
        if its_kind in CJK:
            costs = cjk_costs(char, letters)
        elif its_kind in ASCII_LETTER:
            costs = [bits(ascii_letters[lower], 7)] * 4
        elif its_kind in ACCENTED:
            lower_accent = "ı" if char == "İ" else lower
            row = rows.index(lower_accent) + 1 if lower_accent in rows else 0
            costs = [0 if row else 15] * 4
        elif its_kind in SCRIPT and its_kind != Kind.OTHER_LETTER:
            costs = [alphabet_cost(char, alphabets)] * 4
        else:
            cost = BITS.get(char, UNLISTED.get(its_kind, 10))
            costs = [cost, cost, cost, cost + 2 * (its_kind == Kind.WIDE_PUNCTUATION)]
        yield struct.pack("<BBH", its_kind, row, ord(lower)) + quarters(costs)


def half_width_kana() -> tuple[Weights, Weights]:
    """The letters and pairs of katakana words, spelt in half width."""
    narrow = {unicodedata.normalize("NFKC", chr(code)): chr(code) for code in range(0xFF66, 0xFFA0)}
    words = {unicodedata.normalize("NFD", word): weight for word, weight in sources.japanese_words().items()}
    return letter_shares(
        converted({word: weight for word, weight in words.items() if narrow.keys() >= set(word)}, narrow, {})
    )


def known_pairs(cjk: list[tuple[Weights, Weights]]) -> Iterator[tuple[str, float, float]]:
    """Each pair with how often it occurs, and the bits that it saves beside its letters apart."""
    for letters, pairs in cjk:
        for pair, share in pairs.items():
            yield pair, share, math.log2(1 + 2 * share / (letters[pair[0]] * letters[pair[1]]))
    for language in [*LATIN, *ALPHABETS]:
        letters = own_letters(language)
        for pair, following in sources.lingua(language, "bigrams").items():
            share = letters.get(pair[0], 0) * following
            if (
                not pair.isascii()
                and share > 2e-6
                and len(pair) == 2
                and all(letters.get(char, 0) > 1e-4 for char in pair)
            ):
                yield pair, 1 + share, min(4, math.log2(1 + 3 * following / letters[pair[1]]))


def pair_table(cjk: list[tuple[Weights, Weights]]) -> bytes:
    shares: Weights = defaultdict(float)
    savings: Weights = defaultdict(float)
    for pair, share, saving in known_pairs(cjk):
        if saving >= 1:
            shares[pair] += share
            savings[pair] = max(savings[pair], saving)
    slots = [0] * (2 * PAIR_BUCKETS)
    for pair in sorted(shares, key=lambda pair: (-shares[pair], pair)):
        hashed = (ord(pair[0]) << 16 | ord(pair[1])) * 0x9E3779B97F4A7C15 % 2**64
        first = 2 * (hashed >> 46)
        free = [slot for slot in (first, first + 1) if not slots[slot]]
        if free:
            slots[free[0]] = (hashed >> 35 & 0x7FF) << 5 | min(31, round(savings[pair] * 2))
    print(f"{sum(map(bool, slots))} of {len(shares)} pairs kept")
    return struct.pack(f"<{len(slots)}H", *slots)


def main() -> None:
    sources.fetch_lingua([*LATIN, *ALPHABETS, "english", "chinese", "japanese", "korean"])
    cjk, rows = cjk_languages(), latin_rows()
    data = sources.PROJECT / "stages" / "charset" / "data"
    (data / "characters.bin").write_bytes(b"".join(character_table([letters for letters, _ in cjk], list(rows))))
    group_costs = [float(cost) for cost, _ in LATIN_GROUPS]
    (data / "accents.bin").write_bytes(b"".join(map(quarters, [group_costs, *rows.values()])))
    (data / "pairs.bin").write_bytes(pair_table([*cjk, half_width_kana()]))
    grid = [round(4 * transition(before, after)) for before in Kind for after in Kind]
    (data / "transitions.bin").write_bytes(struct.pack(f"{len(grid)}b", *grid))


if __name__ == "__main__":
    main()
