"""Folders, memory, and how time grows with size."""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

from timing import BINARY, Bench, command, heading, row

# For each stage, what one line is filled with to make it work hardest.
WORST = {
    "'detect'": b"\xb0\xa1\xff \xe4\xb8\xad \xa4\x40,",
    "'repair'": "娴嬭瘯鎶ュ憡Ã©".encode(),
    "'url-decode', rounds = 2": b"%",
    "'url-decode'": b"%D6%D0%B9%FA%E8%8C",
    "'unescape'": rb"\xD6\xD0\u\ud83d",
    "'entity-decode'": b"&#",
    "'entity-escape'": b"&#1",
    "'strip'": b"\x1b]\x1b[1;",
    "'unicode'": "\u0301\u0316".encode(),
    "'halfwidth', fold = ['kana']": "ｶﾞﾞ".encode(),
    "'case'": "Σ\u0301".encode(),
    "'simplify'": "乾隆乾".encode(),
    "'traditionalize'": "一发不可收头发".encode(),
    "'map', entries = { aaaaaaab = '' }": b"a",
    "'replace', pattern = '(a+)+b', with = ''": b"a",
    "'allow', classes = ['han'], otherwise = 'drop'": "a好".encode(),
    "'truncate', bytes = 5000000": b"&#1",
}


def peak_megabytes(*args: str | Path) -> float:
    # A child starts from its parent's peak, so it needs a small parent.
    script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-S", "-c", script, *args])) / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def folders(bench: Bench) -> None:
    heading("Files, on all cores", "Job", "ms", "Peak MB", "Peer", "Peer's ms")
    scratch, log = bench.inputs.scratch, bench.file("GBK log", 0.2).read_bytes()
    packed, lines = gzip.compress(log, 6), log.splitlines(keepends=True)
    for folder in ("packed", "small"):
        (scratch / folder).mkdir()
    for number in range(10):
        (scratch / "packed" / f"{number}.log.gz").write_bytes(packed)
    for number in range(10_000):
        (scratch / "small" / f"{number}.log").write_bytes(b"".join(lines[number : number + 20]))
    out = scratch / "out"
    zcat = 'zcat "$0"/* | iconv -f gbk -t utf-8 > "$1/all"'
    loop = 'cd "$0"; for f in *; do iconv -f gbk -t utf-8 "$f" > "$1/$f"; done'
    for job, folder, output, peer, script in [
        ("Ten .gz logs to one file", "packed", f"{out}/all", "`zcat` and iconv", zcat),
        ("10,000 small files", "small", f"{out}/", "an iconv loop", loop),
    ]:
        ours = [BINARY, "convert", "--quiet", "-f", "gbk", str(scratch / folder), "-o", output]
        times = []
        for args in (ours, ["sh", "-c", script, str(scratch / folder), str(out)]):
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            times.append(command(*args) * 1e3)
        row(job, times[0], peak_megabytes(*ours), peer, times[1])
    for share in (2, 20):
        ours = [BINARY, "run", "--quiet", "gbi", str(file := bench.file("mixed log", share)), "-o", "/dev/null"]
        row(
            f"gbi on a mixed log of {file.stat().st_size / 1e6:,.0f} MB",
            command(*ours) * 1e3,
            peak_megabytes(*ours),
            "",
            "",
        )
        file.unlink()


def long_lines(bench: Bench) -> None:
    sizes = [bench.size // 10, bench.size]
    heading("One line of a stage's worst input: ms", "Stage", *(f"{size / 1e6:g} MB" for size in sizes))
    for stage, part in WORST.items():
        if bench.only in stage:
            pipeline, path, times = bench.pipeline(stage), bench.inputs.scratch / "line", []
            for size in sizes:
                path.write_bytes(part * (size // len(part)))
                times.append(command(BINARY, "run", "--quiet", pipeline, path) * 1e3)
            row(stage.split("'")[1], *times)
