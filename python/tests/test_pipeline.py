import doctest
import os
import pickle
import signal
import subprocess
import threading

import pytest

import hanpipe
from hanpipe import Pipeline


def shout(text, mark="!"):
    return text + mark


@pytest.mark.parametrize("times", [1, 10_000])
def test_str_gives_str_and_bytes_give_bytes(times):
    gbi = Pipeline.preset("gbi")
    assert gbi.process("ＧＰＵ顯卡 한" * times) == "GPU显卡 &#54620;" * times
    assert gbi.process("訂單已經出貨".encode("big5") * times) == "订单已经出货".encode("gbk") * times
    assert gbi.decode(bytearray("用户登录成功".encode("gbk"))[:-1]) == r"用户登录成\xb9"
    unchanged = "plain 显卡" * times
    assert gbi.process(unchanged) is unchanged


def test_errors_have_types_and_places(tmp_path):
    with pytest.raises(hanpipe.PipelineError, match=r"<pipeline>:2:.*did you mean `simplify`"):
        Pipeline.from_toml("[[stage]]\ntype = 'simplfy'")
    with pytest.raises(hanpipe.PipelineError, match="cannot read"):
        Pipeline.from_file(tmp_path / "no.toml")
    with pytest.raises(TypeError, match="not NoneType"):
        Pipeline().process(None)
    with pytest.raises(hanpipe.RecordError, match=r"U\+D55C") as raised:
        Pipeline({"type": "encode", "to": "gbk"}).process("한")
    assert pickle.loads(pickle.dumps(raised.value)).stage == "encode"


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("simplfy", r'argument 2 \("simplfy"\): .*did you mean `simplify`'),
        ({"type": "simplify", "profil": "tw2s"}, r'argument 2 \("simplify"\), key "profil": unknown'),
        ({"type": "truncate", "bytes": "ten"}, r'argument 2 \("truncate"\), key "bytes": invalid type'),
        ({"type": "truncate", "bytes": None}, r'argument 2 \("truncate"\), key "bytes": .*no None'),
        ({"type": "map", "dictionary": ["missing.txt"]}, r'argument 2 \("map"\): .*missing.txt'),
        ({"profile": "tw2s"}, "argument 2: .*type"),
    ],
)
def test_a_mistake_names_its_argument(stage, message):
    with pytest.raises(hanpipe.PipelineError, match=f"^{message}") as raised:
        Pipeline({"type": "map", "entries": {"a": "b\nc"}}, stage)
    assert "<pipeline>" not in str(raised.value) and "[[stage]]" not in str(raised.value)


def test_an_argument_of_the_wrong_type_is_named():
    with pytest.raises(TypeError, match="^argument 2: .*not int"):
        Pipeline("simplify", 5)
    with pytest.raises(TypeError, match='^argument 1, key "fold": .*not set'):
        Pipeline({"type": "halfwidth", "fold": {"alnum"}})


@pytest.mark.parametrize("lead", ["", "😀" * 5000])
def test_spans_are_indices_of_str(lead):
    original = lead + "𠮷買ＧＰＵ &amp; 顯卡"
    key = Pipeline.preset("search-index").align(original)
    assert key.text == Pipeline.preset("search-index").process(original)
    start = key.text.index("gpu &")
    assert original[slice(*key.span(start, start + 5))] == "ＧＰＵ &amp;"
    assert key.span(0, len(key.text)) == (0, len(original))
    for start, end in [(-1, 0), (2, 1), (0, len(key.text) + 1)]:
        with pytest.raises(IndexError):
            key.span(start, end)


def test_the_span_of_a_function_covers_what_it_changed():
    key = Pipeline("entity-decode", lambda text: text.replace("<", "[[")).align("好&lt;的")
    assert (key.text, key.span(1, 2), key.span(3, 4)) == ("好[[的", (1, 5), (5, 6))


def test_a_function_is_a_stage_and_takes_options():
    assert Pipeline("simplify", str.upper, shout).process("gpu顯卡") == "GPU显卡!"
    pipeline = Pipeline.from_toml("stage = [{ type = 'shout', mark = '?' }]", stages={"shout": shout})
    assert pipeline.process('{"a": "好"}') == '{"a": "好?"}'


def test_what_a_function_raises_is_the_cause():
    with pytest.raises(hanpipe.RecordError, match="ZeroDivisionError") as raised:
        Pipeline(lambda text: 1 / 0).process("a")
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    with pytest.raises(hanpipe.RecordError, match="TypeError"):
        Pipeline(lambda text: None).process("a")


def test_a_pickle_holds_dictionaries_and_functions(tmp_path):
    (tmp_path / "words.txt").write_text("甲\t乙\n", "utf-8")
    (tmp_path / "p.toml").write_text("stage = [{ type = 'map', dictionary = ['words.txt'] }, { type = 'shout' }]")
    pickled = pickle.dumps(Pipeline.from_file(tmp_path / "p.toml", stages={"shout": shout}))
    (tmp_path / "words.txt").unlink()
    assert pickle.loads(pickled).process("甲") == "乙!"


def test_a_plugin_loads(tmp_path, examples):
    include = examples.parent / "stages/api/include"
    library = tmp_path / "squeeze.so"
    compiler = ["cc", "-shared", "-fPIC", "-I", include, examples / "squeeze-plugin/squeeze.c", "-o", library]
    subprocess.run(compiler, check=True)
    assert Pipeline({"type": "plugin", "path": library}).process("好   的") == "好 的"


def test_detect():
    found = hanpipe.detect(b"id\n" + "用户登录成功\n图片\n".encode("gbk") + "訂單已經出貨".encode("big5"))
    assert (found.encoding, found.lines) == ("gb18030", ["ascii", "gb18030", "gb18030", "big5"])
    assert 0.6 < found.confidence < 0.7
    assert hanpipe.detect("好\n".encode("utf-16")).encoding == "utf-16le"
    assert hanpipe.detect(b"") == ("ascii", 1.0, [])


def test_ctrl_c_stops_a_run_and_other_threads_run_meanwhile(tmp_path):
    # Python sets no handler in a background job, which starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.mkfifo(tmp_path / "in")

    def interrupt():
        # Opening waits for the run to open the other end, so this goes on only if the run released the GIL.
        with open(tmp_path / "in", "wb", buffering=0) as pipe:
            pipe.write(b"line\n")
            os.kill(os.getpid(), signal.SIGINT)
            stopped.wait(60)

    stopped = threading.Event()
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        Pipeline().run(tmp_path / "in", output=tmp_path / "out")
    stopped.set()
    assert os.listdir(tmp_path) == ["in"]


def test_the_examples_in_the_manual(examples, monkeypatch):
    monkeypatch.chdir(examples.parent)
    page = (examples.parent / "docs/python.md").read_text("utf-8").replace("```", "")
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0))
    assert results.attempted and not results.failed
    assert doctest.testmod(hanpipe) == (0, 1)
