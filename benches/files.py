"""Folders, archives, the commands for people, memory, and how time grows with size."""

import gzip
import shutil
import subprocess
import sys
import tempfile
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
ICONV = "iconv -f gbk -t utf-8"
COMPRESSORS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bzip2", ".xz": "xz", ".lz4": "lz4"}
# The commands that pack and unpack.
ARCHIVERS = {
    ".zip": ("zip -qr", "unzip -q"),
    ".tar": ("tar -cf", "tar -xf"),
    ".tar.gz": ("tar -czf", "tar -xf"),
    ".tar.xz": ("tar -cJf", "tar -xf"),
}


def peak_megabytes(*args: str | Path) -> float:
    # A child starts from its parent's peak, so it needs a small parent.
    script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-S", "-c", script, *args])) / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def small_files(bench: Bench, count: int) -> Path:
    """A folder of GBK logs, of twenty lines each."""
    folder = bench.inputs.scratch / f"{count} small"
    if not folder.exists():
        folder.mkdir()
        lines = bench.file("GBK log", 0.2).read_bytes().splitlines(keepends=True)
        for number in range(count):
            (folder / f"{number}.log").write_bytes(b"".join(lines[number : number + 20]))
    return folder


def shell_ms(script: str, *args: str | Path) -> float:
    """In `script`, $0 is hanpipe."""
    return command("bash", "-eo", "pipefail", "-c", script, BINARY, *args) * 1e3


def folders(bench: Bench) -> None:
    many_files(bench)
    compressions(bench)
    archives(bench)
    previews(bench)


def compressions(bench: Bench) -> None:
    logs = [bench.file("GBK log", share) for share in (0.001, 0.2)]
    columns = [f"{who}, {log.stat().st_size / 1e6:.3g} MB" for log in logs for who in ("hanpipe", "Peer")]
    heading("A compressed GBK log to UTF-8, beside the format's own tool and iconv: ms", "Job", *columns)
    for extension, tool in COMPRESSORS.items():
        if not shutil.which(tool):
            continue
        reads, writes = [], []
        for log in logs:
            packed = log.with_suffix(extension)
            packed.write_bytes(subprocess.check_output([tool, "-c", log]))
            reads.append(shell_ms('"$0" convert -q "$1"', packed))
            reads.append(shell_ms(f'{tool} -dc "$1" | {ICONV}', packed))
            writes.append(shell_ms('"$0" convert -q "$1" -o "$2"', log, packed))
            writes.append(shell_ms(f'{ICONV} "$1" | {tool} > "$2"', log, packed))
        row(f"From {extension}", *reads)
        row(f"To {extension}", *writes)


def archives(bench: Bench) -> None:
    title = "An archive of GBK logs, beside unpacking it, a mirror of that, and packing it again: ms"
    heading(title, "Archive", "To one text", "To an archive", "In three steps")
    scratch = bench.inputs.scratch
    (scratch / "large").mkdir()
    shutil.copy(bench.file("GBK log", 0.2), scratch / "large")
    contents = {
        "10 small files": small_files(bench, 10),
        "10,000 small files": small_files(bench, 10_000),
        "one large file": scratch / "large",
    }
    for name, folder in contents.items():
        for extension, (pack, unpack) in ARCHIVERS.items():
            with tempfile.TemporaryDirectory(dir=scratch) as work:
                archive = Path(work, "in" + extension)
                subprocess.run([*pack.split(), archive, "."], cwd=folder, check=True)
                steps = f"""cd "$(mktemp -d "$2/XXXX")"; mkdir in; cd in; {unpack} "$1"
                    "$0" convert -q . -o ../out/; cd ../out; {pack} ../new{extension} ."""
                row(
                    f"{extension} of {name}",
                    shell_ms('"$0" convert -q "$1"', archive),
                    shell_ms('"$0" convert -q "$1" -o "$2/out/"', archive, work),
                    shell_ms(steps, archive, work),
                )


def previews(bench: Bench) -> None:
    heading("gbi with a report, and its diff: ms", "Input", "No report", "JSON", "HTML", "`diff`", "`diff --all`")
    scripts = [
        '"$0" run -q gbi "$1"',
        '"$0" run -q gbi "$1" --report "$2/report.json"',
        '"$0" run -q gbi "$1" --report "$2/report.html"',
        '"$0" diff gbi "$1" 2>&1',
        '"$0" diff gbi "$1" --all 2>&1',
    ]
    logs = [("mixed log", 0.001), ("mixed log", 0.2), ("UTF-8 log", 0.2), ("damaged GBK log", 0.2)]
    inputs = {f"{name}, {bench.size * share / 1e6:.3g} MB": bench.file(name, share) for name, share in logs}
    for name, path in {**inputs, "10,000 small files": small_files(bench, 10_000)}.items():
        row(name, *(shell_ms(script, path, bench.inputs.scratch) for script in scripts))


def many_files(bench: Bench) -> None:
    heading("Files, on all cores", "Job", "ms", "Peak MB", "Peer", "Peer's ms")
    scratch = bench.inputs.scratch
    packed = gzip.compress(bench.file("GBK log", 0.2).read_bytes(), 6)
    (scratch / "packed").mkdir()
    for number in range(10):
        (scratch / "packed" / f"{number}.log.gz").write_bytes(packed)
    out = scratch / "out"
    zcat = 'zcat "$0"/* | iconv -f gbk -t utf-8 > "$1/all"'
    loop = 'cd "$0"; for f in *; do iconv -f gbk -t utf-8 "$f" > "$1/$f"; done'
    for job, folder, output, peer, script in [
        ("Ten .gz logs to one file", scratch / "packed", f"{out}/all", "`zcat` and iconv", zcat),
        ("10 small files", small_files(bench, 10), f"{out}/", "an iconv loop", loop),
        ("10,000 small files", small_files(bench, 10_000), f"{out}/", "an iconv loop", loop),
    ]:
        ours = [BINARY, "convert", "--quiet", "-f", "gbk", str(folder), "-o", output]
        times = []
        for args in (ours, ["sh", "-c", script, str(folder), str(out)]):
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
