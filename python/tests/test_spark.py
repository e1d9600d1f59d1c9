"""On a real cluster of two executors, on loopback. It needs Java 17 or later."""

import bz2
import gzip
import io
import itertools
import json
import lzma
import os
import runpy
import sys
import tarfile
import zipfile

import pyarrow
import pytest
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

import hanpipe.spark
from hanpipe import Pipeline
from hanpipe.spark import Counts, read_lines


@pytest.fixture(scope="module")
def spark():
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
    session = builder.config("spark.task.maxFailures", 1).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def inputs(tmp_path, examples):
    """A folder with every format, compression and archive, and files that are worth splitting."""
    log = (examples / "mixed.log").read_bytes() + '{"a": "＂顯＂"}\r\nbar\r顯\n\n'.encode()
    row = '1,"訂單已經出貨，\n＂顯卡＂兩張",台北市，信義區\r\n'
    table = ("id,note,city\r\n" + row * 3).encode("gb18030")
    texts = {
        "a.csv": table,
        "a.tsv": "顯卡＼\t\\N\n".encode("gbk"),
        "a.jsonl": '{"顯": "＂顯卡＂"}\n'.encode(),
        "a.json": '{\n "顯": [\n  "＂顯卡＂"\n ]\n}'.encode(),
        "a.sql": "SET NAMES gbk;\nINSERT INTO t VALUES ('用户＇登录\n成功');\n".encode("gbk"),
        "a.html": '<meta charset="big5">\n<p\n title="＜訂單＞">已經出貨</p>\n'.encode("big5"),
        "a.css": '@charset "gbk";\n/* 用户登录成功 */\n'.encode("gbk"),
        "a.py": "# coding: gbk\n# 用户登录成功\n".encode("gbk"),
    }
    files = texts | {
        "large.log": log * 3000 + b"no line end",
        "large.csv": ("id,note,city\r\n" + row * 20_000).encode("gb18030"),
        "large-utf16.log": ("08:15 上海 用戶登錄成功\n" * 30_000).encode("utf-16"),
        "utf16be.log": ("08:15 上海 用戶登錄成功\n" * 100).encode("utf-16-be"),
        "utf32.log": "上海\n".encode("utf-32"),
        "empty.log": b"",
        "picture.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "old/a.csv.gz": gzip.compress(table),
        "old/a.csv.bz2": bz2.compress(table),
        "old/a.csv.xz": lzma.compress(table),
        "old/a.csv.zst": pyarrow.compress(table, "zstd", asbytes=True),
        "old/a.csv.lz4": pyarrow.compress(table, "lz4", asbytes=True),
    }
    folder = tmp_path / "in"
    (folder / "old").mkdir(parents=True)
    for name, contents in files.items():
        (folder / name).write_bytes(contents)
    with zipfile.ZipFile(folder / "all.zip", "w") as zipped, tarfile.open(folder / "all.tar.xz", "w:xz") as tarred:
        for name in [*texts, "picture.png", "old/a.csv.gz"]:
            zipped.write(folder / name, name)
            tarred.add(folder / name, name)
    return folder


def lines_of(text):
    return [line.removesuffix("\n").removesuffix("\r") for line in io.StringIO(text, newline="\n")]


def by_name(reports):
    return {report["name"]: report | {"changes": None} for report in reports}


def test_the_format_needs_no_registering(spark, examples, command):
    frame = spark.read.format("hanpipe").option("pipeline", "repair").schema("value string")
    rows = frame.load((examples / "mixed.log").as_uri()).collect()
    assert [value for (value,) in rows] == lines_of(command("run", "repair", examples / "mixed.log"))


