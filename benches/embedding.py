"""Python values, columns, Spark and plugins, each beside the usual way."""

import os
import shutil
import sys
from collections.abc import Callable

import opencc
import pandas
import zhconv_rs
from pyspark.sql import DataFrame, SparkSession, functions

import hanpipe
import hanpipe.spark
from timing import RELEASE, Bench, best, harness, heading, row


def warm(work: Callable[[], object]) -> float:
    """A first try would pay for fresh memory, and for the UTF-8 that Python then keeps with each str."""
    return min(best(work), best(work))


def compare(job: str, peer: str, count: int, ours: float, theirs: float) -> None:
    row(job, ours / count * 1e9, peer, theirs / count * 1e9, f"{theirs / ours:.2f}")


def embedding(bench: Bench) -> None:
    heading("Embedded: ns for each value or line", "Job", "hanpipe", "Peer", "Peer's time", "Ratio")
    simplify = hanpipe.Pipeline("simplify")
    rows = bench.size // 100
    texts = [(bench.inputs.text("zh-Hant", "cp950") * 40)[:40] for _ in range(rows)]
    ours = warm(lambda: [simplify.process(text) for text in texts])
    theirs = warm(lambda: [zhconv_rs.zhconv(text, "zh-Hans") for text in texts])
    compare("`process`, 40 characters", "zhconv-rs", rows, ours, theirs)
    index = hanpipe.Pipeline.preset("search-index")
    aligning = warm(lambda: [index.align(text) for text in texts])
    processing = warm(lambda: [index.process(text) for text in texts])
    compare("`align` under `search-index`", "`process`", rows, aligning, processing)
    column = pandas.Series(texts)
    convert = opencc.OpenCC("t2s").convert
    ours = warm(lambda: simplify.process_column(column, threads=1))
    theirs = warm(lambda: column.map(convert))
    compare(f"`process_column`, {rows:,} rows, one thread", "pandas `map` with OpenCC", rows, ours, theirs)
    ours = warm(lambda: simplify.process_column(column))
    compare("The same on all cores, the default", "pandas `map` with OpenCC", rows, ours, theirs)
    log = bench.file("UTF-8 log")
    plugin = f"'plugin', path = '{next(RELEASE.glob('libmask_plugin.[sd][oy]*'))}'"
    ours, theirs = (harness("stream", bench.pipeline(stage), log) for stage in (plugin, "'mask'"))
    compare("The masking plugin", "the same stage built in", log.read_bytes().count(b"\n"), ours, theirs)
    if shutil.which("java"):
        on_spark(bench, simplify, column)


def on_spark(bench: Bench, simplify: hanpipe.Pipeline, column: pandas.Series) -> None:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    spark = SparkSession.builder.master("local[2]").config("spark.ui.showConsoleProgress", "false").getOrCreate()
    path = bench.inputs.scratch / "column.parquet"
    column.to_frame("text").to_parquet(path, row_group_size=50_000)
    frame = spark.read.parquet(str(path))
    converters: dict[str, Callable[[str], str]] = {}

    def with_opencc(text: str) -> str:
        if not converters:
            converters["t2s"] = opencc.OpenCC("t2s").convert
        return converters["t2s"](text)

    def seconds(result: DataFrame) -> float:
        save: Callable[[], None] = result.write.format("noop").mode("overwrite").save
        return min(warm(save), warm(save))

    ours = seconds(frame.select(hanpipe.spark.process("text", simplify)))
    theirs = seconds(frame.select(functions.udf(with_opencc)("text")))
    compare("`hanpipe.spark.process`, two cores", "a row UDF with OpenCC", len(column), ours, theirs)
    hanpipe.spark.register(spark, simplify)
    for name in ("UTF-8 log", "mixed log"):
        # Spark's costs for each task would hide those for each line in a smaller file.
        log = bench.file(name, 2.5)
        lines = log.read_bytes().count(b"\n")
        ours = seconds(spark.read.format("hanpipe").schema("value string").load(str(log)))
        theirs = seconds(spark.read.text(str(log)))
        compare(f"Spark's format `hanpipe`, a {name}", "`spark.read.text`, which cleans nothing", lines, ours, theirs)
    spark.stop()
