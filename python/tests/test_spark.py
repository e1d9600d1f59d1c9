"""On a real cluster of two executors, on loopback. It needs Java 17 or later."""

import gzip
import os
import runpy
import sys

import pytest
from pyspark.errors import PythonException
from pyspark.sql import SparkSession

import hanpipe.spark
from hanpipe import Pipeline


@pytest.fixture(scope="module")
def spark():
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
    session = (
        builder.config("spark.sql.files.maxPartitionBytes", "300k").config("spark.task.maxFailures", 1).getOrCreate()
    )
    yield session
    session.stop()


def test_split_and_compressed_files_give_the_text_of_the_command(spark, tmp_path, examples, command):
    log = (examples / "mixed.log").read_bytes() + '{"a": "＂顯＂"}\r\nbar\r顯\n\n'.encode()
    (tmp_path / "large.log").write_bytes(log * 4000 + b"no line end")
    (tmp_path / "old").mkdir()
    (tmp_path / "old/small.log.gz").write_bytes(gzip.compress(log))
    (tmp_path / "marked.csv").write_text("甲，乙,丙\n", "utf-8-sig")
    lines = hanpipe.spark.read_lines(spark, Pipeline.from_file(examples / "pipeline.toml"), tmp_path)
    assert lines.rdd.getNumPartitions() > 3
    rows = lines.collect()
    for path in tmp_path.rglob("*.*"):
        expected = command("run", examples / "pipeline.toml", path).replace("\r\n", "\n").removesuffix("\n")
        assert sorted(row.value for row in rows if row.file.endswith(path.name)) == sorted(expected.split("\n"))


@pytest.mark.parametrize("codec", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_utf16_is_refused(spark, tmp_path, codec):
    (tmp_path / "wide.log").write_text("08:15 上海 用户登录成功\n" * 100, codec)
    with pytest.raises(PythonException, match="wide.log: utf-.* cannot be split"):
        hanpipe.spark.read_lines(spark, Pipeline(), tmp_path).collect()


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
    assert capsys.readouterr().out == command("run", examples / "pipeline.toml", examples / "mixed.log")
