"""Each stage, preset and record format on its own; and then beside its peers, on the inputs that are hardest."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import ftfy
import opencc

import hanpipe
from timing import BINARY, Bench, best, command, harness, heading, row, speed
from timing import through_command as cli
from timing import through_python as python
from timing import through_rust as rust

UTF8 = "'decode', from = 'utf-8'"
SHORT = "2026-03-01 訂單已經出貨，ＧＰＵ顯卡預計三天之內送達指定的門市"
# Each stage or preset, with input that gives it work on every line.
PIPELINES = {
    "'repair'": "mojibake",
    "'url-decode'": "URLs",
    "'unescape'": "escapes",
    "'entity-decode'": "entities",
    "'strip'": "colours",
    "'unicode'": "decomposed",
    "'halfwidth'": "full width",
    "'case'": "full width",
    "'simplify'": "Traditional prose",
    "'traditionalize'": "Simplified prose",
    "'map', entries = { INFO = 'I', '我們' = '我等' }": "UTF-8 log",
    "'replace', pattern = 'req=[0-9a-f]+', with = '-'": "UTF-8 log",
    "'allow', classes = ['ascii'], otherwise = 'drop'": "Simplified prose",
    "'entity-escape', charset = 'gbk'": "Korean prose",
    "'truncate', bytes = 60": "UTF-8 log",
    "to-utf8": "Big5 prose",
    "gbi": "Big5 prose",
    "big5-to-gbk": "Big5 prose",
    "gbk-to-big5": "GBK prose",
    "access-log": "URLs",
    "repair": "mojibake",
    "search-index": "entities",
}
FORMATS = {"CSV": "csv", "TSV": "tsv", "JSON lines": "jsonl", "JSON": "json", "SQL": "sql", "HTML": "markup"}
FIXED_INPUTS = {"big5-to-gbk": ("Big5 log", "Big5 prose"), "gbk-to-big5": ("GBK log", "GBK prose")}


def stages(bench: Bench) -> None:
    """Each cell has three figures: the command, Rust and Python."""
    heading(
        "MB/s on one core", "Stage or preset", "ASCII log", "Mixed log", "Prose", "Every line", "One line: ms, ns, ns"
    )
    jobs = [(what, "auto", busy) for what, busy in PIPELINES.items()]
    for what, format, busy in [*jobs, *(("gbi", format, kind) for kind, format in FORMATS.items())]:
        name = what.split("'")[1] if "'" in what else f"preset {what}" if format == "auto" else f"{what} on {busy}"
        if bench.only in name:
            pipeline = bench.pipeline(what, format=format)
            usual = ["ASCII log", *FIXED_INPUTS.get(what, ("mixed log", "Traditional prose"))]
            files = [bench.file(kind) if format == "auto" else None for kind in usual] + [bench.file(busy)]
            cells = [
                " ".join(f"{way(pipeline, file):.0f}" for way in (cli, rust, python)) if file else "" for file in files
            ]
            row(name, *cells, one_line(bench, pipeline))


def one_line(bench: Bench, pipeline: Path) -> str:
    process, texts = hanpipe.Pipeline.from_file(pipeline).process, [SHORT] * 100_000
    whole = command(BINARY, "run", "--quiet", pipeline, bench.inputs.file("Big5 log", 1))
    from_python = best(lambda: list(map(process, texts))) / len(texts)
    return f"{whole * 1e3:.1f} {harness('value', pipeline, SHORT) * 1e9:.0f} {from_python * 1e9:.0f}"


Peer = Callable[[Bench, str], float]


def crate(job: str, share: float = 1) -> Peer:
    return lambda bench, kind: speed(file := bench.file(kind, share), harness("peer", job, file))


def iconv(source: str, target: str = "utf-8") -> Peer:
    # Without -c it would stop at the first bad byte; with it, it still exits 1.
    script = f'iconv -c -f {source} -t {target} "$0" || true'
    return lambda bench, kind: speed(file := bench.file(kind), command("sh", "-c", script, file))


def by_line(function: Callable[[], Callable[[str], str]]) -> Peer:
    def peer(bench: Bench, kind: str) -> float:
        file, convert = bench.file(kind, 0.01), function()
        lines = file.read_text("utf-8").split("\n")
        return speed(file, best(lambda: list(map(convert, lines))))

    return peer


def chinese(profile: str, variant: str) -> dict[str, Peer]:
    return {"zhconv": crate(f"zhconv {variant}", 0.2), "OpenCC": by_line(lambda: opencc.OpenCC(profile).convert)}


def decoding(label: str) -> tuple[list[str], dict[str, Peer]]:
    return [f"'decode', from = '{label}'"], {"encoding_rs": crate(f"decode {label}"), "iconv": iconv(label)}


def beside_peers(bench: Bench) -> list[tuple[str, str, float]]:
    """Returns each job with its fastest peer, and the ratio."""
    encoding = [UTF8, "'encode', to = 'gbk'"], {"encoding_rs": crate("encode gbk"), "iconv": iconv("utf-8", "gbk")}
    detecting = ["'detect'"], {"chardetng": crate("chardetng", 0.05)}
    nfkc = [UTF8, "'unicode', form = 'nfkc'"], {"ICU4X": crate("nfkc")}
    repair = [UTF8, "'repair'"], {"ftfy": by_line(lambda: ftfy.fix_encoding)}
    traditional = [UTF8, "'traditionalize'"], chinese("s2t", "zh-Hant")
    words = bench.inputs.dictionary(100_000)
    own_words = [UTF8, f"'simplify', dictionary = ['{words}']"], {"zhconv": crate(f"zhconv-with {words}", 0.2)}
    hard = ["damaged GBK log", "one-word GBK lines", "long GBK lines", "four-byte GB18030"]
    # These peers are told the encoding, and know no format.
    labels = {"GBK log": "gb18030", "GBK prose": "gb18030", "Russian log": "windows-1251"}
    labels |= {kind: "big5" for kind in ["CSV", "JSON", "SQL", "HTML"]}
    jobs = [
        *(("to-utf8", kind, (["to-utf8"], decoding(label)[1])) for kind, label in labels.items()),
        *(("decode", kind, decoding("gb18030")) for kind in ["GBK prose", "GBK log", *hard]),
        ("decode", "Russian log", decoding("windows-1251")),
        ("decode", "Western log", decoding("windows-1252")),
        ("decode", "UTF-16 log", (["'decode', from = 'utf-16le'"], {"iconv": iconv("utf-16le")})),
        *(("encode", kind, encoding) for kind in ["Simplified prose", "UTF-8 log"]),
        *(("detect", kind, detecting) for kind in ["mixed log", "Russian log", "Western log", *hard]),
        ("simplify", "Traditional prose", ([UTF8, "'simplify'"], chinese("t2s", "zh-Hans"))),
        ("simplify, 100,000 own entries", "Traditional prose", own_words),
        *(("traditionalize", kind, traditional) for kind in ["Simplified prose", "long UTF-8 lines"]),
        ("s2twp", "Simplified prose", ([UTF8, "'traditionalize', profile = 's2twp'"], chinese("s2twp", "zh-TW"))),
        *(("NFKC", kind, nfkc) for kind in ["UTF-8 log", "full width", "decomposed"]),
        *(("repair", kind, repair) for kind in ["UTF-8 log", "long UTF-8 lines", "mojibake"]),
    ]
    heading("MB/s beside peers", "Job", "Input", "One core", "All cores", "Peers, on one core", "Ratio")
    results = []
    for job, kind, (chain, peers) in jobs:
        if bench.only in f"{job} {kind}":
            pipeline, file = bench.pipeline(*chain, format=FORMATS.get(kind, "auto")), bench.file(kind)
            speeds = {name: peer(bench, kind) for name, peer in peers.items() if name != "iconv" or shutil.which(name)}
            ours, fastest = rust(pipeline, file), max(speeds, key=speeds.__getitem__)
            listed = ", ".join(f"{name} {figure:,.{int(figure < 10)}f}" for name, figure in speeds.items())
            row(job, kind, ours, cli(pipeline, file, os.cpu_count() or 1), listed, f"{ours / speeds[fastest]:.2f}")
            results.append((f"{job}, {kind}", fastest, ours / speeds[fastest]))
    return results
