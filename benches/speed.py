"""Times hanpipe, and prints Markdown tables. Start it with benches/run."""

import argparse
import tempfile
from pathlib import Path

from embedding import embedding
from files import folders, long_lines
from inputs import ROOT, Inputs
from pipelines import beside_peers, stages
from timing import Bench

SECTIONS = {"peers": beside_peers, "stages": stages, "embedding": embedding, "files": folders, "lines": long_lines}


def draw(results: list[tuple[str, str, float]], path: Path) -> None:
    import matplotlib.pyplot as plot

    plot.rcParams.update({"svg.fonttype": "none", "font.size": 9})
    figure, axes = plot.subplots(figsize=(8, 0.22 * len(results) + 0.8), layout="constrained")
    for place, (job, peer, ratio) in enumerate(results):
        axes.barh(job, ratio - 1, left=1, color="#3b7ea1" if ratio >= 1 else "#c4622d")
        axes.text(
            1.1 * max(ratio, 1), place, f"{ratio:.{1 if ratio >= 0.1 else 2}f}× {peer}", verticalalignment="center"
        )
    axes.set_xscale("log")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(
        xlim=(min(0.5, *(ratio for _, _, ratio in results)) / 1.5, 1000),
        ylim=(len(results) - 0.4, -0.6),
        xlabel="Speed on one core, as a multiple of the fastest peer's",
    )
    axes.set_xticks([0.1, 1, 10, 100], ["0.1×", "1×", "10×", "100×"])
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run", description="Times hanpipe, and prints Markdown tables.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument(
        "--text", type=Path, default=ROOT / "benches/text", help="UTF-8 text, in subfolders as in benches/text"
    )
    parser.add_argument("--mb", type=int, default=100, help="the size of each input (default: 100)")
    parser.add_argument("--only", default="", help="only the jobs whose name holds this")
    parser.add_argument("--chart", type=Path, help="draw the ratios to peers in this SVG file")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as scratch:
        bench = Bench(Inputs(options.text, Path(scratch)), options.mb * 1_000_000, options.only)
        for name in options.sections or SECTIONS:
            if (results := SECTIONS[name](bench)) and options.chart:
                draw(results, options.chart)


if __name__ == "__main__":
    main()
