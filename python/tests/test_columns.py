import pandas
import polars
import pyarrow
import pytest

import hanpipe
from hanpipe import Pipeline

FOLD = Pipeline("halfwidth", "simplify")
TEXTS = [None, "ＧＰＵ顯卡", "", None, "一個超過十二個位元組的字串", None]
FOLDED = [None, "GPU显卡", "", None, "一个超过十二个位元组的字串", None]


@pytest.mark.parametrize("kind", [pyarrow.string(), pyarrow.large_string(), pyarrow.string_view()])
@pytest.mark.parametrize("times", [0, 1, 10_000])
def test_strings_keep_their_order_and_nulls(kind, times):
    column = pyarrow.array(TEXTS * times, kind)
    result = FOLD.process_column(column[1:])
    result.validate(full=True)
    assert result.to_pylist() == (FOLDED * times)[1:]
    assert result.type == (pyarrow.large_string() if kind == pyarrow.string_view() else kind)
    chunked = FOLD.process_column(pyarrow.chunked_array([column[:2], column[:0], column[2:]]), threads=3)
    assert isinstance(chunked, pyarrow.ChunkedArray) and chunked.to_pylist() == FOLDED * times


@pytest.mark.parametrize("kind", [pyarrow.binary(), pyarrow.large_binary(), pyarrow.binary_view()])
def test_bytes_are_detected_row_by_row(kind):
    column = pyarrow.array(["用户登录".encode("gbk"), None, "訂單出貨".encode("big5"), b"", None], kind)
    assert FOLD.decode_column(column).to_pylist() == ["用户登录", None, "订单出货", "", None]
    assert Pipeline.preset("gbi").process_column(column)[2].as_py() == "订单出货".encode("gbk")


def test_a_string_that_is_not_utf8_is_decoded():
    column = pyarrow.array(["訂單出貨".encode("big5"), "顯".encode()]).view(pyarrow.string())
    assert FOLD.process_column(column).to_pylist() == ["订单出货", "显"]


def test_polars_keeps_the_name():
    result = FOLD.process_column(polars.Series("title", TEXTS))
    assert (result.name, result.to_list()) == ("title", FOLDED)
    assert FOLD.process_column(polars.Series([None, None])).to_list() == [None, None]


@pytest.mark.parametrize("dtype", [object, "str", "string[python]", pandas.ArrowDtype(pyarrow.string())])
def test_pandas_keeps_the_index_name_and_dtype(dtype):
    given, expected = (pandas.Series(texts, list("fedcba"), dtype, "title") for texts in (TEXTS, FOLDED))
    pandas.testing.assert_series_equal(FOLD.process_column(given), expected)


def test_any_producer_gets_a_column_that_any_consumer_takes():
    once = FOLD.process_column(pyarrow.array(TEXTS))

    class Producer:
        __arrow_c_array__ = once.__arrow_c_array__

    result = FOLD.process_column(Producer())
    assert len(result) == 6 and pyarrow.array(result).to_pylist() == polars.Series(result).to_list() == FOLDED


def test_an_error_names_the_first_bad_row():
    column = pyarrow.array(["好", None] * 20_000 + ["한"] * 40_000)
    with pytest.raises(hanpipe.RecordError, match="<column>:40001: encode"):
        Pipeline({"type": "encode", "to": "gbk"}).process_column(column)


@pytest.mark.parametrize("other", [["a"], pyarrow.array([1]), pyarrow.table({"a": ["b"]})])
def test_other_things_are_refused(other):
    with pytest.raises(TypeError, match="expected"):
        FOLD.process_column(other)
