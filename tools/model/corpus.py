"""Gathers each language's text, and sets some aside. Run it as `python3 tools/model/corpus.py`.

It needs cargo, Debian's apt-get, and `pip install babel huggingface_hub`. Eight lines in ten are for training, one
is for fitting the detector's constants, and one is held out from both.
"""

import json
import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass

import sources
from classes import SIGNS, class_of, folded
from sources import Weights

# For each model of alphabets, its locales in Firefox and their names in lingua. A model is a group of languages that
# share a code page.
ALPHABETS = {
    "western": "fr:french de:german es-es:spanish pt-br:portuguese pt-pt: it:italian ca:catalan nl:dutch "
    "sv-se:swedish fi:finnish da:danish nb-no:bokmal is:icelandic sq:albanian eu:basque ga-ie:irish gl:",
    "central": "cs:czech sk:slovak pl:polish hu:hungarian ro:romanian hr:croatian sl:slovene",
    "baltic": "lt:lithuanian lv:latvian et:estonian",
    "turkish": "tr:turkish",
    "vietnamese": "vi:vietnamese",
    "cyrillic": "ru:russian uk:ukrainian bg:bulgarian sr:serbian be:belarusian mk:macedonian",
    "greek": "el:greek",
    "hebrew": "he:hebrew",
    "arabic": "ar:arabic fa:persian ur:urdu",
    "thai": "th:thai",
    "other": "az:azerbaijani hy-am:armenian ka:georgian hi-in:hindi eo:esperanto cy:welsh kk:kazakh "
    "tg: uz: ff: kab: gn: hsb: fur: bn: ta:",
}
# The order of `Language` in stages/charset/src/model.rs.
LANGUAGES = ["signs", "simplified", "traditional", "japanese", "korean", *ALPHABETS]
# Libraries whose documentation has units, prices, formulas and boxes.
TECHNICAL = [
    "astropy==8.0.3", "chemicals==1.5.2", "fluids==1.3.1", "ht==1.2.0", "metpy==1.7.1", "pint==0.25.3",
    "price-parser==0.5.1", "pvlib==0.16.2", "thermo==0.6.1",
]  # fmt: skip
TERMINAL = ["rich==15.0.0", "sympy==1.14.0", "textual==8.2.8"]
FOLDER = sources.CACHE / "corpus"


@dataclass
class Source:
    """Lines or a word list, and its share of a language's counts."""

    language: str
    name: str
    share: float
    lines: list[str]
    words: Weights


def usable(lines: Iterable[str]) -> list[str]:
    """Distinct lines that are not plain ASCII, and show no sign of damage."""
    stripped = (re.sub(" {3,}", "  ", line.strip()) for line in lines if not line.isascii())
    is_damaged = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\u2028\u2029]|[ÃÂ][\xa0-\xbf]|â€").search
    return [line for line in dict.fromkeys(stripped) if not is_damaged(line) and not line.isascii()]


def text(language: str, name: str, share: float, lines: Iterable[str]) -> Source:
    return Source(language, name, share, usable(lines), {})


def word_list(language: str, share: float, words: Weights) -> Source:
    return Source(language, "words", share, [], {word: n for word, n in words.items() if not word.isascii()})


def alphabets() -> Iterator[Source]:
    for language, members in ALPHABETS.items():
        for locale, name in (member.split(":") for member in members.split()):
            messages = sources.firefox_messages(locale)
            yield text(language, locale, 1, messages)
            # The web has mojibake, such as Turkish with ý for ı. It shows as letters that the messages lack.
            letters = Counter("".join(messages).lower())
            strangers = {char for char in map(chr, range(0xC0, 0x250)) if letters[char.lower()] < 20 and char.isalpha()}
            if name:
                yield text(language, locale, 1, filter(strangers.isdisjoint, sources.web_sentences(name)))


def traditional(word: str, variants: str) -> str:
    characters, regional = sources.opencc("STCharacters"), sources.opencc(variants)
    converted = sources.opencc("STPhrases").get(word) or "".join(characters.get(char, char) for char in word)
    return "".join(regional.get(char, char) for char in converted)


def respelt(words: Weights, variants: str) -> Weights:
    total: Weights = defaultdict(float)
    for word, weight in words.items():
        total[traditional(word, variants)] += weight
    return total


def half_width(line: str) -> str:
    """As bank files and old terminals have Japanese."""
    narrow = {unicodedata.normalize("NFKC", chr(code)): chr(code) for code in range(0xFF61, 0xFFA0)}
    parts = (unicodedata.normalize("NFD", char) if "ァ" <= char <= "ー" else char for char in line)
    return "".join(narrow.get(char, char) for char in "".join(parts))


def full_width(lines: list[str]) -> Iterator[str]:
    """As text from the days of the legacy encodings has its letters and digits."""
    for line in lines:
        yield "".join(chr(ord(char) + 0xFEE0) if char.isascii() and char.isalnum() else char for char in line)


def standard_signs(codec: str) -> Weights:
    """The signs of a national standard, all alike. Menus and bulletin boards use those that prose does not."""
    chars = (bytes([lead, trail]).decode(codec, "ignore") for lead in range(0xA1, 0xAA) for trail in range(0x40, 0xFF))
    signs = [char for char in chars if len(char) == 1 and class_of(folded(char)) in SIGNS]
    return {before + char: 1.0 for char in signs for before in ' "\n'}


