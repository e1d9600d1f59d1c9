import csv
import gzip
import json
import subprocess
import sys

import pytest

import hanpipe
from hanpipe import Pipeline


def test_run_gives_what_the_command_does(tmp_path, examples, command):
    report = Pipeline.from_file(examples / "pipeline.toml").run(examples / "mixed.log", output=f"{tmp_path}/")
    expected = command("run", examples / "pipeline.toml", examples / "mixed.log")
    assert (tmp_path / "mixed.log").read_text("utf-8") == expected
    assert report["inputs"][0]["invalid_bytes"] == {"count": 1, "first_lines": [5]}


def test_a_failed_run_has_its_report(tmp_path, examples):
    with pytest.raises(hanpipe.RunError, match="cannot read .*missing") as raised:
        Pipeline().run(tmp_path / "missing", examples / "mixed.log", output=tmp_path)
    assert raised.value.report["inputs"][1]["records"] == 5
    with pytest.raises(hanpipe.RunError, match="1 of 5 records are damaged"):
        Pipeline().run(examples / "mixed.log", output=tmp_path, max_damaged="10%")
    with pytest.raises(ValueError, match="is the input"):
        Pipeline().run(tmp_path / "mixed.log", output=tmp_path)


def test_a_function_can_reject_records(tmp_path):
    def no_spam(text):
        if "spam" in text:
            raise hanpipe.Reject("it is spam")
        return text

    (tmp_path / "in").write_text("a\nspam\nb\n" * 50_000)
    Pipeline(no_spam).run(tmp_path / "in", output=tmp_path / "out", rejects=tmp_path / "rejects", threads=2)
    assert (tmp_path / "out").read_text() == "a\nb\n" * 50_000
    assert json.loads((tmp_path / "rejects").read_text().splitlines()[-1])["reason"] == "it is spam"


@pytest.mark.parametrize("to", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_open_gives_text_whatever_the_output_encoding(tmp_path, to):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress('名稱,價格\r\n"顯卡\r\n兩張",甲，€5\r\n'.encode("gb18030")))
    with Pipeline("halfwidth", "simplify", {"type": "encode", "to": to}).open(tmp_path / "t.csv.gz") as file:
        assert list(csv.reader(file)) == [["名称", "价格"], ["显卡\r\n两张", "甲,€5"]]
    with pytest.raises(ValueError, match="closed"):
        file.read()


def test_open_gives_bytes_and_errors(tmp_path):
    (tmp_path / "in").write_text("好\n한\n", "utf-8")
    to_gbk = Pipeline({"type": "encode", "to": "gbk"})
    assert to_gbk.open(tmp_path / "in", "rb").readline() == b"\xba\xc3\n"
    with pytest.raises(hanpipe.RecordError, match="in:2:"):
        to_gbk.open(tmp_path / "in").read()
    with pytest.raises(FileNotFoundError):
        to_gbk.open(tmp_path / "missing")
    with pytest.raises(ValueError, match="mode"):
        to_gbk.open(tmp_path / "in", "w")


def test_the_dataframe_example_gives_the_text_of_the_command(examples, command):
    printed = subprocess.check_output([sys.executable, examples / "dataframes.py", examples / "orders.csv"]).decode()
    assert printed == 2 * command("run", examples / "pipeline.toml", examples / "orders.csv").replace("\r", "")
