"""Detection accuracy on whole files, which it makes from a folder of UTF-8 text in every encoding that fits.

    python3 benches/accuracy.py target/release/hanpipe TEXT_FOLDER [--peers] [-v]

TEXT_FOLDER has a subfolder of .txt files for each language that it covers, named as in LANGUAGES.
A file counts as right only if every line is. --peers adds chardet and chardetng-py, from PyPI.
"""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

LANGUAGES = {
    "zh-Hans": ["gbk"],
    "zh-Hant": ["cp950", "gbk"],
    "zh-HK": ["big5hkscs"],
    "ja": ["cp932", "euc_jp", "iso2022_jp", "utf_16_le"],
    "ko": ["cp949"],
    "ru": ["cp1251", "koi8_r", "cp866", "iso8859_5"],
    "western": ["cp1252"],
    "uk": ["cp1251", "koi8_u"],
    "bg": ["cp1251"],
    "el": ["cp1253", "iso8859_7"],
    "he": ["cp1255"],
    "ar": ["cp1256", "iso8859_6"],
    "th": ["cp874"],
    "tr": ["cp1254"],
    "central": ["cp1250", "iso8859_2"],
    "baltic": ["cp1257"],
    "nordic": ["cp1252"],
}
SIGNS = ["★★★", "─" * 20, "→", "※", "①②", "■□■□", "…", "°C", "±5", "§ 3", "№ 7", "«»", "©", "×", "┌──┐", "○", "£5", "—"]
# Where Python and the WHATWG standard read a code differently, neither is wrong.
DISPUTED = set("•‧～〜∼−‖¢£¬¥‾⊕☉／＼¯ˍ╴﹨∕﹑､￥￠￡￢ўЎ")
FILES = 40

Shape = Callable[[list[str], random.Random], list[str]]


def snippet(line: str, rng: random.Random, most: int) -> str:
    if " " in line and sum(char > "\u3000" for char in line) < len(line) / 3:
        words = line.split()
        start = rng.randrange(len(words))
        return " ".join(words[start : start + rng.randint(1, max(1, most // 2))])
    start = rng.randrange(len(line))
    return line[start : start + rng.randint(1, most)]


def prose(lines: list[str], rng: random.Random) -> list[str]:
    start = rng.randrange(len(lines))
    return lines[start : start + rng.choice([3, 10, 300])]


def html(lines: list[str], rng: random.Random) -> list[str]:
    links = [f'<li><a href="/p/{n}">{snippet(line, rng, 5)}</a></li>' for n, line in enumerate(rng.sample(lines, 12))]
    return ["<html><body><ul>", *links, *(f"<p>{line}</p>" for line in prose(lines, rng)[:8]), "</body></html>"]


def table(lines: list[str], rng: random.Random) -> list[str]:
    rows = rng.choices(lines, k=rng.choice([30, 2000]))
    return [f"{n},{snippet(line, rng, 4)},{rng.random():.2f}" for n, line in enumerate(rows)]


def signs(lines: list[str], rng: random.Random) -> list[str]:
    picks = rng.choices(lines, k=rng.choice([20, 200]))
    return [rng.choice([rng.choice(SIGNS), snippet(line, rng, 1), line]) for line in picks]


SHAPES: list[Shape] = [prose, html, table, signs]


def fits(line: str, codec: str) -> bool:
    is_disputed = DISPUTED.intersection(line) and not codec.startswith(("cp12", "iso8859", "utf", "cp866"))
    has_kana_in_big5 = codec == "cp950" and any(
        "\u2460" <= char < "\u2480" or "\u3005" <= char < "\u3100" for char in line
    )
    return line.encode(codec, "replace").decode(codec) == line and not is_disputed and not has_kana_in_big5


def with_hanpipe(binary: str, files: list[bytes]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").mkdir()
        for number, data in enumerate(files):
            Path(folder, "in", str(number)).write_bytes(data)
        subprocess.run([binary, "convert", "--quiet", f"{folder}/in", "-o", f"{folder}/out/"], check=True)
        return [Path(folder, "out", str(number)).read_bytes().decode() for number in range(len(files))]


def with_peer(name: str, data: bytes) -> str:
    import chardet
    import chardetng_py

    label = chardet.detect(data)["encoding"] if name == "chardet" else chardetng_py.detect(data, allow_utf8=True)
    label = (label or "ascii").lower()
    wider = {"gb2312": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "windows-874": "cp874"}
    codecs = ["cp950", "big5hkscs"] if label.startswith(("big5", "cp950")) else [wider.get(label, label)]
    return min((data.decode(codec, "replace") for codec in codecs), key=lambda text: text.count("\ufffd"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the first wrong line of some files")
    options = parser.parse_args()
    rng, tools = random.Random(1), ["hanpipe", *(["chardet", "chardetng"] if options.peers else [])]
    totals, count = dict.fromkeys(tools, 0), 0
    for language, codecs in LANGUAGES.items():
        sources = [file.read_text("utf-8").split("\n") for file in sorted(options.folder.glob(f"{language}/*.txt"))]
        for codec in [*codecs, "utf_8"] if sources else []:
            usable = [
                [line for line in lines if line.strip() and line.isprintable() and fits(line, codec)]
                for lines in sources
            ]
            usable = [lines for lines in usable if len(lines) > 20]
            made = [shape(rng.choice(usable), rng) for shape in SHAPES * FILES if usable]
            texts = ["".join(f"{line}\n" for line in lines if fits(line, codec)) for lines in made]
            files, row = [text.encode(codec) for text in texts], f"{language:8} {codec:11}"
            count += len(files)
            for tool in tools if files else []:
                got = (
                    with_hanpipe(options.binary, files)
                    if tool == "hanpipe"
                    else [with_peer(tool, data) for data in files]
                )
                wrong = [(text, read) for text, read in zip(texts, got, strict=True) if text != read]
                totals[tool] += len(files) - len(wrong)
                row += f"  {tool} {len(wrong):3} wrong of {len(files)}"
                for text, read in wrong[:4] if options.verbose and tool == "hanpipe" else []:
                    lines = [
                        pair for pair in zip(text.split("\n"), read.split("\n"), strict=False) if pair[0] != pair[1]
                    ]
                    print(
                        f"    {len(lines)} of {text.count(chr(10))} lines: {lines[0][0][:70]!r} as {lines[0][1][:70]!r}"
                    )
            print(row)
    print(f"{count} files, right: " + ", ".join(f"{tool} {100 * right / count:.2f}%" for tool, right in totals.items()))


if __name__ == "__main__":
    main()
