"""What the data source makes of its paths. This needs no cluster."""

import os
import sys

import pytest
from pyspark.sql.types import StringType, StructType

from hanpipe.spark._finder import find, resolve
from hanpipe.spark._source import Source


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", ["_day=1/c.log", "a.log", "b.csv", "old/deep/a.log"]),
        ("*.log", ["a.log"]),
        ("?.{csv,log}", ["a.log", "b.csv"]),
        ("**/a.log", ["a.log", "old/deep/a.log"]),
        ("o*", ["old/deep/a.log"]),
        ("_SUCCESS", ["_SUCCESS"]),
    ],
)
def test_folders_and_globs_leave_out_what_spark_hides(tmp_path, given, expected):
    for name in ["a.log", "b.csv", "old/deep/a.log", "_day=1/c.log", "_SUCCESS", ".a.log.crc", "_temporary/a.log"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for start in (f"{tmp_path}/", f"file:{tmp_path}/", f"file://{tmp_path}/"):
        assert [file.name for file in find(start + given, None)] == [f"{tmp_path}/{name}" for name in expected]


@pytest.mark.parametrize("given", ["missing", "*.log", "missing/*"])
def test_a_path_that_matches_nothing_is_an_error(tmp_path, given):
    with pytest.raises(FileNotFoundError, match="no file or folder matches"):
        find(f"{tmp_path}/{given}", None)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_is_an_error(tmp_path):
    (tmp_path / os.fsdecode(b"\xd6\xd0.log")).touch()
    with pytest.raises(ValueError, match=r"only names in UTF-8, and not .*xd6.xd0.log"):
        find(str(tmp_path), None)


def test_a_name_has_no_credentials(monkeypatch):
    # Nothing is contacted, as the URI has all that the SDK would look up.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    options = "region=test&endpoint_override=127.0.0.1:9"
    filesystem, path, prefix = resolve(f"s3a://key:secret@bucket/日志 1/?.{{log,gz}}?{options}")
    assert (filesystem.type_name, filesystem.region) == ("s3", "test")
    assert (path, prefix + path) == ("bucket/日志 1/?.{log,gz}", "s3a://bucket/日志 1/?.{log,gz}")


@pytest.mark.parametrize(
    ("megabytes", "expected"),
    [
        ({"a": 0, "b": 1, "c": 20, "d": 300}, ["a b", "c", "d", "d", "d"]),
        ({"a": 5000}, ["a"] * 4),
        ({"a.gz": 5000}, ["a.gz"]),
        (dict.fromkeys("abcd", 5000), ["a", "b", "c", "d"]),
        ({}, [""]),
    ],
)
def test_a_few_large_files_are_split_and_small_ones_share_a_task(tmp_path, megabytes, expected):
    for name, size in megabytes.items():
        with open(tmp_path / name, "wb") as file:
            file.truncate(size << 20)
    reader = Source({"path": str(tmp_path)}).reader(StructType().add("value", StringType()))
    tasks = [" ".join(os.path.basename(split.file.name) for split in task.value) for task in reader.partitions()]
    assert tasks == expected
