"""The benchmarks' inputs, by name, made from a folder of UTF-8 text."""

import html
import json
import random
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path
from urllib.parse import quote

ROOT = Path(__file__).resolve().parents[1]
MIXED = [("zh-Hans", "gb18030"), ("zh-Hant", "cp950"), ("ja", "cp932"), ("ko", "cp949"), ("zh-Hant", "utf-8")]
WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
# A longer input repeats this much, which is more than the caches hold.
FRESH_BYTES = 5_000_000


def sql_row(cells: list[str]) -> str:
    escaped = (cell.replace("\\", "\\\\").replace("'", "\\'") for cell in cells[1:])
    return f"({cells[0]}," + ",".join(f"'{cell}'" for cell in escaped) + ")"


def html_row(cells: list[str]) -> str:
    return (
        f'  <tr id="r{cells[0]}">' + "".join(f'<td class="c">{html.escape(cell)}</td>' for cell in cells[1:]) + "</tr>"
    )


class Inputs:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.scratch, self.rng = folder, scratch, random.Random(1)
        self.lines = cache(self._lines)

    def _lines(self, language: str, codec: str) -> list[str]:
        files = sorted(self.folder.glob(f"{language}/*.txt")) or [ROOT / "benches/text" / language / "sample.txt"]
        texts = (file.read_text("utf-8") for file in files)
        lines = [line for text in texts for line in text.split("\n") if line and line.isprintable()]
        return [line for line in lines if line.encode(codec, "replace").decode(codec) == line]

    def text(self, language: str = "zh-Hans", codec: str = "gbk") -> str:
        return self.rng.choice(self.lines(language, codec))

    def log(self, message: str) -> str:
        number = self.rng.randrange
        time = f"2026-03-{number(1, 29):02} {number(24):02}:{number(60):02}:{number(60):02}.{number(1000):03}"
        return f"{time} INFO [worker-{number(16)}] req={number(1 << 32):08x} {message} took={number(900)}ms"

    def half_foreign(self, language: str, codec: str, write_as: str = "") -> bytes:
        is_foreign = self.rng.random() < 0.5
        message = self.text(language, codec)[:40] if is_foreign else "request completed status=200"
        return self.log(message).encode(write_as or codec)

    def burst(self) -> bytes:
        language, codec = self.rng.choice(MIXED)
        return b"\n".join(self.half_foreign(language, codec) for _ in range(self.rng.randint(1, 40)))

    def without_a_byte(self, line: bytes) -> bytes:
        at = self.rng.randrange(len(line))
        return line[:at] + line[at + 1 :]

    def row(self, write: Callable[[list[str]], str]) -> bytes:
        cells = [self.text("zh-Hant", "cp950").replace('"', "").replace(",", "")[:length] for length in (4, 30)]
        number = self.rng.randrange
        return write([str(number(10**7)), f"2026-03-{number(1, 29):02} 08:15:42", "paid", *cells]).encode("cp950")

    def makers(self) -> dict[str, Callable[[], str | bytes]]:
        """Each makes a line or a few. A str is written as UTF-8."""
        text, log, keys = self.text, self.log, ["id", "time", "state", "name", "comment"]
        return {
            "ASCII log": lambda: log("request completed status=200"),
            "mixed log": self.burst,
            "GBK log": lambda: self.half_foreign("zh-Hans", "gbk"),
            "Big5 log": lambda: self.half_foreign("zh-Hant", "cp950"),
            "UTF-8 log": lambda: self.half_foreign("zh-Hans", "gbk", "utf-8"),
            "Russian log": lambda: self.half_foreign("ru", "cp1251"),
            "Western log": lambda: self.half_foreign("western", "cp1252"),
            "UTF-16 log": lambda: self.half_foreign("zh-Hans", "gbk", "utf-8").decode(),
            "Simplified prose": text,
            "Traditional prose": lambda: text("zh-Hant", "cp950"),
            "Korean prose": lambda: text("ko", "cp949"),
            "GBK prose": lambda: text().encode("gbk"),
            "Big5 prose": lambda: text("zh-Hant", "cp950").encode("cp950"),
            "four-byte GB18030": lambda: log(f"😀{text('ko', 'cp949')[:20]}𠮷🎉").encode("gb18030"),
            "damaged GBK log": lambda: log("").encode() + self.without_a_byte(text()[:40].encode("gbk")),
            "one-word GBK lines": lambda: text()[: self.rng.randint(2, 4)].encode("gbk"),
            "long GBK lines": lambda: "".join(text() for _ in range(20_000)).encode("gbk"),
            "long UTF-8 lines": lambda: "".join(text() for _ in range(20_000)),
            "CSV": lambda: self.row(lambda cells: ",".join(cells[:-1]) + f',"{cells[-1]}"'),
            "TSV": lambda: self.row("\t".join),
            "JSON lines": lambda: self.row(
                lambda row: json.dumps(dict(zip(keys, row, strict=True)), ensure_ascii=False)
            ),
            "JSON": lambda: self.row(
                lambda row: json.dumps(dict(zip(keys, row, strict=True)), ensure_ascii=False, indent=2) + ","
            ),
            "SQL": lambda: b"INSERT INTO `t` VALUES " + b",".join(self.row(sql_row) for _ in range(5000)) + b";",
            "HTML": lambda: self.row(html_row),
            "mojibake": lambda: (
                text().encode().decode(self.rng.choice(["gb18030", "latin-1"]), "replace").replace("\n", "")
            ),
            "URLs": lambda: log("GET /s?q=" + quote(text()[:10], encoding=self.rng.choice(["utf-8", "gbk"]))),
            "escapes": lambda: log(str(text()[:10].encode(self.rng.choice(["utf-8", "gbk"])))),
            "entities": lambda: log(html.escape(f"<b>{text()[:10]}</b>").encode("ascii", "xmlcharrefreplace").decode()),
            "colours": lambda: log(f"\x1b[31m{text()[:20]}\x1b[0m\x07"),
            "full width": lambda: log(text()[:20]).translate(WIDE),
            "decomposed": lambda: log(unicodedata.normalize("NFD", text("western", "cp1252")[:60] + "é")),
        }

    def file(self, name: str, size: int) -> Path:
        path = self.scratch / f"{name}-{size}.log"
        if not path.exists():
            make, block = self.makers()[name], bytearray()
            self.rng.seed(name)
            while len(block) < min(size, FRESH_BYTES):
                line = make()
                block += (line.encode() if isinstance(line, str) else line) + b"\n"
            data = block.decode().encode("utf-16-le") if name.startswith("UTF-16") else bytes(block)
            path.write_bytes(data * max(1, round(size / len(data))))
        return path

    def dictionary(self, entries: int) -> Path:
        """Keys of two to six characters from the text, so that some match and many nearly do."""
        keys: dict[str, None] = {}
        while len(keys) < entries:
            line = self.text("zh-Hant", "cp950")
            start = self.rng.randrange(len(line))
            key = line[start : start + self.rng.randint(1, 5)] + self.rng.choice(self.text("zh-Hant", "cp950"))
            keys.update({key: None} if key.isalpha() and not any(map(str.isascii, key)) else {})
        path = self.scratch / "dictionary.txt"
        path.write_text("".join(f"{key}\t詞\n" for key in keys), "utf-8")
        return path
