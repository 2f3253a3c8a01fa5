"""Other processes find the same signs of flaws as this one."""

from helpers import UNCLOSED

from tt_keras import TreeDecoder
from tt_keras.checkers.c import screening
from tt_keras.checkers.interface import Text
from tt_keras.frontends.c import document
from tt_keras.system import parallel
from tt_keras.text.diagnostic import Kind

CLEAN = "int one(void) { return 1; }\n"
LARGE = "int sum(int a)\n{\n" + "    a += 1;\n" * 300 + "    return a;\n}\n"


def test_a_pool_finds_the_same_signs_in_c_and_in_cpp(monkeypatch):
    decoder = TreeDecoder.load("c")
    named = [("a.c", CLEAN + UNCLOSED), ("a.cpp", CLEAN + UNCLOSED), ("b.c", CLEAN + LARGE)]
    texts = [Text(text, document.read(text, decoder.vocabulary, name)) for name, text in named]
    alone = list(screening.signs(texts, decoder))
    assert [list(x.values()) for x in alone] == [[[], [Kind.RESOURCE_LEAK]], [[], []], [[]]]

    monkeypatch.setattr(screening, "_MIN_SHARED_LENGTH", 0)
    monkeypatch.setattr(screening, "_of_units", None)
    monkeypatch.setattr(parallel, "count_cores", lambda: 2)
    with parallel.sharing():
        assert list(screening.signs(texts, decoder)) == alone
    assert parallel.shared_pool() is None
