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


@pytest.mark.parametrize("keys", [pyarrow.int8(), pyarrow.uint32()])
def test_a_dictionary_stays_one_and_equal_entries_merge(keys):
    def chunk(rows, entries):
        return pyarrow.DictionaryArray.from_arrays(pyarrow.array(rows, keys), entries)

    column = pyarrow.chunked_array(
        [chunk([0, None, 1, 2], ["顯卡", "显卡", None]), chunk([1, 0, 0], ["Ａ", "顯卡"])[:2]]
    )
    result = FOLD.process_column(column)
    result.validate(full=True)
    assert result.type == column.type
    assert result.to_pylist() == ["显卡", None, "显卡", None, "显卡", "A"]
    assert result.chunk(0).dictionary.to_pylist() == ["显卡", "A"]
    assert FOLD.process_column(chunk([None], pyarrow.array([], "string"))).to_pylist() == [None]


def test_a_dictionary_of_bytes_is_counted_by_its_rows():
    cut = "用户登录成功".encode("gbk")[:-1]
    processor = FOLD.processor()
    result = processor.decode_column(pyarrow.array([b"a", cut, None, cut]).dictionary_encode())
    assert result.to_pylist() == ["a", r"用户登录成\xb9", None, r"用户登录成\xb9"]
    assert processor.report["invalid_bytes"] == {"count": 2, "first_lines": [2, 4]}


def test_only_an_entry_that_is_in_a_row_can_fail():
    to_gbk = Pipeline({"type": "encode", "to": "gbk"})
    column = pyarrow.array(["好", "好", "한"]).dictionary_encode()
    assert to_gbk.process_column(column[:2]).to_pylist() == ["好", "好"]
    with pytest.raises(hanpipe.RecordError, match="<column>:3: encode"):
        to_gbk.process_column(column)


@pytest.mark.parametrize("ordered", [False, True])
def test_a_pandas_categorical_keeps_its_order_and_unused_categories(ordered):
    def series(values, categories):
        return pandas.Series(pandas.Categorical(values, categories, ordered), list("cba"), name="title")

    result = FOLD.process_column(series(["顯卡", None, "显卡"], ["Ｚ", "顯卡", "显卡", "Ａ"]))
    pandas.testing.assert_series_equal(result, series(["显卡", None, "显卡"], ["Z", "显卡", "A"]))


@pytest.mark.parametrize("dtype", [polars.Categorical, polars.Enum(sorted(filter(None, TEXTS)) + [""])])
def test_a_polars_categorical_or_enum_gives_a_categorical(dtype):
    result = FOLD.process_column(polars.Series(TEXTS, dtype=dtype))
    assert (result.dtype, result.to_list()) == (polars.Categorical, FOLDED)
