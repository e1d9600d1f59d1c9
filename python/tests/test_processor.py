import pyarrow
import pytest

import hanpipe
from hanpipe import Pipeline

MOJIBAKE = ["鏂囨。宸茬粡涓婁紶", "鐢ㄦ埛鐧诲綍鎴愬姛"]
# On its own, this could be meant as it is.
DOUBTFUL = "Jos茅"
REPAIR = Pipeline.preset("repair")


def test_the_report_is_that_of_a_run_over_the_same_lines(tmp_path, examples):
    pipeline = Pipeline.from_file(examples / "pipeline.toml")
    (expected,) = pipeline.run(examples / "mixed.log", output=tmp_path)["inputs"]
    processor = pipeline.processor()
    result = processor.decode_column(pyarrow.array((examples / "mixed.log").read_bytes().splitlines()))
    assert result.to_pylist() == (tmp_path / "mixed.log").read_text("utf-8").splitlines()
    assert processor.report == expected | {"name": "<value>"}


def test_positions_go_on_from_call_to_call_and_a_failed_column_has_none():
    cut = "用户登录成功".encode("gbk")[:-1]
    processor = Pipeline({"type": "encode", "to": "gbk"}).processor()
    assert processor.process("好") == "好"
    assert processor.decode(cut) == r"用户登录成\xb9"
    processor.process_column(pyarrow.nulls(2))
    with pytest.raises(hanpipe.RecordError, match="<column>:6: encode"):
        processor.process_column(pyarrow.array(["好", "한"]))
    processor.process_column(pyarrow.array([None, cut]))
    assert processor.process(cut) == cut[:-1] + rb"\xb9"
    assert processor.report["records"] == 4
    assert processor.report["invalid_bytes"] == {"count": 3, "first_lines": [2, 6, 7]}


def test_the_encoding_of_one_batch_is_evidence_for_the_next():
    short = "图片".encode("gbk")
    processor = Pipeline().processor()
    processor.decode_column(pyarrow.array([text.encode("gbk") for text in ("用户登录成功", "订单已经发货")]))
    assert processor.decode_column(pyarrow.array([short])).to_pylist() == ["图片"]
    processor = Pipeline().processor()
    processor.decode("用户登录成功，订单已经发货".encode())
    assert processor.decode(short) == short.decode()


def test_values_are_evidence_of_each_others_mojibake():
    assert REPAIR.process(DOUBTFUL) == DOUBTFUL
    assert REPAIR.process_column(pyarrow.array([DOUBTFUL, *MOJIBAKE * 3]))[0].as_py() == "José"
    processor = REPAIR.processor()
    assert [processor.process(value) for value in [*MOJIBAKE * 3, DOUBTFUL]][-1] == "José"
    assert processor.process_column(pyarrow.array([DOUBTFUL])).to_pylist() == ["José"]


def test_a_column_depends_on_neither_threads_nor_chunks():
    clean = ["用户登录成功 user=alice"] * 20_000
    column = pyarrow.array([*clean, DOUBTFUL, *clean, *MOJIBAKE * 3000, DOUBTFUL] * 2)
    chunked = pyarrow.chunked_array([column[start : start + 777] for start in range(0, len(column), 777)])
    alone = REPAIR.process_column(column, threads=1).to_pylist()
    assert [value for value in alone if value.startswith("Jos")] == [DOUBTFUL, "José"] * 2
    assert REPAIR.process_column(chunked, threads=4).to_pylist() == alone
