"""Timing one job through each interface."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import hanpipe
from inputs import ROOT, Inputs

RELEASE = ROOT / "target" / "release"
BINARY = str(RELEASE / "hanpipe")


def best(work: Callable[[], object]) -> float:
    """The best time in seconds. Short work gets more tries."""
    times: list[float] = []
    while sum(times) < 0.2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*args: str | Path) -> float:
    return best(lambda: subprocess.run(args, stdout=subprocess.DEVNULL, check=True))


def harness(*args: str | Path) -> float:
    return float(subprocess.check_output([ROOT / "benches/harness/target/release/harness", *args]))


def speed(path: Path, seconds: float) -> float:
    return path.stat().st_size / seconds / 1e6


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:,.0f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


@dataclass
class Bench:
    inputs: Inputs
    size: int
    only: str

    def file(self, name: str, share: float = 1) -> Path:
        return self.inputs.file(name, round(self.size * share))

    def pipeline(self, *stages: str, format: str = "auto") -> Path:
        """Each stage is the inside of a table after `type =`; or there is just a preset's name."""
        path = self.inputs.scratch / "pipeline.toml"
        if stages[0].startswith("'"):
            toml = "stage = [" + ", ".join(f"{{ type = {stage} }}" for stage in stages) + "]"
        else:
            toml = (ROOT / "pipelines" / f"{stages[0]}.toml").read_text("utf-8")
        path.write_text(f"input.format = '{format}'\n{toml}", "utf-8")
        return path


def through_command(pipeline: Path, path: Path, threads: int = 1) -> float:
    return speed(path, command(BINARY, "run", pipeline, path, "--quiet", f"--threads={threads}"))


def through_rust(pipeline: Path, path: Path) -> float:
    return speed(path, harness("stream", pipeline, path))


def through_python(pipeline: Path, path: Path) -> float:
    built = hanpipe.Pipeline.from_file(pipeline)
    return speed(path, best(lambda: built.run(path, output=os.devnull, threads=1)))
