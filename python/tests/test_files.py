import bz2
import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile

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


class Trickle:
    """Has nothing but `read`, which gives a little at a time."""

    def __init__(self, data):
        self.data = io.BytesIO(data)

    def read(self, size):
        return self.data.read(min(size, 7))


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return data.getvalue()


def test_a_file_object_has_the_format_of_its_name_and_stays_open():
    row = "顯卡，兩張,訂單已經出貨\n".encode("big5")
    fold = Pipeline("halfwidth", "simplify")
    with zipfile.ZipFile(io.BytesIO(zipped({"t.csv": row}))).open("t.csv") as member:
        with fold.open(member) as file:
            assert file.read() == '"显卡,两张",订单已经出货\n'
        assert not member.closed
    assert file.report["name"] == "t.csv"
    assert file.report["encodings"] == {"big5": {"count": 1, "first_lines": [1]}}
    assert fold.open(Trickle(gzip.compress(row))).read() == "显卡,两张,订单已经出货\n"
    assert fold.open(Trickle(bz2.compress(row)), name="t.csv.bz2").read() == '"显卡,两张",订单已经出货\n'


@pytest.mark.parametrize("kind", ["path", "seekable", "stream"])
def test_an_archive_gives_the_text_of_the_command_and_names_what_it_skips(tmp_path, examples, command, kind):
    log = (examples / "mixed.log").read_bytes()
    data = zipped({"a.log": log + b"no line end", "b.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "c.log": log})
    (tmp_path / "in.zip").write_bytes(data)
    source = {"path": tmp_path / "in.zip", "seekable": io.BytesIO(data), "stream": Trickle(data)}[kind]
    with pytest.warns(UserWarning, match="skipped .*/b.png"), Pipeline().open(source) as file:
        assert file.read() == command("run", "to-utf8", tmp_path / "in.zip")
    assert (file.report["records"], file.report["invalid_bytes"]["count"]) == (11, 2)


def test_what_a_file_object_raises_comes_through():
    class Broken(Trickle):
        def read(self, size):
            return super().read(size) or {}["gone"]

    file = Pipeline().open(Broken(gzip.compress(b"a\n" * 1000)[:-9]))
    with pytest.raises(KeyError, match="gone"):
        file.read()
    with pytest.raises(hanpipe.Error, match="an earlier read failed"):
        file.read()
    with pytest.raises(TypeError, match="open it in binary mode"):
        Pipeline().open(io.StringIO("a")).read()
    with pytest.raises(TypeError, match="a path or a binary file object, not list"):
        Pipeline().open([])


def test_open_hands_over_rejects():
    pipeline = Pipeline({"type": "encode", "to": "gbk", "unmappable": "reject"})
    rejects = []
    file = pipeline.open(io.BytesIO("好\n한\n的\n".encode()), "rb", name="in", rejects=rejects.append)
    assert file.read() == "好\n的\n".encode("gbk")
    assert [(record["input"], record["line"], record["hex"]) for record in rejects] == [("in", 2, "ed959c0a")]
    assert file.report["rejected_records"] == {"count": 1, "first_lines": [2]}