def chinese() -> Iterator[Source]:
    words, web = sources.chinese_words(), sources.web_sentences("chinese")
    # With each word counted once, the rare characters of names and places get their turn.
    each_once = dict.fromkeys(words, 1.0)
    yield text("simplified", "zh-cn", 1, sources.firefox_messages("zh-cn") + sources.libreoffice_help("zh-cn"))
    yield text("simplified", "zh-cn", 1, web)
    yield text("simplified", "zh-cn", 0.2, full_width(web))
    yield word_list("simplified", 3, words)
    yield word_list("simplified", 1, each_once)
    yield word_list("simplified", 0.2, standard_signs("gb2312"))
    yield word_list("simplified", 0.1, sources.names_and_places("zh_CN"))
    yield text("traditional", "zh-tw", 1, sources.firefox_messages("zh-tw") + sources.libreoffice_help("zh-tw"))
    web = [traditional(line, "TWVariants") for line in web]
    yield text("traditional", "zh-tw", 1, web)
    yield text("traditional", "zh-tw", 0.2, full_width(web))
    yield text("traditional", "zh-hk", 0.5, sources.cantonese_sentences())
    yield word_list("traditional", 2.5, respelt(words, "TWVariants"))
    yield word_list("traditional", 0.5, respelt(words, "HKVariants"))
    yield word_list("traditional", 1, respelt(each_once, "TWVariants"))
    yield word_list("traditional", 0.3, standard_signs("cp950"))
    yield word_list("traditional", 0.1, sources.names_and_places("zh_TW"))


def japanese_and_korean() -> Iterator[Source]:
    messages = sources.firefox_messages("ja")
    words, readings = sources.japanese_words()
    yield text("japanese", "ja", 1.5, messages + sources.libreoffice_help("ja"))
    yield text("japanese", "ja", 1, sources.web_sentences("japanese"))
    yield text("japanese", "ja", 0.2, full_width(sources.web_sentences("japanese")))
    yield text("japanese", "ja", 0.15, map(half_width, messages[::4]))
    yield word_list("japanese", 1.5, words)
    yield word_list("japanese", 0.3, {half_width(reading): weight for reading, weight in readings.items()})
    yield word_list("japanese", 0.1, standard_signs("euc_jp"))
    yield word_list("japanese", 0.1, sources.names_and_places("ja_JP"))
    yield text("korean", "ko", 1, sources.firefox_messages("ko") + sources.libreoffice_help("ko"))
    yield text("korean", "ko", 1.5, sources.web_sentences("korean"))
    yield word_list("korean", 0.7, sources.korean_words())
    yield word_list("korean", 0.1, standard_signs("euc_kr"))
    yield word_list("korean", 0.05, sources.names_and_places("ko_KR"))


def signs() -> Iterator[Source]:
    """What English has beyond ASCII."""
    yield text("signs", "en", 3, (line for name in TECHNICAL for line in sources.source_lines(name)))
    yield text("signs", "en", 1, (line for name in TERMINAL for line in sources.source_lines(name)))
    yield text("signs", "en", 2, sources.firefox_messages("en-gb") + sources.web_sentences("english"))
    yield text("signs", "en", 1, sources.quantities())
    faces = sources.source_lines("art==6.5", "data/(arts|decorations).py")
    yield text("signs", "faces", 0.3, (re.sub(r'^[^:]*: "|",?$', "", line) for line in faces))
    banners = (row for line in sources.source_lines("art==6.5", "data/fonts") for row in re.split(r'\\n|"', line))
    yield text("signs", "faces", 0.5, filter(re.compile("^[ \u2500-\u25ff]+$").match, banners))
    yield text("other", "ipa", 2, sources.pronunciations())
    yield text("other", "pinyin", 1, sources.pinyin())


def part_of(line: str) -> str:
    """A line and its forms in another width go together."""
    plain = unicodedata.normalize("NFKC", line).encode()
    return {0: "held-out", 1: "fitting"}.get(zlib.crc32(plain) % 10, "training")


def main() -> None:
    names = [member.split(":")[1] for members in ALPHABETS.values() for member in members.split()]
    sources.fetch_lingua([*filter(None, names), "english", "chinese", "japanese", "korean"])
    every = [*signs(), *chinese(), *japanese_and_korean(), *alphabets()]
    set_aside: dict[tuple[str, str], list[str]] = defaultdict(list)
    for source in every:
        for line in source.lines:
            set_aside[part_of(line), f"{source.language}.{source.name}.txt"].append(line)
        source.lines = [line for line in source.lines if part_of(line) == "training"]
    for (part, name), lines in set_aside.items():
        (FOLDER / part).mkdir(parents=True, exist_ok=True)
        (FOLDER / part / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    (FOLDER / "training.json").write_text(json.dumps([asdict(source) for source in every]))


def training() -> list[Source]:
    return [Source(**source) for source in json.loads((FOLDER / "training.json").read_text())]


if __name__ == "__main__":
    main()