def test_every_input_gives_the_lines_and_counts_of_the_command(spark, inputs, tmp_path, examples, command):
    counts = Counts(spark)
    hanpipe.spark.register(spark, Pipeline.from_file(examples / "pipeline.toml"), counts=counts)
    frame = spark.read.format("hanpipe").options(splitBytes=400_000, minPartitions=100).load(str(inputs))
    assert frame.rdd.getNumPartitions() > 10
    rows = frame.toArrow()
    # A second action must not count again.
    assert frame.count() == len(rows)

    for path in inputs.rglob("*.*"):
        is_own = [name == str(path) or name.startswith(f"{path}/") for name in rows["file"].to_pylist()]
        expected = "" if path.suffix == ".png" else command("run", examples / "pipeline.toml", path, "--quiet")
        assert list(itertools.compress(rows["value"].to_pylist(), is_own)) == lines_of(expected), path
    command("run", examples / "pipeline.toml", inputs, "--report", tmp_path / "report.json")
    assert by_name(counts.reports) == by_name(json.loads((tmp_path / "report.json").read_text())["inputs"])


def test_another_file_system_with_named_columns_and_a_function(spark, inputs):
    toml = "input = { fields = ['city'] }\nstage = [{ type = 'mark' }]"
    pipeline = Pipeline.from_toml(toml, stages={"mark": lambda text: text[:3] + "!"})
    with zipfile.ZipFile(inputs / "old/b.zip", "w") as zipped:
        zipped.write(inputs / "a.csv", "c.csv")
    filesystem = SubTreeFileSystem(str(inputs), LocalFileSystem())
    rows = read_lines(spark, pipeline, "a.csv", "o*/*.{bz2,zip}", filesystem=filesystem).collect()
    expected = ["id,note,city", *['1,"訂單已經出貨，', '＂顯卡＂兩張",台北市!'] * 3]
    assert rows == [(name, line) for name in ("a.csv", "old/a.csv.bz2", "old/b.zip/c.csv") for line in expected]


def test_an_input_that_fails_the_command_fails_the_job(spark, tmp_path):
    (tmp_path / "cut.log.gz").write_bytes(gzip.compress(b"line\n" * 1000)[:-9])
    with pytest.raises(PySparkException, match="cannot read .*cut.log.gz"):
        read_lines(spark, Pipeline(), tmp_path).collect()
    with pytest.raises(PySparkException, match="hanpipe has no option pipelin;"):
        spark.read.format("hanpipe").option("pipelin", "repair").load(str(tmp_path))


def test_the_damage_in_a_column_reaches_the_driver(spark):
    counts = Counts(spark)
    frame = spark.createDataFrame([("用户登录成功".encode("gbk")[:-1],)] * 6, "raw binary").repartition(2)
    rows = frame.select(hanpipe.spark.process("raw", Pipeline(), counts=counts)).collect()
    assert rows == [(r"用户登录成\xb9",)] * 6
    assert [report["name"] for report in counts.reports] == ["<partition 0>", "<partition 1>"]
    assert sum(report["invalid_bytes"]["count"] for report in counts.reports) == 6


def test_columns_are_processed_with_a_dictionary_that_executors_lack(spark, tmp_path):
    (tmp_path / "words.txt").write_text("显卡\tGPU\n", "utf-8")
    pipeline = Pipeline("simplify", {"type": "map", "dictionary": [tmp_path / "words.txt"]})
    (tmp_path / "words.txt").unlink()
    frame = spark.createDataFrame([("顯卡", "訂單出貨".encode("big5")), (None, None)], "text string, raw binary")
    columns = ["text", "raw", frame["raw"].cast("string")]
    rows = frame.select([hanpipe.spark.process(column, pipeline) for column in columns]).collect()
    assert [tuple(row) for row in rows] == [("GPU", "订单出货", "订单出货"), (None, None, None)]


def test_the_example_gives_the_text_of_the_command(spark, examples, command, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(examples / "mixed.log")])
    runpy.run_path(examples / "spark_job.py")
    printed = capsys.readouterr()
    assert printed.out == command("run", examples / "pipeline.toml", examples / "mixed.log")
    assert "mixed.log: 1 of 5 damaged" in printed.err
